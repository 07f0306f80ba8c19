//! How a child's agent keeps up with its parent, and which of its pushes are held.

use serde_json::json;

use super::{NEXT, amend, revise, stack};
use crate::support::Repo;
use crate::tasks::{FIX, OnTask, branch_off, cart, command_in, each, has};

fn commit_on_child(scene: &OnTask) -> String {
    scene.owner.git(&["switch", "-q", NEXT]);
    let commit = scene.owner.commit("Mine", &[("mine.txt", "mine\n")]);
    scene.owner.git(&["switch", "-q", "main"]);
    commit
}

#[test]
fn agent_is_given_the_command_at_a_revision_and_at_the_merge_and_neither_push_is_held() {
    let (scene, parent) = stack();
    amend(&parent);
    assert!(command_in(&scene.told()["next"]).is_some());
    scene.do_as_told("parent_revised");
    assert_eq!(scene.owner.id(&format!("{NEXT}^")), scene.owner.id(FIX));
    assert_eq!(command_in(&scene.told()["next"]), None);
    scene.assert_only_own_change_is_shown();

    scene.own(&["merge", "fix", "--squash"]).ok();
    scene.own(&["prune"]).ok();
    scene.do_as_told("parent_merged");
    assert_eq!(scene.owner.id(&format!("{NEXT}^")), scene.owner.id("main"));
    let events = scene.told()["events"].take();
    assert_eq!(
        each(&events, "kind"),
        ["landed", "ready", "parent_revised", "landed", "parent_merged", "landed"]
    );
}

#[test]
fn rebase_that_copies_the_parents_commits_is_held() {
    let (scene, _) = stack();
    scene.owner.commit("Meanwhile", &[("other.txt", "other\n")]);
    scene.agent.git(&["pull", "-q", "--rebase", "origin", "main"]);
    scene.agent.try_git(&["push", "-f"]).fails(1, "which is not this task's work");
}

#[test]
fn rebase_that_drops_the_owners_commit_is_held() {
    let (scene, parent) = stack();
    scene.owner.git(&["switch", "-q", NEXT]);
    scene.owner.commit("Mine", &[("mine.txt", "mine\n")]);
    scene.owner.git(&["switch", "-q", "main"]);
    amend(&parent);
    scene.agent.git(&["fetch", "-q"]);
    scene.agent.git(&["rebase", "-q", "--onto", "origin/agent/fix", "HEAD^"]);
    scene.agent.try_git(&["push", "-f"]).fails(1, "is held");
}

#[test]
fn agent_with_only_tools_follows_a_parent_that_is_rewritten_and_squashed() {
    let mut scene = OnTask::new();
    scene.send(&[("api.txt", &cart(&[])), ("old.txt", "dropped later\n")], &[]);
    let parent = scene.hand_out_after("next", "fix");
    scene.send(&[("api.txt", &cart(&[(3, "child")]))], &[]);
    let assert_own_change = || {
        assert_eq!(scene.show("next")["size"], json!({"files": 1, "additions": 1, "deletions": 1}));
        assert_eq!(scene.show("next")["conflicts"], false);
    };

    parent.git(&["rm", "-q", "old.txt"]);
    parent.write("api.txt", cart(&[(20, "revised")]));
    parent.git(&["commit", "-qa", "--amend", "--no-edit"]);
    parent.git(&["push", "-qf"]);
    scene.tool("merge_base_branch", json!({}));
    assert_own_change();

    parent.commit("Again", &[("api.txt", &cart(&[(20, "final")]))]);
    parent.git(&["push", "-q"]);
    scene.own(&["merge", "fix", "--squash"]).ok();
    scene.tool("merge_base_branch", json!({}));
    assert_own_change();
    scene.own(&["merge", "next"]).ok();
    assert_eq!(scene.owner.read("api.txt"), cart(&[(3, "child"), (20, "final")]));
    assert_eq!(scene.owner.git(&["log", "--format=%s", "main", "--", "old.txt"]), "");
}

