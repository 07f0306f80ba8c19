//! Repository names, checked once so that they are safe in a path and in a query.

use std::fmt;
use std::str::FromStr;

use postern_text::excerpt;

const MAX_PART_LENGTH: usize = 100;

/// A repository's `owner/name`. Case doesn't tell two names apart, on either tracker.
#[derive(Clone, Debug, Eq)]
pub struct RepoName(String);

#[derive(Debug, thiserror::Error)]
#[error("{0:?} is not a repository's name, which has the form owner/name")]
pub struct InvalidRepoName(String);

impl FromStr for RepoName {
    type Err = InvalidRepoName;

    fn from_str(text: &str) -> Result<Self, InvalidRepoName> {
        match text.split_once('/') {
            Some((owner, name)) if is_valid_part(owner) && is_valid_part(name) => {
                Ok(Self(text.to_owned()))
            }
            _ => Err(InvalidRepoName(excerpt(text, 80))),
        }
    }
}

fn is_valid_part(part: &str) -> bool {
    !matches!(part, "" | "." | "..")
        && part.len() <= MAX_PART_LENGTH
        && part.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte))
}

impl RepoName {
    /// Reads the last two segments of `path` as a name.
    pub(crate) fn at_end_of(path: &str) -> Option<Self> {
        let mut segments = path.rsplit('/');
        let name = segments.next()?;
        let owner = segments.next()?;
        format!("{owner}/{name}").parse().ok()
    }
}

impl PartialEq for RepoName {
    fn eq(&self, other: &Self) -> bool {
        self.0.eq_ignore_ascii_case(&other.0)
    }
}

impl fmt::Display for RepoName {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_cannot_reach_another_path_or_add_a_qualifier() {
        for text in ["a", "a/", "a/b/c", "a/..", "../b", "a/b?x", "a/b#x", "a/%2e", "a/b org:c"] {
            assert!(text.parse::<RepoName>().is_err(), "{text}");
        }
    }
}
