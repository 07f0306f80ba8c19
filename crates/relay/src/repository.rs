//! The owner's repository: finding it, and reading its refs, objects and configuration.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use bstr::ByteSlice;
use postern_git::files::{self, At};
use postern_git::lfs::Storage;
use postern_git::{
    Branch, ConfiguredPaths, Git, HashKind, Id, Location, ObjectStore, Objects, PartialClone,
    ReadingConfig, RefName, RefTarget, Refs, TreeFile,
};
use postern_store::{Database, Watched};
use same_file::Handle;

use crate::bases::{BasesTable, TaskBases};
use crate::branches::Branches;
use crate::error::{Error, Result};
use crate::hint::OwnerHint;
use crate::journal::Journal;
use crate::slug::slug;
use crate::tips::Tips;
use crate::tokens::Tokens;
use crate::{loss, state};

pub const OLDEST_GIT: (u32, u32) = (2, 39);

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum LfsUse {
    #[default]
    None,
    Plain,
    /// It has an `.lfsconfig`, which may name another server.
    WithOwnSettings,
}

pub struct Repository {
    root: PathBuf,
    pub(crate) git_folder: PathBuf,
    /// The Git directory that all of the repository's worktrees share.
    pub(crate) common: PathBuf,
    pub(crate) hash: HashKind,
    pub(crate) git: Git,
    pub(crate) refs: Refs,
    pub(crate) journal: Journal,
    database: Arc<Database>,
    /// The common Git directory, held open so that no other folder can pass for it.
    identity: Handle,
    /// `init.defaultBranch`, once it has been read.
    configured_default: OnceLock<Option<Branch>>,
    on_loss: Option<Box<dyn Fn() + Send + Sync>>,
}

impl Repository {
    /// Finds the work tree at or above `path`.
    pub fn open(path: &Path) -> Result<Self> {
        if !path.is_dir() {
            let hint = OwnerHint::NameRepositoryFolder;
            return Err(Error::setup(format!("there is no folder at {}", path.display()), hint));
        }
        let Location { root, git_folder, common, hash } =
            Location::of(path).map_err(|error| match error {
                postern_git::Error::Failed { detail, .. } => Error::setup(
                    format!(
                        "{} is not in a Git work tree\n{detail}",
                        std::path::absolute(path).unwrap_or_default().display()
                    ),
                    OwnerHint::FindOrCreateRepository,
                ),
                error => error.into(),
            })?;
        let git = Git::owners(&root);
        let database = Arc::new(Database::in_folder(common.join("postern")));
        Ok(Self {
            refs: Refs::new(git.clone(), common.clone(), hash),
            journal: Journal::beside(Arc::clone(&database)),
            database,
            identity: Handle::from_path(&common).at(&common)?,
            configured_default: OnceLock::new(),
            on_loss: None,
            git,
            root,
            git_folder,
            common,
            hash,
        })
    }

    /// Has `tell` called if this process finds that stored state has been lost, once it has made up for that.
    pub fn on_loss(&mut self, tell: impl Fn() + Send + Sync + 'static) {
        self.on_loss = Some(Box::new(tell));
    }

    /// Fails if the repository has been moved, removed or replaced since it was opened.
    pub fn check_in_place(&self) -> Result<()> {
        let found = files::if_exists(Handle::from_path(&self.common), &self.common)?;
        if found.as_ref() == Some(&self.identity) && self.root.is_dir() {
            return Ok(());
        }
        Err(Error::Moved { root: self.root.clone() })
    }

    /// Checks what sharing needs beyond a work tree.
    pub(crate) fn check_shareable(&self) -> Result<()> {
        if let Some((major, minor)) = self.git.version()?.filter(|found| *found < OLDEST_GIT) {
            let message = format!("git version {major}.{minor} is too old");
            return Err(Error::setup(message, "install Git 2.39 or later"));
        }
        let Some(PartialClone { remote, key }) = self.git.partial_clone()? else { return Ok(()) };
        Err(Error::setup(
            "this is a partial clone, so it lacks objects that agents would need",
            OwnerHint::CompleteClone { remote, key },
        ))
    }

    /// The top of the work tree.
    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn name(&self) -> String {
        self.root
            .file_name()
            .map_or("repository".into(), |name| name.to_string_lossy().into_owned())
    }

    pub fn slug(&self) -> String {
        slug(&self.name())
    }

    /// The top of each of its work trees that can be found, with links resolved.
    pub fn worktree_roots(&self) -> Vec<PathBuf> {
        let linked = files::children(&self.common.join("worktrees")).unwrap_or_default();
        let dot_gits = linked.into_iter().filter_map(|folder| {
            let named = files::read(&folder.join("gitdir")).ok()??;
            Some(folder.join(named.trim_end().to_path().ok()?))
        });
        let main = self.common.ends_with(".git").then(|| self.common.clone());
        let roots = dot_gits.chain(main).filter_map(|dot_git| Some(dot_git.parent()?.to_owned()));
        roots.chain([self.root.clone()]).filter_map(|root| dunce::canonicalize(root).ok()).collect()
    }

