//! What a script can expect besides plain values, what it is warned of, and its environment.

use serde_json::json;

use super::{home_made, mcp, script, step_fails};
use crate::support::World;

const LAST: &str = "[[step]]\ncall = 'last'\n";

fn notifying() -> World {
    let log = |level, data| json!({"jsonrpc": "2.0", "method": "notifications/message", "params": {"level": level, "logger": "db", "data": data}});
    let progress = json!({"jsonrpc": "2.0", "method": "notifications/progress", "params": {"progressToken": 1, "progress": 1, "total": 4, "message": "one"}});
    let notices =
        [log("debug", json!({"rows": 2})), progress, log("error", json!("slow\nerror: \u{1b}[2J"))];
    World::new()
        .with("NOTICES", notices.map(|notice| notice.to_string()).join("\n"))
        .with("RESULT", r#"{"content":[]}"#)
}

#[test]
fn matchers_pass_together_and_each_failure_shows_its_own() {
    let result = json!({"id": "a-17", "owner": null, "tags": ["x", "y"], "area": 0.1 + 0.2});
    let world = World::new()
        .with("RESULT", json!({"content": [], "structuredContent": result}).to_string());
    let step = r#"
        expect.id."$matches" = '^a-\d+$'
        expect.owner."$null" = true
        expect.tags."$has" = "y"
        expect.area = { "$near" = 0.3, "$within" = 1e-9 }
        matches = '-1\d$'"#;
    script(&world, &format!("{LAST}{step}"), &[], &home_made("none")).ok();
    let wrong = step
        .replace("^a", "^b")
        .replace("true", "false")
        .replace("\"y\"", "\"z\"")
        .replace("0.3", "0.31");
    insta::assert_snapshot!(script(&world, &format!("{LAST}{wrong}"), &[], &home_made("none")), @r#"
    --- stdout
    a.toml
      FAIL  last (a.toml:1)
            the result is not as expected
            at area
              - expected {"$near":0.31,"$within":1e-9}
              + found    0.30000000000000004
            at id
              - expected {"$matches":"^b-\\d+$"}
              + found    "a-17"
            at owner
              - expected {"$null":false}
              + found    null
            at tags
              - expected {"$has":"z"}
              + found    ["x","y"]
            result: {"id":"a-17","owner":null,"tags":["x","y"],"area":0.30000000000000004}
    --- stderr
    error: 1 of 1 script failed
    --- exit 1
    "#);
    let unmatched = script(&world, &format!("{LAST}matches = '^17'"), &[], &home_made("none"));
    step_fails(unmatched, "does not match the pattern ^17");
}

#[test]
fn script_sends_a_null_and_an_environment_variable() {
    let text = "[[step]]\ncall = 'echo'\nargs = { text = '<${env:WORD}>', count.'$null' = true }\n\
        contains = '\"count\":null'\nexpect.params.arguments.text = '<$${a}>'";
    script(&World::new().with("WORD", "${a}"), text, &[], &home_made("none")).ok();
    step_fails(script(&World::new(), text, &[], &home_made("none")), "variable WORD is not set");
}

#[test]
fn misspelt_argument_is_sent_with_a_warning_at_any_depth() {
    let point = json!({"type": "object", "properties": {"width": {"type": "number"}}});
    let fields = json!({"title": {"type": "string"}, "sizes": {"type": "array", "items": point}, "any": {"type": "object"}});
    let world = World::new()
        .with("TOOLS", json!({"name": "draw", "inputSchema": {"properties": fields}}).to_string());
    let text = "[[step]]\ncall = 'draw'\nargs = { any.x = 1, sizes = [{ widht = 1 }], titel = 'a' }\ncontains = 'titel'";
    insta::assert_snapshot!(script(&world, text, &[], &home_made("none")).stderr, @r#"
    warning: a.toml:1: draw.sizes has no parameter named widht; did you mean width?
    warning: a.toml:1: draw has no parameter named titel; did you mean title?
    "#);
    let report = script(&world, text, &["--json"], &home_made("none")).json();
    assert_eq!(report["scripts"][0]["steps"][0]["warnings"].as_array().unwrap().len(), 2);
}

#[test]
fn log_and_progress_go_to_stderr_as_text() {
    insta::assert_snapshot!(mcp(&notifying(), &["call", "last", "--json"], &home_made("none")), @r#"
    --- stdout
    {"content":[]}
    --- stderr
    [debug] db: {"rows":2}
    [progress] 1 of 4  one
    [error] db: slow
      error: \u{1b}[2J
    --- exit 0
    "#);
    let quiet = mcp(&notifying(), &["call", "last", "--log-level", "error"], &home_made("none"));
    assert!(!quiet.stderr.contains("rows"), "{quiet}");
    assert!(quiet.stderr.contains("slow"), "{quiet}");
}

#[test]
fn step_waits_for_its_own_notifications() {
    let run = |text: &str| script(&notifying(), text, &[], &home_made("none"));
    let log = "{ method = 'notifications/message', params.data.rows = 2 }";
    run(&format!("{LAST}notification = ['notifications/progress', {log}]")).ok();
    let other = format!("{LAST}timeout = 1\nnotification = {}", log.replace('2', "3"));
    step_fails(run(&other), r#"came instead: "notifications/message" {"level":"debug""#);
    let earlier =
        format!("{LAST}[[step]]\nrequest = 'prompts/list'\ntimeout = 1\nnotification = {log}");
    step_fails(run(&earlier), "no such notification came in time");
}

#[test]
fn env_flag_sets_a_variable_for_the_server() {
    let world = World::new().with("RESULT", "overridden");
    let setting = r#"RESULT={"content":[{"type":"text","text":"a=b"}]}"#;
    assert_eq!(
        mcp(&world, &["call", "last", "-e", setting], &home_made("none")).ok().stdout,
        "a=b\n"
    );
    let output =
        mcp(&world, &["list", "-e", "sesame"], &home_made("none")).fails(2, "not KEY=VALUE");
    assert!(!output.stderr.contains("sesame"), "{output}");
}

#[test]
fn what_a_server_sends_as_it_starts_is_not_the_first_steps() {
    let text =
        "[[step]]\nrequest = 'prompts/list'\ntimeout = 1\nnotification = 'notifications/progress'";
    step_fails(script(&notifying(), text, &[], &home_made("eager")), "no such notification came");
}

#[test]
fn text_of_several_lines_means_the_same_with_windows_line_ends() {
    let text = "[[step]]\r\ncall = 'echo'\r\nargs.text = '''a\r\nb'''\r\nexpect.params.arguments.text = \"a\\nb\"";
    script(&World::new(), text, &[], &home_made("none")).ok();
}
