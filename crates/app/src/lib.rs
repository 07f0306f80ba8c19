//! Everything that the owner does with Postern, once, for every front end.
//!
//! A [`Workspace`] has a method for each use case, which returns one of the [`views`]. The terminal, `--json` and the
//! review page only render those, so they can't disagree. Nothing here prints: what happens along the way reaches the
//! owner as [`News`].

// Serving agents for as long as the owner wants.
pub mod connecting;
pub mod running;
pub mod sharing;

// The use cases of one repository.
pub mod workspace;

// Those that need no repository.
pub mod doctor;
pub mod read_scope;
pub mod reports;
pub mod service;

// What those are done with.
mod agents;
pub mod endpoint;
pub mod forge;
pub mod invitation;
pub mod listener;
mod news;
mod notices;
pub mod settings;
pub mod views;

// The process and its surroundings.
pub mod background;
pub mod error;
pub mod json;
pub mod signals;
mod worker;

pub use agents::agent_names;
pub use news::{FrontEnd, MirrorProgress, News, Reporter};
pub use workspace::Workspace;
