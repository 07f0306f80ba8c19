//! A landing while the owner checks its branch out, renames it, or sets it back.
//!
//! A `git` first on the PATH starts the owner's command at the worst moment, and a filter keeps a checkout going.

use serde_json::{Value, json};

use crate::support::{BRANCH, Mcp, Repo, Running};

/// The branch has a file whose checkout takes a second, and says when it has begun.
fn owner_with_a_slow_checkout() -> Repo {
    let owner = Repo::shop();
    owner.git(&["switch", "-q", BRANCH]);
    owner.commit("Slow", &[(".gitattributes", "slow filter=slow\n"), ("slow", "s\n")]);
    owner.git(&["switch", "-q", "main"]);
    let filter = format!(": >{}/begun; sleep 1; cat", owner.world.path().display());
    owner.git(&["config", "filter.slow.smudge", &filter]);
    owner.git(&["config", "core.filesRefLockTimeout", "10000"]);
    owner
}

/// A relay in which `command` starts when the ref is locked and all is checked. It moves once `sign` exists.
fn crossed_by(owner: &Repo, command: &str, sign: &str) -> Mcp {
    let start = format!(
        "env -i PATH=${{PATH#*:}} HOME=$TOP/home sh -c 'cd $0/shop; {command}; : >$0/done' $TOP </dev/null >/dev/null 2>&1 &\n\
         until [ -e $TOP/{sign} ]; do sleep 0.01; done"
    );
    let script = format!(
        "if [ $1 = update-ref ] && mkdir $TOP/once 2>/dev/null; then while read -r order; do\n\
         if [ \"$order\" = commit ]; then {start}; fi; echo \"$order\"; done | $GIT \"$@\"; exit; fi"
    );
    owner.with_git(&script).relay()
}

fn add_file(relay: &mut Mcp, name: &str) -> Result<String, Value> {
    let changes = json!([{"path": name, "content": "agent\n"}]);
    let call = json!({"baseCommit": relay.head(), "message": "Add", "changes": changes});
    relay.try_call("commit_files", call).map(|reply| reply["newHead"].as_str().unwrap().to_owned())
}

#[track_caller]
fn assert_level(worktree: &Repo, landed: &str) {
    assert_eq!(worktree.id("HEAD"), landed);
    assert_eq!(worktree.status(), "");
    assert_eq!(worktree.states(), ["landed"]);
}

fn disturbed(owner: &Repo) -> Value {
    owner.postern(&["status", "--json"]).json()["disturbed"].take()
}

#[test]
fn landing_waits_for_a_switch_that_is_under_way() {
    let owner = owner_with_a_slow_checkout();
    let mut relay = owner.relay();
    let mut switch =
        Running(owner.world.command("git", &["-C", "shop", "switch", BRANCH]).spawn().unwrap());
    owner.world.await_file("begun");
    let landed = add_file(&mut relay, "new").unwrap();
    assert!(switch.0.wait().unwrap().success());
    assert_level(&owner, &landed);
}

#[test]
fn switch_that_starts_as_the_ref_moves_gets_the_new_files() {
    for sign in ["begun", "done"] {
        let owner = owner_with_a_slow_checkout();
        let landed =
            add_file(&mut crossed_by(&owner, "git switch agent/work", sign), "new").unwrap();
        owner.world.await_file("done");
        assert_level(&owner, &landed);
    }
}

#[test]
fn switch_that_brings_a_file_into_the_way_holds_the_submission() {
    let owner = owner_with_a_slow_checkout();
    let before = owner.id(BRANCH);
    owner.write("new", "mine\n");
    let failure =
        add_file(&mut crossed_by(&owner, "git switch agent/work", "done"), "new").unwrap_err();
    assert_eq!(failure["code"], "held");
    assert_eq!((owner.id("HEAD"), owner.read("new")), (before, "mine\n".to_owned()));
    assert_eq!(disturbed(&owner), json!([]));
}

#[test]
fn worktree_that_is_added_as_the_ref_moves_gets_the_new_files() {
    let owner = owner_with_a_slow_checkout();
    let mut relay = crossed_by(&owner, "git worktree add ../second agent/work", "begun");
    let landed = add_file(&mut relay, "new").unwrap();
    owner.world.await_file("done");
    assert_level(&Repo { path: owner.world.path().join("second"), ..owner.clone() }, &landed);
}

