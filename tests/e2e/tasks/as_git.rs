//! A merge gives what the owner's own Git would give, under the owner's own configuration.

use serde_json::json;

use super::{FIX, OnTask, cart, has};
use crate::support::Repo;

/// The agent and the owner have each made a commit.
fn diverged() -> OnTask {
    let work = OnTask::new();
    work.send(&[("a", "a\n")], &[]);
    work.owner.commit("Go on", &[("b", "b\n")]);
    work
}

fn with_renamed_folder() -> OnTask {
    let mut work = OnTask::new();
    work.owner.commit("Sources", &[("src/one", &cart(&[])), ("src/two", "two\n")]);
    work.hand_out("more", "main");
    work.send(&[("src/three", "three\n")], &[]);
    work.owner.git(&["mv", "src", "lib"]);
    work.owner.commit("Rename the folder", &[]);
    work
}

#[test]
fn new_file_in_a_renamed_folder_conflicts_or_moves_as_configured() {
    let work = with_renamed_folder();
    assert_eq!(work.own(&["task", "show", "more", "--json"]).json()["conflicts"], true);
    work.own(&["merge", "more"]).fails(1, "lib/three");
    work.owner.git(&["config", "merge.directoryRenames", "true"]);
    work.own(&["merge", "more"]).ok();
    assert!(has(&work.owner, "main:lib/three"));
}

#[test]
fn attributes_are_those_of_the_base_whatever_is_checked_out() {
    for (branch, code) in [("main", 0), ("elsewhere", 1)] {
        let work = OnTask::new();
        let owner = &work.owner;
        work.send(&[("cart.txt", &cart(&[(5, "theirs")]))], &[]);
        owner.commit("Ours", &[("cart.txt", &cart(&[(5, "ours")]))]);
        owner.git(&["branch", "elsewhere"]);
        owner.git(&["switch", "-q", branch]);
        owner.commit("Attributes", &[(".gitattributes", "cart.txt merge=union\n")]);
        owner.git(&["switch", "-q", "elsewhere"]);
        assert_eq!(work.own(&["merge", "fix"]).code, Some(code), "attributes on {branch}");
    }
}

#[test]
fn agents_merge_of_the_base_follows_the_attributes_too() {
    let mut work = OnTask::new();
    work.owner.commit("Attributes", &[(".gitattributes", "cart.txt merge=union\n")]);
    work.hand_out("more", "main");
    work.send(&[("cart.txt", &cart(&[(5, "theirs")]))], &[]);
    work.owner.commit("Ours", &[("cart.txt", &cart(&[(5, "ours")]))]);
    work.tool("merge_base_branch", json!({}));
    assert!(work.owner.git(&["show", "agent/more:cart.txt"]).contains("theirs\nours\n"));
}

#[test]
fn identity_is_found_wherever_the_owners_git_finds_it() {
    let address = "desk@example.invalid";
    let by_count = |owner: &Repo| {
        let world = owner.world.clone().with("GIT_CONFIG_COUNT", "1");
        world.with("GIT_CONFIG_KEY_0", "user.email").with("GIT_CONFIG_VALUE_0", address)
    };
    let by_variable = |owner: &Repo| owner.world.clone().with("EMAIL", address);
    let through_link = |owner: &Repo| {
        let link = owner.world.path().join("link");
        std::os::unix::fs::symlink(&owner.path, &link).unwrap();
        let condition = format!("[includeIf \"gitdir:{}/\"]\npath = desk\n", link.display());
        owner.write("../home/.gitconfig", condition);
        owner.write("../home/desk", format!("[user]\nemail = {address}\n"));
        owner.world.clone().with("PWD", link)
    };
    for configure in [&by_count as &dyn Fn(&Repo) -> _, &by_variable, &through_link] {
        let mut work = diverged();
        work.owner.world = configure(&work.owner).without("GIT_COMMITTER_EMAIL");
        work.own(&["merge", "fix", "--squash"]).ok();
        assert_eq!(work.owner.git(&["log", "-1", "--format=%ce"]), address);
    }
}

#[test]
fn owner_with_no_identity_commits_in_posterns_name() {
    let mut work = diverged();
    work.owner.world =
        work.owner.world.clone().without("GIT_COMMITTER_NAME").without("GIT_COMMITTER_EMAIL");
    work.own(&["merge", "fix", "--squash"]).ok();
    assert_eq!(
        work.owner.git(&["log", "-1", "--format=%cn %ce"]),
        "Postern postern@postern.invalid"
    );
}

