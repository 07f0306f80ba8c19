//! Running a command on a task's code: in the task's sandbox or, where the owner has asked for that, as the owner.
//!
//! A check in a sandbox goes like this:
//!
//! 1. It takes the lock of its task's folder, and shares any result that came while it waited.
//! 2. The relay gathers the base's history, the tested commit, LFS content and submodules in a part of that folder which
//!    the check can only read.
//! 3. In a first sandbox, where nothing of the agent's runs, Postern fills the checkout from an index that the check never
//!    sees. That is skipped if the tree is the same and the kernel shows that nothing was touched.
//! 4. The command runs in a second sandbox, with Postern as its first process.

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
