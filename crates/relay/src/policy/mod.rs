//! Policy: whether a submission lands, is held or is refused, going by the objects of every new commit.

mod authorship;
mod commits;
mod content;
mod deletions;
mod guarded;
mod paths;
mod secrets;
mod survey;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use bstr::{BStr, BString};
use bytesize::ByteSize;
use serde::{Deserialize, Serialize};

pub(crate) use authorship::own_changes;
pub(crate) use commits::inspect;
pub use paths::PathPatterns;
pub(crate) use secrets::redact;
pub use survey::Survey;

use crate::names::Id;

/// Enough to act on. One submission may break a rule thousands of times.
const MOST_FINDINGS_OF_A_RULE: usize = 5;

/// The `[policy]` table of the settings.
#[derive(Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Policy {
    /// Hold everything.
    pub review: bool,
    /// What each rule does. One that isn't named holds.
    pub rules: BTreeMap<Rule, Action>,
    /// More paths to guard.
    pub hold_paths: PathPatterns,
    /// Paths that no rule about a single file looks at.
    pub exempt_paths: PathPatterns,
    pub max_file_size: ByteSize,
    pub max_deleted_files: usize,
}

impl Default for Policy {
    fn default() -> Self {
        Self {
            review: false,
            rules: BTreeMap::new(),
            hold_paths: PathPatterns::default(),
            exempt_paths: PathPatterns::default(),
            max_file_size: ByteSize::mib(10),
            max_deleted_files: 50,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Rule {
    Ci,
    Hooks,
    GitFiles,
    Environment,
    Editor,
    Codeowners,
    AgentInstructions,
    HoldPaths,
    Secrets,
    Links,
    Submodules,
    Lfs,
    MassDeletion,
    LargeFiles,
    Rewrites,
    ReturningCommits,
}

impl fmt::Display for Rule {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}

/// In order of strictness.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    Land,
    Hold,
    Refuse,
}

/// One reason why a submission didn't land. The agent reads it too.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    pub rule: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub commit: Option<Id>,
    pub detail: String,
}

impl Finding {
    pub(crate) fn new(
        rule: impl ToString,
        path: Option<String>,
        commit: Option<Id>,
        detail: impl ToString,
    ) -> Self {
        let path = path.map(|path| format!("{:.500}", redact(&path)));
        Self { rule: rule.to_string(), path, commit, detail: redact(&detail.to_string()) }
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "[{}] ", self.rule)?;
        match (&self.path, self.commit.map(Id::short)) {
            (Some(path), Some(commit)) => write!(formatter, "{path} in {commit}: ")?,
            (Some(place), None) => write!(formatter, "{place}: ")?,
            (None, Some(place)) => write!(formatter, "{place}: ")?,
            (None, None) => {}
        }
        formatter.write_str(&self.detail)
    }
}

/// A verdict in the making.
pub(crate) struct Findings<'a> {
    policy: &'a Policy,
    found: BTreeMap<Rule, Vec<Finding>>,
    left_out: BTreeMap<Rule, usize>,
    /// Every path that has met a rule, whatever the rule does.
    paths: BTreeSet<(Rule, BString)>,
}

impl<'a> Findings<'a> {
    pub fn new(policy: &'a Policy) -> Self {
        Self { policy, found: BTreeMap::new(), left_out: BTreeMap::new(), paths: BTreeSet::new() }
    }

    fn action(&self, rule: Rule) -> Action {
        self.policy.rules.get(&rule).copied().unwrap_or(Action::Hold)
    }

    pub fn add(
        &mut self,
        rule: Rule,
        path: Option<&BStr>,
        commit: Option<Id>,
        detail: impl ToString,
    ) {
        self.paths.extend(path.map(|path| (rule, path.to_owned())));
        if self.action(rule) == Action::Land {
            return;
        }
        let found = self.found.entry(rule).or_default();
        let finding = Finding::new(rule, path.map(ToString::to_string), commit, detail);
        if found.contains(&finding) {
            return;
        }
        if found.len() < MOST_FINDINGS_OF_A_RULE {
            found.push(finding);
        } else {
            *self.left_out.entry(rule).or_default() += 1;
        }
    }

    pub fn into_paths(self) -> BTreeSet<(Rule, BString)> {
        self.paths
    }

    pub fn verdict(mut self) -> (Action, Vec<Finding>) {
        let least = if self.policy.review { Action::Hold } else { Action::Land };
        let action = self.found.keys().map(|rule| self.action(*rule)).fold(least, Action::max);
        for (rule, more) in self.left_out {
            self.found.entry(rule).or_default().push(Finding::new(
                rule,
                None,
                None,
                format!("and {more} more"),
            ));
        }
        let review = self
            .policy
            .review
            .then(|| Finding::new("review", None, None, "the owner reviews every submission"));
        (action, self.found.into_values().flatten().chain(review).collect())
    }
}
