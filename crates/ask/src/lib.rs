//! A model that reads a tracker and writes an answer, and the check that stands between that answer and its reader.
//!
//! The model is not trusted. It reaches data only through the tracker server, which holds the scope, and what it
//! writes is parsed, compared with what the tools returned, and written out afresh. Start at [`Backend::ask`] for one
//! run, and at `check/mod.rs` for what is checked. docs/reports.md describes it for users.

mod api;
mod backend;
mod check;
mod claude_code;
mod error;
mod ledger;
mod limits;
mod setup;
mod stop_reason;
mod toolbox;
mod usage;

pub use api::{Api, Credential, Format};
pub use backend::{Backend, Request};
#[cfg(fuzzing)]
pub use check::fuzz;
pub use check::{Answer, Citation, Problem};
pub use claude_code::Provider;
pub use error::{Error, Result};
pub use ledger::{Call, Event, Ledger};
pub use limits::Limits;
pub use setup::{BackendKind, SetupError, choose_backend};
pub use usage::Usage;
