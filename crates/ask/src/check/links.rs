//! Settles a line's links. One to a returned item stays, as that item's citation, and every other goes.

use std::sync::LazyLock;

use postern_report::Language;
use postern_text::excerpt;
use regex::{Captures, Regex};

use super::evidence::{Evidence, Item};
use super::problem::{Findings, Problem};
use super::reading::token::{GAP, Kind, LINK, Reference};
use super::reading::{self, address};

static LINKED: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = format!(r"\x03(?<url>[^\x04]*)\x04(?<label>[^\x03]*)\x03|{}", address::PATTERN);
    Regex::new(&pattern).expect("the pattern is valid")
});

/// In the result, a link is only an item's address between two [`LINK`]s. Its label has become plain text.
pub fn resolve(line: &str, evidence: &Evidence, findings: &mut Findings) -> String {
    let settle = |found: &Captures| {
        let url = found.name("url").unwrap_or(found.get_match()).as_str();
        let label = found.name("label").map(|it| it.as_str()).filter(|it| *it != url);
        let label = address::replace(label.unwrap_or_default(), |_| "…".to_owned());
        if let Some((item, target)) = evidence.at(url) {
            return cite(item, target, &label, evidence, findings);
        }
        if let Some(number) = evidence.heard_of_at(url) {
            let is_named = reading::references(&label).any(|it| it.1 == number);
            return if is_named {
                label
            } else {
                format!("{label} #{number}").trim_start().to_owned()
            };
        }
        match evidence.covers(url) && !evidence.quotes(url) {
            true => findings.fail(Problem::UnknownLink(excerpt(url, 200))),
            false => findings.removed.push(url.to_owned()),
        }
        format!("{}{GAP}", if label.is_empty() { "…" } else { &label })
    };
    LINKED.replace_all(line, settle).into_owned()
}

/// The label, with the link in place of the item's number, or else after it.
fn cite(
    item: &Item,
    target: &str,
    label: &str,
    evidence: &Evidence,
    findings: &mut Findings,
) -> String {
    let (link, own) = (format!("{LINK}{target}{LINK}"), item.citation.number);
    let naming = reading::tokens(label, Language::default()).into_iter().find(|it| match it.kind {
        Kind::Item(Reference::Number { number, .. }) => number == own,
        _ => it.text.parse() == Ok(own) && it.text == label,
    });
    if let Some(token) = naming {
        return format!("{}{link}{}", &label[..token.span.start], &label[token.span.end..]);
    }
    let is_in_title = |number| reading::references(&item.title).any(|it| it.1 == number);
    if let Some((_, written)) = reading::references(label).next().filter(|it| !is_in_title(it.1)) {
        findings.fail(Problem::WrongLink { written, target: evidence.name(item) });
    }
    if label.is_empty() { link } else { format!("{label} {link}") }
}

/// A line of code keeps an address only if the tracker's text has it, since the model could put anything in one.
pub fn in_code(line: &str, evidence: &Evidence, findings: &mut Findings) -> String {
    address::replace(line, |url| {
        if evidence.quotes(url) || evidence.at(url).is_some() {
            return url.to_owned();
        }
        findings.removed.push(url.to_owned());
        "…".to_owned()
    })
}
