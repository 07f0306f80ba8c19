//! Invariants 4 and 5: the owner keeps working, and nothing of theirs is run.

use serde_json::Value;

use crate::support::{BRANCH, Repo, World};

fn checked_out() -> Repo {
    let owner = Repo::shop();
    owner.advance("More", &[(".gitignore", "*.cfg\n"), ("dir/tracked", "t\n")]);
    owner.git(&["switch", "-q", BRANCH]);
    owner
}

fn send(owner: &Repo, files: &[(&str, &str)]) -> Result<Value, Value> {
    let (mut relay, agent) = owner.relay_and_agent();
    relay.send(&agent, "From the agent", files)
}

#[track_caller]
fn assert_held(owner: &Repo, why: &str, submit: impl FnOnce() -> Result<Value, Value>) {
    let everything = || {
        [
            owner.id(BRANCH),
            owner.git(&["status", "--porcelain", "--ignored"]),
            owner.git(&["diff", "HEAD"]),
        ]
    };
    let before = everything();
    let failure = submit().unwrap_err();
    assert!(
        failure["code"] == "held" && failure["message"].as_str().unwrap().contains(why),
        "{failure}"
    );
    assert_eq!(everything(), before);
}

#[test]
fn branch_advances_around_staged_unstaged_and_untracked_work() {
    let owner = checked_out();
    owner.write("README.md", "staged\n");
    owner.git(&["add", "README.md"]);
    owner.write("README.md", "unstaged\n");
    owner.write("dir/untracked", "mine\n");
    let applied = send(&owner, &[("stock.txt", "agent\n"), ("dir/new", "new\n")]).unwrap();
    assert_eq!(applied["workingTreeCleanAfterApply"], false);
    assert_eq!(
        [owner.read("stock.txt"), owner.read("README.md"), owner.git(&["show", ":README.md"])],
        ["agent\n", "unstaged\n", "staged"]
    );
    assert_eq!(owner.status(), "MM README.md\n?? dir/untracked");
}

#[test]
fn edit_in_the_way_holds_the_submission_until_the_owner_clears_it() {
    for stage in [
        &["status"][..],
        &["add", "stock.txt"],
        &["update-index", "--assume-unchanged", "stock.txt"],
    ] {
        let owner = checked_out();
        owner.write("stock.txt", "mine\n");
        owner.git(stage);
        assert_held(&owner, "uncommitted changes", || send(&owner, &[("stock.txt", "agent\n")]));
        owner.postern(&["accept"]).fails(1, "uncommitted changes");
        assert_eq!(owner.read("stock.txt"), "mine\n");
        owner.git(&["update-index", "--no-assume-unchanged", "stock.txt"]);
        owner.git(&["stash", "-q"]);
        owner.postern(&["accept"]).ok();
        assert_eq!(
            (owner.read("stock.txt"), owner.status()),
            ("agent\n".to_owned(), String::new())
        );
    }
}

#[test]
fn edit_is_told_from_a_touch_whatever_the_name_and_however_many_files_change() {
    let many: Vec<_> = (0..50).map(|n| format!("many/{n:050}")).collect();
    for (name, others) in [(":!odd", &[][..]), ("--[a]*", &[]), ("dir/plain", &many)] {
        let owner = Repo::shop();
        owner.advance("Add", &[(name, "old\n")]);
        owner.git(&["switch", "-q", BRANCH]);
        let names = others.iter().map(String::as_str).chain([name]);
        let files: Vec<_> = names.map(|name| (name, "agent\n")).collect();
        owner.write(name, "mine\n");
        assert_held(&owner, "uncommitted changes to it", || send(&owner, &files));
        owner.write(name, "old\n");
        let touched = std::fs::File::open(owner.path.join(name)).unwrap();
        touched.set_modified(std::time::UNIX_EPOCH).unwrap();
        owner.postern(&["accept"]).ok();
        assert_eq!((owner.read(name), owner.status()), ("agent\n".to_owned(), String::new()));
    }
}

