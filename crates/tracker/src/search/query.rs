//! A caller's query, in GitHub's syntax, checked so that it can't leave one repository.
//!
//! The text is never sent as it came. It is taken apart and written again from known qualifiers and quoted words,
//! so the tracker can't read it differently than Postern did.

use std::cmp::Ordering;
use std::fmt;
use std::str::FromStr;

use postern_text::{excerpt, visible};

use crate::{Error, Item, Kind, Result};

const SCOPES: [&str; 4] = ["repo", "org", "user", "owner"];
const OPERATORS: [&str; 3] = ["AND", "OR", "NOT"];
const QUALIFIERS: &str = "archived assignee author base closed commenter comments created draft has head \
    in interactions involves is label language linked mentions merged milestone no project reactions reason \
    review review-requested reviewed-by state status team team-review-requested type updated \
    user-review-requested";
/// What `is:` can say besides the kind. GitHub passes over any other value in silence.
const QUALITIES: &str = "archived blocked blocking closed draft locked merged open private public queued unlocked unmerged";
/// GitHub's limit on a query's words.
const MAX_TEXT: usize = 256;
const MAX_QUERY: usize = 2000;

#[derive(Debug)]
pub struct Query {
    pub(super) kinds: Vec<Kind>,
    pub(super) terms: Vec<Term>,
    pub(super) sort: Sort,
}

#[derive(Debug)]
pub(super) struct Term {
    pub negated: bool,
    /// The qualifier, or nothing for a word or a phrase.
    pub key: Option<&'static str>,
    /// Without quotes. Only `label:a,b` has several, and means any of them.
    pub values: Vec<String>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Sort {
    pub by: &'static str,
    pub ascending: bool,
}

impl Sort {
    pub fn compare(self, a: &Item, b: &Item) -> Ordering {
        let order = match self.by {
            "updated" => a.updated_at.cmp(&b.updated_at),
            "comments" => a.comment_count.cmp(&b.comment_count),
            _ => a.created_at.cmp(&b.created_at),
        }
        .then(a.number.cmp(&b.number));
        if self.ascending { order } else { order.reverse() }
    }
}

pub(super) fn refuse<T>(part: &str, why: &str) -> Result<T> {
    Err(Error::Query(format!("{:?} {why}", excerpt(part, 60))))
}

impl FromStr for Query {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let text = visible(text);
        if text.len() > MAX_QUERY {
            return refuse(&text, "is too long for a query");
        }
        if text.contains('\\') || text.matches('"').count() % 2 == 1 {
            return refuse(&text, "has a backslash or an unclosed quote");
        }
        let mut query = Self {
            kinds: vec![Kind::Issue, Kind::PullRequest],
            terms: Vec::new(),
            sort: Sort { by: "created", ascending: false },
        };
        for token in split_unquoted(&text, char::is_whitespace) {
            check_scope(token)?;
            query.add(token)?;
        }
        if query.words().map(|word| word.chars().count() + 1).sum::<usize>() > MAX_TEXT + 1 {
            return refuse(&text, &format!("has over {MAX_TEXT} characters of words"));
        }
        Ok(query)
    }
}

impl Query {
    pub(super) fn words(&self) -> impl Iterator<Item = &str> {
        self.terms.iter().filter(|term| term.key.is_none()).map(|term| &*term.values[0])
    }

    /// False if `item` is blocked and the query asks for those that aren't, or the other way round.
    pub(super) fn agrees_on_blockers(&self, item: &Item) -> bool {
        let mut terms =
            self.terms.iter().filter(|it| it.key == Some("is") && it.values == ["blocked"]);
        terms.all(|term| term.negated == (item.open_blockers == 0))
    }

    fn add(&mut self, token: &str) -> Result<()> {
        let bare = token.strip_prefix('-').unwrap_or(token);
        let negated = bare.len() < token.len();
        let Some((key, value)) = as_qualifier(bare) else {
            let word = token.replace('"', "");
            if !word.trim().is_empty() {
                self.terms.push(Term { negated: false, key: None, values: vec![word] });
            }
            return Ok(());
        };
        let (key, plain) = (key.to_lowercase(), value.replace('"', "").to_lowercase());
        let mut only = |kind| self.kinds.retain(|it| (*it == kind) != negated);
        match (&*key, &*plain) {
            (_, "") => return refuse(token, "has no value"),
            ("is" | "type", "issue" | "pr" | "pull-request") => {
                only(if plain == "issue" { Kind::Issue } else { Kind::PullRequest });
                return Ok(());
            }
            ("is", "merged" | "unmerged" | "draft") | ("merged" | "review", _) if !negated => {
                only(Kind::PullRequest);
            }
            ("is", quality) if !QUALITIES.split(' ').any(|known| known == quality) => {
                let known = QUALITIES.replace(' ', ", ");
                return refuse(token, &format!("is not known: is: takes issue, pr, {known}"));
            }
            ("sort", order) => {
                let (by, direction) = order.split_once('-').unwrap_or((order, "desc"));
                let by = ["created", "updated", "comments"].into_iter().find(|it| *it == by);
                let (Some(by), "asc" | "desc") = (by, direction) else {
                    return refuse(
                        token,
                        "is no order: use created, updated or comments, with -asc or -desc",
                    );
                };
                self.sort = Sort { by, ascending: direction == "asc" };
                return Ok(());
            }
            _ => {}
        }
        let Some(key) = QUALIFIERS.split(' ').find(|known| *known == key) else {
            return refuse(
                token,
                "is not a known qualifier; put it in quotes to search for the text",
            );
        };
        let values = match key {
            "is" | "state" | "no" | "in" => vec![plain],
            _ => {
                let parts = split_unquoted(value, |it| it == ',' && key == "label");
                parts.map(|part| part.replace('"', "")).collect()
            }
        };
        if values.is_empty() {
            return refuse(token, "has no value");
        }
        self.terms.push(Term { negated, key: Some(key), values });
        Ok(())
    }
}

