//! Narrowing a report by label, milestone or author. A name that no repository has is an error, since its report would
//! look like a quiet one.

use std::collections::BTreeSet;

use postern_report::{Filter, same_name};
use postern_text::{excerpt, list, nearest};
use postern_tracker::Item;

use super::source::TrackerSource;
use crate::error::{Error, Result};

const MAX_NAMES_IN_HINT: usize = 12;

/// The names as the user typed them.
pub struct FilterNames {
    pub labels: Vec<String>,
    pub milestone: Option<String>,
    pub authors: Vec<String>,
}

#[derive(Clone, Copy)]
enum NameKind {
    Label,
    Milestone,
    Author,
}

impl FilterNames {
    pub(super) fn is_empty(&self) -> bool {
        self.labels.is_empty() && self.milestone.is_none() && self.authors.is_empty()
    }

    /// Returns the filter, with each name spelt as the tracker spells it.
    pub(super) async fn resolve(&self, sources: &[TrackerSource]) -> Result<Filter> {
        let mut filter = Filter::default();
        for label in &self.labels {
            filter.labels.push(NameKind::Label.resolve(label, sources).await?);
        }
        if let Some(title) = &self.milestone {
            filter.milestone = Some(NameKind::Milestone.resolve(title, sources).await?);
        }
        for author in &self.authors {
            let author = author.trim_start_matches('@');
            filter.authors.push(NameKind::Author.resolve(author, sources).await?);
        }
        for names in [&mut filter.labels, &mut filter.authors] {
            names.sort();
            names.dedup();
        }
        Ok(filter)
    }
}

impl NameKind {
    /// The items that have been read know most names. The tracker is asked about the others.
    async fn resolve(self, typed: &str, sources: &[TrackerSource]) -> Result<String> {
        let typed = excerpt(typed, 1000);
        let items = sources.iter().flat_map(|source| &source.items);
        let mut known: BTreeSet<_> = items.flat_map(|item| self.names_on(item)).cloned().collect();
        for source in sources {
            if spelling_among(&known, &typed).is_some() {
                break;
            }
            let names = self.ask_tracker(source, &typed).await;
            known.extend(names.map_err(|cause| source.unreadable(&cause))?);
        }
        spelling_among(&known, &typed).cloned().ok_or_else(|| self.unknown(&typed, &known, sources))
    }

    fn names_on(self, item: &Item) -> Vec<&String> {
        match self {
            Self::Label => item.labels.iter().collect(),
            Self::Milestone => item.milestone.iter().map(|milestone| &milestone.title).collect(),
            Self::Author => vec![&item.author],
        }
    }

    async fn ask_tracker(
        self,
        source: &TrackerSource,
        typed: &str,
    ) -> postern_tracker::Result<Vec<String>> {
        let repository = &source.repository.name;
        Ok(match self {
            Self::Label => source.tracker.labels(repository).await?,
            Self::Milestone => {
                let milestones = source.milestones().await?;
                milestones.iter().map(|milestone| milestone.title.clone()).collect()
            }
            Self::Author => Vec::from_iter(source.tracker.author(repository, typed).await?),
        })
    }

    fn unknown(self, typed: &str, known: &BTreeSet<String>, sources: &[TrackerSource]) -> Error {
        let noun = match self {
            Self::Label => "label",
            Self::Milestone => "milestone",
            Self::Author => "author",
        };
        let repositories: Vec<_> =
            sources.iter().map(|source| source.repository.name.to_string()).collect();
        let examples = known.iter().take(MAX_NAMES_IN_HINT).map(|name| format!("{name:?}"));
        let hint = match nearest(typed, known.iter().map(String::as_str)) {
            Some(name) => format!("did you mean {name:?}?"),
            None if known.is_empty() => format!("leave --{noun} out"),
            None => format!("choose one such as {}", list(examples)),
        };
        let typed = excerpt(typed, 80);
        Error::usage(format!("there is no {noun} {typed:?} in {}", repositories.join(" or ")))
            .hint(hint)
    }
}

/// The very spelling that was typed comes before any that only means the same.
fn spelling_among<'a>(known: &'a BTreeSet<String>, typed: &str) -> Option<&'a String> {
    known.get(typed).or_else(|| known.iter().find(|name| same_name(name, typed)))
}
