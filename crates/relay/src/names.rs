//! Validated names. Only these, and text that Postern wrote itself, become arguments to Git (invariant 9).

use std::fmt;
use std::str::FromStr;

use bstr::ByteSlice;
use gix_hash::ObjectId;
use globset::{Glob, GlobSet};
use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;

use crate::error::{Code, Problem};

/// The full id of an object, SHA-1 or SHA-256.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Id(pub(crate) ObjectId);

impl Id {
    pub(crate) fn from_hex(hex: &[u8]) -> Option<Self> {
        ObjectId::from_hex(hex).ok().map(Self)
    }

    /// `None` for the zeros by which Git says "no object".
    pub(crate) fn unless_null(self) -> Option<Self> {
        (!self.0.is_null()).then_some(self)
    }

    pub fn short(self) -> String {
        self.0.to_hex_with_len(7).to_string()
    }
}

impl FromStr for Id {
    type Err = Problem;

    fn from_str(text: &str) -> Result<Self, Problem> {
        Self::from_hex(text.trim().as_bytes()).ok_or_else(|| {
            let message = format!("`{text:.80}` is not a full object id");
            Code::InvalidInput.problem(
                message,
                "give all of its 40 or 64 hex digits, not a name or an abbreviation",
            )
        })
    }
}

impl fmt::Display for Id {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

/// The name of a local branch, without `refs/heads/`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Branch(String);

impl Branch {
    pub(crate) fn from_reference(reference: &[u8]) -> Option<Self> {
        reference.strip_prefix(b"refs/heads/")?.to_str().ok()?.parse().ok()
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub(crate) fn reference(&self) -> String {
        format!("refs/heads/{self}")
    }
}

impl FromStr for Branch {
    type Err = Problem;

    fn from_str(name: &str) -> Result<Self, Problem> {
        let branch = Self(name.to_owned());
        let misleading = name.starts_with('-') || name.starts_with("refs/") || name == "@";
        if misleading
            || name.len() > 240
            || gix_validate::reference::branch_name(branch.reference().as_str().into()).is_err()
        {
            let message = format!("`{name:.80}` is not a branch name");
            return Err(Code::InvalidInput.problem(message, "use a short name such as agent/work"));
        }
        Ok(branch)
    }
}

impl fmt::Display for Branch {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

/// A branch name in which `*` stands for any text, slashes included, as in a refspec.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Pattern {
    text: String,
    matcher: GlobSet,
}

impl Pattern {
    pub fn matches(&self, branch: &Branch) -> bool {
        self.matcher.is_match(branch.as_str())
    }

    /// Whether every branch that `other` matches is one that this does.
    pub fn covers(&self, other: &Self) -> bool {
        self.matcher.is_match(&other.text)
    }

    /// A branch that matches: `agent/work` for `agent/*`.
    pub fn example(&self) -> Branch {
        Branch(self.text.replace('*', "work"))
    }

    /// The branch, where the pattern names just one.
    pub fn literal(&self) -> Option<Branch> {
        (!self.text.contains('*')).then(|| self.example())
    }
}

impl FromStr for Pattern {
    type Err = Problem;

    fn from_str(text: &str) -> Result<Self, Problem> {
        let invalid = || {
            let message = format!("`{text:.80}` is not a branch pattern");
            Code::InvalidInput.problem(message, "use a branch name, with * for any text: agent/*")
        };
        let pieces: Vec<_> = text.split('*').map(globset::escape).collect();
        let matcher = Glob::new(&pieces.join("*"))
            .and_then(|glob| GlobSet::new([glob]))
            .map_err(|_| invalid())?;
        let pattern = Self { text: text.to_owned(), matcher };
        pattern.example().as_str().parse::<Branch>().map_err(|_| invalid())?;
        Ok(pattern)
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.text.fmt(formatter)
    }
}

macro_rules! stored_as_text {
    ($($name:ty),*) => {$(
        impl TryFrom<String> for $name {
            type Error = String;

            fn try_from(text: String) -> Result<Self, String> {
                text.parse().map_err(|problem: Problem| format!("{problem}: {}", problem.hint))
            }
        }

        impl From<$name> for String {
            fn from(name: $name) -> Self {
                name.to_string()
            }
        }
    )*};
}

stored_as_text!(Id, Branch, Pattern);

/// A path as the most forgiving file system sees it: without regard to case, composition, the code points that HFS+
/// ignores, or what Windows drops from a name.
pub fn fold(path: &str) -> String {
    let is_ignored = |c: &char| matches!(c, '\u{200c}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{206a}'..='\u{206f}' | '\u{feff}');
    let name = |name: &str| {
        let name = name.split("::$").next().unwrap_or(name).trim_end_matches(['.', ' ']);
        name.chars()
            .filter(|c| !is_ignored(c))
            .flat_map(char::to_uppercase)
            .flat_map(char::to_lowercase)
            .nfc()
            .collect::<String>()
    };
    path.split(['/', '\\']).map(name).collect::<Vec<_>>().join("/")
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
    fn star_crosses_slashes_and_nothing_else_is_special() {
        let matches = |pattern: &str, name: &str| {
            pattern.parse::<Pattern>().unwrap().matches(&name.parse().unwrap())
        };
        assert!(matches("agent/*", "agent/a/b") && matches("{a,b}", "{a,b}"));
        assert!(
            !matches("agent/*", "agents/a")
                && !matches("{a,b}", "a")
                && !matches("agent/*", "Agent/a")
        );
    }
}
