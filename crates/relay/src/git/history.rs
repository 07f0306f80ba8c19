//! Questions about commits: what is new, what descends from what, how two sides merge.

use std::collections::HashSet;
use std::fmt::Write;

use bstr::ByteSlice;

use super::Git;
use crate::error::{Error, Result};
use crate::names::Id;

pub struct Node {
    pub id: Id,
    pub parents: Vec<Id>,
}

impl Node {
    /// The parents of `nodes` that are not among them: the commits that they build on.
    pub fn foundations(nodes: &[Self]) -> Vec<Id> {
        let mut seen: HashSet<Id> = nodes.iter().map(|node| node.id).collect();
        nodes
            .iter()
            .flat_map(|node| &node.parents)
            .copied()
            .filter(|parent| seen.insert(*parent))
            .collect()
    }
}

pub enum Merge {
    Clean { tree: Id },
    Conflicts(Vec<String>),
}

/// Stdin for a command that walks from `wanted` and stops at `known`.
pub fn revisions(
    wanted: impl IntoIterator<Item = Id>,
    known: impl IntoIterator<Item = Id>,
) -> String {
    let marked = wanted.into_iter().map(|id| ("", id)).chain(known.into_iter().map(|id| ("^", id)));
    marked.fold(String::new(), |mut text, (mark, id)| {
        let _ = writeln!(text, "{mark}{id}");
        text
    })
}

/// Stdin that has `pack-objects` take these commits to have no parents.
pub fn cut_at(boundaries: &[Id]) -> String {
    boundaries.iter().map(|id| format!("--shallow {id}\n")).collect()
}

impl Git {
    /// The commits that `tip` reaches and `known` don't, parents first.
    pub fn commits(&self, tip: Id, known: impl IntoIterator<Item = Id>) -> Result<Vec<Node>> {
        self.commits_of([tip], known)
    }

    /// As [`Self::commits`], for several tips.
    pub fn commits_of(
        &self,
        tips: impl IntoIterator<Item = Id>,
        known: impl IntoIterator<Item = Id>,
    ) -> Result<Vec<Node>> {
        let command =
            self.command("rev-list").args(["--parents", "--topo-order", "--reverse", "--stdin"]);
        let node = |line: &[u8]| {
            let mut ids = line.fields().map(Id::from_hex);
            Some(Node { id: ids.next()??, parents: ids.collect::<Option<_>>()? })
        };
        let nodes: Option<_> =
            command.input(revisions(tips, known)).run()?.lines().map(node).collect();
        nodes.ok_or(Error::unexpected("rev-list"))
    }

    pub fn count_commits(&self, tip: Id, known: impl IntoIterator<Item = Id>) -> Result<usize> {
        let count = self
            .command("rev-list")
            .args(["--count", "--stdin"])
            .input(revisions([tip], known))
            .line()?;
        count.parse().map_err(|_| Error::unexpected("rev-list"))
    }

    /// Whether `tip` is `commit` or descends from it. A commit that isn't in the repository is in no history.
    pub fn contains(&self, tip: Id, commit: Id) -> Result<bool> {
        if tip == commit {
            return Ok(true);
        }
        match self.command("merge-base").arg("--is-ancestor").ids([commit, tip]).attempt()?.answer()
        {
            Err(_) if !self.objects()?.has_commit(commit)? => Ok(false),
            answer => Ok(answer?.0),
        }
    }

    pub fn merge_bases(&self, one: Id, other: Id) -> Result<Vec<Id>> {
        let command = self.command("merge-base").arg("--all").ids([one, other]);
        Ok(command.attempt()?.answer()?.1.lines().filter_map(Id::from_hex).collect())
    }

    /// Merges two commits without an index or a work tree, following renames of files.
    pub fn merge(&self, ours: Id, theirs: Id) -> Result<Merge> {
        let git = self.clone().with_setting("merge.directoryRenames", "false");
        let flags =
            ["--write-tree", "--name-only", "--no-messages", "--allow-unrelated-histories", "-z"];
        let (clean, output) =
            git.command("merge-tree").args(flags).ids([ours, theirs]).attempt()?.answer()?;
        let mut fields = output.split_str("\0").filter(|field| !field.is_empty());
        let tree = fields.next().and_then(Id::from_hex).ok_or(Error::unexpected("merge-tree"))?;
        // Where a file meets a folder, Git lists the file under the name that it would move it aside to.
        let sides = [format!("~{ours}"), format!("~{theirs}")];
        let original = |path: &[u8]| {
            sides.iter().fold(path.to_str_lossy().into_owned(), |path, side| path.replace(side, ""))
        };
        Ok(if clean {
            Merge::Clean { tree }
        } else {
            Merge::Conflicts(fields.map(original).collect())
        })
    }
}
