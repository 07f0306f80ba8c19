//! Invariant 1: agents reach only what is shared, whatever ids they know.

use std::fs::File;
use std::time::{Duration, SystemTime};

use serde_json::json;

use crate::support::{BRANCH, Repo, Share, base64};

fn can_fetch(share: &Share, commit: &str) -> bool {
    share.clone_with(&share.token, &["--depth=1"]).try_git(&["fetch", "origin", commit]).code
        == Some(0)
}

#[test]
fn private_commit_cannot_be_fetched_read_or_built_on() {
    let owner = Repo::shop();
    let base = owner.id(BRANCH);
    let private = owner.commit("Private", &[("plans", "secret plans\n")]);
    let share = owner.share(&["--write", "*"]);
    assert!(can_fetch(&share, &base) && !can_fetch(&share, &private));
    for tool in ["clone_tar", "list_files", "get_log", "get_diff"] {
        assert_eq!(
            share.call(&share.token, tool, json!({"commit": private})).unwrap_err()["code"],
            "not_found"
        );
        assert_eq!(
            share.call(&share.token, tool, json!({"branch": "main"})).unwrap_err()["code"],
            "not_found"
        );
    }
    // Made in the owner's repository, these name private objects without holding them.
    owner.commit("On top", &[("plans", "secret plans\nmore\n")]);
    let mut bundle = owner.bundle(&private);
    let prerequisite = bundle.windows(40).position(|window| window == private.as_bytes()).unwrap();
    bundle.splice(prerequisite..prerequisite + 40, base.bytes());
    assert_eq!(
        share
            .call(&share.token, "apply_bundle", json!({"bundleData": base64(bundle)}))
            .unwrap_err()["code"],
        "stale_head"
    );
    let patch = json!({"expectedHead": base, "patchContent": String::from_utf8(owner.patches(&private, &[])).unwrap()});
    assert_eq!(
        share.call(&share.token, "apply_patch_series", patch).unwrap_err()["code"],
        "conflict"
    );
    assert_eq!(owner.id(BRANCH), base);
}

#[test]
fn what_the_owner_takes_back_leaves_the_mirror() {
    let owner = Repo::shop();
    let mistake = owner.advance("Mistake", &[("oops", "oops\n")]);
    let side = owner.commit("Side", &[]);
    owner.git(&["branch", "agent/side"]);
    let share = owner.share(&[]);
    assert!(can_fetch(&share, &side));
    owner.git(&["branch", "-D", "agent/side"]);
    assert!(can_fetch(&share, &mistake) && !can_fetch(&share, &side));
    owner.git(&["branch", "-f", BRANCH, "main~2"]);
    assert!(!can_fetch(&share, &mistake));
}

#[test]
fn each_share_has_its_own_mirror_and_held_work_is_in_none() {
    let owner = Repo::shop();
    let on_main = owner.commit("On main", &[]);
    let wide = owner.share(&["--read", "main"]);
    let narrow = owner.share(&[]);
    assert!(can_fetch(&wide, &on_main) && !can_fetch(&narrow, &on_main));
    let agent = narrow.agent();
    let held = agent.commit("Held", &[(".envrc", "x\n")]);
    agent.try_git(&["push"]).fails(1, "held");
    assert!(!can_fetch(&narrow, &held));
    assert_eq!(
        wide.call(&wide.token, "get_submission", json!({"number": 1})).unwrap_err()["code"],
        "not_found"
    );
}

#[test]
fn stdio_never_serves_history_from_before_its_start() {
    let owner = Repo::shop();
    let subjects = |relay: &mut crate::support::Mcp| {
        let log = relay.call("get_log", json!({}));
        log["commits"]
            .as_array()
            .unwrap()
            .iter()
            .map(|commit| commit["subject"].as_str().unwrap().to_owned())
            .collect::<Vec<_>>()
    };
    let mut relay = owner.relay();
    assert_eq!(subjects(&mut relay), ["Add stock"]);
    owner.advance("Later", &[]);
    std::fs::remove_dir_all(owner.path.join(".git/postern/mirrors")).unwrap();
    assert_eq!(subjects(&mut relay), ["Later", "Add stock"]);

    let fork = owner.git(&["commit-tree", "-p", "main~2", "-m", "Old fork", "main~2^{tree}"]);
    owner.git(&["merge", "-q", "-m", "Merge", &fork]);
    owner.git(&["branch", "-f", BRANCH]);
    assert_eq!(subjects(&mut relay), ["Merge"]);
}

