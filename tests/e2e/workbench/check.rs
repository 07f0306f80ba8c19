//! `postern mcp check`.

use serde_json::{Value, json};

use super::{home_made, mcp};
use crate::support::{POSTERN, World};

#[test]
fn each_fault_is_found_alone_and_no_tool_is_called() {
    for (fault, codes, exit) in [
        ("none", json!([]), 0),
        ("noisy", json!(["stdout_noise"]), 1),
        ("blank", json!(["stdout_noise"]), 1),
        ("both", json!(["stdout_noise"]), 1),
        ("nulls", json!(["null_field"]), 1),
        ("old", json!(["dies_on_discover"]), 1),
        ("modern", json!(["modern_only"]), 1),
        ("fragile", json!(["malformed_line"]), 0),
        ("lossy", json!(["lost_replies"]), 0),
        ("lingering", json!(["lingers"]), 0),
    ] {
        let world = World::new();
        let output = mcp(&world, &["check", "--json"], &home_made(fault));
        let report: Value = serde_json::from_str(&output.stdout).unwrap();
        let found: Value =
            report["findings"].as_array().unwrap().iter().map(|it| it["code"].clone()).collect();
        assert_eq!((found, output.code), (codes, Some(exit)), "{fault}: {output}");
        assert!(!world.path().join("called").exists());
    }
}

#[test]
fn part_of_the_handshake_that_has_the_wrong_shape_is_named() {
    for (fields, evidence) in [
        (r#""instructions":null"#, "instructions is not a string"),
        (r#""serverInfo":{"name":"a","version":"1","title":null}"#, "serverInfo.title is null"),
        (r#""capabilities":{"tools":[]}"#, "capabilities.tools is [], not an object"),
        (r#""capabilities":{"tools":{},"logging":null}"#, "capabilities.logging is null"),
        (r#""capabilities":{"tools":{"listChanged":null}}"#, "tools.listChanged is null"),
    ] {
        let output = mcp(&World::new().with("HELLO", fields), &["check"], &home_made("none"));
        assert!(output.stdout.contains(evidence), "{output}");
        output.fails(1, "found 1 error and 0 warnings");
    }
    let tolerated = r#""capabilities":{"tools":{},"logging":[],"completions":[]}"#;
    mcp(&World::new().with("HELLO", tolerated), &["check"], &home_made("none")).ok();
}

#[test]
fn finding_says_where_which_host_and_how_to_mend_it() {
    let schema = json!({"type": "object", "properties": {"n": {"type": ["integer", "null"]}}});
    let world =
        World::new().with("TOOLS", json!({"name": "count", "inputSchema": schema}).to_string());
    insta::assert_snapshot!(mcp(&world, &["check"], &home_made("none")), @r#"
    --- stdout
    home-made 1, protocol 2025-06-18: 2 tools
    error[type_list]: a type is a list, as in ["integer","null"]
        count: inputSchema.n
      effect: it fails in Gemini CLI
      fix: give one type, and leave an optional field out of required

    warning[no_description]: a tool has no description
        count
      effect: VS Code warns, and a model has to guess when to use it
      fix: say what it does and when to use it

    --- stderr
    error: the check found 1 error and 1 warning
    --- exit 1
    "#);
}

#[test]
fn proper_answers_to_malformed_lines_are_not_held_against_a_server() {
    let noisy = ["--", "sh", "-c", r#"echo Starting; exec "$0" serve starter"#, POSTERN];
    let output = mcp(&World::new(), &["check"], &noisy);
    assert_eq!(output.stderr, "error: the check found 1 error and 0 warnings\n");
}

#[test]
fn strict_fails_on_a_warning() {
    mcp(&World::new(), &["check", "--strict"], &home_made("fragile"))
        .fails(1, "Traceback: bad JSON");
}

#[test]
fn program_that_is_no_server_fails() {
    let world = World::new();
    mcp(&world, &["check"], &["--", "true"]).fails(1, "ended without answering");
    mcp(&world, &["check"], &["--", "cat"]).fails(1, "refused initialize");
}
