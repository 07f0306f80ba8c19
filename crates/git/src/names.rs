//! Validated names. Only these, and text that Postern wrote itself, become arguments to Git (invariant 9).

use std::collections::BTreeSet;
use std::fmt;
use std::str::FromStr;

use bstr::ByteSlice;
use gix_hash::ObjectId;
use serde::{Deserialize, Serialize};

pub(crate) const ATTRIBUTES_FILE: &str = ".gitattributes";

const DEEPEST_PATH: usize = 200;

/// Text that isn't the kind of name that was asked for.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct BadName {
    pub message: String,
    pub hint: &'static str,
}

impl BadName {
    pub fn new(text: &str, kind: &str, hint: &'static str) -> Self {
        Self { message: format!("`{text:.80}` is not {kind}"), hint }
    }
}

/// The full id of an object, SHA-1 or SHA-256.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Id(pub(crate) ObjectId);

impl Id {
    pub fn from_hex(hex: &[u8]) -> Option<Self> {
        ObjectId::from_hex(hex).ok().map(Self)
    }

    pub fn empty_tree(hash: gix_hash::Kind) -> Self {
        Self(hash.empty_tree())
    }

    /// The id that an object would have. `None` only for content that is crafted to collide under SHA-1.
    pub fn of(hash: gix_hash::Kind, kind: gix_object::Kind, data: &[u8]) -> Option<Self> {
        gix_object::compute_hash(hash, kind, data).ok().map(Self)
    }

    /// `None` for the zeros by which Git says "no object".
    pub(crate) fn unless_null(self) -> Option<Self> {
        (!self.0.is_null()).then_some(self)
    }

    pub fn hash(self) -> gix_hash::Kind {
        self.0.kind()
    }

    pub fn as_bytes(&self) -> &[u8] {
        self.0.as_slice()
    }

    pub fn short(self) -> String {
        self.0.to_hex_with_len(7).to_string()
    }
}

impl FromStr for Id {
    type Err = BadName;

    fn from_str(text: &str) -> Result<Self, BadName> {
        let hint = "give all of its 40 or 64 hex digits, not a name or an abbreviation";
        Self::from_hex(text.trim().as_bytes())
            .ok_or_else(|| BadName::new(text, "a full object id", hint))
    }
}

/// Some commits, written as one word so that they fit in a column or in a field of a form.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct CommitSet(BTreeSet<Id>);

impl CommitSet {
    pub fn iter(&self) -> impl Iterator<Item = Id> + Clone {
        self.0.iter().copied()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn contains(&self, commit: Id) -> bool {
        self.0.contains(&commit)
    }
}

impl FromIterator<Id> for CommitSet {
    fn from_iter<Commits: IntoIterator<Item = Id>>(commits: Commits) -> Self {
        Self(commits.into_iter().collect())
    }
}

impl FromStr for CommitSet {
    type Err = BadName;

    fn from_str(text: &str) -> Result<Self, BadName> {
        text.split_terminator('.').map(str::parse).collect()
    }
}

impl fmt::Display for CommitSet {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ids: Vec<String> = self.iter().map(String::from).collect();
        formatter.write_str(&ids.join("."))
    }
}

/// The name of a local branch, without `refs/heads/`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Branch(String);

impl Branch {
    pub fn from_reference(reference: &[u8]) -> Option<Self> {
        reference.strip_prefix(b"refs/heads/")?.to_str().ok()?.parse().ok()
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn reference(&self) -> RefName {
        RefName(format!("refs/heads/{self}"))
    }
}

impl FromStr for Branch {
    type Err = BadName;

    fn from_str(name: &str) -> Result<Self, BadName> {
        let branch = Self(name.to_owned());
        let misleading = name.starts_with('-') || name.starts_with("refs/") || name == "@";
        if misleading
            || name.len() > 240
            || gix_validate::reference::branch_name(branch.reference().as_str().into()).is_err()
        {
            return Err(BadName::new(name, "a branch name", "use a short name such as agent/work"));
        }
        Ok(branch)
    }
}

/// The full name of a ref: `HEAD`, or one that starts with `refs/`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct RefName(String);

impl RefName {
    pub fn head() -> Self {
        Self("HEAD".to_owned())
    }

    /// `FOLDER/NUMBER`, for a folder that Postern names itself.
    pub fn numbered(folder: &'static str, number: u64) -> Self {
        Self(format!("{folder}/{number}"))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl FromStr for RefName {
    type Err = BadName;

    fn from_str(name: &str) -> Result<Self, BadName> {
        if name.starts_with("refs/") && gix_validate::reference::name(name.into()).is_ok() {
            return Ok(Self(name.to_owned()));
        }
        Err(BadName::new(name, "a ref's name", "give it in full, as in refs/heads/agent/work"))
    }
}

macro_rules! displayed_as_inner {
    ($($name:ty),*) => {$(
        impl fmt::Display for $name {
            fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(formatter)
            }
        }
    )*};
}

displayed_as_inner!(Id, Branch, RefName);

macro_rules! stored_as_text {
    ($($name:ty),*) => {$(
        impl TryFrom<String> for $name {
            type Error = String;

            fn try_from(text: String) -> Result<Self, String> {
                text.parse().map_err(|bad: BadName| format!("{bad}: {}", bad.hint))
            }
        }

        impl From<$name> for String {
            fn from(name: $name) -> Self {
                name.to_string()
            }
        }
    )*};
}

stored_as_text!(Id, CommitSet, Branch, RefName);

/// Whether a new file may have this path: it has no empty, `.` or `..` part, and no spelling of `.git`.
pub fn is_safe_path(path: &[u8]) -> bool {
    let options = gix_validate::path::component::Options {
        protect_windows: false,
        protect_hfs: true,
        protect_ntfs: true,
    };
    let is_safe = |name: &[u8]| {
        !name.contains(&0) && gix_validate::path::component(name.as_bstr(), None, options).is_ok()
    };
    path.split_str("/").count() <= DEEPEST_PATH && path.split_str("/").all(is_safe)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn options_and_revisions_are_not_branch_names() {
        for name in [
            "",
            "-f",
            "HEAD",
            "@",
            "a..b",
            "a~1",
            "a@{1}",
            "a b",
            "a\n",
            "refs/heads/main",
            "a/",
            "a.lock",
        ] {
            assert!(name.parse::<Branch>().is_err(), "{name:?}");
        }
    }

    #[test]
    fn a_ref_name_cannot_carry_an_option_or_a_second_order() {
        for name in ["--all", "refs/heads/a\ndelete refs/heads/main", "refs/heads/a b"] {
            assert!(name.parse::<RefName>().is_err(), "{name:?}");
        }
    }
}
