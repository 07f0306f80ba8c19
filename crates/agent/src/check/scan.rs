//! Finds the claims in one line of an answer, whatever its language.
//!
//! A line has already lost its Markdown. Control characters, which its text can't hold, stand for what is left, so
//! that emphasis or a link can't hide a number or part it from its state.

use std::sync::LazyLock;

use regex::{Captures, Regex};

pub const STRONG: char = '\x01';
pub const EMPHASIS: char = '\x02';
/// On both sides of a link.
pub const LINK: char = '\x03';
/// Between a link's address and its text.
pub const LABEL: char = '\x04';

/// Word boundaries and addresses are ASCII, since Chinese and Japanese put no space around either.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#"(?xi)
        \x03 (?<link>[^\x04]*) \x04 (?<label>[^\x03]*) \x03
      | (?<bare> (?:[a-z][a-z0-9+]*://|(?-u:\b)www\.) [[!-~]--[<>()\[\]"`]]* [a-z0-9/=_-] )
      | (?: (?<repo>[a-z0-9][a-z0-9_.-]*/[a-z0-9_.-]+)? [\#＃]
          | (?-u:\b) gh-
          | (?<noun>(?-u:\b) (?:issue|pr|pull\ request) [-\ \xA0]? ) )
        (?<stress>[\x01\x02]*) (?<number>[0-9０-９]+) (?<tail>[a-z]*)
      | [(\[（] [\x01\x02`\ ]* (?<state>merged|closed|open) [\x01\x02`]*
        (?: [\x01\x02`\ ]* [,;:)\]）] | \ (?:on|in|into|by|at|since|as|with|via)\  | \ +[0-9] )
    "#;
    Regex::new(pattern).expect("the pattern is valid")
});

pub enum Token<'a> {
    Text(&'a str),
    Number {
        repo: Option<&'a str>,
        number: u64,
    },
    Link {
        url: &'a str,
        label: &'a str,
    },
    /// A claim about the item before it.
    State {
        state: String,
        written: &'a str,
    },
}

pub fn tokens(line: &str) -> Vec<Token<'_>> {
    let (mut tokens, mut done) = (Vec::new(), 0);
    for found in TOKEN.captures_iter(line) {
        let Some(token) = token(&found) else { continue };
        let whole = found.get_match();
        // "issue 12" keeps its noun, and emphasis that opens within a number still has to open.
        tokens.push(Token::Text(&line[done..whole.start()]));
        let kept = ["noun", "stress"].into_iter().filter_map(|name| found.name(name));
        tokens.extend(kept.map(|part| Token::Text(part.as_str())));
        tokens.push(token);
        done = whole.end();
    }
    tokens.push(Token::Text(&line[done..]));
    tokens
}

fn token<'a>(found: &Captures<'a>) -> Option<Token<'a>> {
    let part = |name| found.name(name).map(|it| it.as_str());
    if let Some(url) = part("link").or(part("bare")) {
        return Some(Token::Link {
            url,
            label: part("label").filter(|it| *it != url).unwrap_or_default(),
        });
    }
    if let Some(state) = part("state") {
        return Some(Token::State {
            state: state.to_lowercase(),
            written: found.get_match().as_str(),
        });
    }
    // With letters after it, it is a colour or a hash.
    let digits = part("number").filter(|_| part("tail") == Some(""))?;
    // A full-width digit has the same low bits as its ASCII twin.
    let digit = |it: char| u64::from(it) & 0xf;
    let number =
        digits.chars().fold(0_u64, |sum, it| sum.saturating_mul(10).saturating_add(digit(it)));
    Some(Token::Number { repo: part("repo"), number })
}

pub fn numbers(text: &str) -> impl Iterator<Item = u64> {
    tokens(text).into_iter().filter_map(|token| match token {
        Token::Number { number, .. } => Some(number),
        _ => None,
    })
}
