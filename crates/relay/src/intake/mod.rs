//! Intake: five ways in, and the one path that they all take to the owner's branch.
//!
//! ```text
//! Offer -> analyse -> Candidate -> judge -> Verdict -> settle -> Outcome
//! ```
//!
//! Only the last step changes anything, so nearly all of the work comes before the lock is taken. If what it relied on
//! turns out to have changed meanwhile, it is done once more under the lock.

mod analyse;
mod catch_up;
mod draft;
mod editing;
mod files;
mod filters;
mod hunks;
mod judge;
mod offer;
mod outcome;
mod packs;
mod pointers;
mod receiving;
mod repeat;
mod request;
mod resolving;
mod returning;
mod rewrites;
mod series;
mod settle;
mod storing;

use std::cell::OnceCell;
use std::ops::ControlFlow::{self, Break, Continue};
use std::sync::Arc;

pub use catch_up::CatchUp;
use draft::Draft;
pub use editing::{Edit, LineEnds};
pub use files::FileCommit;
use filters::Filters;
use judge::{Inspected, Judge};
use offer::Offer;
pub use outcome::Outcome;
pub use packs::PushedPack;
use postern_git::bundle::{self, Bundle};
use postern_git::patch::{self, Patch};
use postern_git::protocol::Update;
use postern_git::{Branch, Id};
pub use receiving::Receiving;
use request::{Request, Situation};
pub use resolving::{Resolution, ResolvedAs, ResolvedFile};
pub use series::Series;
pub use storing::FileChange;

use crate::error::{Code, Error, Problem, Result};
use crate::landing::Locked;
use crate::lfs::Uploads;
use crate::mirror::Mirror;
use crate::policy::Policy;
use crate::quarantine::Quarantine;
use crate::repository::Repository;
use crate::share::{Agent, Limits};
use crate::standing::StandingOf;
use crate::state;
use crate::submission::{Target, Via};

pub struct Intake<'a> {
    pub repository: &'a Repository,
    pub mirror: Arc<Mirror>,
    pub policy: &'a Policy,
    /// `None` if LFS isn't served.
    pub uploads: Option<&'a Uploads>,
    pub limits: Limits,
    pub standing_of: StandingOf,
}

