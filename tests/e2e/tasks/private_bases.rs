//! A task on a base that isn't shared is served to its own agent alone (invariant 15).

use serde_json::json;

use super::{OnTask, branch_off, has};
use crate::support::Repo;

/// `fix` is on main, and the agent is now that of `patch`, which is on `embargo`. Also returns that branch's commit,
/// and the token of `fix`.
fn with_private_task() -> (OnTask, String, String) {
    let mut work = OnTask::new();
    let other_token = work.token.clone();
    let private = branch_off(&work.owner, "embargo", &[("plan", "private\n")]);
    work.hand_out("patch", "embargo");
    work.send(&[("a", "a\n")], &[]);
    (work, private, other_token)
}

#[track_caller]
fn assert_hidden(work: &OnTask, token: &str, private: &str) {
    let other = work.share.clone_with(token, &[]);
    assert!(!other.git(&["ls-remote", "origin"]).contains("agent/patch"));
    other.try_git(&["fetch", "origin", private]);
    assert!(!has(&other, private));
    for arguments in [json!({"branch": "agent/patch"}), json!({"commit": private})] {
        assert!(work.share.call(token, "list_files", arguments).is_err());
    }
}

#[test]
fn other_tokens_get_neither_the_branch_nor_its_commits() {
    let (work, private, other_token) = with_private_task();
    assert_eq!(work.agent.read("plan"), "private\n");
    assert_hidden(&work, &other_token, &private);
    assert_hidden(&work, &work.share.token, &private);
}

#[test]
fn token_that_may_write_every_task_cannot_write_a_private_one() {
    let (work, ..) = with_private_task();
    let before = work.owner.id("agent/patch");
    let other = work.share.agent();
    other.commit("Intrude", &[("b", "b\n")]);
    assert_eq!(
        other.try_git(&["push", "-f", "origin", "HEAD:refs/heads/agent/patch"]).code,
        Some(1)
    );
    assert_eq!(work.owner.id("agent/patch"), before);
}

#[test]
fn task_stays_private_when_it_is_retargeted_and_when_the_database_is_lost() {
    let (work, private, other_token) = with_private_task();
    work.own(&["task", "retarget", "patch", "main"]).ok();
    assert_hidden(&work, &other_token, &private);
    work.owner.lose_database();
    assert_hidden(&work, &work.owner.token(&["new"]), &private);
}

#[test]
fn task_stays_private_when_the_database_is_lost_after_its_base_is_deleted_and_it_is_renamed() {
    let (work, private, _) = with_private_task();
    work.owner.git(&["branch", "-qD", "embargo"]);
    work.owner.git(&["branch", "-m", "agent/patch", "agent/final"]);
    work.owner.lose_database();
    let token = work.owner.token(&["new"]);
    assert_hidden(&work, &token, &private);
    assert!(has(&work.share.clone_with(&token, &[]), "origin/agent/fix"));
    work.own(&["merge", "final", "--force"]).fails(1, "may have private history");
}

#[test]
fn task_stays_private_and_off_main_when_its_branch_is_renamed() {
    let (work, private, other_token) = with_private_task();
    work.owner.git(&["branch", "-m", "agent/patch", "agent/draft"]);
    work.owner.git(&["branch", "-m", "agent/draft", "agent/final"]);
    assert_hidden(&work, &other_token, &private);
    work.own(&["merge", "final"]).fails(1, "postern task retarget final embargo");
}

#[test]
fn task_on_a_shared_base_is_shared() {
    let (work, _, other_token) = with_private_task();
    let open = work.owner.share(&["--read", "embargo"]);
    assert!(has(&open.clone_with(&other_token, &[]), "origin/agent/patch"));
}

#[test]
fn task_whose_record_is_lost_has_no_base_until_the_owner_names_one() {
    let (work, ..) = with_private_task();
    work.owner.lose_database();
    assert_eq!(work.own(&["task", "show", "patch", "--json"]).json()["base"], json!(null));
    work.own(&["merge", "patch", "--force"]).fails(1, "postern task retarget patch embargo");
    work.own(&["task", "retarget", "patch", "embargo"]).ok();
    work.own(&["merge", "patch"]).ok();
    assert!(has(&work.owner, "embargo:a"));
}

#[test]
fn copy_of_a_repository_takes_none_of_its_tokens_but_a_moved_one_keeps_them() {
    let owner = Repo::shop();
    let token = owner.token(&["first"]);
    owner.run("cp", &["-R", ".", "../copy"], b"").ok();
    let copy = Repo { path: owner.world.path().join("copy"), ..owner.clone() };
    let is_accepted = |repo: &Repo| {
        let share = repo.share(&[]);
        repo.try_git(&["ls-remote", &share.url(&token)]).code == Some(0)
    };
    assert!(!is_accepted(&copy));

    let moved = Repo { path: owner.world.path().join("moved"), ..owner.clone() };
    std::fs::rename(&owner.path, &moved.path).unwrap();
    assert!(is_accepted(&moved));
}
