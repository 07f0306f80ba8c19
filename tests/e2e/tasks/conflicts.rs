//! Resolving a task's conflict: by the owner in their work tree, on the owner's word, or by an agent with only tools.

use serde_json::{Value, json};

use super::{FIX, OnTask, cart, has};

/// `fix` and main have both changed lines 3 and 25 of the cart, and each has another change too.
fn conflicting() -> OnTask {
    let scene = OnTask::new();
    let of_agent = cart(&[(3, "agent"), (12, "agent alone"), (25, "agent")]);
    scene.send(&[("cart.txt", &of_agent), ("new.txt", "new\n")], &["-o", "ready"]);
    scene.owner.commit(
        "Mine",
        &[("cart.txt", &cart(&[(3, "owner"), (18, "owner alone"), (25, "owner")]))],
    );
    scene
}

impl OnTask {
    #[track_caller]
    fn begin_resolving(&self, name: &str, flags: &[&str]) {
        self.own(&[&["merge", name, "--resolve"], flags].concat()).fails(1, "waits for you");
    }

    /// Returns the conflict that `merge_base_branch` meets, and the commit that its hint names.
    fn conflict_over_tools(&self) -> (Value, String) {
        let conflict = self.tool_fails("conflict", "merge_base_branch", json!({}));
        let base = self.owner.id("main");
        assert!(conflict["hint"].as_str().unwrap().contains(&base), "{conflict}");
        (conflict, base)
    }
}

#[test]
fn commit_that_ends_the_conflict_merges_the_task_whatever_it_keeps() {
    for (flag, parents) in [("--no-edit", 2), ("--squash", 1)] {
        let scene = conflicting();
        scene.owner.write("stock.txt", "uncommitted\n");
        scene.begin_resolving("fix", &[flag]);
        assert_eq!(
            scene.owner.git(&["status", "--porcelain"]),
            "UU cart.txt\nA  new.txt\n M stock.txt"
        );
        assert_eq!(scene.state_of("fix"), "ready");

        scene.owner.git(&["checkout", "--ours", "cart.txt"]);
        scene.owner.git(&["add", "cart.txt"]);
        scene.owner.git(&["commit", "-qm", "Both"]);
        assert_eq!(scene.state_of("fix"), "merged");
        assert_eq!(scene.owner.git(&["log", "-1", "--format=%p"]).split(' ').count(), parents);
        scene.owner.git(&["commit", "-q", "--amend", "-m", "Both, in better words"]);
        scene.owner.commit("Later", &[("later.txt", "later\n")]);
        assert_eq!(scene.state_of("fix"), "merged");
        assert_eq!(scene.owner.read("stock.txt"), "uncommitted\n");
    }
}

#[test]
fn work_that_the_owner_leaves_out_wholly_is_no_loss() {
    let scene = OnTask::new();
    scene.send(&[("cart.txt", &cart(&[(3, "agent")]))], &[]);
    scene.send(&[("new.txt", "new\n")], &[]);
    scene.owner.commit("Mine", &[("cart.txt", &cart(&[(3, "owner")]))]);
    scene.begin_resolving("fix", &[]);
    scene.owner.git(&["rm", "-qf", "new.txt"]);
    scene.owner.commit("Both", &[("cart.txt", &cart(&[(3, "both")]))]);
    assert_eq!(scene.state_of("fix"), "merged");
}

#[test]
fn squash_has_the_agent_as_its_author_and_the_usual_message() {
    let scene = conflicting();
    scene.begin_resolving("fix", &["--squash"]);
    scene.owner.write("cart.txt", "both\n");
    scene.owner.git(&["commit", "-qa"]);
    assert_eq!(
        scene.owner.git(&["log", "-1", "--format=%an, %cn: %s"]),
        "Agent, Owner: Round prices half up"
    );
}

#[test]
fn commit_after_an_abort_merges_nothing() {
    for (flag, operation) in [("--no-edit", "merge"), ("--squash", "cherry-pick")] {
        let scene = conflicting();
        scene.begin_resolving("fix", &[flag]);
        scene.own(&["merge", "fix", "--resolve"]).fails(1, "is under way");
        scene.owner.git(&[operation, "--abort"]);
        scene.owner.commit("Unrelated", &[("cart.txt", "other\n"), ("new.txt", "other\n")]);
        assert_eq!(scene.state_of("fix"), "ready");
    }
}

#[test]
fn resolved_task_is_open_again_once_its_commit_is_gone() {
    for flag in ["--no-edit", "--squash"] {
        for way in [&["reset", "-q", "--hard", "HEAD^"][..], &["revert", "-m", "1", "HEAD"]] {
            let scene = conflicting();
            scene.begin_resolving("fix", &[flag]);
            scene.owner.commit("Both", &[("cart.txt", "both\n")]);
            assert_eq!(scene.state_of("fix"), "merged");
            scene.owner.git(way);
            assert_eq!(scene.state_of("fix"), "open", "{flag} {way:?}");
            assert!(scene.own(&["diff", "fix"]).ok().stdout.contains("+new"), "{flag} {way:?}");
        }
    }
}

