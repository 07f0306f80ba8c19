//! From a candidate to a verdict: the policy's rules, and those that need the journal. Nothing here changes anything.

use std::collections::HashSet;

use postern_git::{ConfiguredPaths, Id};

use super::analyse::Candidate;
use crate::error::Result;
use crate::finding::Rule;
use crate::mirror::{Served, View};
use crate::policy::{self, Findings, Policy, Verdict};
use crate::repository::Repository;
use crate::share::Share;
use crate::submission::{State, Submission};
use crate::wording::count;

const REWOUND: &str = "the owner took this commit off a shared branch";

pub fn judge(
    candidate: &Candidate,
    (policy, configured): (&Policy, ConfiguredPaths),
    repository: &Repository,
    (share, view): (&Share, &View),
) -> Result<Verdict> {
    let (offer, mut findings) = (&candidate.offer, Findings::new(policy));
    if candidate.dropped > 0 {
        let detail = format!("it would take {} off the branch", count(candidate.dropped, "commit"));
        findings.add(Rule::Rewrites, None, offer.tip, &detail);
    }
    for (commit, detail) in returning_commits(candidate, repository, (share, view))? {
        findings.add(Rule::ReturningCommits, None, commit, &detail);
    }
    policy::inspect(
        &mut findings,
        repository,
        configured,
        &offer.quarantine.objects,
        &candidate.commits,
    )?;
    Ok(findings.verdict())
}

/// The commits that the owner has turned down or taken back before, each with what happened to it.
fn returning_commits(
    Candidate { submission, gained, .. }: &Candidate,
    repository: &Repository,
    (share, view): (&Share, &View),
) -> Result<Vec<(Id, String)>> {
    let new: HashSet<&Id> = submission.ids().collect();
    let gained: HashSet<&Id> = gained.iter().collect();
    let returns = |branch, id: &Id| {
        new.contains(id) || (submission.target.branch() == Some(branch) && gained.contains(id))
    };
    let (rewound, mut found) = (Served::load(repository)?.rewound, Vec::new());
    for (branch, ids) in &rewound {
        let returning = ids.iter().filter(|id| returns(branch, id));
        found.extend(returning.map(|id| (*id, REWOUND.to_owned())));
    }

    let named = new.iter().chain(&gained).map(|id| **id);
    let earlier: Vec<Submission> = repository.journal.read()?.naming(named).cloned().collect();
    let objects = repository.objects();
    for earlier in &earlier {
        let Some(branch) = earlier.target.branch() else { continue };
        let Some(&id) = earlier.ids().find(|id| returns(branch, id)) else { continue };
        match (earlier.state, earlier.new) {
            (State::Rejected, _) => {
                found.push((
                    id,
                    format!("the owner rejected this commit in submission {}", earlier.number),
                ));
            }
            // The owner removed this commit before the mirror copied it, so it looks new although it landed earlier.
            (State::Landed | State::Undone, Some(landed))
                if share.is_readable(branch, &view.branches) =>
            {
                let keepers = match view.tips.get(branch) {
                    Some(tip) => vec![*tip],
                    None => view.branches.tips.values().copied().collect(),
                };
                if !objects.has_commit(landed)? || !objects.commits([landed], keepers)?.is_empty() {
                    found.push((id, REWOUND.to_owned()));
                }
            }
            _ => {}
        }
    }
    Ok(found)
}
