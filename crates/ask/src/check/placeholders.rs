//! Fills in the placeholders that a model is told to write, so that it doesn't have to copy counts, names and dates.
//!
//! | placeholder | becomes |
//! |---|---|
//! | `{count:pulls_merged}` | the number of that name in `get_activity`'s `counts` or `risks_by_sign` |
//! | `{count:pulls_merged 2026-07 acme/shop}` | the same, for one of several periods or repositories |
//! | `{count:is:issue is:open label:bug}` | the total of the search that the model made with that query |
//! | `{title:#12}`, `{author:#12}`, `{assignees:#12}` | that field of the item |
//! | `{opened:#12}`, `{merged:#12}`, `{closed:#12}` | the day on which that happened, as in `2026-07-14` |
//!
//! What is filled in is then checked like any other text, since a model can put the wrong placeholder in a sentence, as
//! in "{count:pending} pull requests were merged".

use std::collections::BTreeSet;
use std::sync::LazyLock;

use postern_text::excerpt;
use postern_tracker::State;
use regex::{Captures, Regex};

use super::evidence::{Evidence, Item};
use super::problem::{Findings, Problem};
use super::reading;
use super::reading::token::ItemNumber;

/// How much of a placeholder a problem repeats.
const MAX_PLACEHOLDER_LENGTH: usize = 100;

/// Matches a placeholder, in single or double braces.
static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?x)
        \{\{? \ *
        (?: (?<name>counts?|title|author|assignees|opened|merged|closed) \ * : (?<argument>[^{}\x03\x04\x05]*)
            # A name that the model has made up is known by the item that follows it.
          | [a-z_]+ : \#[0-9]+ )
        \}\}?";
    Regex::new(pattern).expect("the pattern is valid")
});

/// Why a placeholder can't be filled in, in words for the model.
type Reason = &'static str;

pub struct FilledLine<'a> {
    pub text: String,
    /// The items that the placeholders were about.
    pub items: Vec<&'a Item>,
}

/// Returns whether the whole of `text` is one placeholder.
pub fn is_placeholder(text: &str) -> bool {
    PLACEHOLDER.find(text).is_some_and(|found| found.len() == text.len())
}

/// Fills in every placeholder of `line`. One that can't be is reported, and left out.
pub fn fill<'a>(line: &str, evidence: &'a Evidence, findings: &mut Findings) -> FilledLine<'a> {
    let mut items = Vec::new();
    let text = PLACEHOLDER.replace_all(line, |found: &Captures| {
        match value_of(found, evidence, &mut items) {
            Ok(value) => reading::plain_line(&value),
            Err(reason) => {
                let placeholder = excerpt(&found[0], MAX_PLACEHOLDER_LENGTH);
                findings.fail(Problem::BadPlaceholder { placeholder, reason });
                String::new()
            }
        }
    });
    FilledLine { text: text.into_owned(), items }
}

/// Returns the value of one placeholder, and adds any item that it is about to `items`.
fn value_of<'a>(
    placeholder: &Captures,
    evidence: &'a Evidence,
    items: &mut Vec<&'a Item>,
) -> Result<String, Reason> {
    let name = placeholder.name("name").ok_or("there is no such mark")?.as_str();
    let argument = &placeholder["argument"];
    if matches!(name, "count" | "counts") {
        return Ok(find_count(argument, evidence)?.to_string());
    }
    let item = find_item(argument, evidence)?;
    items.push(item);
    match field_of(item, name, evidence) {
        Some(value) if !value.is_empty() => Ok(value),
        _ => Err("the tracker returned no such value for that item"),
    }
}

fn find_count(argument: &str, evidence: &Evidence) -> Result<u64, Reason> {
    let argument = argument.to_lowercase();
    let words: Vec<&str> = argument.split_whitespace().collect();
    let named = evidence.tallies.iter().filter(|tally| tally.is_named_by(&words));
    let distinct_totals: BTreeSet<u64> = named.map(|tally| tally.total).collect();
    if distinct_totals.len() > 1 {
        return Err("it fits several counts, so it needs the period or the repository");
    }
    let total = distinct_totals.first().copied();
    total.ok_or("it names neither one of the counts nor the query of a search that was made")
}

fn find_item<'a>(argument: &str, evidence: &'a Evidence) -> Result<&'a Item, Reason> {
    const NO_ITEM: Reason = "it names no item that the tracker returned";
    let wanted = match argument.trim().parse() {
        Ok(number) => ItemNumber { repo: None, number },
        Err(_) => *reading::item_numbers(argument).first().ok_or(NO_ITEM)?,
    };
    match evidence.items_numbered(wanted)[..] {
        [item] => Ok(item),
        [] => Err(NO_ITEM),
        _ => Err("that number is in more than one repository, so it needs owner/name before it"),
    }
}

fn field_of(item: &Item, field: &str, evidence: &Evidence) -> Option<String> {
    let time = match field {
        "title" => return Some(item.title.clone()),
        "author" => return Some(item.author.clone()),
        "assignees" => return Some(item.assignees.join(", ")),
        "opened" => item.created_at?,
        "merged" if item.state() == State::Merged => item.ended_at?,
        "closed" if item.state() != State::Open => item.ended_at?,
        _ => return None,
    };
    Some(evidence.day_of(time).to_string())
}
