//! A run in a sandbox of the owner's, which here is a folder with an environment of its own.

use std::fs;
use std::path::PathBuf;

use super::model::KEY;
use super::{FIX, Run, Shop};
use crate::support::needs;

impl Shop {
    fn start_through_way_in(&self) -> (Run, PathBuf) {
        self.spawn_through_way_in(&["run", "fix", "Round prices", "--agent", "small"])
    }

    /// Returns the sandbox's home too. The way in leaves its process id in `pid` there.
    fn spawn_through_way_in(&self, args: &[&str]) -> (Run, PathBuf) {
        let home = self.owner.world.folder();
        let script = "cd \"$0\"; echo $$ >pid; exec env -i HOME=\"$0\" PATH=\"$PATH\" \"$@\"";
        let way_in = ["--", "sh", "-c", script, home.to_str().unwrap()];
        (self.spawn(&[args, &way_in].concat()), home)
    }
}

#[test]
fn whole_loop_works_through_a_way_in_which_is_remembered() {
    needs!(Python, SystemPython);
    let shop = Shop::new();
    let (run, home) = shop.start_through_way_in();
    let mut turn = shop.turn();
    assert_eq!(turn.run("pwd").trim_end(), home.join("shop-fix").to_str().unwrap());
    assert!(!turn.run("env").contains(KEY));
    assert_eq!(shop.work_on(turn, "a.txt")["state"], "ready");

    drop(run);
    shop.comment("Mind the tax");
    let run = shop.spawn(&["run", "fix"]);
    let turn = shop.turn();
    turn.has(1, "Mind the tax");
    shop.work_on(turn, "b.txt");
    assert!(home.join("shop-fix/b.txt").exists());
    shop.own(&["merge", "fix"]).ok();
    run.ends_with(0, "merged");
}

#[test]
fn turn_is_taken_again_when_the_link_has_dropped() {
    needs!(Python, SystemPython);
    let shop = Shop::new();
    let (_run, home) = shop.start_through_way_in();
    shop.turn().run("echo half >draft.txt");
    let way_in = fs::read_to_string(home.join("pid")).unwrap();
    shop.owner.run("sh", &["-c", "kill -9 $0", way_in.trim()], b"").ok();
    let mut turn = shop.turn();
    turn.has(1, "Round prices");
    assert_eq!(turn.run("cat draft.txt"), "half\n");
}

#[test]
fn checks_output_goes_through_a_way_in_only_with_show_output() {
    needs!(Bubblewrap, Python, SystemPython);
    for (setting, times) in [("", 0), ("show_output = true", 1)] {
        let shop = Shop::with(&format!(
            "[[check]]\nname = 'tests'\nrun = 'echo private; false'\n{setting}\n"
        ));
        let (_run, _home) = shop.start_through_way_in();
        let mut turn = shop.turn();
        turn.commit("a.txt", "work");
        turn.end("Done.");
        shop.turn().has(1, "A check has failed").has(times, "private");
    }
}

#[test]
fn way_in_that_fails_says_why() {
    let shop = Shop::new();
    let way_in = ["--", "sh", "-c", "echo no route to box >&2; exit 255"];
    let words = [&["run", "fix", "Round prices", "--agent", "small"], &way_in[..]].concat();
    shop.own(&words).fails(1, "no route to box");
    assert_eq!(shop.task()["run"]["state"], "failed");
}

#[test]
fn command_whose_start_has_failed_can_be_mended_and_repeated() {
    needs!(Python, SystemPython);
    let shop = Shop::new();
    let with_typo = |title: &str, flags: &[&str]| {
        shop.own(&[&["run", "fix", title, "--agent", "small"], flags, &["--", "shh"]].concat())
    };
    with_typo("Round prices", &[]).fails(1, "cannot start `shh`");
    with_typo("Add tax", &[]).fails(1, "exists already");
    with_typo("Round prices", &["--body", "Half up"]).fails(1, "exists already");

    let (run, _home) = shop.start_through_way_in();
    assert_eq!(shop.work_on(shop.turn(), "a.txt")["state"], "ready");
    drop(run);
    with_typo("Round prices", &[]).fails(1, "exists already");
}

#[test]
fn stricter_policy_holds_at_once_and_the_link_is_kept() {
    needs!(Python, SystemPython);
    let shop = Shop::new();
    let (_run, home) = shop.start_through_way_in();
    let turn = shop.turn();
    let way_in = fs::read_to_string(home.join("pid")).unwrap();
    shop.configure("[policy]\nreview = true\n");
    turn.end_with_commit_of("a.txt");
    shop.turn().has(1, "waits for the owner to accept it");
    assert_eq!(fs::read_to_string(home.join("pid")).unwrap(), way_in);
}

#[test]
fn clone_that_was_left_keeps_its_unsent_work_and_brings_back_nothing_dropped() {
    needs!(Bubblewrap, Python, SystemPython);
    let shop = Shop::new();
    let run = shop.start_with_work();
    shop.comment("More");
    shop.work_on(shop.turn(), "bad.txt");
    shop.comment("And more");
    shop.turn().commit("unsent.txt", "work");
    drop(run);
    shop.owner.git(&["branch", "-f", FIX, &format!("{FIX}^")]);

    let (run, _home) = shop.spawn_through_way_in(&["run", "fix"]);
    shop.work_on(shop.turn(), "b.txt");
    run.await_words("work that never arrived");
    shop.own(&["shell", "fix", "--", "cat", "unsent.txt"]).ok();
    shop.own(&["stop", "fix"]).ok();

    let _run = shop.spawn(&["run", "fix", "--own-sandbox"]);
    shop.comment("Once more");
    shop.work_on(shop.turn(), "c.txt");
    assert_eq!(
        shop.owner.git(&["diff", "--name-only", "main", FIX]),
        "a.txt\nb.txt\nc.txt\nunsent.txt"
    );
}
