//! How one of a task's checks stands.

use postern_sandbox::Lack;
use postern_tasks::{CheckReport, CheckResult, CheckState, Task, Tasks};
use serde::Serialize;

use crate::error::Result;

#[derive(Clone, Serialize)]
pub struct CheckView {
    pub name: String,
    pub state: CheckState,
    /// The end of what it printed, in a task's details.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub output: Option<String>,
    /// What its sandbox lacked that could be why it failed, in a task's details.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub lacks: Vec<Lack>,
    #[serde(skip)]
    pub is_sandboxed: bool,
    #[serde(skip)]
    pub command: String,
    /// It has no result now, but the same work failed it before the base moved.
    #[serde(skip)]
    pub failed_on_older_base: bool,
    /// What came of its last run on this work, even if the base has moved since. Only a task's details have it.
    #[serde(skip)]
    pub last_report: Option<CheckReport>,
}

impl CheckView {
    /// Returns the task's checks, each with the end of what it printed.
    pub(crate) fn with_output(tasks: &Tasks, task: &Task) -> Result<Vec<Self>> {
        let mut checks = Vec::new();
        for result in &task.checks {
            let mut check = Self::of(result);
            check.last_report = tasks.last_report_of(result)?;
            if let Some(report) = &check.last_report
                && !check.failed_on_older_base
            {
                check.output = Some(report.log.clone());
                check.lacks = report.lacks.clone();
            }
            checks.push(check);
        }
        Ok(checks)
    }

    pub(super) fn of(result: &CheckResult) -> Self {
        Self {
            name: result.check.name.clone(),
            state: result.state,
            output: None,
            lacks: Vec::new(),
            is_sandboxed: result.check.is_sandboxed,
            command: result.check.run.trim().to_owned(),
            failed_on_older_base: result.failed_on_older_base(),
            last_report: None,
        }
    }
}
