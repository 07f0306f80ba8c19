//! Which repositories a server has. They may come and go while it runs.

use std::sync::Arc;

use tokio_util::sync::CancellationToken;

use super::connections::Connections;
use super::gate::Gate;
use super::routes::{Routes, SharedRepository, git_path};

#[derive(Clone)]
pub struct Roster {
    pub(super) gate: Arc<Gate>,
    pub(super) connections: Arc<Connections>,
    pub(super) stopping: CancellationToken,
}

impl Roster {
    /// Serves a repository from now on, in place of any of the same name. Requests that are under way there may finish.
    pub fn add(&self, repository: SharedRepository) {
        let path = git_path(&repository.name);
        self.gate.replace(&path, Some(Routes::new(repository, self.stopping.child_token())));
    }

    /// Stops serving a repository, and ends its connections.
    pub fn remove(&self, name: &str) {
        if let Some(routes) = self.gate.replace(&git_path(name), None) {
            routes.stopping.cancel();
            self.connections.end_all(&routes.git_path);
        }
    }
}
