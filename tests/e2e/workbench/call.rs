//! `postern mcp call`.

use postern_probe::{Connection, Options, Program, Target, find_tool};
use serde_json::{Value, json};

use super::{STARTER, home_made, mcp};
use crate::support::{POSTERN, World};

/// The arguments that reach the server.
fn sent(world: &World, arguments: &[&str], stdin: &str) -> Value {
    let args = [&["mcp", "call", "echo", "--json"], arguments, &home_made("none")].concat();
    world.run(&mut world.command(POSTERN, &args), stdin.as_bytes()).json()["params"]["arguments"]
        .take()
}

#[test]
fn values_are_typed_by_the_schema() {
    let arguments =
        sent(&World::new(), &["text=007=x", "count=-7", "tags=1", "tags=@@b"], "not for the tool");
    assert_eq!(arguments, json!({"text": "007=x", "count": -7, "tags": ["1", "@b"]}));
}

#[test]
fn file_and_stdin_text_arrive_unchanged() {
    let world = World::new();
    let text = "\u{feff}é \"a\"\r\n$(b)\n";
    std::fs::write(world.path().join("a file"), text).unwrap();
    assert_eq!(sent(&world, &["text=@a file"], ""), json!({"text": text}));
    assert_eq!(sent(&world, &["text=@-"], text), json!({"text": text}));
}

#[test]
fn json_on_stdin_gives_the_arguments_and_pairs_override_it() {
    let world = World::new();
    let json = "\u{feff}{\"text\": \"a\",\r\n\"count\": 1}";
    assert_eq!(sent(&world, &[], json), json!({"text": "a", "count": 1}));
    assert_eq!(sent(&world, &["-", "count=2"], json), json!({"text": "a", "count": 2}));
}

#[test]
fn mistake_is_named_and_the_tool_is_not_called() {
    let world = World::new();
    std::fs::write(world.path().join("binary"), b"a\n\xff").unwrap();
    for (args, code, words) in [
        (&["ecko"][..], 1, "did you mean echo?"),
        (&["echo", "txet=a"], 1, "did you mean text?"),
        (&["echo", "z=a"], 1, "choose from text, count, tags"),
        (&["echo", "count=two"], 1, "count takes an integer"),
        (&["echo", "text"], 2, "text is not KEY=VALUE"),
        (&["echo", "text=@absent"], 2, "text=@@absent"),
        (&["echo", "text=@binary"], 2, "line 2 is not UTF-8"),
        (&["echo", "text=@-", "-"], 2, "two arguments read stdin"),
    ] {
        mcp(&world, &[&["call"], args].concat(), &home_made("none")).fails(code, words);
    }
    assert!(!world.path().join("called").exists());
}

#[test]
fn stdin_that_never_ends_is_an_error_rather_than_a_hang() {
    let args = [&["mcp", "call", "add", "-", "--timeout", "2"], STARTER].concat();
    let world = World::new();
    let mut child = world.command(POSTERN, &args).spawn().unwrap();
    let _open = child.stdin.take();
    let output = child.wait_with_output().unwrap();
    assert!(String::from_utf8_lossy(&output.stderr).contains("stdin did not end"), "{output:?}");
}

#[test]
fn tool_error_is_exit_one_with_the_servers_hint() {
    let output =
        mcp(&World::new(), &["call", "add", "a=9223372036854775807", "b=1", "--json"], STARTER);
    insta::assert_snapshot!(output, @r#"
    --- stdout
    {"code":"overflow","message":"the result does not fit in 64 bits","hint":"use smaller numbers"}
    --- stderr
    error: add failed: the result does not fit in 64 bits
    hint: use smaller numbers
    --- exit 1
    "#);
}

#[test]
fn result_with_only_text_is_still_one_json_value() {
    let call = |content: Value, flags: &[&str]| {
        let world = World::new().with("RESULT", json!({"content": content}).to_string());
        mcp(&world, &[&["call", "last"], flags].concat(), &home_made("none")).ok()
    };
    assert_eq!(
        call(json!([{"type": "text", "text": "{\"a\": 1}"}]), &["--json"]).json(),
        json!({"a": 1})
    );
    let mixed = json!([{"type": "text", "text": "hi"}, {"type": "image", "mimeType": "image/png", "data": "AA=="}]);
    assert_eq!(call(mixed.clone(), &[]).stdout, "hi\n[image image/png]\n");
    assert_eq!(call(mixed.clone(), &["--json"]).json(), json!({"content": mixed}));
}

#[test]
fn server_that_dies_has_its_stderr_shown() {
    insta::assert_snapshot!(mcp(&World::new(), &["call", "last"], &home_made("crashing")), @r"
    --- stderr
    The server's stderr:
      | Traceback: division by zero
    error: the server ended without answering (exit status: 3)
    hint: check that the server starts by itself, and keeps reading its input
    --- exit 1
    ");
}

#[tokio::test]
async fn concurrent_calls_on_one_connection_each_get_their_own_answer() {
    let program = Program { inherits_env: false, ..Program::new(POSTERN, ["serve", "starter"]) };
    let mut connection = Connection::start(&Target::Program(program), Options::default()).unwrap();
    connection.handshake().await.unwrap();
    let tools = connection.tools().await.unwrap();
    let add = find_tool(&tools, "add").unwrap();
    let calls = (0..200)
        .map(|n| connection.call(add, serde_json::from_value(json!({"a": n, "b": n})).unwrap()));
    let results = futures_util::future::try_join_all(calls).await.unwrap();
    for (n, result) in results.into_iter().enumerate() {
        assert_eq!(result.into_value(), json!({"result": 2 * n}));
    }
}
