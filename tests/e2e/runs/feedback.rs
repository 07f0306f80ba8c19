//! Each thing that an agent should hear of reaches it once.

use super::{FIX, Shop};
use crate::support::needs;

const WORKFLOW: &str = ".github/workflows/ci.yml";

#[test]
fn comment_comes_with_its_line_and_those_that_wait_are_joined() {
    needs!(Bubblewrap, SystemPython);
    let shop = Shop::new();
    let _run = shop.start_with_work();
    shop.own(&["comment", "fix", "--at", "cart.txt:2", "Not this line"]).ok();
    let turn = shop.turn();
    turn.has(1, "Not this line").has(1, "cart.txt").has(1, "two").has(0, "Round prices");

    shop.comment("Mind the tax");
    shop.comment("And the tip");
    turn.end("Mended.");
    let turn = shop.turn();
    turn.has(1, "Mind the tax").has(1, "And the tip").has(0, "Not this line");
    assert_ne!(shop.task()["state"], "ready");
    assert_eq!(shop.work_on(turn, "b.txt")["state"], "ready");
    shop.assert_nothing_more_is_told();
}

#[test]
fn no_prompt_holds_a_token() {
    needs!(Bubblewrap, SystemPython);
    let shop = Shop::new();
    let _run = shop.start_with_work();
    let token = format!("pstn_{}", "ab".repeat(24));
    shop.comment(&format!("Is {token} yours?"));
    shop.turn().has(1, "yours?").has(0, &token);
}

#[test]
fn hold_and_rejection_are_each_told_once() {
    needs!(Bubblewrap, SystemPython);
    let shop = Shop::new();
    let _run = shop.start();
    let mut turn = shop.turn();
    turn.commit(WORKFLOW, "on: push");
    turn.end("Done.");
    let turn = shop.turn();
    turn.has(1, "waits for the owner to accept it");
    turn.end("I meant that.");
    shop.await_state("waiting");

    shop.own(&["reject", "1", "--reason", "Leave CI alone"]).ok();
    let mut turn = shop.turn();
    turn.has(1, "Leave CI alone").has(1, "git reset --soft origin/agent/fix");
    turn.run("git reset --soft origin/agent/fix; git rm -qrf .github");
    assert_eq!(shop.work_on(turn, "a.txt")["state"], "ready");
    assert_eq!(shop.owner.git(&["diff", "--name-only", "main", FIX]), "a.txt");
    shop.assert_nothing_more_is_told();
}

#[test]
fn accepted_work_wakes_nobody_and_is_built_on() {
    needs!(Bubblewrap, SystemPython);
    let shop = Shop::new();
    let _run = shop.start();
    let mut turn = shop.turn();
    turn.commit(WORKFLOW, "on: push");
    turn.end("Done.");
    shop.turn().end("I meant that.");
    shop.await_state("waiting");
    shop.own(&["accept", "1"]).ok();

    shop.comment("More");
    let turn = shop.turn();
    turn.has(1, "### ");
    assert_eq!(shop.work_on(turn, "a.txt")["state"], "ready");
    assert_eq!(shop.sent(WORKFLOW), "on: push");
}

#[test]
fn owners_commit_is_told_once_and_is_in_the_clone() {
    needs!(Bubblewrap, SystemPython);
    let shop = Shop::new();
    let _run = shop.start_with_work();
    shop.owner.git(&["switch", "-q", FIX]);
    shop.owner.commit("Mine", &[("mine.txt", "the owner\n")]);
    let mut turn = shop.turn();
    turn.has(1, "has changed agent/fix by hand");
    assert_eq!(turn.run("cat mine.txt"), "the owner\n");
    turn.end("Noted.");
    shop.assert_nothing_more_is_told();
}

#[test]
fn undone_work_is_not_sent_again() {
    needs!(Bubblewrap, SystemPython);
    let shop = Shop::new();
    let _run = shop.start_with_work();
    shop.own(&["undo", "1"]).ok();
    let turn = shop.turn();
    turn.has(1, "Don't make that change again").has(1, "### ");
    shop.work_on(turn, "b.txt");
    assert_eq!(shop.owner.git(&["diff", "--name-only", "main", FIX]), "b.txt");
}

#[test]
fn conflict_is_told_once_and_its_command_works() {
    needs!(Bubblewrap, SystemPython);
    let shop = Shop::new();
    let _run = shop.start_with_work();
    shop.owner.commit("No conflict", &[("other.txt", "other\n")]);
    shop.owner.commit("Conflict", &[("a.txt", "the owner\n")]);
    let turn = shop.turn();
    turn.has(1, "conflicts with its base").has(1, "a.txt").has(1, "git rebase origin/main");
    turn.end("Which side should win?");
    shop.await_state("waiting");

    shop.owner.commit("The same conflict", &[("other.txt", "more\n")]);
    shop.comment("Both");
    let mut turn = shop.turn();
    turn.has(0, "conflicts with its base");
    turn.run("git fetch -q; ! git rebase origin/main; echo both >a.txt; git add a.txt");
    turn.run("git -c core.editor=true rebase --continue");
    turn.end("Resolved.");
    assert_eq!(shop.await_state("waiting")["state"], "ready");
    assert_eq!(shop.owner.id(&format!("{FIX}^")), shop.owner.id("main"));
}

#[test]
fn failed_check_goes_back_with_its_output_until_it_passes() {
    needs!(Bubblewrap, SystemPython);
    let shop = Shop::with("[[check]]\nname = 'tests'\nrun = 'cat mended.txt'\n");
    let _run = shop.start();
    let mut turn = shop.turn();
    turn.commit("a.txt", "work");
    turn.end("Done.");
    let turn = shop.turn();
    turn.has(1, "A check has failed").has(1, "mended.txt: No such file");
    let task = shop.work_on(turn, "mended.txt");
    assert_eq!(task["checks"][0]["state"], "passed");
    shop.assert_nothing_more_is_told();
}

#[test]
fn check_with_no_sandbox_is_never_started_and_keeps_its_output() {
    needs!(Bubblewrap, SystemPython);
    let shop =
        Shop::with("[[check]]\nname = 'tests'\nrun = 'echo private; false'\nsandbox = false\n");
    let _run = shop.start_with_work();
    assert_eq!(shop.task()["checks"][0]["state"], "not_run");
    shop.own(&["check", "fix"]).fails(1, "private");
    shop.turn().has(1, "A check has failed").has(0, "private");
}

#[test]
fn under_review_only_the_first_hold_costs_a_turn() {
    needs!(Bubblewrap, SystemPython);
    let shop = Shop::with("[policy]\nreview = true\n");
    let _run = shop.start();
    shop.turn().end_with_commit_of("a.txt");
    shop.turn().end("Noted.");
    shop.await_state("waiting");
    shop.comment("More");
    assert_eq!(shop.work_on(shop.turn(), "b.txt")["held"][0], 2);
    shop.assert_nothing_more_is_told();
}

#[test]
fn failure_is_not_told_again_when_only_the_base_has_moved() {
    needs!(Bubblewrap, SystemPython);
    let shop = Shop::with("[[check]]\nname = 'tests'\nrun = 'false'\n");
    let _run = shop.start();
    shop.turn().end_with_commit_of("a.txt");
    shop.turn().end("It fails on main too.");
    shop.await_state("waiting");
    shop.owner.commit("Unrelated", &[("other.txt", "other\n")]);
    shop.own(&["check", "fix"]).fails(1, "tests");
    shop.assert_nothing_more_is_told();
}
