//! `postern merge` (invariant 10).

use serde_json::json;

use super::{FIX, OnTask, cart};

/// The agent has sent two commits, and the owner has made one since the task began.
fn diverged() -> OnTask {
    let work = OnTask::new();
    work.agent.commit("Round", &[("cart.txt", &cart(&[(20, "rounding")]))]);
    work.send(&[("a", "a\n")], &[]);
    work.owner.commit("Go on", &[("cart.txt", &cart(&[(2, "owner")]))]);
    work
}

#[test]
fn each_method_keeps_uncommitted_work_runs_no_hook_and_names_the_right_people() {
    let methods: [(&[&str], &str); 3] = [
        (&[], "Owner Owner Merge agent/fix: Round prices half up\nOwner Owner Go on"),
        (&["--squash"], "Agent Owner Round prices half up\nOwner Owner Go on"),
        (&["--rebase"], "Agent Owner Work\nAgent Owner Round"),
    ];
    for (flags, log) in methods {
        let work = diverged();
        let owner = &work.owner;
        for hook in
            ["pre-merge-commit", "commit-msg", "post-merge", "post-commit", "reference-transaction"]
        {
            owner.write_script(&format!(".git/hooks/{hook}"), "touch ~/hooked");
        }
        owner.write("README.md", "staged\n");
        owner.git(&["add", "README.md"]);
        owner.write("stock.txt", "unsaved\n");
        work.own(&[&["merge", "fix"], flags].concat()).ok();
        assert_eq!(owner.git(&["log", "-2", "--first-parent", "--format=%an %cn %s"]), log);
        assert_eq!(owner.read("cart.txt"), cart(&[(2, "owner"), (20, "rounding")]));
        assert_eq!(owner.status(), "M  README.md\n M stock.txt");
        assert!(!owner.world.path().join("home/hooked").exists());
        assert_eq!(work.told()["state"], "merged");
        assert!(work.own(&["merge", "fix"]).ok().stdout.contains("already"));
        owner.git(&["fsck", "--strict"]);
    }
}

#[test]
fn merge_is_a_fast_forward_where_it_can_be_and_needs_no_checkout() {
    let work = OnTask::new();
    work.own(&["merge", "fix"]).fails(1, "has nothing that main lacks");
    work.send(&[("a", "a\n")], &[]);
    work.owner.git(&["switch", "-qc", "elsewhere"]);
    work.own(&["merge", "fix"]).ok();
    assert_eq!(work.owner.id("main"), work.agent.id("HEAD"));
    assert!(!work.owner.path.join("a").exists());
}

#[test]
fn conflict_or_work_in_the_way_changes_nothing_even_with_force() {
    let work = diverged();
    work.owner.write("a", "untracked\n");
    work.own(&["merge", "fix", "--force"]).fails(1, "untracked or ignored file");
    let before = work.owner.commit("Clash", &[("cart.txt", &cart(&[(20, "owner")]))]);
    for method in ["--force", "--squash", "--rebase"] {
        work.own(&["merge", "fix", method]).fails(1, "fix conflicts with main in cart.txt");
    }
    assert_eq!((work.owner.id("main"), work.owner.read("a")), (before, "untracked\n".to_owned()));
}

#[test]
fn merge_takes_nothing_that_an_agent_did_after_the_last_look() {
    let looks: [&[&str]; 3] = [&["diff", "fix"], &["diff", "fix", "--stat"], &["diff", "1"]];
    for look in looks {
        let work = diverged();
        work.own(look).ok();
        work.send(&[("b", "unread\n")], &[]);
        work.own(&["merge", "fix"]).fails(1, "postern diff fix --new");
        work.own(&["diff", "fix", "--new"]).ok();
        work.agent.git(&["push", "-qf", "origin", &format!("HEAD~2:{FIX}")]);
        work.own(&["merge", "fix"]).fails(1, "has changed since you last looked");
        work.own(&["merge", "fix", "--force"]).ok();
    }
}

#[test]
fn owners_own_decisions_are_not_unread_commits() {
    let work = diverged();
    work.send(&[("b", "b\n")], &[]);
    work.send_held(&[(".envrc", "x\n")], &[]);
    for command in [&["diff", "fix"][..], &["undo", "2"], &["accept"], &["merge", "fix"]] {
        work.own(command).ok();
    }
}

#[test]
fn squash_message_comes_from_the_task_and_can_be_edited() {
    let work = diverged();
    let mut owner = work.owner.clone();
    owner.world = owner.world.with("GIT_EDITOR", "cp /dev/null");
    owner.postern(&["merge", "fix", "--squash", "--edit"]).fails(1, "message is empty");
    owner.write_script("../editor", "{ echo '# Prices'; cat \"$1\"; } > ~/new && mv ~/new \"$1\"");
    owner.world = owner.world.with("GIT_EDITOR", "../editor");
    owner.postern(&["merge", "fix", "--squash", "--edit"]).ok();
    assert_eq!(
        owner.git(&["log", "-1", "--format=%B"]),
        "# Prices\nRound prices half up\n\n* Round\n* Work"
    );
}