#[test]
fn ignored_file_is_never_overwritten() {
    for (mine, agents) in [
        ("a.cfg", "a.cfg"),
        ("a.cfg", "a.cfg/inside"),
        ("a.cfg/deep/mine", "a.cfg"),
        ("dir/a.cfg", "dir"),
    ] {
        let owner = checked_out();
        owner.write(mine, "only copy\n");
        let (mut relay, agent) = owner.relay_and_agent();
        agent.git(&["rm", "-rq", "dir"]);
        assert_held(&owner, "ignored file", || {
            relay.send(&agent, "Clobber", &[(agents, "agent\n")])
        });
        assert_eq!(owner.read(mine), "only copy\n");
    }
}

#[test]
fn file_and_folder_can_change_places() {
    let owner = checked_out();
    let (mut relay, agent) = owner.relay_and_agent();
    agent.git(&["rm", "-rq", "dir", "stock.txt"]);
    let applied = relay.send(&agent, "Swap", &[("dir", "file\n"), ("stock.txt/a", "a\n")]).unwrap();
    assert_eq!(
        (owner.read("dir"), &applied["workingTreeCleanAfterApply"]),
        ("file\n".to_owned(), &Value::Bool(true))
    );
}

#[test]
fn rebase_bisect_merge_and_am_are_never_disturbed_in_any_worktree() {
    let operations: [&[&str]; 4] = [
        &["rebase", "--exec", "false", "HEAD~1"],
        &["bisect", "start", "HEAD", "HEAD~2"],
        &["merge", "--no-commit", "--no-ff", "main"],
        &["am", "../bad.patch"],
    ];
    for operation in operations {
        let owner = Repo::shop();
        owner.advance("Third", &[("README.md", "third\n")]);
        owner.write("../bad.patch", owner.patches("HEAD~1", &[]));
        owner.commit("On main", &[("m", "m\n")]);
        owner.git(&["worktree", "add", "-q", "../linked", BRANCH]);
        let linked = Repo { path: owner.world.path().join("linked"), ..owner.clone() };
        linked.try_git(operation);
        assert_held(&linked, "[work_tree]", || send(&owner, &[("new", "new\n")]));
    }
}

/// Git before 2.45 has no reftable, and there this checks the files.
#[test]
fn cherry_pick_and_revert_are_not_disturbed_where_their_heads_have_no_file() {
    for operation in ["cherry-pick", "revert"] {
        let world = World::new().with("GIT_DEFAULT_REF_FORMAT", "reftable");
        let owner = Repo::init(&world, "shop", &[]).stocked();
        owner.commit("First", &[("README.md", "first\n")]);
        owner.commit("Second", &[("README.md", "second\n")]);
        owner.git(&["switch", "-q", BRANCH]);
        assert_eq!(owner.try_git(&[operation, "main"]).code, Some(1));
        owner.git(&["add", "README.md"]);
        assert_held(&owner, "[work_tree]", || send(&owner, &[("new", "new\n")]));
    }
}

#[test]
fn other_worktree_advances_unless_it_is_gone() {
    let owner = Repo::shop();
    owner.git(&["worktree", "add", "-q", "inside", BRANCH]);
    send(&owner, &[("new", "new\n")]).unwrap();
    assert_eq!(
        (owner.read("inside/new"), owner.path.join("new").exists()),
        ("new\n".to_owned(), false)
    );
    std::fs::remove_file(owner.path.join("inside/.git")).unwrap();
    assert_held(&owner, "can't be reached", || send(&owner, &[("newer", "new\n")]));
}

#[test]
fn sparse_checkout_stays_sparse() {
    let owner = checked_out();
    owner.git(&["sparse-checkout", "set", "elsewhere"]);
    send(&owner, &[("dir/tracked", "changed\n"), ("top", "top\n")]).unwrap();
    assert_eq!(
        (owner.read("top"), owner.path.join("dir").exists(), owner.status()),
        ("top\n".to_owned(), false, String::new())
    );
}

