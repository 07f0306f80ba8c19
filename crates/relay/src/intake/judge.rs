//! From a candidate to a verdict, in two parts. Nothing here changes anything.
//!
//! The rules about content take most of the time, and are run before the lock is taken. The rule about returning
//! commits is quick, and compares the journal with the branches, which agree only under the lock.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use postern_git::{ConfiguredPaths, Id, ReadingPaths};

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
/// The owner's configuration is read again if it is older than this, as after a slow upload or a wait for the lock.
const CONFIGURATION_LASTS: Duration = Duration::from_millis(250);

/// Reads the owner's configuration while an offer is being made.
pub struct Judge<'a> {
    repository: &'a Repository,
    policy: &'a Policy,
    configured: ReadingPaths,
    started: Instant,
}

/// A candidate with all of its findings but those about returning commits.
pub struct Inspected<'a> {
    pub candidate: Candidate,
    repository: &'a Repository,
    findings: Findings<'a>,
    configured: ConfiguredPaths,
    configured_at: Instant,
}

impl<'a> Judge<'a> {
    pub fn new(repository: &'a Repository, policy: &'a Policy) -> Result<Self> {
        Ok(Self {
            repository,
            policy,
            started: Instant::now(),
            configured: repository.git.start_reading_paths()?,
        })
    }

    pub fn inspect(self, candidate: Candidate) -> Result<Inspected<'a>> {
        let (repository, configured) = (self.repository, self.configured.wait()?);
        let (offer, mut findings) = (&candidate.offer, Findings::new(self.policy));
        if candidate.dropped > 0 {
            let detail =
                format!("it would take {} off the branch", count(candidate.dropped, "commit"));
            findings.add(Rule::Rewrites, None, offer.tip, &detail);
        }
        policy::inspect(
            &mut findings,
            repository,
            &configured,
            &offer.quarantine.objects,
            &candidate.commits,
        )?;
        Ok(Inspected { candidate, repository, findings, configured, configured_at: self.started })
    }
}

impl Inspected<'_> {
    pub fn is_configuration_current(&self) -> Result<bool> {
        Ok(self.configured_at.elapsed() < CONFIGURATION_LASTS
            || self.repository.git.start_reading_paths()?.wait()? == self.configured)
    }

    pub fn conclude(mut self, share: &Share, view: &View) -> Result<(Candidate, Verdict)> {
        for (commit, detail) in returning_commits(&self.candidate, self.repository, share, view)? {
            self.findings.add(Rule::ReturningCommits, None, commit, &detail);
        }
        Ok((self.candidate, self.findings.verdict()))
    }
}

/// The commits that the owner has turned down or taken back before, each with what happened to it.
fn returning_commits(
    Candidate { submission, gained, .. }: &Candidate,
    repository: &Repository,
    share: &Share,
    view: &View,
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
