//! Test results as the JUnit XML that CI systems show: a suite for each script, and a case for each step.

use super::suite::{Case, Suite, Verdict};
use crate::terminal::escape_lines;

pub fn render(suites: &[Suite]) -> String {
    let tests: usize = suites.iter().map(|suite| suite.steps.len()).sum();
    let failures: usize = suites.iter().map(Suite::failures).sum();
    format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites tests=\"{tests}\" failures=\"{failures}\">\n{}</testsuites>\n",
        String::from_iter(suites.iter().map(suite))
    )
}

fn suite(suite: &Suite) -> String {
    let file = xml(&suite.file);
    let mut text = format!(
        "  <testsuite name=\"{file}\" tests=\"{}\" failures=\"{}\" errors=\"0\" skipped=\"{}\" time=\"{:.3}\">\n",
        suite.steps.len(),
        suite.failures(),
        suite.steps.iter().filter(|case| matches!(case.verdict, Verdict::Skipped)).count(),
        suite.steps.iter().map(|case| case.seconds).sum::<f64>(),
    );
    // CI systems merge cases of the same name, and a script often calls one tool twice.
    for (number, Case { name, line, seconds, verdict }) in (1..).zip(&suite.steps) {
        let body = match verdict {
            Verdict::Passed => String::new(),
            Verdict::Skipped => "<skipped/>".to_owned(),
            Verdict::Failed(reason) => {
                let headline = reason.lines().next().unwrap_or_default();
                format!("<failure message=\"{}\">{}</failure>", xml(headline), xml(reason))
            }
        };
        text += &format!(
            "    <testcase name=\"{number}. {}\" classname=\"{file}\" file=\"{file}\" line=\"{line}\" time=\"{seconds:.3}\">{body}</testcase>\n",
            xml(name)
        );
    }
    if suite.failures() > 0 && !suite.output.stderr.is_empty() {
        text += &format!("    <system-err>{}</system-err>\n", xml(&suite.output.stderr));
    }
    text + "  </testsuite>\n"
}

/// XML has no way to write most control characters, so they are spelt out as for a terminal.
fn xml(text: &str) -> String {
    escape_lines(text)
        .replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
        .replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('"', "&quot;")
}
