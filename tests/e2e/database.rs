//! The database: taking over an earlier release's files, and failing closed once it is lost.

use std::fs::{self, File};
use std::process::Stdio;

use crate::support::{DATABASE, POSTERN, Repo, wait_until};

const EARLIER_FILES: [(&str, &[u8]); 5] = [
    ("tokens.json", include_bytes!("stored/v1/tokens.json")),
    ("served.json", include_bytes!("stored/v1/served.json")),
    ("started.json", include_bytes!("stored/v1/started.json")),
    ("looks.json", include_bytes!("stored/v1/looks.json")),
    ("tasks.sqlite", include_bytes!("stored/v2/tasks.sqlite")),
];

fn with_earlier_state() -> Repo {
    let owner = Repo::shop();
    for (name, content) in EARLIER_FILES {
        owner.write(&format!(".git/postern/{name}"), content);
    }
    owner
}

fn token_names(owner: &Repo) -> Vec<String> {
    let tokens = owner.postern(&["token", "list", "--json"]).json();
    let tokens = tokens.as_array().unwrap().iter();
    tokens.map(|token| token["name"].as_str().unwrap().to_owned()).collect()
}

#[track_caller]
fn assert_upgraded_whole(owner: &Repo) {
    assert_eq!(token_names(owner), ["default", "night", "reader"]);
    for query in [
        "SELECT 1 FROM rewound_commits",
        "SELECT 1 FROM share_starts WHERE json ->> 'review'",
        "SELECT 1 FROM looks WHERE submission = 5",
        "SELECT 1 FROM entries WHERE is_resolved",
        "SELECT 1 FROM pending_comments",
    ] {
        assert!(owner.database().prepare(query).unwrap().exists([]).unwrap(), "{query}");
    }
    assert!(!owner.path.join(".git/postern/upgrading").exists());
}

fn set_aside(owner: &Repo, name: &str) {
    let folder = owner.path.join(".git/postern");
    fs::create_dir_all(folder.join("upgrading")).unwrap();
    fs::rename(folder.join(name), folder.join("upgrading").join(name)).unwrap();
}

