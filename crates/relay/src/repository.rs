//! The owner's repository: finding it, and reading its branches and configuration.

use std::path::{Path, PathBuf};
use std::sync::Mutex;

use bstr::ByteSlice;
use same_file::Handle;

use crate::error::{At, Error, Result};
use crate::git::{Command, Git};
use crate::journal::Journal;
use crate::lock::Scratch;
use crate::names::{Branch, Id};
use crate::state;

const OLDEST_GIT: (u32, u32) = (2, 39);

pub struct Repository {
    root: PathBuf,
    pub(crate) git_folder: PathBuf,
    /// The Git directory that all of the repository's worktrees share.
    pub(crate) common: PathBuf,
    pub(crate) hash: gix_hash::Kind,
    pub(crate) git: Git,
    pub(crate) journal: Mutex<Journal>,
    /// The common Git directory, held open so that no other folder can pass for it.
    identity: Handle,
}

/// A work tree and its Git directories, as Git finds them from some folder.
pub(crate) struct Location {
    pub root: PathBuf,
    pub git_folder: PathBuf,
    pub common: PathBuf,
    hash: gix_hash::Kind,
}

impl Location {
    pub fn find(folder: &Path) -> Result<Self> {
        let questions =
            ["--show-toplevel", "--git-dir", "--git-common-dir", "--show-object-format"];
        let ask = |questions: &[&str]| {
            Git::owners(folder)
                .command("rev-parse")
                .arg("--path-format=absolute")
                .args(questions)
                .run()
        };
        let mut answers: Vec<Vec<u8>> = ask(&questions)?.split_str("\n").map(Vec::from).collect();
        answers.pop();
        if answers.len() != questions.len() {
            // A folder's name holds a newline.
            let alone = |question| {
                ask(&[question]).map(|line| line.strip_suffix(b"\n").unwrap_or(&line).to_vec())
            };
            answers = questions.into_iter().map(alone).collect::<Result<_>>()?;
        }
        let path = |index: usize| answers[index].to_path_lossy().into_owned();
        let hash = answers[3].to_str_lossy().parse().map_err(|_| Error::unexpected("rev-parse"))?;
        Ok(Self { root: path(0), git_folder: path(1), common: path(2), hash })
    }
}

impl Repository {
    /// Finds the work tree at or above `path`.
    pub fn open(path: &Path) -> Result<Self> {
        if !path.is_dir() {
            let hint = "give --repo the folder of a Git checkout";
            return Err(Error::setup(format!("there is no folder at {}", path.display()), hint));
        }
        let Location { root, git_folder, common, hash } =
            Location::find(path).map_err(|error| match error {
                Error::Git { detail, .. } => Error::setup(
                    format!(
                        "{} is not in a Git work tree\n{detail}",
                        std::path::absolute(path).unwrap_or_default().display()
                    ),
                    "run this in a checkout, give one with --repo, or make one with `git init`",
                ),
                error => error,
            })?;
        let journal = Mutex::new(Journal::new(common.join("postern/journal.jsonl")));
        let identity = Handle::from_path(&common).at(&common)?;
        Ok(Self { git: Git::owners(&root), root, git_folder, common, hash, journal, identity })
    }

    /// Fails if the repository has been moved, removed or replaced since it was opened.
    pub(crate) fn check_in_place(&self) -> Result<()> {
        let found = state::if_exists(Handle::from_path(&self.common), &self.common)?;
        if found.as_ref() == Some(&self.identity) && self.root.is_dir() {
            return Ok(());
        }
        Err(Error::Moved { root: self.root.clone() })
    }

