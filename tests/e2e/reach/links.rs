//! The link itself: what it carries, how it comes back, and what is left when it ends.

use std::io::Write;
use std::net::{TcpListener, TcpStream};

use super::{FIX, Sandbox};
use crate::support::{Repo, needs, wait_until};

/// Several times what either end lets be on its way at once.
fn push_and_clone_something_large(it: &Sandbox, agent: &Repo) {
    agent.run("sh", &["-c", "head -c 6000000 /dev/urandom >noise && git add noise"], b"").ok();
    let commit = agent.commit("Noise", &[]);
    agent.git(&["push"]);
    assert_eq!(it.owner.id(FIX), commit);
    let second = it.connect_with("fix", &["--dir", "second"], "");
    assert_eq!(it.clone_of(&second).id("HEAD"), commit);
}

#[test]
fn large_transfers_pass_a_login_banner() {
    needs!(Python);
    let it = Sandbox::new();
    let server =
        it.connect_with("fix", &[], r"seq 5000; printf '\377 no line break'; seq 50000 >&2");
    push_and_clone_something_large(&it, &it.clone_of(&server));
    assert!(server.stop().lines().count() < 60);
}

#[test]
fn way_in_that_carries_only_text_works_too() {
    needs!(Python);
    let it = Sandbox::new();
    let mangle = r#"python3 -c 'import os
while data := os.read(0, 9999): os.write(1, data.decode(errors="replace").replace("\n", "\r\n").encode())'"#;
    let server = it.connect_with("fix", &[], &format!("\"$@\" | {mangle}; exit"));
    push_and_clone_something_large(&it, &it.clone_of(&server));
}

#[test]
fn more_connections_than_it_carries_at_once_wait_their_turn() {
    needs!(Python);
    let it = Sandbox::new();
    let (server, _) = it.connect();
    let open = |_| {
        let mut stream = TcpStream::connect(server.address()).unwrap();
        stream.write_all(b"GET /mcp HTTP/1.0\r\nHost: localhost\r\n").unwrap();
        stream
    };
    for mut stream in (0..120).map(open).collect::<Vec<_>>() {
        stream.write_all(b"\r\n").unwrap();
        assert!(std::io::read_to_string(stream).unwrap().starts_with("HTTP/1.0 401"));
    }
    assert!(!server.stop().contains("link is down"));
}

#[test]
fn link_comes_back_at_the_same_address_after_failed_tries() {
    needs!(Python);
    let it = Sandbox::new();
    let server =
        it.connect_with("fix", &[], "if [ -e offline ]; then echo no route >&2; exit 255; fi");
    let agent = it.clone_of(&server);
    std::fs::write(it.home.join("offline"), "").unwrap();
    it.signal("KILL", &it.way_in());
    server.await_words("tried again in 1s");
    assert!(server.said().contains("| no route"));
    std::fs::remove_file(it.home.join("offline")).unwrap();
    server.await_words("Reconnected");
    assert_eq!(agent.git(&["remote", "get-url", "origin"]), server.field("gitUrl"));
    agent.git(&["fetch"]);
}

#[test]
fn far_end_that_falls_silent_is_ended_and_replaced() {
    needs!(Python);
    let it = Sandbox::new();
    let (server, agent) = it.connect();
    let frozen = it.way_in();
    it.signal("STOP", &frozen);
    server.await_words("Reconnected");
    assert!(!it.signal("0", &frozen));
    agent.git(&["fetch"]);
}

#[test]
fn far_end_leaves_when_the_laptop_sleeps_and_is_back_when_it_wakes() {
    needs!(Python);
    let it = Sandbox::new();
    let (server, agent) = it.connect();
    server.world.signal(&server.process, "STOP");
    wait_until(|| TcpStream::connect(server.address()).is_err());
    server.world.signal(&server.process, "CONT");
    server.await_words("Reconnected");
    agent.git(&["fetch"]);
}

#[test]
fn link_that_drops_during_the_first_checkout_clones_again() {
    needs!(Python);
    let once = "if [ ! -e $TOP/dropped ]; then case \"$*\" in *' clone '*)
        touch $TOP/dropped; $GIT \"$@\" --no-checkout; kill $PPID; exec sleep 100;; esac; fi";
    let it = Sandbox::of(Repo::shop().with_git(once));
    let (server, agent) = it.connect();
    assert!(server.said().contains("link is down"));
    assert_eq!(agent.read("README.md"), "# Shop\n");
}

#[test]
fn stopping_or_killing_the_near_end_leaves_no_far_end() {
    needs!(Python);
    let it = Sandbox::new();
    it.connect().0.stop();
    assert!(!it.signal("0", &it.way_in()));
    let (server, _) = it.connect();
    let address = server.address().to_owned();
    drop(server);
    wait_until(|| TcpStream::connect(&address).is_err());
}

#[test]
fn revoking_the_tasks_token_ends_the_connection() {
    needs!(Python);
    let it = Sandbox::new();
    let (mut server, _) = it.connect();
    it.owner.postern(&["token", "revoke", "fix"]).ok();
    assert_eq!(server.exit_code(), Some(0));
    assert!(server.said().contains("has been revoked"));
    assert!(!it.signal("0", &it.way_in()));
}

#[test]
fn port_that_was_asked_for_and_is_taken_is_named() {
    needs!(Python);
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = taken.local_addr().unwrap().port().to_string();
    Sandbox::new()
        .try_connect("fix", &["--port", &port], "")
        .fails(1, &format!("cannot listen on port {port}"));
}

#[test]
fn sandbox_with_python_and_no_git_is_told_of_git_alone() {
    needs!(Python);
    let script = r#"mkdir bin; ln -s /bin/sh "$(python3 -c 'import sys; print(sys.executable)')" bin; PATH=$PWD/bin"#;
    Sandbox::new().try_connect("fix", &[], script).fails(1, "the sandbox has no Git\n");
}

#[test]
fn port_that_is_taken_while_the_link_is_down_gives_way_to_another() {
    needs!(Python);
    let it = Sandbox::new();
    let server = it.connect_with("fix", &[], "[ ! -e offline ] || exit 255");
    std::fs::write(it.home.join("offline"), "").unwrap();
    it.signal("KILL", &it.way_in());
    server.await_words("link is down");
    let _taken = TcpListener::bind(server.address());
    std::fs::remove_file(it.home.join("offline")).unwrap();
    server.await_words("MCP entry has changed");
    it.clone_of(&server).git(&["fetch"]);
}