#[test]
fn rename_that_fails_and_puts_the_branch_back_loses_nothing() {
    for checked_out in ["main", BRANCH] {
        let owner = owner_with_a_slow_checkout();
        owner.git(&["switch", "-q", checked_out]);
        let rename = "git branch -m agent/work agent/other";
        let mut relay = crossed_by(&owner, rename, "shop/.git/logs/refs/.tmp-renamed-log");
        let landed = add_file(&mut relay, "new").unwrap();
        owner.world.await_file("done");
        owner.git(&["switch", "-q", BRANCH]);
        assert_level(&owner, &landed);
    }
}

#[test]
fn index_is_not_locked_or_awaited_for_a_branch_that_is_not_checked_out() {
    let owner = Repo::shop();
    owner.write(".git/index.lock", "as `git commit -a` has it, while the editor is open");
    let landed = add_file(&mut owner.relay(), "new").unwrap();
    assert_eq!(owner.id(BRANCH), landed);
    assert!(owner.read(".git/index.lock").starts_with("as `git commit"));
}

#[test]
fn what_slips_through_is_kept_and_status_has_the_cure() {
    let slips = [
        ("set_back", "git update-ref refs/heads/agent/work main; git switch -q agent/work"),
        ("branch_deleted", "git branch -D agent/work"),
        ("reverse_staged", "git symbolic-ref HEAD refs/heads/agent/work"),
    ];
    for (kind, slip) in slips {
        let owner = Repo::shop();
        let landed = add_file(&mut owner.relay(), "new").unwrap();
        assert_eq!(disturbed(&owner), json!([]));
        let collect = "git reflog expire --expire=now --all; git gc -q --prune=now";
        owner.run("sh", &["-c", &format!("{slip}; {collect}")], b"").ok();

        let found = disturbed(&owner)[0].take();
        let remedy = found["remedy"].as_str().unwrap();
        assert_eq!(found["kind"], kind);
        assert!(owner.postern(&["status"]).ok().stdout.contains(remedy));
        owner.run("sh", &["-c", &format!("{remedy} && git switch -q agent/work")], b"").ok();
        assert_level(&owner, &landed);
        assert_eq!(disturbed(&owner), json!([]));
    }
}

/// Two landings that change the same file, and one that adds another.
fn land_three(owner: &Repo) -> String {
    let mut relay = owner.relay();
    for (path, content) in [("README.md", "two"), ("README.md", "three"), ("new", "new")] {
        let changes = json!([{"path": path, "content": content}]);
        let call = json!({"baseCommit": relay.head(), "message": "Edit", "changes": changes});
        relay.call("commit_files", call);
    }
    relay.head()
}

#[test]
fn one_command_mends_a_checkout_that_missed_several_landings() {
    let owner = Repo::shop();
    let head = land_three(&owner);
    owner.git(&["symbolic-ref", "HEAD", "refs/heads/agent/work"]);
    let found = disturbed(&owner);
    assert_eq!(found.as_array().unwrap().len(), 1);
    owner.run("sh", &["-c", found[0]["remedy"].as_str().unwrap()], b"").ok();
    assert_eq!((owner.id("HEAD"), owner.status()), (head, String::new()));
}

#[test]
fn one_command_lets_go_of_several_landings_that_were_dropped_on_purpose() {
    let owner = Repo::shop();
    land_three(&owner);
    owner.git(&["branch", "-D", BRANCH]);
    owner.git(&["update-ref", "-d", disturbed(&owner)[0]["ref"].as_str().unwrap()]);
    assert_eq!(disturbed(&owner), json!([]));
}

#[test]
fn landed_ref_goes_after_a_minute_unless_it_is_needed() {
    let owner = Repo::shop();
    let mut relay = owner.relay();
    for name in ["stays", "goes"] {
        add_file(&mut relay, name).unwrap();
    }
    let refs_after_a_share = || {
        let said = owner.share(&[]).stop();
        (owner.git(&["for-each-ref", "--format=%(refname:lstrip=3)", "refs/postern/landed"]), said)
    };
    assert_eq!(refs_after_a_share().0, "1\n2");

    owner.git(&["branch", "-f", BRANCH, "agent/work^"]);
    let journal = owner.read(".git/postern/journal.jsonl");
    owner.write(
        ".git/postern/journal.jsonl",
        journal.replace("\"received_at\":\"20", "\"received_at\":\"19"),
    );
    let (refs, said) = refs_after_a_share();
    assert_eq!(refs, "2");
    assert!(said.contains("submission 2 landed on agent/work, which was then set back"), "{said}");
}
