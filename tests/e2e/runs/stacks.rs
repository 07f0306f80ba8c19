//! Runs of a task that comes after another, and of one that is edited or dropped.

use serde_json::{Value, json};

use super::model::Turn;
use super::{FIX, Run, Shop};
use crate::support::{Repo, Share, needs};

/// The run is that of `fix`, which comes after `first`. The agent of `first` is a plain clone.
struct Stack {
    shop: Shop,
    first: Repo,
    _share: Share,
}

impl Stack {
    fn new() -> Self {
        let shop = Shop::new();
        let share = shop.owner.share(&[]);
        let added = shop.own(&["task", "add", "first", "Add the API", "--json"]).json();
        let first = share.clone_with(added["token"].as_str().unwrap(), &[]);
        Self { shop, first, _share: share }
    }

    fn start(&self) -> Run {
        self.shop.spawn(&["run", "fix", "Use the API", "--after", "first", "--agent", "small"])
    }

    fn finish_first(&self, text: &str) {
        self.first.commit("Add the API", &[("api.txt", text)]);
        self.first.git(&["push", "-qf", "-o", "ready"]);
    }

    fn start_with_work(&self) -> Run {
        self.finish_first("draft\n");
        let run = self.start();
        self.shop.work_on(self.shop.turn(), "user.txt");
        run
    }

    /// Has the agent run the commands of its prompt, and returns the task once the run waits.
    #[track_caller]
    fn rebase_as_told(&self, mut turn: Turn) -> Value {
        let prompt = turn.prompt.clone();
        let commands: Vec<&str> =
            prompt.split('`').filter(|part| part.starts_with("git ")).collect();
        turn.run(&commands.join(" && "));
        turn.end("Rebased.");
        self.shop.await_state("waiting")
    }
}

#[test]
fn run_waits_until_the_parent_is_ready_and_starts_from_its_work() {
    needs!(Bubblewrap, SystemPython);
    let stack = Stack::new();
    let shop = &stack.shop;
    shop.own(&["run", "fix", "Use the API", "--after", "first", "--agent", "small", "--detach"])
        .ok();
    stack.first.commit("Begin", &[("api.txt", "begun\n")]);
    stack.first.git(&["push", "-q"]);
    assert_eq!(shop.await_state("waiting")["needs"], Value::Null);
    shop.model.assert_unasked();

    stack.finish_first("draft\n");
    let mut turn = shop.turn();
    turn.has(1, "comes after the one on origin/agent/first").has(0, "What is new");
    assert_eq!(turn.run("cat api.txt"), "draft\n");
    let task = shop.work_on(turn, "user.txt");
    assert_eq!((&task["state"], &task["commits"]), (&json!("ready"), &json!(1)));
    let kinds: Vec<&Value> =
        task["events"].as_array().unwrap().iter().map(|event| &event["kind"]).collect();
    assert_eq!(kinds, ["landed", "ready"]);
}

#[test]
fn run_that_waits_can_be_stopped() {
    needs!(Bubblewrap, SystemPython);
    let stack = Stack::new();
    let run = stack.start();
    run.await_words("Waiting until first is ready.");
    stack.shop.own(&["stop", "fix"]).ok();
    run.ends_with(0, "The run has been stopped.");
}

#[test]
fn agent_is_woken_once_for_a_revision_and_once_for_a_squash() {
    needs!(Bubblewrap, SystemPython);
    let stack = Stack::new();
    let shop = &stack.shop;
    let run = stack.start_with_work();
    stack.first.git(&["reset", "-q", "--hard", "HEAD^"]);
    stack.finish_first("final\n");
    let turn = shop.turn();
    turn.has(1, "has been revised").has(1, "### ");
    let task = stack.rebase_as_told(turn);
    assert_eq!((&task["state"], &task["held"]), (&json!("ready"), &json!([])));
    assert_eq!(shop.sent("api.txt"), "final");

    shop.own(&["merge", "first", "--squash"]).ok();
    let turn = shop.turn();
    turn.has(1, "has been merged").has(1, "### ");
    stack.rebase_as_told(turn);
    assert_eq!(shop.owner.id(&format!("{FIX}^")), shop.owner.id("main"));
    shop.model.assert_unasked();
    shop.own(&["merge", "fix"]).ok();
    run.ends_with(0, "The task is merged");
}

