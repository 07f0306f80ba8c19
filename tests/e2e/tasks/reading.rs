//! `diff NAME`, and rewrites of an agent's own commits.

use serde_json::json;

use super::{FIX, OnTask, cart};

#[test]
fn diff_is_the_net_change_and_then_what_is_new() {
    let work = OnTask::new();
    work.send(&[("a", "draft\n"), ("gone", "g\n")], &[]);
    work.agent.git(&["rm", "-q", "gone"]);
    work.send(&[("a", "first\n")], &[]);
    work.owner.commit("Go on", &[("owner.txt", "o\n")]);
    insta::assert_snapshot!(work.own(&["diff", "agent/fix"]).steady(), @r"
    --- stdout
    fix  open  Round prices half up
        agent fix, AGE; 2 commits, 1 file, +1 -0

    note: Its commits change 1 file that the net change doesn't show: gone. Only a squash keeps that out of the history of main.

    Against main:

     a | 1 +
     1 file changed, 1 insertion(+)

    diff --git a/a b/a
    new file mode 100644
    index 0000000..9c59e24
    --- /dev/null
    +++ b/a
    @@ -0,0 +1 @@
    +first
    --- exit 0
    ");
    work.agent.git(&["pull", "-q", "--no-rebase", "origin", "main"]);
    work.send(&[("a", "first\nsecond\n")], &[]);
    work.own(&["diff", "fix", "--stat"]).ok();
    insta::assert_snapshot!(work.own(&["diff", "fix", "--new"]).steady(), @r"
    --- stdout
    fix  open  Round prices half up
        agent fix, AGE; 4 commits, 1 file, +2 -0

    note: Its commits change 1 file that the net change doesn't show: gone. Only a squash keeps that out of the history of main.

    Since you read 3c196f6, leaving out what came from main:

     a | 1 +
     1 file changed, 1 insertion(+)

    diff --git a/a b/a
    index 9c59e24..66a52ee 100644
    --- a/a
    +++ b/a
    @@ -1 +1,2 @@
     first
    +second
    --- exit 0
    ");
}

#[test]
fn rebase_over_thirty_commits_lands_and_shows_that_nothing_changed() {
    let work = OnTask::new();
    work.send(&[("cart.txt", &cart(&[(20, "from the agent")]))], &[]);
    let earlier = work.agent.id("HEAD");
    work.own(&["diff", "fix"]).ok();
    for number in 0..30 {
        work.owner
            .commit("Go on", &[("cart.txt", &cart(&[(18, &format!("from the owner {number}"))]))]);
    }
    work.rebase();
    for args in [&["diff", "2"][..], &["diff", "fix", "--new"]] {
        let shown = work.own(args).ok().stdout;
        assert!(
            shown.to_lowercase().contains("nothing changed") && !shown.contains("from the"),
            "{shown}"
        );
    }
    assert_eq!(work.owner.id("refs/postern/replaced/2"), earlier);
}

#[test]
fn rebase_that_also_changes_something_shows_it() {
    let work = OnTask::new();
    work.send(&[("a", "a\n")], &[]);
    work.own(&["diff", "fix"]).ok();
    work.owner.commit("Go on", &[("b", "from the owner\n")]);
    work.agent.write("a", "a\nslipped in\n");
    work.agent.git(&["commit", "-qa", "--amend", "--no-edit"]);
    work.rebase();
    for args in [&["diff", "2"][..], &["diff", "fix", "--new"]] {
        let shown = work.own(args).ok().stdout;
        assert!(shown.contains("+slipped in") && !shown.contains("from the owner"), "{shown}");
    }
}

#[test]
fn agent_may_amend_and_go_back_without_the_mirror_being_filled_again() {
    let work = OnTask::new();
    work.send(&[("a", "a\n")], &[]);
    let mirrors = || work.owner.run("ls", &[".git/postern/mirrors"], b"").ok().stdout;
    let first = work.agent.id("HEAD");
    let before = mirrors();
    work.agent.git(&["commit", "-q", "--amend", "-m", "Reworded"]);
    work.agent.git(&["push", "-qf"]);
    work.agent.git(&["push", "-qf", "origin", &format!("{first}:{FIX}")]);
    assert_eq!((work.owner.id(FIX), mirrors()), (first, before));
    work.share.clone_with(&work.token, &[]).git(&["fsck", "--strict"]);
}

#[test]
fn rewrite_that_drops_anyone_elses_commit_is_held() {
    let work = OnTask::new();
    work.send(&[("a", "a\n")], &[]);
    let other = work.share.clone_with(&work.share.token, &["-b", FIX]);
    other.commit("Other work", &[("b", "b\n")]);
    other.git(&["push", "-q"]);
    work.agent.try_git(&["push", "-f"]).fails(1, "[rewrites]");
    work.agent
        .try_git(&["push", "-f", "origin", &format!("origin/main~:{FIX}")])
        .fails(1, "[rewrites]");
}

#[test]
fn commit_that_the_owner_took_off_a_task_is_still_held_when_it_returns() {
    let work = OnTask::new();
    work.send(&[("a", "a\n")], &[]);
    work.owner.git(&["branch", "-f", FIX, "main"]);
    work.agent.try_git(&["push"]).fails(1, "[returning_commits]");
}

#[test]
fn diff_shows_held_work_apart_and_a_script_that_git_calls_binary() {
    let work = OnTask::new();
    work.send(&[("run.sh", "#!/bin/sh\n#\0\necho hidden\n")], &[]);
    work.send_held(&[(".envrc", "guarded\n")], &[]);
    let shown = work.own(&["diff", "fix"]).ok().stdout;
    let (landed, held) = shown.split_once("Held, and not part of the task").unwrap();
    assert!(landed.contains("+echo hidden") && held.contains("+guarded"), "{shown}");
    work.send_held(&[(".envrc", "unread\n")], &[]);
    work.own(&["accept"]).fails(1, "haven't read");
}

#[test]
fn script_that_git_calls_binary_is_shown_between_files_of_text() {
    let task = OnTask::new();
    task.send(
        &[("a", "text\n"), ("run.sh", "#!/bin/sh\n#\0\necho hidden\n"), ("z", "@@ -1 +1 @@\n")],
        &[],
    );
    let shown = task.own(&["diff", "fix"]).ok().stdout;
    assert!(shown.contains("+echo hidden"), "{shown}");
}

#[test]
fn agent_with_no_shell_catches_up_with_a_shared_base() {
    let work = OnTask::new();
    let catch_up = || work.tool("merge_base_branch", json!({}));
    let ahead = work.owner.commit("Go on", &[(".envrc", "the owner's own\n")]);
    assert_eq!(catch_up()["newHead"], ahead);
    work.agent.git(&["pull", "-q"]);
    work.send(&[("cart.txt", &cart(&[(20, "agent")]))], &[]);
    let ahead = work.owner.commit("Go on", &[("b", "b\n")]);
    let merge = catch_up()["newHead"].clone();
    assert_eq!(
        [work.owner.id("agent/fix^1"), work.owner.id("agent/fix^2")],
        [work.agent.id("HEAD"), ahead]
    );
    assert_eq!(catch_up()["newHead"], merge);
    work.owner.commit("Clash", &[("cart.txt", &cart(&[(20, "owner")]))]);
    let failure = work.tool_fails("conflict", "merge_base_branch", json!({}));
    assert_eq!(failure["paths"], json!(["cart.txt"]));
    assert_eq!(
        failure["hunks"],
        json!([{"path": "cart.txt", "yours": "agent\n", "theirs": "owner\n"}])
    );
    assert_eq!(work.told()["conflicts"], true);

    let unshared = OnTask::with("", &[]);
    unshared.tool_fails("not_found", "merge_base_branch", json!({}));
    assert_eq!(unshared.told().get("conflicts"), None);
}

#[test]
fn new_leaves_out_the_held_work_that_was_read_before() {
    let work = OnTask::with("", &["--review"]);
    work.send_held(&[("a", "first\n")], &[]);
    work.own(&["diff", "fix"]).ok();
    work.send_held(&[("b", "second\n")], &[]);
    let shown = work.own(&["diff", "fix", "--new"]).ok().stdout;
    assert!(shown.contains("+second") && !shown.contains("+first"), "{shown}");
    assert!(work.own(&["diff", "fix"]).ok().stdout.contains("+first"));
}
