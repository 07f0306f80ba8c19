//! Choosing an agent. Whatever is missing is named before a task is made.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use super::Shop;
use crate::support::{Output, Repo, needs};

/// An owner whose `PATH` has only Git, bubblewrap if there is one, and empty programs of these names.
fn owner_with(programs: &[&str]) -> Repo {
    let mut owner = Repo::shop();
    let folder = owner.world.folder();
    for name in ["git", "bwrap", "sh"] {
        let found = owner.run("sh", &["-c", "command -v $0", name], b"").stdout;
        if !found.is_empty() {
            symlink(found.trim_end(), folder.join(name)).unwrap();
        }
    }
    for name in programs {
        fs::write(folder.join(name), "#!/bin/sh\n").unwrap();
        fs::set_permissions(folder.join(name), fs::Permissions::from_mode(0o755)).unwrap();
    }
    owner.world = owner.world.with("PATH", folder);
    owner
}

#[track_caller]
fn refused(owner: &Repo, flags: &[&str], words: &str) -> Output {
    let run = owner.postern(&[&["run", "fix", "Round prices"], flags].concat()).fails(2, words);
    assert_eq!(owner.git(&["branch", "--list", "agent/fix"]), "");
    run
}

#[test]
fn with_no_agent_named_there_must_be_exactly_one() {
    needs!(Bubblewrap);
    refused(&owner_with(&[]), &[], "npm install -g @google/gemini-cli");
    refused(&owner_with(&["gemini", "opencode"]), &[], "installed: gemini, opencode");
    refused(&owner_with(&[]), &["--agent", "codx"], "did you mean codex?");
    refused(&owner_with(&["gemini"]), &["--", "--model", "m"], "come before the --");
}

#[test]
fn missing_adapter_or_key_gets_its_cure_from_run_and_from_doctor() {
    needs!(Bubblewrap);
    for (program, cure) in
        [("codex", "@agentclientprotocol/codex-acp"), ("gemini", "export GEMINI_API_KEY=")]
    {
        let owner = owner_with(&[program]);
        refused(&owner, &[], cure);
        let doctor = owner.postern(&["doctor"]);
        assert!(doctor.stdout.contains(cure), "{doctor}");
    }
}

#[test]
fn bubblewrap_that_is_forbidden_gets_the_cure_that_fits_the_command() {
    needs!(Bubblewrap);
    let owner = Repo::shop().with_forbidden_bubblewrap();
    owner.configure("[agent.mine]\ncommand = ['cat']");

    let run = owner.postern(&["run", "fix", "Round prices", "--agent", "mine"]);
    let run = run.fails(1, "user namespaces").fails(1, "-- docker run -i");
    assert!(!run.stderr.contains("sandbox = false"), "{run}");

    let shell = owner.postern(&["shell", "fix", "--checks", "--", "true"]);
    shell.fails(1, "user namespaces").fails(1, "open a shell in a sandbox of your own");
}

#[test]
fn shell_in_an_agents_clone_gets_the_shells_cure_when_bubblewrap_is_forbidden() {
    needs!(Bubblewrap, SystemPython);
    let mut shop = Shop::new();
    let run = shop.start_with_work();
    shop.owner.world.signal(&run.process, "INT");
    run.ends_with(0, "stopped");
    shop.owner = shop.owner.with_forbidden_bubblewrap();

    let shell = shop.own(&["shell", "fix", "--", "true"]);
    shell.fails(1, "user namespaces").fails(1, "open a shell in a sandbox of your own");
}

#[test]
fn title_with_no_name_is_shown_where_it_goes() {
    Repo::shop().postern(&["run", "Round prices"]).fails(1, "postern run NAME 'Round prices'");
}

#[test]
fn mistake_in_an_agents_settings_is_named() {
    let owner = owner_with(&[]);
    for (settings, words) in [
        ("[agent.mine]\ncommand = 'mine --acp'", "as a list"),
        ("[agent.mine]\napi = 'openai'", "has no command"),
        ("[agent.mine]\ncommand = ['mine']\napi = 'other'", "anthropic"),
        ("[agent.mine]\ncommand = ['mine']\nenv = { OPENAI_API_KEY = 'sk-1' }", "never enters"),
        ("[agent.mine]\ncommand = ['mine', '--model', '{model}']", "give --model"),
        ("[run]\nmax_turns = 0", "max_turns"),
    ] {
        owner.configure(settings);
        refused(&owner, &["--agent", "mine", "--", "false"], words);
    }
}

#[test]
fn task_that_was_never_run_has_nothing_to_watch_or_stop() {
    let owner = owner_with(&[]);
    owner.postern(&["task", "add", "fix", "Round prices"]).ok();
    assert!(owner.postern(&["task", "show", "fix", "--json"]).json()["run"].is_null());
    for command in ["watch", "stop"] {
        owner.postern(&[command, "fix"]).fails(1, "has never been run");
    }
}
