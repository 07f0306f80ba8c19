//! How a test script went, step by step. The terminal, `--json` and `--junit` all show this.

use postern_probe::Output;
use serde::Serialize;

#[derive(Serialize)]
pub struct Suite {
    pub file: String,
    pub steps: Vec<Case>,
    #[serde(flatten)]
    pub output: Output,
}

#[derive(Serialize)]
pub struct Case {
    pub name: String,
    pub line: usize,
    pub seconds: f64,
    #[serde(flatten)]
    pub verdict: Verdict,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
}

#[derive(Serialize)]
#[serde(tag = "status", content = "reason", rename_all = "lowercase")]
pub enum Verdict {
    Passed,
    Failed(String),
    Skipped,
}

impl Suite {
    pub fn failures(&self) -> usize {
        self.steps.iter().filter(|case| matches!(case.verdict, Verdict::Failed(_))).count()
    }
}
