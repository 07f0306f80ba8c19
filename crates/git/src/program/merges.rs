//! Merging, with no index and no work tree.

use bstr::ByteSlice;

use super::Git;
use crate::error::{Error, Result};
use crate::names::Id;

pub struct Merge {
    /// Where there are conflicts, its files have Git's markers.
    pub tree: Id,
    pub is_clean: bool,
    /// The paths in conflict.
    pub conflicts: Vec<String>,
}

impl Git {
    /// Merges two commits, following renames of files.
    pub fn merge(&self, ours: Id, theirs: Id) -> Result<Merge> {
        self.merge_all(&[(ours, theirs)])?.pop().ok_or(Error::unexpected("merge-tree"))
    }

    /// As [`Self::merge`] for each pair, in one process.
    pub fn merge_all(&self, pairs: &[(Id, Id)]) -> Result<Vec<Merge>> {
        if pairs.is_empty() {
            return Ok(Vec::new());
        }
        let git = self.clone().with_setting("merge.directoryRenames", "false");
        let flags = ["--stdin", "--name-only", "--no-messages", "--allow-unrelated-histories"];
        let input: String =
            pairs.iter().map(|(ours, theirs)| format!("{ours} {theirs}\n")).collect();
        let command = git.command("merge-tree").args(flags).input(input);
        let output = if pairs.len() > 1 { command.long_running() } else { command }.run()?;
        let mut fields = output.split_str("\0");
        let merges: Option<_> = pairs.iter().map(|pair| parse_merge(&mut fields, *pair)).collect();
        merges.ok_or(Error::unexpected("merge-tree"))
    }
}

/// A merge is `1` if it is clean, its tree, the paths in conflict, and an empty field.
fn parse_merge<'a>(
    fields: &mut impl Iterator<Item = &'a [u8]>,
    (ours, theirs): (Id, Id),
) -> Option<Merge> {
    let (is_clean, tree) = (fields.next()? == b"1", Id::from_hex(fields.next()?)?);
    // Where a file meets a folder, Git lists the file under the name that it would move it aside to.
    let sides = [format!("~{ours}"), format!("~{theirs}")];
    let original = |path: &[u8]| {
        sides.iter().fold(path.to_str_lossy().into_owned(), |path, side| path.replace(side, ""))
    };
    let conflicts = fields.take_while(|field| !field.is_empty()).map(original).collect();
    Some(Merge { tree, is_clean, conflicts })
}
