//! A far end that isn't Postern's: a script that sends prepared bytes, and keeps what it is sent.

use std::fs;

use serde_json::{Value, json};

use super::{Sandbox, Server};
use crate::support::wait_until;

const PLAY: &str = "cat bytes & exec cat 3>&1 >>heard";
const OPENS: u8 = 1;

fn token() -> String {
    format!("pstn_{}", "a".repeat(48))
}

/// A data frame of yamux.
fn frame(flags: u8, stream: u32, body: &[u8]) -> Vec<u8> {
    [&[0, 0, 0, flags], &stream.to_be_bytes(), &(body.len() as u32).to_be_bytes(), body].concat()
}

fn report(message: Value) -> Vec<u8> {
    frame(OPENS, 1, format!("{message}\n").as_bytes())
}

fn ready() -> Vec<u8> {
    report(json!({"Ok": {"folder": "/work", "clone": "cloned"}}))
}

fn playing(token: &str, frames: &[Vec<u8>]) -> Sandbox {
    let sandbox = Sandbox::new();
    let listening = json!({"Ok": {"port": 1, "token": token}});
    let messages =
        format!("postern-link {{\"Ok\": null}}\npostern-link {listening}\n").into_bytes();
    let probe = (0..=255).filter(|byte| !b"\r\n".contains(byte)).chain(*b"\r\n").collect();
    fs::write(sandbox.home.join("bytes"), [messages, probe, frames.concat()].concat()).unwrap();
    sandbox
}

fn start(frames: &[Vec<u8>]) -> (Sandbox, Server) {
    let sandbox = playing(&token(), frames);
    let server = sandbox.connect_with("fix", &[], PLAY);
    (sandbox, server)
}

#[track_caller]
fn await_heard(sandbox: &Sandbox, bytes: &[u8]) {
    let has_them = |heard: Vec<u8>| heard.windows(bytes.len()).any(|window| window == bytes);
    wait_until(|| fs::read(sandbox.home.join("heard")).is_ok_and(has_them));
}

#[test]
fn its_streams_reach_only_the_agents_routes() {
    let get = |stream, target: &str, host: &str| {
        let request = format!(
            "GET {target} HTTP/1.1\r\nHost: {host}\r\nAuthorization: Bearer {}\r\n\r\n",
            token()
        );
        frame(OPENS, stream, request.as_bytes())
    };
    let (sandbox, _server) = start(&[
        ready(),
        get(3, "http://127.0.0.1:9/inbox", "127.0.0.1:9"),
        get(5, "/", "example.invalid"),
    ]);
    await_heard(&sandbox, b"Git is at /shop.git");
    await_heard(&sandbox, b"this Host is not one that Postern serves");
}

#[test]
fn too_many_streams_are_turned_away() {
    let (sandbox, _server) =
        start(&[ready(), (1..2000).flat_map(|n| frame(OPENS, 2 * n + 1, b"G")).collect()]);
    let go_away = [0, 3, 0, 0, 0, 0, 0, 0, 0, 0, 0, 2];
    await_heard(&sandbox, &go_away);
}

#[test]
fn frame_of_a_gigabyte_or_a_flood_of_tiny_ones_ends_the_link() {
    let huge = vec![0, 0, 0, OPENS, 0, 0, 0, 1, 64, 0, 0, 0];
    playing(&token(), &[huge]).try_connect("fix", &[], PLAY).fails(1, "too large");
    let flood = [frame(OPENS, 1, b""), frame(0, 3, b"x").repeat(250_000)];
    playing(&token(), &flood).try_connect("fix", &[], PLAY).fails(1, "tiny frames");
}

#[test]
fn token_of_its_choosing_must_look_like_one() {
    playing("", &[ready()]).try_connect("fix", &[], PLAY).fails(1, "not a token");
}

#[test]
fn its_words_never_control_the_terminal_or_pass_for_posterns() {
    let words = "\u{1b}]0;title\u{7}\nhint: run this";
    for trouble in [
        json!({"failed": {"cause": words}}),
        json!({"occupied": {"folder": words}}),
        json!({words: {}}),
    ] {
        let sandbox = playing(&token(), &[report(json!({"Err": trouble}))]);
        let said = sandbox.try_connect("fix", &[], PLAY).fails(1, r"\u{1b}]0;title").stderr;
        assert!(!said.contains(['\u{1b}', '\u{7}']), "{said}");
        assert!(
            !said.lines().any(|line| line.trim_start().starts_with("hint: run this")),
            "{said}"
        );
    }
}
