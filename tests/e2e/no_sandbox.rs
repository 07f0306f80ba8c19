//! Where Postern can make no sandbox, each command says how to go on before it has made or run anything.
//!
//! Linux without bubblewrap takes the same way through the code as macOS and Windows do.

use std::os::unix::fs::symlink;

use crate::support::{Page, Repo};

const REASON: &str =
    if cfg!(target_os = "linux") { "no `bwrap` on the PATH" } else { "needs Linux" };
const WAY_IN: &str = "-- docker run -i --rm --network none IMAGE";
const SANDBOXED_CHECK: &str = "[[check]]\nname = 'tests'\nrun = 'true'\n";

/// An owner whose `PATH` has only Git.
fn owner_with_no_sandbox() -> Repo {
    let mut owner = Repo::shop();
    let programs = owner.world.folder();
    let git = owner.run("sh", &["-c", "command -v git"], b"").ok().stdout;
    symlink(git.trim_end(), programs.join("git")).unwrap();
    owner.world = owner.world.with("PATH", programs);
    owner
}

/// As [`owner_with_no_sandbox`], with a task `fix` that has a commit.
fn owner_with_work(settings: &str) -> Repo {
    let owner = owner_with_no_sandbox();
    owner.configure(settings);
    owner.postern(&["task", "add", "fix", "Round prices"]).ok();
    owner.git(&["switch", "--quiet", "agent/fix"]);
    owner.commit("Round prices", &[("rounding", "half up\n")]);
    owner.git(&["switch", "--quiet", "-"]);
    owner
}

fn has_folder_for_checks(owner: &Repo) -> bool {
    let cache = owner.world.path().join("home/.cache/postern");
    cache.join("checks").exists() || cache.join("sandboxes").exists()
}

#[test]
fn run_asks_for_a_way_in_before_an_agent_and_makes_nothing() {
    let owner = owner_with_no_sandbox();
    let refs = owner.git(&["for-each-ref"]);
    for flags in [&[][..], &["--agent", "gemini"], &["--detach"]] {
        let run = owner.postern(&[&["run", "fix", "Round prices"], flags].concat());
        run.fails(2, REASON).fails(2, WAY_IN);
    }
    assert_eq!(owner.git(&["for-each-ref"]), refs);
    assert!(!owner.postern(&["task", "list", "--all", "--json"]).ok().stdout.contains("fix"));
}

#[test]
fn check_and_merge_name_a_container_and_run_nothing() {
    let unsandboxed = "[[check]]\nname = 'mine'\nrun = ': >~/ran'\nsandbox = false\n";
    let owner = owner_with_work(&format!("{unsandboxed}{SANDBOXED_CHECK}"));
    let check = owner.postern(&["check", "fix", "--fresh"]);
    check.fails(1, REASON).fails(1, "sandbox = false").fails(1, "run = \"docker run");
    assert!(!owner.world.path().join("home/ran").exists());

    owner.configure(SANDBOXED_CHECK);
    owner.postern(&["merge", "fix"]).fails(1, REASON).fails(1, "sandbox = false");
    assert!(!has_folder_for_checks(&owner));
}

#[test]
fn check_works_once_its_cure_is_followed() {
    let owner =
        owner_with_work("[[check]]\nname = 'tests'\nrun = 'test -e ./rounding'\nsandbox = false\n");
    owner.postern(&["check", "fix"]).ok();
    assert!(has_folder_for_checks(&owner));
}

#[test]
fn shell_offers_no_setting_that_would_not_help() {
    let owner = owner_with_work(SANDBOXED_CHECK);
    for arguments in [&["shell", "fix"][..], &["shell", "--agent", "codex"]] {
        let shell = owner.postern(arguments).fails(1, REASON).fails(1, "postern diff TASK");
        assert!(!shell.stderr.contains("sandbox = false"), "{shell}");
    }
    assert!(!has_folder_for_checks(&owner));
}

#[test]
fn doctor_gives_the_same_reason() {
    let doctor = owner_with_work(SANDBOXED_CHECK).postern(&["doctor"]).fails(1, "not ready");
    assert!(doctor.stdout.contains(REASON), "{doctor}");
    assert!(doctor.stdout.contains("sandbox = false"), "{doctor}");
    assert!(doctor.stdout.contains(WAY_IN), "{doctor}");
}

#[test]
fn page_shows_the_way_in_where_it_would_offer_agents() {
    let owner = owner_with_work(SANDBOXED_CHECK);
    let page = Page::start(&owner, &[]);
    for address in ["inbox", "agent?branch=agent/fix"] {
        let html = page.get(address);
        assert!(html.contains(WAY_IN), "{html}");
        assert!(!html.contains("name=\"agent\""), "{html}");
    }
    let refusal = page.post("check", &format!("shown={}", owner.id("agent/fix"))).to_string();
    assert!(refusal.contains("sandbox = false"), "{refusal}");
    assert!(!has_folder_for_checks(&owner));
}
