//! The faults that have been found, as far as they matter to whoever asked.

use serde::Serialize;

use super::rules::Rule;
use super::severity::{Host, Severity};

/// Which faults matter.
#[derive(Clone, Default)]
pub struct Criteria {
    /// Judge for this host alone.
    pub host: Option<Host>,
    /// The codes of rules to leave out.
    pub ignored: Vec<&'static str>,
}

#[derive(Serialize)]
pub struct Finding {
    #[serde(flatten)]
    pub rule: &'static Rule,
    pub severity: Severity,
    /// Each place where the rule is broken, or what was seen.
    pub evidence: Vec<String>,
}

#[derive(Default)]
pub(super) struct Findings {
    pub criteria: Criteria,
    pub all: Vec<Finding>,
}

impl Findings {
    /// Whether breaking `rule` would be reported.
    pub fn applies(&self, rule: &Rule) -> bool {
        self.severity(rule).is_some()
    }

    fn severity(&self, rule: &Rule) -> Option<Severity> {
        if self.criteria.ignored.contains(&rule.code) {
            return None;
        }
        rule.harm.severity(self.criteria.host)
    }

    pub fn add(&mut self, rule: &'static Rule, evidence: impl ToString) {
        let Some(severity) = self.severity(rule) else { return };
        let evidence = evidence.to_string();
        match self.all.iter_mut().find(|finding| finding.rule.code == rule.code) {
            Some(finding) => finding.evidence.push(evidence),
            None => self.all.push(Finding { rule, severity, evidence: vec![evidence] }),
        }
    }
}
