//! What is particular to HTTP and to each format, and how a back end is chosen.

use serde_json::{Value, json};

use super::Step::{Raw, Say, Status};
use super::model::{KEY, Model};
use super::{Scene, WIRES, Wire, july, shop};
use crate::tracker::fake::TOKEN;

#[test]
fn anthropic_gets_its_key_caching_the_date_and_only_the_three_tools() {
    let mut scene = Scene::new(Wire::Anthropic, [july(), Say("Bien.")]);
    scene.world = scene.world.with("TZ", "<+09>-9").with("ANTHROPIC_AUTH_TOKEN", "other");
    scene.ask(&[]).ok();
    let (headers, body) = scene.model.last();
    assert_eq!([&headers["x-api-key"], &headers["authorization"]], [KEY, "Bearer other"]);
    assert_eq!(headers["anthropic-version"], "2026-10-21");
    assert_eq!(
        [&body["model"], &body["cache_control"]["type"]],
        ["claude-sonnet-5-6", "ephemeral"]
    );
    let mut tools = Vec::from_iter(
        body["tools"].as_array().unwrap().iter().map(|tool| tool["name"].as_str().unwrap()),
    );
    tools.sort_unstable();
    assert_eq!(tools, ["get_activity", "get_issue", "search_issues"]);
    let today = regex::Regex::new(r"Today is \w+, \d{4}-\d\d-\d\d, in time zone \+09:00").unwrap();
    assert!(today.is_match(body["system"].as_str().unwrap()), "{}", body["system"]);
    assert!(!format!("{headers:?}{body}").contains(TOKEN));
}

#[test]
fn thinking_blocks_are_replayed_unchanged_and_a_paused_turn_goes_on() {
    let first = json!([
        {"type": "thinking", "thinking": "Hm\u{200b} #999", "signature": "c2ln"},
        {"type": "redacted_thinking", "data": "AAAA", "novel": [1]},
        {"type": "tool_use", "id": "t", "name": "get_issue", "input": {"number": 1}},
    ]);
    let paused =
        json!({"content": [{"type": "text", "text": "One, "}], "stop_reason": "pause_turn"});
    let script =
        [Raw(json!({"content": first, "stop_reason": "tool_use"})), Raw(paused), Say("two.")];
    let scene = Scene::new(Wire::Anthropic, script);
    assert_eq!(scene.ask(&[]).ok().stdout, "One, two.\n");
    assert_eq!(scene.model.last().1["messages"][1]["content"].to_string(), first.to_string());
}

#[test]
fn a_local_server_needs_no_key_and_may_leave_out_ids_content_and_usage() {
    let reply =
        |message: Value| Raw(json!({"choices": [{"message": message, "finish_reason": "stop"}]}));
    let call = json!({"function": {"name": "get_issue", "arguments": {"number": 1}}});
    let script = [
        reply(json!({"content": null, "reasoning_content": "Hm", "tool_calls": [call]})),
        reply(json!({"content": "<think>#999?</think>Done."})),
    ];
    let scene = Scene::new(Wire::OpenAi, script);
    assert_eq!(scene.ask(&[]).fails(0, "2 turns, tokens not reported").stdout, "Done.\n");
    let (headers, body) = scene.model.last();
    assert!(!headers.contains_key("authorization"));
    assert_eq!(body["messages"][2]["reasoning_content"], "Hm");
    assert_eq!(body["messages"][2]["tool_calls"][0]["id"], scene.model.results()[0].0);
}

#[test]
fn a_limit_on_one_reply_is_passed_to_the_server() {
    for wire in WIRES {
        let scene = Scene::new(wire, [Say("Bien.")]);
        scene.ask(&["--max-reply-tokens", "300"]).ok();
        let body = scene.model.last().1;
        let limits = [body["max_tokens"].as_u64(), body["max_output_tokens"].as_u64()];
        assert_eq!(
            limits,
            if wire == Wire::Responses { [None, Some(300)] } else { [Some(300), None] }
        );
    }
}

#[test]
fn a_busy_server_is_tried_again_but_not_for_ever() {
    let busy = |status| Status(status, vec![("retry-after", "0")]);
    for wire in WIRES {
        let scene = Scene::new(wire, [busy(429), july(), Status(529, vec![]), Say("Bien.")]);
        let output = scene.ask(&[]).fails(0, "again in 0.0 s: ").fails(0, "again in 0.5 s: ");
        assert_eq!(output.stdout, "Bien.\n");

        let scene = Scene::new(wire, [busy(529)]);
        scene.ask(&[]).fails(1, "error: the model's server answered HTTP 529");
        assert_eq!(scene.model.count(), 6);
    }
}

#[test]
fn a_lasting_failure_is_not_retried_and_never_shows_the_key() {
    for (step, hint) in [
        (Status(401, vec![]), "check ANTHROPIC_API_KEY"),
        (Status(307, vec![("location", "/v1/messages")]), "check ANTHROPIC_BASE_URL"),
        (Status(500, vec![("x-should-retry", "false")]), "try again later"),
        (Status(429, vec![("retry-after", "3600")]), "try again later"),
        (Raw(json!("<html>")), "check --backend"),
        (Raw(json!({"choices": []})), "check --backend"),
    ] {
        let scene = Scene::new(Wire::Anthropic, [step]);
        assert!(!scene.ask(&[]).fails(1, hint).stderr.contains(KEY));
        assert_eq!(scene.model.count(), 1);
    }
}

#[test]
fn the_flag_picks_a_back_end_which_gets_only_its_own_key() {
    let mut scene = Scene::new(Wire::Anthropic, [Say("From Anthropic.")]);
    let local = Model::new(Wire::OpenAi, [Say("From here.")]);
    scene.world = local.configure(scene.world).with("OPENAI_MODEL", "small");
    assert_eq!(scene.ask(&[]).ok().stdout, "From Anthropic.\n");
    assert_eq!(scene.ask(&["--backend", "openai"]).ok().stdout, "From here.\n");
    let (headers, body) = local.last();
    assert!(body["model"] == "small" && !format!("{headers:?}").contains(KEY));
}

#[test]
fn with_no_back_end_the_error_says_how_to_set_one_up() {
    let github = shop();
    let world = github.world().with("ANTHROPIC_API_KEY", "");
    insta::assert_snapshot!(world.postern(&["ask", "acme/shop?"]), @"
    --- stderr
    error: no model is set up
    hint: set ANTHROPIC_API_KEY; or OPENAI_BASE_URL and OPENAI_MODEL for a server such as Ollama (http://localhost:11434/v1);
      or pass --backend claude-code to use your own Claude Code.
      `postern report` needs no model
    --- exit 2
    ");
    world.postern(&["ask", " "]).fails(2, "the request is empty");
    world
        .with("OPENAI_BASE_URL", "nowhere")
        .postern(&["ask", "x"])
        .fails(2, "OPENAI_BASE_URL is not");
}
