//! Reaching a sandbox with `connect`, and bringing every saved repository back.
//!
//! The tests of `clones`, `links` and `remembering` run the real far end, which needs Python.

mod all;
mod clones;
mod links;
mod remembering;
mod saving;
mod service;
mod untrusted;
mod ways_in;

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::support::{Output, POSTERN, Reply, Repo, Running, World, exchange, wait_until};

const FIX: &str = "agent/fix";

/// A `postern` that has printed its line of JSON, and is still running.
struct Server {
    process: Running,
    printed: Value,
    world: World,
    stderr: PathBuf,
}

impl Server {
    #[track_caller]
    fn start(world: &World, args: &[&str]) -> Self {
        let stderr = world.folder().join("stderr");
        let mut line = String::new();
        let mut command = world.command(POSTERN, args);
        let mut process = Running(command.stderr(File::create(&stderr).unwrap()).spawn().unwrap());
        BufReader::new(process.0.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
        let printed = serde_json::from_str(&line)
            .unwrap_or_else(|_| panic!("{}", fs::read_to_string(&stderr).unwrap()));
        Self { process, printed, world: world.clone(), stderr }
    }

    fn field(&self, name: &str) -> &str {
        self.printed[name].as_str().unwrap()
    }

    fn address(&self) -> &str {
        self.field("mcpUrl").split('/').nth(2).unwrap()
    }

    fn said(&self) -> String {
        fs::read_to_string(&self.stderr).unwrap()
    }

    #[track_caller]
    fn await_words(&self, words: &str) {
        wait_until(|| self.said().contains(words));
    }

    fn get(&self, path: &str, token: &str) -> Reply {
        exchange(
            self.address(),
            &format!("GET {path}"),
            &[("Authorization", &format!("Bearer {token}"))],
            b"",
        )
    }

    /// The structured result of a tool that needs no arguments.
    fn call(&self, token: &str, tool: &str) -> Value {
        let request = json!({"method": "tools/call", "params": {"name": tool}});
        self.ask(token, request)["structuredContent"].take()
    }

    /// The result of an MCP request.
    fn ask(&self, token: &str, mut request: Value) -> Value {
        request["jsonrpc"] = json!("2.0");
        request["id"] = json!(1);
        let headers = [
            ("Authorization", &*format!("Bearer {token}")),
            ("Content-Type", "application/json"),
            ("Accept", "application/json, text/event-stream"),
            ("MCP-Protocol-Version", "2025-11-25"),
        ];
        let body =
            exchange(self.address(), "POST /mcp", &headers, request.to_string().as_bytes()).body;
        serde_json::from_str::<Value>(&body).expect(&body)["result"].take()
    }

    fn exit_code(&mut self) -> Option<i32> {
        self.process.0.wait().unwrap().code()
    }

    #[track_caller]
    fn stop(mut self) -> String {
        self.world.signal(&self.process, "TERM");
        assert_eq!(self.exit_code(), Some(0), "{}", self.said());
        self.said()
    }
}

/// A repository with the task `fix`, and a folder that stands for a sandbox.
struct Sandbox {
    owner: Repo,
    /// The one that `task add` printed.
    token: String,
    home: PathBuf,
}

impl Sandbox {
    fn new() -> Self {
        Self::of(Repo::shop())
    }

    fn of(owner: Repo) -> Self {
        let added = owner.postern(&["task", "add", "fix", "Round prices", "--json"]).json();
        Self {
            token: added["token"].as_str().unwrap().to_owned(),
            home: owner.world.folder(),
            owner,
        }
    }

    /// The way in runs `script` in the sandbox's home, and then the shell. It leaves its process id in `pid` there.
    fn arguments(&self, task: &str, flags: &[&str], script: &str) -> Vec<String> {
        let script = format!("cd \"$0\"; export HOME=\"$0\"; echo $$ >pid\n{script}\nexec \"$@\"");
        let repository = self.owner.path.to_str().unwrap();
        let home = self.home.to_str().unwrap();
        let port: &[_] = if flags.contains(&"--port") { &[] } else { &["--port", "0"] };
        let words = [
            &["connect", task, "--repo", repository, "--json"],
            port,
            flags,
            &["--", "sh", "-c", &script, home],
        ];
        words.concat().into_iter().map(str::to_owned).collect()
    }

    #[track_caller]
    fn connect_with(&self, task: &str, flags: &[&str], script: &str) -> Server {
        let arguments = self.arguments(task, flags, script);
        Server::start(&self.bare_world(), &Vec::from_iter(arguments.iter().map(String::as_str)))
    }

    #[track_caller]
    fn connect(&self) -> (Server, Repo) {
        let server = self.connect_with("fix", &[], "");
        let agent = self.clone_of(&server);
        (server, agent)
    }

    /// For a `connect` that ends by itself.
    fn try_connect(&self, task: &str, flags: &[&str], script: &str) -> Output {
        let arguments = self.arguments(task, flags, script);
        self.bare_world().postern(&Vec::from_iter(arguments.iter().map(String::as_str)))
    }

    /// In it nobody has an identity.
    fn bare_world(&self) -> World {
        let names =
            ["GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL", "GIT_COMMITTER_NAME", "GIT_COMMITTER_EMAIL"];
        names.into_iter().fold(self.owner.world.clone(), World::without)
    }

    fn clone_of(&self, server: &Server) -> Repo {
        Repo { world: self.bare_world().with("HOME", &self.home), path: server.field("dir").into() }
    }

    /// The process id of the latest way in.
    fn way_in(&self) -> String {
        fs::read_to_string(self.home.join("pid")).unwrap().trim().to_owned()
    }

    /// Whether the signal could be sent.
    fn signal(&self, name: &str, process: &str) -> bool {
        self.owner.run("sh", &["-c", "kill -$0 $1", name, process], b"").code == Some(0)
    }
}
