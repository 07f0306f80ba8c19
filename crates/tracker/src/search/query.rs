//! A caller's query, in GitHub's syntax, checked so that it can't leave one repository.
//!
//! The text is never sent as it came. It is taken apart and written again from known qualifiers and quoted words,
//! so the tracker can't read it differently than Postern did.

use std::str::FromStr;

use postern_text::{excerpt, visible};

use super::sort::Sort;
use super::term::{OPERATORS, Qualifier, Term};
use crate::{Error, Item, Kind, Result};

/// The qualifiers that choose which repositories are searched.
const SCOPE_KEYS: [&str; 4] = ["repo", "org", "user", "owner"];
const KNOWN_KEYS: &str = "archived assignee author base closed commenter comments created draft has head \
    in interactions involves is label language linked mentions merged milestone no project reactions reason \
    review review-requested reviewed-by state status team team-review-requested type updated \
    user-review-requested";
/// What `is:` can say besides the kind. GitHub passes over any other value in silence.
const KNOWN_VALUES_OF_IS: &str = "archived blocked blocking closed draft locked merged open private public queued unlocked unmerged";
/// GitHub's limit on the characters of a query, its qualifiers aside.
const MAX_WORDS_LENGTH: usize = 256;
const MAX_QUERY_BYTES: usize = 2000;

#[derive(Debug)]
pub struct Query {
    /// The kinds of item that can match.
    pub(super) kinds: Vec<Kind>,
    pub(super) terms: Vec<Term>,
    pub(super) sort: Sort,
}

/// Returns the error that says `why` a `part` of a query is refused.
pub(super) fn refusal(part: &str, why: &str) -> Error {
    Error::Query(format!("{:?} {why}", excerpt(part, 60)))
}

impl FromStr for Query {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let text = visible(text);
        if text.len() > MAX_QUERY_BYTES {
            return Err(refusal(&text, "is too long for a query"));
        }
        let has_unclosed_quote = text.matches('"').count() % 2 == 1;
        if text.contains('\\') || has_unclosed_quote {
            return Err(refusal(&text, "has a backslash or an unclosed quote"));
        }

        let mut query = Self {
            kinds: vec![Kind::Issue, Kind::PullRequest],
            terms: Vec::new(),
            sort: Sort::default(),
        };
        for token in split_outside_quotes(&text, char::is_whitespace) {
            check_stays_in_scope(token)?;
            query.add_token(token)?;
        }

        let words: Vec<&str> = query.words().collect();
        if words.join(" ").chars().count() > MAX_WORDS_LENGTH {
            return Err(refusal(
                &text,
                &format!("has over {MAX_WORDS_LENGTH} characters of words"),
            ));
        }
        Ok(query)
    }
}

impl Query {
    /// Returns the words and phrases to look for.
    pub(super) fn words(&self) -> impl Iterator<Item = &str> {
        self.terms.iter().filter_map(|term| match term {
            Term::Text(text) => Some(text.as_str()),
            Term::Qualifier(_) => None,
        })
    }

    /// Whether `item` is blocked and the query asks for those that aren't, or the other way round.
    pub(super) fn is_contradicted_by_blockers_of(&self, item: &Item) -> bool {
        let is_blocked = item.open_blockers > 0;
        self.terms.iter().any(|term| match term {
            Term::Qualifier(Qualifier { key: "is", values, is_negated })
                if values == &["blocked"] =>
            {
                let wants_blocked = !is_negated;
                wants_blocked != is_blocked
            }
            _ => false,
        })
    }

    fn add_token(&mut self, token: &str) -> Result<()> {
        let unsigned = token.strip_prefix('-').unwrap_or(token);
        if let Some((key, value)) = split_qualifier(unsigned) {
            return self.add_qualifier(token, &key.to_lowercase(), value);
        }
        let text = without_quotes(token);
        if !text.trim().is_empty() {
            self.terms.push(Term::Text(text));
        }
        Ok(())
    }

