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
        ("grumbling", json!([]), 0),
        ("lossy", json!(["lost_replies"]), 0),
        ("lingering", json!(["lingers"]), 0),
    ] {
        let world = World::new();
        let output = mcp(&world, &["check", "--json"], &home_made(fault));
        let report: Value = serde_json::from_str(&output.stdout).unwrap();
        let found: Value = report["findings"]
            .as_array()
            .unwrap()
            .iter()
            .map(|finding| finding["code"].clone())
            .collect();
        assert_eq!(found, codes, "{fault}: {output}");
        assert_eq!(output.code, Some(exit), "{fault}: {output}");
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
    insta::assert_snapshot!(mcp(&world, &["check", "--host", "gemini"], &home_made("none")), @r#"
    --- stdout
    home-made 1, protocol 2025-06-18: 2 tools
    error[type_list]: a type is a list, as in ["integer","null"]
        count: inputSchema.n
      effect: it fails in Gemini CLI
      fix: give one type, and leave an optional field out of required
        in Python: write `int | SkipJsonSchema[None] = None`, from pydantic.json_schema, or use a default that is not None
        in TypeScript: use zod's .optional(), not .nullable() or .nullish()
        in Rust: put #[serde(default, skip_serializing_if = "Option::is_none")] and #[schemars(with = "i64")] on an Option<i64>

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
fn severity_is_for_most_hosts_or_for_the_one_named_and_a_rule_can_be_ignored() {
    let fields = json!({"colour": {"$ref": "#/$defs/colour"}, "n": {"type": ["integer", "null"]}});
    let schema =
        json!({"type": "object", "properties": fields, "$defs": {"colour": {"type": "string"}}});
    let tool = json!({"name": "admin.paint", "description": "Paints.", "inputSchema": schema});
    let world = World::new().with("TOOLS", tool.to_string());
    for (flags, expected, exit) in [
        (&[][..], "warning dotted_name, warning schema_ref, warning type_list", 0),
        (&["--host", "gemini"], "error type_list, warning dotted_name, warning schema_ref", 1),
        (&["--host", "claude-desktop"], "error dotted_name, warning schema_ref", 1),
        (&["--host", "codex"], "warning dotted_name", 0),
        (&["--strict", "--ignore", "dotted_name,schema_ref", "--ignore", "type_list"], "", 0),
    ] {
        let output = mcp(&world, &[&["check", "--json"], flags].concat(), &home_made("none"));
        let report: Value = serde_json::from_str(&output.stdout).unwrap();
        let mut found = Vec::new();
        for finding in report["findings"].as_array().unwrap() {
            let severity = finding["severity"].as_str().unwrap();
            found.push(format!("{severity} {}", finding["code"].as_str().unwrap()));
        }
        assert_eq!(found.join(", "), expected, "{flags:?}");
        assert_eq!(output.code, Some(exit), "{flags:?}");
    }
    mcp(&world, &["check", "--ignore", "shema_ref"], &home_made("none"))
        .fails(2, "did you mean schema_ref?");
}

#[test]
fn complaints_about_the_malformed_lines_are_not_shown_with_another_failure() {
    let world = World::new().with("HELLO", r#""instructions":null"#);
    let output = mcp(&world, &["check"], &home_made("grumbling"));
    assert_eq!(output.stderr, "error: the check found 1 error and 0 warnings\n");
}

#[test]
fn proper_answers_to_malformed_lines_are_not_held_against_a_server() {
    let noisy = ["--", "sh", "-c", r#"echo Starting; exec "$0" serve starter"#, POSTERN];
    let output = mcp(&World::new(), &["check"], &noisy);
    assert_eq!(output.stderr, "error: the check found 1 error and 0 warnings\n");
}

#[test]
fn help_lists_each_rule_under_its_severity() {
    let help = mcp(&World::new(), &["check", "--help"], &[]).ok().stdout;
    let (_, rules) = help.split_once("\nErrors").unwrap();
    let (errors, warnings) = rules.split_once("\nWarnings").unwrap();
    assert!(errors.contains("boolean_schema"), "{help}");
    assert!(warnings.contains("type_list"), "{help}");
}

#[test]
fn strict_fails_on_a_warning() {
    let output = mcp(&World::new(), &["check", "--strict"], &home_made("fragile"));
    assert!(output.stdout.contains("its stderr ends: Traceback: bad JSON"), "{output}");
    output.fails(1, "0 errors and 1 warning");
}

#[test]
fn program_that_is_no_server_fails() {
    let world = World::new();
    mcp(&world, &["check"], &["--", "true"]).fails(1, "ended without answering");
    mcp(&world, &["check"], &["--", "cat"]).fails(1, "refused initialize");
}
