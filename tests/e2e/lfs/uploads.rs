//! What becomes of content that an agent sends.

use std::fs;
use std::io::Write;
use std::net::TcpStream;

use serde_json::json;

use super::{ROUTES, ask, can_download, has, oid, owner_with_content, pointer, stored, upload};
use crate::support::{BRANCH, Repo, wait_until};

/// The names of the files under one of Postern's folders.
fn files_in(owner: &Repo, folder: &str) -> String {
    owner.run("find", &[&format!(".git/postern/lfs/{folder}"), "-type", "f"], b"").stdout
}

#[test]
fn tilde_in_the_stores_path_is_a_folder_of_that_name_as_it_is_to_git_lfs() {
    let owner = owner_with_content();
    owner.git(&["config", "lfs.storage", "~/store"]);
    let share = owner.share(&[]);
    let agent = share.agent();
    upload(&share, "better");
    agent.commit("Train", &[("model.bin", &pointer("better"))]);
    agent.git(&["push"]);
    assert_eq!(owner.read(&stored("better").replace(".git/lfs", ".git/~/store")), "better");
}

#[test]
fn upload_waits_aside_until_its_commit_lands() {
    let owner = owner_with_content();
    owner.git(&["config", "lfs.storage", "../../elsewhere"]);
    let share = owner.share(&[]);
    let agent = share.agent();
    let file = stored("better").replace(".git/lfs", "../elsewhere");
    assert_eq!(upload(&share, "better").0, 200);
    assert!(!owner.path.join(&file).exists());
    agent.commit("Train", &[("model.bin", &pointer("better"))]);
    agent.git(&["push"]);
    assert_eq!(owner.read(&file), "better");
    assert_eq!(files_in(&owner, "uploads"), "");
    assert!(can_download(&share, "better"));
}

#[test]
fn held_content_outlives_a_prune_and_need_not_be_sent_again() {
    let owner = owner_with_content();
    let share = owner.share(&["--review"]);
    let agent = share.agent();
    upload(&share, "better");
    for files in [[("model.bin", &*pointer("better"))], [("notes.txt", "More\n")]] {
        agent.commit("Work", &files);
        assert!(!agent.try_git(&["push"]).fails(1, "is held").stderr.contains("[lfs]"));
        fs::remove_file(owner.path.join(stored("better"))).unwrap();
        assert!(ask(&share, "upload", "better")["actions"].is_null());
    }
    owner.postern(&["accept"]).ok();
    assert!(has(&owner, "better"));
}

#[test]
fn refused_or_rejected_work_keeps_no_content_of_posterns() {
    let owner = owner_with_content();
    owner.configure("[policy.rules]\nci = 'refuse'\n");
    let share = owner.share(&["--review"]);
    let agent = share.agent();
    upload(&share, "better");
    agent.commit("Train", &[("model.bin", &pointer("better"))]);
    agent.commit("Guarded", &[(".ci/run", "x")]);
    agent.try_git(&["push"]).fails(1, "refused");
    assert!(!has(&owner, "better"));
    agent.try_git(&["push", "origin", &format!("HEAD^:{BRANCH}")]).fails(1, "is held");
    assert_ne!(files_in(&owner, "kept"), "");
    owner.postern(&["reject"]).ok();
    assert_eq!(files_in(&owner, ""), "");
}

#[test]
fn upload_that_is_not_what_it_says_or_is_over_the_limit_is_refused() {
    let owner = owner_with_content();
    owner.configure("[limits]\nlfs = '16 KiB'\n");
    let share = owner.share(&[]);
    let forged = share.http(&format!("PUT {ROUTES}/{}", oid("private")), &[], b"privatE");
    assert!(forged.0 == 400 && forged.1.contains("is not the content"), "{forged:?}");
    assert_eq!(upload(&share, &"x".repeat(20_000)).0, 413);
    assert_eq!(files_in(&owner, ""), "");
    assert_eq!(
        [upload(&share, &"a".repeat(9000)).0, upload(&share, &"b".repeat(9000)).0],
        [200, 413]
    );
    let huge = json!({"operation": "upload", "objects": [{"oid": oid("a"), "size": u64::MAX}, {"oid": oid("b"), "size": 9}]});
    assert_eq!(
        share.http(&format!("POST {ROUTES}/batch"), &[], huge.to_string().as_bytes()).0,
        413
    );
}

#[test]
fn upload_that_is_cut_off_or_killed_leaves_nothing() {
    let owner = owner_with_content();
    let mut share = owner.share(&[]);
    let begin = || {
        let mut stream = TcpStream::connect(share.entrance["listen"].as_str().unwrap()).unwrap();
        let path = format!("{ROUTES}/{}", oid("better"));
        let token = &share.token;
        write!(stream, "PUT {path} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {token}\r\nContent-Length: 6\r\n\r\nbet").unwrap();
        wait_until(|| {
            !owner
                .run("find", &[".git/postern", "-name", "partial-*", "-size", "6c"], b"")
                .stdout
                .is_empty()
        });
        stream
    };
    drop(begin());
    wait_until(|| files_in(&owner, "").is_empty());
    let _open = begin();
    share.server.0.kill().unwrap();
    share.wait();
    assert!(!owner.path.join(stored("better")).exists());
    let _share = owner.share(&[]);
    assert_eq!(files_in(&owner, ""), "");
}

#[test]
fn file_tools_know_what_is_in_lfs() {
    let owner = owner_with_content();
    let mut relay = owner.relay();
    assert!(
        relay.call("read_file", json!({"path": "model.bin"}))["lfs"]
            .as_str()
            .unwrap()
            .contains("its 7 bytes")
    );
    assert!(relay.call("read_file", json!({"path": "README.md"}))["lfs"].is_null());
    let mut send = |change| {
        let commit =
            json!({"baseCommit": owner.id(BRANCH), "message": "Edit", "changes": [change]});
        relay.try_call("commit_files", commit)
    };
    let refusal =
        send(json!({"path": "model.bin", "oldText": "size 7", "newText": "size 8"})).unwrap_err();
    assert!(refusal["message"].as_str().unwrap().contains("Git LFS"));
    send(json!({"path": "model.bin", "content": pointer("weights") + "one more row\n"}))
        .unwrap_err();
    let changes = json!([{"path": "trial.bin", "content": "trial"}]);
    owner.relay().call("commit_files", json!({"baseCommit": owner.id(BRANCH), "message": "Try", "changes": changes, "dryRun": true}));
    assert_eq!(files_in(&owner, ""), "");
    send(json!({"path": "rows.bin", "content": "a,b\r\n"})).unwrap();
    assert_eq!(owner.try_git(&["show", "agent/work:rows.bin"]).stdout, pointer("a,b\r\n"));
    assert!(has(&owner, "a,b\r\n"));
    assert_eq!(
        send(json!({"path": "mine.bin", "content": pointer("private")})).unwrap_err()["code"],
        "held"
    );
}
