//! GitHub's qualifiers on Gitea, which has no search syntax.
//!
//! Gitea's parameters only narrow what is read, since it answers one that it doesn't understand, such as an
//! unknown label, with everything. Each qualifier is then applied here. One that can't be is refused, not ignored.

use std::convert::identity;
use std::ops::{ControlFlow, Range};

use jiff::civil::Date;
use jiff::tz::Offset;
use jiff::{SignedDuration, Timestamp};

use super::Lane;
use super::query::{Query, Term, refuse};
use crate::http::Reuse;
use crate::{Error, Item, Kind, RepoName, Result, State, Tracker, wire};

const MAX_READ: usize = 2000;

type Test<'a> = Box<dyn Fn(&Item) -> bool + Send + Sync + 'a>;

impl Tracker {
    pub(super) async fn search_gitea(
        &self,
        repo: &RepoName,
        query: &Query,
        kind: Kind,
        offset: usize,
    ) -> Result<Lane> {
        let tests: Vec<_> = query.terms.iter().map(|it| test(it, query)).collect::<Result<_>>()?;
        let narrowing = narrowing(query, kind);
        let narrowing: Vec<_> = narrowing.iter().map(|(name, value)| (*name, &**value)).collect();
        // Gitea reads several words as one phrase, so each is asked for on its own.
        let words: Vec<_> = query.words().collect();
        let (mut items, mut whole) =
            self.list_gitea(repo, &narrowing, words.first().unwrap_or(&"")).await?;
        items.retain(|item| item.kind == kind && tests.iter().all(|test| test(item)));
        for word in words.iter().skip(1) {
            if items.is_empty() {
                break;
            }
            let (others, all) = self.list_gitea(repo, &narrowing, word).await?;
            items.retain(|item| others.iter().any(|other| other.number == item.number));
            whole &= all;
        }
        items.sort_by(|a, b| query.sort.compare(a, b));
        items.dedup_by_key(|item| item.number);
        Ok(Lane {
            total: items.len(),
            reachable: items.len(),
            rows: items.into_iter().skip(offset).map(Some).collect(),
            partial: (!whole).then_some("only the first 2,000 items of each kind were searched"),
        })
    }

