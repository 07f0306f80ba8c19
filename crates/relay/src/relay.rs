//! One share being served.

use std::collections::HashSet;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use bytesize::ByteSize;

use crate::branches::{Branches, Tips};
use crate::error::{Code, Error, Problem, Result};
use crate::landing::Disturbed;
use crate::lock::Scratch;
use crate::mirror::{Mirror, Progress};
use crate::names::{Branch, Pattern};
use crate::policy::Policy;
use crate::primary;
use crate::repository::Repository;
use crate::running::{Running, Weakening};
use crate::serving::LogEntry;
use crate::share::{Agent, Depth, Share};
use crate::submission::Submission;

pub struct Relay {
    pub(crate) repository: Repository,
    pub(crate) mirror: Mirror,
    pub(crate) policy: Policy,
    pub(crate) limits: Limits,
    pub(crate) observer: Observer,
    /// Agents poll the head, and it is usually the same.
    pub(crate) last_head: Mutex<Option<LogEntry>>,
    /// What the owner has been told already, since they need to hear it only once.
    told_of_move: AtomicBool,
    told_disturbed: Mutex<HashSet<u64>>,
    _running: Scratch,
}

#[derive(Clone, Copy)]
pub struct Limits {
    /// The size of one submission.
    pub push: ByteSize,
    /// How many submissions one agent may have waiting for the owner.
    pub held: usize,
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
    pub observer: Observer,
}

impl Relay {
    /// Shares branches with their history. If none matches `write`, one is made.
    pub fn share(
        repository: Repository,
        write: Vec<Pattern>,
        read: Vec<Branch>,
        options: Options,
    ) -> Result<Self> {
        repository.check_shareable()?;
        let branches = repository.branches()?;
        read.iter().try_for_each(|branch| require_local(branch, &branches))?;
        write
            .iter()
            .filter_map(Pattern::literal)
            .try_for_each(|branch| require_unprotected(&branch, &branches))?;
        let share = Share { write, read, depth: Depth::History };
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
            Share { write: vec![branch.as_str().parse()?], read: Vec::new(), depth: Depth::Tip };
        Self::new(repository, share, branch, options)
    }

    fn new(
        repository: Repository,
        share: Share,
        primary: Branch,
        Options { policy, limits, observer }: Options,
    ) -> Result<Self> {
        let running = Running { share: share.clone(), review: policy.review };
        if let Some(weakening) = repository.note_start(&running)? {
            observer(Event::Weakened(weakening));
        }
        Ok(Self {
            _running: repository.announce(&running)?,
            repository,
            mirror: Mirror::new(share, primary),
            policy,
            limits,
            observer,
            last_head: Mutex::new(None),
            told_of_move: AtomicBool::new(false),
            told_disturbed: Mutex::default(),
        })
    }

    /// Fills the mirror now, rather than at the first request.
    pub fn fill(&self, progress: Progress) -> Result<()> {
        let locked = self.repository.lock()?;
        let view = self.mirror.follow(&locked, Some(Arc::clone(&progress)))?;
        progress("Indexing history", 0, 1);
        view.store.write_bitmap()
    }

    /// Work to do now and then: lets go of the landings that have stayed, and tells the owner of those that haven't.
    pub fn look_after(&self) {
        match self.repository.check_landings() {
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

    /// The agent that holds `secret`, if it is a live token.
    pub fn authenticate(&self, secret: &str) -> Result<Option<Agent>> {
        self.repository.check_in_place()?;
        self.repository.tokens().authenticate(secret)
    }

    pub fn repository(&self) -> &Repository {
        &self.repository
    }

    pub fn scope(&self) -> &Share {
        &self.mirror.share
    }

    /// The shared branches, as they are now.
    pub fn tips(&self) -> Result<Tips> {
        Ok(self.mirror.share.tips(&self.repository.branches()?))
    }

    /// The repository's name, made safe for a URL, a folder and a shell.
    pub fn slug(&self) -> String {
        let name = self
            .repository
            .name()
            .replace(|c: char| !c.is_ascii_alphanumeric() && !"._-".contains(c), "-");
        Some(name.trim_matches(['.', '-']))
            .filter(|slug| !slug.is_empty())
            .unwrap_or("repository")
            .to_owned()
    }

    /// The branch that an agent means when it names none: the one that a clone checks out, if it may write that.
    pub fn default_branch(&self, agent: &Agent) -> Result<Branch> {
        let primary = &self.mirror.primary;
        let Some(own) =
            agent.write.as_ref().filter(|own| !own.iter().any(|pattern| pattern.matches(primary)))
        else {
            return Ok(primary.clone());
        };
        Ok(self
            .tips()?
            .into_keys()
            .find(|branch| own.iter().any(|pattern| pattern.matches(branch)))
            .unwrap_or(primary.clone()))
    }

    /// One of the agent's own submissions.
    pub fn submission(&self, agent: &Agent, number: u64) -> Result<Submission> {
        let own = self
            .repository
            .read_journal()?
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
