//! Patterns of branch names.

use std::fmt;
use std::str::FromStr;

use postern_git::{BadName, Branch};
use serde::{Deserialize, Serialize};

/// A branch name in which `*` stands for any text, slashes included, as in a refspec.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Pattern {
    text: String,
    example: Branch,
}

impl Pattern {
    pub fn matches(&self, branch: &Branch) -> bool {
        self.matches_text(branch.as_str())
    }

    /// Whether every branch that `other` matches is one that this does.
    pub fn covers(&self, other: &Self) -> bool {
        self.matches_text(&other.text)
    }

    /// Whether some branch matches both.
    pub fn overlaps(&self, other: &Self) -> bool {
        fn ends(pattern: &Pattern) -> Option<(&str, &str)> {
            Some((pattern.text.split_once('*')?.0, pattern.text.rsplit_once('*')?.1))
        }
        let (Some((start, end)), Some((other_start, other_end))) = (ends(self), ends(other)) else {
            return self.covers(other) || other.covers(self);
        };
        (start.starts_with(other_start) || other_start.starts_with(start))
            && (end.ends_with(other_end) || other_end.ends_with(end))
    }

    /// A branch that matches: `agent/work` for `agent/*`.
    pub fn example(&self) -> Branch {
        self.example.clone()
    }

    /// The branch, where the pattern names just one.
    pub fn literal(&self) -> Option<Branch> {
        (!self.text.contains('*')).then(|| self.example())
    }

    /// The branch, where the patterns together name just one.
    pub fn only_branch(patterns: &[Self]) -> Option<Branch> {
        match patterns {
            [only] => only.literal(),
            _ => None,
        }
    }

    /// Every request reads patterns afresh from the tokens' file, so compiling them would cost more than matching does.
    fn matches_text(&self, name: &str) -> bool {
        let Some((start, starred)) = self.text.split_once('*') else { return name == self.text };
        let (middle, end) = starred.rsplit_once('*').unwrap_or(("", starred));
        let between = name.strip_prefix(start).and_then(|rest| rest.strip_suffix(end));
        let find_all = |text| {
            middle.split('*').try_fold(text, |rest: &str, piece| Some(rest.split_once(piece)?.1))
        };
        between.and_then(find_all).is_some()
    }
}

impl FromStr for Pattern {
    type Err = BadName;

    fn from_str(text: &str) -> Result<Self, BadName> {
        let hint = "use a branch name, with * for any text: agent/*";
        let example = text.replace('*', "work").parse();
        let example = example.map_err(|_| BadName::new(text, "a branch pattern", hint))?;
        Ok(Self { text: text.to_owned(), example })
    }
}

impl From<Branch> for Pattern {
    fn from(branch: Branch) -> Self {
        Self { text: branch.to_string(), example: branch }
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.text.fmt(formatter)
    }
}

impl TryFrom<String> for Pattern {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse().map_err(|bad: BadName| format!("{bad}: {}", bad.hint))
    }
}

impl From<Pattern> for String {
    fn from(pattern: Pattern) -> Self {
        pattern.text
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn star_crosses_slashes_and_nothing_else_is_special() {
        for (pattern, name, matches) in [
            ("agent/*", "agent/a/b", true),
            ("agent/*", "agents/a", false),
            ("agent/*", "Agent/a", false),
            ("{a,b}", "{a,b}", true),
            ("{a,b}", "a", false),
            ("ab*ba", "aba", false),
            ("a*b*c*d", "a-c-b-c-d", true),
            ("a*b*c*d", "a-c-b-d", false),
            ("*/**", "a/b", true),
        ] {
            let found = pattern.parse::<Pattern>().unwrap().matches(&name.parse().unwrap());
            assert_eq!(found, matches, "{pattern} {name}");
        }
    }
}
