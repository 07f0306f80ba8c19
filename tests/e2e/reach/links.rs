//! The link itself: what it carries, how it comes back, and what is left when it ends.

use std::io::Write;
use std::net::{TcpListener, TcpStream};

use super::{FIX, Sandbox};
use crate::support::{Repo, needs, wait_until};

/// Several times what either end lets be on its way at once.
fn push_and_clone_something_large(sandbox: &Sandbox, agent: &Repo) {
    agent.run("sh", &["-c", "head -c 6000000 /dev/urandom >noise && git add noise"], b"").ok();
    let commit = agent.commit("Noise", &[]);
    agent.git(&["push"]);
    assert_eq!(sandbox.owner.id(FIX), commit);
    let second = sandbox.connect_with("fix", &["--dir", "second"], "");
    assert_eq!(sandbox.clone_of(&second).id("HEAD"), commit);
}

#[test]
fn large_transfers_pass_a_login_banner() {
    needs!(Python);
    let sandbox = Sandbox::new();
    let server =
        sandbox.connect_with("fix", &[], r"seq 5000; printf '\377 no line break'; seq 50000 >&2");
    push_and_clone_something_large(&sandbox, &sandbox.clone_of(&server));
    assert!(server.stop().lines().count() < 60);
}

#[test]
fn way_in_that_carries_only_text_works_too() {
    needs!(Python);
    let sandbox = Sandbox::new();
    let mangle = r#"python3 -c 'import os
while data := os.read(0, 9999): os.write(1, data.decode(errors="replace").replace("\n", "\r\n").encode())'"#;
    let server = sandbox.connect_with("fix", &[], &format!("\"$@\" | {mangle}; exit"));
    push_and_clone_something_large(&sandbox, &sandbox.clone_of(&server));
}

#[test]
fn more_connections_than_it_carries_at_once_wait_their_turn() {
    needs!(Python);
    let sandbox = Sandbox::new();
    let (server, _) = sandbox.connect();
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
    let sandbox = Sandbox::new();
    let server =
        sandbox.connect_with("fix", &[], "if [ -e offline ]; then echo no route >&2; exit 255; fi");
    let agent = sandbox.clone_of(&server);
    std::fs::write(sandbox.home.join("offline"), "").unwrap();
    sandbox.signal("KILL", &sandbox.way_in());
    server.await_words("tried again in 1s");
    assert!(server.said().contains("| no route"));
    std::fs::remove_file(sandbox.home.join("offline")).unwrap();
    server.await_words("Reconnected");
    assert_eq!(agent.git(&["remote", "get-url", "origin"]), server.field("gitUrl"));
    agent.git(&["fetch"]);
}

#[test]
fn far_end_that_falls_silent_is_ended_and_replaced() {
    needs!(Python);
    let sandbox = Sandbox::new();
    let (server, agent) = sandbox.connect();
    let frozen = sandbox.way_in();
    sandbox.signal("STOP", &frozen);
    server.await_words("Reconnected");
    assert!(!sandbox.signal("0", &frozen));
    agent.git(&["fetch"]);
}

#[test]
fn far_end_leaves_when_the_laptop_sleeps_and_is_back_when_it_wakes() {
    needs!(Python);
    let sandbox = Sandbox::new();
    let (server, agent) = sandbox.connect();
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
    let sandbox = Sandbox::of(Repo::shop().with_git(once));
    let (server, agent) = sandbox.connect();
    assert!(server.said().contains("link is down"));
    assert_eq!(agent.read("README.md"), "# Shop\n");
}

#[test]
fn stopping_or_killing_the_near_end_leaves_no_far_end() {
    needs!(Python);
    let sandbox = Sandbox::new();
    sandbox.connect().0.stop();
    assert!(!sandbox.signal("0", &sandbox.way_in()));
    let (server, _) = sandbox.connect();
    let address = server.address().to_owned();
    drop(server);
    wait_until(|| TcpStream::connect(&address).is_err());
}

#[test]
fn ctrl_c_that_ends_the_way_in_first_is_not_taken_for_a_dropped_link() {
    needs!(Python);
    let sandbox = Sandbox::new();
    let (mut server, _) = sandbox.connect();
    let one_after_the_other = "kill $0; while kill -0 $0; do :; done; sleep 0.02; kill -INT $1";
    let near_end = server.process.0.id().to_string();
    sandbox.owner.run("sh", &["-c", one_after_the_other, &sandbox.way_in(), &near_end], b"").ok();
    assert_eq!(server.exit_code(), Some(0));
    assert!(!server.said().contains("link is down"), "{}", server.said());
}

#[test]
#[cfg(target_os = "linux")]
fn ctrl_c_while_the_far_end_starts_prints_no_traceback() {
    needs!(Python);
    // Python is left waiting for its program, which the way in holds back.
    let script = r#"mkfifo in; exec 3<&0
        (sed -u '/^}$/q' <&3; until grep -q 'far end' /proc/$$/cmdline; do sleep 0.05; done; sleep 1; kill -INT $$; sleep 1) >in &
        exec <in"#;
    let failed = Sandbox::new().try_connect("fix", &[], script).fails(1, "SIGINT");
    assert!(!failed.stderr.contains("Traceback"), "{failed}");
}

#[test]
fn revoking_the_tasks_token_ends_the_connection() {
    needs!(Python);
    let sandbox = Sandbox::new();
    let (mut server, _) = sandbox.connect();
    sandbox.owner.postern(&["token", "revoke", "fix"]).ok();
    assert_eq!(server.exit_code(), Some(0));
    assert!(server.said().contains("has been revoked"));
    assert!(!sandbox.signal("0", &sandbox.way_in()));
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
    let sandbox = Sandbox::new();
    let server = sandbox.connect_with("fix", &[], "[ ! -e offline ] || exit 255");
    std::fs::write(sandbox.home.join("offline"), "").unwrap();
    sandbox.signal("KILL", &sandbox.way_in());
    server.await_words("link is down");
    let _taken = TcpListener::bind(server.address());
    std::fs::remove_file(sandbox.home.join("offline")).unwrap();
    server.await_words("MCP entry has changed");
    sandbox.clone_of(&server).git(&["fetch"]);
}
