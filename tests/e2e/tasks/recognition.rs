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
    let work = OnTask::new();
    work.send(&[("cart.txt", &cart(&[(20, "draft")]))], &[]);
    work.send(&[("cart.txt", &cart(&[(20, "rounding")])), ("a", "a\n")], &[]);
    work.owner.commit("Go on", &[("cart.txt", &cart(&[(2, "owner")]))]);
    commands.iter().for_each(|command| drop(work.owner.git(command)));
    work
}

#[test]
fn merge_squash_or_rebase_is_recognised_after_the_same_lines_have_changed_again() {
    for commands in BY_HAND {
        let work = merged_by(commands);
        work.owner.commit("Polish", &[("cart.txt", &cart(&[(20, "polished")]))]);
        assert_eq!(work.told()["state"], "merged");
        work.send(&[("b", "b\n")], &[]);
        assert_eq!(work.told()["state"], "open");
    }
}

#[test]
fn task_is_not_merged_while_the_base_lacks_any_of_it_or_it_has_no_work() {
    assert_eq!(merged_by(&[&["cherry-pick", "agent/fix~"]]).task()["state"], "open");

    let work = merged_by(BY_HAND[1]);
    assert_eq!(work.task()["state"], "merged");
    work.owner.git(&["reset", "-q", "--hard", "HEAD~"]);
    assert_eq!(work.task()["state"], "open");

    let idle = OnTask::new();
    idle.owner.commit("Go on", &[("b", "b\n")]);
    idle.rebase();
    assert_eq!(idle.task()["state"], "open");
    assert_eq!(idle.own(&["prune", "--json"]).json(), json!([]));
}

#[test]
fn catching_up_after_a_squash_does_not_reopen_the_task() {
    let work = merged_by(BY_HAND[1]);
    work.tool("merge_base_branch", json!({}));
    let told = work.told();
    assert_eq!(told["state"], "merged");
    assert_eq!(each(&told["events"], "kind").iter().filter(|kind| **kind == "merged").count(), 1);
}

#[test]
fn deleting_a_merged_branch_is_no_rewind_and_its_agent_still_learns_of_the_merge() {
    for commands in BY_HAND {
        let work = merged_by(commands);
        work.owner.git(&["branch", "-D", FIX]);
        assert_eq!(work.own(&["status", "--json"]).json()["disturbed"], json!([]));
        assert_eq!(work.told()["state"], "merged");
        work.send(&[("b", "b\n")], &[]);
    }
    let unmerged = merged_by(&[&["branch", "-D", FIX]]);
    unmerged.agent.try_git(&["push"]).fails(1, "[returning_commits]");
}

#[test]
fn prune_takes_only_merged_tasks_that_are_not_in_use_and_frees_their_names() {
    let work = merged_by(BY_HAND[1]);
    work.own(&["comment", "fix", "Thanks"]).ok();
    add(&work.owner, "other");
    let branches = || work.owner.git(&["for-each-ref", "--format=%(refname:short)"]);
    let before = branches();
    assert_eq!(each(&work.own(&["prune", "--dry-run", "--json"]).json(), "token"), ["fix"]);
    work.owner.git(&["worktree", "add", "-q", "../second", FIX]);
    work.own(&["prune"]).fails(1, "is checked out");
    assert_eq!(branches(), before);

    work.owner.git(&["worktree", "remove", "../second"]);
    work.own(&["prune"]).ok();
    assert_eq!(branches(), format!("agent/other\n{BRANCH}\nmain"));
    assert_eq!(work.curl("GET", "", "").0, 401);
    assert_eq!(each(&work.task()["comments"], "text"), ["Thanks"]);
    add(&work.owner, "fix");
    assert_eq!((&work.task()["comments"], &work.task()["state"]), (&json!([]), &json!("open")));
}

#[test]
fn branch_that_the_owner_checks_out_as_it_is_being_pruned_comes_back() {
    let work = merged_by(BY_HAND[0]);
    // The last thing that `git switch` does is to write HEAD, which here comes just after the deletion.
    let script = "if [ $1 = update-ref ] && mkdir $TOP/once 2>/dev/null; then $GIT \"$@\" || exit; $GIT symbolic-ref HEAD refs/heads/agent/fix; exit; fi";
    work.owner.with_git(script).postern(&["prune"]).fails(1, "is checked out");
    assert_eq!(work.owner.id("HEAD"), work.agent.id("HEAD"));
}