#[test]
fn resolving_changes_nothing_while_anything_is_in_the_way() {
    for flag in ["--no-edit", "--squash"] {
        let scene = conflicting();
        let try_it = |words| scene.own(&["merge", "fix", "--resolve", flag]).fails(1, words);
        scene.owner.write(".git/info/exclude", "new.txt\n");
        scene.owner.write("new.txt", "ignored, and the only copy\n");
        try_it("untracked or ignored");
        assert_eq!(scene.owner.read("new.txt"), "ignored, and the only copy\n");
        std::fs::remove_file(scene.owner.path.join("new.txt")).unwrap();

        scene.owner.write("cart.txt", "uncommitted\n");
        try_it("can't begin now");
        assert_eq!(scene.owner.git(&["status", "--porcelain"]), " M cart.txt");
        scene.owner.git(&["checkout", "cart.txt"]);

        scene.owner.git(&["switch", "-qc", "other"]);
        try_it("git switch main");
    }
}

#[test]
fn resolving_keeps_an_ignored_file_where_git_would_move_a_file_aside() {
    let scene = OnTask::new();
    scene.send(&[("notes/one", "agent\n")], &[]);
    scene.owner.commit("Mine", &[("notes", "owner\n"), (".gitignore", "*~*\n")]);
    scene.owner.write("notes~HEAD", "only copy\n");
    scene.own(&["merge", "fix", "--resolve"]).fails(1, "notes~HEAD");
    assert_eq!(scene.owner.read("notes~HEAD"), "only copy\n");
}

#[test]
fn resolving_needs_the_owners_look_as_a_merge_does() {
    let scene = conflicting();
    scene.own(&["diff", "fix"]).ok();
    scene.send(&[("unread.txt", "unread\n")], &[]);
    scene.own(&["merge", "fix", "--resolve"]).fails(1, "has changed since");
    assert_eq!(scene.owner.git(&["status", "--porcelain"]), "");
}

#[test]
fn task_with_no_conflict_is_merged_as_usual() {
    let scene = OnTask::new();
    scene.send(&[("a", "a\n")], &[]);
    assert_eq!(scene.own(&["merge", "fix", "--resolve", "--json"]).json()["state"], "merged");
}

#[test]
fn conflict_of_a_child_leaves_out_its_dropped_parent() {
    let mut scene = OnTask::new();
    scene.send(&[("api.txt", "draft\n")], &[]);
    scene.hand_out_after("next", "fix");
    scene.send(&[("cart.txt", &cart(&[(3, "child")]))], &[]);
    scene.owner.commit("Mine", &[("cart.txt", &cart(&[(3, "owner")]))]);
    scene.own(&["task", "close", "fix", "--delete"]).ok();
    scene.own(&["task", "retarget", "next", "main"]).ok();

    scene.begin_resolving("next", &[]);
    scene.owner.commit("Both", &[("cart.txt", "both\n")]);
    assert_eq!(scene.state_of("next"), "merged");
    assert_eq!(scene.owner.git(&["log", "--format=%s", "main", "--", "api.txt"]), "");
}

#[test]
fn task_is_merged_on_the_owners_word_until_they_reopen_it() {
    let scene = conflicting();
    let closed = scene.own(&["task", "close", "fix", "--merged", "--json"]).json();
    assert_eq!(closed["state"], "merged");
    scene.owner.git(&["commit", "-q", "--amend", "-m", "Mine, in better words"]);
    assert_eq!(scene.told()["state"], "merged");
    assert_eq!(scene.own(&["task", "reopen", "fix", "--json"]).json()["state"], "open");

    scene.own(&["task", "close", "fix", "--merged"]).ok();
    scene.own(&["prune"]).ok();
    assert!(!has(&scene.owner, FIX));
    assert_eq!(scene.state_of("fix"), "merged");
}

#[test]
fn owners_word_does_not_cover_commits_that_came_after_their_look() {
    let scene = conflicting();
    scene.own(&["diff", "fix"]).ok();
    scene.send(&[("late.txt", "late\n")], &[]);
    scene.own(&["task", "close", "fix", "--merged"]).fails(1, "postern diff fix --new");
}

#[test]
fn task_with_held_work_is_not_merged_on_the_owners_word() {
    let scene = conflicting();
    scene.send_held(&[(".envrc", "x\n")], &[]);
    scene.own(&["task", "close", "fix", "--merged"]).fails(1, "is held");
}

