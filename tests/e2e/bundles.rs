//! `get_bundle` and `apply_bundle`.

use serde_json::json;

use crate::support::{BRANCH, Repo, base64, unbase64};

#[test]
fn stale_bundle_lands_with_its_merge_after_catching_up() {
    let owner = Repo::shop();
    let ((mut relay, agent), base) = (owner.relay_and_agent(), owner.id(BRANCH));
    assert_eq!(
        relay.call("get_bundle", json!({"have": [base]})),
        json!({"branch": BRANCH, "headCommit": base, "upToDate": true})
    );
    let mine = agent.commit("Mine", &[("a", "a\n")]);
    let moved = owner.advance("Theirs", &[("b", "b\n")]);
    relay.fails("stale_head", "apply_bundle", json!({"bundleData": base64(agent.bundle(&base))}));

    agent.write(
        ".git/new.bundle",
        unbase64(&relay.call("get_bundle", json!({"have": [mine, base]}))["bundleData"]),
    );
    agent.git(&["pull", "-q", "--no-rebase", ".git/new.bundle", BRANCH]);
    let call = json!({"bundleData": base64(agent.bundle(&moved))});
    let applied = relay.call("apply_bundle", call.clone());
    assert_eq!(
        (&applied["appliedCommitIds"], owner.id(BRANCH)),
        (&json!([mine, agent.id("HEAD")]), agent.id("HEAD"))
    );
    assert_eq!(relay.call("apply_bundle", call), applied);
}

#[test]
fn cut_bundle_is_damaged() {
    let owner = Repo::shop();
    let ((mut relay, agent), base) = (owner.relay_and_agent(), owner.id(BRANCH));
    agent.commit("Mine", &[("a", "a\n")]);
    let bundle = agent.bundle(&base);
    for data in [
        base64(&bundle[..bundle.len() - 30]),
        base64("hello"),
        "not base64!".to_owned(),
        String::new(),
    ] {
        relay.fails("damaged", "apply_bundle", json!({"bundleData": data}));
    }
    assert_eq!(owner.id(BRANCH), base);
}

#[test]
fn tree_that_fails_strict_fsck_is_refused() {
    let owner = Repo::shop();
    let ((mut relay, agent), base) = (owner.relay_and_agent(), owner.id(BRANCH));
    let tree = agent
        .run(
            "git",
            &["mktree"],
            format!("040000 tree {}\t.git\n", agent.id("HEAD^{tree}")).as_bytes(),
        )
        .ok()
        .stdout;
    agent.git(&[
        "update-ref",
        "HEAD",
        &agent.git(&["commit-tree", "-p", "HEAD", "-m", "Odd", tree.trim()]),
    ]);
    let failure =
        relay.fails("refused", "apply_bundle", json!({"bundleData": base64(agent.bundle(&base))}));
    assert!(failure["message"].as_str().unwrap().contains("hasDotgit"), "{failure}");
    assert_eq!((owner.id(BRANCH), owner.states()), (base, vec!["refused".to_owned()]));
}

#[test]
fn agent_is_told_to_clone_again_after_the_owner_rewrites_the_branch() {
    let owner = Repo::shop();
    let ((mut relay, agent), base) = (owner.relay_and_agent(), owner.id(BRANCH));
    owner.git(&["reset", "-q", "--hard", "HEAD~1"]);
    owner.advance("Instead", &[("b", "b\n")]);
    let failure = relay.fails("stale_head", "get_bundle", json!({"have": [base]}));
    assert!(failure["hint"].as_str().unwrap().contains("clone again"));
    agent.commit("Mine", &[("a", "a\n")]);
    relay.fails("stale_head", "apply_bundle", json!({"bundleData": base64(agent.bundle(&base))}));
}

#[test]
fn clone_of_depth_one_can_follow_the_merge_of_an_older_fork() {
    let owner = Repo::shop();
    let cloned = owner.advance("Ahead", &[("a", "a\n")]);
    let share = owner.share(&[]);
    let call = |tool, arguments| share.call(&share.token, tool, arguments).unwrap();
    let agent = owner.unpack(&unbase64(&call("clone_tar", json!({}))["archiveData"]));
    owner.git(&["reset", "-q", "--hard", "HEAD~1"]);
    owner.commit("On main", &[("m", "m\n")]);
    owner.git(&["switch", "-q", BRANCH]);
    owner.git(&["merge", "-q", "main"]);
    agent.write(
        ".git/new.bundle",
        unbase64(&call("get_bundle", json!({"have": [cloned]}))["bundleData"]),
    );
    agent.git(&["pull", "-q", "--rebase", ".git/new.bundle", BRANCH]);
    assert_eq!(agent.id("HEAD"), owner.id(BRANCH));
}