#[test]
fn upgrade_that_was_cut_short_after_moving_any_file_loses_nothing() {
    for moved in 1..=EARLIER_FILES.len() {
        let owner = with_earlier_state();
        for (name, _) in &EARLIER_FILES[..moved] {
            set_aside(&owner, name);
        }
        owner.write(".git/postern/state.new", "half of a database");
        // An older Postern has found no tokens meanwhile.
        owner.write(".git/postern/tokens.json", r#"{"version":1,"tokens":[]}"#);
        assert_upgraded_whole(&owner);
    }
}

/// The upgrade is pinned at its last file, whose reading waits for a writer.
#[test]
fn upgrade_that_is_killed_while_it_copies_loses_nothing() {
    let owner = with_earlier_state();
    let pipe = ".git/postern/upgrading/id.json";
    fs::create_dir(owner.path.join(".git/postern/upgrading")).unwrap();
    owner.run("mkfifo", &[pipe], b"").ok();
    let mut command = owner.world.command(POSTERN, &["token", "list"]);
    let mut upgrading = command.current_dir(&owner.path).stdout(Stdio::null()).spawn().unwrap();
    let writer = File::options().write(true).open(owner.path.join(pipe)).unwrap();
    upgrading.kill().unwrap();
    upgrading.wait().unwrap();
    drop(writer);

    assert!(!owner.path.join(DATABASE).exists());
    fs::remove_file(owner.path.join(pipe)).unwrap();
    assert_upgraded_whole(&owner);
}

#[test]
fn files_that_an_upgrade_left_behind_bring_no_revoked_token_back() {
    let owner = with_earlier_state();
    assert_upgraded_whole(&owner);
    owner.write(".git/postern/upgrading/tokens.json", EARLIER_FILES[0].1);
    owner.postern(&["token", "revoke", "reader"]).ok();
    owner.lose_database();
    assert!(token_names(&owner).is_empty());
}

/// Both releases read `tokens.json` for each request, and refuse a version above 1.
#[test]
fn older_postern_finds_no_token_to_honour_once_one_has_been_revoked() {
    let owner = with_earlier_state();
    owner.postern(&["token", "revoke", "reader"]).ok();
    let left: serde_json::Value =
        serde_json::from_str(&owner.read(".git/postern/tokens.json")).unwrap();
    assert_eq!(left["version"], 2);
    assert!(left["tokens"].is_null());
    assert_eq!(token_names(&owner), ["default", "night"]);
}

#[test]
fn upgrade_waits_for_an_older_postern_that_is_revoking_a_token() {
    let owner = with_earlier_state();
    let lock = File::create(owner.path.join(".git/postern/tokens-lock")).unwrap();
    lock.lock().unwrap();
    std::thread::scope(|scope| {
        let upgrading = scope.spawn(|| token_names(&owner));
        wait_until(|| owner.path.join(".git/postern/state.new").exists());
        owner.write(".git/postern/tokens.json", r#"{"version":1,"tokens":[]}"#);
        lock.unlock().unwrap();
        assert!(upgrading.join().unwrap().is_empty());
    });
}

#[test]
fn damaged_earlier_file_stops_the_upgrade_until_it_is_mended() {
    let owner = with_earlier_state();
    owner.write(".git/postern/started.json", "{");
    owner.postern(&["token", "list"]).fails(1, "upgrading/started.json is damaged");
    owner.write(".git/postern/upgrading/started.json", EARLIER_FILES[2].1);
    assert_upgraded_whole(&owner);
}

#[test]
fn lost_database_revokes_every_token_of_a_running_share() {
    let owner = Repo::shop();
    let share = owner.share(&[]);
    let agent = share.agent();
    owner.lose_database();
    assert_ne!(agent.try_git(&["fetch"]).code, Some(0));
    assert!(token_names(&owner).is_empty());
}

#[test]
fn revoked_token_stays_so_when_only_the_log_is_lost() {
    let owner = Repo::shop();
    owner.token(&["first"]);
    owner.database().execute_batch("PRAGMA wal_checkpoint(TRUNCATE)").unwrap();
    owner.postern(&["token", "revoke", "first"]).ok();
    fs::remove_file(owner.path.join(format!("{DATABASE}-wal"))).unwrap();
    assert!(token_names(&owner).is_empty());
}

#[test]
fn review_outlasts_a_lost_database_until_the_owner_ends_it() {
    let owner = Repo::shop();
    owner.share(&["--review"]).stop();
    owner.lose_database();
    let reviews = || owner.postern(&["status", "--json"]).json()["shares"][0]["review"].take();

    let share = owner.share(&[]);
    assert_eq!(reviews(), true);
    assert!(share.stop().contains("--no-review"));
    let _share = owner.share(&["--no-review"]);
    assert_eq!(reviews(), false);
}

fn lose_log(owner: &Repo) {
    for suffix in ["-wal", "-shm"] {
        fs::remove_file(owner.path.join(format!("{DATABASE}{suffix}"))).unwrap();
    }
}

/// Hands out the task `patch` on a branch that is not shared.
fn add_private_task(owner: &Repo) {
    owner.git(&["switch", "-qc", "embargo"]);
    owner.commit("Plan", &[("plan", "private\n")]);
    owner.git(&["switch", "-q", "main"]);
    owner.postern(&["task", "add", "patch", "Work", "--base", "embargo"]).ok();
}

/// Returns the refs that a new token is served.
fn served_refs(owner: &Repo) -> String {
    let token = owner.token(&["other"]);
    owner.git(&["ls-remote", &owner.share(&[]).url(&token)])
}

#[test]
fn private_task_stays_so_when_only_the_log_is_lost() {
    let owner = Repo::shop();
    add_private_task(&owner);
    lose_log(&owner);
    assert!(!served_refs(&owner).contains("agent/patch"));
}

#[test]
fn review_stays_on_when_only_the_log_is_lost() {
    let owner = Repo::shop();
    owner.share(&["--review"]).stop();
    lose_log(&owner);
    let _share = owner.share(&[]);
    assert_eq!(owner.postern(&["status", "--json"]).json()["shares"][0]["review"], true);
}

#[test]
fn owner_is_told_once_that_the_database_was_lost() {
    let owner = Repo::shop();
    owner.share(&[]).stop();
    owner.lose_database();
    owner.postern(&["status"]).fails(0, "stored state was lost");
    assert_eq!(owner.postern(&["status"]).ok().stderr, "");
}

#[test]
fn earlier_tasks_that_are_damaged_stop_an_older_postern_and_count_as_lost_once_moved_aside() {
    let owner = Repo::shop();
    add_private_task(&owner);
    owner.lose_database();
    owner.write(".git/postern/tokens.json", EARLIER_FILES[0].1);
    owner.write(".git/postern/tasks.sqlite", [b'x'; 8192]);
    owner.postern(&["token", "revoke", "reader"]).fails(1, "upgrading/tasks.sqlite is damaged");
    assert!(owner.read(".git/postern/tokens.json").contains(r#""version":2"#));

    fs::remove_file(owner.path.join(".git/postern/upgrading/tasks.sqlite")).unwrap();
    assert_eq!(token_names(&owner), ["default", "night", "reader"]);
    assert!(!served_refs(&owner).contains("agent/patch"));
}

/// Both releases refuse tasks of a version above 2. With no file, they would merge as if the owner had never looked.
#[test]
fn older_postern_finds_no_tasks_to_merge_after_the_upgrade() {
    let owner = with_earlier_state();
    assert_upgraded_whole(&owner);
    let left = rusqlite::Connection::open(owner.path.join(".git/postern/tasks.sqlite")).unwrap();
    let version: u32 = left.pragma_query_value(None, "user_version", |row| row.get(0)).unwrap();
    assert!(version > 2);

    // An upgrade that was killed just after that goes on from the files that it had set aside.
    owner.lose_database();
    for (name, content) in EARLIER_FILES {
        owner.write(&format!(".git/postern/upgrading/{name}"), content);
    }
    assert_upgraded_whole(&owner);
}

#[test]
fn copy_takes_no_tokens_even_if_the_original_has_lost_its_database() {
    let owner = Repo::shop();
    owner.token(&["first"]);
    owner.run("cp", &["-R", ".", "../copy"], b"").ok();
    owner.lose_database();
    let copy = Repo { path: owner.world.path().join("copy"), ..owner.clone() };
    assert!(token_names(&copy).is_empty());
}
