//! Gathering findings into a verdict.

use std::collections::{BTreeMap, BTreeSet};

use bstr::{BStr, BString};
use postern_git::Id;

use super::secrets::redact;
use super::settings::{Action, Policy};
use crate::finding::{Cause, Finding, Rule};

/// Enough to act on. One submission may break a rule thousands of times.
const MAX_FINDINGS_OF_A_RULE: usize = 5;

pub struct Verdict {
    pub action: Action,
    pub findings: Vec<Finding>,
}

/// A finding that is safe to store and to show: any likely secret in it is masked.
pub fn finding(cause: Cause, path: Option<String>, commit: Option<Id>, detail: &str) -> Finding {
    let path = path.map(|path| format!("{:.500}", redact(&path)));
    Finding { cause, path, commit, detail: redact(detail) }
}

/// A verdict in the making.
pub struct Findings<'a> {
    pub policy: &'a Policy,
    found: BTreeMap<Rule, Vec<Finding>>,
    left_out: BTreeMap<Rule, usize>,
    /// Every path that has met a rule, whatever the rule does.
    paths: BTreeSet<(Rule, BString)>,
}

impl<'a> Findings<'a> {
    pub fn new(policy: &'a Policy) -> Self {
        Self { policy, found: BTreeMap::new(), left_out: BTreeMap::new(), paths: BTreeSet::new() }
    }

    pub fn action(&self, rule: Rule) -> Action {
        self.policy.rules.get(&rule).copied().unwrap_or(Action::Hold)
    }

    pub fn add(&mut self, rule: Rule, path: Option<&BStr>, commit: Id, detail: &str) {
        self.paths.extend(path.map(|path| (rule, path.to_owned())));
        if self.action(rule) == Action::Land {
            return;
        }
        let found = self.found.entry(rule).or_default();
        let finding =
            finding(Cause::Rule(rule), path.map(ToString::to_string), Some(commit), detail);
        if found.contains(&finding) {
            return;
        }
        if found.len() < MAX_FINDINGS_OF_A_RULE {
            found.push(finding);
        } else {
            *self.left_out.entry(rule).or_default() += 1;
        }
    }

    pub fn into_paths(self) -> BTreeSet<(Rule, BString)> {
        self.paths
    }

    /// The strictest action that any finding calls for.
    pub fn verdict(mut self) -> Verdict {
        let least = if self.policy.review { Action::Hold } else { Action::Land };
        let action = self.found.keys().map(|rule| self.action(*rule)).fold(least, Action::max);
        for (rule, more) in self.left_out {
            let rest = finding(Cause::Rule(rule), None, None, &format!("and {more} more"));
            self.found.entry(rule).or_default().push(rest);
        }
        let review = || finding(Cause::Review, None, None, "the owner reviews every submission");
        let findings = self.found.into_values().flatten().chain(self.policy.review.then(review));
        Verdict { action, findings: findings.collect() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn policy(review: bool) -> Policy {
        let rules = [(Rule::Secrets, Action::Refuse), (Rule::Links, Action::Land)].into();
        Policy { review, rules, ..Policy::default() }
    }

    fn judge(policy: &Policy, found: &[(Rule, &str)]) -> (Action, Vec<String>) {
        let mut findings = Findings::new(policy);
        for (rule, path) in found {
            findings.add(*rule, Some((*path).into()), "1".repeat(40).parse().unwrap(), "why");
        }
        let Verdict { action, findings } = findings.verdict();
        (action, findings.iter().map(ToString::to_string).collect())
    }

    #[test]
    fn the_strictest_action_wins_and_a_rule_holds_unless_it_is_set() {
        let action = |found| judge(&policy(false), found).0;
        assert_eq!(action(&[]), Action::Land);
        assert_eq!(action(&[(Rule::Ci, "a")]), Action::Hold);
        assert_eq!(action(&[(Rule::Secrets, "a"), (Rule::Ci, "a")]), Action::Refuse);
    }

    #[test]
    fn a_rule_that_is_set_to_land_leaves_no_finding() {
        assert_eq!(judge(&policy(false), &[(Rule::Links, "a")]), (Action::Land, Vec::new()));
    }

    #[test]
    fn review_holds_what_would_land_and_never_softens_a_refusal() {
        let why = vec!["[review] the owner reviews every submission".to_owned()];
        assert_eq!(judge(&policy(true), &[(Rule::Links, "a")]), (Action::Hold, why));
        assert_eq!(judge(&policy(true), &[(Rule::Secrets, "a")]).0, Action::Refuse);
    }

    #[test]
    fn a_rule_names_five_different_paths_and_counts_the_rest() {
        let found = ["a", "a", "b", "c", "d", "e", "f", "g"].map(|path| (Rule::Ci, path));
        let (_, findings) = judge(&policy(false), &found);
        assert_eq!(findings[4..], ["[ci] e in 1111111: why", "[ci] and 2 more"]);
    }

    #[test]
    fn a_secret_in_a_path_is_masked() {
        let path = format!("ghp_{}", "q7Zk2LmX9vTb4RcW8nHy3JdF6sGp1AeU5oKi");
        assert_eq!(judge(&policy(false), &[(Rule::Ci, &path)]).1, ["[ci] ghp_... in 1111111: why"]);
    }
}
