//! Putting a worktree back after an advance that was cut short.
//!
//! Each path that was to change had been found clean, and is now old, new, missing, or a prefix of new. Anything else
//! is the owner's work since the crash, and is left alone.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::io::Read;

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

#[derive(PartialEq)]
enum Likeness {
    Whole,
    Start,
    Other,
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

        // Only while this mark exists can a file be part of the old one without the owner having made it so.
        let restoring = self.repository.state_folder().join("restoring");
        for change in &changes {
            self.clear_debris(change, restoring.exists())?;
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
        fs::write(&restoring, "").at(&restoring)?;
        self.git
            .command("checkout-index")
            .args(["-u", "-z", "--stdin"])
            .input(paths(&missing))
            .long_running()
            .run()?;
        state::remove(&restoring)?;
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
    fn clear_debris(&self, change: &Change, was_restoring: bool) -> Result<()> {
        let file = self.on_disk(&change.path);
        let folders =
            || file.ancestors().skip(1).take_while(|folder| *folder != self.worktree.root);
        if folders().any(|folder| folder.is_symlink()) {
            return Ok(());
        }
        match file.symlink_metadata() {
            Ok(metadata) if metadata.is_dir() => drop(fs::remove_dir(&file)),
            Ok(metadata) => {
                let content = match metadata.is_symlink() {
                    true => fs::read_link(&file).at(&file)?.into_os_string().into_encoded_bytes(),
                    false => fs::read(&file).at(&file)?,
                };
                let keeps_mode =
                    change.old.zip(change.new).is_none_or(|(old, new)| old.kind == new.kind);
                let is_debris = match self.compare(change, change.old, &content)? {
                    Likeness::Whole => !keeps_mode,
                    Likeness::Start if was_restoring => true,
                    _ => self.compare(change, change.new, &content)? != Likeness::Other,
                };
                if is_debris {
                    fs::remove_file(&file).at(&file)?;
                }
            }
            // Missing, or with a name that can't exist here.
            Err(_) => {}
        }
        let _ = folders()
            .try_for_each(|folder| state::if_exists(fs::remove_dir(folder), folder).map(drop));
        Ok(())
    }

    /// How `content` compares with `entry` as it would be checked out.
    fn compare(&self, change: &Change, entry: Option<Entry>, content: &[u8]) -> Result<Likeness> {
        let Some(entry) = entry.filter(|entry| entry.kind != EntryKind::Commit) else {
            return Ok(Likeness::Other);
        };
        let (mut process, mut start) =
            (self.checked_out(change.path.as_ref(), entry).spawn()?, Vec::new());
        process.stdout.by_ref().take(content.len() as u64 + 1).read_to_end(&mut start)?;
        Ok(match start.strip_prefix(content) {
            Some([]) => Likeness::Whole,
            Some(_) => Likeness::Start,
            None => Likeness::Other,
        })
    }
}
