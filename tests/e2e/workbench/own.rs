//! Postern's own servers pass its check with no warning, and their example scripts.

use super::{STARTER, example, mcp};
use crate::support::{POSTERN, Repo, World};

#[track_caller]
fn passes(world: &World, script: &str, server: &[&str]) {
    for protocol in ["auto", "modern"] {
        let report = mcp(world, &["check", "--json", "--protocol", protocol], server).json();
        assert_eq!(report["findings"], serde_json::json!([]));
        mcp(world, &["test", &example(script), "--protocol", protocol], server).ok();
    }
}

#[test]
fn starter_passes() {
    passes(&World::new(), "starter", STARTER);
    mcp(&World::new(), &["test", &example("dialogue"), &example("expectations")], STARTER).ok();
}

#[test]
fn relay_passes() {
    let owner = Repo::init(&World::new(), "app", &[]);
    owner.commit("Start", &[("a.txt", "a\n")]);
    owner.git(&["branch", "agent/example"]);
    passes(
        &owner.world,
        "relay",
        &["--", POSTERN, "serve", "relay", "--repo", "app", "--branch", "agent/example"],
    );
    assert_eq!(owner.git(&["log", "--format=%s", "main..agent/example"]), "Say hello\nSay hello");
}
