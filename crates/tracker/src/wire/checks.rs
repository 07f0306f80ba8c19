//! Check runs, workflow runs and commit statuses. They are alike enough for one struct.

use jiff::Timestamp;
use serde::Deserialize;

use super::{ListPage, OneLine};
use crate::model::CheckState;

/// One page of runs. The combined `state` beside the statuses is of no use: it says `pending` when there are none.
#[derive(Deserialize)]
pub struct CheckRunPage {
    #[serde(alias = "statuses", alias = "workflow_runs")]
    check_runs: Option<Vec<CheckRun>>,
}

impl ListPage for CheckRunPage {
    type Row = CheckRun;

    fn into_rows(self) -> Vec<CheckRun> {
        self.check_runs.unwrap_or_default()
    }
}

#[derive(Deserialize)]
pub struct CheckRun {
    pub id: Option<u64>,
    pub started_at: Option<Timestamp>,
    #[serde(default, alias = "context")]
    pub name: OneLine,
    conclusion: Option<String>,
    state: Option<String>,
    status: Option<String>,

    // Only a check run has these.
    pub app: Option<Reference>,
    pub check_suite: Option<Reference>,

    // Only a workflow run has these.
    pub check_suite_id: Option<u64>,
    pub workflow_id: Option<u64>,
    pub event: Option<String>,
}

/// An object of which only the id matters.
#[derive(Clone, Copy, Deserialize)]
pub struct Reference {
    pub id: u64,
}

impl CheckRun {
    pub fn state(&self) -> CheckState {
        // A finished run has a conclusion, a status on GitHub has a state, and one on Gitea has a status.
        let word = self.conclusion.as_deref().or(self.state.as_deref()).or(self.status.as_deref());
        match word {
            Some(
                "failure" | "error" | "timed_out" | "startup_failure" | "cancelled"
                | "action_required",
            ) => CheckState::Failing,
            Some("success" | "neutral" | "warning") => CheckState::Passing,
            Some("skipped") => CheckState::None,
            _ => CheckState::Pending,
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{from_value, json};

    use super::*;

    #[test]
    fn a_run_that_ended_without_passing_is_not_pending() {
        for conclusion in ["cancelled", "action_required"] {
            let run = json!({"status": "completed", "conclusion": conclusion});
            assert_eq!(from_value::<CheckRun>(run).unwrap().state(), CheckState::Failing);
        }
    }
}
