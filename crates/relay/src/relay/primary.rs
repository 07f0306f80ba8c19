//! A share's primary branch: where a token that isn't narrowed starts. It is made if no branch matches.

use postern_git::{Branch, Id, RefMove, RefName};
use postern_text::list;

use crate::branches::Branches;
use crate::error::{Error, Problem, Result};
use crate::hint::OwnerHint;
use crate::landing::Locked;
use crate::mirror::Served;
use crate::pattern::Pattern;
use crate::repository::Repository;
use crate::running;
use crate::share::{Agent, Share};

pub struct Primary {
    pub branch: Branch,
    /// If it has yet to be made: the name of what from, and that commit.
    pub start: Option<(String, Id)>,
}

impl Primary {
    fn as_it_is(branch: &Branch) -> Self {
        Self { branch: branch.clone(), start: None }
    }

    /// Makes the branch, if it is to be made.
    pub fn create(&self, repository: &Repository) -> Result<()> {
        let Some((origin, start)) = &self.start else { return Ok(()) };
        let _locked = Locked::acquire(repository)?;
        let reference = &self.branch.reference();
        let note = &format!("postern: created from {origin}");
        if repository.git.resolve(reference)?.is_none() {
            let creation = RefMove { reference, old: None, new: *start, companion: None, note };
            repository.git.prepare(&creation)?.commit()?;
        }
        Ok(())
    }
}

/// Chooses the branch, and changes nothing. With `may_start_empty`, it need never exist.
pub fn choose(
    repository: &Repository,
    share: &Share,
    branches: &Branches,
    may_start_empty: bool,
) -> Result<Primary> {
    share.read.iter().try_for_each(|branch| require_local(branch, branches))?;
    let mut named = share.write.iter().filter_map(Pattern::literal);
    named.try_for_each(|branch| require_unprotected(&branch, branches))?;

    let examples: Vec<Branch> = share.write.iter().map(Pattern::example).collect();
    let Some(first) = examples.first() else {
        let nothing = || Error::setup("no branch is shared", OwnerHint::NameBranchesToShare);
        return Ok(Primary::as_it_is(share.read.first().ok_or_else(nothing)?));
    };
    let existing = examples.iter().filter(|branch| branches.tips.contains_key(branch));
    let writable: Vec<&Branch> = existing
        .chain(branches.tips.keys())
        .filter(|branch| share.is_writable(branch, branches))
        .collect();
    let is_readable = share.readable(branches);
    if let Some(&for_all) = writable.iter().find(|branch| is_readable(branch)) {
        return Ok(Primary::as_it_is(for_all));
    }
    // Tasks on private bases are reason enough to share, and no reason to give out any other history.
    let has_private_tasks = !writable.is_empty();
    if has_private_tasks
        || (may_start_empty && share.read.is_empty() && !is_first_share(repository)?)
    {
        return Ok(Primary::as_it_is(first));
    }
    Ok(Primary {
        branch: first.clone(),
        start: Some(start_for(repository, share, first, branches)?),
    })
}

fn is_first_share(repository: &Repository) -> Result<bool> {
    Ok(!running::has_been_started(repository.database())?
        && Served::load(repository)?.tips.is_empty()
        && repository.journal.read()?.submissions.is_empty())
}

fn start_for(
    repository: &Repository,
    share: &Share,
    branch: &Branch,
    branches: &Branches,
) -> Result<(String, Id)> {
    let unusable = |problem: Problem| Error::setup(problem, OwnerHint::ChooseOtherWritableBranches);
    share.authorise(&Agent::on_stdio(), branch, branches).map_err(unusable)?;
    if is_first_share(repository)? {
        head(repository)
    } else {
        already_shared(share, branch, branches)
    }
}

fn head(repository: &Repository) -> Result<(String, Id)> {
    let no_commit = || Error::setup("there is no commit to share yet", OwnerHint::MakeFirstCommit);
    let head = repository.git.resolve(&RefName::head())?.ok_or_else(no_commit)?;
    let detached = || format!("commit {}", head.short());
    Ok((repository.current_branch()?.map_or_else(detached, String::from), head))
}

/// After the first share, HEAD is just whatever the owner is working on, and old tokens would get to read it.
fn already_shared(share: &Share, wanted: &Branch, branches: &Branches) -> Result<(String, Id)> {
    let tip = |branch: &Branch| Some((branch.to_string(), *branches.tips.get(branch)?));
    let mut defaults = share.read.iter().filter(|branch| branches.is_protected(branch));
    defaults.next().or(share.read.first()).and_then(tip).ok_or_else(|| {
        let example = branches.tips.keys().find(|branch| branches.is_protected(branch));

        Error::setup(
            format!(
                "no branch matches {}, so agents have nothing to start from",
                list(&share.write)
            ),
            OwnerHint::GiveAgentsStartingPoint {
                wanted: wanted.clone(),
                example: example.cloned(),
            },
        )
    })
}

pub fn require_local(branch: &Branch, branches: &Branches) -> Result<()> {
    if branches.tips.contains_key(branch) {
        return Ok(());
    }
    Err(Error::setup(
        format!("there is no local branch named {branch}"),
        OwnerHint::CreateBranch { branch: branch.clone() },
    ))
}

pub fn require_unprotected(branch: &Branch, branches: &Branches) -> Result<()> {
    if !branches.is_protected(branch) {
        return Ok(());
    }
    let hint = OwnerHint::GiveAgentsOwnBranch { protected: branch.clone() };
    Err(Error::setup(format!("{branch} is protected, so agents can't be given it to write"), hint))
}
