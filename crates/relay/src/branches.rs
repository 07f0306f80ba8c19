//! Reading the owner's branches, which every request starts with.
//!
//! Where refs are plain files they are read directly, since that is many times as fast as starting Git. For reftable,
//! and for anything in those files that isn't plainly an id, Git is asked.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use bstr::ByteSlice;

use crate::error::Result;
use crate::names::{Branch, Id, fold};
use crate::repository::Repository;
use crate::state;

const ALWAYS_PROTECTED: [&str; 3] = ["main", "master", "dev"];

pub type Tips = BTreeMap<Branch, Id>;

/// The local branches at one moment.
pub struct Branches {
    pub tips: Tips,
    /// Symbolic refs. Sharing or writing one would reach the branch behind it.
    pub(crate) aliases: Vec<Branch>,
    /// The branch that `origin/HEAD` names.
    upstream_default: Option<Branch>,
}

impl Branches {
    /// Invariant 2. Case is ignored, as some file systems ignore it.
    pub fn is_protected(&self, branch: &Branch) -> bool {
        let name = fold(branch.as_str());
        ALWAYS_PROTECTED.contains(&name.as_str())
            || self.upstream_default.as_ref().is_some_and(|it| fold(it.as_str()) == name)
    }
}

impl Repository {
    pub fn branches(&self) -> Result<Branches> {
        self.check_in_place()?;
        let mut branches = Branches {
            tips: Tips::new(),
            aliases: Vec::new(),
            upstream_default: self.upstream_default()?,
        };
        if let Some(tips) = self.tips_from_files() {
            return Ok(Branches { tips, ..branches });
        }
        let format = "--format=%(objectname) %(refname) %(symref)";
        for line in self.git.command("for-each-ref").args([format, "refs/heads"]).run()?.lines() {
            let [id, name, target] = line.split_str(" ").collect::<Vec<_>>()[..] else { continue };
            match (Id::from_hex(id), Branch::from_reference(name)) {
                (Some(id), Some(branch)) if target.is_empty() => {
                    branches.tips.extend([(branch, id)])
                }
                (_, branch) => branches.aliases.extend(branch),
            }
        }
        Ok(branches)
    }

    fn has_ref_files(&self) -> bool {
        !self.common.join("reftable").exists()
    }

    /// Loose refs are read first, as Git does: packing a ref writes the packed one before it removes the loose.
    fn tips_from_files(&self) -> Option<Tips> {
        let mut tips = Tips::new();
        self.has_ref_files()
            .then(|| read_loose(&self.common.join("refs/heads"), "", &mut tips))??;
        let packed = state::read(&self.common.join("packed-refs")).ok()?.unwrap_or_default();
        for (id, name) in packed.lines().filter_map(|line| line.split_once_str(" ")) {
            if let Some(branch) = Branch::from_reference(name) {
                tips.entry(branch).or_insert(Id::from_hex(id)?);
            }
        }
        Some(tips)
    }

    /// Whether the HEAD in a worktree's `git_folder` names `branch`, directly or through a symbolic ref.
    pub(crate) fn has_checked_out(&self, git_folder: &Path, branch: &Branch) -> Result<bool> {
        let file = git_folder.join("HEAD");
        let is_plain = |file: &Path| self.has_ref_files() && !file.is_symlink();
        let is_alias = |other: &Branch| {
            let file = self.common.join(other.reference());
            !is_plain(&file) || fs::read(file).is_ok_and(|text| text.starts_with(b"ref:"))
        };
        if is_plain(&file) {
            let head = state::read(&file)?.unwrap_or_default();
            let Some(target) = head.trim_ascii().strip_prefix(b"ref:") else { return Ok(false) };
            if let Some(named) = Branch::from_reference(target.trim_ascii())
                && !is_alias(&named)
            {
                return Ok(named == *branch);
            }
        }
        // It fails in a worktree that is half made or half removed, which has no branch.
        let git = self.git.clone().with_variable("GIT_DIR", git_folder);
        let head = git.command("symbolic-ref").args(["-q", "HEAD"]).attempt()?.stdout;
        Ok(head.trim_ascii() == branch.reference().as_bytes())
    }

    /// Read apart from the branches, since `for-each-ref` leaves out a symbolic ref whose target is gone.
    fn upstream_default(&self) -> Result<Option<Branch>> {
        const NAME: &str = "refs/remotes/origin/HEAD";
        let file = self.common.join(NAME);
        let target = if self.has_ref_files() && !file.is_symlink() {
            state::read(&file)?.unwrap_or_default().trim_start_with(|c| c != ' ').to_vec()
        } else {
            self.git
                .command("symbolic-ref")
                .args(["-q", "--no-recurse", NAME])
                .attempt()?
                .answer()?
                .1
        };
        let target = target.trim_ascii();
        let remote = target
            .strip_prefix(b"refs/remotes/origin/")
            .and_then(|name| name.to_str().ok()?.parse().ok());
        Ok(remote.or_else(|| Branch::from_reference(target)))
    }
}

/// `None` on anything unusual: a symbolic ref, a name that may have been respelt, a file that went as it was read.
fn read_loose(folder: &Path, prefix: &str, tips: &mut Tips) -> Option<()> {
    for entry in fs::read_dir(folder).ok()? {
        let entry = entry.ok()?;
        let (name, kind) = (
            format!("{prefix}{}", entry.file_name().to_str().filter(|it| it.is_ascii())?),
            entry.file_type().ok()?,
        );
        if kind.is_dir() {
            read_loose(&entry.path(), &format!("{name}/"), tips)?;
        } else if let Ok(branch) = name.parse() {
            let text = fs::read(entry.path()).ok().filter(|_| kind.is_file())?;
            tips.insert(branch, Id::from_hex(text.trim_ascii())?.unless_null()?);
        }
    }
    Some(())
}
