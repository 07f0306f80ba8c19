//! What Postern does for an agent when its turn ends.

use super::{FIX, Shop};
use crate::support::needs;

#[test]
fn task_goes_from_one_command_to_its_merge() {
    needs!(Bubblewrap, SystemPython);
    let shop = Shop::new();
    let run = shop.spawn(&["run", "fix", "Round prices", "--body", "Half up.", "--agent", "small"]);
    let mut turn = shop.turn();
    turn.has(1, "Round prices").has(1, "Half up.").has(0, "pstn_");
    assert_eq!(shop.task()["run"]["state"], "working");
    turn.commit("a.txt", "rounded");
    turn.end("It rounds now.");

    let task = shop.await_state("waiting");
    assert_eq!(task["state"], "ready");
    assert_eq!(shop.sent("a.txt"), "rounded");
    assert_eq!(shop.comments(), ["It rounds now."]);
    assert_eq!(shop.owner.log()[0]["agent"], "fix");
    let status = shop.own(&["status"]).ok().stdout;
    assert!(status.contains("small is waiting for you; 1 turn; 220 tokens"), "{status}");
    assert!(!status.contains("Waiting for you."), "{status}");

    shop.own(&["merge", "fix", "--squash"]).ok();
    run.ends_with(0, "The task is merged");
    let record = shop.own(&["watch", "fix"]).ok().stdout;
    assert!(record.contains("$ mkdir") && record.contains("| It rounds now."), "{record}");
    let clones = shop.owner.path.join(".git/postern/clones");
    assert!(clones.exists());
    shop.own(&["prune"]).ok();
    assert!(!clones.exists());
}

#[test]
fn closing_the_task_ends_its_run_in_the_middle_of_a_turn() {
    needs!(Bubblewrap, SystemPython);
    let shop = Shop::new();
    let run = shop.start();
    shop.turn().start("sleep 600");
    shop.own(&["task", "close", "fix"]).ok();
    run.ends_with(0, "The task is closed");
}

#[test]
fn message_with_no_work_is_a_question_for_the_owner() {
    needs!(Bubblewrap, SystemPython);
    let shop = Shop::new();
    let _run = shop.start();
    shop.turn().end("Half up, or half even?");
    assert_ne!(shop.await_state("waiting")["state"], "ready");
    assert_eq!(shop.comments(), ["Half up, or half even?"]);
    assert!(shop.own(&["status"]).ok().stdout.contains("Tasks that need you"));
}

#[test]
fn uncommitted_changes_get_one_reminder() {
    needs!(Bubblewrap, SystemPython);
    let shop = Shop::new();
    let run = shop.start();
    let mut turn = shop.turn();
    turn.commit("a.txt", "work");
    turn.run("echo more >forgotten.txt");
    turn.end("Done.");

    let mut turn = shop.turn();
    turn.has(1, "forgotten.txt");
    assert_ne!(shop.task()["state"], "ready");
    turn.run("echo still >>forgotten.txt");
    turn.end("It is only a note.");
    assert_eq!(shop.await_state("waiting")["state"], "ready");
    run.await_words("has left this out of its commits");
    shop.assert_nothing_more_is_told();
}

#[test]
fn agent_may_push_by_itself_amend_or_work_on_another_branch() {
    needs!(Bubblewrap, SystemPython);
    let shop = Shop::new();
    let _run = shop.start();
    let mut turn = shop.turn();
    turn.commit("a.txt", "first");
    turn.run("git push -o ready");
    assert_eq!(shop.sent("a.txt"), "first");
    turn.run("echo amended >a.txt; git commit -qa --amend --no-edit");
    turn.end("Done.");
    shop.await_state("waiting");
    assert_eq!(shop.sent("a.txt"), "amended");
    assert_eq!(shop.owner.git(&["rev-list", "--count", &format!("main..{FIX}")]), "1");

    shop.comment("More");
    let mut turn = shop.turn();
    turn.run("git switch -qc my-own");
    assert_eq!(shop.work_on(turn, "b.txt")["state"], "ready");
    assert_eq!(shop.sent("b.txt"), "work");
    shop.assert_nothing_more_is_told();
}