#[test]
fn merge_driver_gets_the_owners_environment() {
    let mut work = OnTask::new();
    work.send(&[("cart.txt", "theirs\n")], &[]);
    work.owner
        .commit("Ours", &[("cart.txt", "ours\n"), (".gitattributes", "cart.txt merge=own\n")]);
    work.owner.git(&["config", "merge.own.driver", "echo $CHOICE >%A"]);
    work.owner.world = work.owner.world.with("CHOICE", "chosen");
    work.own(&["merge", "fix"]).ok();
    assert_eq!(work.owner.read("cart.txt"), "chosen\n");
}

#[test]
fn fast_forward_setting_is_obeyed() {
    let work = OnTask::new();
    work.send(&[("a", "a\n")], &[]);
    work.owner.git(&["config", "merge.ff", "false"]);
    let before = work.owner.id("main");
    work.own(&["merge", "fix"]).ok();
    assert_eq!(work.owner.id("main^2"), work.owner.id(FIX));
    assert_eq!(work.owner.id("ORIG_HEAD"), before);

    let work = diverged();
    work.owner.git(&["config", "merge.ff", "only"]);
    work.own(&["merge", "fix"]).fails(1, "can't be fast-forwarded");
    work.own(&["merge", "fix", "--rebase"]).ok();
}

#[test]
fn unsigned_work_is_not_merged_where_signatures_are_verified() {
    let work = diverged();
    work.owner.git(&["config", "merge.verifySignatures", "true"]);
    work.own(&["merge", "fix"]).fails(1, "has no signature that you trust");
}

#[test]
fn squash_keeps_bodies_and_trailers() {
    let work = OnTask::new();
    let helper = "Co-authored-by: Helper <helper@example.invalid>";
    work.agent
        .commit(&format!("Round\n\nHalves went down.\n\n{helper}\nFixes: #4"), &[("a", "a\n")]);
    work.agent.commit(&format!("Test it\n\n{helper}"), &[("b", "b\n")]);
    work.agent.git(&["push", "-q"]);
    work.own(&["merge", "fix", "--squash"]).ok();
    insta::assert_snapshot!(work.owner.git(&["log", "-1", "--format=%B"]), @r"
    Round prices half up

    * Round

    Halves went down.

    * Test it

    Co-authored-by: Helper <helper@example.invalid>
    Fixes: #4
    ");
}

#[test]
fn other_encodings_garble_no_title_and_no_author() {
    for method in ["--squash", "--rebase"] {
        let work = OnTask::new();
        work.agent.write("a", "a\n");
        let commit = "git add a; GIT_AUTHOR_NAME=$(printf 'Ren\\351') git -c i18n.commitEncoding=latin1 commit -qm Work";
        work.agent.run("sh", &["-c", commit], b"").ok();
        work.agent.git(&["push", "-q"]);
        work.owner.commit("Go on", &[("b", "b\n")]);
        work.owner.git(&["config", "i18n.commitEncoding", "latin1"]);
        let message: &[&str] = if method == "--squash" { &["-m", "Café"] } else { &[] };
        work.own(&[&["merge", "fix", method], message].concat()).ok();
        let shown = work.owner.git(&["log", "-1", "--encoding=UTF-8", "--format=%an: %s"]);
        assert_eq!(shown, format!("René: {}", message.last().unwrap_or(&"Work")));
    }
}

#[test]
fn trunk_and_develop_are_default_branches() {
    for name in ["trunk", "develop"] {
        let owner = Repo::shop();
        owner.git(&["branch", "-m", name]);
        owner.git(&["switch", "-qc", "topic"]);
        assert_eq!(owner.postern(&["task", "add", "fix", "Work", "--json"]).json()["base"], name);
    }
}

/// Before Git 2.54 there are no such hooks, and only the hold is tested.
#[test]
fn hook_in_the_configuration_is_never_run_and_its_script_is_guarded() {
    let work = OnTask::new();
    let marker = work.owner.world.path().join("ran");
    let command = format!(": >{}; sh tools/on-ref.sh", marker.display());
    work.owner.git(&["config", "hook.note.command", &command]);
    work.owner.git(&["config", "hook.note.event", "reference-transaction"]);
    work.send(&[("a", "a\n")], &[]);
    work.own(&["merge", "fix", "--squash"]).ok();
    assert!(work.send_held(&[("tools/on-ref.sh", "true\n")], &[]).contains("[hooks]"));
    assert!(!marker.exists());
}

#[test]
fn optional_folder_of_hooks_is_guarded_before_it_exists() {
    let work = OnTask::new();
    work.owner.git(&["config", "core.hooksPath", ":(optional)tools/hooks"]);
    assert!(work.send_held(&[("tools/hooks/pre-commit", "true\n")], &[]).contains("[hooks]"));
}
