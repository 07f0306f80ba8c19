//! Putting a worktree back after an advance that was cut short.
//!
//! Each path that was to change had been found clean, and is now old, new, missing, or a prefix of new. Anything else
//! is the owner's work since the crash, and is left alone.

use std::collections::{HashMap, HashSet};
use std::fs;

use bstr::{BString, ByteSlice};
use gix_object::tree::EntryKind;

use super::advance::Advance;
use crate::error::{At, Result};
use crate::git::{Change, Entry};
use crate::state;

struct Staged {
    entry: Option<Entry>,
    /// Outside a sparse checkout, so it has no file.
    skipped: bool,
}

impl Advance<'_> {
    /// The caller has locked the index. It is safe to run again if it is itself cut short.
    pub fn roll_back(&self) -> Result<()> {
        let head = self.git.command("rev-parse").args(["--verify", "HEAD"]).id()?;
        let committed_since: HashSet<BString> =
            self.git.changes(self.old, head)?.into_iter().map(|it| it.path).collect();
        let index = self.read_index()?;
        let staged = |change: &Change| index.get(&change.path).and_then(|staged| staged.entry);
        let is_skipped =
            |change: &Change| index.get(&change.path).is_some_and(|staged| staged.skipped);
        let mut changes = self.git.changes(self.old, self.new)?;
        changes.retain(|it| {
            !committed_since.contains(&it.path) && [it.old, it.new].contains(&staged(it))
        });

        for change in &changes {
            self.clear_debris(change)?;
        }
        // Removals go first, to make way for a file that had been replaced by a folder.
        let mut wrongly_staged: Vec<_> = changes.iter().filter(|it| staged(it) != it.old).collect();
        wrongly_staged.sort_by_key(|it| it.old.is_some());
        let orders = wrongly_staged.iter().map(|change| {
            let fields = match change.old {
                Some(old) => format!("{} {}\t", old.kind.as_octal_str(), old.id),
                None => format!("0 {}\t", self.old.0.kind().null()),
            };
            [fields.as_bytes(), &change.path, b"\0"].concat()
        });
        self.git
            .command("update-index")
            .args(["-z", "--index-info"])
            .input(bstr::concat(orders))
            .run()?;

        let (skipped, mut missing): (Vec<_>, Vec<_>) =
            changes.iter().filter(|it| it.old.is_some()).partition(|it| is_skipped(it));
        missing.retain(|it| {
            self.on_disk(&it.path)
                .symlink_metadata()
                .is_err_and(|error| error.kind() == std::io::ErrorKind::NotFound)
        });
        let paths =
            |changes: &[&Change]| bstr::join("\0", changes.iter().map(|change| &change.path));
        self.git
            .command("update-index")
            .args(["-z", "--skip-worktree", "--stdin"])
            .input(paths(&skipped))
            .run()?;
        self.git
            .command("checkout-index")
            .args(["-u", "-z", "--stdin"])
            .input(paths(&missing))
            .long_running()
            .run()?;
        self.install_index()
    }

    fn read_index(&self) -> Result<HashMap<BString, Staged>> {
        let staged = |record: &[u8]| {
            let (fields, path) = record.split_once_str("\t")?;
            let [tag, mode, id, _] = fields.fields().collect::<Vec<_>>()[..] else { return None };
            Some((path.into(), Staged { entry: Entry::parse(mode, id)?, skipped: tag == b"S" }))
        };
        Ok(self
            .git
            .command("ls-files")
            .args(["-z", "-t", "--stage"])
            .run()?
            .split_str("\0")
            .filter_map(staged)
            .collect())
    }

    /// Removes the file if it is all or part of what Git was writing, and then any folders that this empties.
    fn clear_debris(&self, change: &Change) -> Result<()> {
        let file = self.on_disk(&change.path);
        let folders =
            || file.ancestors().skip(1).take_while(|folder| *folder != self.worktree.root);
        if folders().any(|folder| folder.is_symlink()) {
            return Ok(());
        }
        match state::if_exists(file.symlink_metadata(), &file)? {
            Some(metadata) if metadata.is_dir() => drop(fs::remove_dir(&file)),
            Some(metadata) => {
                let content = match metadata.is_symlink() {
                    true => fs::read_link(&file).at(&file)?.into_os_string().into_encoded_bytes(),
                    false => fs::read(&file).at(&file)?,
                };
                // An old file is cleared too: its mode may have changed, or an earlier rollback may have cut it short.
                if self.starts(change, change.new, &content)?
                    || self.starts(change, change.old, &content)?
                {
                    fs::remove_file(&file).at(&file)?;
                }
            }
            None => {}
        }
        let _ = folders()
            .try_for_each(|folder| state::if_exists(fs::remove_dir(folder), folder).map(drop));
        Ok(())
    }

    /// Whether `content` is all or the start of `entry` as it would be checked out.
    fn starts(&self, change: &Change, entry: Option<Entry>, content: &[u8]) -> Result<bool> {
        let Some(entry) = entry.filter(|entry| entry.kind != EntryKind::Commit) else {
            return Ok(false);
        };
        let command = self.git.command("cat-file");
        let command = match entry.is_file() {
            true => command.args(["--filters", "--path"]).arg(&*change.path.to_os_str_lossy()),
            false => command.arg("blob"),
        };
        let mut process = command.ids([entry.id]).spawn()?;
        let mut start = Vec::new();
        std::io::copy(
            &mut std::io::Read::take(&mut process.stdout, content.len() as u64),
            &mut start,
        )?;
        Ok(start == content)
    }
}
