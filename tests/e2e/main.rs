//! End to end, through the real binary and real Git. The tests use `sh`, signals and links throughout, so they need Unix.

#![cfg(unix)]
#![expect(
    clippy::unwrap_used,
    clippy::disallowed_methods,
    reason = "test helpers start programs and may panic"
)]

mod arguments;
mod ask;
mod bundles;
mod checkouts;
mod completions;
mod consent;
mod crashes;
mod crowd;
mod database;
mod fairness;
mod files;
mod growth;
mod help;
mod http;
mod install;
mod intake;
mod lfs;
mod logging;
mod mirror;
mod no_sandbox;
mod old_objects;
mod patches;
mod policy;
mod properties;
mod reach;
mod reference;
mod repositories;
mod review;
#[cfg(target_os = "linux")]
mod runs;
mod search;
mod secrets;
mod settings;
mod snapshots;
mod stdio;
mod storing;
mod support;
mod tags;
mod tasks;
mod tracker;
mod upkeep;
mod workbench;
mod worktree;
