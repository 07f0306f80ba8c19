//! How a script went, step by step, in words. The terminal, JSON and JUnit's XML all show this.

use serde::Serialize;

use super::Script;
use super::explanation::explain;
use super::parse::ParseError;
use super::run::StepOutcome;
use crate::{Error, Options, Output, Target};

/// Words the next step after an error, for whoever will read the report.
type Hint = fn(&Error) -> String;

#[derive(Serialize)]
pub struct ScriptReport {
    pub file: String,
    pub steps: Vec<StepReport>,
    #[serde(flatten)]
    pub output: Output,
}

#[derive(Serialize)]
pub struct StepReport {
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

impl ScriptReport {
    /// Runs the script that was read from `file`. One that can't be parsed is a failed test, so that a report shows it.
    pub async fn run(
        file: String,
        text: &str,
        target: &Target,
        options: &Options,
        hint: Hint,
    ) -> Self {
        let environment = std::env::vars_os().filter_map(|(name, value)| {
            Some((name.into_string().ok()?, value.into_string().ok()?))
        });
        let script = match Script::parse(text, environment) {
            Ok(script) => script,
            Err(ParseError { line, message }) => {
                let mut step = StepReport::skipped("read the script".to_owned(), line);
                step.verdict = Verdict::Failed(message);
                return Self { file, steps: vec![step], output: Output::default() };
            }
        };
        let run = script.run(target, options).await;
        let mut steps: Vec<_> = script
            .steps
            .into_iter()
            .map(|step| StepReport::skipped(step.name, step.line))
            .collect();
        for (step, outcome) in steps.iter_mut().zip(run.outcomes) {
            step.record(outcome, hint);
        }
        Self { file, steps, output: run.output }
    }

    pub fn has_failed(&self) -> bool {
        self.steps.iter().any(|step| matches!(step.verdict, Verdict::Failed(_)))
    }
}

impl StepReport {
    fn skipped(name: String, line: usize) -> Self {
        Self { name, line, seconds: 0.0, verdict: Verdict::Skipped, warnings: Vec::new() }
    }

    fn record(&mut self, outcome: StepOutcome, hint: Hint) {
        self.seconds = outcome.elapsed.as_secs_f64();
        self.verdict = match &outcome.failure {
            Some(failure) => Verdict::Failed(explain(failure, hint)),
            None => Verdict::Passed,
        };
        for warning in &outcome.warnings {
            self.warnings.push(format!("{warning}; {}", hint(warning)));
        }
    }
}
