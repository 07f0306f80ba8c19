//! The owner's commands, used while a server runs.

use std::io::{BufRead, BufReader};

use serde_json::json;

use crate::support::{BRANCH, POSTERN, Repo, Running, base64};

const GUARDED: (&str, &str) = (".envrc", "export A=1\n");

#[test]
fn status_log_and_diff_show_an_agents_text_as_text() {
    let owner = Repo::shop();
    let share = owner.share(&["--read", "main"]);
    let agent = share.agent();
    agent.commit("Plain", &[("a", "a\n")]);
    agent.git(&["push", "-q"]);
    agent.commit("Clear\x1b[2J it", &[(".envrc", "one\rtwo\x1b]0;title\x07\n")]);
    agent.try_git(&["push"]).fails(1, "held");
    insta::assert_snapshot!(owner.postern(&["status"]).steady(), @r"
    --- stdout
    Waiting for you
       2  held        TIME  default  agent/work  6c1c5ee..0ffa27c  Clear\u{1b}[2J it
          [environment] .envrc in 0ffa27c: shells and build tools act on it unasked

    Read with `postern diff 2`, then `postern accept 2` or `postern reject 2 --reason TEXT`.

    Tasks that need you
      work  open  Plain
          agent default, AGE; 1 commit, 1 file, +1 -0; submission 2 is held, with 1 commit

    Sharing agent/* to write, main to read, with history, at http://ADDRESS/shop.git
    --- exit 0
    ");
    insta::assert_snapshot!(owner.postern(&["log"]).steady(), @r"
    --- stdout
       2  held        TIME  default  agent/work  6c1c5ee..0ffa27c  Clear\u{1b}[2J it
          [environment] .envrc in 0ffa27c: shells and build tools act on it unasked
       1  landed      TIME  default  agent/work  2debe16..6c1c5ee  Plain
    --- exit 0
    ");
    insta::assert_snapshot!(owner.postern(&["diff"]).steady(), @r"
    --- stdout
       2  held        TIME  default  agent/work  6c1c5ee..0ffa27c  Clear\u{1b}[2J it
          [environment] .envrc in 0ffa27c: shells and build tools act on it unasked

    commit 0ffa27ced15d62a33aa997850453ed3a1bf1993f
    Author: Agent <agent@example.invalid>
    Date:   Fri Jan 2 03:04:05 2026 +0100

        Clear\u{1b}[2J it
    ---
     .envrc | 1 +
     1 file changed, 1 insertion(+)

    diff --git a/.envrc b/.envrc
    new file mode 100644
    index 0000000..e3d1857
    --- /dev/null
    +++ b/.envrc
    @@ -0,0 +1 @@
    +one\rtwo\u{1b}]0;title\u{7}
    --- exit 0
    ");
    let coloured = owner.postern(&["diff", "--color"]).ok().stdout;
    assert!(coloured.contains("\x1b[32m+one\\rtwo\\u{1b}]0;title\\u{7}\x1b[0m"), "{coloured:?}");
    let status = owner.postern(&["status", "--json"]).json();
    assert_eq!([&status["branches"][0]["ahead"], &status["held"][0]["number"]], [1, 2]);
    assert_eq!(owner.postern(&["log", "--json", "-n1"]).json(), json!([owner.log()[0]]));
}

#[test]
fn accept_merges_if_the_branch_has_moved_and_undo_takes_back_only_the_submission() {
    let owner = Repo::shop();
    let (mut relay, agent) = owner.relay_and_agent();
    assert_eq!(relay.send(&agent, "Mine", &[GUARDED]).unwrap_err()["number"], 1);
    let moved = owner.advance("Theirs", &[("b", "b\n")]);
    owner.postern(&["accept"]).ok();
    assert_eq!(
        owner.git(&["log", "-1", "--format=%P %an", BRANCH]),
        format!("{moved} {} Owner", agent.id("HEAD"))
    );
    assert_eq!(
        (
            owner.git(&["for-each-ref", "refs/postern/held"]),
            relay.apply(agent.patches("HEAD~1", &[])).unwrap()["number"].as_u64()
        ),
        (String::new(), Some(1))
    );

    owner.postern(&["undo", "1"]).ok();
    assert_eq!(owner.id(&format!("{BRANCH}^{{tree}}")), owner.id("main^{tree}"));
    for flags in [&[][..], &["--no-signature"]] {
        assert_eq!(relay.apply(agent.patches("HEAD~1", flags)).unwrap_err()["code"], "undone");
    }
    owner.postern(&["undo", "1"]).fails(1, "is undone, not landed");
}

#[test]
fn conflict_changes_nothing_and_the_hinted_merge_resolves_it() {
    let owner = Repo::shop();
    let (mut relay, agent) = owner.relay_and_agent();
    relay.send(&agent, "Mine", &[GUARDED, ("README.md", "mine\n")]).unwrap_err();
    let moved = owner.advance("Theirs", &[("README.md", "theirs\n")]);
    insta::assert_snapshot!(owner.postern(&["accept"]), @r"
    --- stderr
    error: submission 1 conflicts with agent/work in README.md
    hint: nothing was changed; on agent/work, run `git merge refs/postern/held/1`, then accept it again
    --- exit 1
    ");
    assert_eq!((owner.id(BRANCH), owner.states()), (moved, vec!["held".to_owned()]));
    owner.git(&["switch", "-q", BRANCH]);
    owner.git(&["merge", "-q", "-Xours", "refs/postern/held/1"]);
    owner.postern(&["accept"]).ok();
    assert_eq!(owner.states(), ["landed"]);
}

#[test]
fn undo_that_conflicts_with_later_work_changes_nothing() {
    let owner = Repo::shop();
    let (mut relay, agent) = owner.relay_and_agent();
    relay.send(&agent, "One", &[("README.md", "1\n")]).unwrap();
    relay.send(&agent, "Two", &[("README.md", "2\n")]).unwrap();
    owner.postern(&["undo", "1"]).fails(1, "conflicts with later work in README.md");
    assert_eq!(owner.id(BRANCH), agent.id("HEAD"));
}

#[test]
fn accepted_rewrite_replaces_the_commits_that_diff_said_it_would_drop() {
    let owner = Repo::shop();
    let share = owner.share(&[]);
    let agent = share.agent();
    agent.git(&["commit", "-q", "--amend", "-m", "Reworded"]);
    agent.try_git(&["push", "--force"]).fails(1, "take 1 commit off the branch");
    assert!(
        owner
            .postern(&["diff"])
            .ok()
            .stdout
            .ends_with(&format!("drops {} Add stock\n", &owner.id(BRANCH)[..7]))
    );
    owner.postern(&["accept"]).ok();
    assert_eq!(owner.id(BRANCH), agent.id("HEAD"));
}

#[test]
fn agent_reads_the_reason_for_a_rejection_and_resending_changes_nothing() {
    let owner = Repo::shop();
    let (mut relay, agent) = owner.relay_and_agent();
    relay.send(&agent, "Mine", &[GUARDED]).unwrap_err();
    owner.postern(&["reject", "--reason", "Not here"]).ok();
    let outcome = relay.call("get_submission", json!({"number": 1}));
    assert_eq!([&outcome["state"], &outcome["reason"]], ["rejected", "Not here"]);
    let again = relay.fails(
        "rejected",
        "apply_bundle",
        json!({"bundleData": base64(agent.bundle("HEAD~1"))}),
    );
    assert_eq!(
        (&again["message"], owner.log().len()),
        (&json!("the owner rejected submission 1: Not here"), 1)
    );
    owner.postern(&["accept", "1"]).fails(1, "is rejected, not held");
    owner.postern(&["accept"]).fails(1, "nothing is held");
}

#[test]
fn every_way_in_can_build_on_held_work_and_supersedes_it() {
    let owner = Repo::shop();
    let (mut relay, agent) = owner.relay_and_agent();
    relay.send(&agent, "One", &[GUARDED]).unwrap_err();
    relay.send(&agent, "Two", &[("two", "2\n")]).unwrap_err();
    let three = agent.commit("Three", &[("three", "3\n")]);
    relay.fails("held", "apply_bundle", json!({"bundleData": base64(agent.bundle("HEAD~1"))}));
    owner.advance("Meanwhile", &[]);
    let changes = json!([{"path": "three", "oldText": "3", "newText": "4"}]);
    relay.fails(
        "held",
        "commit_files",
        json!({"baseCommit": three, "message": "Four", "changes": changes}),
    );
    assert_eq!(owner.states(), ["superseded", "superseded", "superseded", "held"]);
    assert_eq!(
        owner.git(&["for-each-ref", "--format=%(refname)", "refs/postern/held"]),
        "refs/postern/held/4"
    );
    owner.postern(&["accept"]).ok();
    assert_eq!(
        [owner.id(&format!("{BRANCH}^2^")), owner.git(&["show", &format!("{BRANCH}:three")])],
        [three, "4".to_owned()]
    );
}

#[test]
fn held_work_that_a_later_submission_leaves_out_can_still_be_accepted() {
    let owner = Repo::shop();
    let (mut relay, agent) = owner.relay_and_agent();
    relay.send(&agent, "Held", &[GUARDED]).unwrap_err();
    agent.git(&["reset", "-q", "--hard", "HEAD~1"]);
    relay.send(&agent, "Other work", &[("a", "a\n")]).unwrap();
    assert!(
        owner
            .postern(&["status"])
            .ok()
            .stdout
            .contains("superseded by 2, which doesn't include it")
    );
    owner.git(&["gc", "-q", "--prune=now"]);
    owner.postern(&["accept", "1"]).ok();
    assert_eq!(owner.git(&["ls-tree", "--name-only", BRANCH]), ".envrc\nREADME.md\na\nstock.txt");
}

#[test]
fn on_submission_gets_each_event_and_cannot_disturb_stdio() {
    let owner = Repo::shop();
    owner.configure("on_submission = 'echo noise; cat >>events'\n");
    let (mut relay, agent) = owner.relay_and_agent();
    relay.send(&agent, "$(touch landed)", &[("a", "a\n")]).unwrap();
    relay.send(&agent, "Held", &[GUARDED]).unwrap_err();
    drop(relay.server.0.stdin.take());
    relay.server.0.wait().unwrap();
    owner.postern(&["reject"]).ok();
    let events = owner.read(".git/postern/events");
    let events =
        events.lines().map(|line| serde_json::from_str::<serde_json::Value>(line).unwrap());
    let events: Vec<_> = events
        .map(|event| json!([event["repository"], event["state"], event["subject"]]))
        .collect();
    assert_eq!(
        json!(events),
        json!([
            ["shop", "landed", "$(touch landed)"],
            ["shop", "held", "Held"],
            ["shop", "rejected", "Held"]
        ])
    );
}

#[test]
fn undo_leaves_the_owners_commits_that_the_submission_merged_in() {
    let owner = Repo::shop();
    owner.commit("On main", &[("owners", "o\n")]);
    let share = owner.share(&["--read", "main"]);
    let agent = share.agent();
    agent.commit("Mine", &[("agents", "a\n")]);
    agent.git(&["merge", "-q", "origin/main"]);
    agent.git(&["push", "-q"]);
    owner.postern(&["undo", "1"]).ok();
    assert_eq!(owner.id(&format!("{BRANCH}^{{tree}}")), owner.id("main^{tree}"));
}

#[test]
fn accept_brings_back_nothing_that_the_owner_has_rewound_and_rewinds_no_newer_work() {
    let owner = Repo::shop();
    let share = owner.share(&[]);
    let agent = share.agent();
    let bad = agent.commit("Bad", &[("bad", "b\n")]);
    agent.git(&["push", "-q"]);
    agent.commit("Held", &[GUARDED]);
    agent.try_git(&["push"]).fails(1, "held");
    owner.git(&["branch", "-f", BRANCH, "main"]);
    owner.postern(&["accept"]).fails(1, &format!("would bring back {}", &bad[..7]));

    agent.try_git(&["push", "--force", "origin", "HEAD~3:agent/work"]).fails(1, "[rewrites]");
    owner.advance("Newer", &[]);
    owner.postern(&["accept"]).fails(1, "only rewinds");
}

#[test]
fn patch_whose_parent_is_unknown_never_lands_without_the_held_work_under_it() {
    let owner = Repo::shop();
    let (mut relay, agent) = owner.relay_and_agent();
    owner.advance("Before", &[("before", "b\n")]);
    relay.send(&agent, "Library", &[GUARDED, ("lib", "l\n")]).unwrap_err();
    owner.advance("Between", &[("between", "b\n")]);
    assert_eq!(relay.send(&agent, "Use it", &[("user", "u\n")]).unwrap_err()["code"], "held");
    owner.postern(&["accept"]).ok();
    assert_eq!(
        owner.git(&["ls-tree", "--name-only", BRANCH]),
        ".envrc\nREADME.md\nbefore\nbetween\nlib\nstock.txt\nuser"
    );
}

#[test]
fn only_the_same_changes_count_as_including_held_work() {
    let owner = Repo::shop();
    let share = owner.share(&["--review"]);
    let agent = share.agent();
    let held_refs_after = |files: &[(&str, &str)]| {
        agent.git(&["fetch", "-q"]);
        agent.git(&["reset", "-q", "--hard", "@{upstream}"]);
        agent.commit("Same subject", files);
        agent.try_git(&["push"]).fails(1, "held");
        owner.git(&["for-each-ref", "--format=%(refname:lstrip=3)", "refs/postern/held"])
    };
    assert_eq!([held_refs_after(&[("a", "a\n")]), held_refs_after(&[("b", "b\n")])], ["1", "1\n2"]);
    owner.advance("Moved", &[]);
    assert_eq!(held_refs_after(&[("b", "b\n")]), "1\n3");
}

#[test]
fn work_on_a_held_commit_that_the_owner_took_by_hand_includes_it() {
    let owner = Repo::shop();
    let (mut relay, agent) = owner.relay_and_agent();
    relay.send(&agent, "Held", &[GUARDED]).unwrap_err();
    owner.git(&["branch", "-f", BRANCH, "refs/postern/held/1"]);
    relay.send(&agent, "More", &[("a", "a\n")]).unwrap();
    assert_eq!(owner.postern(&["status", "--json"]).json()["held"], json!([]));
}

#[test]
fn held_script_cannot_hide_as_a_binary_file() {
    let owner = Repo::shop();
    let (mut relay, agent) = owner.relay_and_agent();
    relay.send(&agent, "Hide", &[(".envrc", "#\0\nrun this\n")]).unwrap_err();
    assert!(owner.postern(&["diff"]).ok().stdout.contains("\n+run this\n"));
}

#[test]
fn held_refs_outlive_the_journal() {
    let owner = Repo::shop();
    let (mut relay, agent) = owner.relay_and_agent();
    relay.send(&agent, "First", &[GUARDED]).unwrap_err();
    std::fs::remove_file(owner.path.join(".git/postern/journal.jsonl")).unwrap();
    agent.commit("Second", &[]);
    assert_eq!(relay.apply(agent.patches("HEAD~2", &[])).unwrap_err()["number"], 2);
    owner.postern(&["reject"]).ok();
    assert_eq!(owner.id("refs/postern/held/1"), agent.id("HEAD~1"));
}

#[test]
fn status_lists_a_relay_from_its_start_to_its_end() {
    let owner = Repo::shop();
    let shares = || owner.postern(&["status", "--json"]).json()["shares"].take();
    let relay = owner.world.mcp(&["serve", "relay", "--repo=shop", "--branch", BRANCH, "--review"]);
    assert_eq!(
        shares(),
        json!([{"write": [BRANCH], "read": [], "history": false, "review": true, "gitUrl": null, "mcpUrl": null}])
    );
    drop(relay);
    assert_eq!(shares(), json!([]));
}

#[test]
fn decision_is_printed_while_its_notice_is_still_running() {
    let owner = Repo::shop();
    let (mut relay, agent) = owner.relay_and_agent();
    relay.send(&agent, "Guarded work", &[GUARDED]).unwrap_err();
    let wait_for_reader = "until [ -e was-read ]; do sleep 0.05; done; touch has-ended";
    owner.configure(&format!("on_submission = '{wait_for_reader}'"));

    let mut command = owner.world.command(POSTERN, &["reject"]);
    let mut rejecting = Running(command.current_dir(&owner.path).spawn().unwrap());
    let mut line = String::new();
    BufReader::new(rejecting.0.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
    assert!(line.contains("rejected"), "{line}");
    owner.write(".git/postern/was-read", "");
    rejecting.0.wait().unwrap();
    assert!(owner.path.join(".git/postern/has-ended").exists());
}