    /// Checks what sharing needs beyond a work tree.
    pub(crate) fn check_shareable(&self) -> Result<()> {
        let version = self.git.command("version").line()?;
        let mut numbers = version.split([' ', '.']).filter_map(|part| part.parse::<u32>().ok());
        if numbers.next().zip(numbers.next()).is_some_and(|found| found < OLDEST_GIT) {
            return Err(Error::setup(format!("{version} is too old"), "install Git 2.39 or later"));
        }
        for (key, value) in
            self.git.config_matching(r"^(remote\..*\.promisor|extensions\.partialclone)$", &[])?
        {
            let remote =
                match key.strip_prefix("remote.").and_then(|key| key.strip_suffix(".promisor")) {
                    Some(_) if value == "false" => continue,
                    Some(remote) => remote,
                    None => &value,
                };
            return Err(Error::setup(
                "this is a partial clone, so it lacks objects that agents would need",
                format!(
                    "complete it:\ngit config --unset remote.{remote}.partialclonefilter\n\
                     git fetch --refetch {remote}\ngit config --unset {key}"
                ),
            ));
        }
        Ok(())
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

    /// Where Postern keeps its state and settings: out of the work tree, where an agent could edit them.
    pub fn state_folder(&self) -> PathBuf {
        self.common.join("postern")
    }

    /// What a full ref name, or `HEAD`, points at.
    pub(crate) fn resolve(&self, reference: &str) -> Result<Option<Id>> {
        let found =
            self.git.command("show-ref").args(["--verify", "--hash", "--", reference]).attempt()?;
        match found.status {
            Some(128) if found.stderr.contains("not a valid ref") => Ok(None),
            _ => Ok(Id::from_hex(found.success()?.trim_ascii())),
        }
    }

    /// The branch that is checked out here, unless HEAD is detached.
    pub fn current_branch(&self) -> Result<Option<Branch>> {
        let (_, reference) =
            self.git.command("symbolic-ref").args(["-q", "HEAD"]).attempt()?.answer()?;
        Ok(Branch::from_reference(reference.trim_ascii()))
    }

    pub fn origin_url(&self) -> Result<Option<String>> {
        let found = self.git.command("remote").args(["get-url", "origin"]).attempt()?;
        Ok((found.status == Some(0)).then(|| found.stdout.trim_ascii().to_str_lossy().into_owned()))
    }

    /// The value in force for a key of Git's configuration.
    pub fn config(&self, key: &str) -> Result<Option<String>> {
        let (found, value) = self.git.command("config").args(["--get", key]).attempt()?.answer()?;
        Ok(found.then(|| value.trim_ascii().to_str_lossy().into_owned()))
    }

    /// Git in this repository, but writing any new object into the bare repository `folder`.
    pub(crate) fn git_writing_to(&self, folder: &Path) -> Git {
        let own = self.common.join("objects").into_os_string().into_encoded_bytes();
        // Quoted, since Git would split it at a colon.
        let quoted =
            format!("\"{}\"", own.iter().map(|byte| format!("\\{byte:03o}")).collect::<String>());
        self.git
            .clone()
            .with_variable("GIT_OBJECT_DIRECTORY", folder.join("objects"))
            .with_variable("GIT_ALTERNATE_OBJECT_DIRECTORIES", quoted)
    }

    /// `pack-objects`, writing a pack and its index into the bare repository `folder`. It reuses what is packed
    /// already, which makes it several times as fast as a fetch, and even its temporary files stay out of this one.
    pub(crate) fn pack_into(&self, folder: &Path, revisions: String) -> Command {
        let flags = [
            "--revs",
            "--delta-base-offset",
            "--window=0",
            "--compression=1",
            "--non-empty",
            "--no-use-bitmap-index",
        ];
        let command = self.git_writing_to(folder).command("pack-objects").args(flags);
        command.arg(folder.join("objects/pack/pack")).input(revisions).long_running()
    }

    /// An empty bare repository among the quarantines, which goes when it is dropped.
    pub(crate) fn scratch(&self) -> Result<(Scratch, Git)> {
        let folder = Scratch::new(&self.state_folder().join("quarantine"))?;
        let git = Git::create_private(folder.path(), self.hash)?
            .with_setting("core.fsync", "none")
            .with_setting("pack.useBitmaps", "false");
        Ok((folder, git))
    }

    /// The commits at which a shallow clone's history stops.
    pub(crate) fn shallow_commits(&self) -> Result<Vec<Id>> {
        Ok(state::read(&self.common.join("shallow"))?
            .unwrap_or_default()
            .lines()
            .filter_map(Id::from_hex)
            .collect())
    }

    pub(crate) fn is_same_as(&self, other: &Location) -> Result<bool> {
        Ok(self.common.canonicalize().at(&self.common)?
            == other.common.canonicalize().at(&other.common)?)
    }
}