#[test]
fn mirror_piles_up_neither_packs_nor_old_fillings() {
    let owner = Repo::shop();
    let mut relay = owner.relay();
    for turn in 0..30 {
        owner.git(&["reset", "-q", "--hard", if turn == 2 { "HEAD~1" } else { "HEAD" }]);
        owner.advance("Turn", &[("turn", &turn.to_string())]);
        assert_eq!(relay.call("read_file", json!({"path": "turn"}))["content"], turn.to_string());
    }
    let mirrors: Vec<_> =
        std::fs::read_dir(owner.path.join(".git/postern/mirrors")).unwrap().collect();
    assert_eq!(mirrors.len(), 1);
    assert!(
        std::fs::read_dir(mirrors[0].as_ref().unwrap().path().join("objects/pack"))
            .unwrap()
            .count()
            < 30
    );
}

#[test]
fn mirror_is_cleared_away_once_it_is_old_and_nobody_serves_it() {
    let owner = Repo::shop();
    let mirrors = || {
        let entries = std::fs::read_dir(owner.path.join(".git/postern/mirrors")).unwrap();
        entries.map(|entry| entry.unwrap().path()).collect::<Vec<_>>()
    };
    let _serving = owner.share(&[]);
    let stopped = owner.share(&["--read", "main"]);
    stopped.interrupt();
    stopped.wait();
    let old = mirrors();
    let left_at_age = |days: u64| {
        let then = SystemTime::now() - Duration::from_secs(days * 24 * 3600);
        old.iter().for_each(|folder| File::open(folder).unwrap().set_modified(then).unwrap());
        owner.relay().call("list_files", json!({}));
        mirrors().iter().filter(|folder| old.contains(folder)).count()
    };
    assert_eq!([left_at_age(29), left_at_age(31)], [2, 1]);
}

#[test]
fn clones_are_whole_while_the_mirror_outgrows_its_bitmap() {
    let owner = Repo::shop();
    let share = owner.share(&[]);
    let bitmaps =
        owner.run("find", &[".git/postern/mirrors", "-name", "*.bitmap"], b"").ok().stdout;
    assert_eq!(bitmaps.lines().count(), 1);
    for turn in 0..28 {
        let head = owner.advance("Turn", &[("turn", &turn.to_string())]);
        let agent = share.agent();
        agent.git(&["fsck", "--strict"]);
        assert_eq!(agent.id("HEAD"), head);
    }
}

fn mirror_names(owner: &Repo) -> String {
    owner.run("ls", &[".git/postern/mirrors"], b"").ok().stdout
}

#[test]
fn deleting_an_agents_merged_branch_keeps_the_mirror() {
    let owner = Repo::shop();
    let share = owner.share(&[]);
    let agent = share.agent();
    let before = mirror_names(&owner);
    let push_new_branch = |name: &str| {
        let commit = agent.commit(name, &[(name, "x\n")]);
        agent.git(&["push", "-q", "origin", &format!("HEAD:refs/heads/agent/{name}")]);
        assert!(can_fetch(&share, &commit));
        commit
    };
    push_new_branch("done");
    owner.git(&["merge", "-q", "--no-ff", "agent/done"]);
    owner.git(&["branch", "-d", "agent/done"]);
    assert!(!can_fetch(&share, &owner.id("main")));
    assert_eq!(mirror_names(&owner), before);

    let dropped = push_new_branch("dropped");
    owner.git(&["branch", "-D", "agent/dropped"]);
    assert!(!can_fetch(&share, &dropped));
}

#[test]
fn push_in_flight_fails_only_if_it_needs_what_the_owner_takes_back() {
    for (start, lands) in [("origin/agent/work", true), ("origin/agent/mistake", false)] {
        let owner = Repo::shop();
        owner.commit("Private", &[("plans", "private\n")]);
        owner.git(&["branch", "agent/mistake"]);
        let share = owner.share(&[]);
        let agent = share.agent();
        // Either way, its pack leaves out what the start has.
        agent.git(&["reset", "-q", "--hard", start]);
        let head = agent.commit("Work", &[("a", "a\n")]);
        let finish = share.begin_push(&agent, start);
        owner.git(&["branch", "-D", "agent/mistake"]);
        let reply = finish();
        assert_eq!(owner.id(BRANCH) == head, lands, "{reply}");
        assert_eq!(reply.contains("stale_head"), !lands, "{reply}");
    }
}

