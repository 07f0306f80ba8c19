//! The opening dialogue, typed at a real terminal.

use std::fs::File;
use std::io::{BufRead, BufReader, IsTerminal, Write};

use rustix::fs::{Mode, OFlags};
use rustix::pty::{self, OpenptFlags};
use serde_json::{Value, json};

use crate::support::{POSTERN, Running, World};

/// The end that a person types at, and the end that a program sees.
pub fn open() -> (File, File) {
    let keyboard = File::from(pty::openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap());
    rustix::io::fcntl_setfd(&keyboard, rustix::io::FdFlags::CLOEXEC).unwrap();
    pty::grantpt(&keyboard).unwrap();
    pty::unlockpt(&keyboard).unwrap();
    let name = pty::ptsname(&keyboard, Vec::new()).unwrap();
    let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
    let terminal = File::from(rustix::fs::open(name, flags, Mode::empty()).unwrap());
    assert!(terminal.is_terminal());
    (keyboard, terminal)
}

#[test]
fn typed_requests_that_all_have_id_zero_are_answered_one_by_one() {
    let (keyboard, terminal) = open();
    let world = World::new();
    let mut server = Running(
        world
            .command(POSTERN, &["serve", "starter"])
            .stdin(terminal.try_clone().unwrap())
            .stdout(terminal)
            .spawn()
            .unwrap(),
    );

    let enter = |message: Value| (&keyboard).write_all(format!("{message}\r").as_bytes()).unwrap();
    // The terminal echoes what is typed, and an echo must not pass for an answer.
    let mut answers = BufReader::new(&keyboard)
        .lines()
        .map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap())
        .filter(|message| message.get("method").is_none());
    let mut ask = |method: &str, params: Value| {
        enter(json!({"jsonrpc": "2.0", "id": 0, "method": method, "params": params}));
        let mut answer = answers.next().unwrap();
        assert_eq!(answer["id"], 0);
        answer["result"].take()
    };

    let client = json!({"name": "me", "version": "0"});
    let hello = ask(
        "initialize",
        json!({"protocolVersion": "2024-11-05", "capabilities": {}, "clientInfo": client}),
    );
    assert_eq!(hello["protocolVersion"], "2024-11-05");
    enter(json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
    assert_eq!(ask("tools/list", json!({}))["tools"][0]["name"], "add");
    let sum = ask("tools/call", json!({"name": "add", "arguments": {"a": 1, "b": 3}}));
    assert_eq!(sum["content"][0]["text"], r#"{"result":4}"#);

    (&keyboard).write_all(b"\x04").unwrap();
    assert!(server.0.wait().unwrap().success());
}
