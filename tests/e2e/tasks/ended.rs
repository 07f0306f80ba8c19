//! Tasks that are over: dropping one, reading one that has been pruned, and undoing a merge.

use serde_json::json;

use super::{FIX, OnTask, WAYS_TO_MERGE, cart, each, has};

fn ways_to_merge() -> impl Iterator<Item = &'static str> {
    WAYS_TO_MERGE.into_iter().chain(["git reset --hard HEAD^ && git merge --ff-only agent/fix"])
}

/// `fix` has two commits and has been merged. The owner has committed before and after that.
fn merged_by(way: &str) -> OnTask {
    let scene = OnTask::new();
    scene.send(&[("first.txt", "the first\n")], &[]);
    scene.send(&[("cart.txt", &cart(&[(3, "the second")]))], &[]);
    scene.owner.commit("Before", &[("before.txt", "the owner's\n")]);
    scene.type_in_shell(way);
    scene.owner.commit("After", &[("cart.txt", &cart(&[(3, "the second"), (20, "the owner's")]))]);
    scene
}

#[test]
fn dropping_takes_all_of_the_task_and_says_how_to_get_its_commits_back() {
    let scene = OnTask::new();
    scene.send(&[("a", "landed\n")], &[]);
    scene.send_held(&[(".envrc", "held\n")], &[]);
    let printed =
        scene.own(&["task", "close", "fix", "--delete", "--reason", "Not now"]).ok().stdout;
    assert_eq!(scene.owner.git(&["for-each-ref", "refs/heads/agent/fix", "refs/postern"]), "");
    scene.agent.try_git(&["fetch"]).fails(128, "was closed");
    assert_eq!(scene.own(&["status", "--json"]).json()["needsYou"], 0);
    assert_eq!(scene.owner.log()[0]["reason"], "Not now");
    assert!(scene.own(&["diff", "fix"]).ok().stdout.contains("+landed"));

    for command in printed.lines().filter(|line| line.starts_with("  git ")) {
        scene.owner.run("sh", &["-c", command], b"").ok();
    }
    assert!(has(&scene.owner, "dropped-fix:a") && has(&scene.owner, "dropped-fix-2:.envrc"));
    scene.own(&["task", "add", "fix", "Try again"]).ok();
}

#[test]
fn nothing_is_dropped_while_the_branch_is_in_use_or_is_the_owners() {
    let scene = OnTask::new();
    scene.send_held(&[(".envrc", "held\n")], &[]);
    scene.owner.git(&["switch", "-q", FIX]);
    scene.own(&["task", "close", "fix", "--delete"]).fails(1, "is checked out");
    assert_eq!((scene.state_of("fix"), scene.task()["held"].take()), (json!("open"), json!([1])));
    scene.own(&["task", "close", "work", "--delete"]).fails(1, "can't be deleted");
    assert!(has(&scene.owner, "agent/work"));
}

#[test]
fn dropped_task_whose_commits_git_has_collected_still_has_its_conversation() {
    let scene = OnTask::new();
    scene.send(&[("a", "landed\n")], &[]);
    scene.own(&["comment", "fix", "--at", "a:1", "Why?"]).ok();
    scene.own(&["task", "close", "fix", "--delete"]).ok();
    scene.collect_garbage();
    scene.own(&["diff", "fix"]).fails(1, "Git no longer has its commits");
    assert_eq!(each(&scene.task()["comments"], "text"), ["Why?"]);
    scene.own(&["task", "reopen", "fix"]).fails(1, "cleared away");
}

#[test]
fn pruned_task_is_read_as_it_was_merged_whatever_git_collects() {
    for way in ways_to_merge() {
        let scene = merged_by(way);
        scene.own(&["prune"]).ok();
        for _ in 0..2 {
            let diff = scene.own(&["diff", "fix"]).ok().stdout;
            assert!(diff.contains("+the first") && diff.contains("+the second"), "{way}: {diff}");
            assert!(!diff.contains("the owner's"), "{way}: {diff}");
            scene.collect_garbage();
        }
        let task = scene.task();
        assert_eq!(
            (&task["state"], &task["pruned"], &task["commits"]),
            (&json!("merged"), &json!(true), &json!(2)),
            "{way}"
        );
        assert_eq!(task["size"], json!({"files": 2, "additions": 2, "deletions": 1}), "{way}");
    }
}

#[test]
fn list_of_all_has_pruned_tasks_even_once_their_names_are_used_again() {
    let scene = merged_by("postern merge fix --squash");
    scene.own(&["prune"]).ok();
    scene.own(&["task", "add", "fix", "Another"]).ok();
    assert_eq!(each(&scene.own(&["task", "list", "--json"]).json(), "name"), ["fix", "work"]);
    let all = scene.own(&["task", "list", "--all", "--json"]).json();
    assert_eq!(each(&all, "title"), ["Round prices half up", "Another", "agent/work"]);
    assert_eq!(each(&all, "state"), ["merged", "open", "open"]);
    assert!(scene.own(&["report"]).ok().stdout.contains("2 files, +2 -1"));
}

