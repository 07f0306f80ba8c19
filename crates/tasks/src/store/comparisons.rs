//! The cache of how each branch compares with its base.

use std::collections::HashMap;

use postern_git::Branch;
use rusqlite::Row;

use super::TaskTables;
use super::json::to_json;
use crate::comparison::Comparison;
use crate::error::Result;

impl TaskTables<'_> {
    /// Those of these branches, by name.
    pub fn comparisons(&self, branches: &[&Branch]) -> Result<HashMap<String, Comparison>> {
        let read = |row: &Row| {
            let branch: String = row.get(0)?;
            let json = row.get_ref(1)?.as_str()?;
            Ok(serde_json::from_str(json).ok().map(|comparison| (branch, comparison)))
        };
        let query =
            "SELECT branch, comparisons.json FROM json_each(?) JOIN comparisons ON branch = value";
        let found: Vec<_> = self.rows(query, [to_json(&branches)], read)?;
        Ok(found.into_iter().flatten().collect())
    }

    pub fn forget_comparison(&self, branch: &Branch) -> Result<()> {
        self.run("DELETE FROM comparisons WHERE branch = ?", [branch.as_str()])
    }

    pub fn keep_comparison(&self, branch: &Branch, comparison: &Comparison) -> Result<()> {
        let json = serde_json::to_string(comparison).unwrap_or_default();
        self.run("REPLACE INTO comparisons VALUES (?, ?)", [branch.as_str(), &json])
    }
}
