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
    let it = Sandbox::new();
    it.connect_with("fix", &["--read", "main", "--dir", "there"], "").stop();
    let newer = it.owner.commit("Newer", &[("b.txt", "b\n")]);

    let server = Server::start(&it.bare_world(), &["connect", "fix", "--repo=shop", "--json"]);
    let agent = it.clone_of(&server);
    assert_eq!(agent.path, it.home.join("there"));
    agent.git(&["fetch"]);
    assert_eq!(agent.id("origin/main"), newer);
}

#[test]
fn connection_detaches_and_is_taken_up_unless_it_was_stopped() {
    needs!(Python);
    let it = Sandbox::new();
    drop(it.connect());
    wait_until(|| !it.is_connected());
    it.owner.postern(&["run", "--all"]).fails(0, "`postern connect fix` has been taken up");
    assert!(it.is_connected());
    it.owner.postern(&["stop", "fix"]).ok();
    it.owner.postern(&["run", "--all"]).fails(0, "no run or connection");

    let printed = it.try_connect("fix", &["--detach"], "").json();
    assert!(printed["dir"].is_string() && it.is_connected());
    it.owner.postern(&["stop", "fix"]).ok();
    assert!(!it.is_connected());
}
