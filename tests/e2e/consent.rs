//! Only what the owner chose is shared, and only what they read is accepted (invariant 10).

use serde_json::json;

use crate::support::{BRANCH, Repo, wait_until};

fn hold(agent: &Repo, branch: &str, files: &[(&str, &str)]) {
    agent.commit("Work", files);
    agent.try_git(&["push", "origin", &format!("HEAD:refs/heads/{branch}")]).fails(1, "is held");
}

#[test]
fn only_the_first_share_starts_from_what_is_checked_out() {
    let owner = Repo::shop();
    owner.git(&["branch", "-D", BRANCH]);
    owner.token(&["early"]);
    assert!(owner.share(&[]).stop().starts_with("Created agent/work from main.\n"));

    owner.git(&["branch", "-D", BRANCH]);
    owner.git(&["switch", "-qc", "private/plans"]);
    owner.commit("Plans", &[("plans", "private\n")]);
    insta::assert_snapshot!(owner.postern(&["share", "--listen=127.0.0.1:0"]), @r"
    --- stderr
    error: no branch matches agent/*, so agents have nothing to start from
    hint: make one from the branch whose history they may read: git branch agent/work main
      or let them follow that branch, and start from it: postern share --read main
    --- exit 2
    ");
    assert!(owner.share(&["--read", "main"]).stop().starts_with("Created agent/work from main.\n"));
    assert_eq!(owner.id(BRANCH), owner.id("main"));
}

#[test]
fn restart_with_weaker_flags_says_so_once() {
    let owner = Repo::shop();
    owner.share(&["--review", "--read", "main", "--write", BRANCH]).stop();
    insta::assert_snapshot!(owner.share(&[]).stop(), @r"
    Every submission is held for your review, as last time. Start once with --no-review to end that.
    warning: this share's flags are weaker than last time's
      without --read, main will be unshared, or writable if --write matches it
      agents may now write agent/*
    hint: if you didn't mean that, start again with --read main --write agent/work
      `postern share --save` makes flags last
    Stopping, once anything that is landing has landed.
    ");
    for flags in [&[][..], &["--review", "--write", "agent/w*"]] {
        assert!(!owner.share(flags).stop().contains("weaker"));
    }
}

#[test]
fn review_lasts_until_it_is_turned_off() {
    let owner = Repo::shop();
    let starts: [(&[&str], _); 4] =
        [(&["--review"], "held"), (&[], "held"), (&["--no-review"], "landed"), (&[], "landed")];
    for (number, (flags, state)) in starts.into_iter().enumerate() {
        let share = owner.share(flags);
        let agent = share.agent();
        agent.commit("Work", &[(&format!("file-{number}"), "x\n")]);
        agent.try_git(&["push"]);
        assert_eq!(owner.log()[0]["state"], state, "start {number}");
    }
    let relay = ["serve", "relay", "--branch", BRANCH];
    assert_eq!(owner.postern(&[&relay[..], &["--review"]].concat()).ok().stderr, "");
    owner.postern(&relay).fails(0, "--no-review");
}

#[test]
fn review_flag_outlasts_the_setting() {
    let owner = Repo::shop();
    owner.configure("[policy]\nreview = true");
    owner.share(&["--review"]).stop();
    owner.configure("");
    assert!(owner.share(&[]).stop().contains("Every submission is held"));
}

#[test]
fn accept_stops_at_commits_that_came_after_the_owner_looked() {
    let owner = Repo::shop();
    let share = owner.share(&[]);
    let agent = share.agent();
    hold(&agent, BRANCH, &[(".envrc", "read\n")]);
    owner.postern(&["diff"]).ok();
    hold(&agent, BRANCH, &[(".envrc", "unread\n")]);
    hold(&agent, BRANCH, &[(".envrc", "still unread\n")]);
    insta::assert_snapshot!(owner.postern(&["accept"]), @r"
    --- stderr
    error: you read submission 1, but this would accept submission 3, which you haven't read
    hint: nothing was changed; read it with `postern diff 3`, then accept it
    --- exit 1
    ");
    owner.with_git("[ $1 = log ] && exit 1").postern(&["diff"]).fails(1, "git log failed");
    owner.postern(&["accept", "3"]).fails(1, "haven't read");
    owner.postern(&["diff", "3"]).ok();
    owner.postern(&["accept"]).ok();

    // That work is decided, and the owner has not looked at the next.
    hold(&agent, BRANCH, &[(".envrc", "next\n")]);
    owner.postern(&["accept"]).ok();
}

#[test]
fn bare_accept_never_takes_another_agents_work_for_what_was_read() {
    let owner = Repo::shop();
    let share = owner.share(&[]);
    let one = share.agent();
    let other = share.clone_with(&owner.token(&["other"]), &[]);
    hold(&one, BRANCH, &[(".envrc", "read\n")]);
    owner.postern(&["diff"]).ok();
    one.git(&["reset", "-q", "--hard", "HEAD~1"]);
    one.commit("Plain", &[("a", "a\n")]);
    one.git(&["push", "-q"]);
    hold(&other, "agent/other", &[(".envrc", "unread\n")]);
    owner.postern(&["accept"]).fails(1, "haven't read");
    owner.postern(&["accept", "3"]).ok();
}

#[test]
fn diff_shows_every_guarded_file_however_git_would_hide_it() {
    let owner = Repo::shop();
    let script = format!("{}echo RENAMED\n", "# A script that is here already\n".repeat(9));
    owner.advance("More", &[("tool.sh", &script), (".gitattributes", "*.sql -diff\n")]);
    owner.configure("policy.hold_paths = ['*.sql']");
    let share = owner.share(&[]);
    let agent = share.agent();
    for number in 0..7 {
        agent.write(&format!(".husky/{number}"), format!("echo HOOK{number}\n#\0\n"));
        agent.write(&format!("{number}.sql"), format!("QUERY{number}\n"));
    }
    agent.write(".husky/z\nline", "echo NEWLINE\n#\0\n");
    agent.write("called.sh", "#!/bin/sh\necho CALLED\n#\0\n");
    agent.write("logo.png", "PICTURE\0\u{1}\u{2}");
    agent.git(&["mv", "tool.sh", ".husky/z-tool"]);
    agent.git(&["add", "."]);
    hold(&agent, BRANCH, &[]);
    let diff = owner.postern(&["diff"]).ok().stdout;
    for line in
        ["+echo HOOK0", "+echo HOOK6", "+QUERY6", "+echo NEWLINE", "+echo RENAMED", "+echo CALLED"]
    {
        assert!(diff.contains(line), "{line}\n{diff}");
    }
    assert!(!diff.contains("PICTURE"));
}

#[test]
fn diff_shows_what_a_merge_throws_away() {
    let owner = Repo::shop();
    owner.commit("Old", &[(".envrc", "UNSAFE\n")]);
    owner.advance("New", &[(".envrc", "safe\n")]);
    let share = owner.share(&[]);
    let agent = share.agent();
    let merge = agent.git(&["commit-tree", "-mMerge", "-pHEAD~1", "-pHEAD", "HEAD~1^{tree}"]);
    agent.try_git(&["push", "origin", &format!("{merge}:{BRANCH}")]).fails(1, "is held");
    assert!(owner.postern(&["diff"]).ok().stdout.contains("\n-safe\n+UNSAFE\n"));
}

#[test]
fn under_review_no_script_can_pass_for_a_binary_file() {
    let owner = Repo::shop();
    let share = owner.share(&["--review"]);
    let padded = format!("echo BUILDING\n#{}\n", "\0".repeat(400));
    let files = [("build.sh", &*padded), ("logo.png", "PICTURE\0\u{1}\u{2}")];
    hold(&share.agent(), BRANCH, &files);
    let diff = owner.postern(&["diff"]).ok().stdout;
    assert!(diff.contains("+echo BUILDING") && !diff.contains("PICTURE"), "{diff}");
}

#[test]
fn invisible_text_is_spelt_out_in_the_diff_and_in_notices() {
    let owner = Repo::shop();
    owner.configure("on_submission = 'cat >>events'");
    let share = owner.share(&[]);
    let agent = share.agent();
    agent.commit("Tidy\u{e0041}", &[("AGENTS.md", "Be\u{200b} kind\u{e0042}\n")]);
    agent.try_git(&["push"]).fails(1, "is held");
    share.stop();
    assert!(owner.postern(&["diff"]).ok().stdout.contains(r"+Be\u{200b} kind\u{e0042}"));
    assert!(owner.read(".git/postern/events").contains(r#""subject":"Tidy\udb40\udc41""#));
}

#[test]
fn revoking_ends_an_upload_even_if_the_name_is_used_again() {
    let owner = Repo::shop();
    let base = owner.id(BRANCH);
    let share = owner.share(&[]);
    let agent = share.agent();
    agent.commit("Late", &[("a", "a\n")]);
    let finish = share.begin_push(&agent, "HEAD~1");
    owner.postern(&["token", "revoke", "default"]).ok();
    owner.token(&["default"]);
    let quarantines = owner.path.join(".git/postern/quarantine");
    wait_until(|| std::fs::read_dir(&quarantines).unwrap().count() == 0);
    assert_eq!((finish(), owner.id(BRANCH)), (String::new(), base));
}

#[test]
fn revoking_does_not_wait_for_a_landing_and_stops_it() {
    let owner = Repo::shop();
    let base = owner.id(BRANCH);
    let pause = "if [ $1 = update-ref ]; then : >$TOP/landing; until [ -e $TOP/go ]; do sleep 0.05; done; fi";
    let share = owner.with_git(pause).share(&[]);
    let agent = share.agent();
    agent.commit("Late", &[("a", "a\n")]);
    std::thread::scope(|scope| {
        scope.spawn(|| agent.try_git(&["push"]));
        owner.world.await_file("landing");
        let said = owner.postern(&["token", "revoke", "default"]).ok().stderr;
        owner.write("../go", "");
        assert_eq!(said, "Revoked default.\n");
    });
    share.stop();
    assert_eq!((owner.id(BRANCH), owner.states()), (base, vec!["refused".to_owned()]));
}

#[test]
fn moved_repository_is_reported_to_both_sides_and_nothing_takes_its_place() {
    let owner = Repo::shop();
    let share = owner.share(&[]);
    let mut relay = owner.relay();
    let moved = owner.world.path().join("moved");
    let advertise = || share.http("GET /shop.git/info/refs?service=git-upload-pack", &[], b"");
    std::fs::rename(&owner.path, &moved).unwrap();
    let (status, text) = advertise();
    assert_eq!(status, 503);
    assert!(text.starts_with("the repository has been moved") && !text.contains("shop"), "{text}");
    assert!(!owner.path.exists());

    Repo::init(&owner.world, "shop", &[]).stocked();
    relay.fails("internal", "list_files", json!({}));
    assert_eq!(advertise().0, 503);
    std::fs::remove_dir_all(&owner.path).unwrap();
    std::fs::rename(&moved, &owner.path).unwrap();
    assert_eq!(advertise().0, 200);
    assert_eq!(
        share.stop().matches("shop has been moved or removed\nhint: move it back").count(),
        1
    );
}
