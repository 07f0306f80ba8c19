//! Which content an agent can get. Knowing its hash is never enough.

use serde_json::json;

use super::{ROUTES, ask, can_download, oid, owner_with_content, pointer, stored, upload};
use crate::support::BRANCH;

#[test]
fn shared_history_is_served_and_private_content_looks_like_none() {
    let owner = owner_with_content();
    owner.git(&["switch", "-q", BRANCH]);
    let unusual = pointer("older").replace("git-lfs.", "hawser.").replace('\n', "\r\n");
    owner.commit("Replace it", &[("model.bin", &unusual), ("lost.bin", &pointer("lost"))]);
    owner.write(&stored("older"), "older");
    let share = owner.share(&[]);
    assert_eq!(
        ["weights", "older", "private", "lost"].map(|content| can_download(&share, content)),
        [true, true, false, false]
    );
    assert_eq!(
        ask(&share, "download", "private")["error"],
        ask(&share, "download", "nobody's")["error"]
    );
    assert!(
        ask(&share, "download", "lost")["error"]["message"]
            .as_str()
            .unwrap()
            .contains("git lfs fetch --all")
    );
    assert_eq!(
        ["weights", "private"].map(|content| ask(&share, "upload", content)["actions"].is_object()),
        [false, true]
    );
    assert_eq!(
        share.http(&format!("GET {ROUTES}/{}", oid("weights")), &[("Authorization", "")], b"").0,
        401
    );
    assert!(share.stop().contains("of 1 LFS file: lost.bin"));
}

#[test]
fn pointer_to_private_content_is_held_and_accepting_shares_it() {
    let owner = owner_with_content();
    let share = owner.share(&[]);
    let agent = share.agent();
    agent.commit("Copy", &[("copy.bin", &pointer("weights"))]);
    agent.git(&["push"]);
    agent.commit("Point", &[("mine.bin", &pointer("private"))]);
    agent.try_git(&["push"]).fails(1, "accepting would share it");
    assert!(!can_download(&share, "private"));
    owner.postern(&["accept"]).ok();
    assert!(can_download(&share, "private"));
}

#[test]
fn pointer_with_the_wrong_size_is_held_since_git_lfs_would_delete_the_content() {
    let owner = owner_with_content();
    let share = owner.share(&[]);
    let agent = share.agent();
    agent.commit("Point", &[("mine.bin", &pointer("weights").replace("size 7", "size 8"))]);
    agent.try_git(&["push"]).fails(1, "[lfs] mine.bin");
}

#[test]
fn setting_that_lets_a_pointer_land_does_not_unlock_its_content() {
    for settings in ["[policy.rules]\nlfs = 'land'\n", "[policy]\nexempt_paths = ['*.bin']\n"] {
        let owner = owner_with_content();
        owner.configure(settings);
        let share = owner.share(&[]);
        let agent = share.agent();
        let wrong_size = pointer("weights").replace("size 7", "size 8");
        agent.commit(
            "Point",
            &[("a.bin", &pointer("private")), ("b.bin", &pointer("later")), ("c.bin", &wrong_size)],
        );
        agent.git(&["push"]);
        let wrongly_sized = |content: &str| {
            agent.commit(
                "Ask",
                &[(
                    "e.bin",
                    &pointer(content).replace(&format!("size {}", content.len()), "size 1"),
                )],
            );
            agent.git(&["push"]);
            let batch =
                json!({"operation": "download", "objects": [{"oid": oid(content), "size": 1}]});
            share
                .http(&format!("POST {ROUTES}/batch"), &[], batch.to_string().as_bytes())
                .1
                .contains("is not shared")
        };
        owner.write(&stored("hidden"), "hidden");
        assert_eq!(["hidden", "nobody's"].map(wrongly_sized), [true, true]);
        owner.write(&stored("later"), "later");
        assert_eq!(
            ["private", "later", "weights"].map(|content| can_download(&share, content)),
            [false, false, true]
        );
        upload(&share, "later");
        agent.commit("Really", &[("d.bin", &pointer("later"))]);
        agent.git(&["push"]);
        assert!(can_download(&share, "later"));
    }
}

#[test]
fn content_of_version_1_that_is_withheld_stays_so() {
    let owner = owner_with_content();
    owner.write(".git/postern/lfs/withheld.json", include_str!("../stored/v1/withheld.json"));
    let share = owner.share(&[]);
    assert!(!can_download(&share, "weights"));
    assert!(share.stop().contains("withheld.json"));
}