/// Splits `key:value`, but not `std::mem`, a URL, or a word that ends in a colon.
fn as_qualifier(token: &str) -> Option<(&str, &str)> {
    token.split_once(':').filter(|(key, value)| {
        !key.is_empty()
            && key.bytes().all(|byte| byte.is_ascii_alphabetic() || byte == b'-')
            && !value.is_empty()
            && !value.starts_with([':', '/'])
    })
}

fn check_scope(token: &str) -> Result<()> {
    let lower = token.to_lowercase();
    // Even inside quotes, in case a tracker reads those differently.
    let names_scope = lower.match_indices(':').any(|(colon, _)| {
        let key = lower[..colon].rsplit(|it: char| !it.is_alphanumeric()).next().unwrap_or("");
        SCOPES.contains(&key) && !lower[colon + 1..].starts_with([' ', ':'])
    });
    if names_scope {
        return refuse(token, "would change which repository is searched");
    }
    if OPERATORS.contains(&token) || token.split('"').step_by(2).any(|it| it.contains(['(', ')'])) {
        return refuse(token, "could widen the search: AND, OR, NOT and parentheses need quotes");
    }
    Ok(())
}

fn split_unquoted(text: &str, at: impl Fn(char) -> bool) -> impl Iterator<Item = &str> {
    let mut quoted = false;
    let boundary = move |character| {
        quoted ^= character == '"';
        !quoted && at(character)
    };
    text.split(boundary).filter(|part| !part.is_empty())
}

/// The term in GitHub's syntax.
impl fmt::Display for Term {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let punctuation = match self.key {
            None => "-_.",
            Some("label") => "-_./",
            Some(_) => "-_./@*<>=:+,[]",
        };
        let write = |value: &String| {
            let plain = value.chars().all(|it| it.is_alphanumeric() || punctuation.contains(it))
                && !value.starts_with('-')
                && !OPERATORS.contains(&&*value.to_uppercase());
            if plain { value.clone() } else { format!("\"{}\"", excerpt(value, MAX_QUERY)) }
        };
        if let Some(key) = self.key {
            write!(formatter, "{}{key}:", if self.negated { "-" } else { "" })?;
        }
        formatter.write_str(&self.values.iter().map(write).collect::<Vec<_>>().join(","))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rewritten(text: &str) -> String {
        let terms = text.parse::<Query>().unwrap().terms;
        terms.iter().map(Term::to_string).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn nothing_that_could_change_the_scope_is_accepted() {
        for text in [
            "repo:a/b",
            "ORG:a",
            "-user:a",
            "owner:a",
            "repo: a/b",
            "x\nrepo:a/b",
            "x\u{a0}org:a",
            "re\u{200b}po:a/b",
            "label:x,repo:a/b",
            "\"repo:a/b\"",
            "repo:\"a/b\"",
            "x OR y",
            "NOT x",
            "x AND y",
            "(x)",
            "label:(x",
            "\"x",
            "\"x\\\" y\"",
        ] {
            assert!(matches!(text.parse::<Query>(), Err(Error::Query(_))), "{text}");
        }
    }

    #[test]
    fn qualifiers_keep_their_meaning() {
        let text = r#"-label:"needs info",bug merged:2026-01-01..* author:app/x comments:>5"#;
        assert_eq!(rewritten(text), text);
        assert_eq!(rewritten("IS:Open"), "is:open");
    }

    #[test]
    fn words_that_look_like_syntax_are_quoted() {
        assert_eq!(
            rewritten(r#"crash or std::mem "f() OR user: x" a||b --force"#),
            r#"crash "or" "std::mem" "f() OR user: x" "a||b" "--force""#
        );
    }

    #[test]
    fn only_the_kinds_that_can_match_are_searched() {
        let kinds = |text: &str| text.parse::<Query>().unwrap().kinds;
        assert_eq!(kinds("is:open"), [Kind::Issue, Kind::PullRequest]);
        assert_eq!(kinds("-is:pr"), [Kind::Issue]);
        assert_eq!(kinds("is:merged"), [Kind::PullRequest]);
        assert_eq!(kinds("is:issue type:pr"), []);
    }

    #[test]
    fn a_mistyped_qualifier_is_not_searched_for_as_text() {
        let error = "lable:bug".parse::<Query>().unwrap_err().to_string();
        assert!(error.contains("\"lable:bug\" is not a known qualifier"), "{error}");
        let error = "is:stuck".parse::<Query>().unwrap_err().to_string();
        assert!(error.contains("\"is:stuck\" is not known"), "{error}");
    }
}
