//! One share being served: the handle through which agents read and submit.

mod primary;

use std::collections::{BTreeMap, HashSet};
use std::io::Read;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use postern_git::protocol::Update;
use postern_git::{Branch, Id, Progress};
use postern_store::Fingerprint;

use self::primary::{Primary, require_local, require_unprotected};
use crate::error::{Code, Error, Problem, Result};
use crate::intake::{CatchUp, FileCommit, Intake, Outcome, PushedPack, Receiving, Series};
use crate::landing::{self, Disturbed, Locked};
use crate::lfs::Uploads;
use crate::lock::Scratch;
use crate::mirror::{self, ExemptPathsOf, Mirror};
use crate::policy::{PathPatterns, Policy};
use crate::repository::Repository;
use crate::running::{self, Reach, ReviewChoice, Start, Weakening};
use crate::secret::Paused;
use crate::serving::{Memo, Serving, Survey};
use crate::share::{Agent, Depth, Limits, Share};
use crate::standing::StandingOf;
use crate::submission::{LANDED_REFS, Submission};
use crate::tips::Tips;
use crate::tokens::StandIn;

pub struct Relay {
    repository: Arc<Repository>,
    /// What every token may read.
    mirror: Arc<Mirror>,
    /// What the tokens of tasks on private bases may read, by those bases (invariant 15).
    private_mirrors: Mutex<BTreeMap<Vec<Branch>, Arc<Mirror>>>,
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
    told_of_secrets_in: Mutex<HashSet<Id>>,
    /// The journal as it was the last time that no landing was left to watch.
    settled_at: Mutex<Option<Fingerprint>>,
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
    /// Every submission is held, because of a flag at an earlier start.
    KeptReview,
    /// Agents have stopped following some branches.
    Paused(&'a Paused),
    Disturbed(&'a Disturbed),
}

pub type Observer = Box<dyn Fn(Event) + Send + Sync>;

pub struct Options {
    pub policy: Policy,
    pub limits: Limits,
    /// `--review`, `--no-review`, or neither.
    pub review_flag: Option<bool>,
    /// Start even where agents have no branch yet, as a saved share must once its last task is pruned.
    pub may_start_empty: bool,
    pub standing_of: StandingOf,
    pub exempt_paths_of: ExemptPathsOf,
    /// For the owner's commands to show.
    pub reach: Reach,
    pub observer: Observer,
}

impl Relay {
    /// Shares branches with their history. If none matches `write`, one is made.
    pub fn share(repository: Arc<Repository>, share: Share, options: Options) -> Result<Self> {
        repository.check_shareable()?;
        let branches = repository.branches()?;
        let primary = primary::choose(&repository, &share, &branches, options.may_start_empty)?;
        primary.create(&repository)?;
        if let Some((origin, _)) = &primary.start {
            (options.observer)(Event::Created { branch: &primary.branch, origin });
        }
        Self::new(repository, share, primary.branch, options)
    }

    /// Fails with [`Error::Secrets`] if [`Self::share`] would make a branch that has a likely secret. Such a branch would
    /// still have it after the owner had mended their own.
    pub fn check_new_branch(
        repository: &Repository,
        share: &Share,
        exempt_paths: &PathPatterns,
    ) -> Result<()> {
        repository.check_shareable()?;
        // Whatever else is wrong is for the start itself to say.
        let Ok(Primary { branch, start: Some((_, start)) }) =
            primary::choose(repository, share, &repository.branches()?, false)
        else {
            return Ok(());
        };
        mirror::check_for_secrets(
            repository,
            Tips::from([(branch, start)]),
            share.depth,
            exempt_paths,
        )
    }

    /// Shares one existing branch, from its tip on.
    pub fn for_branch(
        repository: Arc<Repository>,
        branch: Branch,
        options: Options,
    ) -> Result<Self> {
        repository.check_shareable()?;
        let branches = repository.branches()?;
        require_unprotected(&branch, &branches)?;
        require_local(&branch, &branches)?;
        let share =
            Share { depth: Depth::Tip, ..Share::of(vec![branch.clone().into()], Vec::new()) };
        Self::new(repository, share, branch, options)
    }

    fn new(
        repository: Arc<Repository>,
        share: Share,
        primary: Branch,
        options: Options,
    ) -> Result<Self> {
        let Options { mut policy, limits, standing_of, reach, observer, .. } = options;
        let review = ReviewChoice { flag: options.review_flag, is_configured: policy.review };
        repository.create_state_folder()?;
        // This also makes up for a lost database, whose starts may have had `--review`.
        let tips = repository.branches()?.tips;
        let Start { running, has_kept_review, weakening } =
            running::note_start(repository.database(), &tips, share.clone(), reach, review)?;
        policy.review = running.review;
        if has_kept_review {
            observer(Event::KeptReview);
        }
        if let Some(weakening) = weakening {
            observer(Event::Weakened(weakening));
        }
        Ok(Self {
            _running: running::announce(&repository.state_folder(), &running)?,
            uploads: limits.lfs.map(|limit| Uploads::open(&repository, limit)).transpose()?,
            repository,
            mirror: Arc::new(Mirror::new(share, primary, options.exempt_paths_of)),
            private_mirrors: Mutex::default(),
            policy,
            limits,
            standing_of,
            observer,
            memo: Memo::default(),
            told_of_move: AtomicBool::new(false),
            told_disturbed: Mutex::default(),
            told_of_secrets_in: Mutex::default(),
            settled_at: Mutex::default(),
        })
    }

    /// The mirror that has all that the agent may read, and nothing else.
    fn mirror_for(&self, agent: &Agent) -> Result<Arc<Mirror>> {
        let Some(task) = agent.only_branch() else { return Ok(Arc::clone(&self.mirror)) };
        let bases = self.mirror.share.private_bases_of(&task, &self.repository.branches()?);
        if bases.is_empty() {
            return Ok(Arc::clone(&self.mirror));
        }
        let mut mirrors = self.private_mirrors.lock().unwrap_or_else(PoisonError::into_inner);
        let make = || Arc::new(self.mirror.with_private_bases(bases.clone()));
        Ok(Arc::clone(mirrors.entry(bases.clone()).or_insert_with(make)))
    }

    fn mirrors(&self) -> Vec<Arc<Mirror>> {
        let private = self.private_mirrors.lock().unwrap_or_else(PoisonError::into_inner);
        [&self.mirror].into_iter().chain(private.values()).cloned().collect()
    }

    /// Fails with [`Error::Secrets`] if the agent would be given a likely secret that agents have never had.
    pub fn check_for_secrets(&self, agent: &Agent) -> Result<()> {
        let share = &self.mirror_for(agent)?.share;
        let tips = share.tips(&self.repository.branches()?);
        mirror::check_for_secrets(&self.repository, tips, share.depth, &self.policy.exempt_paths)
    }

    /// Fills the agent's mirror now, rather than at the first request.
    pub fn fill(&self, agent: &Agent, progress: Progress) -> Result<()> {
        let mirror = self.mirror_for(agent)?;
        let locked = Locked::acquire(&self.repository)?;
        let view = mirror.follow(&locked, Some(Arc::clone(&progress)))?;
        progress("Indexing history", 0, 1);
        view.store.write_bitmap()
    }

    /// Work to do now and then: lets go of the landings that have stayed, and tells the owner of those that haven't.
    pub fn look_after(&self) {
        self.tell_of_pauses();
        match self.check_landings() {
            Ok(disturbed) => {
                self.told_of_move.store(false, Ordering::Relaxed);
                let mut told = self.told_disturbed.lock().unwrap_or_else(PoisonError::into_inner);
                for landing in
                    disturbed.iter().filter(|landing| told.insert(landing.submission.number))
                {
                    (self.observer)(Event::Disturbed(landing));
                }
            }
            Err(error @ Error::Moved { .. }) => drop(self.disclose(error)),
            // Most likely a command of the owner's was in the way. It will be tried again.
            Err(error) => tracing::info!(%error, "cannot look after the landings just now"),
        }
        self.repository.database().close_idle_connections();
    }

    fn tell_of_pauses(&self) {
        let mut told = self.told_of_secrets_in.lock().unwrap_or_else(PoisonError::into_inner);
        for paused in self.mirrors().iter().map(|mirror| mirror.last_paused()) {
            if paused.secrets.iter().any(|secret| !told.contains(&secret.commit)) {
                told.extend(paused.secrets.iter().map(|secret| secret.commit));
                (self.observer)(Event::Paused(&paused));
            }
        }
    }

    /// An idle repository costs only a look at the time of its journal, since every landing changes that.
    fn check_landings(&self) -> Result<Vec<Disturbed>> {
        self.repository.check_in_place()?;
        let journal = self.repository.journal.watched().fingerprint();
        let mut settled_at = self.settled_at.lock().unwrap_or_else(PoisonError::into_inner);
        if *settled_at == Some(journal) {
            return Ok(Vec::new());
        }
        if self.repository.numbered_refs(LANDED_REFS)?.is_empty() {
            *settled_at = Some(journal);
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

    /// The branches that every token may read, as they are now.
    pub fn tips(&self) -> Result<Tips> {
        Ok(self.mirror.share.tips(&self.repository.branches()?))
    }

    pub fn survey(&self, agent: &Agent) -> Result<Survey> {
        self.serving(agent)?.survey(&self.policy)
    }

    /// The ways out.
    pub fn serving(&self, agent: &Agent) -> Result<Serving<'_>> {
        let Self { repository, memo, uploads, .. } = self;
        Ok(Serving { repository, mirror: self.mirror_for(agent)?, memo, uploads: uploads.as_ref() })
    }

    /// The way in for an agent's LFS content, if it may send any.
    pub fn receiving<'a>(&'a self, agent: &'a Agent) -> Result<Receiving<'a>> {
        Receiving::new(&self.repository, self.mirror_for(agent)?, self.uploads.as_ref(), agent)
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
            .map(|update| self.announce(self.intake(agent)?.push(agent, update, &mut pack)))
            .collect()
    }

    pub fn apply_bundle(
        &self,
        agent: &Agent,
        branch: &Branch,
        data: &[u8],
        dry_run: bool,
    ) -> Result<Outcome> {
        self.announce(self.intake(agent)?.bundle(agent, branch, data, dry_run))
    }

    pub fn apply_series(&self, agent: &Agent, series: &Series) -> Result<Outcome> {
        self.announce(self.intake(agent)?.series(agent, series))
    }

    pub fn commit_files(&self, agent: &Agent, commit: &FileCommit) -> Result<Outcome> {
        self.announce(self.intake(agent)?.files(agent, commit))
    }

    pub fn catch_up(&self, agent: &Agent, catch_up: &CatchUp) -> Result<Outcome> {
        self.announce(self.intake(agent)?.catch_up(agent, catch_up))
    }

    fn intake(&self, agent: &Agent) -> Result<Intake<'_>> {
        let Self { repository, policy, limits, uploads, .. } = self;
        Ok(Intake {
            repository,
            mirror: self.mirror_for(agent)?,
            policy,
            uploads: uploads.as_ref(),
            limits: *limits,
            standing_of: self.standing_of,
        })
    }

    /// Tells the owner what an outcome has added to the journal.
    fn announce(&self, outcome: Result<Outcome>) -> Result<Outcome> {
        outcome.inspect(|outcome| {
            outcome.news().into_iter().map(Event::Submission).for_each(&self.observer)
        })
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
            .filter(|submission| submission.agent == agent.name)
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
                self.mirrors().iter().for_each(|mirror| mirror.doubt());
                (self.observer)(Event::Fault(error));
                let hint =
                    "the owner's terminal has the cause; it is safe to send the same request again";
                Code::Internal.problem("something went wrong on the owner's machine", hint)
            }
        }
    }
}