#[test]
fn pointer_that_a_merge_puts_together_unlocks_nothing() {
    let owner = owner_with_content();
    let share = owner.share(&[]);
    let agent = share.agent();
    let whole = pointer("private");
    let lacks_size = whole.replace("size 7", "size unknown");
    let start = agent.commit("No pointer", &[("notes", &format!("# Note\n{lacks_size}"))]);
    agent.commit("Nor this", &[("notes", &lacks_size)]);
    agent.git(&["push", "origin", "HEAD:agent/one"]);
    agent.git(&["reset", "-q", "--hard", &start]);
    agent.commit("Nor this", &[("notes", &format!("# Note\n{whole}"))]);
    agent.git(&["push"]);
    owner.git(&["switch", "-q", BRANCH]);
    owner.git(&["merge", "-q", "agent/one"]);
    assert_eq!(owner.read("notes"), whole);
    assert!(!can_download(&share, "private"));
}

#[test]
fn held_work_has_content_withheld_only_if_it_is_accepted() {
    for (decision, is_served_later) in [("accept", false), ("reject", true)] {
        let owner = owner_with_content();
        owner.configure("[policy]\nreview = true\nexempt_paths = ['*.bin']\n");
        let share = owner.share(&[]);
        let agent = share.agent();
        agent.commit("Point", &[("a.bin", &pointer("private"))]);
        agent.try_git(&["push"]).fails(1, "is held");
        owner.postern(&[decision]).ok();
        owner.git(&["branch", "agent/later", "main"]);
        assert_eq!(can_download(&share, "private"), is_served_later);
    }
}

#[test]
fn content_of_a_commit_that_the_owner_takes_back_is_served_no_more() {
    let owner = owner_with_content();
    let share = owner.share(&[]);
    assert!(can_download(&share, "weights"));
    owner.git(&["branch", "-f", BRANCH, "main~2"]);
    assert!(!can_download(&share, "weights"));
}

#[test]
fn one_agents_upload_is_not_anothers() {
    let owner = owner_with_content();
    let mut share = owner.share(&[]);
    upload(&share, "mine");
    assert!(can_download(&share, "mine"));
    share.token = owner.token(&["other"]);
    assert!(!can_download(&share, "mine"));
    let other = share.agent();
    other.commit("Point", &[("a.bin", &pointer("mine"))]);
    other.try_git(&["push"]).fails(1, "[lfs]");
    share.token = owner.token(&["reader", "--read-only"]);
    assert_eq!((upload(&share, "more").0, can_download(&share, "weights")), (403, true));
}

#[test]
fn setting_turns_it_off() {
    let owner = owner_with_content();
    owner.configure("[share]\nlfs = false\n");
    let share = owner.share(&[]);
    assert!(!can_download(&share, "weights"));
    assert!(upload(&share, "mine").1.contains("turned Git LFS off"));
    assert!(share.stop().contains("`lfs` is turned off"));
}

#[test]
fn bad_requests_are_refused_and_links_follow_the_address_that_works() {
    let owner = owner_with_content();
    let share = owner.share(&[]);
    let batch = |oid: &str| {
        json!({"operation": "download", "objects": [{"oid": oid, "size": 7}]}).to_string()
    };
    for bad in [batch("../../../config"), batch(&oid("weights").to_uppercase()), "{".to_owned()] {
        assert_eq!(share.http(&format!("POST {ROUTES}/batch"), &[], bad.as_bytes()).0, 400);
    }
    assert_eq!(share.http(&format!("GET {ROUTES}/..%2f..%2fconfig"), &[], b"").0, 400);
    assert_eq!(share.http("POST /shop.git/info/lfs/locks/verify", &[], b"{}").0, 404);
    let forwarded = share.http(
        &format!("POST {ROUTES}/batch"),
        &[("Host", "localhost:9")],
        batch(&oid("weights")).as_bytes(),
    );
    assert!(
        forwarded.1.contains(&format!("\"http://localhost:9{ROUTES}/{}\"", oid("weights"))),
        "{forwarded:?}"
    );
    let proxied = owner.share(&["--public-url", "https://postern.example.invalid/gate"]);
    let href = format!("https://postern.example.invalid/gate{ROUTES}/{}", oid("weights"));
    assert_eq!(ask(&proxied, "download", "weights")["actions"]["download"], json!({"href": href}));
}
