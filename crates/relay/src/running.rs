//! Which shares are being served, by any process, so that the owner can see who may be writing.

use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::lock::{Lease, Scratch};
use crate::repository::Repository;
use crate::share::Share;
use crate::state;

const FOLDER: &str = "running";
const FILE: &str = "share.json";

#[derive(Serialize, Deserialize)]
pub struct Running {
    pub share: Share,
    /// Whether every submission is held.
    pub review: bool,
}

impl Repository {
    /// Lists a share as running until the result is dropped.
    pub(crate) fn announce(&self, running: &Running) -> Result<Scratch> {
        let folder = Scratch::new(&self.state_folder().join(FOLDER))?;
        state::replace(&folder.path().join(FILE), state::encode(running)?)?;
        Ok(folder)
    }

    pub fn running(&self) -> Result<Vec<Running>> {
        let folders = state::children(&self.state_folder().join(FOLDER))?;
        let leased = folders.iter().filter(|folder| Lease::is_taken(folder));
        leased.filter_map(|folder| state::load(&folder.join(FILE)).transpose()).collect()
    }
}
