//! What an agent has in Postern's own sandbox, and what it hasn't (invariants 11 and 16).

use std::fs;

use super::Shop;
use super::model::KEY;
use crate::support::needs;

const CURL: &str = "curl -s -o /dev/null -w '%{http_code} '";
const WITH_KEY: &str = "-H \"x-api-key: $ANTHROPIC_API_KEY\"";

#[test]
fn clone_has_the_base_and_its_tags_and_nothing_else_of_the_owners() {
    needs!(Bubblewrap, SystemPython);
    let shop = Shop::new();
    shop.owner.git(&["tag", "v1"]);
    shop.owner.git(&["switch", "-qc", "private"]);
    let private = shop.owner.commit("Private", &[("private.txt", "private\n")]);
    shop.owner.git(&["switch", "-q", "main"]);
    shop.owner.write("unsaved.txt", "unsaved\n");
    fs::write(shop.owner.world.path().join("home/diary.txt"), "diary\n").unwrap();

    let _run = shop.start();
    let mut turn = shop.turn();
    assert_eq!(turn.run("pwd").trim_end(), shop.owner.path.to_str().unwrap());
    assert_eq!(turn.run("git describe --tags; git status --porcelain"), "v1\n");
    let newer = shop.owner.commit("Newer", &[("newer.txt", "newer\n")]);
    assert_eq!(turn.run("git fetch -q; git rev-parse origin/main").trim_end(), newer);
    turn.run(&format!("test ! -e unsaved.txt; test ! -e ~/diary.txt; ! git cat-file -e {private}"));
    turn.run("git commit -q --allow-empty -m Mine; ! git push origin HEAD:main");
    assert_eq!(shop.owner.id("main"), newer);
}

#[test]
fn key_stays_outside_and_opens_only_the_models_own_paths() {
    needs!(Bubblewrap, SystemPython, Curl);
    let shop = Shop::new();
    let _run = shop.start();
    let mut turn = shop.turn();
    assert!(!turn.run("env; cat /proc/[0-9]*/cmdline /proc/[0-9]*/environ || :").contains(KEY));
    let statuses = turn.run(&format!(
        "{CURL} {WITH_KEY} -d {{}} $ANTHROPIC_BASE_URL/v1/files
         {CURL} {WITH_KEY} $ANTHROPIC_BASE_URL/v1/messages
         {CURL} -d {{}} $ANTHROPIC_BASE_URL/v1/messages
         {CURL} {} || :",
        shop.model.url
    ));
    assert_eq!(statuses, "403 403 401 000 ");

    turn.start(&format!(
        "curl -s {WITH_KEY} -H 'anthropic-beta: x' -H 'cookie: y' -d {{}} $ANTHROPIC_BASE_URL/v1/messages?beta=true"
    ));
    let request = shop.model.next_request();
    assert_eq!(request.path, "/v1/messages?beta=true");
    assert_eq!(request.headers["x-api-key"], KEY);
    assert_eq!(request.headers["anthropic-beta"], "x");
    assert!(!request.headers.contains_key("cookie"));
    request.answer(400, &format!("{KEY} may not"));
    assert_eq!(turn.output(), "[the owner's key] may not");
}

#[test]
fn refused_host_is_named_with_the_setting_that_allows_it() {
    needs!(Bubblewrap, SystemPython, Curl);
    let shop = Shop::new();
    let run = shop.start();
    let mut turn = shop.turn();
    assert_eq!(turn.run(&format!("{CURL} http://packages.invalid/")), "403 ");
    run.await_words("allow = [\"packages.invalid\"]");
    turn.end("I need packages.invalid.");
    assert_eq!(shop.await_state("waiting")["run"]["blocked"][0], "packages.invalid");
}

#[test]
fn new_settings_hold_from_the_next_turn() {
    needs!(Bubblewrap, SystemPython);
    let shop = Shop::new();
    shop.owner.write(".git/info/exclude", "vendor\n");
    shop.owner.write("vendor/lib.txt", "vendored\n");
    let _run = shop.start_with_work();
    shop.configure("[sandbox]\ncopy = ['vendor']\n");
    shop.comment("It is there now");
    let mut turn = shop.turn();
    assert_eq!(turn.run("cat vendor/lib.txt a.txt; git status --porcelain"), "vendored\nwork\n");
}

#[test]
fn shell_joins_the_running_agent_and_stands_in_for_a_stopped_one() {
    needs!(Bubblewrap, SystemPython);
    let shop = Shop::new();
    let _run = shop.start();
    shop.turn().run("echo half >draft.txt; echo passing >/tmp/note");
    let look = |files: &[&str]| shop.own(&[&["shell", "fix", "--", "cat"], files].concat());
    assert_eq!(look(&["draft.txt", "/tmp/note"]).ok().stdout, "half\npassing\n");
    shop.own(&["shell", "fix", "--checks", "--", "cat", "draft.txt"]).fails(1, "No such file");
    shop.own(&["stop", "fix"]).ok();
    assert_eq!(look(&["draft.txt"]).ok().stdout, "half\n");
}

#[test]
fn agent_gets_the_owners_instructions_but_only_a_login_that_was_made_inside() {
    needs!(Bubblewrap, SystemPython);
    let mut shop = Shop::new();
    let home = shop.owner.world.path().join("home");
    fs::create_dir(home.join(".codex")).unwrap();
    fs::write(home.join(".codex/AGENTS.md"), "Be brief.\n").unwrap();
    fs::write(home.join(".codex/auth.json"), "the owner's login\n").unwrap();
    shop.owner.world = shop.owner.world.clone().without("ANTHROPIC_API_KEY");
    shop.configure("[agent.codex]\ncommand = ['sh', '-c', 'cat ~/.codex/* >&2']\n");
    shop.own(&["run", "fix", "Round prices", "--agent", "codex"]).fails(2, "shell --agent codex");

    let sign_in = "test ! -e cart.txt && echo made inside >~/.codex/auth.json";
    shop.own(&["shell", "--agent", "codex", "--", "sh", "-c", sign_in]).ok();
    let run =
        shop.own(&["run", "fix", "Round prices", "--agent", "codex"]).fails(1, "| made inside");
    assert!(run.stderr.contains("| Be brief.") && !run.stderr.contains("owner's login"), "{run}");
    assert_eq!(fs::read_to_string(home.join(".codex/auth.json")).unwrap(), "the owner's login\n");
}

#[test]
fn copied_file_follows_its_original_and_the_settings_until_the_agent_changes_it() {
    needs!(Bubblewrap, SystemPython);
    let shop = Shop::with("[sandbox]\ncopy = ['one.local', 'two.local', 'three.local']\n");
    for name in ["one.local", "two.local", "three.local"] {
        shop.owner.write(name, "old\n");
    }
    let _run = shop.start();
    let mut turn = shop.turn();
    turn.run("echo the agent >three.local");
    shop.work_on(turn, "a.txt");
    shop.owner.write("one.local", "newer\n");
    shop.owner.write("three.local", "newer\n");
    shop.configure("[sandbox]\ncopy = ['one.local', 'three.local']\n");
    shop.comment("More");
    assert_eq!(shop.turn().run("cat *.local"), "newer\nthe agent\n");
}
