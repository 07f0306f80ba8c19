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
    let mut element = TestSuite::new(xml_text(&script.file));
    element.set_time(Duration::from_secs_f64(script.steps.iter().map(|step| step.seconds).sum()));
    for (index, step) in script.steps.iter().enumerate() {
        element.add_test_case(test_case(&script.file, index + 1, step));
    }
    if script.has_failed() && !script.output.stderr.is_empty() {
        element.set_system_err(xml_text(&script.output.stderr));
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
            status.set_message(xml_text(headline)).set_description(xml_text(reason));
            status
        }
    };
    // CI systems merge cases of the same name, and a script often calls one tool twice, so each name is numbered.
    let mut element = TestCase::new(xml_text(&format!("{number}. {}", step.name)), status);
    element.set_classname(xml_text(file)).set_time(Duration::from_secs_f64(step.seconds));
    element.extra.insert("file".into(), xml_text(file));
    element.extra.insert("line".into(), step.line.to_string().into());
    element
}

/// Makes `text` safe for XML, and hides none of it.
///
/// quick-junit drops control characters, tabs included, and one of them may be why a step failed. They are spelt out
/// as for a terminal instead. It also lets through two code points that XML forbids.
fn xml_text(text: &str) -> XmlString {
    escape_lines(text).replace('\t', "\\t").replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}").into()
}
