//! A connection that is made again without its flags, and one that needs no terminal.

use super::{FIX, Sandbox, Server};
use crate::support::{needs, wait_until};

impl Sandbox {
    fn is_connected(&self) -> bool {
        self.owner.postern(&["status", "--json"]).json()["shares"][0]["connected"] == FIX
    }
}

#[test]
fn way_in_and_flags_are_as_last_time() {
    needs!(Python);
    let sandbox = Sandbox::new();
    sandbox.connect_with("fix", &["--read", "main", "--dir", "there"], "").stop();
    let newer = sandbox.owner.commit("Newer", &[("b.txt", "b\n")]);

    let server = Server::start(&sandbox.bare_world(), &["connect", "fix", "--repo=shop", "--json"]);
    let agent = sandbox.clone_of(&server);
    assert_eq!(agent.path, sandbox.home.join("there"));
    agent.git(&["fetch"]);
    assert_eq!(agent.id("origin/main"), newer);
}

#[test]
fn connection_detaches_and_is_taken_up_unless_it_was_stopped() {
    needs!(Python);
    let sandbox = Sandbox::new();
    drop(sandbox.connect());
    wait_until(|| !sandbox.is_connected());
    sandbox.owner.postern(&["run", "--all"]).fails(0, "`postern connect fix` has been taken up");
    assert!(sandbox.is_connected());
    sandbox.owner.postern(&["stop", "fix"]).ok();
    sandbox.owner.postern(&["run", "--all"]).fails(0, "no run or connection");

    let printed = sandbox.try_connect("fix", &["--detach"], "").json();
    assert!(printed["dir"].is_string() && sandbox.is_connected());
    sandbox.owner.postern(&["stop", "fix"]).ok();
    assert!(!sandbox.is_connected());
}
