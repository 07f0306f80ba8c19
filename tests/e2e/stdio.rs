//! Stdio as people drive it, by hand and by pipe.

use serde_json::{Value, json};

use crate::support::{POSTERN, World};

fn add(id: impl Into<Value>, a: i64, b: i64) -> String {
    let params = json!({"name": "add", "arguments": {"a": a, "b": b}});
    json!({"jsonrpc": "2.0", "id": id.into(), "method": "tools/call", "params": params}).to_string()
}

fn replies(input: impl AsRef<[u8]>) -> Vec<Value> {
    let world = World::new();
    let output = world.run(&mut world.command(POSTERN, &["serve", "starter"]), input.as_ref()).ok();
    output.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn sums(replies: &[Value]) -> Vec<i64> {
    replies
        .iter()
        .filter_map(|reply| reply["result"]["structuredContent"]["result"].as_i64())
        .collect()
}

#[test]
fn requests_with_one_id_and_no_handshake_or_last_newline_are_answered_in_order() {
    let lines: Vec<_> = (0..50).map(|n| add(0, n, 1)).collect();
    assert_eq!(sums(&replies(lines.join("\n"))), Vec::from_iter(1..=50));
}

#[test]
fn empty_input_is_a_clean_exit() {
    assert_eq!(replies(""), [] as [Value; 0]);
}

#[test]
fn byte_order_mark_crlf_and_blank_lines_are_passed_over() {
    assert_eq!(sums(&replies(format!("\u{feff}{}\r\n\r\n", add("a", 2, 3)))), [5]);
}

#[test]
fn each_bad_line_gets_an_error_and_the_server_goes_on() {
    let bad = b"nope\n\"\xff\"\n{\"method\":\"add\",\"params\":{},\"id\":7}\n[]\n";
    let replies = replies(
        [bad.as_slice(), add(true, 1, 1).as_bytes(), b"\n", add(1, 1, 3).as_bytes()].concat(),
    );
    let errors: Vec<_> =
        replies[..5].iter().map(|reply| json!([reply["id"], reply["error"]["code"]])).collect();
    assert_eq!(
        json!(errors),
        json!([[null, -32700], [null, -32700], [7, -32600], [null, -32600], [true, -32600]])
    );
    assert!(replies[2]["error"]["message"].as_str().unwrap().contains("tools/call"));
    assert_eq!(sums(&replies), [4]);
}

#[test]
fn line_over_the_limit_gets_an_error_that_names_it() {
    let huge = format!(
        r#"{{"jsonrpc":"2.0","id":9,"method":"tools/call","params":{{"x":"{}"}}}}"#,
        "x".repeat(33 << 20)
    );
    let replies = replies(format!("{huge}\n{}", add(1, 1, 1)));
    assert_eq!(replies[0]["id"], 9);
    assert!(
        replies[0]["error"]["message"].as_str().unwrap().contains("32.0 MiB"),
        "{}",
        replies[0]
    );
    assert_eq!(sums(&replies), [2]);
}

#[test]
fn cancelled_request_does_not_keep_the_server_from_exiting() {
    let cancel =
        json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 1}});
    assert_eq!(sums(&replies(format!("{}\n{cancel}\n{}", add(1, 1, 1), add(1, 2, 2)))), [2, 4]);
}

#[test]
fn bad_arguments_and_overflow_are_tool_failures() {
    let mut starter = World::new().mcp(&["serve", "starter"]);
    assert_eq!(starter.call("subtract", json!({"a": 1, "b": 3})), json!({"result": -2}));
    starter.fails("overflow", "add", json!({"a": i64::MAX, "b": 1}));
    let failure = starter.fails("invalid_input", "add", json!({"a": "one", "b": 1}));
    assert_eq!(failure["message"], r#"a: invalid type: string "one", expected i64"#);
    let reply = starter.try_request("tools/call", json!({"name": "substract"})).unwrap();
    assert_eq!(
        reply["error"]["message"],
        "there is no tool named substract; did you mean subtract?"
    );
}
