//! A confined process, built on bubblewrap. This crate knows nothing of tasks or Git.
//!
//! A sandbox starts from an empty root. It gets the system's programs, the owner's toolchains, and a checkout and a home of
//! its own, which are at the paths of the owner's. Its way out is a proxy to the hosts that the owner allows. An agent
//! has a second one, to its [`model`].
//!
//! ```text
//! Postern ── bwrap ── Postern again, as process 1 ── /bin/sh ── the command
//!    │                    │
//!    └── one socket ──────┘   carries the instruction in and the proxy's port out, and ends the sandbox when it closes
//! ```
//!
//! Whatever a sandbox has written is hostile from then on. Nothing here follows a link in those folders.

// A sandbox, and the folders in which sandboxes are kept.
mod sandbox;
mod store;

// What it sees.
mod copies;
mod lacks;
mod layout;
mod system;
mod toolchains;
mod variables;

// How it is started, and what it can reach.
mod bubblewrap;
mod hosts;
pub mod model;
#[cfg_attr(not(target_os = "linux"), path = "unsupported.rs")]
mod process;

// Its files, and the plain types.
mod disk_watch;
mod error;
mod files;
mod folder;
mod instruction;
mod purpose;
mod settings;
mod surroundings;

pub use bubblewrap::{Bubblewrap, IS_SUPPORTED};
pub use copies::WantedCopy;
pub use disk_watch::DiskWatch;
pub use error::{Error, Result};
pub use folder::{Keeping, SandboxFolder};
pub use hosts::AllowedHost;
pub use instruction::{StreamEnds, Streams};
pub use lacks::Lack;
pub use process::{Attachment, Door, Guest, Process, run_as_first_process_if_asked};
pub use purpose::{IN_CONTAINER, Purpose};
pub use sandbox::{
    AgentLaunch, CHECKOUT_IN_JOBS, GATE_ADDRESS, OwnersProject, PRIVATE_IN_JOBS, SOURCE, Sandbox,
    SharedFolder,
};
pub use settings::{SandboxSettings, line_of_settings, names_a_models_key};
pub use store::SandboxStore;
pub use toolchains::ToolchainReport;
