//! `get_task` with `wait`.

use std::io::Write;
use std::thread;

use serde_json::{Value, json};

use super::{FIX, OnTask, each};

/// What a wait from the present cursor returns, when `act` happens during it.
fn woken_by(work: &OnTask, act: impl FnOnce()) -> Value {
    let cursor = work.told()["cursor"].clone();
    thread::scope(|scope| {
        let waiting = scope.spawn(|| work.tool("get_task", json!({"after": cursor, "wait": 50})));
        act();
        waiting.join().unwrap()
    })
}

#[test]
fn wait_ends_with_whatever_the_owner_does_and_not_with_the_agents_own_work() {
    let work = OnTask::new();
    let woken = woken_by(&work, || {
        work.send_held(&[(".envrc", "x\n")], &["-o", "comment=Sent"]);
        work.own(&["accept"]).ok();
    });
    assert_eq!(each(&woken["events"], "kind"), ["held", "accepted"]);
    let woken = woken_by(&work, || drop(work.own(&["comment", "fix", "Go on"]).ok()));
    assert_eq!(each(&woken["comments"], "text"), ["Go on"]);
    assert_eq!(woken_by(&work, || drop(work.owner.git(&["merge", "-q", FIX])))["state"], "merged");
}

#[test]
fn nothing_new_is_no_error_and_reading_uses_nothing_up() {
    let work = OnTask::new();
    work.own(&["comment", "fix", "Go on"]).ok();
    let first = work.told();
    let idle = work.tool("get_task", json!({"after": first["cursor"], "wait": 0.3}));
    assert_eq!((&idle["comments"], &idle["cursor"]), (&json!([]), &first["cursor"]));
    assert_eq!(work.told(), first);
    work.tool_fails("invalid_input", "get_task", json!({"after": "yesterday"}));
}

/// With more waits than there are turns, the reads would run only after the waits had run out, if each kept one.
#[test]
fn waits_over_http_take_no_turn_from_other_work() {
    let work = OnTask::new();
    thread::scope(|scope| {
        let wait = || work.tool("get_task", json!({"wait": 50}));
        let waits: Vec<_> = (0..80).map(|_| scope.spawn(wait)).collect();
        for _ in 0..20 {
            work.told();
        }
        work.own(&["comment", "fix", "Go on"]).ok();
        for wait in waits {
            assert_eq!(each(&wait.join().unwrap()["comments"], "text"), ["Go on"]);
        }
    });
}

#[test]
fn waits_on_stdio_take_no_turn_from_other_work() {
    let work = OnTask::new();
    let mut relay = work.owner.world.mcp(&["--repo", "shop", "--branch", FIX]);
    for id in 2..40 {
        let wait = json!({"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": {"name": "get_task", "arguments": {"wait": 50}}});
        writeln!(relay.server.0.stdin.as_mut().unwrap(), "{wait}").unwrap();
    }
    // The first reply is to this call, and not to a wait that has run out.
    assert_eq!(relay.head(), work.owner.id(FIX));
}