#[test]
fn lock_that_is_not_posterns_is_named_and_left() {
    for lock in ["index.lock", "refs/heads/agent/work.lock"] {
        let owner = checked_out();
        owner.write(&format!(".git/{lock}"), "");
        let failure = send(&owner, &[("new", "new\n")]).unwrap_err();
        assert!(
            failure["code"] == "locked" && failure["message"].as_str().unwrap().starts_with(lock),
            "{failure}"
        );
        std::fs::remove_file(owner.path.join(".git").join(lock)).unwrap();
        send(&owner, &[("new", "new\n")]).unwrap();
    }
}

#[test]
fn submission_runs_no_hook_filter_monitor_driver_or_signer() {
    let owner = checked_out();
    owner.commit(
        "Attributes",
        &[(".gitattributes", "*.dat filter=spy\n*.txt merge=spy\n"), ("old.dat", "old\n")],
    );
    let (mut relay, agent) = owner.relay_and_agent();
    owner.commit("Theirs", &[("stock.txt", "A\nb\nc\nd\ne\nf\ng\nh\ni\n")]);
    let ran = owner.world.path().join("ran");
    let spy = owner.world.path().join("spy");
    for script in [
        "../spy",
        ".git/hooks/reference-transaction",
        ".git/hooks/post-index-change",
        ".git/hooks/post-checkout",
    ] {
        owner.write_script(script, &format!("echo $0 >>{}; cat", ran.display()));
    }
    for key in [
        "filter.spy.clean",
        "filter.spy.smudge",
        "merge.spy.driver",
        "gpg.program",
        "core.fsmonitor",
    ] {
        owner.git(&["config", key, spy.to_str().unwrap()]);
    }
    owner.git(&["config", "commit.gpgSign", "true"]);
    owner.write("old.dat", "old\n");

    relay.send(&agent, "Merge", &[("stock.txt", "a\nb\nc\nd\ne\nf\ng\nh\nI\n")]).unwrap();
    let failure = relay.send(&agent, "Needs a filter", &[("new.dat", "new\n")]).unwrap_err();
    assert!(failure["message"].as_str().unwrap().contains("filters"), "{failure}");
    assert!(!ran.exists(), "{}", owner.read("../ran"));
    owner.postern(&["accept"]).ok();
    assert!(owner.read("../ran").lines().all(|program| program.ends_with("/spy")));
    assert_eq!(owner.read("new.dat"), "new\n");
}

#[test]
fn name_too_long_for_the_disk_is_held() {
    let owner = checked_out();
    let changes = serde_json::json!([{"path": "README.md", "content": ""}, {"path": format!("new/{}", "x".repeat(300)), "content": ""}]);
    let call =
        serde_json::json!({"baseCommit": owner.id(BRANCH), "message": "Long", "changes": changes});
    assert_held(&owner, "too long", || owner.relay().try_call("commit_files", call));
}

#[test]
fn accept_gives_filters_the_owners_environment_and_changes_nothing_if_one_fails() {
    let owner = checked_out();
    owner.commit("Attributes", &[(".gitattributes", "*.dat filter=picky\n"), ("a.dat", "old\n")]);
    for (key, value) in
        [("clean", "cat"), ("smudge", "test -n \"$NEEDED\" && cat"), ("required", "true")]
    {
        owner.git(&["config", &format!("filter.picky.{key}"), value]);
    }
    send(&owner, &[("a.dat", "new\n")]).unwrap_err();
    owner.postern(&["accept"]).fails(1, "picky");
    assert_eq!(owner.read("a.dat"), "old\n");
    Repo { world: owner.world.clone().with("NEEDED", "1"), ..owner.clone() }
        .postern(&["accept"])
        .ok();
    assert_eq!(owner.read("a.dat"), "new\n");
}