#[test]
fn content_that_the_base_had_before_the_work_came_is_not_a_merge() {
    for is_seen_between in [true, false] {
        let work = OnTask::new();
        work.owner.commit("Try", &[("a", "30\n")]);
        work.owner.commit("Settle", &[("a", "20\n")]);
        let agent = if is_seen_between { work.agent.clone() } else { work.agent.later() };
        is_seen_between.then(|| work.task());
        agent.commit("Work", &[("a", "30\n")]);
        agent.git(&["push", "-q"]);
        assert_eq!(work.task()["state"], "open");
    }
}

#[test]
fn task_whose_base_has_gone_is_pruned_only_if_its_work_is_still_somewhere() {
    let work = merged_by(BY_HAND[1]);
    assert_eq!(work.task()["state"], "merged");
    work.owner.git(&["branch", "-m", "main", "develop"]);
    let prunable = || each(&work.own(&["prune", "--dry-run", "--json"]).json(), "name").len();
    assert_eq!(prunable(), 1);
    work.owner.git(&["reset", "-q", "--hard", "HEAD~"]);
    assert_eq!(prunable(), 0);
    work.owner.git(&["reset", "-q", "--hard", "ORIG_HEAD"]);

    work.send(&[("b", "b\n")], &[]);
    assert_eq!((&work.task()["state"], prunable()), (&json!("open"), 0));
    work.own(&["merge", "fix"]).fails(1, "postern task retarget fix");
    work.own(&["task", "retarget", "fix", "develop"]).ok();
    work.own(&["merge", "fix"]).ok();
    assert_eq!(work.owner.read("b"), "b\n");
}

#[test]
fn branch_that_is_made_again_after_pruning_is_a_new_task() {
    let work = merged_by(BY_HAND[1]);
    work.own(&["comment", "fix", "Meant for the first agent"]).ok();
    work.own(&["prune"]).ok();
    let other = work.share.agent();
    other.commit("Something else", &[("b", "b\n")]);
    let pushed = other.try_git(&["push", "origin", "HEAD:refs/heads/agent/fix"]).ok();
    assert!(!pushed.stderr.contains("first agent"), "{pushed}");
    assert_eq!([&work.task()["title"], &work.task()["state"]], ["Something else", "open"]);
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
        let work = merged_by(BY_HAND[1]);
        is_noticed.then(|| work.task());
        work.agent.git(&["rm", "-q", "a"]);
        work.send(&[], &[]);
        postern.map(|args| work.own(args).ok());
        work.owner.git(git);
        assert_eq!(work.own(&["prune", "--json"]).json(), json!([]));
        work.own(&["merge", "fix"]).ok();
        assert!(!work.owner.path.join("a").exists());
    }
}

#[test]
fn amend_that_leaves_out_squashed_work_reopens_the_task() {
    let work = merged_by(BY_HAND[1]);
    assert_eq!(work.task()["state"], "merged");
    work.agent.git(&["rm", "-q", "a"]);
    work.agent.git(&["commit", "-q", "--amend", "--no-edit"]);
    work.agent.git(&["push", "-qf"]);
    assert_eq!(work.task()["state"], "open");
}

#[test]
fn going_on_from_a_squash_does_not_bring_back_what_the_owner_reverted() {
    let work = merged_by(&[]);
    work.owner.commit("Try", &[("x", "x\n")]);
    work.agent.git(&["pull", "-q", "--no-rebase", "origin", "main"]);
    work.owner.git(&["revert", "--no-edit", "HEAD"]);
    work.own(&["merge", "fix", "--squash"]).ok();
    work.send(&[("c", "c\n")], &[]);
    assert!(work.own(&["diff", "fix"]).ok().stdout.contains("1 file changed"));
    work.own(&["merge", "fix"]).ok();
    assert_eq!(
        [work.owner.path.join("c").exists(), work.owner.path.join("x").exists()],
        [true, false]
    );
}
