//! Which of the owner's branches each task was cut from, by which the gate decides who may see it (invariant 15).
//!
//! It is kept apart from the tasks' database, so that losing that shows a private task to nobody.

use std::collections::BTreeMap;
use std::path::PathBuf;

use postern_git::{Branch, Id};
use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::{lock, state};

/// For each task whose base the owner has named: that base, and then any earlier ones whose history it still has.
#[derive(Default, Serialize, Deserialize)]
pub struct TaskBases {
    tasks: BTreeMap<Branch, Vec<Branch>>,
}

impl TaskBases {
    /// Empty for a task whose base the owner has never named.
    pub fn of(&self, task: &Branch) -> &[Branch] {
        self.tasks.get(task).map_or(&[], Vec::as_slice)
    }

    /// Whether a task that may be private has lost its branch, as it does when the owner renames that.
    pub(crate) fn has_stray_task(
        &self,
        tips: &BTreeMap<Branch, Id>,
        default: Option<&Branch>,
    ) -> bool {
        let may_be_private = |bases: &[Branch]| bases.iter().any(|base| Some(base) != default);
        self.tasks.iter().any(|(task, bases)| !tips.contains_key(task) && may_be_private(bases))
    }

    /// Gives each new name the bases of the old one. Returns the branches among `tips` that had none before.
    pub(crate) fn follow(
        &mut self,
        renames: Vec<(Branch, Branch)>,
        tips: &BTreeMap<Branch, Id>,
    ) -> Vec<Branch> {
        let mut changed = Vec::new();
        for (old, new) in renames {
            if let (Some(bases), None) = (self.tasks.get(&old), self.tasks.get(&new)) {
                self.tasks.insert(new.clone(), bases.clone());
                changed.push(new);
            }
        }
        changed.retain(|branch| tips.contains_key(branch));
        changed
    }
}

/// `bases.json`.
pub struct BasesFile(PathBuf);

impl BasesFile {
    pub(crate) fn new(state_folder: PathBuf) -> Self {
        Self(state_folder.join("bases.json"))
    }

    pub(crate) fn load(&self) -> Result<TaskBases> {
        Ok(state::load(&self.0)?.unwrap_or_default())
    }

    pub fn exists(&self) -> bool {
        self.0.exists()
    }

    /// Adds the tasks that it lacks, each with its base.
    pub fn fill_in(&self, tasks: impl IntoIterator<Item = (Branch, Branch)>) -> Result<()> {
        lock::update(&self.0, |stored: &mut TaskBases| {
            for (task, base) in tasks {
                stored.tasks.entry(task).or_insert_with(|| vec![base]);
            }
            Ok(())
        })
    }

    pub fn set(&self, task: &Branch, bases: Vec<Branch>) -> Result<()> {
        lock::update(&self.0, |stored: &mut TaskBases| {
            stored.tasks.insert(task.clone(), bases);
            Ok(())
        })
    }

    pub fn remove(&self, task: &Branch) -> Result<()> {
        lock::update(&self.0, |stored: &mut TaskBases| {
            stored.tasks.remove(task);
            Ok(())
        })
    }
}
