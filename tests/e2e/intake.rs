//! A submission is judged before the lock is taken, and its own pack lands only if it holds nothing else.

use serde_json::json;

use crate::support::{BRANCH, Repo, Share, base64};

/// Once `armed` exists, this holds up the next submission as it is being judged, until `go` exists.
const PAUSING: &str = "if echo \"$*\" | grep -q hookspath && rm $TOP/armed 2>/dev/null; then\n\
    : >$TOP/judging; until [ -e $TOP/go ]; do sleep 0.02; done; fi";

/// Runs `meanwhile` after `submit` has read how things stand, and before it takes the lock.
fn crossing<T: Send>(
    owner: &Repo,
    submit: impl FnOnce() -> T + Send,
    meanwhile: impl FnOnce(),
) -> T {
    owner.write("../armed", "");
    std::thread::scope(|scope| {
        let submitted = scope.spawn(submit);
        owner.world.await_file("judging");
        meanwhile();
        owner.write("../go", "");
        submitted.join().unwrap()
    })
}

fn pausing_share() -> (Repo, Share) {
    let owner = Repo::shop();
    let share = owner.with_git(PAUSING).share(&[]);
    (owner, share)
}

#[test]
fn other_work_lands_while_a_submission_is_being_judged() {
    let (owner, share) = pausing_share();
    let slow = share.agent();
    let quick = share.agent();
    let tips = [slow.commit("Slow", &[("a", "a\n")]), quick.commit("Quick", &[("b", "b\n")])];
    let push_quickly = || drop(quick.git(&["push", "-q", "origin", "HEAD:agent/quick"]));
    crossing(&owner, || slow.git(&["push", "-q"]), push_quickly);
    assert_eq!([owner.id(BRANCH), owner.id("agent/quick")], tips);
    assert_eq!(owner.log()[0]["branch"], BRANCH);
}

#[test]
fn push_that_is_overtaken_is_stale_and_hears_of_no_tool() {
    let (owner, share) = pausing_share();
    let agent = share.agent();
    agent.commit("Late", &[("a", "a\n")]);
    let push = crossing(&owner, || agent.try_git(&["push"]), || drop(owner.advance("First", &[])));
    push.fails(1, "hint: run `git pull --rebase`, and push again");
    assert_eq!(owner.id(BRANCH), owner.id("main"));
}

#[test]
fn file_changes_that_are_overtaken_are_made_on_the_new_head() {
    let (owner, share) = pausing_share();
    let changes = json!([{"path": "a", "content": "a\n"}]);
    let call = json!({"baseCommit": owner.id(BRANCH), "message": "Late", "changes": changes});
    let submit = || share.call(&share.token, "commit_files", call).unwrap();
    let reply = crossing(&owner, submit, || drop(owner.advance("First", &[("b", "b\n")])));
    assert_eq!(reply["usedThreeWayMerge"], true);
    assert_eq!(owner.id("agent/work^"), owner.id("main"));
}

#[test]
fn commit_that_the_owner_rejects_meanwhile_does_not_land() {
    let (owner, share) = pausing_share();
    let base = owner.id(BRANCH);
    let agent = share.agent();
    agent.commit("Unwanted", &[("a", "a\n")]);
    let reviewed = owner.share(&["--review"]);
    agent.try_git(&["push", &reviewed.url(&reviewed.token), "HEAD:agent/other"]).fails(1, "held");
    let push =
        crossing(&owner, || agent.try_git(&["push"]), || drop(owner.postern(&["reject"]).ok()));
    push.fails(1, "the owner rejected this commit in submission 1");
    assert_eq!(owner.id(BRANCH), base);
}

#[test]
fn submission_whose_twin_is_held_and_rejected_meanwhile_is_a_repeat() {
    let (owner, share) = pausing_share();
    let agent = share.agent();
    agent.commit("CI", &[(".github/workflows/test.yml", "x\n")]);
    let reject_twin = || {
        agent.try_git(&["push"]).fails(1, "held");
        owner.postern(&["reject", "--reason", "not now"]).ok();
    };
    crossing(&owner, || agent.try_git(&["push"]), reject_twin).fails(1, "submission 1: not now");
    assert_eq!(owner.states(), ["rejected"]);
}

#[test]
fn dry_run_does_not_take_a_commit_that_lands_elsewhere_meanwhile_for_a_returning_one() {
    let (owner, share) = pausing_share();
    let base = owner.id(BRANCH);
    let agent = share.agent();
    agent.commit("Both", &[("a", "a\n")]);
    agent.commit("Own", &[("b", "b\n")]);
    let call = json!({"bundleData": base64(agent.bundle(&base)), "dryRun": true});
    let land_first = || drop(agent.git(&["push", "-q", "origin", "HEAD~1:refs/heads/agent/other"]));
    crossing(&owner, || share.call(&share.token, "apply_bundle", call), land_first).unwrap();
    assert_eq!(owner.id(BRANCH), base);
}

