//! Check runs, workflow runs and commit statuses. They are alike enough for one struct.

use jiff::Timestamp;
use serde::Deserialize;

use super::Line;
use crate::model::CheckState;

/// One page. The combined `state` beside the statuses is of no use: it says `pending` when there are none.
#[derive(Deserialize)]
pub struct Checks {
    #[serde(alias = "statuses", alias = "workflow_runs")]
    pub check_runs: Option<Vec<Check>>,
}

#[derive(Deserialize)]
pub struct Check {
    pub id: Option<u64>,
    pub started_at: Option<Timestamp>,
    #[serde(default, alias = "context")]
    pub name: Line,
    conclusion: Option<String>,
    state: Option<String>,
    status: Option<String>,
    /// A check run has these two.
    pub app: Option<Id>,
    pub check_suite: Option<Id>,
    /// A workflow run has these three.
    pub check_suite_id: Option<u64>,
    pub workflow_id: Option<u64>,
    pub event: Option<String>,
}

#[derive(Clone, Copy, Deserialize)]
pub struct Id {
    pub id: u64,
}

impl Check {
    pub fn state(&self) -> CheckState {
        // A finished run has a conclusion, a status on GitHub has a state, and one on Gitea has a status.
        match self.conclusion.as_deref().or(self.state.as_deref()).or(self.status.as_deref()) {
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
            assert_eq!(from_value::<Check>(run).unwrap().state(), CheckState::Failing);
        }
    }
}
