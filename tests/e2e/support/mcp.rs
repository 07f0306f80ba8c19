//! A bare MCP client on stdio. It shares no code with the product, so it sees what is really on the wire.

use std::io::{BufRead, BufReader, Write};
use std::process::{ChildStdout, Command, Stdio};

use serde_json::{Value, json};

use super::Running;

pub struct Mcp {
    pub server: Running,
    replies: BufReader<ChildStdout>,
    /// Everything that the server has said.
    pub transcript: String,
}

impl Mcp {
    pub fn connect(command: &mut Command, version: &str) -> Self {
        let mut child = command.stderr(Stdio::null()).spawn().unwrap();
        let replies = BufReader::new(child.stdout.take().unwrap());
        let mut mcp = Self { server: Running(child), replies, transcript: String::new() };
        let client = json!({"name": "test", "version": "0"});
        mcp.request(
            "initialize",
            json!({"protocolVersion": version, "capabilities": {}, "clientInfo": client}),
        );
        mcp
    }

    /// The whole reply, or `None` if the server died first.
    pub fn try_request(&mut self, method: &str, params: Value) -> Option<Value> {
        let request = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params});
        self.server.0.stdin.as_mut()?.write_all(format!("{request}\n").as_bytes()).ok()?;
        let mut line = String::new();
        self.replies.read_line(&mut line).ok()?;
        self.transcript.push_str(&line);
        serde_json::from_str(&line).ok()
    }

    #[track_caller]
    pub fn request(&mut self, method: &str, params: Value) -> Value {
        let mut reply = self.try_request(method, params).expect("the server should answer");
        assert!(reply["result"].is_object(), "{reply}");
        reply["result"].take()
    }

    /// The structured result, or the structured failure.
    #[track_caller]
    pub fn try_call(&mut self, tool: &str, arguments: Value) -> Result<Value, Value> {
        let mut result = self.request("tools/call", json!({"name": tool, "arguments": arguments}));
        let content = result["structuredContent"].take();
        if result["isError"] == true { Err(content) } else { Ok(content) }
    }

    #[track_caller]
    pub fn call(&mut self, tool: &str, arguments: Value) -> Value {
        self.try_call(tool, arguments).unwrap()
    }

    /// Checks that the call fails with `code`, and returns the failure.
    #[track_caller]
    pub fn fails(&mut self, code: &str, tool: &str, arguments: Value) -> Value {
        let failure = self.try_call(tool, arguments).unwrap_err();
        assert_eq!(failure["code"], code, "{failure}");
        failure
    }
}
