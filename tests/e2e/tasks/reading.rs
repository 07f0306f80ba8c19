//! `diff NAME`, and rewrites of an agent's own commits.

use serde_json::json;

use super::{FIX, OnTask, cart};

#[test]
fn diff_is_the_net_change_and_then_what_is_new() {
    let it = OnTask::new();
    it.send(&[("a", "draft\n"), ("gone", "g\n")], &[]);
    it.agent.git(&["rm", "-q", "gone"]);
    it.send(&[("a", "first\n")], &[]);
    it.owner.commit("Go on", &[("owner.txt", "o\n")]);
    insta::assert_snapshot!(it.own(&["diff", "agent/fix"]).steady(), @r"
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
    it.agent.git(&["pull", "-q", "--no-rebase", "origin", "main"]);
    it.send(&[("a", "first\nsecond\n")], &[]);
    it.own(&["diff", "fix", "--stat"]).ok();
    insta::assert_snapshot!(it.own(&["diff", "fix", "--new"]).steady(), @r"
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
    let it = OnTask::new();
    it.send(&[("cart.txt", &cart(&[(20, "from the agent")]))], &[]);
    let earlier = it.agent.id("HEAD");
    it.own(&["diff", "fix"]).ok();
    for number in 0..30 {
        it.owner
            .commit("Go on", &[("cart.txt", &cart(&[(18, &format!("from the owner {number}"))]))]);
    }
    it.rebase();
    for args in [&["diff", "2"][..], &["diff", "fix", "--new"]] {
        let shown = it.own(args).ok().stdout;
        assert!(
            shown.to_lowercase().contains("nothing changed") && !shown.contains("from the"),
            "{shown}"
        );
    }
    assert_eq!(it.owner.id("refs/postern/replaced/2"), earlier);
}

#[test]
fn rebase_that_also_changes_something_shows_it() {
    let it = OnTask::new();
    it.send(&[("a", "a\n")], &[]);
    it.own(&["diff", "fix"]).ok();
    it.owner.commit("Go on", &[("b", "from the owner\n")]);
    it.agent.write("a", "a\nslipped in\n");
    it.agent.git(&["commit", "-qa", "--amend", "--no-edit"]);
    it.rebase();
    for args in [&["diff", "2"][..], &["diff", "fix", "--new"]] {
        let shown = it.own(args).ok().stdout;
        assert!(shown.contains("+slipped in") && !shown.contains("from the owner"), "{shown}");
    }
}

#[test]
fn agent_may_amend_and_go_back_without_the_mirror_being_filled_again() {
    let it = OnTask::new();
    it.send(&[("a", "a\n")], &[]);
    let mirrors = || it.owner.run("ls", &[".git/postern/mirrors"], b"").ok().stdout;
    let (first, before) = (it.agent.id("HEAD"), mirrors());
    it.agent.git(&["commit", "-q", "--amend", "-m", "Reworded"]);
    it.agent.git(&["push", "-qf"]);
    it.agent.git(&["push", "-qf", "origin", &format!("{first}:{FIX}")]);
    assert_eq!((it.owner.id(FIX), mirrors()), (first, before));
    it.share.clone_with(&it.token, &[]).git(&["fsck", "--strict"]);
}

#[test]
fn rewrite_that_drops_anyone_elses_commit_is_held() {
    let it = OnTask::new();
    it.send(&[("a", "a\n")], &[]);
    let other = it.share.clone_with(&it.share.token, &["-b", FIX]);
    other.commit("Other work", &[("b", "b\n")]);
    other.git(&["push", "-q"]);
    it.agent.try_git(&["push", "-f"]).fails(1, "[rewrites]");
    it.agent
        .try_git(&["push", "-f", "origin", &format!("origin/main~:{FIX}")])
        .fails(1, "[rewrites]");
}

#[test]
fn commit_that_the_owner_took_off_a_task_is_still_held_when_it_returns() {
    let it = OnTask::new();
    it.send(&[("a", "a\n")], &[]);
    it.owner.git(&["branch", "-f", FIX, "main"]);
    it.agent.try_git(&["push"]).fails(1, "[returning_commits]");
}

#[test]
fn diff_shows_held_work_apart_and_a_script_that_git_calls_binary() {
    let it = OnTask::new();
    it.send(&[("run.sh", "#!/bin/sh\n#\0\necho hidden\n")], &[]);
    it.send_held(&[(".envrc", "guarded\n")], &[]);
    let shown = it.own(&["diff", "fix"]).ok().stdout;
    let (landed, held) = shown.split_once("Held, and not part of the task").unwrap();
    assert!(landed.contains("+echo hidden") && held.contains("+guarded"), "{shown}");
    it.send_held(&[(".envrc", "unread\n")], &[]);
    it.own(&["accept"]).fails(1, "haven't read");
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
    let it = OnTask::new();
    let catch_up = || it.tool("merge_base_branch", json!({}));
    let ahead = it.owner.commit("Go on", &[(".envrc", "the owner's own\n")]);
    assert_eq!(catch_up()["newHead"], ahead);
    it.agent.git(&["pull", "-q"]);
    it.send(&[("cart.txt", &cart(&[(20, "agent")]))], &[]);
    let ahead = it.owner.commit("Go on", &[("b", "b\n")]);
    let merge = catch_up()["newHead"].clone();
    assert_eq!(
        [it.owner.id("agent/fix^1"), it.owner.id("agent/fix^2")],
        [it.agent.id("HEAD"), ahead]
    );
    assert_eq!(catch_up()["newHead"], merge);
    it.owner.commit("Clash", &[("cart.txt", &cart(&[(20, "owner")]))]);
    let failure = it.tool_fails("conflict", "merge_base_branch", json!({}));
    assert_eq!(failure["paths"], json!(["cart.txt"]));
    assert_eq!(
        failure["hunks"],
        json!([{"path": "cart.txt", "yours": "agent\n", "theirs": "owner\n"}])
    );
    assert_eq!(it.told()["conflicts"], true);

    let unshared = OnTask::with("", &[]);
    unshared.tool_fails("not_found", "merge_base_branch", json!({}));
    assert_eq!(unshared.told().get("conflicts"), None);
}

#[test]
fn new_leaves_out_the_held_work_that_was_read_before() {
    let it = OnTask::with("", &["--review"]);
    it.send_held(&[("a", "first\n")], &[]);
    it.own(&["diff", "fix"]).ok();
    it.send_held(&[("b", "second\n")], &[]);
    let shown = it.own(&["diff", "fix", "--new"]).ok().stdout;
    assert!(shown.contains("+second") && !shown.contains("+first"), "{shown}");
    assert!(it.own(&["diff", "fix"]).ok().stdout.contains("+first"));
}
