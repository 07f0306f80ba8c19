//! An owner's repository, its servers, and agents' clones of it.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};

use super::{Mcp, POSTERN, Repo, Running, World, exchange, wait_until};

pub const BRANCH: &str = "agent/work";

pub fn base64(data: impl AsRef<[u8]>) -> String {
    STANDARD.encode(data)
}

pub fn unbase64(text: &Value) -> Vec<u8> {
    STANDARD.decode(text.as_str().unwrap()).unwrap()
}

impl Repo {
    /// A repository named `shop`, in a world of its own: see [`Self::stocked`].
    pub fn shop() -> Self {
        Self::init(&World::new(), "shop", &[]).stocked()
    }

    /// Two commits on `main`, which is checked out, and [`BRANCH`] at its tip.
    pub fn stocked(self) -> Self {
        self.commit("Start", &[("README.md", "# Shop\n")]);
        self.commit("Add stock", &[("stock.txt", "a\nb\nc\nd\ne\nf\ng\nh\ni\n")]);
        self.git(&["branch", BRANCH]);
        self
    }

    /// Commits on `main`, and moves [`BRANCH`] to that commit.
    pub fn advance(&self, message: &str, files: &[(&str, &str)]) -> String {
        let commit = self.commit(message, files);
        self.git(&["branch", "-f", BRANCH]);
        commit
    }

    pub fn configure(&self, settings: &str) {
        self.write(".git/postern/config.toml", settings);
    }

    pub fn write_script(&self, name: &str, body: &str) {
        self.world.write_script(&self.path.join(name), body);
    }

    /// This repository, in a world whose `git` runs `script` first. There `$GIT` is the real one, and `$TOP` the world.
    pub fn with_git(&self, script: &str) -> Self {
        let top = self.world.path().display();
        let real = self.run("sh", &["-c", "command -v git"], b"").ok().stdout;
        let script = format!("GIT={}\nTOP={top}\n{script}\nexec $GIT \"$@\"", real.trim());
        self.with_program("git", &script)
    }

    /// This repository, in a world whose `bwrap` fails as it does where user namespaces are forbidden.
    #[cfg(target_os = "linux")]
    pub fn with_forbidden_bubblewrap(&self) -> Self {
        self.with_program(
            "bwrap",
            "echo 'bwrap: setting up uid map: Permission denied' >&2; exit 1",
        )
    }

    fn with_program(&self, name: &str, script: &str) -> Self {
        Self { world: self.world.clone().with_program(name, script), ..self.clone() }
    }

    pub fn relay(&self) -> Mcp {
        self.world.mcp(&["--repo", self.path.to_str().unwrap(), "--branch", BRANCH])
    }

    /// A stdio server, and an agent's clone from its `clone_tar`.
    pub fn relay_and_agent(&self) -> (Mcp, Self) {
        let mut relay = self.relay();
        let agent = self.unpack(&unbase64(&relay.call("clone_tar", json!({}))["archiveData"]));
        (relay, agent)
    }

    pub fn unpack(&self, archive: &[u8]) -> Self {
        let folder = self.world.folder();
        tar::Archive::new(archive).unpack(&folder).unwrap();
        let [top] = &std::fs::read_dir(folder).unwrap().collect::<Vec<_>>()[..] else {
            panic!("one folder")
        };
        Self::at(&self.world, top.as_ref().unwrap().path(), "Agent")
    }

    pub fn share(&self, flags: &[&str]) -> Share {
        self.share_under(&[], flags)
    }

    /// `wrapper` is a command that ends by running its arguments.
    pub fn share_under(&self, wrapper: &[&str], flags: &[&str]) -> Share {
        let words =
            [wrapper, &[POSTERN, "share", "--listen", "127.0.0.1:0", "--json"], flags].concat();
        let mut server = Running(
            self.world.command(words[0], &words[1..]).current_dir(&self.path).spawn().unwrap(),
        );
        let mut line = String::new();
        let mut stderr = server.0.stderr.take().unwrap();
        let stderr = std::thread::spawn(move || std::io::read_to_string(&mut stderr).unwrap());
        BufReader::new(server.0.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
        let Ok(entrance) = serde_json::from_str::<Value>(&line) else {
            panic!("{}", stderr.join().unwrap())
        };
        let token = entrance["token"]
            .as_str()
            .map_or_else(|| self.token(&[&format!("t{}", server.0.id())]), Into::into);
        Share { world: self.world.clone(), server, stderr, entrance, token }
    }

    pub fn token(&self, args: &[&str]) -> String {
        self.postern(&[&["token", "add"], args].concat()).ok().stdout.trim().to_owned()
    }

    /// The journal, newest first.
    pub fn log(&self) -> Vec<Value> {
        serde_json::from_value(self.postern(&["log", "--json"]).json()).unwrap()
    }

    /// Each submission's state, oldest first.
    pub fn states(&self) -> Vec<String> {
        self.log()
            .iter()
            .rev()
            .map(|submission| submission["state"].as_str().unwrap().to_owned())
            .collect()
    }

    pub fn status(&self) -> String {
        self.git(&["status", "--porcelain"])
    }

    pub fn patches(&self, base: &str, flags: &[&str]) -> Vec<u8> {
        self.try_git(
            &[&["format-patch", "--stdout", "--always"], flags, &[&format!("{base}..HEAD")]]
                .concat(),
        )
        .ok()
        .bytes
    }

    pub fn bundle(&self, base: &str) -> Vec<u8> {
        self.try_git(&["bundle", "create", "-q", "-", &format!("{base}..HEAD")]).ok().bytes
    }
}

impl Mcp {
    pub fn head(&mut self) -> String {
        self.call("get_head", json!({}))["headCommit"].as_str().unwrap().to_owned()
    }

