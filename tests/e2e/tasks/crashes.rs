//! A merge that is killed, or that meets the owner's own Git commands, is whole or absent.

use std::sync::atomic::{AtomicBool, Ordering};

use super::{OnTask, add, each};
use crate::support::wait_until;

/// Kills a merge after the Git process for which `condition` holds, in which `$n` counts them. Returns whether the
/// task was then merged, or `None` if there was no such process.
fn kill_merge_when(condition: &str) -> Option<bool> {
    let work = OnTask::new();
    work.send(&[("stock.txt", "all new\n"), ("new/file", "n\n")], &[]);
    let owner = &work.owner;
    let old = work.owner.commit("Go on", &[("b", "b\n")]);
    owner.write("README.md", "unsaved\n");
    let script = format!(
        "n=1; until mkdir $TOP/step$n 2>/dev/null; do n=$((n+1)); done\n\
         if [ {condition} ]; then case $1 in cat-file) ;; *) $GIT \"$@\";; esac; kill -9 $PPID; exit 1; fi"
    );
    if owner.with_git(&script).postern(&["merge", "fix", "--squash"]).code == Some(0) {
        return None;
    }
    work.own(&["status"]).ok();
    let is_merged = owner.id("main") != old;
    assert_eq!(work.task()["state"] == "merged", is_merged, "{condition}");
    assert_eq!(owner.status(), " M README.md", "{condition}");
    assert_eq!(owner.path.join("new").exists(), is_merged, "{condition}");
    work.own(&["merge", "fix", "--squash"]).ok();
    assert_eq!(owner.id("main^"), old);
    assert_eq!(each(&work.task()["events"], "kind"), ["landed", "merged"]);
    Some(is_merged)
}

#[test]
fn merge_killed_after_any_git_process_is_finished_or_undone() {
    let outcomes: Vec<bool> =
        (1..).map_while(|step| kill_merge_when(&format!("$n -eq {step}"))).collect();
    assert!(outcomes.len() > 10, "{outcomes:?}");
    // This one starts beside another, so its number varies.
    assert_eq!(kill_merge_when("$1 = update-ref"), Some(true));
}

#[test]
fn merges_beside_the_owners_commits_and_upkeep_lose_nothing_of_either() {
    let work = OnTask::new();
    let is_done = AtomicBool::new(false);
    let owner = &work.owner;
    let committed = std::thread::scope(|scope| {
        let working = scope.spawn(|| {
            let mut committed = Vec::new();
            for name in (0..)
                .map(|number| format!("own-{number}"))
                .take_while(|_| !is_done.load(Ordering::Relaxed))
            {
                owner.write(&name, "o\n");
                // Either may meet a lock, and then changes nothing.
                let is_committed = owner.try_git(&["add", &name]).code == Some(0)
                    && owner.try_git(&["commit", "-qm", &name]).code == Some(0);
                committed.extend(is_committed.then_some(name));
                owner.try_git(&["repack", "-adq"]);
                std::thread::sleep(std::time::Duration::from_millis(700));
            }
            committed
        });
        let merging = scope.spawn(|| {
            for (name, method) in [("a", "--no-edit"), ("b", "--squash"), ("c", "--rebase")] {
                let agent = work.share.clone_with(&add(owner, name), &[]);
                agent.commit("Work", &[(name, "agent\n")]);
                agent.git(&["push", "-q"]);
                wait_until(|| work.own(&["merge", name, method]).code == Some(0));
                work.own(&["prune"]).ok();
            }
        });
        let merged = merging.join();
        is_done.store(true, Ordering::Relaxed);
        merged.unwrap();
        working.join().unwrap()
    });
    for name in committed.iter().map(String::as_str).chain(["a", "b", "c"]) {
        owner.id(&format!("main:{name}"));
    }
    assert!(owner.status().lines().all(|line| line.contains("own-")), "{}", owner.status());
    owner.git(&["fsck", "--strict"]);
}
