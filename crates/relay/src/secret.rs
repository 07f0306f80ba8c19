//! A likely secret in the owner's commits, which keeps a branch from being shared until they allow it.

use std::fmt;

use postern_git::{Branch, Id};
use postern_text::{count, some_of};

const MAX_NAMED: usize = 10;

/// The likely secrets in one file, or in one commit's message, that agents have never been served.
#[derive(Clone, Debug, PartialEq)]
pub struct UnsharedSecret {
    pub commit: Id,
    /// `None` for the commit's message.
    pub path: Option<String>,
    /// What the first of them looks like, and on which line.
    pub description: String,
    /// The hash of each, by which the owner's consent is remembered.
    pub(crate) digests: Vec<String>,
}

impl fmt::Display for UnsharedSecret {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let place = self.path.as_deref().unwrap_or("the message");
        write!(formatter, "{place} in {}: {}", self.commit.short(), self.description)
    }
}

/// The branches that agents don't get as the owner has them, and why.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Paused {
    pub branches: Vec<PausedBranch>,
    pub secrets: Vec<UnsharedSecret>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct PausedBranch {
    pub branch: Branch,
    /// The commit that agents get in place of its tip. `None` if they don't get the branch at all.
    pub stays_at: Option<Id>,
}

impl Paused {
    pub fn is_empty(&self) -> bool {
        self.branches.is_empty()
    }

    /// Adds what is paused in another share.
    pub fn include(&mut self, mut other: Self) {
        other.branches.retain(|branch| !self.branches.contains(branch));
        other.secrets.retain(|secret| !self.secrets.contains(secret));
        self.branches.extend(other.branches);
        self.secrets.extend(other.secrets);
    }

    /// A line for each of the first few secrets.
    pub fn lines(&self) -> Vec<String> {
        let mut lines: Vec<String> =
            self.secrets.iter().take(MAX_NAMED).map(ToString::to_string).collect();
        if self.secrets.len() > MAX_NAMED {
            lines.push(format!("and {}", count(self.secrets.len() - MAX_NAMED, "more file")));
        }
        lines
    }
}

impl fmt::Display for Paused {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let branches = some_of(self.branches.iter().map(|paused| &paused.branch));
        let lines = self.lines().join("\n");
        write!(formatter, "sharing {branches} would give agents a likely secret\n{lines}")
    }
}
