//! What the current repository adds: its origin, its journal, and a share with the tracker tools.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;

use serde_json::{Value, json};

use super::fake::{Fake, OLD_NAME, REPO, TOKEN, issue, merged};
use super::numbers;
use crate::support::{POSTERN, Repo, Running};

fn checkout(github: &Fake, origin: Option<&str>) -> Repo {
    let repo = Repo::init(&github.world(), "shop", &[]);
    repo.commit("Start", &[("README.md", "# Shop\n")]);
    repo.git(&["branch", "agent/work"]);
    if let Some(origin) = origin {
        repo.git(&["remote", "add", "origin", origin]);
    }
    repo
}

/// Sends one commit as an agent. With `--review` among `flags`, it is held.
fn submit(repo: &Repo, message: &str, flags: &[&str]) {
    let serve = ["serve", "relay", "--repo", "shop", "--branch", "agent/work"];
    let changes = json!([{"path": format!("{message}.txt"), "content": "x\n"}]);
    let arguments =
        json!({"baseCommit": repo.id("agent/work"), "message": message, "changes": changes});
    let sent = repo.world.mcp(&[&serve, flags].concat()).try_call("commit_files", arguments);
    if flags.contains(&"--review") {
        assert_eq!(sent.unwrap_err()["code"], "held");
    } else {
        sent.unwrap();
    }
}

#[test]
fn with_no_name_the_report_and_the_tools_use_origin() {
    let github = Fake::new([merged(1, "2026-07-10T00:00:00Z")]);
    let repo = checkout(&github, Some("git@github.com:acme/shop.git"));
    let facts = repo.postern(&["report", "--period", "2026-07", "--json"]).json();
    assert_eq!(numbers(&facts["pulls_merged"]), [1]);
    assert_eq!(facts.get("agents"), None);
    let mut mcp = repo.world.mcp(&["serve", "tracker", "--repo", "shop"]);
    assert_eq!(mcp.call("get_issue", json!({"number": 1}))["repo"], REPO);
}

#[test]
fn an_origin_on_an_unknown_host_is_not_guessed_at() {
    let github = Fake::new([]);
    let repo = checkout(&github, Some("https://me:secret@forge.example/acme/shop"));
    insta::assert_snapshot!(repo.postern(&["report", "--period", "2026-07", "--brief"]), @"
    --- stdout
    # shop: July 2026

    **No agent worked on a task in this period, and nothing waits for the owner.**
    --- stderr
    warning: origin is on forge.example, which neither GITHUB_API_URL nor GITEA_URL names, so this report has only what agents did
    hint: set GITEA_URL to a Gitea's address, or GITHUB_API_URL to https://HOST/api/v3 for Enterprise Server
    --- exit 0
    ");
    repo.postern(&["share", "--tracker", "--listen", "127.0.0.1:0"])
        .fails(2, "origin is on forge.example");
    repo.world.postern(&["report"]).fails(2, "this folder is not in one");
    assert_eq!(github.request_count(), 0);
}

#[test]
fn an_origin_on_github_is_not_looked_for_on_an_enterprise_server() {
    let github = Fake::new([]);
    let repo = checkout(&github, Some("git@github.com:acme/shop.git"));
    let world = repo.world.with("GITHUB_API_URL", format!("{}/api/v3", github.url));
    world.postern(&["report", "--repo", "shop"]).fails(0, "origin is on github.com");
    assert_eq!(github.request_count(), 0);
}

#[test]
fn the_journal_gives_what_landed_and_what_is_held_with_no_tracker() {
    let github = Fake::new([]);
    let repo = checkout(&github, None);
    submit(&repo, "Kept", &[]);
    submit(&repo, "Undone", &[]);
    repo.postern(&["undo", "2"]).ok();
    submit(&repo, "Waiting", &["--review"]);
    let agent = repo.postern(&["report", "--json"]).json()["agents"][0].take();
    assert_eq!(numbers(&agent["landed"]), [1]);
    assert_eq!(numbers(&agent["held"]), [3]);
    let page = repo.postern(&["report"]).ok().stdout;
    assert!(page.contains("**1 task waiting for the owner.**"), "{page}");
    assert!(page.contains("Task work: Kept (waiting for the owner; submission 3 held"), "{page}");
    repo.postern(&["report", "--post-to", "1"]).fails(2, "no origin on GitHub or Gitea");
    assert_eq!(github.request_count(), 0);
}

#[test]
fn the_journal_joins_a_report_on_this_repository_and_no_other() {
    let github = Fake::new([issue(1, json!({}))]);
    let repo = checkout(&github, Some("https://github.com/acme/store"));
    submit(&repo, "Kept", &[]);
    let has_agents = |args: &[&str]| {
        repo.postern(&[&["report"], args].concat()).ok().stdout.contains("## Agents")
    };
    assert!(has_agents(&["--no-tracker"]));
    assert_eq!(github.request_count(), 0);
    assert!(has_agents(&[]));
    assert!(has_agents(&["--post-to", "1"]));
    repo.git(&["remote", "set-url", "origin", "https://github.com/acme/private"]);
    assert!(!has_agents(&[REPO]));
    repo.git(&["remote", "remove", "origin"]);
    assert!(has_agents(&[REPO]));
    assert!(!has_agents(&[REPO, "--post-to", "1"]));
}

#[test]
fn a_share_reads_its_origins_tracker_and_keeps_the_token() {
    let github = Fake::new([issue(1, json!({"body": "Round the totals"}))]);
    let repo = checkout(&github, Some(&format!("https://github.com/{OLD_NAME}")));
    let args = ["share", "--repo", "shop", "--tracker", "--listen", "127.0.0.1:0", "--json"];
    let mut share = Running(repo.world.command(POSTERN, &args).spawn().unwrap());
    let line = BufReader::new(share.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let entrance: Value = serde_json::from_str(&line).unwrap();
    let address = entrance["listen"].as_str().unwrap();
    let token = entrance["token"].as_str().unwrap();
    let get_issue = |arguments: Value| {
        let params = json!({"name": "get_issue", "arguments": arguments});
        let body = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params})
            .to_string();
        let mut stream = TcpStream::connect(address).unwrap();
        let head = format!(
            "POST /mcp HTTP/1.0\r\nHost: {address}\r\nAuthorization: Bearer {token}\r\nContent-Length: {}\r\n\
             Content-Type: application/json\r\nAccept: application/json, text/event-stream\r\n\r\n",
            body.len()
        );
        stream.write_all((head + &body).as_bytes()).unwrap();
        let mut reply = String::new();
        stream.read_to_string(&mut reply).unwrap();
        assert!(!reply.contains(TOKEN), "{reply}");
        assert!(!reply.contains(&github.url), "{reply}");
        let mut reply: Value =
            serde_json::from_str(reply.split_once("\r\n\r\n").unwrap().1).unwrap();
        reply["result"]["structuredContent"].take()
    };
    assert_eq!(get_issue(json!({"number": 1}))["body"], "Round the totals");
    assert_eq!(get_issue(json!({"repo": "acme/private", "number": 1}))["code"], "refused");
    assert_eq!(
        github.requests(|request, _| request.headers["authorization"] != format!("Bearer {TOKEN}")),
        0
    );
}
