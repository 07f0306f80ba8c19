//! Serving agents: one repository over HTTP or stdio, or every saved one on a single port.

mod access;
mod all;
pub(crate) mod assembly;
mod auto_checks;
mod one;
pub(crate) mod serving;
mod stdio;
mod supervisor;
pub(crate) mod survey;
mod tracker;

pub use access::Access;
pub use all::{SavedListing, SavedShares};
pub use one::{Entrance, ShareRequest, ShareSummary, StartedShare};
pub use stdio::{StdioRelay, serve_stdio};
