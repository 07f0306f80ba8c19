//! Merging, committing and finding renames, with no index and no work tree.

use bstr::{BString, ByteSlice};

use super::Git;
use crate::error::{Error, Result};
use crate::names::Id;

pub enum Merge {
    Clean { tree: Id },
    Conflicts(Vec<String>),
}

impl Git {
    /// Merges two commits, following renames of files.
    pub fn merge(&self, ours: Id, theirs: Id) -> Result<Merge> {
        let git = self.clone().with_setting("merge.directoryRenames", "false");
        let flags =
            ["--write-tree", "--name-only", "--no-messages", "--allow-unrelated-histories", "-z"];
        let (clean, output) =
            git.command("merge-tree").args(flags).ids([ours, theirs]).attempt()?.answer()?;
        let mut fields = output.split_str("\0").filter(|field| !field.is_empty());
        let tree = fields.next().and_then(Id::from_hex).ok_or(Error::unexpected("merge-tree"))?;
        if clean {
            return Ok(Merge::Clean { tree });
        }
        // Where a file meets a folder, Git lists the file under the name that it would move it aside to.
        let sides = [format!("~{ours}"), format!("~{theirs}")];
        let original = |path: &[u8]| {
            sides.iter().fold(path.to_str_lossy().into_owned(), |path, side| path.replace(side, ""))
        };
        Ok(Merge::Conflicts(fields.map(original).collect()))
    }

    /// A commit in the name that the configuration gives or, where it gives none, in Postern's.
    pub fn commit(&self, tree: Id, parents: &[Id], message: &str) -> Result<Id> {
        let mut git = self.clone().with_setting("user.useConfigOnly", "true");
        for role in ["GIT_AUTHOR_IDENT", "GIT_COMMITTER_IDENT"] {
            if git.command("var").arg(role).run().is_err() {
                git = git
                    .with_setting("user.name", "Postern")
                    .with_setting("user.email", "postern@postern.invalid");
            }
        }
        let parents = parents.iter().flat_map(|parent| ["-p".to_owned(), parent.to_string()]);
        let command = git.command("commit-tree").args(parents).ids([tree]);
        command.input(format!("{}\n", message.trim_end())).id()
    }

    /// For each `(parent, commit)`, the files that were renamed and kept at least 30% of their content, as `(from, to)`.
    pub fn renames_of(&self, pairs: &[(Id, Id)]) -> Result<Vec<Vec<(BString, BString)>>> {
        let flags = ["-r", "-z", "--always", "--name-status", "--diff-filter=R", "-M30%", "-l1000"];
        let input: String =
            pairs.iter().map(|(parent, commit)| format!("{commit} {parent}\n")).collect();
        let output = self.command("diff-tree").arg("--stdin").args(flags).input(input).run()?;
        parse_renames(&output)
            .filter(|lists| lists.len() == pairs.len())
            .ok_or(Error::unexpected("diff-tree"))
    }
}

/// Each list is a commit's id, then `RSCORE` and two paths for each rename.
fn parse_renames(output: &[u8]) -> Option<Vec<Vec<(BString, BString)>>> {
    let mut lists: Vec<Vec<_>> = Vec::new();
    let mut records = output.split_str("\0");
    while let Some(record) = records.next().filter(|record| !record.is_empty()) {
        match record.starts_with(b"R") {
            true => lists.last_mut()?.push((records.next()?.into(), records.next()?.into())),
            false => lists.push(Vec::new()),
        }
    }
    Some(lists)
}
