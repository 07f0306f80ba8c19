//! A conversation in which the test plays the agent.

use std::io::{self, BufRead, BufReader, PipeReader, PipeWriter, Write};
use std::sync::mpsc::{self, Receiver};

use serde_json::{Value, json};

use super::*;

struct Played {
    conversation: Conversation,
    events: Receiver<Event>,
    stdin: BufReader<PipeReader>,
    stdout: PipeWriter,
}

impl Played {
    fn start(earlier_session: Option<&str>, capabilities: Value) -> Self {
        let (stdin, input) = io::pipe().unwrap();
        let (output, stdout) = io::pipe().unwrap();
        let streams = AgentStreams {
            input: Box::new(input),
            output: Box::new(output),
            errors: Box::new(io::empty()),
        };
        let opening = Opening {
            folder: "/shop".to_owned(),
            earlier_session: earlier_session.map(str::to_owned),
            mcp_server: None,
        };
        let (sender, events) = mpsc::channel();
        let on_event = move |event| drop(sender.send(event));
        let conversation = Conversation::start(streams, opening, on_event).unwrap();
        let mut played = Self { conversation, events, stdin: BufReader::new(stdin), stdout };
        played
            .answer("initialize", json!({"protocolVersion": 1, "agentCapabilities": capabilities}));
        played
    }

    fn opened() -> Self {
        let mut played = Self::start(None, json!({}));
        played.answer("session/new", json!({"sessionId": "s"}));
        assert_eq!(played.event(), Event::Opened { session: "s".to_owned(), is_resumed: false });
        played
    }

    fn read(&mut self) -> Value {
        let mut line = String::new();
        self.stdin.read_line(&mut line).unwrap();
        serde_json::from_str(&line).unwrap()
    }

    fn send(&mut self, message: Value) {
        writeln!(self.stdout, "{message}").unwrap();
    }

    #[track_caller]
    fn answer(&mut self, method: &str, result: Value) {
        let request = self.read();
        assert_eq!(request["method"], method);
        self.send(json!({"id": request["id"], "result": result}));
    }

    fn update(&mut self, update: Value) {
        self.send(json!({"method": "session/update", "params": {"update": update}}));
    }

    fn say(&mut self, text: &str) {
        self.update(json!({"sessionUpdate": "agent_message_chunk", "content": {"text": text}}));
    }

    fn event(&self) -> Event {
        self.events.recv().unwrap()
    }
}

#[test]
fn history_of_a_loaded_session_is_not_reported() {
    let mut played = Played::start(Some("old"), json!({"loadSession": true}));
    played.say("Long ago");
    played.answer("session/load", json!(null));
    assert_eq!(played.event(), Event::Opened { session: "old".to_owned(), is_resumed: true });
}

#[test]
fn session_that_fails_to_load_gives_way_to_a_new_one() {
    let mut played = Played::start(Some("old"), json!({"loadSession": true}));
    let request = played.read();
    played.send(json!({"id": request["id"], "error": {"code": -32603, "message": "lost"}}));
    played.answer("session/new", json!({"sessionId": "new"}));
    assert_eq!(played.event(), Event::Opened { session: "new".to_owned(), is_resumed: false });
}

#[test]
fn permission_is_given_once_and_files_and_terminals_are_refused() {
    let mut played = Played::opened();
    let options =
        json!([{"kind": "allow_always", "optionId": "a"}, {"kind": "allow_once", "optionId": "b"}]);
    played.send(
        json!({"id": "x", "method": "session/request_permission", "params": {"options": options}}),
    );
    assert_eq!(played.read()["result"]["outcome"]["optionId"], "b");
    for method in ["fs/read_text_file", "fs/write_text_file", "terminal/create"] {
        played.send(json!({"id": 9, "method": method}));
        assert_eq!(played.read()["error"]["code"], -32601);
    }
}

#[test]
fn turn_ends_once_however_often_it_is_answered() {
    let mut played = Played::opened();
    played.conversation.prompt("s", "Go");
    let id = played.read()["id"].take();
    played.send(json!({"id": id, "result": {"stopReason": "end_turn"}}));
    played.send(json!({"id": id, "result": {"stopReason": "end_turn"}}));
    played.say("Later");
    assert_eq!(played.event(), Event::TurnEnded { cut_short: None });
    assert_eq!(played.event(), Event::Said("Later".to_owned()));
}

#[test]
fn call_is_reported_once_its_command_is_known() {
    let mut played = Played::opened();
    played.update(json!({"sessionUpdate": "tool_call", "toolCallId": "1", "title": "bash", "status": "pending", "rawInput": {}}));
    for _ in 0..2 {
        played.update(json!({"sessionUpdate": "tool_call_update", "toolCallId": "1", "rawInput": {"command": "ls"}}));
    }
    played.say("Done");
    assert_eq!(played.event(), Event::Ran("ls".to_owned()));
    assert_eq!(played.event(), Event::Said("Done".to_owned()));
}

#[test]
fn call_that_has_only_its_folder_awaits_its_command() {
    let mut played = Played::opened();
    played.update(json!({"sessionUpdate": "tool_call", "toolCallId": "1", "title": "bash", "status": "pending", "rawInput": {"cwd": "/shop"}}));
    played.update(json!({"sessionUpdate": "tool_call_update", "toolCallId": "1", "rawInput": {"command": "ls"}}));
    assert_eq!(played.event(), Event::Ran("ls".to_owned()));
}

#[test]
fn command_in_a_title_is_reported_before_it_ends() {
    let mut played = Played::opened();
    played.update(json!({"sessionUpdate": "tool_call", "toolCallId": "1", "title": "make test", "status": "pending", "kind": "execute"}));
    played.say("Done");
    assert_eq!(played.event(), Event::Ran("make test".to_owned()));
}

#[test]
fn huge_line_is_skipped_and_stray_output_becomes_the_last_words() {
    let mut played = Played::opened();
    played.say(&"x".repeat(5 << 20));
    writeln!(played.stdout, "out of memory").unwrap();
    drop(played.stdout);
    assert_eq!(
        played.events.recv().unwrap(),
        Event::Gone { last_words: "out of memory".to_owned() }
    );
}