    /// Sends patch text for the branch's present head.
    pub fn apply(&mut self, patches: impl AsRef<[u8]>) -> Result<Value, Value> {
        let arguments = json!({"expectedHead": self.head(), "patchContent": base64(patches), "patchEncoding": "base64"});
        self.try_call("apply_patch_series", arguments)
    }

    /// Makes one commit in the agent's clone, and sends it as a patch.
    pub fn send(
        &mut self,
        agent: &Repo,
        message: &str,
        files: &[(&str, &str)],
    ) -> Result<Value, Value> {
        agent.commit(message, files);
        self.apply(agent.patches("HEAD~1", &[]))
    }
}

/// A running `postern share`.
pub struct Share {
    world: World,
    pub server: Running,
    stderr: std::thread::JoinHandle<String>,
    pub entrance: Value,
    pub token: String,
}

impl Share {
    pub fn url(&self, token: &str) -> String {
        self.entrance["gitUrl"].as_str().unwrap().replace("://", &format!("://agent:{token}@"))
    }

    pub fn agent(&self) -> Repo {
        self.clone_with(&self.token, &[])
    }

    pub fn clone_with(&self, token: &str, flags: &[&str]) -> Repo {
        let agent = Repo::at(&self.world, self.world.folder(), "Agent");
        agent.git(&[&["clone", "-q"], flags, &[&self.url(token), "."]].concat());
        agent
    }

    /// One request, as `METHOD /path`. Later headers replace the usual ones of the same name.
    pub fn http(&self, request: &str, headers: &[(&str, &str)], body: &[u8]) -> (u16, String) {
        let address = self.entrance["listen"].as_str().unwrap();
        let bearer = format!("Bearer {}", self.token);
        let usual = [
            ("Authorization", &*bearer),
            ("Content-Type", "application/json"),
            ("Accept", "application/json, text/event-stream"),
        ];
        let reply = exchange(address, request, &[&usual, headers].concat(), body);
        (reply.status, reply.body)
    }

    /// The structured result, or the structured failure.
    pub fn call(&self, token: &str, tool: &str, arguments: Value) -> Result<Value, Value> {
        let request = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": tool, "arguments": arguments}});
        let headers = [
            ("Authorization", &*format!("Bearer {token}")),
            ("MCP-Protocol-Version", "2025-11-25"),
        ];
        let (_, body) = self.http("POST /mcp", &headers, request.to_string().as_bytes());
        let result = &serde_json::from_str::<Value>(&body).expect(&body)["result"];
        let content = result["structuredContent"].clone();
        if result["isError"] == false { Ok(content) } else { Err(content) }
    }

    /// Waits for the server to exit, and returns its exit code and all that it said on stderr.
    pub fn wait(mut self) -> (Option<i32>, String) {
        (self.server.0.wait().unwrap().code(), self.stderr.join().unwrap())
    }

    /// Sends Ctrl-C's signal.
    pub fn interrupt(&self) {
        self.world.signal(&self.server, "INT");
    }

    /// Stops the server as its owner would, and returns all that it said on stderr.
    pub fn stop(self) -> String {
        self.interrupt();
        self.wait().1
    }

    /// Sends the head of a request to one of Git's routes, and the start of its body.
    pub fn begin(&self, token: &str, service: &str, length: usize, start: &[u8]) -> TcpStream {
        let mut stream = TcpStream::connect(self.entrance["listen"].as_str().unwrap()).unwrap();
        let head = format!(
            "POST /shop.git/{service} HTTP/1.0\r\nHost: localhost\r\nAuthorization: Bearer {token}\r\nContent-Length: {length}\r\n\r\n"
        );
        stream.write_all(&[head.as_bytes(), start].concat()).unwrap();
        stream
    }

    /// Pushes what HEAD has beyond `start` to [`BRANCH`], but for the last bytes, until the server is reading the pack.
    /// What it returns sends the rest, and gives the reply.
    pub fn begin_push(&self, agent: &Repo, start: &str) -> impl FnOnce() -> String + use<> {
        let old = agent.id("@{upstream}");
        let new = agent.id("HEAD");
        let order = format!("{old} {new} refs/heads/{BRANCH}\0report-status");
        let revisions = format!("{new}\n^{start}\n");
        let pack = agent.run("git", &["pack-objects", "--revs", "--stdout"], revisions.as_bytes());
        let mut body =
            [format!("{:04x}{order}0000", order.len() + 4).into_bytes(), pack.bytes].concat();
        let rest = body.split_off(body.len() - 30);
        let mut stream = self.begin(&self.token, "git-receive-pack", body.len() + 30, &body);
        let quarantines = self.world.path().join("shop/.git/postern/quarantine");
        let is_ready = |entry: std::fs::DirEntry| entry.path().join("pack").exists();
        wait_until(|| std::fs::read_dir(&quarantines).is_ok_and(|all| all.flatten().any(is_ready)));
        move || {
            let mut reply = Vec::new();
            let _ = stream.write_all(&rest).and_then(|()| stream.read_to_end(&mut reply));
            String::from_utf8_lossy(&reply).into_owned()
        }
    }
}
