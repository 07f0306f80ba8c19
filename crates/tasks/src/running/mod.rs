//! Running a command on a task's code: in the task's sandbox or, where the owner has asked for that, as the owner.

mod agents_clone;
mod attached;
mod command;
mod confined;
mod dependencies;
mod ignored;
mod missing;
mod supervising;
mod unconfined;

pub use agents_clone::{AgentsClone, has_clone};
pub use attached::{run_as_guest, run_attached};
pub use confined::{TaskSandbox, fill_checkout, open_sandbox};
pub use supervising::{CheckWatcher, Supervisor};
pub use unconfined::run as run_unconfined;
