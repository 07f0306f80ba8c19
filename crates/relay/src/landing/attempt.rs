//! One attempt to move a branch, beside whatever Git command the owner is running.
//!
//! Git's locks don't keep the owner from checking a branch out as it moves. So which worktrees have it is asked three
//! times: at the start, under the ref's lock, and after the move. If the answer changes, the attempt is undone.

use std::collections::BTreeSet;
use std::path::PathBuf;

use postern_git::{Id, RefMove};

use super::advance::Advance;
use super::import::Import;
use super::locked::Locked;
use super::request::{Actor, Landing, Obstacle, Setback};
use super::{activity, transaction, worktree};
use crate::error::{Code, Result};
use crate::journal::{Advancing, Intent, JournalEntry};

const MAX_ATTEMPTS: usize = 6;
/// In these first attempts, a checkout of any branch is reason enough to start again. The later ones let an agent get
/// past an owner who never pauses.
const CAUTIOUS_ATTEMPTS: usize = 2;

/// The state of the worktrees that an attempt is planned for.
struct Plan<'a> {
    holders: &'a BTreeSet<PathBuf>,
    advance: Option<Advance<'a>>,
    is_cautious: bool,
}

impl Locked<'_> {
    /// Moves the branch to the imported commit and journals the submissions, or changes nothing.
    pub fn land(&self, landing: &Landing, import: &mut Import) -> Result<Result<(), Obstacle>> {
        for attempt in 0..MAX_ATTEMPTS {
            activity::await_running_commands(self.repository)?;
            let holders = worktree::holders(self.repository, landing.branch)?;
            let outcome = self.attempt(landing, import, &holders, attempt < CAUTIOUS_ATTEMPTS);
            // A worktree that is being added or removed can fail an attempt in any number of ways.
            let has_changed_hands = || {
                worktree::holders(self.repository, landing.branch).is_ok_and(|now| now != holders)
            };
            let is_closed =
                || self.repository.journal.read().is_ok_and(|journal| journal.intent.is_none());
            match outcome {
                Ok(Ok(())) => return Ok(Ok(())),
                Ok(Err(Setback::Interrupted)) => {}
                _ if is_closed() && has_changed_hands() => {}
                Ok(Err(Setback::Blocked(obstacle))) => return Ok(Err(obstacle)),
                Err(error) => return Err(error),
            }
        }
        let message = format!(
            "the owner kept checking out or changing {} as this was landing",
            landing.branch
        );
        Err(Code::Locked.error(message, "nothing was changed; try again soon"))
    }

    fn attempt(
        &self,
        landing: &Landing,
        import: &mut Import,
        holders: &BTreeSet<PathBuf>,
        is_cautious: bool,
    ) -> Result<Result<(), Setback>> {
        let &Landing { branch, old, actor, .. } = landing;
        let may_run_filters = matches!(actor, Actor::Owner);
        let advance = match (worktree::with_branch(self.repository, branch)?, old) {
            (Ok(None), _) => None,
            (Ok(Some(worktree)), Some(old)) => Some(Advance::new(
                self.repository,
                &self.lock,
                worktree,
                (old, import.tip),
                may_run_filters,
            )?),
            // A rename of the branch, or the removal of its worktree, looks like this for a moment.
            _ if is_cautious => {
                std::thread::sleep(activity::FINISHING_TIME);
                return Ok(Err(Setback::Interrupted));
            }
            (Ok(Some(_)), None) => {
                let detail = "the branch is checked out, with no commit yet";
                return Ok(Err(Setback::Blocked(Obstacle { path: None, detail })));
            }
            (Err(obstacle), _) => return Ok(Err(Setback::Blocked(obstacle))),
        };
        let intent = Intent {
            reference: branch.reference(),
            old,
            new: import.tip,
            worktree: advance.as_ref().map(|advance| Advancing {
                name: advance.worktree.name(),
                may_run_filters,
                is_writing: false,
            }),
            submissions: landing.submissions.to_vec(),
        };
        let plan = Plan { holders, advance, is_cautious };
        self.carry_out(intent, |intent| {
            if let Err(setback) = self.move_branch(landing, &plan, intent.clone(), import)? {
                return Ok(Err(setback));
            }
            self.confirm(landing, &plan, import)
        })
    }

    fn move_branch(
        &self,
        landing: &Landing,
        plan: &Plan,
        mut intent: Intent,
        import: &mut Import,
    ) -> Result<Result<(), Setback>> {
        let repository = self.repository;
        let advance = plan.advance.as_ref();
        let has_changed_hands =
            || worktree::holders(repository, landing.branch).map(|now| now != *plan.holders);
        import.complete()?;
        if let Some(advance) = advance {
            advance.lock_index()?;
            activity::await_previous_command(&advance.worktree.git_folder);
            if has_changed_hands()? {
                return Ok(Err(Setback::Interrupted));
            } else if let Some(obstacle) = advance.find_obstacle()? {
                return Ok(Err(Setback::Blocked(obstacle)));
            }
        }
        // Git's own objections are asked for while the ref is being locked, since each takes a process.
        let rehearsal = advance
            .map(|advance| advance.git.start_rehearsing_switch(advance.old, advance.new))
            .transpose()?;
        let git = advance.map_or_else(|| self.git(), |advance| advance.git.clone());
        let transaction = transaction::prepare(repository, &git, &intent);
        if rehearsal.is_some_and(|rehearsal| rehearsal.wait().is_err()) {
            let detail = "the owner has uncommitted changes in the way";
            return Ok(Err(Setback::Blocked(Obstacle { path: None, detail })));
        }
        let transaction = transaction?;
        let own = advance.map(|advance| &advance.worktree.git_folder);
        if has_changed_hands()? || (plan.is_cautious && activity::is_under_way(repository, own)?) {
            return Ok(Err(Setback::Interrupted));
        }
        if let Actor::Agent(agent) = landing.actor {
            repository.tokens().check_live(agent)?;
        }
        let Some(advance) = advance else { return Ok(Ok(transaction.commit()?)) };
        intent.worktree.iter_mut().for_each(|worktree| worktree.is_writing = true);
        self.append(JournalEntry::Intent(intent))?;
        advance.write()?;
        transaction.commit()?;
        advance.worktree.unlock_index().map(Ok)
    }

    /// Lets the commands that may have read the branch's old value finish, and looks at what they did with it.
    fn confirm(
        &self,
        landing: &Landing,
        plan: &Plan,
        import: &mut Import,
    ) -> Result<Result<(), Setback>> {
        let repository = self.repository;
        let branch = landing.branch;
        let new = import.tip;
        import.complete()?;
        let Some(old) = landing.old else { return Ok(Ok(())) };
        activity::await_running_commands(repository)?;
        if repository.branches()?.tips.get(branch) == Some(&old) {
            return Ok(Err(Setback::Interrupted));
        }
        if worktree::holders(repository, branch)?.is_subset(plan.holders)
            || !self.has_stale_checkout(landing, (old, new))?
        {
            return Ok(Ok(()));
        }
        let reference = &branch.reference();
        let note = "postern: back to what was just checked out";
        let back = RefMove { reference, old: Some(new), new: old, companion: None, note };
        self.git().prepare(&back)?.commit()?;
        Ok(Err(Setback::Interrupted))
    }

    /// Whether the worktree that has just taken the branch was filled from `old`.
    fn has_stale_checkout(&self, landing: &Landing, (old, new): (Id, Id)) -> Result<bool> {
        let Ok(Some(worktree)) = worktree::with_branch(self.repository, landing.branch)? else {
            return Ok(false);
        };
        Ok(worktree.staged(new)?.takes_back_any(&self.repository.objects().changes(old, new)?))
    }
}
