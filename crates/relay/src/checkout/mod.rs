//! Gathering what a sandbox's checkout is made from: one commit, its base's history with the tags in that, LFS
//! content, and the same for each submodule. Nothing of any other branch is among it.
//!
//! It goes into a folder that the sandbox can read but not write, and is kept there for next time.

mod history;
mod large_files;

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use postern_git::checkout::{PlannedRepository, WORK_OBJECTS};
use postern_git::files::{self, At};
use postern_git::{Branch, EntryKind, Id, Objects, TreeFile};

use crate::error::Result;
use crate::quarantine::Quarantine;
use crate::repository::Repository;
use crate::state;

/// A task can give any number of paths the same submodule.
const MAX_SUBMODULES: usize = 1000;

pub struct CheckoutRequest<'a> {
    pub repository: &'a Repository,
    /// It holds `tree`.
    pub quarantine: &'a Quarantine,
    pub tree: Id,
    pub base_branch: &'a Branch,
    pub base: Id,
    pub branch: &'a Branch,
    /// The task's tip, unless its history has commits that the merge leaves out.
    pub tip: Option<Id>,
    pub purpose: CheckoutPurpose,
}

#[derive(Clone, Copy)]
pub enum CheckoutPurpose {
    Check,
    /// A clone of `tip`, whose remote `origin` is defined in this file of settings.
    AgentsClone {
        settings_file: &'static str,
    },
}

/// What has been gathered.
#[derive(Default)]
pub struct CheckoutSource {
    pub repositories: Vec<PlannedRepository>,
    /// Every file of those, with its path from the top of the checkout.
    pub files: Vec<TreeFile>,
    pub missing: Vec<MissingContent>,
}

/// What a checkout should have, and the owner can't give it.
pub enum MissingContent {
    Submodule {
        path: String,
    },
    /// The files that stay pointers.
    LfsContent {
        paths: Vec<String>,
    },
    LfsProgram,
}

impl CheckoutSource {
    pub fn missing_submodules(&self) -> Vec<String> {
        let mut paths = Vec::new();
        for missing in &self.missing {
            if let MissingContent::Submodule { path } = missing {
                paths.push(path.clone());
            }
        }
        paths
    }
}

struct Gathering<'a> {
    folder: &'a Path,
    neighbours: &'a [PathBuf],
    source: CheckoutSource,
}

impl CheckoutRequest<'_> {
    /// Brings `folder` up to date. `neighbours` are the folders of other sandboxes, whose history it may share.
    pub fn gather(&self, folder: &Path, neighbours: &[PathBuf]) -> Result<CheckoutSource> {
        let mut gathering = Gathering { folder, neighbours, source: CheckoutSource::default() };
        let commit = self.commit()?;
        let mut top = gathering.plan(self.repository, "", self.base)?;
        top.commit = commit;
        top.branch = Some(self.branch.clone());
        top.refs.insert(self.branch.reference().to_string(), commit);
        match self.purpose {
            CheckoutPurpose::Check => {
                top.refs.insert(self.base_branch.reference().to_string(), self.base);
            }
            CheckoutPurpose::AgentsClone { settings_file } => {
                top.refs.insert(format!("refs/remotes/origin/{}", self.base_branch), self.base);
                top.refs.insert(format!("refs/remotes/origin/{}", self.branch), commit);
                top.included_settings = Some(settings_file.to_owned());
            }
        }
        self.pack_work(&folder.join(&top.name), commit)?;
        gathering.add(self.repository, &self.quarantine.objects, top, self.tree)?;

        let source = gathering.source;
        for child in files::children(folder)? {
            if !source.repositories.iter().any(|planned| child.ends_with(&planned.name)) {
                fs::remove_dir_all(&child).at(&child)?;
            }
        }
        Ok(source)
    }

    fn commit(&self) -> Result<Id> {
        let objects = &self.quarantine.objects;
        match self.tip {
            Some(tip) if matches!(self.purpose, CheckoutPurpose::AgentsClone { .. }) => Ok(tip),
            Some(tip)
                if objects.tree_of(tip)? == self.tree && objects.contains(tip, self.base)? =>
            {
                Ok(tip)
            }
            Some(tip) => self.quarantine.add_placeholder(self.tree, &[self.base, tip]),
            None => self.quarantine.add_placeholder(self.tree, &[self.base]),
        }
    }

    /// Replaces the objects that the base's history lacks.
    fn pack_work(&self, folder: &Path, commit: Id) -> Result<()> {
        let note = folder.join("work/commits");
        let commits = format!("{}..{commit}", self.base);
        if files::read(&note)?.is_some_and(|packed| packed == commits.as_bytes()) {
            return Ok(());
        }
        files::remove(&note)?;
        let pack_folder = folder.join(WORK_OBJECTS).join("pack");
        files::children(&pack_folder)?.iter().try_for_each(|file| files::remove(file))?;
        self.quarantine.store_placeholders()?;
        for pack in self.quarantine.write_packs(commit, &[self.base])? {
            for file in [pack.with_extension("idx"), pack] {
                files::link_or_copy(
                    &file,
                    &pack_folder.join(file.file_name().unwrap_or_default()),
                )?;
            }
        }
        state::replace(&note, commits)
    }
}

