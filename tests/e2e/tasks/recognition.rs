//! Merges that are made with plain Git, and clearing merged tasks away.

use serde_json::json;

use super::{FIX, OnTask, add, cart, each};
use crate::support::BRANCH;

const BY_HAND: [&[&[&str]]; 3] = [
    &[&["merge", "-q", FIX]],
    &[&["merge", "-q", "--squash", FIX], &["commit", "-qm", "Squashed"]],
    &[&["cherry-pick", "main..agent/fix"]],
];

fn merged_by(commands: &[&[&str]]) -> OnTask {
    let it = OnTask::new();
    it.send(&[("cart.txt", &cart(&[(20, "draft")]))], &[]);
    it.send(&[("cart.txt", &cart(&[(20, "rounding")])), ("a", "a\n")], &[]);
    it.owner.commit("Go on", &[("cart.txt", &cart(&[(2, "owner")]))]);
    commands.iter().for_each(|command| drop(it.owner.git(command)));
    it
}

#[test]
fn merge_squash_or_rebase_is_recognised_after_the_same_lines_have_changed_again() {
    for commands in BY_HAND {
        let it = merged_by(commands);
        it.owner.commit("Polish", &[("cart.txt", &cart(&[(20, "polished")]))]);
        assert_eq!(it.told()["state"], "merged");
        it.send(&[("b", "b\n")], &[]);
        assert_eq!(it.told()["state"], "open");
    }
}

#[test]
fn task_is_not_merged_while_the_base_lacks_any_of_it_or_it_has_no_work() {
    assert_eq!(merged_by(&[&["cherry-pick", "agent/fix~"]]).task()["state"], "open");

    let it = merged_by(BY_HAND[1]);
    assert_eq!(it.task()["state"], "merged");
    it.owner.git(&["reset", "-q", "--hard", "HEAD~"]);
    assert_eq!(it.task()["state"], "open");

    let idle = OnTask::new();
    idle.owner.commit("Go on", &[("b", "b\n")]);
    idle.rebase();
    assert_eq!(idle.task()["state"], "open");
    assert_eq!(idle.own(&["prune", "--json"]).json(), json!([]));
}

#[test]
fn catching_up_after_a_squash_does_not_reopen_the_task() {
    let it = merged_by(BY_HAND[1]);
    it.tool("merge_base_branch", json!({}));
    let told = it.told();
    assert_eq!(told["state"], "merged");
    assert_eq!(each(&told["events"], "kind").iter().filter(|kind| **kind == "merged").count(), 1);
}

#[test]
fn deleting_a_merged_branch_is_no_rewind_and_its_agent_still_learns_of_the_merge() {
    for commands in BY_HAND {
        let it = merged_by(commands);
        it.owner.git(&["branch", "-D", FIX]);
        assert_eq!(it.own(&["status", "--json"]).json()["disturbed"], json!([]));
        assert_eq!(it.told()["state"], "merged");
        it.send(&[("b", "b\n")], &[]);
    }
    let unmerged = merged_by(&[&["branch", "-D", FIX]]);
    unmerged.agent.try_git(&["push"]).fails(1, "[returning_commits]");
}

#[test]
fn prune_takes_only_merged_tasks_that_are_not_in_use_and_frees_their_names() {
    let it = merged_by(BY_HAND[1]);
    it.own(&["comment", "fix", "Thanks"]).ok();
    add(&it.owner, "other");
    let branches = || it.owner.git(&["for-each-ref", "--format=%(refname:short)"]);
    let before = branches();
    assert_eq!(each(&it.own(&["prune", "--dry-run", "--json"]).json(), "token"), ["fix"]);
    it.owner.git(&["worktree", "add", "-q", "../second", FIX]);
    it.own(&["prune"]).fails(1, "is checked out");
    assert_eq!(branches(), before);

    it.owner.git(&["worktree", "remove", "../second"]);
    it.own(&["prune"]).ok();
    assert_eq!(branches(), format!("agent/other\n{BRANCH}\nmain"));
    assert_eq!(it.curl("GET", "", "").0, 401);
    assert_eq!(each(&it.task()["comments"], "text"), ["Thanks"]);
    add(&it.owner, "fix");
    assert_eq!((&it.task()["comments"], &it.task()["state"]), (&json!([]), &json!("open")));
}

#[test]
fn branch_that_the_owner_checks_out_as_it_is_being_pruned_comes_back() {
    let it = merged_by(BY_HAND[0]);
    // The last thing that `git switch` does is to write HEAD, which here comes just after the deletion.
    let script = "if [ $1 = update-ref ] && mkdir $TOP/once 2>/dev/null; then $GIT \"$@\" || exit; $GIT symbolic-ref HEAD refs/heads/agent/fix; exit; fi";
    it.owner.with_git(script).postern(&["prune"]).fails(1, "is checked out");
    assert_eq!(it.owner.id("HEAD"), it.agent.id("HEAD"));
}