    /// Adds `token`, which has been split into `key` and `value`.
    fn add_qualifier(&mut self, token: &str, key: &str, value: &str) -> Result<()> {
        let is_negated = token.starts_with('-');
        let keyword = without_quotes(value).to_lowercase();
        if keyword.is_empty() {
            return Err(refusal(token, "has no value"));
        }

        // The kind and the order are no terms, since each request says them in its own way.
        if let Some(named) = kind_named(key, &keyword) {
            if is_negated {
                self.kinds.retain(|kind| *kind != named);
            } else {
                self.kinds.retain(|kind| *kind == named);
            }
            return Ok(());
        }
        if key == "sort" {
            let why = "is no order: use created, updated or comments, with -asc or -desc";
            self.sort = Sort::parse(&keyword).ok_or_else(|| refusal(token, why))?;
            return Ok(());
        }

        let Some(key) = KNOWN_KEYS.split(' ').find(|known| *known == key) else {
            let why = "is not a known qualifier; put it in quotes to search for the text";
            return Err(refusal(token, why));
        };
        if key == "is" && !KNOWN_VALUES_OF_IS.split(' ').any(|known| known == keyword) {
            let known = KNOWN_VALUES_OF_IS.replace(' ', ", ");
            return Err(refusal(token, &format!("is not known: is: takes issue, pr, {known}")));
        }
        if !is_negated && matches_only_pulls(key, &keyword) {
            self.kinds.retain(|kind| *kind == Kind::PullRequest);
        }

        let values = match key {
            "is" | "state" | "no" | "in" => vec![keyword],
            "label" => {
                let names = split_outside_quotes(value, |character| character == ',');
                names.map(without_quotes).collect()
            }
            _ => vec![without_quotes(value)],
        };
        if values.is_empty() {
            return Err(refusal(token, "has no value"));
        }
        self.terms.push(Term::Qualifier(Qualifier { is_negated, key, values }));
        Ok(())
    }
}

fn kind_named(key: &str, keyword: &str) -> Option<Kind> {
    match (key, keyword) {
        ("is" | "type", "issue") => Some(Kind::Issue),
        ("is" | "type", "pr" | "pull-request") => Some(Kind::PullRequest),
        _ => None,
    }
}

fn matches_only_pulls(key: &str, keyword: &str) -> bool {
    matches!((key, keyword), ("is", "merged" | "unmerged" | "draft") | ("merged" | "review", _))
}

/// Splits `key:value`, but not `std::mem`, a URL, or a word that ends in a colon.
fn split_qualifier(token: &str) -> Option<(&str, &str)> {
    let (key, value) = token.split_once(':')?;
    let is_key =
        !key.is_empty() && key.bytes().all(|byte| byte.is_ascii_alphabetic() || byte == b'-');
    let is_value = !value.is_empty() && !value.starts_with([':', '/']);
    if is_key && is_value { Some((key, value)) } else { None }
}

fn check_stays_in_scope(token: &str) -> Result<()> {
    if has_scope_qualifier(token) {
        return Err(refusal(token, "would change which repository is searched"));
    }
    let mut unquoted_parts = token.split('"').step_by(2);
    let has_parenthesis = unquoted_parts.any(|part| part.contains(['(', ')']));
    if has_parenthesis || OPERATORS.contains(&token) {
        let why = "could widen the search: AND, OR, NOT and parentheses need quotes";
        return Err(refusal(token, why));
    }
    Ok(())
}

/// Looks for `repo:` and the like anywhere in `token`. That includes quotes, in case a tracker reads those differently.
fn has_scope_qualifier(token: &str) -> bool {
    let token = token.to_lowercase();
    for (colon, _) in token.match_indices(':') {
        let before = &token[..colon];
        let after = &token[colon + 1..];
        let last_word = before.rsplit(|character: char| !character.is_alphanumeric()).next();
        let is_scope_key = last_word.is_some_and(|word| SCOPE_KEYS.contains(&word));
        if is_scope_key && !after.starts_with([' ', ':']) {
            return true;
        }
    }
    false
}

fn split_outside_quotes(
    text: &str,
    is_separator: impl Fn(char) -> bool,
) -> impl Iterator<Item = &str> {
    let mut is_in_quotes = false;
    let splits_here = move |character| {
        if character == '"' {
            is_in_quotes = !is_in_quotes;
        }
        !is_in_quotes && is_separator(character)
    };
    text.split(splits_here).filter(|part| !part.is_empty())
}

fn without_quotes(text: &str) -> String {
    text.replace('"', "")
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
