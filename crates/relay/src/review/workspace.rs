//! Where the owner's own merges and reverts are made: under their configuration, but outside their object store, where
//! a `git prune` would delete them before they had landed.

use crate::error::{self, Error, Result};
use crate::git::{Git, Merge};
use crate::landing::{Actor, Import, Landing, Locked};
use crate::lock::Scratch;
use crate::names::{Branch, Id};
use crate::repository::Repository;
use crate::submission::Submission;

pub struct Workspace {
    pub git: Git,
    folder: Scratch,
}

impl Workspace {
    pub fn new(repository: &Repository) -> Result<Self> {
        let (folder, _) = repository.scratch()?;
        Ok(Self { git: repository.git_writing_to(folder.path()), folder })
    }

    /// The merged tree. `subject` starts the message of a conflict.
    pub fn merge(&self, ours: Id, theirs: Id, subject: &str, hint: &str) -> Result<Id> {
        match self.git.merge(ours, theirs)? {
            Merge::Clean { tree } => Ok(tree),
            Merge::Conflicts(paths) => Err(error::conflict(subject, paths, hint)),
        }
    }

    /// A commit in the owner's name or, where they have set none, in Postern's.
    pub fn commit(&self, tree: Id, parents: &[Id], message: &str) -> Result<Id> {
        let mut git = self.git.clone().with_setting("user.useConfigOnly", "true");
        for role in ["GIT_AUTHOR_IDENT", "GIT_COMMITTER_IDENT"] {
            if git.command("var").arg(role).run().is_err() {
                git = git
                    .with_setting("user.name", "Postern")
                    .with_setting("user.email", "postern@postern.invalid");
            }
        }
        let parents = parents.iter().flat_map(|parent| ["-p".to_owned(), parent.to_string()]);
        git.command("commit-tree")
            .args(parents)
            .ids([tree])
            .input(format!("{}\n", message.trim_end()))
            .id()
    }

    /// Moves `branch` as the owner's own act, and journals `outcome`.
    pub fn land(
        &self,
        locked: &mut Locked,
        branch: &Branch,
        (old, new): (Option<Id>, Id),
        outcome: Submission,
    ) -> Result<Submission> {
        let blocked = |obstacle| {
            let hint = "nothing was changed; commit, stash or move what is in the way, or switch to another branch, and try again";
            Error::setup(format!("{branch} can't move now\n{obstacle}"), hint)
        };
        let (repository, source) = (locked.repository, (&self.git, self.folder.path()));
        let mut import = Import::new(repository, source, new, repository.branches()?.tips)?;
        let landing = Landing {
            branch,
            old,
            submissions: std::slice::from_ref(&outcome),
            actor: Actor::Owner,
            check_allowed: &|| Ok(()),
        };
        locked.land(&landing, &mut import)?.map_err(blocked)?;
        Ok(outcome)
    }
}
