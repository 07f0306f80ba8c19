//! One filling of a mirror, on disk.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use regex::Regex;
use serde::{Deserialize, Serialize};

use super::Progress;
use super::inventory::{Check, Inventory};
use crate::branches::Tips;
use crate::error::{At, Result};
use crate::git::{Command, Git, cut_at, revisions};
use crate::lock::Lease;
use crate::names::{Branch, Id};
use crate::repository::Repository;
use crate::share::Share;
use crate::state;

/// Says exactly what the store holds. Without it a store is retired, or was cut short, and is never used again.
const CONTENTS: &str = "contents.json";
const MOST_PACKS: usize = 24;
const KEPT_UNUSED_FOR: Duration = Duration::from_secs(30 * 24 * 3600);

#[derive(Serialize, Deserialize)]
pub struct Contents {
    pub share: Share,
    pub tips: Tips,
    pub boundaries: Vec<Id>,
    pub owners_shallow: Vec<Id>,
    pub files: Inventory,
}

pub struct Store {
    pub folder: PathBuf,
    pub git: Git,
    _lease: Lease,
}

fn parent_folder(repository: &Repository) -> PathBuf {
    repository.state_folder().join("mirrors")
}

/// It is a cache, so contents that can't be read are as good as none.
fn contents_of(folder: &Path) -> Option<Contents> {
    state::load(&folder.join(CONTENTS)).ok()?
}

impl Store {
    fn open(folder: PathBuf) -> Result<Self> {
        Ok(Self { git: Git::private(&folder), _lease: Lease::take(&folder)?, folder })
    }

    /// The share's store, if it has one that is undamaged. Stores that nobody uses are cleared away meanwhile.
    pub(super) fn find(repository: &Repository, share: &Share) -> Result<Option<(Contents, Self)>> {
        let mut found = None;
        for folder in state::children(&parent_folder(repository))? {
            match contents_of(&folder) {
                Some(contents) if contents.share.key() == share.key() => {
                    if contents.files.is_intact(&folder, Check::Everything) {
                        found = Some((contents, Self::open(folder)?));
                    } else {
                        state::remove(&folder.join(CONTENTS))?;
                    }
                }
                Some(_) if state::age(&folder).is_none_or(|age| age < KEPT_UNUSED_FOR) => {}
                _ => Lease::remove_if_free(&folder),
            }
        }
        Ok(found)
    }

    pub(super) fn create(repository: &Repository, share: &Share) -> Result<Self> {
        let parent = parent_folder(repository);
        state::create_folder(&parent)?;
        for retired in
            state::children(&parent)?.iter().filter(|folder| contents_of(folder).is_none())
        {
            Lease::remove_if_free(retired);
        }
        let folder = tempfile::Builder::new()
            .prefix(&format!("{}-", share.key()))
            .tempdir_in(&parent)
            .at(&parent)?
            .keep();
        Git::create_private(&folder, repository.hash)?;
        Self::open(folder)
    }

    /// `None` if the store is retired or damaged.
    pub(super) fn contents(&self, check: Check) -> Option<Contents> {
        contents_of(&self.folder).filter(|it| it.files.is_intact(&self.folder, check))
    }

    pub(super) fn retire(&self) -> Result<()> {
        state::remove(&self.folder.join(CONTENTS))
    }

    /// Whether the store's history stops short of the first commit.
    pub fn is_shallow(&self) -> bool {
        self.folder.join("shallow").exists()
    }

    /// Adds what `wanted` has beyond what is `held`.
    pub(super) fn fill(
        &self,
        repository: &Repository,
        held: Option<Contents>,
        wanted: &mut Contents,
        primary: &Branch,
        progress: Option<Progress>,
    ) -> Result<()> {
        let (held, files) = held.map(|held| (held.tips, held.files)).unwrap_or_default();
        let known: HashSet<Id> = held.values().copied().collect();
        let missing: Vec<Id> =
            wanted.tips.values().copied().filter(|tip| !known.contains(tip)).collect();
        self.retire()?;
        if !missing.is_empty() {
            let packer = repository
                .pack_into(&self.folder, cut_at(&wanted.boundaries) + &revisions(missing, known));
            with_progress(packer, progress).run()?;
            if held.is_empty() || !wanted.owners_shallow.is_empty() {
                self.write_shallow(
                    wanted.boundaries.iter().chain(&wanted.owners_shallow).copied(),
                )?;
            }
        }
        let refs: String = wanted
            .tips
            .iter()
            .map(|(branch, id)| format!("{id} {}\n", branch.reference()))
            .collect();
        state::replace(&self.folder.join("packed-refs"), refs)?;
        let head = Some(primary)
            .filter(|it| wanted.tips.contains_key(it))
            .or(wanted.tips.keys().next())
            .unwrap_or(primary);
        state::replace(&self.folder.join("HEAD"), format!("ref: {}\n", head.reference()))?;
        self.consolidate()?;
        wanted.files = files;
        self.describe(wanted)
    }

    /// Records that the store has these contents, in the files that it has now.
    fn describe(&self, contents: &mut Contents) -> Result<()> {
        contents.files = contents.files.retaken(&self.folder)?;
        state::replace(&self.folder.join(CONTENTS), state::encode(contents)?)
    }

    /// Once packs have piled up, merges the small ones.
    fn consolidate(&self) -> Result<()> {
        let files = state::children(&self.folder.join("objects/pack"))?;
        if files.iter().filter(|file| file.extension() == Some("pack".as_ref())).count()
            > MOST_PACKS
        {
            let flags = ["--geometric=2", "-d", "-q", "-n", "--no-write-bitmap-index"];
            self.git.command("repack").args(flags).long_running().run()?;
        }
        Ok(())
    }

    /// A bitmap spares each clone a walk through all of history. It takes about as long as that walk to make, so it
    /// is made when sharing starts and not when agents are waiting. The caller holds the lock.
    pub fn write_bitmap(&self) -> Result<()> {
        let index = self.folder.join("objects/pack/multi-pack-index");
        if !self.is_shallow() && !index.exists() {
            // A kill may have left it.
            state::remove(&index.with_extension("lock"))?;
            self.git
                .command("multi-pack-index")
                .args(["write", "--bitmap"])
                .long_running()
                .run()?;
            self.contents(Check::Changed)
                .map(|mut contents| self.describe(&mut contents))
                .transpose()?;
        }
        Ok(())
    }

    /// Lists only commits that the store has, since Git tells clients of every one.
    fn write_shallow(&self, candidates: impl Iterator<Item = Id>) -> Result<()> {
        let candidates = revisions(candidates, []);
        if candidates.is_empty() {
            return Ok(());
        }
        let answers = self
            .git
            .command("cat-file")
            .arg("--batch-check=%(objectname)")
            .input(candidates)
            .line()?;
        let present = revisions(answers.lines().filter_map(|line| line.parse().ok()), []);
        if present.is_empty() {
            Ok(())
        } else {
            state::replace(&self.folder.join("shallow"), present)
        }
    }
}

fn with_progress(packer: Command, progress: Option<Progress>) -> Command {
    static COUNTS: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^([A-Za-z ]+): +[0-9]+% \(([0-9]+)/([0-9]+)\)").expect("the pattern is valid")
    });
    let Some(progress) = progress else { return packer.arg("--quiet") };
    packer.arg("--all-progress").progress(Arc::new(move |line| {
        if let Some((_, [phase, done, total])) = COUNTS.captures(line).map(|found| found.extract())
        {
            progress(phase, done.parse().unwrap_or_default(), total.parse().unwrap_or_default());
        }
    }))
}