#[test]
fn agents_words_stay_text_on_the_terminal() {
    needs!(Bubblewrap, SystemPython);
    let shop = Shop::new();
    let run = shop.start();
    let mut turn = shop.turn();
    turn.run(": \u{1b}[2J");
    turn.end("\u{1b}]0;title\u{7}Done.\nWaiting for you.");
    shop.await_state("waiting");
    for shown in [run.printed(), shop.own(&["status"]).ok().stdout] {
        assert!(!shown.contains(['\u{1b}', '\u{7}']), "{shown:?}");
    }
    assert!(run.printed().contains("| Waiting for you."), "{}", run.printed());
}

#[test]
fn lock_of_the_owners_holds_up_the_push_and_costs_no_turn() {
    needs!(Bubblewrap, SystemPython);
    let shop = Shop::new();
    let run = shop.start();
    let mut turn = shop.turn();
    turn.commit("a.txt", "work");
    shop.owner.write(".git/refs/heads/agent/fix.lock", "");
    turn.end("Done.");
    run.await_words("fix.lock exists");
    assert_eq!(shop.await_state("waiting")["needs"], "stuck_run");

    std::fs::remove_file(shop.owner.path.join(".git/refs/heads/agent/fix.lock")).unwrap();
    run.await_words("ready for review");
    assert_eq!(shop.comments(), ["Done."]);
    shop.assert_nothing_more_is_told();
}

#[test]
fn stray_commit_stash_or_unfinished_rebase_gets_a_reminder_and_then_a_remark() {
    needs!(Bubblewrap, SystemPython);
    for (command, words) in [
        (
            "git switch -qc other origin/main; git commit -q --allow-empty -m Stray",
            "not on agent/fix",
        ),
        ("echo more >>a.txt; git stash -q", "Stashed"),
        ("git rebase -q --exec false origin/main || :", "A rebase is under way"),
    ] {
        let shop = Shop::new();
        let _run = shop.start_with_work();
        shop.comment("More");
        let mut turn = shop.turn();
        turn.run(command);
        turn.end("Done.");
        let turn = shop.turn();
        turn.has(1, words);
        turn.end("It can stay.");
        shop.await_state("waiting");
        assert!(shop.comments().pop().unwrap().contains("has left work out of its commits"));
    }
}

#[test]
fn push_that_fails_is_told_once_and_then_left_to_the_owner() {
    needs!(Bubblewrap, SystemPython);
    let shop = Shop::new();
    let _run = shop.start();
    let mut turn = shop.turn();
    turn.run(
        "mkdir -p .git/hooks; printf '#!/bin/sh\\necho lint failed; false' >.git/hooks/pre-push",
    );
    turn.run("chmod +x .git/hooks/pre-push");
    turn.end_with_commit_of("a.txt");
    let turn = shop.turn();
    turn.has(1, "lint failed");
    turn.end("I can't mend that.");
    assert_eq!(shop.await_state("waiting")["needs"], "question");
    assert!(shop.comments().pop().unwrap().contains("could not be pushed"));
    shop.model.assert_unasked();
}

#[test]
fn prune_keeps_a_clone_whose_work_a_merge_has_cut_off() {
    needs!(Bubblewrap, SystemPython);
    for (command, is_kept) in [("echo half >draft.txt", true), ("true", false)] {
        let shop = Shop::new();
        let run = shop.start_with_work();
        shop.comment("More");
        shop.turn().run(command);
        shop.own(&["merge", "fix"]).fails(0, "had not finished");
        run.ends_with(0, "merged");
        assert_eq!(shop.own(&["prune"]).ok().stderr.contains("never arrived"), is_kept);
        if is_kept {
            let kept = shop.own(&["shell", "fix", "--", "cat", "draft.txt"]);
            assert_eq!(kept.ok().stdout, "half\n");
            shop.own(&["prune", "--discard"]).ok();
        }
        assert!(!shop.owner.path.join(".git/postern/clones").exists());
    }
}