/// What an agent has sent.
enum Delivery<'a, 'body> {
    Push(&'a Update, &'a mut PushedPack<'body>),
    /// With its pack, once that has been received.
    Bundle(Bundle<'a>, Option<Box<Quarantine>>),
    Series(&'a Series<'a>, Vec<Patch<'a>>),
    Files(&'a FileCommit),
    /// With the tip of the base.
    Base(&'a CatchUp<'a>, Id),
}

impl Intake<'_> {
    /// One ref of a push.
    pub fn push(&self, agent: &Agent, update: &Update, pack: &mut PushedPack) -> Result<Outcome> {
        let name = update.reference.strip_prefix("refs/heads/").unwrap_or(&update.reference);
        let target = Target::from(format!("{name:.300}"));
        let key = update.new.map(String::from).unwrap_or_default();
        let request = Request { agent, target, via: Via::Push, key, dry_run: false };
        self.submit(&request, Delivery::Push(update, pack))
    }

    pub fn bundle(
        &self,
        agent: &Agent,
        branch: &Branch,
        data: &[u8],
        dry_run: bool,
    ) -> Result<Outcome> {
        let bundle = bundle::parse(data, branch).map_err(packs::damaged_bundle)?;
        let target = Target::Branch(branch.clone());
        let key = bundle.tip.to_string();
        let request = Request { agent, target, via: Via::Bundle, key, dry_run };
        self.submit(&request, Delivery::Bundle(bundle, None))
    }

    pub fn series(&self, agent: &Agent, series: &Series) -> Result<Outcome> {
        let text = patch::normalise(series.text);
        let patches = patch::parse(&text).map_err(series::damaged)?;
        analyse::check_commit_count(patches.len())?;
        let target = Target::Branch(series.branch.clone());
        let key = state::digest([text.trim_ascii()]);
        let request = Request { agent, target, via: Via::Patches, key, dry_run: series.dry_run };
        self.submit(&request, Delivery::Series(series, patches))
    }

    pub fn files(&self, agent: &Agent, commit: &FileCommit) -> Result<Outcome> {
        if commit.message.trim().is_empty() || commit.message.contains('\0') {
            return Err(Code::InvalidInput
                .error("the message is empty, or holds a NUL", "say what the commit does"));
        }
        let target = Target::Branch(commit.branch.clone());
        let key = state::digest([state::encode(commit)?]);
        let request = Request { agent, target, via: Via::Files, key, dry_run: commit.dry_run };
        self.submit(&request, Delivery::Files(commit))
    }

    pub fn catch_up(&self, agent: &Agent, catch_up: &CatchUp) -> Result<Outcome> {
        let &CatchUp { branch, base, resolution, dry_run, .. } = catch_up;
        let view = self.mirror.view(self.repository)?;
        let base_tip = view.tip(base)?;
        let head = view.tip(branch)?;
        let held = self
            .repository
            .journal
            .read()?
            .held(&agent.name, branch)
            .and_then(|submission| submission.new);
        let mut key = state::digest([base_tip, head].iter().chain(&held).map(Id::as_bytes));
        if let Some(resolution) = resolution {
            key = state::digest([key.into_bytes(), state::encode(resolution)?]);
        }
        let target = Target::Branch(branch.clone());
        let request = Request { agent, target, via: Via::Files, key, dry_run };
        self.submit(&request, Delivery::Base(catch_up, base_tip))
    }

    /// A refusal from any step is an outcome too, and the owner sees it in the journal.
    fn submit(&self, request: &Request, mut delivery: Delivery) -> Result<Outcome> {
        match self.take_every_step(request, &mut delivery) {
            Err(Error::Problem(problem @ Problem { code: Code::Refused, .. }))
                if !request.dry_run =>
            {
                settle::forbid(&Locked::acquire(self.repository)?, request, problem)
            }
            outcome => outcome,
        }
    }

    fn take_every_step(&self, request: &Request, delivery: &mut Delivery) -> Result<Outcome> {
        let share = &self.mirror.share;
        let situation =
            |view| Situation::read(self.repository, share, self.standing_of, view, request);
        let before = situation(self.mirror.view(self.repository)?)?;
        let mut inspected = match self.inspect(request, delivery, &before)? {
            Break(outcome) => return Ok(outcome),
            Continue(inspected) => inspected,
        };

        let locked = Locked::acquire(self.repository)?;
        let now = situation(self.mirror.follow(&locked, None)?)?;
        if !inspected.candidate.still_stands(&before, &now)?
            || !inspected.is_configuration_current()?
            || !inspected.content.is_still_there()
        {
            inspected = match self.inspect(request, delivery, &now)? {
                Break(outcome) => return Ok(outcome),
                Continue(inspected) => inspected,
            };
        }
        let tip = Some(inspected.candidate.offer.tip);
        if let Some(earlier) = repeat::sent_before(self.repository, request, &now, tip)? {
            return Ok(Outcome::Repeated(earlier));
        }
        let judged = inspected.conclude(share, &now.view)?;
        if request.dry_run {
            // Only `commit_files` uploads as part of a submission.
            if request.via == Via::Files
                && let Some(uploads) = self.uploads
            {
                judged.content.clear_from(uploads, request.agent);
            }
            return Ok(settle::rehearse(judged));
        }
        settle::settle(&locked, &self.mirror, self.uploads, request, &now, judged, self.limits.held)
    }

    /// The steps that don't need the lock. They break off with the outcome where there is nothing to judge.
    fn inspect(
        &self,
        request: &Request,
        delivery: &mut Delivery,
        situation: &Situation,
    ) -> Result<ControlFlow<Outcome, Inspected<'_>>> {
        let sent_before = |tip| repeat::sent_before(self.repository, request, situation, tip);
        if let Some(earlier) = sent_before(None)? {
            return Ok(Break(Outcome::Repeated(earlier)));
        }
        let judge = Judge::new(self.repository, self.policy, self.uploads)?;
        let offer = self.offer(request, delivery, situation)?;
        if let Some(earlier) = sent_before(Some(offer.tip))? {
            return Ok(Break(Outcome::Repeated(earlier)));
        }
        let head = situation.head.unwrap_or(offer.tip);
        let ids_preserved = offer.original_ids.is_none();
        let Some(candidate) = analyse::analyse(offer, request, situation)? else {
            return Ok(Break(Outcome::AlreadyThere { head, ids_preserved }));
        };
        judge.inspect(candidate, request.agent, situation).map(Continue)
    }

    /// A pack is received the first time, which is before the lock is taken, so a slow client holds nobody up.
    fn offer(
        &self,
        request: &Request,
        delivery: &mut Delivery,
        situation: &Situation,
    ) -> Result<Offer> {
        let repository = self.repository;
        let limits = self.limits;
        let draft = || Draft::new(repository, request.agent, situation, limits.push);
        let filters = Filters {
            repository,
            uploads: self.uploads,
            agent: request.agent,
            configured: OnceCell::new(),
        };
        match delivery {
            Delivery::Push(update, pack) => pack.offer(update, repository, situation, limits),
            Delivery::Bundle(bundle, received) => {
                let unbundle =
                    || packs::unbundle(bundle, repository, situation, limits).map(Box::new);
                let quarantine = received.take().map_or_else(unbundle, Ok)?;
                packs::offer_bundle(received.insert(quarantine), bundle.tip, situation)
            }
            Delivery::Series(series, patches) => {
                series::offer(draft()?, series, patches, &repository.journal)
            }
            Delivery::Files(commit) => files::offer(draft()?, commit, &filters),
            Delivery::Base(request, tip) => catch_up::offer(draft()?, request, *tip, &filters),
        }
    }
}
