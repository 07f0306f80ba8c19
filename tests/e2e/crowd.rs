//! Many agents at once, through two server processes, while the owner commits too.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::json;

use crate::support::{BRANCH, Repo, Share};

const AGENTS: usize = 16;
const COMMITS: usize = 25;

/// Returns the ids that were acknowledged. It pushes five commits at a time, and backs off when it loses a race.
fn over_git(share: &Share, token: &str, name: &str) -> Vec<String> {
    let agent = share.clone_with(token, &[]);
    let mut acknowledged = Vec::new();
    for batch in 0..COMMITS / 5 {
        (0..5).for_each(|n| {
            drop(agent.commit(&format!("{name} {batch}.{n}"), &[(name, &format!("{batch}.{n}"))]))
        });
        for attempt in 1.. {
            agent.git(&["pull", "-q", "--rebase"]);
            let push = agent.try_git(&["push", "-q"]);
            if push.code == Some(0) {
                break;
            }
            assert!(
                ["stale_head", "fetch first", "locked"].iter().any(|why| push.stderr.contains(why)),
                "{push}"
            );
            std::thread::sleep(std::time::Duration::from_millis(200 * attempt.min(10)));
        }
        acknowledged.extend(agent.git(&["rev-list", "-5", "HEAD"]).lines().map(str::to_owned));
    }
    acknowledged
}

fn over_mcp(share: &Share, token: &str, name: &str) -> Vec<String> {
    let mut base = share.call(token, "get_head", json!({})).unwrap()["headCommit"].clone();
    let commit = |n: usize| loop {
        let call = json!({"baseCommit": base, "message": format!("{name} {n}"), "changes": [{"path": name, "content": n.to_string()}]});
        match share.call(token, "commit_files", call) {
            Ok(applied) => {
                base = applied["newHead"].clone();
                break base.as_str().unwrap().to_owned();
            }
            Err(failure) => {
                assert!(failure["code"] == "stale_head" || failure["code"] == "locked", "{failure}")
            }
        }
    };
    (0..COMMITS).map(commit).collect()
}

/// The owner's own commits lose races too, as they would to a colleague's. Returns those that didn't.
fn as_owner(owner: &Repo, is_over: &AtomicBool) -> Vec<String> {
    let mut subjects = Vec::new();
    for turn in (0..).take_while(|_| !is_over.load(Ordering::Relaxed)) {
        owner.write("README.md", turn.to_string());
        let subject = format!("owner {turn}");
        subjects.extend(
            (owner.try_git(&["commit", "-qam", &subject]).code == Some(0)).then_some(subject),
        );
        std::thread::sleep(std::time::Duration::from_millis(700));
    }
    owner.git(&["checkout", "HEAD", "README.md"]);
    subjects
}

#[test]
fn every_acknowledged_commit_is_on_the_branch_exactly_once() {
    let owner = Repo::shop();
    owner.git(&["switch", "-q", BRANCH]);
    let shares = [owner.share(&[]), owner.share(&[])];
    let is_over = AtomicBool::new(false);
    let (acknowledged, owners) = std::thread::scope(|scope| {
        let committing = scope.spawn(|| as_owner(&owner, &is_over));
        let start = |n: usize| {
            let share = &shares[n % 2];
            let name = format!("agent-{n}");
            let token = owner.token(&[&name]);
            scope.spawn(move || {
                if n < AGENTS / 2 {
                    over_git(share, &token, &name)
                } else {
                    over_mcp(share, &token, &name)
                }
            })
        };
        let results: Vec<_> = (0..AGENTS)
            .map(start)
            .collect::<Vec<_>>()
            .into_iter()
            .map(|agent| agent.join())
            .collect();
        is_over.store(true, Ordering::Relaxed);
        (
            results.into_iter().flat_map(Result::unwrap).collect::<BTreeSet<_>>(),
            committing.join().unwrap(),
        )
    });

    let history = owner.git(&["log", "--format=%H %s", "main..HEAD"]);
    let (by_owner, by_agents): (Vec<_>, Vec<_>) = history
        .lines()
        .map(|line| line.split_once(' ').unwrap())
        .partition(|(_, subject)| subject.starts_with("owner"));
    assert_eq!(
        by_agents.iter().map(|(id, _)| id.to_string()).collect::<BTreeSet<_>>(),
        acknowledged
    );
    assert_eq!(
        [
            by_agents.len(),
            by_agents.iter().map(|(_, subject)| subject).collect::<BTreeSet<_>>().len()
        ],
        [AGENTS * COMMITS; 2]
    );
    assert!(!owners.is_empty() && by_owner.iter().rev().map(|(_, subject)| subject).eq(&owners));

    let log = owner.log();
    let journalled: Vec<_> = log
        .iter()
        .flat_map(|submission| submission["commits"].as_array().unwrap())
        .map(|id| id.as_str().unwrap().to_owned())
        .collect();
    assert!(
        log.iter().all(|submission| submission["state"] == "landed")
            && journalled.len() == acknowledged.len()
    );
    assert_eq!(BTreeSet::from_iter(journalled), acknowledged);
    assert_eq!(
        (owner.status(), owner.read("agent-0"), owner.read("agent-15")),
        (String::new(), "4.4".to_owned(), "24".to_owned())
    );
    owner.git(&["fsck", "--strict"]);
}
