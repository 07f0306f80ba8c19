//! End to end, through the real binary and real Git.

#![expect(
    clippy::unwrap_used,
    clippy::disallowed_methods,
    reason = "test helpers start programs and may panic"
)]

mod arguments;
mod ask;
mod bundles;
mod checkouts;
#[cfg(unix)]
mod completions;
mod consent;
mod crashes;
mod crowd;
#[cfg(unix)]
mod database;
mod fairness;
mod files;
mod growth;
mod help;
mod http;
mod install;
mod intake;
#[cfg(unix)]
mod lfs;
mod logging;
mod mirror;
#[cfg(unix)]
mod no_sandbox;
mod old_objects;
mod patches;
mod policy;
mod properties;
#[cfg(unix)]
mod reach;
mod reference;
mod repositories;
mod review;
#[cfg(target_os = "linux")]
mod runs;
mod search;
#[cfg(unix)]
mod secrets;
mod settings;
mod snapshots;
mod stdio;
mod storing;
mod support;
mod tags;
#[cfg(unix)]
mod tasks;
mod tracker;
mod upkeep;
mod workbench;
mod worktree;
