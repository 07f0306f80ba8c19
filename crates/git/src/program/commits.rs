//! Making commits, with no index and no work tree.

use super::Git;
use super::process::Inherits;
use crate::error::Result;
use crate::names::Id;

/// Who wrote a commit.
#[derive(Clone)]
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
        for role in ["GIT_AUTHOR_IDENT", "GIT_COMMITTER_IDENT"] {
            if git.command("var").arg(role).run().is_err() {
                git = git
                    .with_setting("user.name", "Postern")
                    .with_setting("user.email", "postern@postern.invalid");
            }
        }
        Committer { git, signs: false }
    }

    /// One commit by [`Self::committer`].
    pub fn commit(&self, tree: Id, parents: &[Id], message: &str) -> Result<Id> {
        self.committer().commit(tree, parents, message)
    }
}

impl Committer {
    /// Signs if `commit.gpgSign` says to, which Git's plumbing doesn't look at. It is only for the owner's own acts.
    pub fn signing_as_configured(mut self) -> Result<Self> {
        let setting = self.git.command("config").args(["--type=bool", "--get", "commit.gpgSign"]);
        self.signs = setting.attempt()?.answer()?.1.starts_with(b"true");
        if self.signs {
            self.git.0.inherits = Inherits::Terminal;
        }
        Ok(self)
    }

    pub fn on_behalf_of(&self, Author { name, email, date }: &Author) -> Self {
        let git = self.git.clone().with_variable("GIT_AUTHOR_NAME", name);
        let git = git.with_variable("GIT_AUTHOR_EMAIL", email);
        let git =
            date.iter().fold(git, |git, it| git.with_variable("GIT_AUTHOR_DATE", format!("@{it}")));
        Self { git, ..*self }
    }

    pub fn commit(&self, tree: Id, parents: &[Id], message: &str) -> Result<Id> {
        let parents = parents.iter().flat_map(|parent| ["-p".to_owned(), parent.to_string()]);
        let command = self.git.command("commit-tree").args(self.signs.then_some("-S"));
        command.args(parents).ids([tree]).input(format!("{}\n", message.trim_ascii_end())).id()
    }
}
