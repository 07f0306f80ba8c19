//! One agent, or a stranger with no token, can't stop the rest.

use std::io::Read;
use std::net::TcpStream;

use serde_json::json;

use crate::support::{BRANCH, Repo, wait_until};

fn is_closed(mut stream: &TcpStream) -> bool {
    stream.set_nonblocking(true).unwrap();
    !stream.read(&mut [0]).is_err_and(|error| error.kind() == std::io::ErrorKind::WouldBlock)
}

#[test]
fn stalled_transfers_of_two_tokens_hold_up_no_other() {
    let owner = Repo::shop();
    let share = owner.share(&[]);
    let tokens = [owner.token(&["one"]), owner.token(&["two"])];
    let stalled: Vec<_> =
        (0..80).map(|n| share.begin(&tokens[n % 2], "git-upload-pack", 1000, b"0")).collect();
    let agent = share.agent();
    agent.commit("Work", &[("a", "a\n")]);
    agent.git(&["push", "-q"]);
    assert!(!stalled.iter().any(is_closed), "the work should not have waited for them to time out");
}

#[test]
fn idle_connections_make_way_and_cost_no_agent_its_own() {
    let owner = Repo::shop();
    let share = owner.share_under(&["sh", "-c", "ulimit -n 200 && exec \"$@\"", "sh"], &[]);
    let agent = share.agent();
    let head = agent.commit("Work", &[("a", "a\n")]);
    let finish = share.begin_push(&agent, "HEAD~1");
    let address = share.entrance["listen"].as_str().unwrap();
    let idle: Vec<_> = (0..250).map(|_| TcpStream::connect(address).unwrap()).collect();
    share.call(&share.token, "get_head", json!({})).unwrap();
    finish();
    assert_eq!(owner.id(BRANCH), head);
    assert!(is_closed(&idle[0]) && !is_closed(&idle[249]));
}

#[cfg(target_os = "linux")]
#[test]
fn soft_limit_on_descriptors_is_raised() {
    let limit = "ulimit -n 900 && ulimit -Sn 100 && exec \"$@\"";
    let share = Repo::shop().share_under(&["sh", "-c", limit, "sh"], &[]);
    let limits = std::fs::read_to_string(format!("/proc/{}/limits", share.server.0.id())).unwrap();
    let files = limits.lines().find_map(|line| line.strip_prefix("Max open files")).unwrap();
    assert_eq!(files.split_whitespace().next(), Some("900"));
}

#[test]
fn commit_message_has_a_limit_however_it_is_sent() {
    let owner = Repo::shop();
    let base = owner.id(BRANCH);
    let share = owner.share(&[]);
    let agent = share.agent();
    let message = "x".repeat(1 << 20);
    agent.run("git", &["commit", "-q", "--allow-empty", "-F-"], message.as_bytes()).ok();
    agent.try_git(&["push"]).fails(1, "is over the limit of 1.0 MiB");
    let call =
        json!({"baseCommit": base, "message": message, "changes": [{"path": "a", "content": ""}]});
    assert_eq!(share.call(&share.token, "commit_files", call).unwrap_err()["code"], "too_large");
    assert_eq!(owner.id(BRANCH), base);
}

#[test]
fn huge_message_that_is_on_the_branch_already_breaks_no_tool() {
    let owner = Repo::shop();
    let commit = owner.run("git", &["commit-tree", "-pHEAD", "HEAD^{tree}"], &vec![b'x'; 65 << 20]);
    owner.git(&[
        "update-ref",
        "--no-create-reflog",
        "-mHuge",
        "refs/heads/agent/work",
        commit.stdout.trim(),
    ]);
    let mut relay = owner.relay();
    assert_eq!(relay.head(), owner.id(BRANCH));
    assert!(relay.call("get_log", json!({})).to_string().len() < 2000);
}

/// While it runs it keeps Postern's stderr open, so reading that to its end shows that the whole pipeline has gone.
const ENDLESS_NOTICE: &str = "on_submission = 'echo >>../../../notices; sleep 9999 | sleep 9999'";

#[test]
fn notice_that_runs_too_long_is_ended_with_its_whole_pipeline() {
    let owner = Repo::shop();
    let (mut relay, agent) = owner.relay_and_agent();
    relay.send(&agent, "Held", &[(".envrc", "x\n")]).unwrap_err();
    owner.configure(ENDLESS_NOTICE);
    owner.postern(&["reject"]).fails(0, "on_submission failed: it was stopped after 30 seconds");
}

#[test]
fn second_ctrl_c_drops_the_notices_that_are_queued() {
    let owner = Repo::shop();
    owner.configure(ENDLESS_NOTICE);
    let share = owner.share(&[]);
    let agent = share.agent();
    for name in ["a", "b", "c"] {
        agent.commit(name, &[(name, "x\n")]);
        agent.git(&["push", "-q"]);
    }
    owner.world.await_file("notices");
    share.interrupt();
    wait_until(|| TcpStream::connect(share.entrance["listen"].as_str().unwrap()).is_err());
    share.stop();
    assert!(owner.read("../notices").lines().count() < 3);
}
