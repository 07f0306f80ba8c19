//! What agents have been served, kept outside the mirror so that deleting the mirror loses nothing.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::ops::ControlFlow;

use postern_git::{Branch, Id, Objects};
use postern_store::{Database, required};
use rusqlite::Row;

use crate::error::Result;
use crate::repository::Repository;
use crate::tips::Tips;

const TIP: &str = "tip";
const BOUNDARY: &str = "boundary";
const CLEAR_WITH_HISTORY: &str = "clear_with_history";
const CLEAR_FROM_TIP: &str = "clear_from_tip";

#[derive(Clone, Default, PartialEq)]
pub struct Served {
    /// The last tip served of each branch, by any share.
    pub tips: Tips,
    /// For a branch shared from its tip, the oldest commit served.
    pub boundaries: Tips,
    /// The oldest commits of each stretch that the owner has taken off a branch. Any work on that stretch contains one.
    pub rewound: BTreeMap<Branch, BTreeSet<Id>>,
    /// The last tip of each branch that was searched for secrets, with its history, and may be served.
    pub clear_with_history: Tips,
    /// The same, for a branch that is shared from its tip on.
    pub clear_from_tip: Tips,
    /// The hashes of the likely secrets that the owner lets agents have.
    pub allowed_secrets: BTreeSet<String>,
}

impl Served {
    pub fn load(repository: &Repository) -> Result<Self> {
        // One query, so that all three tables are read at the same moment.
        let query = "SELECT kind, branch, commit_id FROM served_commits
            UNION ALL SELECT 'rewound', branch, commit_id FROM rewound_commits
            UNION ALL SELECT 'secret', NULL, digest FROM allowed_secrets";
        let mut served = Self::default();
        repository.database().visit_rows(query, [], |row| {
            served.read_row(row)?;
            Ok(ControlFlow::Continue(()))
        })?;
        Ok(served)
    }

    fn read_row(&mut self, row: &Row) -> rusqlite::Result<()> {
        let commits = match row.get_ref(0)?.as_str()? {
            TIP => &mut self.tips,
            BOUNDARY => &mut self.boundaries,
            CLEAR_WITH_HISTORY => &mut self.clear_with_history,
            CLEAR_FROM_TIP => &mut self.clear_from_tip,
            "rewound" => {
                self.rewound.entry(required(row, 1)?).or_default().insert(required(row, 2)?);
                return Ok(());
            }
            _ => {
                self.allowed_secrets.insert(row.get(2)?);
                return Ok(());
            }
        };
        commits.insert(required(row, 1)?, required(row, 2)?);
        Ok(())
    }

    /// Stores how this differs from `before`, and so keeps what others have stored meanwhile. Call it within a write.
    pub fn store_changes(&self, before: &Self, database: &Database) -> Result<()> {
        store_commits(database, TIP, &before.tips, &self.tips)?;
        store_commits(database, BOUNDARY, &before.boundaries, &self.boundaries)?;
        store_commits(
            database,
            CLEAR_WITH_HISTORY,
            &before.clear_with_history,
            &self.clear_with_history,
        )?;
        store_commits(database, CLEAR_FROM_TIP, &before.clear_from_tip, &self.clear_from_tip)?;
        for (branch, commits) in &self.rewound {
            if before.rewound.get(branch) == Some(commits) {
                continue;
            }
            for commit in commits {
                let statement = "INSERT OR IGNORE INTO rewound_commits VALUES (?, ?)";
                database.execute(statement, [branch.as_str(), &commit.to_string()])?;
            }
        }
        for digest in self.allowed_secrets.difference(&before.allowed_secrets) {
            database.execute("INSERT OR IGNORE INTO allowed_secrets VALUES (?)", [digest])?;
        }
        Ok(())
    }

    /// For each branch and its old tip, notes what that reaches and `kept` don't as taken off the branch.
    pub fn note_rewinds(
        &mut self,
        objects: &Objects,
        old_tips: &[(&Branch, Id)],
        kept: impl IntoIterator<Item = Id>,
    ) -> Result<()> {
        let mut present = Vec::new();
        for &(branch, old) in old_tips {
            if objects.has_commit(old)? {
                present.push((branch, old));
            } else {
                self.rewound.entry(branch.clone()).or_default().insert(old);
            }
        }
        if present.is_empty() {
            return Ok(());
        }
        // One walk serves all of the branches.
        let dropped = objects.commits(present.iter().map(|(_, old)| *old), kept)?;
        let parents: HashMap<Id, &[Id]> =
            dropped.iter().map(|commit| (commit.id, &commit.parents[..])).collect();
        for (branch, old) in present.into_iter().filter(|(_, old)| parents.contains_key(old)) {
            let rewound = self.rewound.entry(branch.clone()).or_default();
            let mut unvisited = vec![old];
            let mut seen = HashSet::new();
            while let Some(id) = unvisited.pop() {
                let mut older =
                    parents[&id].iter().filter(|parent| parents.contains_key(parent)).peekable();
                if older.peek().is_none() {
                    rewound.insert(id);
                }
                unvisited.extend(older.filter(|parent| seen.insert(**parent)));
            }
        }
        Ok(())
    }
}

fn store_commits(database: &Database, kind: &str, before: &Tips, now: &Tips) -> Result<()> {
    for branch in before.keys().filter(|branch| !now.contains_key(branch)) {
        let statement = "DELETE FROM served_commits WHERE kind = ? AND branch = ?";
        database.execute(statement, [kind, branch.as_str()])?;
    }
    for (branch, commit) in now {
        if before.get(branch) != Some(commit) {
            let statement = "REPLACE INTO served_commits VALUES (?, ?, ?)";
            database.execute(statement, [kind, branch.as_str(), &commit.to_string()])?;
        }
    }
    Ok(())
}
