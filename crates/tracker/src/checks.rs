//! How a commit's checks stand. A check that has run more than once counts by its latest run.

use std::collections::HashMap;

use crate::model::{CheckState, Checks};
use crate::wire::{self, Check};
use crate::{Error, Forge, RepoName, Result, Tracker};

impl Tracker {
    pub(crate) async fn checks(&self, repo: &RepoName, commit: &str) -> Result<Checks> {
        let mut checks = Checks::default();
        // Gitea gives no head for a pull request whose branch is lost.
        if commit.is_empty() || !commit.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
            return Ok(checks);
        }
        let mut sources = Vec::new();
        if self.forge == Forge::GitHub {
            let mut runs = self.check_runs(repo, commit).await?;
            // No fine-grained token may read a private repository's check runs.
            if runs.is_none() {
                runs = self.workflow_runs(repo, commit).await?.map(|runs| latest(runs, &[]));
                checks.only_workflows = runs.is_some();
            }
            sources.push(runs);
        }
        sources.push(self.readable(&format!("repos/{repo}/commits/{commit}/status"), &[]).await?);
        if sources.iter().any(Option::is_none) {
            checks.state = CheckState::Unreadable;
        }
        for check in sources.into_iter().flatten().flatten() {
            checks.state = checks.state.max(check.state());
            if check.state() == CheckState::Failing {
                checks.failing.push(check.name.0);
            }
        }
        checks.failing.sort();
        checks.failing.dedup();
        Ok(checks)
    }

    async fn check_runs(&self, repo: &RepoName, commit: &str) -> Result<Option<Vec<Check>>> {
        let path = format!("repos/{repo}/commits/{commit}/check-runs");
        let Some(runs) = self.readable(&path, &[]).await? else { return Ok(None) };
        // Jobs of two workflows can have one name, and then neither replaces the other. It takes a request to tell.
        let mut failed = runs.iter().filter(|run| run.state() == CheckState::Failing);
        let has_namesake =
            |run: &Check| runs.iter().filter(|it| it.name.0 == run.name.0).nth(1).is_some();
        let workflows = match failed.any(has_namesake) {
            true => self.workflow_runs(repo, commit).await?.unwrap_or_default(),
            false => Vec::new(),
        };
        Ok(Some(latest(runs, &workflows)))
    }

    async fn workflow_runs(&self, repo: &RepoName, commit: &str) -> Result<Option<Vec<Check>>> {
        self.readable(&format!("repos/{repo}/actions/runs"), &[("head_sha", commit)]).await
    }

    /// Nothing, if the token may not read the list. Each kind of check needs a permission of its own.
    async fn readable(&self, path: &str, query: &[(&str, &str)]) -> Result<Option<Vec<Check>>> {
        let rows = |page: wire::Checks| page.check_runs.unwrap_or_default();
        match self.http.all_unlinked(path, query, rows).await {
            Err(Error::Forbidden(_) | Error::NotFound(_)) => Ok(None),
            found => found.map(Some),
        }
    }
}

/// The newest run of each check. `workflows` says which workflow each suite of check runs belongs to.
fn latest(mut runs: Vec<Check>, workflows: &[Check]) -> Vec<Check> {
    let by_suite: HashMap<_, _> =
        workflows.iter().filter_map(|it| Some((it.check_suite_id?, it))).collect();
    runs.sort_by_key(|run| (run.id, run.started_at));
    let mut newest = HashMap::new();
    for run in runs {
        let workflow = run.check_suite.and_then(|it| by_suite.get(&it.id).copied()).unwrap_or(&run);
        // A workflow run's name can change from one run to the next.
        let name = run.workflow_id.is_none().then(|| run.name.0.clone());
        let check = (run.app.map(|it| it.id), workflow.workflow_id, workflow.event.clone(), name);
        newest.insert(check, run);
    }
    newest.into_values().collect()
}
