//! One share being served: the handle through which agents read and submit.

mod primary;

use std::collections::HashSet;
use std::io::Read;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::SystemTime;

use postern_git::protocol::Update;
use postern_git::{Branch, Progress};

use crate::branches::{Branches, Tips};
use crate::error::{Code, Error, Problem, Result};
use crate::intake::{CatchUp, FileCommit, Intake, Outcome, PushedPack, Receiving, Series};
use crate::landing::{self, Disturbed, Locked};
use crate::lfs::Uploads;
use crate::lock::Scratch;
use crate::mirror::Mirror;
use crate::pattern::Pattern;
use crate::policy::Policy;
use crate::repository::Repository;
use crate::running::{self, Reach, Running, Weakening};
use crate::serving::{Memo, Serving, Survey};
use crate::share::{Agent, Depth, Limits, Share};
use crate::standing::StandingOf;
use crate::submission::{LANDED_REFS, Submission};
use crate::tokens::StandIn;

pub struct Relay {
    repository: Repository,
    mirror: Mirror,
    policy: Policy,
    limits: Limits,
    /// `None` if LFS isn't served.
    uploads: Option<Uploads>,
    standing_of: StandingOf,
    observer: Observer,
    memo: Memo,
    /// What the owner has been told already, since they need to hear it only once.
    told_of_move: AtomicBool,
    told_disturbed: Mutex<HashSet<u64>>,
    /// When the journal had last changed, as of the last time that no landing was left to watch.
    settled_at: Mutex<Option<Option<SystemTime>>>,
    _running: Scratch,
}

