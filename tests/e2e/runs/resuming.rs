//! Stopping a run, and taking it up again.

use super::Shop;
use crate::support::{has_process, needs, wait_until};

#[test]
fn kill_in_a_turn_loses_neither_the_session_nor_work_nor_feedback() {
    needs!(Bubblewrap, SystemPython);
    let shop = Shop::new();
    let run = shop.start_with_work();
    shop.comment("Mind the tax");
    shop.turn().run("echo half >draft.txt; echo kept >~/notes");
    drop(run);
    assert_eq!(shop.task()["run"]["interrupted"], true);
    shop.own(&["comment", "fix", "And the tip"]).fails(0, "postern run fix");

    let _run = shop.spawn(&["run", "fix"]);
    let mut turn = shop.turn();
    assert_eq!(turn.opened_by, "session/load");
    turn.has(1, "Mind the tax").has(1, "And the tip").has(0, "Round prices");
    assert_eq!(turn.run("cat draft.txt ~/notes; rm draft.txt"), "half\nkept\n");
    turn.end("Done.");
    shop.assert_nothing_more_is_told();
}

#[test]
fn agent_that_cannot_load_its_session_is_given_the_whole_task() {
    needs!(Bubblewrap, SystemPython);
    let shop = Shop::with("env = { FORGETS = '1' }\n");
    let run = shop.start_with_work();
    shop.comment("Mind the tax");
    shop.work_on(shop.turn(), "b.txt");
    drop(run);

    shop.comment("And the tip");
    let _run = shop.spawn(&["run", "fix"]);
    let turn = shop.turn();
    assert_eq!(turn.opened_by, "session/new");
    turn.has(1, "Round prices half up").has(1, "I have written b.txt.");
    let (history, news) = turn.prompt.split_once("## What is new").unwrap();
    assert!(history.contains("Mind the tax") && !news.contains("Mind the tax"), "{}", turn.prompt);
    assert!(news.contains("And the tip"), "{news}");
}

#[test]
fn two_runs_of_one_task_cannot_overlap() {
    needs!(Bubblewrap, SystemPython);
    let shop = Shop::new();
    let _run = shop.start_with_work();
    shop.own(&["run", "fix"]).fails(1, "is running already");
    shop.own(&["run", "fix", "--detach"]).fails(1, "is running already");
    shop.own(&["run", "--all"]).fails(0, "no run or connection");
    shop.assert_nothing_more_is_told();
}

#[test]
fn detached_run_needs_no_terminal_and_stop_ends_all_of_it() {
    needs!(Bubblewrap, SystemPython);
    let shop = Shop::new();
    shop.own(&["run", "fix", "Round prices", "--agent", "small", "--detach"])
        .fails(0, "is running");
    let watch = shop.spawn(&["watch", "fix"]);
    let mark = format!("{}-sleeper", shop.owner.world.path().display());
    let mut turn = shop.turn();
    turn.run(&format!("setsid sh -c 'sleep 600; :' {mark} >/dev/null 2>&1 &"));
    wait_until(|| has_process(&mark));
    watch.await_words("$ setsid");

    shop.own(&["stop", "fix"]).ok();
    wait_until(|| !has_process(&mark));
    watch.ends_with(0, "small is stopped");
    shop.own(&["run", "--all"]).fails(0, "no run or connection");
}

#[test]
fn all_takes_up_from_any_folder_what_was_not_stopped_on_purpose() {
    needs!(Bubblewrap, SystemPython);
    let shop = Shop::new();
    let run = shop.start_with_work();
    shop.owner.world.signal(&run.process, "TERM");
    run.ends_with(0, "goes on from here");
    shop.comment("Mind the tax");
    shop.owner.world.postern(&["run", "--all"]).fails(0, "`postern run fix` has been taken up");
    shop.turn().has(1, "Mind the tax");
    shop.own(&["stop", "fix"]).ok();

    let run = shop.spawn(&["run", "fix"]);
    shop.turn();
    shop.owner.world.signal(&run.process, "INT");
    run.ends_with(0, "goes on from here");
    shop.owner.world.postern(&["run", "--all"]).fails(0, "no run or connection");
}

#[test]
fn service_brings_runs_back() {
    needs!(Bubblewrap, SystemPython);
    let shop = Shop::new();
    drop(shop.start_with_work());
    shop.comment("Mind the tax");
    let _service = shop.spawn(&["share", "--all", "--with-runs"]);
    shop.turn().has(1, "Mind the tax");
}

#[test]
fn new_task_of_the_same_name_has_nothing_of_the_old_ones() {
    needs!(Bubblewrap, SystemPython);
    let shop = Shop::new();
    let run = shop.start();
    let mut turn = shop.turn();
    turn.run("echo old >~/notes");
    shop.work_on(turn, "a.txt");
    shop.own(&["merge", "fix"]).ok();
    run.ends_with(0, "merged");
    shop.own(&["prune"]).ok();

    let _run = shop.start();
    let mut turn = shop.turn();
    assert_eq!(turn.opened_by, "session/new");
    turn.has(0, "I have written");
    turn.run("test ! -e ~/notes");
    assert_eq!(shop.task()["run"]["turns"], 1);
}

#[test]
fn locks_that_a_kill_has_left_in_the_clone_are_cleared() {
    needs!(Bubblewrap, SystemPython);
    let shop = Shop::new();
    let run = shop.start_with_work();
    shop.comment("More");
    shop.turn().run("cd .git; touch index.lock refs/heads/agent/fix.lock");
    drop(run);
    let _run = shop.spawn(&["run", "fix"]);
    assert_eq!(shop.work_on(shop.turn(), "b.txt")["state"], "ready");
    assert_eq!(shop.sent("b.txt"), "work");
}

#[test]
fn run_on_a_local_model_does_not_move_to_a_provider_for_lack_of_a_variable() {
    needs!(Bubblewrap, SystemPython);
    let mut shop = Shop::new();
    drop(shop.start_with_work());
    shop.owner.world = shop.owner.world.clone().without("ANTHROPIC_BASE_URL");
    shop.own(&["run", "fix"]).fails(2, "the task's model was at 127.0.0.1");
    shop.own(&["run", "--all"]).fails(1, "the task's model was at 127.0.0.1");
}
