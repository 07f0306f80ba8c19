//! What the owner does to a task's branch with Git is never undone by its run.

use super::{FIX, Shop};
use crate::support::needs;

impl Shop {
    /// Runs a script with the task's branch checked out, and only then moves the branch, in one step.
    #[track_caller]
    fn change_branch(&self, script: &str) {
        let script = format!(
            "git switch -q --detach {FIX}; {script}; git branch -f {FIX}; git switch -q main"
        );
        self.owner.run("sh", &["-ec", &script], b"").ok();
    }

    fn files_of_task(&self) -> String {
        self.owner.git(&["diff", "--name-only", &format!("main...{FIX}")]).replace('\n', " ")
    }
}

#[test]
fn owners_commit_in_the_middle_of_a_turn_is_never_overwritten() {
    needs!(Bubblewrap, SystemPython);
    let shop = Shop::new();
    let _run = shop.start_with_work();
    shop.comment("More");
    let mut turn = shop.turn();
    turn.commit("b.txt", "the agent");
    shop.owner.git(&["switch", "-q", FIX]);
    let owners = shop.owner.commit("Mine", &[("c.txt", "the owner\n")]);
    shop.owner.git(&["switch", "-q", "main"]);
    turn.end("Done.");

    shop.turn().has(1, "has changed agent/fix by hand");
    assert_eq!(shop.owner.id(&format!("{FIX}^")), owners);
    assert_eq!(shop.sent("b.txt"), "the agent");
}

#[test]
fn amend_or_reset_of_what_the_agent_pushed_by_itself_stands() {
    needs!(Bubblewrap, SystemPython);
    for (change, files) in [
        ("git rm -q bad.txt; git commit -q --amend --no-edit", "a.txt b.txt good.txt"),
        ("git reset -q --hard HEAD^", "a.txt b.txt"),
    ] {
        let shop = Shop::new();
        let _run = shop.start_with_work();
        shop.comment("More");
        let mut turn = shop.turn();
        turn.run("touch good.txt; echo bad >bad.txt; git add .; git commit -qm Both; git push -q");
        shop.change_branch(change);
        turn.end_with_commit_of("b.txt");
        shop.turn().has(1, "by hand").has(1, "### ");
        assert_eq!(shop.files_of_task(), files, "{change}");
        assert_eq!(shop.task()["held"], serde_json::json!([]));
    }
}

#[test]
fn reset_of_accepted_work_reaches_the_clone() {
    needs!(Bubblewrap, SystemPython);
    let shop = Shop::new();
    let _run = shop.start();
    let mut turn = shop.turn();
    turn.commit("a.txt", "work");
    turn.end_with_commit_of(".envrc");
    shop.turn().end("I meant that.");
    shop.await_state("waiting");
    shop.own(&["accept", "1"]).ok();
    shop.change_branch("git reset -q --hard HEAD^");
    let mut turn = shop.turn();
    turn.run("test -e a.txt; test ! -e .envrc");
    assert_eq!(turn.run("git rev-parse origin/agent/fix").trim_end(), shop.owner.id(FIX));
    shop.work_on(turn, "b.txt");
    assert_eq!(shop.files_of_task(), "a.txt b.txt");
}

#[test]
fn change_that_conflicts_is_left_to_the_agent_with_a_command_that_works() {
    needs!(Bubblewrap, SystemPython);
    for (agents, verb) in [("-m More", "rebase"), ("--amend --no-edit", "cherry-pick")] {
        let shop = Shop::new();
        let _run = shop.start_with_work();
        shop.comment("More");
        let mut turn = shop.turn();
        shop.change_branch("echo owner >b.txt; git add b.txt; git commit -q --amend --no-edit");
        turn.run(&format!("echo agent >b.txt; git add b.txt; git commit -q {agents}"));
        turn.end("Done.");

        let mut turn = shop.turn();
        assert_eq!(shop.sent("b.txt"), "owner");
        let command =
            turn.prompt.split_once("run '").unwrap().1.split_once('\'').unwrap().0.to_owned();
        turn.run(&format!(
            "! {command}; echo both >b.txt; git add b.txt; GIT_EDITOR=true git {verb} --continue"
        ));
        turn.end("Resolved.");
        if verb == "cherry-pick" {
            // It has replaced a commit of the owner's.
            shop.turn().has(1, "waits for the owner").has(1, "### ");
            shop.own(&["accept", "2"]).ok();
        } else {
            assert_eq!(shop.await_state("waiting")["state"], "ready");
        }
        assert_eq!(shop.sent("b.txt"), "both");
    }
}

#[test]
fn commit_that_the_owner_drops_and_then_restores_stays() {
    needs!(Bubblewrap, SystemPython);
    let shop = Shop::new();
    let _run = shop.start();
    let mut turn = shop.turn();
    turn.commit("a.txt", "work");
    shop.work_on(turn, "b.txt");
    let whole = shop.owner.id(FIX);
    for (tip, files) in [(format!("{whole}^"), "a.txt"), (whole, "a.txt b.txt")] {
        shop.owner.git(&["branch", "-f", FIX, &tip]);
        shop.turn().end("Noted.");
        shop.await_state("waiting");
        assert_eq!(shop.files_of_task(), files);
    }
}

/// Whatever the agent does to its history in a turn, and whatever the owner does to the branch meanwhile.
#[test]
fn both_sides_changes_stand_however_each_has_rewritten() {
    needs!(Bubblewrap, SystemPython);
    let by_agent = [
        "git rebase -q origin/main; touch agent.txt; git add .; git commit -qm More",
        "touch agent.txt; git add .; git commit -q --amend --no-edit",
        "git merge -q --no-commit origin/main; touch agent.txt; git add .; git commit -qm Merge",
    ];
    let add = "touch owner.txt; git add owner.txt; git commit -qm Mine";
    let drop = "git reset -q --hard HEAD^";
    let by_owner = [
        (add.to_owned(), "a.txt agent.txt bad.txt owner.txt"),
        (drop.to_owned(), "a.txt agent.txt"),
        (format!("{drop}; {add}"), "a.txt agent.txt owner.txt"),
    ];
    for agents in by_agent {
        for (owners, files) in &by_owner {
            let shop = Shop::new();
            let _run = shop.start();
            let mut turn = shop.turn();
            turn.commit("a.txt", "first");
            shop.work_on(turn, "bad.txt");
            shop.owner.commit("On main", &[("main.txt", "main\n")]);
            shop.comment("More");
            let mut turn = shop.turn();
            turn.run(&format!("git fetch -q; {agents}"));
            shop.change_branch(owners);
            turn.end("Done.");

            shop.turn().has(0, "can't be sent");
            if let Some(held) = shop.task()["held"].get(0) {
                shop.own(&["accept", &held.to_string()]).ok();
            }
            assert_eq!(shop.files_of_task(), *files, "{agents}\n{owners}");
        }
    }
}