#[test]
fn agent_resolves_each_hunk_in_one_call_and_the_rest_is_merged_for_it() {
    let scene = conflicting();
    let (conflict, base) = scene.conflict_over_tools();
    assert_eq!(
        conflict["hunks"][1],
        json!({"path": "cart.txt", "yours": "agent\n", "theirs": "owner\n"})
    );
    let resolved = json!([{"path": "cart.txt", "hunks": ["both", "owner\n"]}]);
    scene.tool("merge_base_branch", json!({"theirCommit": base, "resolved": resolved}));
    scene.own(&["merge", "fix"]).ok();
    let expected = cart(&[(3, "both"), (12, "agent alone"), (18, "owner alone"), (25, "owner")]);
    assert_eq!(scene.owner.read("cart.txt"), expected);
}

#[test]
fn agent_resolves_files_that_have_no_hunks_or_other_line_ends() {
    let scene = OnTask::new();
    scene.send(
        &[
            ("dos.txt", "a\r\nagent\r\n"),
            ("picture", "\0agent"),
            ("stock.txt", "agent\n"),
            ("whole", "agent\n"),
        ],
        &[],
    );
    scene.owner.git(&["rm", "-q", "stock.txt"]);
    scene.owner.commit(
        "Mine",
        &[("dos.txt", "a\r\nowner\r\n"), ("picture", "\0owner"), ("whole", "owner\n")],
    );
    let (_, base) = scene.conflict_over_tools();
    let resolved = json!([
        {"path": "dos.txt", "hunks": ["agent\nowner\n"]},
        {"path": "picture", "keep": "theirs"},
        {"path": "stock.txt", "keep": "neither"},
        {"path": "whole", "content": "both\n"},
    ]);
    scene.tool("merge_base_branch", json!({"theirCommit": base, "resolved": resolved}));
    scene.own(&["merge", "fix"]).ok();
    assert_eq!(scene.owner.read("dos.txt"), "a\r\nagent\r\nowner\r\n");
    assert_eq!(scene.owner.read("picture"), "\0owner");
    assert_eq!(scene.owner.read("whole"), "both\n");
    assert!(!has(&scene.owner, "main:stock.txt"));
}

#[test]
fn side_that_is_kept_may_have_the_file_under_its_old_name() {
    let scene = conflicting();
    scene.owner.git(&["mv", "cart.txt", "basket.txt"]);
    scene.owner.git(&["commit", "-qm", "Rename"]);
    let (_, base) = scene.conflict_over_tools();
    let resolved = json!([{"path": "basket.txt", "keep": "yours"}]);
    scene.tool("merge_base_branch", json!({"theirCommit": base, "resolved": resolved}));
    assert_eq!(
        scene.owner.id(&format!("{FIX}:basket.txt")),
        scene.owner.id(&format!("{FIX}^:cart.txt"))
    );
}

#[test]
fn resolution_that_is_partial_unclear_or_outdated_saves_nothing() {
    let scene = conflicting();
    scene.send(&[("both.txt", "agent\n")], &[]);
    scene.owner.commit("More", &[("both.txt", "owner\n")]);
    let tip = scene.owner.id(FIX);
    let (_, base) = scene.conflict_over_tools();
    let other = json!({"path": "both.txt", "keep": "yours"});
    let send = |code, resolved: Value| {
        scene.tool_fails(
            code,
            "merge_base_branch",
            json!({"theirCommit": base, "resolved": resolved}),
        )
    };
    assert_eq!(send("conflict", json!([other]))["paths"], json!(["cart.txt"]));
    send("invalid_input", json!([other, {"path": "cart.txt", "hunks": ["only one"]}]));
    send("invalid_input", json!([other, {"path": "cart.txt"}]));
    send(
        "invalid_input",
        json!([other, {"path": "cart.txt", "content": "<<<<<<< a\n=======\n>>>>>>> b\n"}]),
    );
    send("invalid_input", json!([other, {"path": "README.md", "content": "mine\n"}]));
    scene.owner.commit("Later", &[("cart.txt", "later\n")]);
    send("stale_head", json!([other, {"path": "cart.txt", "keep": "yours"}]));
    assert_eq!(scene.owner.id(FIX), tip);
}

#[test]
fn resolution_goes_through_the_policy() {
    let scene = OnTask::new();
    scene.send_held(&[(".envrc", "agent\n")], &[]);
    scene.own(&["accept", "fix"]).ok();
    scene.owner.commit("Mine", &[(".envrc", "owner\n")]);
    let (_, base) = scene.conflict_over_tools();
    let resolved = json!([{"path": ".envrc", "content": "something else\n"}]);
    scene.tool_fails(
        "held",
        "merge_base_branch",
        json!({"theirCommit": base, "resolved": resolved}),
    );
}
