//! How the CI checks of a pull request stand. A check that has run more than once counts by its latest run.
//!
//! On GitHub, what can be seen depends on the token:
//!
//! - If it can't read Actions, two jobs of one name in different workflows look like two runs of one check, so the later
//!   can hide the failure of the earlier.
//! - If it can't read check runs, the workflow runs of Actions stand in for them, and other apps' checks are missed.
//! - If it can read neither kind of run, or can't read commit statuses, the checks are [`CheckState::Unreadable`].

use std::collections::HashMap;

use crate::http::Caching;
use crate::model::{CheckState, Checks};
use crate::wire::{self, CheckRun};
use crate::{Error, Forge, RepoName, Result, Tracker};

impl Tracker {
    /// Reads the checks of a pull request's newest commit.
    pub async fn pull_checks(&self, repo: &RepoName, number: u64) -> Result<Checks> {
        let head = self.pull_head(repo, number).await?;
        self.commit_checks(repo, &head).await
    }

    /// Returns the id of a pull request's newest commit.
    pub(crate) async fn pull_head(&self, repo: &RepoName, number: u64) -> Result<String> {
        let url = self.http.url(&format!("repos/{repo}/pulls/{number}"), &[]);
        let pull: wire::Pull = self.http.get(url, Caching::Revalidate).await?;
        Ok(pull.head.sha)
    }

    pub(crate) async fn commit_checks(&self, repo: &RepoName, commit: &str) -> Result<Checks> {
        let mut checks = Checks::default();
        // Gitea gives no head for a pull request whose branch is lost.
        if commit.is_empty() || !commit.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
            return Ok(checks);
        }

        let mut runs = Vec::new();
        if self.forge == Forge::GitHub {
            if let Some(check_runs) = self.latest_check_runs(repo, commit).await? {
                runs = check_runs;
            } else if let Some(workflow_runs) = self.workflow_runs(repo, commit).await? {
                // No fine-grained token may read a private repository's check runs.
                runs = latest_of_each_check(workflow_runs, &[]);
                checks.only_workflows = true;
            } else {
                checks.state = CheckState::Unreadable;
            }
        }
        match self.commit_statuses(repo, commit).await? {
            Some(statuses) => runs.extend(statuses),
            None => checks.state = CheckState::Unreadable,
        }

        for run in runs {
            checks.state = checks.state.max(run.state());
            if run.state() == CheckState::Failing {
                checks.failing.push(run.name.into());
            }
        }
        checks.failing.sort();
        checks.failing.dedup();
        Ok(checks)
    }

    async fn latest_check_runs(
        &self,
        repo: &RepoName,
        commit: &str,
    ) -> Result<Option<Vec<CheckRun>>> {
        let path = format!("repos/{repo}/commits/{commit}/check-runs");
        let Some(runs) = self.runs_if_permitted(&path, &[]).await? else { return Ok(None) };
        // Jobs of two workflows can have one name, and then neither replaces the other. It takes a request to tell.
        let workflow_runs = if has_failure_with_namesake(&runs) {
            self.workflow_runs(repo, commit).await?.unwrap_or_default()
        } else {
            Vec::new()
        };
        Ok(Some(latest_of_each_check(runs, &workflow_runs)))
    }

    async fn workflow_runs(&self, repo: &RepoName, commit: &str) -> Result<Option<Vec<CheckRun>>> {
        self.runs_if_permitted(&format!("repos/{repo}/actions/runs"), &[("head_sha", commit)]).await
    }

    async fn commit_statuses(
        &self,
        repo: &RepoName,
        commit: &str,
    ) -> Result<Option<Vec<CheckRun>>> {
        self.runs_if_permitted(&format!("repos/{repo}/commits/{commit}/status"), &[]).await
    }

    /// Returns `None` if the token may not read the list. Each kind of check needs a permission of its own.
    async fn runs_if_permitted(
        &self,
        path: &str,
        query: &[(&str, &str)],
    ) -> Result<Option<Vec<CheckRun>>> {
        match self.http.unlinked_list::<wire::CheckRunPage>(path, query).await {
            Ok(runs) => Ok(Some(runs)),
            Err(Error::Forbidden(_) | Error::NotFound(_)) => Ok(None),
            Err(error) => Err(error),
        }
    }
}

fn has_failure_with_namesake(runs: &[CheckRun]) -> bool {
    let mut failures = runs.iter().filter(|run| run.state() == CheckState::Failing);
    failures.any(|failure| runs.iter().filter(|run| run.name == failure.name).count() > 1)
}

/// What all the runs of one check have in common.
#[derive(PartialEq, Eq, Hash)]
struct CheckIdentity {
    app_id: Option<u64>,
    workflow_id: Option<u64>,
    event: Option<String>,
    name: Option<wire::OneLine>,
}

impl CheckIdentity {
    /// `workflow_runs` says which workflow each suite of check runs belongs to.
    fn of(run: &CheckRun, workflow_runs: &[CheckRun]) -> Self {
        let parent = run.check_suite.and_then(|suite| {
            workflow_runs.iter().rfind(|workflow_run| workflow_run.check_suite_id == Some(suite.id))
        });
        let workflow_run = parent.unwrap_or(run);
        let is_whole_workflow = run.workflow_id.is_some();
        Self {
            app_id: run.app.map(|app| app.id),
            workflow_id: workflow_run.workflow_id,
            event: workflow_run.event.clone(),
            // A workflow run's name can change from one run to the next.
            name: if is_whole_workflow { None } else { Some(run.name.clone()) },
        }
    }
}

fn latest_of_each_check(mut runs: Vec<CheckRun>, workflow_runs: &[CheckRun]) -> Vec<CheckRun> {
    runs.sort_by_key(|run| (run.id, run.started_at));
    let mut latest = HashMap::new();
    for run in runs {
        latest.insert(CheckIdentity::of(&run, workflow_runs), run);
    }
    latest.into_values().collect()
}
