//! What stops a run for its owner.

use super::Shop;
use super::model::KEY;
use crate::support::needs;

#[test]
fn agent_gets_only_so_many_turns_with_no_word_from_the_owner() {
    needs!(Bubblewrap, SystemPython);
    let shop = Shop::with("[run]\nmax_turns = 2\n[[check]]\nname = 'tests'\nrun = 'false'\n");
    let run = shop.start();
    let mut turn = shop.turn();
    turn.commit("a.txt", "work");
    turn.end("Done.");
    shop.work_on(shop.turn(), "b.txt");
    run.await_words("2 turns in a row");
    shop.model.assert_unasked();
    assert!(shop.own(&["status"]).ok().stdout.contains("small is stuck"));

    shop.comment("Try harder");
    shop.turn().has(1, "Try harder").has(1, "A check has failed");
}

#[test]
fn spent_budget_stops_the_run_until_it_is_raised() {
    needs!(Bubblewrap, SystemPython);
    let shop = Shop::with("[run]\nmax_tokens = 200\n");
    let run = shop.start();
    let mut turn = shop.turn();
    turn.commit("a.txt", "work");
    turn.start("true");
    run.ends_with(1, "a budget of 200 tokens ran out, with 220 used");
    shop.model.assert_unasked();
    assert_eq!(shop.task()["run"]["state"], "failed");
    assert_eq!(shop.sent("a.txt"), "work");
    let report = shop.own(&["report"]).ok().stdout;
    assert!(report.contains("its run is stuck") && report.contains("; 220 tokens"), "{report}");

    shop.spawn(&["run", "fix"]).ends_with(1, "max_tokens");
    shop.configure("[run]\nmax_tokens = 2000\n");
    let _run = shop.spawn(&["run", "fix"]);
    shop.turn().end("Done.");
    assert_eq!(shop.await_state("waiting")["run"]["tokens"]["input"], 300);
}

#[test]
fn refused_key_stops_the_run_and_the_task_is_told_again() {
    needs!(Bubblewrap, SystemPython);
    let shop = Shop::new();
    let run = shop.start();
    shop.model.next_request().answer(401, &format!("{KEY} is wrong"));
    run.await_words("has refused the key");
    assert!(!run.printed().contains(KEY));
    run.ends_with(1, "ANTHROPIC_API_KEY");
    assert!(shop.comments().is_empty());

    let repeated_as_typed = shop.start();
    shop.model.next_request().answer(401, "Wrong again");
    repeated_as_typed.ends_with(1, "ANTHROPIC_API_KEY");

    let _run = shop.spawn(&["run", "fix"]);
    shop.turn().has(1, "Round prices half up");
}

#[test]
fn turn_that_ended_because_the_model_failed_is_taken_again() {
    needs!(Bubblewrap, SystemPython);
    let shop = Shop::new();
    let _run = shop.start_with_work();
    shop.comment("Mind the tax");
    shop.turn().fail(529);
    let mut turn = shop.turn();
    turn.has(1, "Mind the tax");
    // As in a real conversation, the request that fails is the longest yet.
    turn.run("seq 2000");
    turn.fail(400);
    shop.turn().has(1, "Mind the tax");
    assert_eq!(shop.comments().len(), 2);
}

#[test]
fn turn_is_stopped_at_its_deadline() {
    needs!(Bubblewrap, SystemPython);
    let shop = Shop::with("[run]\nturn_timeout = '2s'\n");
    let run = shop.start();
    run.ends_with(1, "has lasted 2s");
    assert_eq!(shop.task()["needs"], "stuck_run");
    shop.own(&["run", "--all"]).fails(0, "no run or connection");
}

#[test]
fn agent_that_dies_is_started_again_with_its_feedback() {
    needs!(Bubblewrap, SystemPython);
    let shop = Shop::new();
    let _run = shop.start_with_work();
    shop.comment("Mind the tax");
    shop.turn().start("kill -9 $PPID");
    let turn = shop.turn();
    turn.has(1, "Mind the tax").has(1, "was cut off");
    assert_eq!(turn.opened_by, "session/load");
}

#[test]
fn agent_that_keeps_dying_is_given_up_with_its_last_words() {
    needs!(Bubblewrap, SystemPython);
    let shop = Shop::with("[agent.broken]\ncommand = ['sh', '-c', 'echo no licence >&2']\n");
    let run = shop.spawn(&["run", "fix", "Round prices", "--agent", "broken"]);
    run.ends_with(1, "3 times in a row");
    let status = shop.own(&["status"]).ok().stdout;
    assert!(status.contains("Tasks that need you") && status.contains("| no licence"), "{status}");
}

#[test]
fn broken_settings_pause_a_run_until_they_are_mended() {
    needs!(Bubblewrap, SystemPython);
    let shop = Shop::new();
    let run = shop.start_with_work();
    shop.configure("[run]\nmax_turn = 3\n");
    run.await_words("waits until the settings are mended");
    shop.comment("Mind the tax");
    shop.configure("");
    shop.turn().has(1, "Mind the tax");
}
