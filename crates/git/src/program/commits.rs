//! Making commits, with no index and no work tree.

use serde::{Deserialize, Serialize};

use super::Git;
use super::merges::MergePreferences;
use super::process::Inherits;
use crate::error::Result;
use crate::names::Id;

/// Who wrote a commit.
#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Author {
    pub name: String,
    pub email: String,
    /// Seconds and an offset, as a commit has them. `None` stands for now.
    pub date: Option<String>,
}

/// Makes commits in one name.
#[derive(Clone)]
pub struct Committer {
    git: Git,
    signs: bool,
}

impl Git {
    /// It commits in the name that the configuration gives or, where that gives none, in Postern's.
    pub fn committer(&self) -> Committer {
        // Every message and name that Postern passes on is UTF-8, whatever the owner types in.
        let mut git = self.clone().with_setting("i18n.commitEncoding", "UTF-8");
        // Git would make an address up from the machine's name, which agents must not learn.
        if std::env::var_os("EMAIL").is_none_or(|address| address.is_empty()) {
            git = git.with_setting("user.useConfigOnly", "true");
        }
        Committer { git, signs: false }
    }

    /// As [`Self::committer`], but it signs if `commit.gpgSign` says to, which Git's plumbing doesn't look at. It is only
    /// for the owner's own acts.
    pub fn committer_for_merge(&self, preferences: &MergePreferences) -> Committer {
        let mut committer = self.committer();
        if preferences.signs_commits {
            committer.signs = true;
            committer.git.0.inherits = Inherits::Terminal;
        }
        committer
    }

    /// One commit by [`Self::committer`].
    pub fn commit(&self, tree: Id, parents: &[Id], message: &str) -> Result<Id> {
        self.committer().commit(tree, parents, message)
    }
}

impl Committer {
    pub fn on_behalf_of(&self, Author { name, email, date }: &Author) -> Self {
        let git = self.git.clone().with_variable("GIT_AUTHOR_NAME", name);
        let git = git.with_variable("GIT_AUTHOR_EMAIL", email);
        let git = match date {
            Some(date) => git.with_variable("GIT_AUTHOR_DATE", format!("@{date}")),
            None => git,
        };
        Self { git, ..*self }
    }

    pub fn commit(&self, tree: Id, parents: &[Id], message: &str) -> Result<Id> {
        let attempt = self.commit_with(&self.git, tree, parents, message);
        // Most owners have a name, and asking whether they do takes two processes.
        if attempt.is_ok() || self.has_identity() {
            return attempt;
        }
        let git = self.git.clone().with_setting("user.name", "Postern");
        self.commit_with(
            &git.with_setting("user.email", "postern@postern.invalid"),
            tree,
            parents,
            message,
        )
    }

    fn commit_with(&self, git: &Git, tree: Id, parents: &[Id], message: &str) -> Result<Id> {
        let mut command = git.command("commit-tree");
        if self.signs {
            command = command.arg("-S");
        }
        for &parent in parents {
            command = command.arg("-p").ids([parent]);
        }
        command.ids([tree]).input(format!("{}\n", message.trim_ascii_end())).id()
    }

    fn has_identity(&self) -> bool {
        let roles = ["GIT_AUTHOR_IDENT", "GIT_COMMITTER_IDENT"];
        roles.iter().all(|role| self.git.command("var").arg(role).run().is_ok())
    }
}
