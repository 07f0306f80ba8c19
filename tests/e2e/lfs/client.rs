//! With the real git-lfs on both sides.

use super::{ATTRIBUTES, has, pointer, stored};
use crate::support::{BRANCH, Repo, needs};

fn owner() -> Repo {
    let owner = Repo::shop();
    owner.git(&["lfs", "install", "--skip-repo"]);
    owner.advance("Add the model", &[ATTRIBUTES, ("model.bin", "weights")]);
    owner
}

#[test]
fn content_goes_both_ways_and_through_a_merge() {
    needs!(GitLfs);
    let owner = owner();
    let share = owner.share(&[]);
    let agent = share.agent();
    assert_eq!(agent.read("model.bin"), "weights");
    (0..120).for_each(|n| agent.write(&format!("{n}.bin"), format!("part {n}")));
    agent.git(&["add", "."]);
    agent.commit("Train", &[("model.bin", "better")]);
    let said = agent.try_git(&["push"]).ok().stderr;
    assert!(!said.contains("lock"), "{said}");
    owner.postern(&["merge", "work"]).ok();
    assert_eq!(
        [owner.read("model.bin"), owner.read("119.bin"), owner.status()],
        ["better", "part 119", ""]
    );
    assert_eq!(share.agent().read("7.bin"), "part 7");
}

#[test]
fn held_content_is_checked_out_by_accepting_even_after_a_prune() {
    needs!(GitLfs);
    let owner = owner();
    owner.git(&["switch", "-q", BRANCH]);
    let share = owner.share(&[]);
    let agent = share.agent();
    agent.commit("Train", &[("model.bin", "better")]);
    agent.try_git(&["push"]).fails(1, "[work_tree]");
    owner.git(&["lfs", "prune"]);
    assert!(!has(&owner, "better"));
    owner.postern(&["accept"]).ok();
    assert_eq!([owner.read("model.bin"), owner.status()], ["better", ""]);
}

#[test]
fn printed_clone_command_works_where_content_is_missing_or_off_or_named_elsewhere() {
    needs!(GitLfs);
    for settings in ["", "[share]\nlfs = false\n"] {
        let owner = owner();
        owner.advance(
            "More",
            &[("lost.bin", "lost"), (".lfsconfig", "[lfs]\nurl = http://127.0.0.1:9/lfs\n")],
        );
        std::fs::remove_file(owner.path.join(stored("lost"))).unwrap();
        owner.configure(settings);
        let _share = owner.share(&[]);
        owner.postern(&["task", "add", "fix", "Fix"]).ok();
        let printed = owner.postern(&["task", "invite", "fix"]).ok().stdout;
        let command = printed.lines().find(|line| line.contains("git clone")).unwrap();
        let agent = Repo::at(&owner.world, owner.world.folder(), "Agent");
        agent.run("sh", &["-c", &format!("{command} .")], b"").ok();
        let model = if settings.is_empty() { "weights".to_owned() } else { pointer("weights") };
        assert_eq!(
            [agent.read("model.bin"), agent.read("lost.bin"), agent.status()],
            [model, pointer("lost"), String::new()]
        );
    }
}

#[test]
fn content_over_the_limit_stops_the_push_with_the_reason() {
    needs!(GitLfs);
    let owner = owner();
    owner.configure("[limits]\nlfs = '16 KiB'\n");
    let share = owner.share(&[]);
    let agent = share.agent();
    agent.commit("Train", &[("model.bin", &"x".repeat(20_000))]);
    agent.try_git(&["push"]).fails(1, "over the limit of 16.0 KiB");
    assert_eq!(owner.states(), [""; 0]);
}

#[test]
fn task_that_replaces_or_renames_content_which_the_owner_lacks_merges() {
    needs!(GitLfs);
    let owner = owner();
    owner.advance("More", &[("a.bin", &pointer("lost")), ("b.bin", &pointer("lost too"))]);
    let share = owner.share(&[]);
    let agent = share.clone_with(&share.token, &["-c", "lfs.skipdownloaderrors=true"]);
    agent.git(&["mv", "b.bin", "c.bin"]);
    agent.commit("Replace", &[("a.bin", "new")]);
    agent.git(&["push"]);
    owner.postern(&["merge", "work"]).ok();
    assert_eq!(
        [owner.read("a.bin"), owner.read("c.bin"), owner.status()],
        ["new", &pointer("lost too"), ""]
    );
}
