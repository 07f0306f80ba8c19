//! No upkeep command of the owner's costs a landed or held commit.
//!
//! A `git` first on the PATH runs the owner's command before each process that Postern starts.

use serde_json::json;

use crate::support::{BRANCH, Repo};

/// Shell text that runs `commands` as the owner, away from the environment that Postern gave its own process.
fn as_owner(commands: &str) -> String {
    format!(
        "env -i PATH=${{PATH#*:}} HOME=$TOP/home sh -c 'cd $0/shop && {commands}' $TOP </dev/null >/dev/null 2>&1"
    )
}

fn pack_files(owner: &Repo, extension: &str) -> usize {
    let files = std::fs::read_dir(owner.path.join(".git/objects/pack")).unwrap();
    files.flatten().filter(|file| file.path().extension() == Some(extension.as_ref())).count()
}

fn land_many(owner: &Repo, count: usize) {
    let mut relay = owner.relay();
    for _ in 0..count {
        let head = relay.head();
        let changes = json!([{"path": "turn", "content": head}]);
        relay.call(
            "commit_files",
            json!({"baseCommit": head, "message": "Turn", "changes": changes}),
        );
    }
}

fn survives(upkeep: &str) {
    let owner = Repo::shop();
    owner.git(&["config", "core.logAllRefUpdates", "false"]);
    let busy = owner.with_git(&format!("[ -e $TOP/armed ] && {}", as_owner(upkeep)));
    let share = busy.share(&[]);
    let agent = share.agent();
    owner.write("../armed", "");
    agent.commit("Lands", &[("a", "a\n")]);
    agent.git(&["push", "-q"]);
    let held = agent.commit("Held", &[(".envrc", "x\n")]);
    agent.try_git(&["push"]).fails(1, "held");
    owner.git(&["fsck", "--no-dangling"]);

    let moved = owner.git(&["commit-tree", "-p", BRANCH, "-mTheirs", "agent/work^{tree}"]);
    owner.git(&["branch", "-f", BRANCH, &moved]);
    busy.postern(&["accept"]).ok();
    busy.postern(&["undo", "1"]).ok();
    owner.git(&["fsck", "--no-dangling"]);
    assert_eq!(owner.id("agent/work^^2"), held);
    assert_eq!(pack_files(&owner, "keep"), 0);
}

#[test]
fn repack_at_every_step() {
    survives("git repack -adq");
}

#[test]
fn gc_at_every_step() {
    survives("git gc -q --prune=now");
}

#[test]
fn loosening_and_pruning_at_every_step() {
    survives("git repack -Adq; git prune; git pack-refs --all");
}

/// A `git prune` that looked at the refs before a landing would delete loose objects even after it.
#[test]
fn no_object_is_ever_stored_loose() {
    let owner = Repo::shop();
    let (mut relay, agent) = owner.relay_and_agent();
    relay.send(&agent, "Held", &[(".envrc", "x\n")]).unwrap_err();
    owner.advance("Theirs", &[("b", "b\n")]);
    let before = owner.git(&["count-objects"]);
    owner.postern(&["accept"]).ok();
    owner.postern(&["undo", "1"]).ok();
    land_many(&owner, 1);
    assert_eq!(owner.git(&["count-objects"]), before);
}

#[test]
fn work_on_a_branch_that_is_deleted_and_collected_meanwhile_lands_whole() {
    for file in ["lands", ".envrc"] {
        let owner = Repo::shop();
        owner.git(&["switch", "-qc", "agent/base"]);
        owner.commit("Only here", &[("base", "base\n")]);
        owner.git(&["switch", "-q", "main"]);
        let drop_it =
            "git branch -D agent/base; git reflog expire --expire=now --all; git gc --prune=now";
        let share =
            owner.with_git(&format!("[ $1 = update-ref ] && {}", as_owner(drop_it))).share(&[]);
        let agent = share.agent();
        agent.git(&["switch", "-qc", "agent/new", "origin/agent/base"]);
        let tip = agent.commit("On top", &[(file, "x\n")]);
        agent.try_git(&["push", "origin", "agent/new"]);
        owner.try_git(&["rev-parse", "--verify", "agent/base"]).fails(128, "single revision");
        owner.git(&["fsck", "--no-dangling"]);
        assert_eq!(owner.git(&["show", &format!("{tip}:base")]), "base");
    }
}

#[test]
fn posterns_packs_are_merged_and_the_owners_are_left_alone() {
    let owner = Repo::shop();
    owner.git(&["config", "gc.auto", "0"]);
    owner.git(&["repack", "-adq"]);
    owner.commit("Loose", &[("loose", "l\n")]);
    let own_packs =
        || owner.run("sh", &["-c", "ls .git/objects/pack | grep -v 706f737465726e"], b"").stdout;
    let before = (own_packs(), owner.git(&["count-objects"]));
    land_many(&owner, 40);
    assert!(pack_files(&owner, "pack") <= 12);
    assert_eq!((own_packs(), owner.git(&["count-objects"])), before);
    owner.git(&["fsck", "--strict"]);
}

#[test]
fn packs_that_the_owners_upkeep_is_using_are_not_merged() {
    let owner = Repo::shop();
    owner.write(".git/gc.pid", "1 elsewhere");
    land_many(&owner, 10);
    assert_eq!(pack_files(&owner, "pack"), 10);
    std::fs::remove_file(owner.path.join(".git/gc.pid")).unwrap();
    land_many(&owner, 1);
    assert!(pack_files(&owner, "pack") < 10);
}

#[test]
fn packs_that_a_multi_pack_index_lists_are_not_merged() {
    for flag in ["--no-progress", "--incremental"] {
        let owner = Repo::shop();
        land_many(&owner, 5);
        // Git before 2.47 has no incremental index.
        if owner.try_git(&["multi-pack-index", "write", flag]).code != Some(129) {
            land_many(&owner, 10);
            assert!(pack_files(&owner, "pack") < 15);
            owner.git(&["fsck", "--no-dangling"]);
        }
    }
}

#[test]
fn what_a_crash_left_of_a_pack_is_cleared_away() {
    let owner = Repo::shop();
    let ours = format!("pack-706f737465726e{}", "0".repeat(26));
    let theirs = format!("pack-{}", "1".repeat(40));
    for name in [
        format!("{ours}.keep"),
        format!("{ours}.pack"),
        format!("{ours}.new"),
        format!("{theirs}.keep"),
    ] {
        owner.write(&format!(".git/objects/pack/{name}"), "");
    }
    land_many(&owner, 1);
    assert_eq!(["keep", "pack", "new"].map(|extension| pack_files(&owner, extension)), [1, 1, 0]);
}
