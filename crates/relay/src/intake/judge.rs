//! From a candidate to a verdict, in two parts. Nothing here changes anything.
//!
//! The rules about content take most of the time, and are run before the lock is taken. The rule about returning
//! commits is quick, and compares the journal with the branches, which agree only under the lock.

use std::time::{Duration, Instant};

use postern_git::{ConfiguredPaths, ReadingPaths};

use super::analyse::Candidate;
use super::pointers::{self, Content, Sources};
use super::request::Situation;
use super::returning::returning_commits;
use super::rewrites;
use crate::error::Result;
use crate::finding::Rule;
use crate::lfs::Uploads;
use crate::mirror::View;
use crate::policy::{self, Findings, Policy, Verdict};
use crate::repository::Repository;
use crate::share::{Agent, Share};

/// The owner's configuration is read again if it is older than this, as after a slow upload or a wait for the lock.
const CONFIGURATION_LASTS: Duration = Duration::from_millis(250);

/// Reads the owner's configuration while an offer is being made.
pub struct Judge<'a> {
    repository: &'a Repository,
    policy: &'a Policy,
    uploads: Option<&'a Uploads>,
    configured: ReadingPaths,
    started: Instant,
}

/// A candidate with all of its findings but those about returning commits.
pub struct Inspected<'a> {
    pub candidate: Candidate,
    pub content: Content,
    repository: &'a Repository,
    findings: Findings<'a>,
    configured: ConfiguredPaths,
    configured_at: Instant,
}

pub struct Judged {
    pub candidate: Candidate,
    pub verdict: Verdict,
    pub content: Content,
}

impl<'a> Judge<'a> {
    pub fn new(
        repository: &'a Repository,
        policy: &'a Policy,
        uploads: Option<&'a Uploads>,
    ) -> Result<Self> {
        Ok(Self {
            repository,
            policy,
            uploads,
            started: Instant::now(),
            configured: repository.git.start_reading_paths()?,
        })
    }

    pub fn inspect(
        self,
        candidate: Candidate,
        agent: &Agent,
        situation: &Situation,
    ) -> Result<Inspected<'a>> {
        let repository = self.repository;
        let configured = self.configured.wait()?;
        let offer = &candidate.offer;
        let mut findings = Findings::new(self.policy);
        if let Some(detail) = rewrites::objection(&candidate, repository, self.policy, situation)? {
            findings.add(Rule::Rewrites, None, offer.tip, &detail);
        }
        let mentions = policy::inspect(
            &mut findings,
            repository,
            &configured,
            &offer.quarantine.objects,
            &candidate.commits,
        )?;
        let mirror = &*situation.view.store;
        let storage = repository.lfs_storage_in(&configured);
        let sources = Sources { repository, agent, uploads: self.uploads, mirror, storage };
        let content = pointers::judge(&mut findings, &mentions, &sources)?;
        Ok(Inspected {
            candidate,
            content,
            repository,
            findings,
            configured,
            configured_at: self.started,
        })
    }
}

impl Inspected<'_> {
    pub fn is_configuration_current(&self) -> Result<bool> {
        Ok(self.configured_at.elapsed() < CONFIGURATION_LASTS
            || self.repository.git.start_reading_paths()?.wait()? == self.configured)
    }

    pub fn conclude(mut self, share: &Share, view: &View) -> Result<Judged> {
        for (commit, detail) in returning_commits(&self.candidate, self.repository, share, view)? {
            self.findings.add(Rule::ReturningCommits, None, commit, &detail);
        }
        Ok(Judged {
            candidate: self.candidate,
            verdict: self.findings.verdict(),
            content: self.content,
        })
    }
}