#[test]
fn content_that_the_base_had_before_the_work_came_is_not_a_merge() {
    for is_seen_between in [true, false] {
        let it = OnTask::new();
        it.owner.commit("Try", &[("a", "30\n")]);
        it.owner.commit("Settle", &[("a", "20\n")]);
        let agent = if is_seen_between { it.agent.clone() } else { it.agent.later() };
        is_seen_between.then(|| it.task());
        agent.commit("Work", &[("a", "30\n")]);
        agent.git(&["push", "-q"]);
        assert_eq!(it.task()["state"], "open");
    }
}

#[test]
fn task_whose_base_has_gone_is_pruned_only_if_its_work_is_still_somewhere() {
    let it = merged_by(BY_HAND[1]);
    assert_eq!(it.task()["state"], "merged");
    it.owner.git(&["branch", "-m", "main", "develop"]);
    let prunable = || each(&it.own(&["prune", "--dry-run", "--json"]).json(), "name").len();
    assert_eq!(prunable(), 1);
    it.owner.git(&["reset", "-q", "--hard", "HEAD~"]);
    assert_eq!(prunable(), 0);
    it.owner.git(&["reset", "-q", "--hard", "ORIG_HEAD"]);

    it.send(&[("b", "b\n")], &[]);
    assert_eq!((&it.task()["state"], prunable()), (&json!("open"), 0));
    it.own(&["merge", "fix"]).fails(1, "postern task retarget fix");
    it.own(&["task", "retarget", "fix", "develop"]).ok();
    it.own(&["merge", "fix"]).ok();
    assert_eq!(it.owner.read("b"), "b\n");
}

#[test]
fn branch_that_is_made_again_after_pruning_is_a_new_task() {
    let it = merged_by(BY_HAND[1]);
    it.own(&["comment", "fix", "Meant for the first agent"]).ok();
    it.own(&["prune"]).ok();
    let other = it.share.agent();
    other.commit("Something else", &[("b", "b\n")]);
    let pushed = other.try_git(&["push", "origin", "HEAD:refs/heads/agent/fix"]).ok();
    assert!(!pushed.stderr.contains("first agent"), "{pushed}");
    assert_eq!([&it.task()["title"], &it.task()["state"]], ["Something else", "open"]);
}

#[test]
fn removal_after_a_squash_is_merged_however_the_squash_was_noticed() {
    let squash_again: &[&str] = &["merge", "fix", "--squash"];
    let cases = [
        (false, None, &["status"][..]),
        (true, None, &["commit", "-q", "--amend", "-m", "Reworded"]),
        (true, Some(squash_again), &["reset", "-q", "--hard", "HEAD~"]),
    ];
    for (is_noticed, postern, git) in cases {
        let it = merged_by(BY_HAND[1]);
        is_noticed.then(|| it.task());
        it.agent.git(&["rm", "-q", "a"]);
        it.send(&[], &[]);
        postern.map(|args| it.own(args).ok());
        it.owner.git(git);
        assert_eq!(it.own(&["prune", "--json"]).json(), json!([]));
        it.own(&["merge", "fix"]).ok();
        assert!(!it.owner.path.join("a").exists());
    }
}

#[test]
fn amend_that_leaves_out_squashed_work_reopens_the_task() {
    let it = merged_by(BY_HAND[1]);
    assert_eq!(it.task()["state"], "merged");
    it.agent.git(&["rm", "-q", "a"]);
    it.agent.git(&["commit", "-q", "--amend", "--no-edit"]);
    it.agent.git(&["push", "-qf"]);
    assert_eq!(it.task()["state"], "open");
}

#[test]
fn going_on_from_a_squash_does_not_bring_back_what_the_owner_reverted() {
    let it = merged_by(&[]);
    it.owner.commit("Try", &[("x", "x\n")]);
    it.agent.git(&["pull", "-q", "--no-rebase", "origin", "main"]);
    it.owner.git(&["revert", "--no-edit", "HEAD"]);
    it.own(&["merge", "fix", "--squash"]).ok();
    it.send(&[("c", "c\n")], &[]);
    assert!(it.own(&["diff", "fix"]).ok().stdout.contains("1 file changed"));
    it.own(&["merge", "fix"]).ok();
    assert_eq!([it.owner.path.join("c").exists(), it.owner.path.join("x").exists()], [true, false]);
}
