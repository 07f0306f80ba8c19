//! Real relays on temporary repositories, and a client that reaches them through an in-memory stream.

use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use bytesize::ByteSize;
use postern_relay::{Limits, Options, Policy, Relay, Repository, Share};
use postern_server::tasks::TaskService;
use postern_server::tools;
use postern_server::transport::http::{Hosts, HttpServer, SharedRepository};
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::io::{AsyncReadExt, AsyncWriteExt, DuplexStream};

const LIMIT: ByteSize = ByteSize::mib(1);

/// A shared repository with one commit and one token.
pub struct Project {
    pub path: PathBuf,
    pub relay: Arc<Relay>,
    pub token: String,
    folder: TempDir,
}

impl Project {
    pub fn new(name: &str) -> Self {
        let folder = TempDir::new().unwrap();
        let path = folder.path().join(name);
        fs::create_dir(&path).unwrap();
        git(&path, &["init", "--initial-branch=main"]);
        git(&path, &["commit", "--allow-empty", "--message", name]);
        let options = Options {
            policy: Policy::default(),
            limits: Limits { push: LIMIT, held: 1, lfs: None },
            review_flag: None,
            may_start_empty: false,
            standing_of: postern_tasks::standing,
            exempt_paths_of: |_| Default::default(),
            reach: Default::default(),
            observer: Box::new(|_| ()),
        };
        let write = vec!["agent/*".parse().unwrap()];
        let relay = Relay::share(
            Repository::open(&path).unwrap().into(),
            Share::of(write, Vec::new()),
            options,
        )
        .unwrap();
        let token = relay.repository().tokens().add("default", None, None).unwrap();
        Self { path, relay: Arc::new(relay), token, folder }
    }

    pub fn shared(&self) -> SharedRepository {
        let tasks =
            TaskService::new(Arc::clone(&self.relay), Default::default, Box::new(|_, _| ()));
        let tasks = Arc::new(tasks);
        let mcp = tools::relay::server(tools::relay::tools(&tasks, None, LIMIT));
        SharedRepository { name: self.relay.repository().slug(), tasks, mcp, message_limit: LIMIT }
    }

    pub fn head(&self) -> String {
        git(&self.path, &["rev-parse", "agent/work"])
    }

    pub fn database_file(&self) -> PathBuf {
        self.relay.repository().state_folder().join("state.sqlite")
    }

    /// Gives `other` this repository's tokens, in a way that it can't tell from having made them.
    pub fn give_tokens_to(&self, other: &Self) {
        let query = "SELECT sha256 FROM tokens";
        let hash: String = self.relay.repository().database().value(query, []).unwrap();
        other
            .relay
            .repository()
            .database()
            .execute("UPDATE tokens SET sha256 = ?", [hash])
            .unwrap();
    }

    pub fn move_away(&self) {
        fs::rename(&self.path, self.folder.path().join("elsewhere")).unwrap();
    }
}

#[expect(clippy::disallowed_methods, reason = "this is the owner's Git, not Postern's")]
fn git(folder: &std::path::Path, arguments: &[&str]) -> String {
    let mut git = Command::new("git");
    git.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).env("GIT_CONFIG_NOSYSTEM", "1");
    git.args(["-c", "user.name=Owner", "-c", "user.email=owner@example.com"]);
    let output = git.args(arguments).current_dir(folder).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap().trim().to_owned()
}

pub fn serve(projects: &[&Project]) -> HttpServer {
    let server = HttpServer::new(Hosts::default(), None);
    projects.iter().for_each(|project| server.roster().add(project.shared()));
    server
}

pub struct Reply {
    pub status: u16,
    pub body: String,
}

impl Reply {
    /// The structured result of a tool call.
    pub fn result(&self) -> Value {
        serde_json::from_str::<Value>(&self.body).unwrap()["result"]["structuredContent"].take()
    }
}

/// One connection, which stays open from one request to the next.
pub struct Client(DuplexStream);

impl Client {
    pub async fn connect(server: &HttpServer) -> Self {
        let (near, far) = tokio::io::duplex(1024);
        server.serve_connection(far).await;
        Self(near)
    }

    pub async fn get(&mut self, path: &str, token: &str) -> Reply {
        self.send(&format!("GET {path}"), token, "").await
    }

    /// The first request of a clone.
    pub async fn list_refs(&mut self, name: &str, token: &str) -> Reply {
        self.get(&format!("/{name}.git/info/refs?service=git-upload-pack"), token).await
    }

    pub async fn call(&mut self, token: &str, tool: &str, arguments: Value) -> Reply {
        let params = json!({"name": tool, "arguments": arguments});
        let call = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params});
        self.send("POST /mcp", token, &call.to_string()).await
    }

    pub async fn get_head(&mut self, token: &str) -> Reply {
        self.call(token, "get_head", json!({})).await
    }

    /// Whether the server closes the connection within a few seconds.
    pub async fn is_closed_soon(&mut self) -> bool {
        let read = tokio::time::timeout(Duration::from_secs(10), self.0.read_u8()).await;
        matches!(read, Ok(Err(_)))
    }

    async fn send(&mut self, method_and_path: &str, token: &str, body: &str) -> Reply {
        let request = format!(
            "{method_and_path} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {token}\r\n\
             Accept: application/json, text/event-stream\r\nContent-Type: application/json\r\n\
             Content-Length: {}\r\n\r\n{body}",
            body.len()
        );
        self.0.write_all(request.as_bytes()).await.unwrap();
        let mut head = String::new();
        while !head.ends_with("\r\n\r\n") {
            head.push(self.0.read_u8().await.unwrap().into());
        }
        let length = head.lines().find_map(|line| line.strip_prefix("content-length: ")).unwrap();
        let mut body = vec![0; length.parse().unwrap()];
        self.0.read_exact(&mut body).await.unwrap();
        let status = head.split(' ').nth(1).unwrap().parse().unwrap();
        Reply { status, body: String::from_utf8(body).unwrap() }
    }
}
