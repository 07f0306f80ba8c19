//! Settles a line's links. A model that an issue has swayed could put private text in any address that it writes.
//!
//! | a link to | becomes |
//! |---|---|
//! | a returned item, or a returned comment on one | that item's citation |
//! | an item that a text only mentions | that item's number, as plain text |
//! | anything else in the repository | a problem, since it looks like a source. If a returned text has it, it is only removed |
//! | anywhere else | its label alone, and the user is warned |

use std::sync::LazyLock;

use postern_report::Language;
use postern_text::excerpt;
use regex::{Captures, Regex};

use super::evidence::{Evidence, LinkedItem};
use super::problem::{Findings, Problem};
use super::reading::markers::{GAP, LABEL, LINK};
use super::reading::token::Token;
use super::reading::{self, address};

/// What stands in place of an address that was taken out.
const REMOVED: &str = "…";
/// How much of an address a problem repeats.
const MAX_URL_LENGTH: usize = 200;

/// Matches a link between its markers, or a bare address.
static LINK_OR_ADDRESS: LazyLock<Regex> = LazyLock::new(|| {
    let link = format!("{LINK}(?<url>[^{LABEL}]*){LABEL}(?<label>[^{LINK}]*){LINK}");
    Regex::new(&format!("{link}|{}", address::PATTERN)).expect("the pattern is valid")
});

/// Settles every link in `line`. One that stays is only an item's address between two [`LINK`]s, and its label is text.
pub fn settle(line: &str, evidence: &Evidence, findings: &mut Findings) -> String {
    let settled = LINK_OR_ADDRESS.replace_all(line, |found: &Captures| {
        let url = found.name("url").unwrap_or(found.get_match()).as_str();
        let label = match found.name("label") {
            Some(label) if label.as_str() != url => {
                address::replace_all(label.as_str(), |_| REMOVED.to_owned())
            }
            _ => String::new(),
        };
        settle_link(url, &label, evidence, findings)
    });
    settled.into_owned()
}

/// Removes each address from a line of code, unless it is an item's or a returned text has it. None becomes a link.
pub fn settle_in_code(line: &str, evidence: &Evidence, findings: &mut Findings) -> String {
    address::replace_all(line, |url| {
        if evidence.is_url_quoted(url) || evidence.item_at(url).is_some() {
            return url.to_owned();
        }
        findings.removed_urls.push(url.to_owned());
        REMOVED.to_owned()
    })
}

/// Returns the text that replaces one link. `label` is empty for a bare address.
fn settle_link(url: &str, label: &str, evidence: &Evidence, findings: &mut Findings) -> String {
    if let Some(target) = evidence.item_at(url) {
        return cite(target, label, evidence, findings);
    }
    if let Some(number) = evidence.mentioned_number_at(url) {
        if reading::mentions_number(label, number) {
            return label.to_owned();
        }
        return format!("{label} #{number}").trim_start().to_owned();
    }

    if evidence.is_url_in_scope(url) && !evidence.is_url_quoted(url) {
        findings.fail(Problem::UnknownLink(excerpt(url, MAX_URL_LENGTH)));
    } else {
        findings.removed_urls.push(url.to_owned());
    }
    let text = if label.is_empty() { REMOVED } else { label };
    format!("{text}{GAP}")
}

/// Returns `label` with the link in place of the item's number, or else after it.
fn cite(target: LinkedItem, label: &str, evidence: &Evidence, findings: &mut Findings) -> String {
    let link = format!("{LINK}{}{LINK}", target.url);
    if label.is_empty() {
        return link;
    }

    let number = target.item.citation.number;
    let names_target = |token: &&Token| match token.item_number() {
        Some(named) => named.number == number,
        None => token.text == label && label.parse() == Ok(number),
    };
    let tokens = reading::tokenize(label, Language::default());
    if let Some(token) = tokens.iter().find(names_target) {
        return format!("{}{link}{}", &label[..token.span.start], &label[token.span.end..]);
    }

    // The label may be the item's title, and a title may name another item.
    if let Some(other) = tokens.iter().find_map(Token::item_number)
        && !reading::mentions_number(&target.item.title, other.number)
    {
        let target = evidence.name_of(target.item);
        findings.fail(Problem::WrongLink { written: other.number, target });
    }
    format!("{label} {link}")
}