#[test]
fn agent_is_not_woken_when_there_is_nothing_to_rebase() {
    needs!(Bubblewrap, SystemPython);
    let stack = Stack::new();
    let _run = stack.start_with_work();
    stack.shop.own(&["merge", "first"]).ok();
    stack.shop.assert_nothing_more_is_told();
}

#[test]
fn agent_is_not_woken_between_the_merges_of_one_command() {
    needs!(Bubblewrap, SystemPython);
    let stack = Stack::new();
    let shop = &stack.shop;
    shop.configure("[[check]]\nname = 'slow'\nsandbox = false\nrun = 'sleep 1'");
    let run = stack.start_with_work();
    shop.own(&["merge", "first", "fix", "--squash"]).ok();
    run.ends_with(0, "The task is merged");
    shop.model.assert_unasked();
}

#[test]
fn agent_of_a_dropped_parents_child_waits_for_the_owner_and_is_then_told_its_base() {
    needs!(Bubblewrap, SystemPython);
    let stack = Stack::new();
    let shop = &stack.shop;
    let _run = stack.start_with_work();
    shop.own(&["task", "close", "first", "--delete"]).ok();
    shop.own(&["task", "retarget", "fix", "main"]).ok();
    let mut turn = shop.turn();
    turn.has(1, "### ");
    let rebase =
        turn.prompt.split('`').find(|part| part.starts_with("git rebase")).unwrap().to_owned();
    turn.run(&rebase);
    turn.end("Rebased.");
    assert_eq!(shop.await_state("waiting")["state"], "ready");
    assert_eq!(shop.owner.git(&["diff", "--name-only", "main", FIX]), "user.txt");
}

#[test]
fn edit_wakes_the_agent() {
    needs!(Bubblewrap, SystemPython);
    let shop = Shop::new();
    let _run = shop.start_with_work();
    shop.own(&["task", "edit", "fix", "--title", "Round half even"]).ok();
    shop.turn().has(1, "The title is now: Round half even").has(1, "### ");
}

#[test]
fn dropping_a_task_in_the_middle_of_a_turn_ends_its_run_and_removes_its_clone() {
    needs!(Bubblewrap, SystemPython);
    let shop = Shop::new();
    let run = shop.start();
    let mut turn = shop.turn();
    turn.commit("a.txt", "unsent");
    shop.own(&["task", "close", "fix", "--delete"]).ok();
    run.ends_with(0, "The task is closed");
    assert_eq!(shop.owner.run("find", &[".git/postern", "-name", "a.txt"], b"").ok().stdout, "");
}

#[test]
fn owner_who_resolves_a_conflict_takes_it_over_from_the_agent() {
    needs!(Bubblewrap, SystemPython);
    let shop = Shop::new();
    let run = shop.start();
    shop.work_on(shop.turn(), "user.txt");
    shop.owner.commit("Mine", &[("user.txt", "mine\n")]);
    let turn = shop.turn();
    turn.has(1, "conflicts with its base");
    shop.own(&["merge", "fix", "--resolve"]).fails(1, "its agent has been stopped");
    run.ends_with(0, "The run has been stopped.");
    shop.owner.commit("Both", &[("user.txt", "both\n")]);
    assert!(shop.own(&["prune"]).ok().stdout.contains("Pruned fix"));
}

#[test]
fn agent_is_told_to_merge_where_a_rebase_would_rewrite_the_owners_commit() {
    needs!(Bubblewrap, SystemPython);
    let shop = Shop::new();
    let _run = shop.start();
    shop.work_on(shop.turn(), "user.txt");
    shop.owner.git(&["switch", "-q", FIX]);
    shop.owner.commit("A fix of mine", &[("mine.txt", "mine\n")]);
    shop.owner.git(&["switch", "-q", "main"]);
    shop.turn().end("Noted.");
    shop.await_state("waiting");
    shop.owner.commit("Mine", &[("user.txt", "mine\n")]);
    let mut turn = shop.turn();
    turn.has(1, "`git merge --no-edit origin/main`");
    turn.run("git merge --no-edit -X ours origin/main");
    turn.end("Merged.");
    assert_eq!(shop.await_state("waiting")["state"], "ready");
    shop.own(&["merge", "fix"]).ok();
}
