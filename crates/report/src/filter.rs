//! Narrowing a report to some labels, a milestone or some authors.

use postern_tracker::Item;
use serde::Serialize;
use unicode_normalization::UnicodeNormalization;

#[derive(Clone, Default, Serialize)]
pub struct Filter {
    /// An item must have all of these.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub labels: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub milestone: Option<String>,
    /// One of these must have opened it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub authors: Vec<String>,
}

/// Whether two names differ only in case, or in how an accent is encoded.
pub fn same_name(one: &str, other: &str) -> bool {
    one.nfc().flat_map(char::to_lowercase).eq(other.nfc().flat_map(char::to_lowercase))
}

impl Filter {
    pub fn is_empty(&self) -> bool {
        self.labels.is_empty() && self.milestone.is_none() && self.authors.is_empty()
    }

    pub fn admits(&self, item: &Item) -> bool {
        let is_among = |name: &str, names: &[String]| names.iter().any(|it| same_name(it, name));
        let is_in = |title: &String| item.milestone.iter().any(|it| same_name(&it.title, title));
        self.labels.iter().all(|label| is_among(label, &item.labels))
            && self.milestone.iter().all(is_in)
            && (self.authors.is_empty() || is_among(&item.author, &self.authors))
    }

    /// The same in GitHub's search, each qualifier with a space before it. It has no way to ask for one of several authors.
    pub(crate) fn qualifiers(&self) -> String {
        let author = self.authors.first().filter(|_| self.authors.len() == 1);
        (self.labels.iter().map(|name| ("label", name)))
            .chain(self.milestone.iter().map(|name| ("milestone", name)))
            .chain(author.map(|name| ("author", name)))
            .map(|(key, name)| format!(" {key}:\"{}\"", name.replace('"', "")))
            .collect()
    }
}
