//! Which shares are being served, by any process, so that the owner can see who may be writing.
//!
//! A running share is a leased folder and not a row, because the system gives up a lease when its process dies.

mod starts;

use std::collections::BTreeSet;
use std::path::Path;

use postern_git::{Branch, files};
use postern_store::{Database, required};
use serde::{Deserialize, Serialize};
pub use starts::{
    ReviewChoice, Start, Weakening, has_been_started, last_started, note_forgotten_starts,
    note_start,
};

use crate::error::Result;
use crate::lock::{Lease, Scratch};
use crate::share::Share;
use crate::state;

const FOLDER: &str = "running";
const FILE: &str = "share.json";

#[derive(Clone, Serialize, Deserialize)]
pub struct Running {
    pub share: Share,
    /// Whether every submission is held.
    pub review: bool,
    /// That comes from the settings or from the share over HTTP, rather than from a flag of its own, and ends with them.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    is_review_inherited: bool,
    /// The last flag that it was given was `--no-review`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    declines_review: bool,
    #[serde(flatten)]
    pub reach: Reach,
}

/// How agents reach a share. On stdio it has neither field.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Reach {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub address: Option<Address>,
    /// The one task that it serves, through a tunnel into a sandbox.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tunnel_for: Option<Branch>,
}

/// Where agents reach a share over HTTP.
#[derive(Clone, Serialize, Deserialize)]
pub struct Address {
    pub git_url: String,
    pub mcp_url: String,
}

/// Returns the branches that an editor has been set up to start a relay for.
pub fn installed_relays(database: &Database) -> Result<BTreeSet<Branch>> {
    Ok(database.rows("SELECT branch FROM installed_relays", [], |row| required(row, 0))?)
}

pub fn note_installed_relay(database: &Database, branch: &Branch) -> Result<()> {
    database.execute("INSERT OR IGNORE INTO installed_relays VALUES (?)", [branch.as_str()])?;
    Ok(())
}

/// Lists a share as running until the result is dropped.
pub fn announce(state_folder: &Path, running: &Running) -> Result<Scratch> {
    let folder = Scratch::new(&state_folder.join(FOLDER))?;
    state::replace(&folder.path().join(FILE), state::encode(running)?)?;
    Ok(folder)
}

pub fn list(state_folder: &Path) -> Result<Vec<Running>> {
    let folders = files::children(&state_folder.join(FOLDER))?;
    let leased = folders.iter().filter(|folder| Lease::is_taken(folder));
    leased.filter_map(|folder| state::load(&folder.join(FILE)).transpose()).collect()
}