/// What the owner should hear of.
pub enum Event<'a> {
    Submission(&'a Submission),
    /// Something went wrong that the agent was told nothing about.
    Fault(Error),
    /// A branch was made to give agents somewhere to start.
    Created {
        branch: &'a Branch,
        origin: &'a str,
    },
    Weakened(Weakening),
    Disturbed(&'a Disturbed),
}

pub type Observer = Box<dyn Fn(Event) + Send + Sync>;

pub struct Options {
    pub policy: Policy,
    pub limits: Limits,
    pub standing_of: StandingOf,
    /// For the owner's commands to show.
    pub reach: Reach,
    pub observer: Observer,
}

impl Relay {
    /// Shares branches with their history. If none matches `write`, one is made.
    pub fn share(repository: Repository, share: Share, options: Options) -> Result<Self> {
        repository.check_shareable()?;
        let branches = repository.branches()?;
        share.read.iter().try_for_each(|branch| require_local(branch, &branches))?;
        let mut named = share.write.iter().filter_map(Pattern::literal);
        named.try_for_each(|branch| require_unprotected(&branch, &branches))?;
        let (primary, origin) = primary::choose(&repository, &share, &branches)?;
        if let Some(origin) = origin {
            (options.observer)(Event::Created { branch: &primary, origin: &origin });
        }
        Self::new(repository, share, primary, options)
    }

    /// Shares one existing branch, from its tip on.
    pub fn for_branch(repository: Repository, branch: Branch, options: Options) -> Result<Self> {
        repository.check_shareable()?;
        let branches = repository.branches()?;
        require_unprotected(&branch, &branches)?;
        require_local(&branch, &branches)?;
        let share =
            Share { depth: Depth::Tip, ..Share::of(vec![branch.clone().into()], Vec::new()) };
        Self::new(repository, share, branch, options)
    }

    fn new(
        repository: Repository,
        share: Share,
        primary: Branch,
        Options { policy, limits, standing_of, reach, observer }: Options,
    ) -> Result<Self> {
        let running = Running { share: share.clone(), review: policy.review, reach };
        if let Some(weakening) = running::note_start(&repository, &running)? {
            observer(Event::Weakened(weakening));
        }
        Ok(Self {
            _running: running::announce(&repository, &running)?,
            uploads: limits.lfs.map(|limit| Uploads::open(&repository, limit)).transpose()?,
            repository,
            mirror: Mirror::new(share, primary),
            policy,
            limits,
            standing_of,
            observer,
            memo: Memo::default(),
            told_of_move: AtomicBool::new(false),
            told_disturbed: Mutex::default(),
            settled_at: Mutex::default(),
        })
    }

    /// Fills the mirror now, rather than at the first request.
    pub fn fill(&self, progress: Progress) -> Result<()> {
        let locked = Locked::acquire(&self.repository)?;
        let view = self.mirror.follow(&locked, Some(Arc::clone(&progress)))?;
        progress("Indexing history", 0, 1);
        view.store.write_bitmap()
    }

    /// Work to do now and then: lets go of the landings that have stayed, and tells the owner of those that haven't.
    pub fn look_after(&self) {
        match self.check_landings() {
            Ok(disturbed) => {
                self.told_of_move.store(false, Ordering::Relaxed);
                let mut told = self.told_disturbed.lock().unwrap_or_else(PoisonError::into_inner);
                for landing in disturbed.iter().filter(|it| told.insert(it.submission.number)) {
                    (self.observer)(Event::Disturbed(landing));
                }
            }
            Err(error @ Error::Moved { .. }) => drop(self.disclose(error)),
            // Most likely a command of the owner's was in the way. It will be tried again.
            Err(_) => {}
        }
    }

    /// An idle repository costs only a look at the time of its journal, since every landing changes that.
    fn check_landings(&self) -> Result<Vec<Disturbed>> {
        self.repository.check_in_place()?;
        let changed_at = self.repository.journal.changed_at();
        let mut settled_at = self.settled_at.lock().unwrap_or_else(PoisonError::into_inner);
        if *settled_at == Some(changed_at) {
            return Ok(Vec::new());
        }
        if self.repository.numbered_refs(LANDED_REFS)?.is_empty() {
            *settled_at = Some(changed_at);
            return Ok(Vec::new());
        }
        drop(settled_at);
        landing::check_landings(&self.repository)
    }

    /// The agent that holds `secret`, if it is a live token.
    pub fn authenticate(&self, secret: &str, stand_in: Option<&StandIn>) -> Result<Option<Agent>> {
        self.repository.check_in_place()?;
        self.repository.tokens().authenticate(secret, stand_in)
    }

    pub fn repository(&self) -> &Repository {
        &self.repository
    }

    pub fn limits(&self) -> Limits {
        self.limits
    }

    /// Whether every submission is held for review.
    pub fn holds_everything(&self) -> bool {
        self.policy.review
    }

    pub fn scope(&self) -> &Share {
        &self.mirror.share
    }

    /// The shared branches, as they are now.
    pub fn tips(&self) -> Result<Tips> {
        Ok(self.mirror.share.tips(&self.repository.branches()?))
    }

    pub fn survey(&self) -> Result<Survey> {
        self.serving().survey(&self.policy)
    }

    /// The ways out.
    pub fn serving(&self) -> Serving<'_> {
        let Self { repository, mirror, memo, uploads, .. } = self;
        Serving { repository, mirror, memo, uploads: uploads.as_ref() }
    }

    /// The way in for an agent's LFS content, if it may send any.
    pub fn receiving<'a>(&'a self, agent: &'a Agent) -> Result<Receiving<'a>> {
        Receiving::new(&self.repository, &self.mirror, self.uploads.as_ref(), agent)
    }

    /// Each ref of a push is a submission of its own. `pack` is the rest of the request, and may be left partly unread.
    pub fn push(
        &self,
        agent: &Agent,
        updates: &[Update],
        pack: &mut dyn Read,
        declared_size: Option<u64>,
    ) -> Vec<Result<Outcome>> {
        let mut pack = PushedPack::new(pack, declared_size);
        updates
            .iter()
            .map(|update| self.announce(self.intake().push(agent, update, &mut pack)))
            .collect()
    }

    pub fn apply_bundle(
        &self,
        agent: &Agent,
        branch: &Branch,
        data: &[u8],
        dry_run: bool,
    ) -> Result<Outcome> {
        self.announce(self.intake().bundle(agent, branch, data, dry_run))
    }

    pub fn apply_series(&self, agent: &Agent, series: &Series) -> Result<Outcome> {
        self.announce(self.intake().series(agent, series))
    }

    pub fn commit_files(&self, agent: &Agent, commit: &FileCommit) -> Result<Outcome> {
        self.announce(self.intake().files(agent, commit))
    }

    pub fn catch_up(&self, agent: &Agent, catch_up: &CatchUp) -> Result<Outcome> {
        self.announce(self.intake().catch_up(agent, catch_up))
    }

    fn intake(&self) -> Intake<'_> {
        let Self { repository, mirror, policy, limits, uploads, .. } = self;
        Intake {
            repository,
            mirror,
            policy,
            uploads: uploads.as_ref(),
            limits: *limits,
            standing_of: self.standing_of,
        }
    }

    /// Tells the owner what an outcome has added to the journal.
    fn announce(&self, outcome: Result<Outcome>) -> Result<Outcome> {
        outcome.inspect(|it| it.news().into_iter().map(Event::Submission).for_each(&self.observer))
    }

    /// True too where no worktree has the branch.
    pub fn is_worktree_clean(&self, branch: &Branch) -> Result<bool> {
        landing::is_worktree_clean(&self.repository, branch)
    }

    /// One of the agent's own submissions.
    pub fn submission(&self, agent: &Agent, number: u64) -> Result<Submission> {
        let own = self
            .repository
            .journal
            .read()?
            .submissions
            .get(&number)
            .filter(|it| it.agent == agent.name)
            .cloned();
        own.ok_or_else(|| {
            Code::NotFound.error(
                format!("you have no submission {number}"),
                "use the number from the reply to a submission",
            )
        })
    }

    /// What an agent may be told of an error (invariant 7). The owner is told the rest.
    pub fn disclose(&self, error: Error) -> Problem {
        match error {
            Error::Problem(problem) => problem,
            Error::Moved { .. } => {
                if !self.told_of_move.swap(true, Ordering::Relaxed) {
                    (self.observer)(Event::Fault(error));
                }
                let hint = "keep your work, and ask the owner to start Postern again";
                Code::Internal.problem("the repository has been moved or removed", hint)
            }
            error => {
                self.mirror.doubt();
                (self.observer)(Event::Fault(error));
                let hint =
                    "the owner's terminal has the cause; it is safe to send the same request again";
                Code::Internal.problem("something went wrong on the owner's machine", hint)
            }
        }
    }
}

fn require_local(branch: &Branch, branches: &Branches) -> Result<()> {
    if branches.tips.contains_key(branch) {
        return Ok(());
    }
    Err(Error::setup(
        format!("there is no local branch named {branch}"),
        format!("check the name, or make it: git branch {branch}"),
    ))
}

fn require_unprotected(branch: &Branch, branches: &Branches) -> Result<()> {
    if !branches.is_protected(branch) {
        return Ok(());
    }
    let hint = format!(
        "give them a branch of their own, and merge it yourself: git branch agent/work {branch}"
    );
    Err(Error::setup(format!("{branch} is protected, so agents can't be given it to write"), hint))
}