#[test]
fn child_that_merges_the_base_still_shows_and_rebases_only_its_own_change() {
    let (scene, parent) = stack();
    scene.owner.commit("Meanwhile", &[("other.txt", "other\n")]);
    scene.agent.git(&["pull", "-q", "--no-rebase", "--no-edit", "origin", "main"]);
    scene.agent.git(&["push", "-q"]);
    scene.assert_only_own_change_is_shown();

    amend(&parent);
    scene.do_as_told("parent_revised");
    assert_eq!(scene.owner.id(&format!("{NEXT}^")), scene.owner.id(FIX));
    scene.assert_only_own_change_is_shown();
}

#[test]
fn rebase_after_a_retarget_is_not_held_and_carries_only_the_tasks_own_commits() {
    let mut scene = OnTask::new();
    branch_off(&scene.owner, "release", &[("release.txt", "only there\n")]);
    scene.hand_out("port", "release");
    scene.send(&[("port.txt", "ported\n")], &[]);
    scene.own(&["task", "retarget", "port", "main"]).ok();
    scene.do_as_told("retargeted");
    scene.own(&["merge", "port"]).ok();
    assert!(has(&scene.owner, "main:port.txt") && !has(&scene.owner, "main:release.txt"));
}

/// The parent has amended its scaffold away, and the child has only added a file.
fn stack_whose_parent_has_discarded_work() -> (OnTask, Repo) {
    let mut scene = OnTask::with("", &["--read", "main"]);
    scene.send(&[("api.txt", "final\n"), ("scaffold.txt", "for now\n")], &[]);
    let parent = scene.hand_out_after("next", "fix");
    scene.send(&[("user.txt", "uses it\n")], &[]);
    parent.git(&["rm", "-q", "scaffold.txt"]);
    amend(&parent);
    (scene, parent)
}

#[test]
fn command_leaves_out_what_the_parent_discarded_before_the_child_merged_it() {
    let (scene, _) = stack_whose_parent_has_discarded_work();
    scene.tool("merge_base_branch", json!({}));
    scene.own(&["merge", "fix", "--squash"]).ok();
    scene.agent.git(&["pull", "-q"]);
    scene.do_as_told("parent_merged");
    scene.own(&["merge", "next"]).ok();
    scene.assert_main_has_both();
}

#[test]
fn rebase_that_copies_only_what_the_parent_discarded_is_held_and_shown_in_full() {
    let (scene, _) = stack_whose_parent_has_discarded_work();
    scene.own(&["merge", "fix"]).ok();
    scene.agent.git(&["pull", "-q", "--rebase", "origin", "main"]);
    scene.agent.run("git", &["push", "--force"], b"").fails(1, "not this task's work");
    assert!(scene.own(&["diff", "next"]).ok().stdout.contains("+for now"));
}

#[test]
fn child_is_not_behind_a_parent_whose_merge_is_undone() {
    let (scene, _) = stack();
    scene.own(&["merge", "fix"]).ok();
    scene.own(&["undo", "fix"]).ok();
    assert!(!scene.own(&["task", "list"]).ok().stdout.contains("behind"));
}

#[test]
fn command_keeps_the_owners_commit_where_a_merge_will_do() {
    let (scene, parent) = stack();
    let own = commit_on_child(&scene);
    revise(&parent);
    scene.do_as_told("parent_revised");
    assert_eq!(scene.owner.id(&format!("{NEXT}^")), own);
    assert_eq!(scene.owner.id(&format!("{NEXT}^2")), scene.owner.id(FIX));
}

#[test]
fn child_with_the_owners_commit_is_not_told_to_rebase_onto_a_squash() {
    let (scene, _) = stack();
    commit_on_child(&scene);
    scene.own(&["merge", "fix", "--squash"]).ok();
    assert_eq!(scene.last_event()["text"], "fix is now in main.");
    scene.own(&["merge", "next"]).ok();
    assert!(has(&scene.owner, "main:mine.txt"));
}

#[test]
fn command_keeps_a_commit_that_the_owner_has_amended() {
    let (scene, parent) = stack();
    scene.type_in_shell(
        "git switch agent/next && git commit --amend -m Reworded && git switch main",
    );
    let amended = scene.owner.id(NEXT);
    scene.agent.git(&["pull", "-q", "--rebase"]);
    revise(&parent);
    scene.do_as_told("parent_revised");
    assert_eq!(scene.owner.id(&format!("{NEXT}^")), amended);
}
