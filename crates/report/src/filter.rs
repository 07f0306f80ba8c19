//! Narrowing a report to some labels, a milestone or some authors.

use postern_tracker::Item;
use serde::Serialize;

use crate::spelling::same_name;

#[derive(Clone, Default, Serialize)]
pub struct Filter {
    /// An item must have all of these labels.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub labels: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub milestone: Option<String>,
    /// One of these users must have opened the item.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub authors: Vec<String>,
}

impl Filter {
    pub fn is_empty(&self) -> bool {
        self.labels.is_empty() && self.milestone.is_none() && self.authors.is_empty()
    }

    pub fn admits(&self, item: &Item) -> bool {
        let has_labels = self.labels.iter().all(|label| is_among(label, &item.labels));
        let has_author = self.authors.is_empty() || is_among(&item.author, &self.authors);
        has_labels && has_author && self.admits_milestone_of(item)
    }

    fn admits_milestone_of(&self, item: &Item) -> bool {
        let Some(title) = &self.milestone else { return true };
        item.milestone.as_ref().is_some_and(|milestone| same_name(&milestone.title, title))
    }

    /// Returns the same filter as qualifiers of GitHub's search.
    pub(crate) fn search_qualifiers(&self) -> Vec<String> {
        let mut qualifiers = Vec::new();
        for label in &self.labels {
            qualifiers.push(qualifier("label", label));
        }
        if let Some(title) = &self.milestone {
            qualifiers.push(qualifier("milestone", title));
        }
        // A search has no way to ask for one of several authors.
        if let [author] = self.authors.as_slice() {
            qualifiers.push(qualifier("author", author));
        }
        qualifiers
    }
}

fn is_among(name: &str, names: &[String]) -> bool {
    names.iter().any(|other| same_name(other, name))
}

fn qualifier(key: &str, value: &str) -> String {
    format!("{key}:\"{}\"", value.replace('"', ""))
}
