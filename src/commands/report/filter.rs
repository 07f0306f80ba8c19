//! `--label`, `--milestone` and `--author`. A name that no repository has is an error, since its report would look like a
//! quiet one.

use std::collections::BTreeSet;

use postern_report::{Filter, same_name};
use postern_text::{excerpt, list, nearest};
use postern_tracker::Item;

use super::source::Source;
use crate::error::{Error, Result};

const NAMES_IN_A_HINT: usize = 12;

#[derive(clap::Args)]
#[group(id = "filter_flags")]
#[command(next_help_heading = "Narrowing")]
pub struct Args {
    /// Only items with this label. Given more than once, they must have all
    #[arg(long, value_name = "NAME")]
    label: Vec<String>,
    /// Only items in this milestone, and how far it has come
    #[arg(long, value_name = "TITLE")]
    milestone: Option<String>,
    /// Only items that this user opened. Given more than once, any of them
    #[arg(long, value_name = "NAME")]
    author: Vec<String>,
}

#[derive(Clone, Copy)]
enum Kind {
    Label,
    Milestone,
    Author,
}

impl Args {
    pub fn is_empty(&self) -> bool {
        self.label.is_empty() && self.milestone.is_none() && self.author.is_empty()
    }

    /// The filter, with each name spelt as the tracker spells it.
    pub async fn resolve(&self, sources: &[Source]) -> Result<Filter> {
        let mut filter = Filter::default();
        for label in &self.label {
            filter.labels.push(Kind::Label.resolve(label, sources).await?);
        }
        if let Some(title) = &self.milestone {
            filter.milestone = Some(Kind::Milestone.resolve(title, sources).await?);
        }
        for author in &self.author {
            filter
                .authors
                .push(Kind::Author.resolve(author.trim_start_matches('@'), sources).await?);
        }
        for names in [&mut filter.labels, &mut filter.authors] {
            names.sort();
            names.dedup();
        }
        Ok(filter)
    }
}

impl Kind {
    /// The items that have been read know most names. The tracker is asked about the others.
    async fn resolve(self, typed: &str, sources: &[Source]) -> Result<String> {
        let typed = excerpt(typed, 1000);
        let items = sources.iter().flat_map(|source| &source.items);
        let mut known: BTreeSet<_> = items.flat_map(|item| self.names_on(item)).cloned().collect();
        let find = |known: &BTreeSet<String>| {
            known.get(&typed).or(known.iter().find(|name| same_name(name, &typed))).cloned()
        };
        for source in sources {
            if find(&known).is_none() {
                known.extend(self.ask(source, &typed).await.map_err(source.failure())?);
            }
        }
        find(&known).ok_or_else(|| self.unknown(&typed, &known, sources))
    }

    fn names_on(self, item: &Item) -> Vec<&String> {
        match self {
            Self::Label => item.labels.iter().collect(),
            Self::Milestone => item.milestone.iter().map(|it| &it.title).collect(),
            Self::Author => vec![&item.author],
        }
    }

    async fn ask(self, source: &Source, typed: &str) -> postern_tracker::Result<Vec<String>> {
        let (tracker, repo) = (&source.tracker, &source.repository.name);
        Ok(match self {
            Self::Label => tracker.labels(repo).await?,
            Self::Milestone => {
                source.milestones().await?.iter().map(|it| it.title.clone()).collect()
            }
            Self::Author => Vec::from_iter(tracker.author(repo, typed).await?),
        })
    }

    fn unknown(self, typed: &str, known: &BTreeSet<String>, sources: &[Source]) -> Error {
        let noun = match self {
            Self::Label => "label",
            Self::Milestone => "milestone",
            Self::Author => "author",
        };
        let repos =
            Vec::from_iter(sources.iter().map(|it| it.repository.name.to_string())).join(" or ");
        let some = known.iter().take(NAMES_IN_A_HINT).map(|name| format!("{name:?}"));
        let hint = match nearest(typed, known.iter().map(String::as_str)) {
            Some(name) => format!("did you mean {name:?}?"),
            None if known.is_empty() => format!("leave --{noun} out"),
            None => format!("choose one such as {}", list(some)),
        };
        Error::usage(format!("there is no {noun} {:?} in {repos}", excerpt(typed, 80))).hint(hint)
    }
}
