//! What is particular to OpenAI's Responses format.

use serde_json::{Value, json};

use super::Step::{self, Raw, Say, Status};
use super::{Scene, Wire};

fn reply(output: &Value) -> Step {
    let usage = json!({"input_tokens": 50, "input_tokens_details": {"cached_tokens": 20}, "output_tokens": 5});
    Raw(json!({"status": "completed", "output": output, "usage": usage}))
}

fn message(phase: &str, part: Value) -> Value {
    json!({"type": "message", "id": "m", "role": "assistant", "phase": phase, "content": [part]})
}

fn text(text: &str) -> Value {
    json!({"type": "output_text", "text": text})
}

#[test]
fn nothing_is_stored_so_every_item_is_sent_again() {
    let first = json!([
        {"type": "reasoning", "id": "r", "summary": [], "encrypted_content": "c2VjcmV0"},
        {"type": "function_call", "id": "f", "call_id": "c", "name": "get_issue", "arguments": "{\"number\":1}"},
    ]);
    let last =
        json!([message("commentary", text("Hm, #999.")), message("final_answer", text("Fine."))]);
    let scene = Scene::new(Wire::Responses, [reply(&first), reply(&last)]);
    assert_eq!(scene.ask(&[]).fails(0, "100 tokens in (40 cached), 10 out").stdout, "Fine.\n");

    let body = scene.model.last().1;
    assert_eq!(body["store"], false);
    assert_eq!(body["include"], json!(["reasoning.encrypted_content"]));
    assert_eq!(body["input"].as_array().unwrap()[1..3], first.as_array().unwrap()[..]);
    assert_eq!(
        [&body["input"][3]["type"], &body["input"][3]["call_id"]],
        ["function_call_output", "c"]
    );
    assert!(body["instructions"].as_str().unwrap().contains("Today is"));
}

#[test]
fn tools_are_flat_and_not_strict() {
    let scene = Scene::new(Wire::Responses, [Say("Fine.")]);
    scene.ask(&[]).ok();
    let tool = scene.model.last().1["tools"][0].take();
    assert_eq!((&tool["type"], &tool["strict"]), (&json!("function"), &json!(false)));
    assert!(tool["name"].is_string() && tool["parameters"].is_object(), "{tool}");
}

#[test]
fn a_refusal_or_a_failure_prints_no_answer() {
    let refusal = json!([message("final_answer", json!({"type": "refusal", "refusal": "No."}))]);
    for (step, words) in [
        (reply(&refusal), "refused to answer"),
        (Raw(json!({"status": "failed", "error": {"message": "Out of order"}})), "Out of order"),
        (Raw(json!({"status": "cancelled", "output": []})), "before it had finished (cancelled)"),
        (Raw(json!({"choices": []})), "no `output` array"),
    ] {
        assert_eq!(Scene::new(Wire::Responses, [step]).ask(&[]).fails(1, words).stdout, "");
    }
}

#[test]
fn a_proxy_that_refuses_chat_completions_brings_a_hint() {
    Scene::new(Wire::OpenAi, [Status(400, vec![])])
        .ask(&[])
        .fails(1, "set POSTERN_OPENAI_API=responses");
}

#[test]
fn an_unknown_format_is_bad_usage() {
    let mut scene = Scene::new(Wire::OpenAi, [Say("Fine.")]);
    scene.world = scene.world.with("POSTERN_OPENAI_API", "assistants");
    scene.ask(&[]).fails(2, "set it to responses or chat");
    assert_eq!(scene.model.count(), 0);
}

#[test]
fn a_reply_that_fills_its_limit_is_cut_off_whatever_its_status() {
    let scene = Scene::new(Wire::Responses, [Say("In July")]);
    assert_eq!(scene.ask(&["--max-reply-tokens", "100"]).fails(1, "was cut off").stdout, "");
}
