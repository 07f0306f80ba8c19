//! One share being served.

use std::sync::{Arc, Mutex};

use bytesize::ByteSize;

use crate::branches::{Branches, Tips};
use crate::error::{Code, Error, Problem, Result};
use crate::lock::Scratch;
use crate::mirror::{Mirror, Progress};
use crate::names::{Branch, Pattern};
use crate::policy::Policy;
use crate::repository::Repository;
use crate::running::Running;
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
    Created(&'a Branch),
}

pub type Observer = Box<dyn Fn(Event) + Send + Sync>;

pub struct Options {
    pub policy: Policy,
    pub limits: Limits,
    pub observer: Observer,
}

impl Relay {
    /// Shares branches with their history. If none matches `write`, one is made from HEAD.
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
        let examples: Vec<Branch> = share.write.iter().map(Pattern::example).collect();
        let existing = examples
            .iter()
            .filter(|branch| branches.tips.contains_key(branch))
            .chain(branches.tips.keys());
        let primary = match (
            existing.into_iter().find(|branch| share.is_writable(branch, &branches)),
            examples.first(),
        ) {
            (Some(existing), _) => existing.clone(),
            (None, Some(first)) => {
                create_from_head(&repository, &share, first, &branches)?;
                (options.observer)(Event::Created(first));
                first.clone()
            }
            (None, None) => share
                .read
                .first()
                .cloned()
                .ok_or(Error::setup("no branch is shared", "give --write or --read"))?,
        };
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
        Ok(Self {
            _running: repository.announce(&running)?,
            repository,
            mirror: Mirror::new(share, primary),
            policy,
            limits,
            observer,
            last_head: Mutex::new(None),
        })
    }

    /// Fills the mirror now, rather than at the first request.
    pub fn fill(&self, progress: Progress) -> Result<()> {
        let locked = self.repository.lock()?;
        let view = self.mirror.follow(&locked, Some(Arc::clone(&progress)))?;
        progress("Indexing history", 0, 1);
        view.store.write_bitmap()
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
            error => {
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

fn create_from_head(
    repository: &Repository,
    share: &Share,
    branch: &Branch,
    branches: &Branches,
) -> Result<()> {
    let no_commit =
        || Error::setup("there is no commit to share yet", "make the first one with `git commit`");
    let head = repository.resolve("HEAD")?.ok_or_else(no_commit)?;
    let unusable = |problem: Problem| {
        Error::setup(problem, "choose other branches with --write, such as --write 'bots/*'")
    };
    share.authorise(&Agent::on_stdio(), branch, branches).map_err(unusable)?;
    let _locked = repository.lock()?;
    if repository.resolve(&branch.reference())?.is_none() {
        let order = format!("create {} {head}\n", branch.reference());
        repository
            .git
            .command("update-ref")
            .args(["-m", "postern: created from HEAD", "--stdin"])
            .input(order)
            .run()?;
    }
    Ok(())
}
