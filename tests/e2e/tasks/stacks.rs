//! Tasks that come after each other.

use serde_json::{Value, json};

use super::{FIX, OnTask, WAYS_TO_MERGE, branch_off, cart, command_in, each, has};
use crate::support::Repo;

const NEXT: &str = "agent/next";
const LISTING_CHECK: &str = "[[check]]\nname = 'tests'\nsandbox = false\nrun = 'cat *.txt'";

/// `next` comes after `fix`, and both are ready. The scene's agent is that of `next`, and the clone is that of `fix`.
fn stack_with(settings: &str) -> (OnTask, Repo) {
    let mut scene = OnTask::with(settings, &["--read", "main"]);
    scene.send(&[("api.txt", "draft\n"), ("scaffold.txt", "for now\n")], &["-o", "ready"]);
    let parent = scene.hand_out_after("next", "fix");
    scene.agent.git(&["rm", "-q", "scaffold.txt"]);
    scene.send(&[("user.txt", "uses it\n")], &["-o", "ready"]);
    (scene, parent)
}

fn stack() -> (OnTask, Repo) {
    stack_with("")
}

fn revise(parent: &Repo) {
    parent.commit("Revise", &[("api.txt", "final\n")]);
    parent.git(&["push", "-q"]);
}

fn amend(parent: &Repo) {
    parent.write("api.txt", "final\n");
    parent.git(&["commit", "-qa", "--amend", "--no-edit"]);
    parent.git(&["push", "-qf"]);
}

fn commit_on_child(scene: &OnTask) -> String {
    scene.owner.git(&["switch", "-q", NEXT]);
    let commit = scene.owner.commit("Mine", &[("mine.txt", "mine\n")]);
    scene.owner.git(&["switch", "-q", "main"]);
    commit
}

impl OnTask {
    #[track_caller]
    fn last_event(&self) -> Value {
        self.told()["events"].as_array().unwrap().last().unwrap().clone()
    }

    /// Has the agent run the command of its last event, which must be of this kind.
    #[track_caller]
    fn do_as_told(&self, kind: &str) {
        let event = self.last_event();
        assert_eq!(event["kind"], kind);
        self.agent.run("sh", &["-c", command_in(&event["text"]).unwrap()], b"").ok();
    }

    #[track_caller]
    fn assert_only_own_change_is_shown(&self) {
        let diff = self.own(&["diff", "next"]).ok().stdout;
        assert!(diff.contains("+uses it") && diff.contains("-for now"), "{diff}");
        assert!(!diff.contains("api.txt"), "{diff}");
        assert_eq!(self.show("next")["size"], json!({"files": 2, "additions": 1, "deletions": 1}));
    }

    #[track_caller]
    fn assert_main_has_both(&self) {
        assert_eq!(self.owner.read("api.txt"), "final\n");
        assert_eq!(self.owner.read("user.txt"), "uses it\n");
        assert!(!has(&self.owner, "main:scaffold.txt"));
        assert_eq!(self.state_of("next"), "merged");
    }
}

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
fn checks_test_the_base_the_parent_and_the_child_as_they_are_now() {
    let (mut scene, parent) = stack_with(LISTING_CHECK);
    scene.hand_out_after("last", "next");
    scene.send(&[("docs.txt", "explains it\n")], &[]);
    let state = || scene.show("last")["checks"][0]["state"].take();
    assert!(scene.own(&["check", "last"]).ok().to_string().contains("draft"));
    assert_eq!(state(), "passed");

    amend(&parent);
    assert_eq!(state(), "not_run");
    scene.owner.commit("Meanwhile", &[("other.txt", "on main\n")]);
    let printed = scene.own(&["check", "last"]).ok().to_string();
    for line in ["final", "uses it", "explains it", "on main"] {
        assert!(printed.contains(line), "{printed}");
    }
    assert!(!printed.contains("draft") && !printed.contains("for now"), "{printed}");

    scene.own(&["merge", "fix", "next", "--squash"]).ok();
    assert_eq!(state(), "passed");
}

