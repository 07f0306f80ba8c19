//! `postern mcp test`.

use super::{STARTER, example, home_made, mcp, script as run, step_fails};
use crate::support::{World, marked_forms};

const ADD: &str = "[[step]]\ncall = 'add'\nargs = { a = 1, b = 3 }\n";

#[track_caller]
fn fails(script: &str, server: &[&str], words: &str) {
    step_fails(run(&World::new(), script, &[], server), words);
}

#[test]
fn every_script_runs_though_an_earlier_one_fails() {
    let output =
        run(&World::new(), "", &[&example("starter")], STARTER).fails(1, "1 of 2 scripts failed");
    assert!(output.stdout.contains("ok    subtract undoes add"), "{output}");
}

#[test]
fn failure_shows_a_diff_and_skips_what_follows() {
    let script = format!("{ADD}{ADD}expect = {{ result = 5, unit = 'm' }}\n{ADD}");
    insta::assert_snapshot!(run(&World::new(), &script, &[], STARTER), @r#"
    --- stdout
    a.toml
      ok    add
      FAIL  add (a.toml:4)
            the result is not as expected
            at result
              - expected 5
              + found    4
            at unit
              - expected "m"
              + found    nothing
            result: {"result":4}
      skip  add
    --- stderr
    error: 1 of 1 script failed
    --- exit 1
    "#);
}

#[test]
fn texts_of_several_lines_are_compared_line_by_line() {
    let script = "[[step]]\ncall = 'echo'\nargs.text = \"a\\nb\\n\"\nexpect.params.arguments.text = \"a\\nc\\n\"";
    fails(script, &home_made("none"), " a\n        -c\n        +b\n");
}

#[test]
fn each_assertion_can_fail() {
    fails(&format!("{ADD}contains = ['4', 'five']"), STARTER, r#"does not contain "five""#);
    fails(&format!("{ADD}error = true"), STARTER, "expects an error");
    fails(&format!("{ADD}save.x = 'sum'"), STARTER, "no `sum` to save");
    fails("[[step]]\ncall = 'add'", STARTER, "missing field `a`");
    fails("[[step]]\nrequest = 'no/such'", STARTER, "the answer is an error");
    fails("[[step]]\nraw = 'not json'", STARTER, "-32700");
}

#[test]
fn script_that_tests_nothing_fails() {
    fails("# to do\n", STARTER, "no steps");
    fails("[[steps]]\ncall = 'add'", STARTER, "unknown field `steps`");
    fails(&format!("{ADD}expected = {{ result = 5 }}"), STARTER, "(a.toml:4)");
}

#[test]
fn death_silence_or_a_misspelt_tool_is_never_the_expected_error() {
    let script = "[[step]]\ncall = 'last'\nerror = true\ntimeout = '200ms'";
    fails(&script.replace("200ms", "30s"), &home_made("crashing"), "exit status: 3");
    fails(script, &home_made("stuck"), "within 200ms");
    fails(
        &format!("timeout = 0.2\n{script}"),
        &["--", "sleep", "600"],
        "did not answer initialize",
    );
    fails("[[step]]\ncall = 'ad'\nerror = true", STARTER, "did you mean add?");
}

#[test]
fn raw_request_is_not_answered_by_a_reply_with_another_id() {
    let script =
        "[[step]]\nraw = '{\"jsonrpc\":\"2.0\",\"id\":5,\"method\":\"ping\"}'\ntimeout = 0.2";
    fails(script, &home_made("muddled"), "did not answer");
}

#[test]
fn contains_sees_quotes_and_line_breaks_inside_a_structured_result() {
    let script =
        "[[step]]\ncall = 'echo'\nargs.text = \"say \\\"a\\\"\\nb\"\ncontains = \"\\\"a\\\"\\nb\"";
    run(&World::new(), script, &[], &home_made("none")).ok();
}

#[test]
fn script_saved_on_windows_is_read() {
    let script = format!("\u{feff}{ADD}expect.result = 4\n").replace('\n', "\r\n");
    assert_eq!(
        run(&World::new(), &script, &["--json"], STARTER).json()["scripts"][0]["steps"][0]["status"],
        "passed"
    );
}

#[test]
fn script_saved_as_utf16_is_read() {
    let world = World::new();
    for saved in marked_forms(&format!("{ADD}expect.result = 4\n")) {
        std::fs::write(world.path().join("a.toml"), saved).unwrap();
        mcp(&world, &["test", "a.toml"], STARTER).ok();
    }
}

#[test]
fn junit_has_a_case_for_each_step_and_keeps_text_as_text() {
    let world = World::new();
    let script = format!("{ADD}name = \"<a & \\\"b\\\">\\u0007\"\n{ADD}contains = ']]>'\n{ADD}");
    run(&world, &script, &["--junit", "report.xml"], STARTER).fails(1, "failed");
    let report = std::fs::read_to_string(world.path().join("report.xml")).unwrap();
    let report = regex::Regex::new(r#" time="[0-9.]+""#).unwrap().replace_all(&report, "");
    insta::assert_snapshot!(report, @r#"
    <?xml version="1.0" encoding="UTF-8"?>
    <testsuites tests="3" skipped="1" failures="1" errors="0">
        <testsuite name="a.toml" tests="3" skipped="1" errors="0" failures="1">
            <testcase name="1. &lt;a &amp; &quot;b&quot;&gt;\u{7}" classname="a.toml" file="a.toml" line="1"/>
            <testcase name="2. add" classname="a.toml" file="a.toml" line="5">
                <failure message="the answer does not contain &quot;]]&gt;&quot;">the answer does not contain &quot;]]&gt;&quot;
    answer: {&quot;result&quot;:4}</failure>
            </testcase>
            <testcase name="3. add" classname="a.toml" file="a.toml" line="9">
                <skipped/>
            </testcase>
        </testsuite>
    </testsuites>
    "#);
    run(&world, ADD, &["--junit", "a.toml"], STARTER).fails(2, "would overwrite a.toml");
}
