//! Failing closed when the database has been lost, and going on with held work while it can't be read.
//!
//! A new database has no tokens, which is safe. But it also knows of no private task and of no `--review`, which is not. So
//! before anything is served, the journal and the branches are asked which tasks may be private, and each kind of share
//! is marked as having forgotten its flags.

use std::collections::{BTreeSet, HashSet};

use postern_git::{Branch, Id, Objects};
use postern_store::Database;

use crate::bases::{BasesTable, TaskBases};
use crate::branches::Branches;
use crate::error::{Error, Result};
use crate::journal::{Journal, JournalEntry};
use crate::running;
use crate::submission::State;

/// Takes a database that is damaged or too new for an empty one. It is for what the owner needs to see and decide on held
/// work, and never for what guards against agents.
pub fn unless_unreadable<T: Default>(result: Result<T>) -> Result<T> {
    match result {
        Err(Error::Database(error)) if error.is_lasting() => {
            tracing::debug!(%error, "going on without the database");
            Ok(T::default())
        }
        result => result,
    }
}

/// Makes up for a lost database. `renames` are those of the owner's branches, oldest first. Returns false if another
/// process got there first.
pub fn recover(
    database: &Database,
    journal: &Journal,
    objects: &Objects,
    branches: &Branches,
    renames: &[(Branch, Branch)],
) -> Result<bool> {
    let mut history = JournalledTasks::read(journal, objects, branches)?;
    for (old, new) in renames {
        if history.with_base.contains(old) {
            history.with_base.insert(new.clone());
        }
    }
    database.write(|| {
        if TaskBases::load(database)?.is_some() {
            return Ok(false);
        }
        let surviving = BasesTable(database).tasks()?;
        for task in history.with_base.difference(&surviving) {
            if let Some(&tip) = branches.tips.get(task) {
                let base =
                    history.find_base(tip, objects, branches)?.unwrap_or_else(|| task.clone());
                BasesTable(database).set(task, &[base], branches.protected_default().as_ref())?;
            }
        }
        running::note_forgotten_starts(database, &branches.tips)?;
        database.execute("UPDATE repository SET needs_recovery = 0", [])?;
        Ok(true)
    })
}

/// What the journal shows of the tasks.
#[derive(Default)]
struct JournalledTasks {
    /// The branches that `task add` made, or that got work while their base was another than the default branch.
    with_base: BTreeSet<Branch>,
    /// The branches on which agents have landed work.
    written: HashSet<Branch>,
    /// The commits that came from agents.
    sent: HashSet<Id>,
}

impl JournalledTasks {
    fn read(journal: &Journal, objects: &Objects, branches: &Branches) -> Result<Self> {
        let mut history = Self::default();
        let mut base_tips = HashSet::new();
        journal.visit_entries(|entry| match entry {
            JournalEntry::Intent(intent)
                if intent.old.is_none() && intent.submissions.is_empty() =>
            {
                let reference = intent.reference.as_str().as_bytes();
                history.with_base.extend(Branch::from_reference(reference));
            }
            JournalEntry::Intent(_) => {}
            JournalEntry::Outcome(submissions) => {
                for submission in submissions {
                    if submission.state == State::Landed
                        && let Some(branch) = submission.target.branch()
                    {
                        history.written.insert(branch.clone());
                        history.sent.extend(&submission.commits);
                        base_tips.extend(submission.base_tip.map(|tip| (branch.clone(), tip)));
                    }
                }
            }
        })?;
        let default_tip = history.default_branch(branches).map(|default| branches.tips[&default]);
        for (branch, base_tip) in base_tips {
            let is_in_default = match default_tip {
                Some(default_tip) => objects.contains(default_tip, base_tip).unwrap_or(false),
                None => false,
            };
            if !is_in_default {
                history.with_base.insert(branch);
            }
        }
        Ok(history)
    }

    fn is_for_agents(&self, branch: &Branch) -> bool {
        self.with_base.contains(branch) || self.written.contains(branch)
    }

    fn default_branch(&self, branches: &Branches) -> Option<Branch> {
        branches.default_branch(|branch| self.is_for_agents(branch))
    }

    /// Finds a branch of the owner's that has all of a task's history but the agents' own commits: the default one, if that
    /// does. Whoever may read that branch learns nothing of the owner's from the task.
    fn find_base(&self, tip: Id, objects: &Objects, branches: &Branches) -> Result<Option<Branch>> {
        let default = self.default_branch(branches);
        let owners = branches.tips.keys().filter(|branch| !self.is_for_agents(branch));
        for candidate in default.iter().chain(owners) {
            let beyond = objects.commits([tip], [branches.tips[candidate]])?;
            if beyond.iter().all(|commit| self.sent.contains(&commit.id)) {
                return Ok(Some(candidate.clone()));
            }
        }
        Ok(None)
    }
}
