//! `postern check`, and checks marked `auto`, with `sandbox = false` (invariant 11). These tests need no bubblewrap.

use serde_json::json;

use super::{OnTask, cart, each};
use crate::support::{POSTERN, Repo, Running, wait_until};

fn checking(run: &str, more: &str) -> OnTask {
    OnTask::with(
        &format!("[[check]]\nsandbox = false\nname = 'tests'\nrun = '''{run}'''\n{more}"),
        &["--read", "main"],
    )
}

fn state(work: &OnTask) -> String {
    work.told()["checks"][0]["state"].as_str().unwrap().to_owned()
}

/// Waits until the process whose id a check wrote has ended. A zombie has.
fn await_end_of_sleeper(work: &OnTask) {
    let pid = work.owner.read("../home/sleeper");
    wait_until(|| {
        !work
            .owner
            .run("sh", &["-c", "ps -o stat= -p $0 | grep -v Z", pid.trim()], b"")
            .stdout
            .contains(['S', 'R'])
    });
}

const WITH_SLEEPER: &str = "sleep 600 & echo $! > ~/pid; mv ~/pid ~/sleeper; echo begun";

#[test]
fn result_belongs_to_the_tree_that_was_tested() {
    let work = checking("test -f later.txt && grep -q good a", "");
    work.owner.commit("Go on", &[("later.txt", "l\n")]);
    work.send(&[("a", "good\n")], &[]);
    work.own(&["check", "fix"]).ok();
    work.rebase();
    assert_eq!(state(&work), "passed");
    work.owner.commit("Go on", &[("b", "b\n")]);
    assert_eq!(state(&work), "not_run");
    work.own(&["check", "fix"]).ok();
    work.send(&[("a", "bad\n")], &[]);
    assert_eq!(state(&work), "not_run");
    work.own(&["check", "fix"]).fails(1, "1 check failed: tests");
    work.own(&["merge", "fix"]).fails(1, "has failed: tests");
    work.owner.commit("Go on", &[("c", "c\n")]);
    assert_eq!(state(&work), "not_run");
    work.own(&["merge", "fix"]).fails(1, "failed before its base moved");
    work.own(&["merge", "fix", "--force"]).ok();
}

#[test]
fn check_runs_in_a_repository_of_its_own_with_a_cleared_environment() {
    let first = "env; git ls-files; git rev-list --all --count; echo spoilt > a; printf '\\033[2J'";
    let work =
        checking(first, "[[check]]\nsandbox = false\nname = 'second'\nrun = 'grep -q good a'");
    work.send(&[("a", "good\n")], &[]);
    work.owner.write("uncommitted.txt", "mine\n");
    let mut owner = work.owner.clone();
    owner.world = owner.world.with("FORGE_TOKEN", "private");
    let run = owner.postern(&["check", "fix"]).ok();
    assert_eq!(run.stdout, "tests passed\nsecond passed\n");
    assert!(run.stderr.contains("  | stock.txt\n  | 4\n  | \\u{1b}[2J\n"), "{run}");
    assert!(
        !["private", "GIT_AUTHOR", "uncommitted"].iter().any(|word| run.stderr.contains(word)),
        "{run}"
    );
    assert_eq!(owner.run("ls", &["-A", "../home/.cache/postern/checks"], b"").ok().stdout, "");
}

#[test]
fn agent_sees_output_only_where_the_owner_shows_it_and_never_a_path() {
    let work = checking(
        "echo private; false",
        "[[check]]\nsandbox = false\nname = 'lint'\nrun = 'echo $PWD/a $HOME'\nshow_output = true",
    );
    work.own(&["check", "fix"]).fails(1, "private");
    assert_eq!(each(&work.told()["checks"], "output"), [&json!(null), &json!("./a ~\n")]);
    assert!(!work.curl("GET", "", "").1.contains("private"));
    assert!(work.own(&["task", "show", "fix"]).ok().stdout.contains("  | private"));
}

#[test]
fn time_limit_ends_the_whole_process_group() {
    let work = checking(&format!("{WITH_SLEEPER}; wait"), "timeout = '2s'");
    assert_eq!(
        work.own(&["check", "fix"]).fails(1, "begun").stdout,
        "tests failed (stopped at its time limit of 2s)\n"
    );
    await_end_of_sleeper(&work);
}

#[test]
fn check_that_ends_leaves_no_process_and_only_the_end_of_a_long_log() {
    let work = checking(&format!("{WITH_SLEEPER}; seq 100000"), "");
    work.own(&["check", "fix"]).ok();
    await_end_of_sleeper(&work);
    let log = work.task()["checks"][0]["output"].as_str().unwrap().to_owned();
    assert!(log.len() < 66_000 && log.ends_with("\n100000\n"));
}

#[test]
fn check_ends_with_postern_and_then_has_no_result() {
    for signal in ["INT", "KILL"] {
        let work = checking(&format!("{WITH_SLEEPER}; wait"), "");
        work.send(&[("a", "a\n")], &[]);
        let world = &work.owner.world;
        let mut check =
            Running(world.command(POSTERN, &["check", "fix", "--repo=shop"]).spawn().unwrap());
        world.await_file("home/sleeper");
        assert_eq!(state(&work), "running");
        work.own(&["merge", "fix"]).fails(1, "still running");
        world.signal(&check, signal);
        check.0.wait().unwrap();
        await_end_of_sleeper(&work);
        assert_eq!(state(&work), "not_run");
    }
}

