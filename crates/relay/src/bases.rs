//! Which of the owner's branches each task was cut from, by which the gate decides who may see it (invariant 15).

use std::collections::{BTreeMap, BTreeSet};
use std::ops::ControlFlow;

use postern_git::{BadName, Branch};
use postern_store::{Database, optional, required};
use rusqlite::Row;
use rusqlite::types::Type;

use crate::error::Result;
use crate::tips::Tips;

/// For each task whose base the owner has named: that base, and then any earlier ones whose history it still has.
///
/// Where a task's bases have been lost, its own branch stands for them. That is neither shared nor another task's base, so
/// the task is served to its own tokens alone.
#[derive(Default)]
pub struct TaskBases {
    tasks: BTreeMap<Branch, Vec<Branch>>,
}

impl TaskBases {
    /// Returns `None` if the database has replaced a lost one, and the bases have yet to be recovered.
    pub(crate) fn load(database: &Database) -> Result<Option<Self>> {
        let mut bases = Self::default();
        let mut needs_recovery = false;
        let query = "SELECT branch, bases, needs_recovery FROM repository LEFT JOIN task_bases";
        database.visit_rows(query, [], |row| {
            needs_recovery = row.get(2)?;
            if let Some(task) = optional(row, 0)? {
                bases.tasks.insert(task, read_branches(row, 1)?);
            }
            Ok(ControlFlow::Continue(()))
        })?;
        Ok(if needs_recovery { None } else { Some(bases) })
    }

    /// Returns what must be assumed while the database can't be read: that any branch may be a private task.
    pub(crate) fn unknown(tips: &Tips) -> Self {
        let tasks = tips.keys().map(|branch| (branch.clone(), vec![branch.clone()])).collect();
        Self { tasks }
    }

    /// Returns a task's bases. There are none if the owner has never named one.
    pub fn of(&self, task: &Branch) -> &[Branch] {
        self.tasks.get(task).map_or(&[], Vec::as_slice)
    }

    /// Returns the base that the owner last named for a task, unless that has been lost.
    pub fn last_named(&self, task: &Branch) -> Option<&Branch> {
        self.of(task).first().filter(|base| *base != task)
    }

    /// Whether a task that may be private has lost its branch, as it does when the owner renames that.
    pub(crate) fn has_stray_task(&self, tips: &Tips, default: Option<&Branch>) -> bool {
        self.tasks
            .iter()
            .any(|(task, bases)| !tips.contains_key(task) && may_be_private(bases, default))
    }

    /// Gives each new name the bases of the old one. Returns the branches among `tips` that had none before.
    pub(crate) fn follow(&mut self, renames: Vec<(Branch, Branch)>, tips: &Tips) -> Vec<Branch> {
        let mut changed = Vec::new();
        for (old, new) in renames {
            if self.tasks.contains_key(&new) {
                continue;
            }
            let Some(bases) = self.tasks.get(&old) else {
                continue;
            };
            let renamed = |base: &Branch| if *base == old { new.clone() } else { base.clone() };
            self.tasks.insert(new.clone(), bases.iter().map(renamed).collect());
            changed.push(new);
        }
        changed.retain(|branch| tips.contains_key(branch));
        changed
    }
}

fn may_be_private(bases: &[Branch], default: Option<&Branch>) -> bool {
    bases.iter().any(|base| Some(base) != default)
}

/// Parses a column that holds branches, joined by spaces.
fn read_branches(row: &Row, index: usize) -> rusqlite::Result<Vec<Branch>> {
    let names = row.get_ref(index)?.as_str()?.split(' ');
    let branches: Result<_, BadName> = names.map(str::parse).collect();
    branches.map_err(|error| {
        rusqlite::Error::FromSqlConversionFailure(index, Type::Text, Box::new(error))
    })
}

/// Changes the stored bases.
pub struct BasesTable<'a>(pub(crate) &'a Database);

impl BasesTable<'_> {
    /// `bases` has at least one branch. With any other than the `default` one, the task may be private.
    pub fn set(&self, task: &Branch, bases: &[Branch], default: Option<&Branch>) -> Result<()> {
        let names: Vec<&str> = bases.iter().map(Branch::as_str).collect();
        self.0.write(|| {
            self.0.execute(
                "REPLACE INTO task_bases VALUES (?, ?)",
                [task.as_str(), &names.join(" ")],
            )?;
            if may_be_private(bases, default) {
                self.0.mark_as_guard();
            }
            Ok(())
        })
    }

    /// Returns the tasks that have bases.
    pub(crate) fn tasks(&self) -> Result<BTreeSet<Branch>> {
        Ok(self.0.rows("SELECT branch FROM task_bases", [], |row| required(row, 0))?)
    }

    pub fn remove(&self, task: &Branch) -> Result<()> {
        self.0.execute("DELETE FROM task_bases WHERE branch = ?", [task.as_str()])?;
        Ok(())
    }
}