impl Gathering<'_> {
    /// Gathers the history of `commit`, and returns the plan of a repository at `path` that has it checked out.
    fn plan(&self, repository: &Repository, path: &str, commit: Id) -> Result<PlannedRepository> {
        let name = state::digest([path])[..16].to_owned();
        let folder = self.folder.join(&name);
        let neighbours: Vec<PathBuf> = self
            .neighbours
            .iter()
            .filter(|other| *other != self.folder)
            .map(|other| other.join(&name))
            .collect();
        let history = history::update(repository, commit, &folder, &neighbours)?;
        state::create_folder(&folder.join(WORK_OBJECTS).join("pack"))?;
        Ok(PlannedRepository {
            path: path.to_owned(),
            name,
            commit,
            branch: None,
            refs: history.tags,
            shallow: history.shallow,
            folders: BTreeSet::new(),
            uses_lfs: false,
            conversions: String::new(),
            included_settings: None,
        })
    }

    /// Adds a repository with its LFS content, and then its submodules.
    fn add(
        &mut self,
        repository: &Repository,
        objects: &Objects,
        mut planned: PlannedRepository,
        tree: Id,
    ) -> Result<()> {
        let prefix =
            if planned.path.is_empty() { String::new() } else { format!("{}/", planned.path) };
        let listed: Vec<TreeFile> =
            objects.files(tree, prefix.as_bytes()).collect::<Result<_, _>>()?;
        let mut conversions = Vec::new();
        let mut mentions_lfs = false;
        for file in listed
            .iter()
            .filter(|file| file.path.ends_with(b".gitattributes") && file.entry.is_file())
        {
            conversions.push(format!("{} {}", file.entry.id, file.path));
            mentions_lfs |= objects.read(file.entry.id)?.contains_str("filter=lfs");
        }
        if mentions_lfs && which::which("git-lfs").is_err() {
            self.source.missing.push(MissingContent::LfsProgram);
        } else if mentions_lfs {
            let paths = large_files::update(
                repository,
                objects,
                &listed,
                &self.folder.join(&planned.name),
            )?;
            planned.uses_lfs = true;
            conversions.push(format!("LFS, without {paths:?}"));
            if !paths.is_empty() {
                self.source.missing.push(MissingContent::LfsContent { paths });
            }
        }
        planned.folders = folders_of(&listed);
        planned.folders.retain(|folder| folder.starts_with(&prefix));
        planned.conversions = state::digest(conversions);
        self.source.repositories.push(planned);

        for file in listed.iter().filter(|file| file.entry.kind == EntryKind::Commit) {
            let path = file.path.to_string();
            match find_submodule(repository, &file.path[prefix.len()..], file.entry.id) {
                // One of the owner's linked worktrees would bring another branch.
                Some(submodule)
                    if submodule.common != repository.common
                        && self.source.repositories.len() <= MAX_SUBMODULES =>
                {
                    let planned = self.plan(&submodule, &path, file.entry.id)?;
                    let objects = submodule.objects();
                    self.add(&submodule, &objects, planned, objects.tree_of(file.entry.id)?)?;
                }
                _ => self.source.missing.push(MissingContent::Submodule { path }),
            }
        }
        self.source.files.extend(listed);
        Ok(())
    }
}

fn folders_of(listed: &[TreeFile]) -> BTreeSet<String> {
    let mut folders = BTreeSet::new();
    for file in listed {
        let path = file.path.to_str_lossy();
        let mut rest = path.as_ref();
        if file.entry.kind == EntryKind::Commit {
            folders.insert(rest.to_owned());
        }
        while let Some((folder, _)) = rest.rsplit_once('/')
            && !folders.contains(folder)
        {
            folders.insert(folder.to_owned());
            rest = folder;
        }
    }
    folders
}

/// Returns the owner's repository at `path`, if it has `commit`. A linked worktree often has none of its own.
fn find_submodule(parent: &Repository, path: &[u8], commit: Id) -> Option<Repository> {
    let path = path.to_str().ok()?;
    parent.worktree_roots().into_iter().find_map(|root| {
        let folder = root.join(path);
        if !folder.join(".git").exists() {
            return None;
        }
        let submodule = Repository::open(&folder).ok()?;
        // If it is anywhere else, a link has led there.
        let is_usable =
            submodule.root() == folder && submodule.objects().has_commit(commit).ok()?;
        if is_usable { Some(submodule) } else { None }
    })
}