#[test]
fn only_an_auto_check_runs_unasked_and_never_on_held_work() {
    let work = checking(
        "ls -A >> ~/seen",
        "auto = true\n[[check]]\nsandbox = false\nname = 'manual'\nrun = 'touch ~/manual'",
    );
    work.send_held(&[(".envrc", "x\n")], &["-o", "ready"]);
    work.own(&["reject"]).ok();
    work.agent.git(&["reset", "-q", "--hard", "HEAD~"]);
    work.send_held(&[("AGENTS.md", "x\n")], &["-o", "ready"]);
    assert_eq!(state(&work), "not_run");
    work.own(&["accept"]).ok();
    wait_until(|| state(&work) == "passed");
    let seen = work.owner.read("../home/seen");
    assert!(seen.matches("AGENTS.md").count() == 1 && !seen.contains(".envrc"), "{seen}");
    assert!(!work.owner.world.path().join("home/manual").exists());
}

#[test]
fn looking_at_a_task_runs_no_merge_driver_and_merging_it_does() {
    let work = OnTask::new();
    work.owner.git(&["config", "merge.mine.driver", "touch ~/driven; git merge-file %A %O %B"]);
    work.send(&[("cart.txt", &cart(&[(20, "agent")]))], &[]);
    work.owner.commit(
        "Go on",
        &[(".gitattributes", "* merge=mine\n"), ("cart.txt", &cart(&[(2, "owner")]))],
    );
    assert_eq!(work.told()["conflicts"], false);
    work.own(&["diff", "fix"]).ok();
    let was_driven = || work.owner.world.path().join("home/driven").exists();
    assert!(!was_driven());
    work.own(&["merge", "fix"]).ok();
    assert!(was_driven());
}

#[test]
fn check_that_could_never_fail_or_is_unclear_is_a_mistake_in_the_settings() {
    let work = OnTask::new();
    work.own(&["check", "fix"]).fails(2, "no checks");
    let mistakes = [
        ("run = ''", "can't be empty"),
        ("run = 'x'\ntimeout = 600", "with its unit"),
        ("run = 'x'\ntimeout = '0s'", "with its unit"),
        ("run = 'x'\natuo = true", "did you mean `auto`?"),
        (
            "run = 'x'\n[[check]]\nsandbox = false\nname = 'a'\nrun = 'y'",
            "two checks are named `a`",
        ),
    ];
    for (rest, words) in mistakes {
        work.owner.configure(&format!("[[check]]\nsandbox = false\nname = 'a'\n{rest}"));
        work.own(&["check", "fix"]).fails(2, words);
    }
}

#[test]
fn project_with_no_checks_is_offered_its_own() {
    for (files, lines) in [
        (&["Cargo.toml"][..], "run = \"cargo test\""),
        (&["Cargo.toml", "Cargo.lock"], "copy = [\"Cargo.lock\"]"),
        (&["go.mod"], "run = \"go test ./...\""),
        (&["package.json"], "run = \"npm test\"\n  [sandbox]\n  copy = [\"node_modules\"]"),
        (&["setup.py"], "run = \"python3 -m pytest\""),
        (
            &["pyproject.toml", "venv/pyvenv.cfg"],
            "run = \"venv/bin/python -m pytest\"\n  [sandbox]\n  copy = [\"venv\"]",
        ),
        (&["Cargo.toml", "package.json"], "name = \"node\""),
    ] {
        let owner = Repo::shop();
        owner.write(".gitignore", "Cargo.lock\n");
        files.iter().for_each(|file| owner.write(file, ""));
        let offer = owner.postern(&["check"]).fails(2, lines).stderr;
        owner.configure(&offer[offer.find("[[check]]").unwrap()..]);
        owner.postern(&["check"]).fails(2, "name the task");
    }
}

#[test]
fn check_in_single_brackets_is_told_to_have_two() {
    let owner = Repo::shop();
    owner.configure("[check]\nname = 'tests'\nrun = 'true'");
    owner.postern(&["check", "fix"]).fails(2, "line 1").fails(2, "two brackets, as in [[check]]");
}

#[test]
fn unclear_sandbox_setting_is_a_mistake() {
    let owner = Repo::shop();
    for (line, words) in [
        ("copy = ['../secrets']", "from the top of your checkout"),
        ("copy = ['.git']", "ignored files and folders"),
        ("copy = ['*/node_modules']", "no pattern"),
        ("read = ['sdk']", "starts with /"),
        ("env = ['A=1']", "only the names"),
        ("env = ['OPENAI_API_KEY']", "never enters"),
        ("allow = ['https://example.com']", "no scheme or path"),
        ("max_disk = 20", "a unit"),
        ("sandbox = false", "belongs under a [[check]]"),
        ("alow = []", "did you mean `allow`?"),
    ] {
        owner.configure(&format!("[sandbox]\n{line}"));
        owner.postern(&["check", "fix"]).fails(2, "line 2").fails(2, words);
    }
}

#[test]
fn mistake_in_the_users_own_settings_stops_only_checks() {
    let work = checking("true", "");
    work.owner.write("../home/.config/postern/config.toml", "[sandbox]\ncpy = []");
    work.own(&["check", "fix"]).fails(2, "did you mean `copy`?");
    work.own(&["prune"]).ok();
}
