//! The review page's server, asked as a browser would ask it.

use std::io::{BufRead, BufReader};

use regex::Regex;
use serde_json::Value;

use super::{POSTERN, Reply, Repo, Running, exchange};

/// A running `postern review`, signed in to.
pub struct Page {
    pub server: Running,
    pub address: String,
    pub key: String,
    pub root: String,
    pub cookie: String,
}

impl Page {
    pub fn start(owner: &Repo, flags: &[&str]) -> Self {
        let mut command = owner.world.command(POSTERN, &[&["review", "--json"], flags].concat());
        let mut server = Running(command.current_dir(&owner.path).spawn().unwrap());
        let mut line = String::new();
        BufReader::new(server.0.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
        let printed: Value = serde_json::from_str(&line).unwrap();
        let (address, key) =
            printed["url"].as_str().unwrap()["http://".len()..].split_once("/?key=").unwrap();
        let entry = exchange(address, &format!("GET /?key={key}"), &[], b"");
        let root = entry.header("location").strip_suffix("/inbox").unwrap().to_owned();
        let cookie = entry.header("set-cookie").split(';').next().unwrap().to_owned();
        Self { server, address: address.to_owned(), key: key.to_owned(), root, cookie }
    }

    /// Stops the server as its owner would, and returns all that it said on stderr.
    pub fn stop(mut self, owner: &Repo) -> String {
        owner.world.signal(&self.server, "INT");
        std::io::read_to_string(self.server.0.stderr.take().unwrap()).unwrap()
    }

    /// As the page itself would ask, but for `headers`.
    pub fn ask(&self, method: &str, rest: &str, headers: &[(&str, &str)]) -> Reply {
        let origin = format!("http://{}", self.address);
        let usual = [("Cookie", &*self.cookie), ("Origin", &origin)];
        let request = format!("{method} {}/{rest}", self.root);
        exchange(&self.address, &request, &[&usual, headers].concat(), b"")
    }

    #[track_caller]
    pub fn get(&self, rest: &str) -> String {
        let reply = self.ask("GET", rest, &[]);
        assert_eq!(reply.status, 200, "{}", reply.body);
        reply.body
    }

    /// Does `action` to the task `fix` as its page names that now, and returns what the page is told to do next.
    pub fn post(&self, action: &str, fields: &str) -> Value {
        self.post_to(&format!("{action}?{}&{fields}", self.query_of("fix")))
    }

    pub fn post_to(&self, address: &str) -> Value {
        let reply = self.ask("POST", address, &[]);
        serde_json::from_str(&reply.body).expect(&reply.body)
    }

    /// Returns the fields by which the task's page names it.
    pub fn query_of(&self, name: &str) -> String {
        let query = format!("branch=agent/{name}");
        let page = self.ask("GET", &format!("task?{query}"), &[]).body;
        match Regex::new(r"serial=\d+").unwrap().find(&page) {
            Some(serial) => format!("{query}&{}", serial.as_str()),
            None => query,
        }
    }
}
