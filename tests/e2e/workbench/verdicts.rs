//! Results that the official clients reject fail here too, and what they take is taken.

use serde_json::{Value, json};

use super::{home_made, mcp, script, step_fails};
use crate::support::World;

const CALL: &str = "[[step]]\ncall = 'count'\n";

fn counting(result: &Value) -> World {
    let fields = json!({"count": {"$ref": "#/$defs/count"}, "at": {"type": "string", "format": "date-time"}});
    let schema = json!({"type": "object", "properties": fields, "required": ["count"], "$defs": {"count": {"type": "integer"}}});
    let tool = json!({"name": "count", "inputSchema": {"type": "object"}, "outputSchema": schema});
    World::new().with("TOOLS", tool.to_string()).with("RESULT", result.to_string())
}

#[test]
fn call_and_test_fail_a_result_that_clients_reject() {
    let structured = |value| json!({"content": [], "structuredContent": value});
    for (result, words) in [
        (structured(json!({"count": "three"})), r#"count: "three" is not of type "integer""#),
        (structured(json!({})), r#""count" is a required property"#),
        (structured(json!({"count": 1, "at": "2026-07-01T10:00:00"})), r#"is not a "date-time""#),
        (
            json!({"content": [{"type": "text", "text": "3"}]}),
            "the result has no structuredContent",
        ),
        (
            json!({"content": [{"text": "3"}], "structuredContent": {"count": 3}}),
            "content[0] has no type",
        ),
        (json!({"content": null, "structuredContent": {"count": 3}}), "it has no `content` array"),
    ] {
        let world = counting(&result);
        mcp(&world, &["call", "count"], &home_made("none")).fails(1, words);
        for step in [CALL, "[[step]]\nrequest = 'tools/call'\nargs.name = 'count'"] {
            step_fails(script(&world, step, &[], &home_made("none")), words);
        }
    }
}

#[test]
fn rejected_result_is_still_shown() {
    let world = counting(&json!({"content": [], "structuredContent": {"count": "three"}}));
    insta::assert_snapshot!(mcp(&world, &["call", "count", "--json"], &home_made("none")), @r#"
    --- stdout
    {"count":"three"}
    --- stderr
    error: clients reject this result:
      structuredContent breaks the output schema: count: "three" is not of type "integer"
    hint: mend the server's result, which --trace shows whole
    --- exit 1
    "#);
}

#[test]
fn result_that_keeps_to_its_schema_passes_and_an_error_needs_no_structured_content() {
    let world = counting(&json!({"content": [], "structuredContent": {"count": 3.0}}));
    script(&world, CALL, &[], &home_made("none")).ok();
    let world = counting(&json!({"content": [{"type": "text", "text": "no"}], "isError": true}));
    script(&world, &format!("{CALL}error = true"), &[], &home_made("none")).ok();
}

#[test]
fn rejected_error_is_not_the_error_that_a_step_expects() {
    let world = counting(&json!({"content": [{"text": "no"}], "isError": true}));
    step_fails(
        script(&world, &format!("{CALL}error = true"), &[], &home_made("none")),
        "has no type",
    );
}

#[test]
fn output_schema_that_refers_to_a_file_or_only_to_itself_reads_nothing_and_ends() {
    let world = World::new();
    let file = world.path().join("schema.json");
    std::fs::write(&file, "{}").unwrap();
    let call = |reference: String| {
        let tool = json!({"name": "count", "outputSchema": {"type": "object", "$ref": reference}});
        let world = counting(&json!({"content": [], "structuredContent": {}}))
            .with("TOOLS", tool.to_string());
        mcp(&world, &["call", "count"], &home_made("none"))
    };
    call(format!("file://{}", file.display())).fails(1, "the tool's output schema is invalid");
    call("#".into()).ok();
}

#[test]
fn half_of_a_surrogate_pair_is_taken() {
    let world =
        World::new().with("RESULT", r#"{"content":[{"type":"text","text":"done \ud83c"}]}"#);
    assert_eq!(mcp(&world, &["call", "last"], &home_made("none")).ok().stdout, "done \u{fffd}\n");
}

#[test]
fn empty_cursor_is_followed_unless_an_older_server_means_the_end_by_it() {
    for (fault, count) in [("unnamed", 2), ("ending", 1)] {
        let listing = mcp(&World::new(), &["list", "--json"], &home_made(fault)).json();
        assert_eq!(listing["tools"].as_array().unwrap().len(), count, "{fault}");
    }
}

#[test]
fn null_list_is_a_warning_that_hides_nothing_else() {
    let world = World::new().with("RESOURCES", "null");
    let listed = mcp(&world, &["list"], &home_made("none")).ok();
    assert!(listed.stdout.contains("echo"), "{listed}");
    assert!(listed.stdout.contains("greet"), "{listed}");
    assert!(listed.stderr.contains("answered resources/list with null"), "{listed}");
    let checked = mcp(&world, &["check"], &home_made("old")).fails(1, "1 error and 1 warning");
    assert!(checked.stdout.contains("warning[null_list]"), "{checked}");
}

#[test]
fn result_whose_faults_multiply_with_its_depth_still_gets_a_verdict() {
    let branch = |kind| json!({"properties": {"next": {"$ref": "#"}, "kind": {"const": kind}}, "required": ["kind"]});
    let schema = json!({"type": "object", "anyOf": [branch("a"), branch("b"), branch("c")]});
    let deep = (0..40).fold(json!({}), |next, _| json!({"next": next, "kind": "c"}));
    let world = counting(&json!({"content": [], "structuredContent": deep}))
        .with("TOOLS", json!({"name": "count", "outputSchema": schema}).to_string());
    mcp(&world, &["call", "count", "--timeout", "2s"], &home_made("none"))
        .fails(1, "clients reject this result");
}
