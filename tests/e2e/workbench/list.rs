//! `postern mcp list`, and how a connection opens.

use serde_json::json;

use super::{STARTER, home_made, mcp};
use crate::support::World;

#[test]
fn every_page_and_every_kind_is_listed_with_its_parameters() {
    insta::assert_snapshot!(mcp(&World::new(), &["list"], &home_made("none")), @r"
    --- stdout
    home-made 1, protocol 2025-06-18

    Tools
      echo  Returns its request.
          text: string  Any text.
          count?: integer = 1
          tags?: string[]
      last  On page two.

    Resources
      note://one  A note

    Prompts
      greet
          who: string
    --- exit 0
    ");
}

#[test]
fn nested_fields_are_listed_and_a_recursive_one_only_once() {
    let children = json!({"type": "array", "items": {"$ref": "#/$defs/node"}});
    let kinds = json!({"type": "array", "items": {"enum": ["leaf", "twig"]}});
    let node = json!({"type": "object", "properties": {"kinds": kinds, "children": children}, "required": ["kinds"]});
    let tree =
        json!({"anyOf": [{"$ref": "#/$defs/node"}, {"type": "null"}], "description": "The top."});
    let schema = json!({"properties": {"tree": tree}, "$defs": {"node": node}});
    let world =
        World::new().with("TOOLS", json!({"name": "plant", "inputSchema": schema}).to_string());
    let listed = mcp(&world, &["list"], &home_made("none")).ok().stdout;
    insta::assert_snapshot!(listed[listed.find("Tools").unwrap()..listed.find("  last").unwrap()], @r#"
    Tools
      plant
          tree?: object | null  The top.
              kinds: ("leaf" | "twig")[]
              children?: object[]
                  (the fields of tree)
    "#);
}

#[test]
fn fields_of_alternatives_are_merged_and_a_maps_values_are_shown() {
    let pet = |kind, own: &str| json!({"type": "object", "properties": {"kind": {"const": kind}, own: {"type": "integer"}}, "required": ["kind", own]});
    let pets = json!({"type": "object", "additionalProperties": {"oneOf": [pet("cat", "lives"), pet("dog", "tricks")]}});
    let tool = json!({"name": "keep", "inputSchema": {"properties": {"pets": pets}}});
    let listed = mcp(&World::new().with("TOOLS", tool.to_string()), &["list"], &home_made("none"))
        .ok()
        .stdout;
    let lines = Vec::from_iter(listed.lines().skip(4).take(5).map(str::trim));
    assert_eq!(
        lines,
        [
            "pets?: object",
            "*: object",
            r#"kind: "cat" | "dog""#,
            "lives?: integer",
            "tricks?: integer"
        ]
    );
}

#[test]
fn references_that_multiply_are_cut_short() {
    let level = |n: u32| {
        let next = json!({"$ref": format!("#/$defs/{}", n + 1)});
        (n.to_string(), json!({"properties": {"a": next, "b": next}}))
    };
    let schema =
        json!({"$ref": "#/$defs/0", "$defs": serde_json::Value::from_iter((0..60).map(level))});
    let world =
        World::new().with("TOOLS", json!({"name": "grow", "inputSchema": schema}).to_string());
    let listed = mcp(&world, &["list"], &home_made("none")).ok().stdout;
    assert!(listed.lines().count() < 400, "{listed}");
    assert!(listed.contains("more fields"), "{listed}");
}

#[test]
fn pages_that_never_end_are_an_error() {
    mcp(&World::new(), &["list"], &home_made("circular")).fails(1, "go round in a circle");
}

#[test]
fn era_is_found_or_forced() {
    let world = World::new();
    let version = |protocol, server: &[&str]| {
        mcp(&world, &["list", "--json", "--protocol", protocol], server).json()["protocolVersion"]
            .take()
    };
    assert_eq!(version("auto", &home_made("old")), "2025-06-18");
    assert_eq!(version("auto", &home_made("modern")), "2026-07-28");
    assert_eq!(version("modern", STARTER), "2026-07-28");
    assert_eq!(version("2024-11-05", STARTER), "2024-11-05");
    for (protocol, fault, words) in [
        ("legacy", "modern", "refused initialize"),
        ("modern", "none", "refused server/discover"),
        ("2024-11-05", "none", "speaks protocol 2025-06-18, not 2024-11-05"),
    ] {
        mcp(&world, &["list", "--protocol", protocol], &home_made(fault)).fails(1, words);
    }
}

#[test]
fn servers_text_cannot_drive_the_terminal() {
    let world = World::new()
        .with("TOOLS", r#"{"name":"a\u001b[2J","description":"b\u202e"}"#)
        .with("CLICOLOR_FORCE", "1");
    let listed = mcp(&world, &["list"], &home_made("none")).ok().stdout;
    assert!(listed.contains(r"a\u{1b}[2J"), "{listed}");
    assert!(listed.contains(r"b\u{202e}"), "{listed}");
}

#[test]
fn trace_shows_both_directions_on_stderr() {
    let output = mcp(&World::new(), &["list", "--trace", "--json"], STARTER).ok();
    let marks: Vec<_> = output.stderr.lines().map(|line| &line[..1]).collect();
    assert_eq!(marks, [">", "<", ">", ">", "<"]);
    assert_eq!(output.json()["tools"][0]["outputSchema"]["type"], "object");
}

#[test]
fn exactly_one_server_must_be_given() {
    let world = World::new();
    mcp(&world, &["list"], &[]).fails(2, "--url");
    mcp(&world, &["list", "--server", "a"], STARTER).fails(2, "cannot be used with");
    mcp(&world, &["list", "--url", "localhost:1"], &[]).fails(2, "not an http:// or https:// URL");
    mcp(&world, &["list"], &["--", "./absent"]).fails(1, "cannot start ./absent");
}