#[test]
fn result_with_a_parent_does_not_stand_without_it() {
    let (scene, _) = stack_with(LISTING_CHECK);
    scene.own(&["check", "next"]).ok();
    scene.own(&["task", "retarget", "next", "main"]).ok();
    assert_eq!(scene.show("next")["checks"][0]["state"], "not_run");
}

#[test]
fn check_outside_the_sandbox_runs_no_commit_of_the_parent_that_came_after_the_look() {
    let (scene, parent) = stack_with(LISTING_CHECK);
    scene.own(&["diff", "fix"]).ok();
    scene.own(&["diff", "next"]).ok();
    revise(&parent);
    scene.own(&["check", "next"]).fails(1, "postern diff fix --new");
    scene.own(&["diff", "fix", "--new"]).ok();
    scene.own(&["check", "next"]).ok();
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
fn dropped_parents_work_never_goes_in() {
    for (closing, method) in [("--delete", "--no-edit"), ("--reason=No", "--squash")] {
        let (scene, _) = stack();
        let closed = scene.own(&["task", "close", "fix", closing]).ok();
        assert!(closed.stderr.contains("postern task retarget next main"), "{closed}");
        assert_eq!(scene.show("next")["needs"], "dropped_parent");
        assert_eq!(scene.last_event()["kind"], "parent_dropped");
        scene.own(&["merge", "next", "--force"]).fails(1, "which has been dropped");

        scene.own(&["task", "retarget", "next", "main"]).ok();
        let old_tip = scene.agent.id("HEAD");
        scene.do_as_told("retargeted");
        scene.show("next");
        if scene.agent.try_git(&["push", "-f", "origin", &format!("{old_tip}:{NEXT}")]).code
            != Some(0)
        {
            scene.own(&["accept", "next"]).ok();
        }
        assert_eq!(scene.owner.id(NEXT), old_tip);
        scene.own(&["merge", "next", method]).ok();
        assert_eq!(scene.owner.git(&["log", "--format=%s", "main", "--", "api.txt"]), "");
        assert_eq!(scene.owner.read("user.txt"), "uses it\n");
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
fn later_task_with_the_parents_name_is_not_the_parent() {
    let (scene, parent) = stack();
    revise(&parent);
    scene.own(&["merge", "fix", "--squash"]).ok();
    scene.own(&["prune"]).ok();
    scene.own(&["task", "add", "fix", "Something else"]).ok();
    scene.own(&["merge", "next", "--squash"]).ok();
    scene.assert_main_has_both();
}

#[test]
fn stack_follows_its_parent_to_another_base_and_stays_private_there() {
    let (scene, _) = stack();
    branch_off(&scene.owner, "release", &[("secret.txt", "unreleased\n")]);
    scene.own(&["task", "retarget", "fix", "release"]).ok();
    assert_eq!(scene.show("next")["base"], "release");
    scene.own(&["task", "add", "last", "Work", "--after", "next"]).ok();
    let listing = scene.share.agent().git(&["ls-remote", "origin"]);
    assert!(!listing.contains(NEXT) && !listing.contains("agent/last"), "{listing}");
    assert!(scene.agent.git(&["ls-remote", "origin"]).contains(FIX));
}

#[test]
fn task_can_be_given_another_parent_but_never_itself() {
    let (mut scene, _) = stack();
    scene.hand_out_after("last", "next");
    scene.send(&[("docs.txt", "explains it\n")], &[]);
    scene.own(&["task", "retarget", "fix", "--after", "last"]).fails(2, "after itself");
    scene.own(&["task", "retarget", "fix", "--after", "fix"]).fails(2, "after itself");
    scene.own(&["task", "close", "next"]).ok();
    scene.own(&["task", "add", "more", "Work", "--after", "next"]).fails(1, "is closed");

    scene.own(&["task", "retarget", "last", "--after", "fix"]).ok();
    scene.do_as_told("retargeted");
    scene.own(&["merge", "last", "fix"]).ok();
    assert_eq!(scene.owner.read("docs.txt"), "explains it\n");
    assert!(!has(&scene.owner, "main:user.txt"));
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

#[test]
fn check_outside_the_sandbox_runs_nothing_that_an_unread_parent_gained_since_the_look_at_the_child()
{
    let (scene, parent) = stack_with(LISTING_CHECK);
    scene.own(&["diff", "next"]).ok();
    scene.own(&["check", "next"]).ok();
    revise(&parent);
    scene.own(&["check", "next"]).fails(1, "postern diff fix");
}

#[test]
fn task_has_no_result_while_one_below_it_conflicts() {
    let (mut scene, parent) = stack_with(LISTING_CHECK);
    scene.hand_out_after("last", "next");
    scene.send(&[("docs.txt", "explains it\n")], &[]);
    scene.own(&["check", "last"]).ok();
    parent.commit("Keep it after all", &[("scaffold.txt", "for good\n")]);
    parent.git(&["push", "-q"]);
    assert_eq!(scene.show("last")["checks"][0]["state"], "not_run");
    scene.own(&["check", "last"]).fails(1, "a task before last has a conflict");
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
fn child_is_not_behind_a_parent_whose_merge_is_undone() {
    let (scene, _) = stack();
    scene.own(&["merge", "fix"]).ok();
    scene.own(&["undo", "fix"]).ok();
    assert!(!scene.own(&["task", "list"]).ok().stdout.contains("behind"));
}

#[test]
fn order_can_be_swapped_only_once_the_child_has_left_its_parents_commits() {
    let mut scene = OnTask::with("", &["--read", "main"]);
    scene.send(&[("api.txt", "final\n")], &[]);
    scene.hand_out_after("next", "fix");
    scene.send(&[("user.txt", "uses it\n")], &[]);
    scene.own(&["task", "retarget", "next", "main"]).ok();
    scene.own(&["task", "retarget", "fix", "--after", "next"]).fails(1, "still has commits of fix");
    scene.do_as_told("retargeted");
    scene.own(&["task", "retarget", "fix", "--after", "next"]).ok();
    let merged = scene.own(&["merge", "fix", "next", "--json"]).json();
    assert_eq!(each(&merged, "name"), ["next", "fix"]);
    scene.assert_main_has_both();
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
fn command_keeps_the_owners_commit_where_a_merge_will_do() {
    let (scene, parent) = stack();
    let own = commit_on_child(&scene);
    revise(&parent);
    scene.do_as_told("parent_revised");
    assert_eq!(scene.owner.id(&format!("{NEXT}^")), own);
    assert_eq!(scene.owner.id(&format!("{NEXT}^2")), scene.owner.id(FIX));
}

#[test]
fn held_work_keeps_a_task_as_private_as_its_former_parent() {
    let scene = OnTask::new();
    branch_off(&scene.owner, "private", &[("secret.txt", "secret\n")]);
    scene.own(&["task", "add", "first", "First", "--base", "private"]).ok();
    let other = scene.own(&["task", "add", "other", "Other", "--json"]).json();
    scene.own(&["task", "retarget", "fix", "--after", "first"]).ok();
    scene.agent.git(&["pull", "-q", "origin", "agent/first"]);
    scene.send_held(&[(".envrc", "held\n")], &[]);
    scene.own(&["task", "retarget", "fix", "main"]).ok();
    scene.own(&["accept", "fix"]).ok();
    let stranger = scene.share.clone_with(other["token"].as_str().unwrap(), &[]);
    assert!(!stranger.git(&["ls-remote", "origin"]).contains(FIX));
}

#[test]
fn parents_commits_stay_out_of_a_child_that_the_owner_has_rebased() {
    let mut scene = OnTask::new();
    scene.send(&[("api.txt", "draft\n")], &[]);
    scene.hand_out_after("next", "fix");
    scene.send(&[("user.txt", "uses it\n")], &[]);
    scene.owner.commit("Meanwhile", &[("other.txt", "other\n")]);
    scene.owner.git(&["rebase", "-q", "main", NEXT]);
    scene.owner.git(&["switch", "-q", "main"]);
    scene.own(&["task", "close", "fix", "--delete"]).ok();
    scene.own(&["task", "retarget", "next", "main"]).ok();
    scene.own(&["merge", "next"]).ok();
    assert!(has(&scene.owner, "main:user.txt") && !has(&scene.owner, "main:api.txt"));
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
