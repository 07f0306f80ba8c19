//! GitHub's qualifiers, applied to items that have already been read. One that can't be applied is refused, not ignored.

use std::ops::Range;

use jiff::Timestamp;

use super::dates::parse_date_range;
use super::query::{Query, refusal};
use super::term::{Qualifier, Term};
use crate::{Item, Result, State};

/// What a query's qualifiers ask of an item.
pub struct Conditions {
    required: Vec<Condition>,
    excluded: Vec<Condition>,
}

/// The words and names in a condition are in lower case.
enum Condition {
    TitleHasAll(Vec<String>),
    InState(State),
    NotInState(State),
    Draft,
    NotDraft,
    NoLabel,
    NoAssignee,
    NoMilestone,
    AnyAssignee,
    Label(Vec<String>),
    Author(Vec<String>),
    Assignee(Vec<String>),
    Milestone(Vec<String>),
    Created(Range<Timestamp>),
    Updated(Range<Timestamp>),
    Closed(Range<Timestamp>),
    Merged(Range<Timestamp>),
}

impl Conditions {
    pub fn of(query: &Query) -> Result<Self> {
        let mut conditions = Self { required: Vec::new(), excluded: Vec::new() };
        for term in &query.terms {
            // Gitea's own index matches the words.
            let Term::Qualifier(qualifier) = term else { continue };
            let condition = Condition::of(qualifier, query)?;
            if qualifier.is_negated {
                conditions.excluded.push(condition);
            } else {
                conditions.required.push(condition);
            }
        }
        Ok(conditions)
    }

    pub fn are_met_by(&self, item: &Item) -> bool {
        self.required.iter().all(|condition| condition.holds_for(item))
            && !self.excluded.iter().any(|condition| condition.holds_for(item))
    }
}

impl Condition {
    fn of(qualifier: &Qualifier, query: &Query) -> Result<Self> {
        let value = qualifier.values[0].as_str();
        let names = qualifier.values.iter().map(|name| name.to_lowercase()).collect();
        let condition = match (qualifier.key, value) {
            ("in", "title") => Self::TitleHasAll(query.words().map(str::to_lowercase).collect()),
            ("is" | "state", "open") => Self::InState(State::Open),
            ("is" | "state", "closed") => Self::NotInState(State::Open),
            ("is", "merged") => Self::InState(State::Merged),
            ("is", "unmerged") => Self::NotInState(State::Merged),
            ("is", "draft") | ("draft", "true") => Self::Draft,
            ("draft", "false") => Self::NotDraft,
            ("no", "label") => Self::NoLabel,
            ("no", "assignee") => Self::NoAssignee,
            ("no", "milestone") => Self::NoMilestone,
            ("assignee", "*") => Self::AnyAssignee,
            ("label", _) => Self::Label(names),
            ("author", _) if value != "@me" => Self::Author(names),
            ("assignee", _) if value != "@me" => Self::Assignee(names),
            ("milestone", _) => Self::Milestone(names),
            ("created", _) => Self::Created(date_range(qualifier)?),
            ("updated", _) => Self::Updated(date_range(qualifier)?),
            ("closed", _) => Self::Closed(date_range(qualifier)?),
            ("merged", _) => Self::Merged(date_range(qualifier)?),
            _ => return Err(refusal(&qualifier.to_string(), "is not available on Gitea")),
        };
        Ok(condition)
    }

    fn holds_for(&self, item: &Item) -> bool {
        match self {
            Self::TitleHasAll(words) => {
                let title = item.title.to_lowercase();
                words.iter().all(|word| title.contains(word))
            }
            Self::InState(state) => item.state == *state,
            Self::NotInState(state) => item.state != *state,
            Self::Draft => item.draft,
            Self::NotDraft => !item.draft,
            Self::NoLabel => item.labels.is_empty(),
            Self::NoAssignee => item.assignees.is_empty(),
            Self::NoMilestone => item.milestone.is_none(),
            Self::AnyAssignee => !item.assignees.is_empty(),
            Self::Label(names) => item.labels.iter().any(|label| is_among(label, names)),
            Self::Author(names) => is_among(&item.author, names),
            Self::Assignee(names) => item.assignees.iter().any(|user| is_among(user, names)),
            Self::Milestone(titles) => {
                item.milestone.as_ref().is_some_and(|milestone| is_among(&milestone.title, titles))
            }
            Self::Created(range) => range.contains(&item.created_at),
            Self::Updated(range) => range.contains(&item.updated_at),
            Self::Closed(range) => item.closed_at.is_some_and(|at| range.contains(&at)),
            Self::Merged(range) => item.merged_at.is_some_and(|at| range.contains(&at)),
        }
    }
}

fn is_among(name: &str, lowercase_names: &[String]) -> bool {
    lowercase_names.contains(&name.to_lowercase())
}

fn date_range(qualifier: &Qualifier) -> Result<Range<Timestamp>> {
    parse_date_range(&qualifier.values[0]).ok_or_else(|| {
        refusal(&qualifier.to_string(), "needs a date such as 2026-07-01, >=DATE or DATE..DATE")
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Error;

    fn matches(query: &str) -> Result<bool> {
        let item = Item {
            title: "Refund twice".into(),
            labels: vec!["Needs Info".into()],
            created_at: "2026-07-15T23:59:59Z".parse().unwrap(),
            ..Item::default()
        };
        let conditions = Conditions::of(&query.parse()?)?;
        Ok(conditions.are_met_by(&item))
    }

    #[test]
    fn an_item_matches_the_qualifiers_that_it_would_on_github() {
        for query in [
            "is:open",
            "no:assignee",
            "-label:bug",
            "label:bug,\"needs info\"",
            "REFUND in:title",
            "created:2026-07-15",
            "created:2026-07-01..2026-07-15",
            "created:<=2026-07-15",
            "created:>2026-07-14",
            "created:2026-07-16T08:59:59+09:00..*",
        ] {
            assert!(matches(query).unwrap(), "{query}");
        }
    }

    #[test]
    fn an_item_fails_the_qualifiers_that_it_would_on_github() {
        for query in [
            "label:bug",
            "is:closed",
            "-is:open",
            "is:open label:bug",
            "created:>2026-07-15",
            "created:<2026-07-15",
            "closed:*",
        ] {
            assert!(!matches(query).unwrap(), "{query}");
        }
    }

    #[test]
    fn a_qualifier_that_cannot_be_applied_is_refused() {
        for query in ["review:approved", "author:@me", "is:locked", "created:yesterday"] {
            assert!(matches!(matches(query), Err(Error::Query(_))), "{query}");
        }
    }
}