    /// The first items of a list, and whether those are all.
    async fn list_gitea(
        &self,
        repo: &RepoName,
        narrowing: &[(&str, &str)],
        word: &str,
    ) -> Result<(Vec<Item>, bool)> {
        let url = self
            .http
            .list_url(&format!("repos/{repo}/issues"), &[narrowing, &[("q", word)]].concat());
        let mut items = Vec::new();
        let keep = |page: Vec<wire::Issue>| {
            items.extend(page.into_iter().map(Item::from));
            if items.len() < MAX_READ { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        };
        let whole = match self.http.walk(url, Reuse::Recent, identity, keep).await {
            // There is no such author, or the repository has this kind turned off.
            Err(Error::NotFound(_)) if items.is_empty() => true,
            whole => whole?,
        };
        Ok((items, whole))
    }
}

fn narrowing(query: &Query, kind: Kind) -> Vec<(&'static str, String)> {
    let mut state = "all";
    let mut parameters = Vec::new();
    for term in query.terms.iter().filter(|term| !term.negated) {
        let [value] = &term.values[..] else { continue };
        match (term.key, &**value) {
            (Some("is" | "state"), "open") => state = "open",
            (Some("is" | "state"), "closed" | "merged") => state = "closed",
            (Some("label"), name) if !name.contains(',') => {
                parameters.push(("labels", name.into()))
            }
            (Some("author"), name) => parameters.push(("created_by", name.into())),
            // Whatever happened to an item then also updated it.
            (Some("created" | "updated" | "closed" | "merged"), dates) => {
                let start = span(dates).map(|it| it.start).filter(|it| *it > Timestamp::UNIX_EPOCH);
                parameters.extend(start.map(|start| ("since", start.to_string())));
            }
            _ => {}
        }
    }

    parameters.push(("state", state.into()));
    parameters.push(("type", if kind == Kind::Issue { "issues" } else { "pulls" }.into()));
    parameters
}

fn test<'a>(term: &'a Term, query: &'a Query) -> Result<Test<'a>> {
    let is = |name: &String| term.values.iter().any(|it| it.to_lowercase() == name.to_lowercase());
    let dated = |date: fn(&Item) -> Option<Timestamp>| match span(&term.values[0]) {
        Some(span) => Ok(Box::new(move |it: &Item| date(it).is_some_and(|at| span.contains(&at)))),
        None => refuse(&term.to_string(), "needs a date such as 2026-07-01, >=DATE or DATE..DATE"),
    };
    let test: Test = match (term.key.unwrap_or_default(), &*term.values[0]) {
        // Gitea's own index matches the words, in titles, bodies and comments.
        ("", _) => Box::new(|_| true),
        ("in", "title") => Box::new(|it| {
            query.words().all(|word| it.title.to_lowercase().contains(&word.to_lowercase()))
        }),
        ("is" | "state", "open") => Box::new(|it| it.state == State::Open),
        ("is" | "state", "closed") => Box::new(|it| it.state != State::Open),
        ("is", "merged") => Box::new(|it| it.state == State::Merged),
        ("is", "unmerged") => Box::new(|it| it.state != State::Merged),
        ("is", "draft") | ("draft", "true") => Box::new(|it| it.draft),
        ("draft", "false") => Box::new(|it| !it.draft),
        ("no", "label") => Box::new(|it| it.labels.is_empty()),
        ("no", "assignee") => Box::new(|it| it.assignees.is_empty()),
        ("no", "milestone") => Box::new(|it| it.milestone.is_none()),
        ("assignee", "*") => Box::new(|it| !it.assignees.is_empty()),
        ("label", _) => Box::new(move |it| it.labels.iter().any(is)),
        ("author", name) if name != "@me" => Box::new(move |it| is(&it.author)),
        ("assignee", name) if name != "@me" => Box::new(move |it| it.assignees.iter().any(is)),
        ("milestone", _) => Box::new(move |it| it.milestone.iter().any(|its| is(&its.title))),
        ("created", _) => dated(|it| Some(it.created_at))?,
        ("updated", _) => dated(|it| Some(it.updated_at))?,
        ("closed", _) => dated(|it| it.closed_at)?,
        ("merged", _) => dated(|it| it.merged_at)?,
        _ => return refuse(&term.to_string(), "is not available on Gitea"),
    };
    Ok(Box::new(move |item| test(item) != term.negated))
}

/// The instants that a date qualifier admits. A bare date stands for its whole day, in UTC.
fn span(text: &str) -> Option<Range<Timestamp>> {
    let one = |text: &str| {
        let (start, length) = match text {
            "*" => return Some(Timestamp::MIN..Timestamp::MAX),
            _ if text.contains('T') => (text.parse().ok()?, SignedDuration::from_secs(1)),
            _ => {
                let midnight = text.parse::<Date>().ok()?.into();
                (Offset::UTC.to_timestamp(midnight).ok()?, SignedDuration::from_hours(24))
            }
        };
        Some(start..Timestamp::checked_add(start, length).ok()?)
    };
    if let Some((low, high)) = text.split_once("..") {
        return Some(one(low)?.start..one(high)?.end);
    }
    let date = text.trim_start_matches(['<', '>', '=']);
    let day = one(date)?;
    match &text[..text.len() - date.len()] {
        "" => Some(day),
        ">=" => Some(day.start..Timestamp::MAX),
        ">" => Some(day.end..Timestamp::MAX),
        "<=" => Some(Timestamp::MIN..day.end),
        "<" => Some(Timestamp::MIN..day.start),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn matches(text: &str) -> Result<bool> {
        let item = Item {
            title: "Refund twice".into(),
            labels: vec!["Needs Info".into()],
            created_at: "2026-07-15T23:59:59Z".parse().unwrap(),
            ..Item::default()
        };
        let query: Query = text.parse()?;
        query.terms.iter().try_fold(true, |all, term| Ok(test(term, &query)?(&item) && all))
    }

    #[test]
    fn qualifiers_mean_what_they_do_on_github() {
        for text in [
            "is:open no:assignee -label:bug",
            "label:bug,\"needs info\"",
            "REFUND in:title",
            "created:2026-07-15 created:2026-07-01..2026-07-15 created:<=2026-07-15",
            "created:>2026-07-14 created:2026-07-16T08:59:59+09:00..*",
        ] {
            assert!(matches(text).unwrap(), "{text}");
        }
        for text in
            ["label:bug", "is:closed", "created:>2026-07-15", "created:<2026-07-15", "closed:*"]
        {
            assert!(!matches(text).unwrap(), "{text}");
        }
    }

    #[test]
    fn a_qualifier_that_cannot_be_applied_is_refused() {
        for text in ["review:approved", "author:@me", "is:locked", "created:yesterday"] {
            assert!(matches!(matches(text), Err(Error::Query(_))), "{text}");
        }
    }
}