#[test]
fn undo_reverts_the_merge_and_nothing_else_and_the_task_can_be_merged_again() {
    for way in ways_to_merge() {
        let scene = merged_by(way);
        let before = scene.owner.id("main");
        let undone = scene.own(&["undo", "fix", "--reason", "It broke", "--json"]).json();
        assert_eq!((&undone["state"], &undone["old"]), (&json!("open"), &json!(before)), "{way}");
        assert_eq!(
            scene.owner.git(&["diff", "--name-status", "main^", "main"]),
            "M\tcart.txt\nD\tfirst.txt",
            "{way}"
        );
        assert_eq!(scene.owner.read("cart.txt"), cart(&[(20, "the owner's")]), "{way}");
        scene.own(&["undo", "fix"]).fails(1, "no merge to undo");

        scene.own(&["diff", "fix"]).ok();
        scene.own(&["merge", "fix", "--squash"]).ok();
        assert_eq!(scene.owner.id("main:"), scene.owner.id(&format!("{before}:")), "{way}");
    }
}

#[test]
fn undo_of_a_pruned_task_closes_it() {
    let scene = merged_by("postern merge fix --rebase");
    scene.own(&["prune"]).ok();
    scene.collect_garbage();
    scene.own(&["undo", "fix"]).ok();
    assert!(!has(&scene.owner, "main:first.txt"));
    assert_eq!(scene.state_of("fix"), "closed");
    assert!(scene.own(&["diff", "fix"]).ok().stdout.contains("+the first"));
}

#[test]
fn undo_that_conflicts_or_meets_uncommitted_work_changes_nothing() {
    let scene = merged_by("postern merge fix");
    scene.owner.write("first.txt", "uncommitted\n");
    scene.own(&["undo", "fix"]).fails(1, "uncommitted changes");
    let tip = scene.owner.commit("Build on it", &[("first.txt", "built on\n")]);
    scene.own(&["undo", "fix"]).fails(1, "conflicts with later work on main in first.txt");
    assert_eq!((scene.owner.id("main"), scene.state_of("fix")), (tip, json!("merged")));
}

#[test]
fn merged_task_shows_its_change_before_it_is_pruned_too() {
    let scene = OnTask::new();
    scene.send(&[("new.txt", "of the task\n")], &[]);
    scene.own(&["merge", "fix"]).ok();
    let diff = scene.own(&["diff", "fix"]).ok().stdout;
    assert!(diff.contains("As it was merged into main") && diff.contains("+of the task"), "{diff}");
}

#[test]
fn undo_leaves_what_the_owner_brought_onto_the_branch_before_a_fast_forward() {
    for way in ["git merge --no-edit main", "git rebase main"] {
        let scene = OnTask::new();
        scene.send(&[("new.txt", "of the task\n")], &["-o", "ready"]);
        scene.owner.commit("Meanwhile", &[("other.txt", "other\n")]);
        let script = format!("git switch {FIX} && {way} && git switch main && git merge {FIX}");
        scene.type_in_shell(&script);
        assert_eq!(scene.state_of("fix"), "merged", "{way}");
        scene.own(&["undo", "fix"]).ok();
        assert!(has(&scene.owner, "main:other.txt") && !has(&scene.owner, "main:new.txt"), "{way}");
        assert_eq!(scene.state_of("fix"), "open", "{way}");
    }
}

#[test]
fn submission_that_was_undone_before_the_merge_is_no_loss() {
    for way in ["postern merge fix", "git merge agent/fix"] {
        let scene = OnTask::new();
        scene.send(&[("good.txt", "good\n")], &[]);
        scene.send(&[("bad.txt", "bad\n")], &[]);
        scene.own(&["undo", "fix"]).ok();
        scene.type_in_shell(way);
        assert_eq!(scene.state_of("fix"), "merged", "{way}");
        scene.owner.commit("Later", &[("later.txt", "later\n")]);
        assert_eq!(scene.state_of("fix"), "merged", "{way}");
    }
}

#[test]
fn merge_answers_a_request_for_review_but_no_question() {
    let scene = OnTask::new();
    scene.send(&[("a.txt", "a\n")], &["-o", "ready", "-o", "comment=It is done"]);
    scene.own(&["merge", "fix"]).ok();
    let needs = || scene.own(&["task", "list", "--json"]).json()[0]["needs"].take();
    assert_eq!(needs(), json!(null));
    scene.tool("update_task", json!({"comment": "Did you see the risk?"}));
    assert_eq!(needs(), "question");
}