    /// Its work trees and its Git directory, which are all the folders that hold anything of it.
    pub fn private_folders(&self) -> Vec<PathBuf> {
        let mut folders = self.worktree_roots();
        folders.push(self.common.clone());
        folders
    }

    /// What Git ignores in this work tree. A folder stands for all that is in it, and ends in a slash.
    pub fn ignored_paths(&self) -> Result<Vec<String>> {
        Ok(self.git.ignored_paths()?.into_iter().filter_map(|path| path.try_into().ok()).collect())
    }

    pub fn hash(&self) -> HashKind {
        self.hash
    }

    /// Where Postern keeps its state and settings: out of the work tree, where an agent could edit them.
    pub fn state_folder(&self) -> PathBuf {
        self.database.folder().to_owned()
    }

    /// Returns the name for what is kept of it in the user's own folders. All of its worktrees have the same one.
    pub fn name_in_user_folders(&self) -> String {
        crate::digest([self.state_folder().as_os_str().as_encoded_bytes()])[..16].to_owned()
    }

    /// Whether Postern has been used here, and has no state to upgrade and no lost state to make up for.
    pub fn has_intact_state(&self) -> Result<bool> {
        Ok(self.database.is_up_to_date()? && TaskBases::load(&self.database)?.is_some())
    }

    /// Makes the state folder, if there is none yet.
    pub fn create_state_folder(&self) -> Result<()> {
        self.check_in_place()?;
        state::create_folder(&self.state_folder())
    }

    /// A random name, by which a sandbox tells this repository from its clones. It stays when the repository is moved.
    pub fn lasting_id(&self) -> Result<String> {
        self.create_state_folder()?;
        if let Some(id) = self.database.value("SELECT id FROM repository", [])? {
            return Ok(id);
        }
        let fresh = state::random_hex(16)?;
        self.database.execute("UPDATE repository SET id = ? WHERE id IS NULL", [fresh])?;
        Ok(self.database.value("SELECT id FROM repository", [])?)
    }

    pub fn database(&self) -> &Database {
        &self.database
    }

    pub fn tokens(&self) -> Tokens {
        Tokens::new(Arc::clone(&self.database))
    }

    /// Returns what changes with a submission, a task, a comment or a token.
    pub fn watched_state(&self) -> Vec<Watched> {
        vec![self.journal.watched(), self.database.news()]
    }

    /// Returns what changes when a branch moves, whichever way Git stores refs here.
    pub fn watched_branches(&self) -> Vec<Watched> {
        let reftable = self.common.join("reftable");
        if reftable.is_dir() {
            return vec![Watched::File(reftable.join("tables.list"))];
        }
        vec![
            Watched::Folder(self.common.join("refs/heads")),
            Watched::File(self.common.join("packed-refs")),
        ]
    }

    /// Lists the branches that are not aliases. Unlike [`Self::branches`], it doesn't open the database.
    pub fn list_branches(&self) -> Result<Vec<Branch>> {
        let (tips, _aliases) = self.tips_and_aliases()?;
        Ok(tips.into_keys().collect())
    }

    fn tips_and_aliases(&self) -> Result<(Tips, Vec<Branch>)> {
        let mut tips = Tips::new();
        let mut aliases = Vec::new();
        for (name, target) in self.refs.list("refs/heads")? {
            match (Branch::from_reference(&name), target) {
                (Some(branch), RefTarget::Object(id)) => tips.extend([(branch, id)]),
                (branch, _) => aliases.extend(branch),
            }
        }
        Ok((tips, aliases))
    }

    pub fn branches(&self) -> Result<Branches> {
        self.check_in_place()?;
        let (tips, aliases) = self.tips_and_aliases()?;
        let mut branches = Branches {
            tips,
            aliases,
            upstream_default: self.refs.upstream_default()?,
            configured_default: None,
            bases: TaskBases::default(),
        };
        if branches.protected_default().is_none() {
            branches.configured_default = self.configured_default()?;
        }
        // A task's base is stored before its branch is made, so the bases must be read after the refs.
        branches.bases = match self.task_bases(&branches) {
            Err(Error::Database(error)) => {
                tracing::debug!(%error, "every task is taken to be private");
                TaskBases::unknown(&branches.tips)
            }
            bases => bases?,
        };
        Ok(branches)
    }

