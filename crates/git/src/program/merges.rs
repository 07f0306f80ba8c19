//! Merging, with no index and no work tree.

use std::collections::HashMap;

use bstr::ByteSlice;

use super::Git;
use super::config::matches;
use super::process::Process;
use crate::entry::Entry;
use crate::error::{Error, Result};
use crate::names::{Branch, Id};

#[derive(Clone)]
pub struct Merge {
    /// Where there are conflicts, its files have Git's markers.
    pub tree: Id,
    pub is_clean: bool,
    /// The paths in conflict.
    pub conflicts: Vec<String>,
    /// What each side has of those, perhaps under an older name. A side that has deleted one is left out.
    pub our_files: HashMap<String, Entry>,
    pub their_files: HashMap<String, Entry>,
}

impl Merge {
    pub fn clean(tree: Id) -> Self {
        Self {
            tree,
            is_clean: true,
            conflicts: Vec::new(),
            our_files: HashMap::new(),
            their_files: HashMap::new(),
        }
    }
}

/// What a merge does with a file that one side adds to a folder which the other side has renamed.
#[derive(Clone, Copy)]
pub enum RenamedFolders {
    /// What `merge.directoryRenames` says. By default, that is a conflict.
    AsConfigured,
    /// The file moves with the folder.
    Follow,
    /// The file stays where it was added, as with `git am`.
    Ignore,
}

#[derive(Clone, Copy, PartialEq)]
pub enum FastForward {
    IfPossible,
    Never,
    Only,
}

/// How the owner has configured `git merge` for one branch.
pub struct MergePreferences {
    pub fast_forward: FastForward,
    pub verifies_signatures: bool,
    pub(super) signs_commits: bool,
}

impl MergePreferences {
    fn apply_option(&mut self, option: &str) {
        match option {
            "--ff" => self.fast_forward = FastForward::IfPossible,
            "--no-ff" => self.fast_forward = FastForward::Never,
            "--ff-only" => self.fast_forward = FastForward::Only,
            "--verify-signatures" => self.verifies_signatures = true,
            "--no-verify-signatures" => self.verifies_signatures = false,
            _ => {}
        }
    }
}

/// The preferences for one branch, which Git is reading.
pub struct ReadingMergePreferences {
    listing: Process,
    options_key: String,
}

impl ReadingMergePreferences {
    pub fn wait(self) -> Result<MergePreferences> {
        let mut preferences = MergePreferences {
            fast_forward: FastForward::IfPossible,
            verifies_signatures: false,
            signs_commits: false,
        };
        let mut options = String::new();
        for (key, value) in matches(self.listing)? {
            match (key.as_str(), value.as_str()) {
                ("merge.ff", "true") => preferences.fast_forward = FastForward::IfPossible,
                ("merge.ff", "false") => preferences.fast_forward = FastForward::Never,
                ("merge.ff", "only") => preferences.fast_forward = FastForward::Only,
                ("merge.verifysignatures", _) => preferences.verifies_signatures = value == "true",
                ("commit.gpgsign", "true" | "false") => preferences.signs_commits = value == "true",
                ("commit.gpgsign", _) => {
                    let detail = format!("bad boolean config value '{value}' for '{key}'");
                    return Err(Error::Failed { command: "config", detail });
                }
                _ if key == self.options_key => options = value,
                _ => {}
            }
        }
        for option in options.split_whitespace() {
            preferences.apply_option(option);
        }
        Ok(preferences)
    }
}

impl Git {
    /// Other work can go on while Git reads them.
    pub fn start_reading_merge_preferences(
        &self,
        into: &Branch,
    ) -> Result<ReadingMergePreferences> {
        let keys = r"^(merge\.(ff|verifysignatures)|commit\.gpgsign|branch\..*\.mergeoptions)$";
        Ok(ReadingMergePreferences {
            listing: self.start_matching(keys, &["--type=bool-or-str"])?,
            options_key: format!("branch.{into}.mergeoptions"),
        })
    }

    /// Whether `git merge --verify-signatures` would take the commit.
    pub fn has_trusted_signature(&self, commit: Id) -> Result<bool> {
        let mut git = self.clone();
        // This is the one way in which `git merge` is stricter than `git verify-commit`.
        if self.config("gpg.minTrustLevel")?.is_none() {
            git = git.with_setting("gpg.minTrustLevel", "marginal");
        }
        Ok(git.command("verify-commit").ids([commit]).attempt()?.answer()?.0)
    }

    /// Merges each pair of commits, in one process. Git takes attributes from the files where it runs.
    pub(crate) fn merge_all(
        &self,
        pairs: &[(Id, Id)],
        renamed_folders: RenamedFolders,
    ) -> Result<Vec<Merge>> {
        let git = self.clone();
        let git = match renamed_folders {
            RenamedFolders::AsConfigured => git,
            RenamedFolders::Follow => git.with_setting("merge.directoryRenames", "true"),
            RenamedFolders::Ignore => git.with_setting("merge.directoryRenames", "false"),
        };
        let flags = ["--stdin", "--no-messages", "--allow-unrelated-histories"];
        let input: String =
            pairs.iter().map(|(ours, theirs)| format!("{ours} {theirs}\n")).collect();
        let command = git.command("merge-tree").args(flags).input(input);
        let output = if pairs.len() > 1 { command.long_running() } else { command }.run()?;
        let mut fields = output.split_str("\0");
        let merges: Option<_> = pairs.iter().map(|pair| parse_merge(&mut fields, *pair)).collect();
        merges.ok_or(Error::unexpected("merge-tree"))
    }
}

/// A merge is `1` if it is clean, its tree, each version of each path in conflict, and an empty field.
fn parse_merge<'a>(
    fields: &mut impl Iterator<Item = &'a [u8]>,
    (ours, theirs): (Id, Id),
) -> Option<Merge> {
    let is_clean = fields.next()? == b"1";
    let tree = Id::from_hex(fields.next()?)?;
    // Where a file meets a folder, Git lists the file under the name that it would move it aside to.
    let sides = [format!("~{ours}"), format!("~{theirs}")];
    let original = |path: &[u8]| {
        sides.iter().fold(path.to_str_lossy().into_owned(), |path, side| path.replace(side, ""))
    };
    let mut merge = Merge { is_clean, ..Merge::clean(tree) };
    for field in fields.take_while(|field| !field.is_empty()) {
        let (version, path) = field.split_once_str("\t")?;
        let [mode, id, stage] = version.fields().collect::<Vec<_>>()[..] else { return None };
        let entry = Entry::parse(mode, id)??;
        let path = original(path);
        if merge.conflicts.last() != Some(&path) {
            merge.conflicts.push(path.clone());
        }
        if stage == b"2" {
            merge.our_files.insert(path, entry);
        } else if stage == b"3" {
            merge.their_files.insert(path, entry);
        }
    }
    Some(merge)
}
