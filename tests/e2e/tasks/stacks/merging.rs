//! Merging a stack, with Postern or with plain Git, and undoing that.

use serde_json::{Value, json};

use super::{NEXT, amend, revise, stack};
use crate::tasks::{OnTask, WAYS_TO_MERGE, has};

#[test]
fn child_starts_from_its_parent_and_waits_for_it() {
    let (scene, _) = stack();
    scene.assert_only_own_change_is_shown();
    let next = scene.show("next");
    assert_eq!(
        (&next["after"], &next["base"], &next["commits"]),
        (&json!("fix"), &json!("main"), &json!(1))
    );
    assert_eq!(scene.told()["after"], "fix");
    assert!(scene.own(&["status"]).stdout.contains("  fix (ready) > next (ready)\n"));
    scene.own(&["merge", "next", "--force"]).fails(1, "postern merge fix next");
}

#[test]
fn only_its_own_changes_go_in_however_the_parent_was_merged() {
    for (index, way) in WAYS_TO_MERGE.into_iter().enumerate() {
        let (scene, parent) = stack();
        if index % 2 == 0 {
            revise(&parent)
        } else {
            amend(&parent)
        }
        scene.owner.commit("Meanwhile", &[("other.txt", "other\n")]);
        scene.type_in_shell(way);
        scene.own(&["prune"]).ok();
        scene.collect_garbage();

        assert_eq!(scene.show("next")["after"], Value::Null, "{way}");
        assert_eq!(scene.state_of("next"), "ready", "{way}");
        scene.assert_only_own_change_is_shown();
        scene.own(&["merge", "next"]).ok();
        scene.assert_main_has_both();
    }
}

#[test]
fn plain_merge_after_a_squash_keeps_the_parents_commits_out() {
    let (scene, parent) = stack();
    revise(&parent);
    scene.own(&["merge", "fix", "--squash"]).ok();
    assert!(scene.own(&["merge", "next"]).ok().stdout.starts_with("Rebased next onto main"));
    assert_eq!(scene.owner.git(&["rev-list", "--count", "main"]), "5");
}

#[test]
fn child_that_only_takes_back_its_parents_work_is_not_merged_before_it_is() {
    for way in ["--no-edit", "--squash"] {
        let mut scene = OnTask::new();
        scene.send(&[("scaffold.txt", "for now\n")], &[]);
        scene.hand_out_after("next", "fix");
        scene.agent.git(&["rm", "-q", "scaffold.txt"]);
        scene.send(&[], &[]);
        scene.owner.commit("Meanwhile", &[("other.txt", "other\n")]);
        assert_eq!(scene.state_of("next"), "open");
        scene.own(&["merge", "fix", way]).ok();
        assert_eq!(scene.state_of("next"), "open");
        scene.own(&["merge", "next", way]).ok();
        assert!(!has(&scene.owner, "main:scaffold.txt"));
        assert_eq!([scene.state_of("fix"), scene.state_of("next")], ["merged", "merged"]);
    }
}

#[test]
fn child_waits_again_when_its_parents_merge_is_undone() {
    let (scene, _) = stack();
    scene.own(&["merge", "fix", "--squash"]).ok();
    scene.own(&["undo", "fix"]).ok();
    scene.own(&["merge", "next"]).fails(1, "comes after fix");
}

#[test]
fn parent_stays_merged_when_plain_git_merges_a_child_that_deletes_its_file() {
    let ways = [
        "git merge --no-ff --no-edit agent/fix && git merge --no-ff --no-edit agent/next",
        "git merge --no-edit agent/next",
        "git merge agent/fix && git merge --squash agent/next && git commit -m Squashed",
    ];
    for way in ways {
        let mut scene = OnTask::new();
        scene.send(&[("api.txt", "final\n")], &[]);
        scene.send(&[("scaffold.txt", "for now\n")], &[]);
        scene.hand_out_after("next", "fix");
        scene.agent.git(&["rm", "-q", "scaffold.txt"]);
        scene.send(&[("user.txt", "uses it\n")], &[]);
        scene.type_in_shell(way);
        scene.assert_main_has_both();
        scene.owner.commit("Later", &[("user.txt", "uses it more\n")]);
        assert_eq!(scene.state_of("fix"), "merged", "{way}");
    }
}

#[test]
fn each_is_undone_alone_after_plain_git_has_merged_both_at_once() {
    let (scene, parent) = stack();
    revise(&parent);
    scene.tool("merge_base_branch", json!({}));
    scene.owner.commit("Meanwhile", &[("other.txt", "other\n")]);
    scene.owner.git(&["merge", "--no-edit", NEXT]);
    scene.own(&["undo", "next"]).ok();
    assert_eq!(scene.owner.read("api.txt"), "final\n");
    assert!(has(&scene.owner, "main:scaffold.txt") && !has(&scene.owner, "main:user.txt"));
    scene.own(&["undo", "fix"]).ok();
    assert!(!has(&scene.owner, "main:api.txt") && has(&scene.owner, "main:other.txt"));
}

#[test]
fn child_that_has_resolved_a_conflict_in_a_merge_is_squashed_where_a_rebase_would_fail() {
    let (scene, _) = stack();
    scene.own(&["merge", "fix", "--squash"]).ok();
    scene.owner.commit("Mine", &[("user.txt", "mine\n")]);
    let resolved = json!([{"path": "user.txt", "content": "both\n"}]);
    let call = json!({"theirCommit": scene.owner.id("main"), "resolved": resolved});
    scene.tool("merge_base_branch", call);
    scene.own(&["merge", "next", "--rebase"]).fails(1, "conflicts by itself");
    assert!(scene.own(&["merge", "next"]).ok().stdout.starts_with("Squashed next"));
    assert_eq!(scene.owner.read("user.txt"), "both\n");
}

#[test]
fn undone_parent_is_not_taken_for_merged_with_a_child_that_would_delete_its_work() {
    let mut scene = OnTask::new();
    scene.send(&[("scaffold.txt", "for now\n")], &[]);
    scene.hand_out_after("next", "fix");
    scene.agent.git(&["rm", "-q", "scaffold.txt"]);
    scene.send(&[], &[]);
    scene.own(&["merge", "fix"]).ok();
    scene.own(&["undo", "fix"]).ok();
    assert_eq!([scene.state_of("fix"), scene.state_of("next")], ["open", "open"]);
}
