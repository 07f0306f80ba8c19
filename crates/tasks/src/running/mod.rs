//! Running a command on a task's code: in the task's sandbox or, where the owner has asked for that, as the owner.

mod confined;
mod dependencies;
mod ignored;
mod missing;
mod supervising;
mod unconfined;

pub use confined::{TaskSandbox, fill_checkout, open_sandbox};
pub use supervising::{CheckWatcher, Supervisor};
pub use unconfined::run as run_unconfined;
