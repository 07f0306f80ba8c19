//! `--tags` shares the tags that point into shared history, and reveals no other.

use crate::support::{BRANCH, Repo, Share};

fn tags(share: &Share) -> Vec<String> {
    let listed = share.agent().git(&["ls-remote", "--tags", "--refs"]);
    listed.lines().map(|line| line.rsplit('/').next().unwrap().to_owned()).collect()
}

#[test]
fn only_tags_in_shared_history_are_given_and_only_when_asked() {
    let owner = Repo::shop();
    owner.git(&["tag", "-am", "First", "v1", "HEAD^"]);
    owner.git(&["tag", "-am", "Of a tag", "nested", "v1"]);
    owner.git(&["tag", "light"]);
    owner.git(&["tag", "-am", "A key", "key", "HEAD:README.md"]);
    owner.commit("Private", &[("plan.txt", "p\n")]);
    owner.git(&["tag", "-am", "Secret plans", "v2"]);
    assert_eq!(tags(&owner.share(&[])), [""; 0]);
    let share = owner.share(&["--tags"]);
    assert_eq!(tags(&share), ["light", "nested", "v1"]);
    let agent = share.agent();
    assert!(agent.git(&["describe", "--match", "v*"]).starts_with("v1-1-g"));
    for private in ["v2", "v2^{}", "key"] {
        assert_ne!(agent.try_git(&["fetch", "origin", &owner.id(private)]).code, Some(0));
    }
    agent.git(&["fsck", "--strict"]);
}

#[test]
fn tags_follow_the_owners_and_the_shared_branches() {
    let owner = Repo::shop();
    owner.configure("[share]\ntags = true\n");
    let share = owner.share(&[]);
    owner.commit("Later", &[("a.txt", "a\n")]);
    for (step, expected) in [
        ("tag -am One v1 HEAD^", &["v1"][..]),
        ("tag -am Two v2", &["v1"]),
        ("branch -f agent/work", &["v1", "v2"]),
        ("pack-refs --all", &["v1", "v2"]),
        ("branch -f agent/work HEAD^", &["v1"]),
        ("tag -f v1 HEAD", &[]),
        ("tag old HEAD~2", &["old"]),
        ("tag -d old", &[]),
    ] {
        owner.git(&Vec::from_iter(step.split(' ')));
        assert_eq!(tags(&share), expected, "{step}");
    }
}

#[test]
fn tag_on_work_that_has_left_the_share_goes_with_it() {
    let owner = Repo::shop();
    let share = owner.share(&["--tags"]);
    let agent = share.agent();
    agent.commit("Work", &[("a.txt", "a\n")]);
    agent.git(&["push", "origin", "HEAD:agent/done"]);
    owner.git(&["merge", "-q", "agent/done"]);
    owner.git(&["tag", "v1"]);
    assert_eq!(tags(&share), ["v1"]);
    owner.git(&["branch", "-d", "agent/done"]);
    assert_eq!(tags(&share), [""; 0]);
}

#[test]
fn pushing_all_tags_passes_over_the_shared_ones_and_makes_none() {
    let owner = Repo::shop();
    (0..70).for_each(|n| drop(owner.git(&["tag", "-am", "Release", &format!("v{n}")])));
    let share = owner.share(&["--tags"]);
    let agent = share.agent();
    let commit = agent.commit("Work", &[("a.txt", "a\n")]);
    agent.git(&["push", "--follow-tags"]);
    assert_eq!(owner.id(BRANCH), commit);
    agent.git(&["tag", "-f", "v1"]);
    agent.git(&["tag", "mine"]);
    agent.try_git(&["push", "--tags", "--force"]).fails(1, "is not a branch");
    assert_eq!(
        (owner.id("v1^{}"), owner.git(&["tag", "-l", "mine"])),
        (owner.id("main"), String::new())
    );
}