#[test]
fn commit_that_the_owner_takes_back_meanwhile_does_not_land() {
    let owner = Repo::shop();
    let base = owner.id(BRANCH);
    owner.git(&["switch", "-qc", "agent/mistake"]);
    owner.commit("Mistake", &[("oops", "x\n")]);
    owner.git(&["switch", "-q", "main"]);
    let share = owner.with_git(PAUSING).share(&[]);
    let agent = share.agent();
    agent.git(&["merge", "-q", "origin/agent/mistake"]);
    agent.commit("On top", &[("a", "a\n")]);
    let delete = || drop(owner.git(&["branch", "-D", "agent/mistake"]));
    crossing(&owner, || agent.try_git(&["push"]), delete).fails(1, "stale_head");
    assert_eq!(owner.id(BRANCH), base);
}

#[test]
fn object_that_no_commit_needs_reaches_neither_the_owner_nor_the_mirror() {
    for file in ["lands", ".envrc"] {
        let owner = Repo::shop();
        let share = owner.share(&[]);
        let agent = share.agent();
        let base = agent.id("HEAD");
        let tip = agent.commit("Work", &[(file, "x\n")]);
        let stray = agent.run("git", &["hash-object", "-w", "--stdin"], b"stray").ok().stdout;
        let revisions = format!("{tip}\n{stray}^{base}\n");
        let pack = agent.run("git", &["pack-objects", "--revs", "--stdout"], revisions.as_bytes());
        let bundle = [format!("# v2 git bundle\n{tip} HEAD\n\n").into_bytes(), pack.bytes].concat();
        let _ = share.call(&share.token, "apply_bundle", json!({"bundleData": base64(bundle)}));

        assert_eq!(owner.git(&["show", &format!("{tip}:{file}")]), "x");
        owner.try_git(&["cat-file", "-t", stray.trim()]).fails(128, "could not get object info");
        share.agent().try_git(&["fetch", "origin", stray.trim()]).fails(128, "not our ref");
    }
}

#[test]
fn each_ref_of_one_push_gets_just_its_own_objects() {
    let owner = Repo::shop();
    owner.configure("policy.rules.environment = 'refuse'");
    let share = owner.share(&[]);
    let agent = share.agent();
    let first = agent.commit("First", &[("a", "a\n")]);
    let second = agent.commit("Second", &[("b", "b\n")]);
    let refused = agent.commit("Refused", &[(".envrc", "x\n")]);
    let refs = [("a", &first), ("b", &refused), ("c", &second)]
        .map(|(name, id)| format!("{id}:refs/heads/agent/{name}"));
    agent.try_git(&["push", "origin", &refs[0], &refs[1], &refs[2]]).fails(1, "refused");

    assert_eq!([owner.id("agent/a"), owner.id("agent/c")], [first, second]);
    owner.try_git(&["cat-file", "-t", &refused]).fails(128, "could not get object info");
    owner.git(&["fsck", "--no-dangling"]);
    share.agent().git(&["fsck", "--no-dangling"]);
}

#[test]
fn commit_that_lands_elsewhere_during_the_upload_is_neither_new_nor_returning() {
    let owner = Repo::shop();
    let share = owner.share(&[]);
    let agent = share.agent();
    agent.commit("Both", &[("a", "a\n")]);
    let tip = agent.commit("Own", &[("b", "b\n")]);
    let finish = share.begin_push(&agent, "HEAD~2");
    agent.git(&["push", "-q", "origin", "HEAD~1:refs/heads/agent/other"]);
    finish();
    assert_eq!(owner.id(BRANCH), tip);
    assert_eq!(owner.log()[0]["commits"], json!([tip]));
}

#[test]
fn hooks_that_the_owner_sets_up_during_the_upload_are_guarded() {
    let owner = Repo::shop();
    let share = owner.share(&[]);
    let agent = share.agent();
    agent.commit("Hook", &[("tools/pre-commit", "x\n")]);
    let finish = share.begin_push(&agent, "HEAD~1");
    std::thread::sleep(std::time::Duration::from_millis(300));
    owner.git(&["config", "core.hooksPath", "tools"]);
    finish();
    assert_eq!(owner.log()[0]["findings"][0]["rule"], "hooks");
}