#[test]
fn push_while_the_message_is_being_edited_stops_the_merge_and_keeps_the_message() {
    let work = diverged();
    work.agent.commit("Late", &[("late", "l\n")]);
    let mut owner = work.owner.clone();
    owner.world = owner
        .world
        .with("GIT_EDITOR", format!("git -C {} push -q; true", work.agent.path.display()));
    owner.postern(&["merge", "fix", "--squash", "--edit"]).fails(1, "Your message is kept");
    assert_eq!(work.task()["state"], "open");
}

#[test]
fn commits_are_signed_as_the_owners_configuration_says() {
    for method in ["--no-edit", "--squash", "--rebase"] {
        let work = diverged();
        let before = work.owner.id("main");
        work.owner.git(&["config", "commit.gpgSign", "yes"]);
        work.owner.git(&["config", "gpg.program", "false"]);
        work.own(&["merge", "fix", method]).fails(1, "sign");
        assert_eq!(work.owner.id("main"), before);
        let signer =
            "cat >/dev/null; printf '\\n[GNUPG:] SIG_CREATED \\n' >&2; echo \"$SIGNER_KEY\"";
        work.owner.write_script("../signer", signer);
        work.owner.git(&["config", "gpg.program", "../signer"]);
        let mut owner = work.owner.clone();
        owner.world = owner.world.with("SIGNER_KEY", "by the owner");
        owner.postern(&["merge", "fix", method]).ok();
        assert!(owner.git(&["cat-file", "commit", "main"]).contains("gpgsig by the owner"));
    }
}

#[test]
fn rebase_stops_where_it_would_lose_what_a_merge_commit_did() {
    let work = diverged();
    work.agent.git(&["pull", "-q", "--no-rebase", "--no-commit", "origin", "main"]);
    work.send(&[("only-in-the-merge", "m\n")], &[]);
    work.own(&["merge", "fix", "--rebase"]).fails(1, "a rebase would lose");
}

#[test]
fn look_at_a_summary_or_a_later_submission_does_not_cover_what_was_skipped() {
    let work = diverged();
    work.own(&["diff", "fix"]).ok();
    work.send(&[("b", "skipped\n")], &[]);
    work.send(&[("c", "harmless\n")], &[]);
    for look in [&["diff", "3"][..], &["diff", "fix", "--stat"], &["diff", "2"]] {
        work.own(look).ok();
        work.own(&["merge", "fix"]).fails(1, "has changed since you last looked");
    }
    work.own(&["diff", "3"]).ok();
    work.own(&["merge", "fix"]).ok();
}

#[test]
fn accept_takes_nothing_that_came_after_a_look_at_the_task() {
    let work = diverged();
    work.own(&["diff", "fix"]).ok();
    work.send_held(&[(".envrc", "x\n")], &[]);
    work.own(&["accept"]).fails(1, "you read agent/fix, but this would accept submission 2");
    work.own(&["diff", "fix", "--new"]).ok();
    work.own(&["accept"]).ok();
    assert!(work.own(&["diff", "fix", "--new"]).ok().stdout.contains("Nothing changed"));
}

#[test]
fn task_with_held_work_is_not_done_when_the_rest_is_merged() {
    let work = diverged();
    work.send_held(&[(".envrc", "x\n")], &["-o", "ready"]);
    work.own(&["merge", "fix", "--squash"]).fails(0, "submission 2 is held");
    assert_eq!(work.told()["state"], "ready");
    work.own(&["accept"]).ok();
    work.own(&["merge", "fix", "--squash"]).ok();
    assert_eq!(work.told()["state"], "merged");
}

#[test]
fn work_that_goes_on_from_a_squash_is_merged_from_there_removals_included() {
    for (method, catches_up) in
        [("--no-edit", false), ("--squash", false), ("--rebase", false), ("--squash", true)]
    {
        let work = diverged();
        work.own(&["merge", "fix", "--squash"]).ok();
        work.agent.git(&["rm", "-q", "a"]);
        work.send(&[], &[]);
        assert_eq!(work.task()["state"], "open");
        work.send(&[("cart.txt", &cart(&[(20, "rounding once")]))], &[]);
        let task = work.task();
        assert_eq!((&task["commits"], &task["conflicts"]), (&json!(2), &json!(false)));
        if catches_up {
            work.tool("merge_base_branch", json!({}));
        }
        assert!(work.own(&["diff", "fix"]).ok().stdout.contains("-rounding\n+rounding once\n"));
        work.own(&["merge", "fix", method]).ok();
        assert_eq!(work.owner.read("cart.txt"), cart(&[(2, "owner"), (20, "rounding once")]));
        assert!(!work.owner.path.join("a").exists());
    }
}
