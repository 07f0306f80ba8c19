//! `postern mcp read` and `postern mcp prompt`.

use serde_json::{Value, json};

use super::{home_made, mcp};
use crate::support::{Output, World};

fn answering(result: &Value) -> World {
    World::new().with("RESULT", result.to_string())
}

fn run(world: &World, args: &[&str]) -> Output {
    mcp(world, args, &home_made("none"))
}

#[test]
fn text_is_shown_as_text_and_saved_exactly() {
    let result = json!({"contents": [{"uri": "note://one", "text": "a\r\n\u{1b}b"}]});
    let world = answering(&result);
    assert_eq!(run(&world, &["read", "note://one"]).ok().stdout, "a\n\\u{1b}b\n");
    assert_eq!(run(&world, &["read", "note://one", "--json"]).json(), result);
    run(&world, &["read", "note://one", "-o", "saved"]).ok();
    assert_eq!(std::fs::read(world.path().join("saved")).unwrap(), b"a\r\n\x1bb");
}

#[test]
fn binary_content_is_named_and_can_be_saved() {
    let world = answering(&json!({"contents": [{"uri": "note://one", "blob": "/wA="}]}));
    assert!(run(&world, &["read", "note://one"]).ok().stdout.contains("--output FILE"));
    run(&world, &["read", "note://one", "-o", "saved"]).ok();
    assert_eq!(std::fs::read(world.path().join("saved")).unwrap(), [255, 0]);
}

#[test]
fn several_parts_are_each_named_and_are_not_saved_as_one() {
    let world =
        answering(&json!({"contents": [{"uri": "a:1", "text": "x"}, {"uri": "a:2", "text": "y"}]}));
    assert_eq!(run(&world, &["read", "note://one"]).ok().stdout, "a:1\nx\na:2\ny\n");
    run(&world, &["read", "note://one", "-o", "saved"]).fails(1, "has 2 parts");
}

#[test]
fn misspelt_uri_or_faulty_result_fails_and_saves_nothing() {
    let world = answering(&json!({"contents": [{"text": "x"}]}));
    run(&world, &["read", "note://noe"]).fails(1, "did you mean note://one?");
    run(&world, &["read", "note://one", "-o", "saved"]).fails(1, "contents[0].uri is missing");
    assert!(!world.path().join("saved").exists());
}

#[test]
fn prompt_gets_its_arguments_as_text_and_shows_each_speaker() {
    let message = |role, text| json!({"role": role, "content": {"type": "text", "text": text}});
    let world =
        answering(&json!({"messages": [message("user", "Hello"), message("assistant", "Hi")]}));
    assert_eq!(
        run(&world, &["prompt", "greet", "who=007"]).ok().stdout,
        "user:\nHello\n\nassistant:\nHi\n"
    );
    let asked: Value =
        serde_json::from_slice(&std::fs::read(world.path().join("asked")).unwrap()).unwrap();
    assert_eq!(asked["params"]["arguments"], json!({"who": "007"}));
}

#[test]
fn mistake_in_a_prompt_is_named() {
    let world = answering(
        &json!({"messages": [{"role": "system", "content": {"type": "text", "text": ""}}]}),
    );
    for (args, words) in [
        (&["gret"][..], "did you mean greet?"),
        (&["greet"], "add who=VALUE"),
        (&["greet", "whom=a"], "did you mean who?"),
        (&["greet", "who=a"], "messages[0].role is not user or assistant"),
    ] {
        run(&world, &[&["prompt"], args].concat()).fails(1, words);
    }
}
