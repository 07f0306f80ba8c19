//! A key or token in the owner's commits stays behind until the owner says so (invariant 15).

use std::io::Write;

use serde_json::json;

use crate::support::{BRANCH, POSTERN, Repo};
use crate::workbench::pty;

/// Made here, so that this file doesn't hold one.
fn token(seed: char) -> String {
    format!("ghp_{seed}7Hq2LmW9xZc4Vb8Nt3Rk6Jd1Fs5Gp0YaUeT\n")
}

fn with_secret() -> Repo {
    let owner = Repo::shop();
    owner.advance("Configure", &[("deploy/env", &token('a'))]);
    owner
}

#[test]
fn every_command_that_would_expose_it_stops() {
    let owner = with_secret();
    let commands: [(&[&str], i32); 3] = [
        (&["share", "--listen", "127.0.0.1:0"], 2),
        (&["serve", "relay", "--branch", BRANCH], 2),
        (&["task", "add", "fix", "Work"], 1),
    ];
    for (command, code) in commands {
        let output = owner.postern(command).fails(code, "deploy/env");
        assert!(!output.to_string().contains(token('a').trim()), "{output}");
    }
    assert_eq!(owner.git(&["branch", "--list", "agent/fix"]), "");
}

#[test]
fn first_share_that_stops_leaves_no_branch_with_the_secret() {
    let owner = Repo::shop();
    owner.git(&["branch", "-qD", BRANCH]);
    owner.commit("Configure", &[("deploy/env", &token('a'))]);
    owner.postern(&["share", "--listen", "127.0.0.1:0"]).fails(2, "deploy/env");
    owner.git(&["reset", "-q", "--hard", "HEAD^"]);
    assert_eq!(owner.share(&[]).agent().id("HEAD"), owner.id("main"));
}

#[test]
fn tag_with_a_secret_in_its_message_is_not_shared() {
    let owner = Repo::shop();
    owner.git(&["tag", "-m", "Harmless", "v1"]);
    owner.git(&["tag", "-m", &token('a'), "v2"]);
    owner.git(&["tag", "-m", "A tag of that tag", "v3", "v2"]);
    assert_eq!(owner.share(&["--tags"]).agent().git(&["tag"]), "v1");
}

#[test]
fn secret_that_a_later_commit_deleted_is_found_in_the_history() {
    let owner = with_secret();
    owner.git(&["rm", "-q", "deploy/env"]);
    owner.advance("Remove it", &[]);
    owner.postern(&["task", "add", "fix", "Work"]).fails(1, "deploy/env");
    // On stdio, history begins at the tip.
    assert_eq!(owner.relay().head(), owner.id(BRANCH));
}

#[test]
fn file_that_is_only_named_like_a_secret_is_a_warning() {
    let owner = Repo::shop();
    owner.advance("Configure", &[(".env.production", "DEBUG=0\n")]);
    assert!(owner.share(&[]).stop().contains(".env.production"));
}

#[test]
fn followed_branch_stays_before_it_until_its_path_is_exempt() {
    let owner = Repo::shop();
    let share = owner.share(&["--read", "main"]);
    let agent = share.agent();
    let clear = owner.commit("Harmless", &[("a", "a\n")]);
    let secret = owner.commit("Configure", &[("deploy/env", &token('a'))]);
    let tip = owner.commit("Go on", &[("b", "b\n")]);

    agent.git(&["fetch", "-q"]);
    assert_eq!(agent.id("origin/main"), clear);
    assert_ne!(agent.try_git(&["fetch", "origin", &secret]).code, Some(0));
    let paused = &owner.postern(&["status", "--json"]).json()["paused"];
    assert_eq!(paused["branches"], json!([{"branch": "main", "staysAt": clear}]));
    assert!(owner.postern(&["status"]).ok().stdout.contains("deploy/env"));

    owner.configure("[policy]\nexempt_paths = ['deploy/']");
    agent.git(&["fetch", "-q"]);
    assert_eq!(agent.id("origin/main"), tip);
}

#[test]
fn branch_goes_on_once_the_secret_is_taken_out_of_its_commits() {
    let owner = Repo::shop();
    let share = owner.share(&["--read", "main"]);
    let agent = share.agent();
    let before = owner.id("main");
    owner.commit(&format!("Use {}", token('a')), &[("a", "a\n")]);
    agent.git(&["fetch", "-q"]);
    assert_eq!(agent.id("origin/main"), before);
    owner.git(&["commit", "-q", "--amend", "-m", "Use a token"]);
    agent.git(&["fetch", "-q"]);
    assert_eq!(agent.id("origin/main"), owner.id("main"));
}

#[test]
fn push_to_a_branch_that_is_kept_back_waits_and_loses_nothing() {
    let owner = Repo::shop();
    let share = owner.share(&[]);
    let agent = share.agent();
    let secret = owner.advance("Configure", &[("deploy/env", &token('a'))]);
    agent.commit("Work", &[("a", "a\n")]);
    agent.try_git(&["push", "-f"]).fails(1, "locked");
    assert_eq!(owner.id(BRANCH), secret);
}

#[test]
fn answer_at_a_terminal_allows_that_secret_and_no_other() {
    let owner = with_secret();
    let add_answering = |name: &str, answer: &str| {
        let (mut keyboard, terminal) = pty::open();
        keyboard.write_all(answer.as_bytes()).unwrap();
        let mut command = owner.world.command(POSTERN, &["task", "add", name, "Work"]);
        command.current_dir(&owner.path).stdin(terminal.try_clone().unwrap()).stderr(terminal);
        command.output().unwrap().status.code()
    };
    assert_eq!(add_answering("one", "\r"), Some(1));
    assert_eq!(add_answering("one", "y\r"), Some(0));

    owner.commit("Copy it", &[("elsewhere", &token('a'))]);
    owner.postern(&["task", "add", "two", "Work"]).ok();
    owner.commit("Replace it", &[("deploy/env", &token('b'))]);
    owner.postern(&["task", "add", "three", "Work"]).fails(1, "deploy/env");
}

#[test]
fn secret_that_an_agent_sent_and_the_owner_accepted_stops_nothing() {
    let owner = Repo::shop();
    let share = owner.share(&["--read", "main"]);
    let agent = share.agent();
    agent.commit("Add a fixture", &[("fixture", &token('a'))]);
    agent.try_git(&["push"]).fails(1, "held");
    owner.postern(&["accept"]).ok();
    agent.git(&["fetch", "-q"]);
    owner.postern(&["merge", "work", "--squash"]).ok();
    agent.git(&["fetch", "-q"]);
    assert_eq!(agent.id("origin/main"), owner.id("main"));
}
