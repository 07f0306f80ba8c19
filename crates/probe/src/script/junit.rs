//! Test results as the JUnit XML that CI systems show: a suite for each script, and a case for each step.

use std::time::Duration;

use postern_text::escape_lines;
use quick_junit::{
    NonSuccessKind, Report, SerializeError, TestCase, TestCaseStatus, TestSuite, XmlString,
};

use super::report::{ScriptReport, StepReport, Verdict};

pub fn junit_xml(scripts: &[ScriptReport]) -> Result<String, SerializeError> {
    Report::unnamed().add_test_suites(scripts.iter().map(test_suite)).to_string()
}

fn test_suite(script: &ScriptReport) -> TestSuite {
    let mut element = TestSuite::new(visible(&script.file));
    element.set_time(Duration::from_secs_f64(script.steps.iter().map(|step| step.seconds).sum()));
    element.add_test_cases(
        (1..).zip(&script.steps).map(|(number, step)| test_case(&script.file, number, step)),
    );
    if script.has_failed() && !script.output.stderr.is_empty() {
        element.set_system_err(visible(&script.output.stderr));
    }
    element
}

fn test_case(file: &str, number: usize, step: &StepReport) -> TestCase {
    let status = match &step.verdict {
        Verdict::Passed => TestCaseStatus::success(),
        Verdict::Skipped => TestCaseStatus::skipped(),
        Verdict::Failed(reason) => {
            let mut status = TestCaseStatus::non_success(NonSuccessKind::Failure);
            let headline = reason.lines().next().unwrap_or_default();
            status.set_message(visible(headline)).set_description(visible(reason));
            status
        }
    };
    // CI systems merge cases of the same name, and a script often calls one tool twice, so each name is numbered.
    let mut element = TestCase::new(visible(&format!("{number}. {}", step.name)), status);
    element.set_classname(visible(file)).set_time(Duration::from_secs_f64(step.seconds));
    element.extra.insert("file".into(), visible(file));
    element.extra.insert("line".into(), step.line.to_string().into());
    element
}

/// quick-junit drops control characters, tabs included, and one of them may be why a step failed. They are spelt out
/// as for a terminal instead. It also lets through two code points that XML forbids.
fn visible(text: &str) -> XmlString {
    escape_lines(text).replace('\t', "\\t").replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}").into()
}
