//! What a share keeps from agents, because of likely secrets that they have never had.

use postern_relay::{Branch, Id, Paused};
use postern_text::escape;
use serde::Serialize;

#[derive(Serialize)]
pub struct PausedView {
    branches: Vec<PausedBranchView>,
    secrets: Vec<SecretView>,
    /// A line for each branch, and then for each secret.
    #[serde(skip)]
    pub lines: Vec<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct PausedBranchView {
    branch: Branch,
    stays_at: Option<Id>,
}

#[derive(Serialize)]
struct SecretView {
    path: Option<String>,
    commit: Id,
    detail: String,
}

impl PausedView {
    pub fn of(paused: &Paused) -> Self {
        let mut view = Self { branches: Vec::new(), secrets: Vec::new(), lines: Vec::new() };
        for paused_branch in &paused.branches {
            let branch = &paused_branch.branch;
            let line = match paused_branch.stays_at {
                Some(commit) => format!("agents get {branch} only up to {}", commit.short()),
                None => format!("agents don't get {branch}"),
            };
            view.lines.push(escape(&line));
            view.branches.push(PausedBranchView {
                branch: branch.clone(),
                stays_at: paused_branch.stays_at,
            });
        }
        for secret in &paused.secrets {
            view.secrets.push(SecretView {
                path: secret.path.clone(),
                commit: secret.commit,
                detail: secret.description.to_string(),
            });
        }
        for line in paused.lines() {
            view.lines.push(format!("  {}", escape(&line)));
        }
        view
    }

    pub fn is_empty(&self) -> bool {
        self.lines.is_empty()
    }
}