    /// Reads the tasks' bases, and brings them up to date with a lost database or a renamed branch.
    fn task_bases(&self, branches: &Branches) -> Result<TaskBases> {
        let mut bases = loop {
            if let Some(bases) = TaskBases::load(&self.database)? {
                break bases;
            }
            let renames = self.git.renamed_branches()?;
            let has_recovered =
                loss::recover(&self.database, &self.journal, &self.objects(), branches, &renames)?;
            if has_recovered && let Some(tell) = &self.on_loss {
                tell();
            }
        };
        let default = branches.protected_default();
        if bases.has_stray_task(&branches.tips, default.as_ref()) {
            for renamed in bases.follow(self.git.renamed_branches()?, &branches.tips) {
                self.bases_table().set(&renamed, bases.of(&renamed), default.as_ref())?;
            }
        }
        Ok(bases)
    }

    fn configured_default(&self) -> Result<Option<Branch>> {
        if let Some(known) = self.configured_default.get() {
            return Ok(known.clone());
        }
        let named = self.git.config("init.defaultBranch")?.and_then(|name| name.parse().ok());
        Ok(self.configured_default.get_or_init(|| named).clone())
    }

    pub fn bases_table(&self) -> BasesTable<'_> {
        BasesTable(&self.database)
    }

    /// The remotes' copies of a branch, as last fetched, each with a name such as `origin/main`.
    pub fn remote_copies(&self, branch: &Branch) -> Result<Vec<(String, Id)>> {
        Ok(self.refs.remote_copies(branch)?)
    }

    /// By full name. One whose name isn't UTF-8, and a symbolic one, are left out.
    pub(crate) fn tags(&self) -> Result<BTreeMap<String, Id>> {
        let plain = |(name, target): (bstr::BString, RefTarget)| match target {
            RefTarget::Object(id) => Some((name.to_str().ok()?.to_owned(), id)),
            RefTarget::Symbolic => None,
        };
        Ok(self.refs.list("refs/tags")?.into_iter().filter_map(plain).collect())
    }

    pub(crate) fn lfs_storage(&self) -> Result<Storage> {
        Ok(self.lfs_storage_in(&self.git.start_reading_paths()?.wait()?))
    }

    pub(crate) fn lfs_storage_in(&self, configured: &ConfiguredPaths) -> Storage {
        Storage::new(&self.common, configured.lfs_storage.as_deref())
    }

    /// What a clone of this commit needs to be told about LFS, going by its `.gitattributes` and `.lfsconfig`.
    pub fn lfs_use(&self, commit: Id) -> Result<LfsUse> {
        let objects = self.objects();
        let tree = objects.tree_of(commit)?;
        if objects.leaf(tree, b".lfsconfig")?.is_some() {
            return Ok(LfsUse::WithOwnSettings);
        }
        for file in objects.files(tree, b"") {
            let TreeFile { path, entry } = file?;
            if path.ends_with(b".gitattributes")
                && entry.is_file()
                && objects.read(entry.id)?.contains_str("filter=lfs")
            {
                return Ok(LfsUse::Plain);
            }
        }
        Ok(LfsUse::None)
    }

    /// The refs in one of Postern's own folders, by the number of their submission.
    pub(crate) fn numbered_refs(&self, folder: &'static str) -> Result<Vec<(u64, Id)>> {
        let numbered = |(name, target): (bstr::BString, RefTarget)| {
            let RefTarget::Object(id) = target else { return None };
            let number: u32 = name.get(folder.len() + 1..)?.to_str().ok()?.parse().ok()?;
            Some((number.into(), id))
        };
        Ok(self.refs.list(folder)?.into_iter().filter_map(numbered).collect())
    }

    /// The branch that is checked out here, unless HEAD is detached.
    pub fn current_branch(&self) -> Result<Option<Branch>> {
        Ok(self.refs.checked_out(&self.git_folder)?)
    }

    /// Returns the commit that is checked out here, unless there is none yet.
    pub fn head(&self) -> Result<Option<Id>> {
        match self.current_branch()? {
            Some(branch) => Ok(self.refs.tip_of(&branch)?),
            None => Ok(self.git.resolve(&RefName::head())?),
        }
    }

    /// Starts asking Git what a landing will need to know of it, so that the wait passes during other work.
    pub fn prepare_for_landing(&self) {
        self.git.prefetch_version();
    }

    pub fn origin_url(&self) -> Result<Option<String>> {
        Ok(self.git.origin_url()?)
    }

    /// The value in force for a key of Git's configuration.
    pub fn config(&self, key: &'static str) -> Result<Option<String>> {
        Ok(self.git.config(key)?)
    }

    /// Reads several keys of Git's configuration, given in lower case. Other work can go on meanwhile.
    pub fn start_reading_config(&self, keys: &[&'static str]) -> Result<ReadingConfig> {
        Ok(self.git.start_reading_config(keys)?)
    }

    /// It is opened afresh for each piece of work, so that it never keeps a pack that the owner has deleted.
    pub(crate) fn object_store(&self) -> ObjectStore {
        ObjectStore::owners(self.git.clone(), &self.common, self.hash)
    }

    pub fn objects(&self) -> Objects {
        Objects::new(self.object_store())
    }
}
