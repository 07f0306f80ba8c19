//! Fills in the marks that a model leaves, such as `{count:pulls_merged}` and `{author:#12}`.
//!
//! What is filled in is then checked like any other text, since a model can put the wrong mark in a sentence.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use postern_text::excerpt;
use postern_tracker::State;
use regex::{Captures, Regex};

use super::evidence::{Evidence, Item};
use super::problem::{Findings, Problem};
use super::reading;

static MARK: LazyLock<Regex> = LazyLock::new(|| {
    // A name that the model has made up is caught by what follows it.
    let pattern = r"(?x)
        \{\{? \ * (?: (counts?|title|author|assignees|opened|merged|closed) \ * : ([^{}\x03\x04\x05]*) | [a-z_]+ : \#[0-9]+ ) \}\}?";
    Regex::new(pattern).expect("the pattern is valid")
});

pub fn is_mark(text: &str) -> bool {
    MARK.find(text).is_some_and(|it| it.len() == text.len())
}

/// The line with its marks filled in, and the items that they are about.
pub fn fill<'a>(
    line: &str,
    evidence: &'a Evidence,
    findings: &mut Findings,
) -> (String, Vec<&'a Item>) {
    let mut items = Vec::new();
    let filled = MARK.replace_all(line, |mark: &Captures| {
        let value = match mark.get(1).map(|name| name.as_str()) {
            None => Err("there is no such mark"),
            Some("count" | "counts") => count(&mark[2], evidence),
            Some(field) => item(&mark[2], evidence).and_then(|item| {
                items.push(item);
                fact(field, item, evidence)
                    .ok_or("the tracker returned no such value for that item")
            }),
        };
        value.map(|it| reading::plain(&it)).unwrap_or_else(|reason| {
            findings.fail(Problem::BadMark { mark: excerpt(&mark[0], 100), reason });
            String::new()
        })
    });
    (filled.into_owned(), items)
}

fn count(name: &str, evidence: &Evidence) -> Result<String, &'static str> {
    let name = name.to_lowercase();
    let words: Vec<_> = name.split_whitespace().collect();
    let named = evidence.tallies.iter().filter(|it| it.is_named(&words));
    match Vec::from_iter(named.map(|it| it.total).collect::<BTreeSet<_>>())[..] {
        [total] => Ok(total.to_string()),
        [] => Err("it names neither one of the counts nor the query of a search that was made"),
        _ => Err("it fits several counts, so it needs the period or the repository"),
    }
}

fn item<'a>(name: &str, evidence: &'a Evidence) -> Result<&'a Item, &'static str> {
    let bare = name.trim().parse().ok().map(|number| (None, number));
    let named = bare.or_else(|| reading::references(name).next());
    match named.map(|(repo, number)| evidence.numbered(repo, number)).unwrap_or_default()[..] {
        [item] => Ok(item),
        [] => Err("it names no item that the tracker returned"),
        _ => Err("that number is in more than one repository, so it needs owner/name before it"),
    }
}

fn fact(field: &str, item: &Item, evidence: &Evidence) -> Option<String> {
    let day = |time: Option<_>| time.map(|it| evidence.day(it).to_string());
    let text = match (field, item.citation.state) {
        ("title", _) => item.title.clone(),
        ("author", _) => item.author.clone(),
        ("assignees", _) => item.assignees.join(", "),
        ("opened", _) => day(item.created_at)?,
        ("merged", State::Merged) | ("closed", State::Merged | State::Closed) => {
            day(item.ended_at)?
        }
        _ => return None,
    };
    Some(text).filter(|it| !it.is_empty())
}