#[test]
fn damaged_mirror_is_filled_afresh_at_the_start_or_while_it_is_served() {
    let overwrite = "printf damage | dd of=$f bs=1 seek=40 conv=notrunc";
    let unnoticeably = format!("touch -r $f time; {overwrite}; touch -r time $f");
    let damages = [
        ("objects/pack/*.pack", "rm $f"),
        ("objects/pack/*.idx", ": >$f"),
        ("objects/pack/*.pack", overwrite),
        ("objects/pack/*.bitmap", overwrite),
        ("packed-refs", ": >$f"),
        ("HEAD config refs", "rm -r $f"),
        ("refs", "mkdir -p $f/heads/agent; echo junk >$f/heads/agent/work"),
        ("contents.json", ": >$f"),
    ];
    let owner = Repo::shop();
    let damage = |files: &str, how: &str| {
        let script = format!(
            "for m in .git/postern/mirrors/*/contents.json; do cd ${{m%/*}}; done; for f in {files}; do chmod u+w $f && {how} || exit; done"
        );
        owner.run("sh", &["-c", &script], b"").ok();
    };
    for (files, how) in damages {
        let share = owner.share(&[]);
        damage(files, how);
        assert_eq!(share.agent().id("HEAD"), owner.id(BRANCH), "{files}");
    }
    for (files, how) in damages.into_iter().chain([("objects/pack/*.pack", &*unnoticeably)]) {
        owner.share(&[]).stop();
        damage(files, how);
        assert_eq!(owner.share(&[]).agent().id("HEAD"), owner.id(BRANCH), "{files}");
    }

    let share = owner.share(&[]);
    damage("objects/pack/*.pack", &unnoticeably);
    share.call(&share.token, "get_log", json!({})).unwrap_err();
    assert_eq!(share.agent().id("HEAD"), owner.id(BRANCH));

    let archive =
        || share.call(&share.token, "clone_tar", json!({})).unwrap()["archiveData"].take();
    let whole = archive();
    damage("snapshots/*", overwrite);
    assert_eq!(archive(), whole);
}

#[test]
fn index_whose_offsets_are_damaged_unnoticeably_fails_one_request() {
    let owner = Repo::shop();
    let share = owner.share(&[]);
    let found = owner.run("find", &[".git/postern/mirrors", "-name", "*.idx"], b"").ok().stdout;
    let path = owner.path.join(found.trim());
    let read = || share.call(&share.token, "list_files", json!({}));
    read().unwrap();
    let mut index = std::fs::read(&path).unwrap();
    let time = path.metadata().unwrap().modified().unwrap();
    // Each object has 28 bytes, and its offset is in the last table. Two checksums follow.
    let end = index.len() - 40;
    let objects = (index.len() - 1072) / 28;
    index[end - 4 * objects..end].fill(0xff);
    owner.run("chmod", &["u+w", found.trim()], b"").ok();
    let mut file = File::options().write(true).open(path).unwrap();
    std::io::Write::write_all(&mut file, &index).and_then(|()| file.set_modified(time)).unwrap();
    assert_eq!(read().unwrap_err()["code"], "internal");
    read().unwrap();
}

#[test]
fn branch_that_points_at_a_tag_stands_for_its_commit() {
    let owner = Repo::shop();
    owner.git(&["tag", "-am", "Tag", "v1"]);
    owner.write(".git/refs/heads/tagged", owner.id("v1") + "\n");
    let share = owner.share(&[]);
    let agent = share.agent();
    agent.commit("Work", &[("a", "a\n")]);
    agent.git(&["push", "-q", "origin", "HEAD", "HEAD:agent/other"]);
    owner.git(&["branch", "-D", "agent/other"]);
    agent.git(&["fetch", "-q"]);
    assert_eq!(owner.postern(&["status", "--json"]).json()["branches"][0]["ahead"], 1);
}
