//! Cuts a line into words, numbers and signs, by their spelling alone.
//!
//! One pattern does all of it, so the order of its alternatives decides between two readings: `2026-07` is a date
//! before it can be two figures. What a number's neighbours say about it is left to [`super::numerals`].

use std::ops::Range;
use std::sync::LazyLock;

use chinese_number::{ChineseCountMethod, ChineseToNumber};
use regex::{Captures, Regex};

use super::markers::{CELL, GAP};
use super::token::{Figure, FigureForm, ItemNumber, Token, TokenKind};

/// Matches one token. Word boundaries are ASCII, since Chinese and Japanese put no space around a number or a Latin
/// word. The control characters are the [`super::markers`].
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?x)
        # A link to an item.
        \x03 (?<link>[^\x03]*) \x03

        # An item's number: after a number sign and perhaps a repository, after GH-, or joined to a noun as in PR15.
      | (?: (?<repo>[A-Za-z0-9][A-Za-z0-9_.-]*/[A-Za-z0-9_.-]+)? [\#＃]
          | (?-u:\b) (?i:gh-)
          | (?<noun>(?-u:\b) (?i:issues?|prs?)) -? )
        [\x01\x02]* (?<number>DIGIT+) (?<tail>[A-Za-z]*)

      | (?<date>
            # 2026-07, 2026-07-14T09:00Z, 2026-W27, 2026-Q3
            DIGIT{4} - (?: DIGIT{2} (?:-DIGIT{2} (?:T[0-9:.]+Z?)?)? | [WQ]DIGIT{1,2} ) (?-u:\b)
            # 1.2.x
          | DIGIT+ (?:\.DIGIT+)* \.x (?-u:\b)
            # 14/07/2026, 2026/7, 1.2.3
          | DIGIT{1,4} [/-] DIGIT{1,2} [/-] DIGIT{1,4}
          | DIGIT{4} / DIGIT{1,2}
          | DIGIT+ \. DIGIT{1,2} (?:\.DIGIT+)+
            # 14:30, UTC+9
          | DIGIT{1,2} (?::DIGIT{2}){1,2}
          | (?:UTC|GMT) [+−-] [0-9:]+
            # A year, a month with any days, a range of days, and an hour, in Chinese or Japanese.
          | DIGIT{4} \ ? 年
          | (?:DIGIT{1,2} | 十[一二]? | [一二三四五六七八九]) \ ? 月 (?: \ ? DAY (?: \ ? [〜～~–至到-] \ ? DAY)? )?
          | DIGIT{1,2} \ ? [〜～~–至到-] \ ? DIGIT{1,2} \ ? [日号]
          | DIGIT{1,2} \ ? [時点]
            # 14th, 1.º
          | DIGIT+ (?:st|nd|rd|th|\.?[ºª]) )

        # A commit's id that starts with a digit.
      | (?<hash> [0-9]+ [A-Za-z]+ [0-9] [A-Za-z0-9]* )

        # 1,200 and 1.200, or else 45, 2.5 and 2,5
      | (?<digits>
            DIGIT{1,3} (?:[,，.\xA0\u202F\u2009] DIGIT{3})+ (?-u:\b)
          | DIGIT+ (?<fraction>\.DIGIT+ | ,DIGIT(?-u:\b))? )
      | (?<kanji> [〇零一二两兩三四五六七八九十百千万萬]+ )

        # A possessive ending, a word or a login, or one character of any other script.
      | (?<word>
            ['’]s(?-u:\b)
          | LETTER [LETTER0-9]* (?:[-_.] [LETTER0-9]+)* (?:['’]t(?-u:\b) | \[bot\])?
          | \p{L} )

        # A sign.
      | [^\s\x01\x02]
    "
    .replace("DAY", r"DIGIT{1,2} \ ? [日号]")
    .replace("DIGIT", "[0-9０-９]")
    .replace("LETTER", r"[\p{Latin}\p{Cyrillic}\p{Greek}]");
    Regex::new(&pattern).expect("the pattern is valid")
});

pub fn split(line: &str) -> Vec<Token<'_>> {
    let token = |kind, span: Range<usize>| Token { kind, text: &line[span.clone()], span };
    // A stray backtick would otherwise turn the rest of the line into code, whose figures are hardly checked.
    let has_paired_backticks = line.matches('`').count().is_multiple_of(2);

    let mut tokens = Vec::new();
    let mut is_in_code = false;
    for found in TOKEN.captures_iter(line) {
        if has_paired_backticks && &found[0] == "`" {
            is_in_code = !is_in_code;
        }
        if let Some(noun) = found.name("noun")
            && let Some(number) = found.name("number")
        {
            // Whether "PR15" names an item depends on what follows it, just as for "PR 15".
            let figure = Figure { value: value_of(number.as_str()), form: FigureForm::Digits };
            tokens.push(token(TokenKind::UnknownWord, noun.range()));
            tokens.push(token(TokenKind::Figure(figure), noun.end()..number.end()));
        } else if let Some(kind) = kind_of(&found, is_in_code) {
            tokens.push(token(kind, found.get_match().range()));
        }
    }
    tokens
}

/// Returns the kind of token that [`TOKEN`] has found, or `None` for a character that says nothing about a claim.
fn kind_of<'a>(found: &Captures<'a>, is_in_code: bool) -> Option<TokenKind<'a>> {
    let group = |name| found.name(name).map(|group| group.as_str());
    if let Some(url) = group("link") {
        return Some(TokenKind::ItemLink(url));
    }
    if let Some(digits) = group("number") {
        // With letters after it, it is a colour or a hash.
        if group("tail") != Some("") {
            return Some(TokenKind::UnknownWord);
        }
        let number = value_of(digits) as u64;
        return Some(TokenKind::ItemNumber(ItemNumber { repo: group("repo"), number }));
    }
    if let Some(digits) = group("digits") {
        let fraction = group("fraction").unwrap_or_default();
        return Some(TokenKind::Figure(read_digits(digits, fraction, is_in_code)));
    }
    if let Some(kanji) = group("kanji") {
        return Some(read_kanji(kanji));
    }
    if group("date").is_some() {
        return Some(TokenKind::Date);
    }
    if group("word").is_some() || group("hash").is_some() {
        return Some(TokenKind::UnknownWord);
    }
    let character = found[0].chars().next()?;
    nearest_sign(character).map(TokenKind::Sign)
}

/// Reads a number in digits. `fraction` is the end of `digits` from its decimal point on, or is empty.
fn read_digits(digits: &str, fraction: &str, is_in_code: bool) -> Figure {
    let decimal_places = fraction.chars().skip(1).count();
    let value = value_of(digits) / 10_f64.powi(decimal_places as i32);
    let could_be_version = digits.contains('.') || !fraction.is_empty();
    if is_in_code || could_be_version {
        return Figure { value, form: FigureForm::Technical };
    }
    Figure { value, form: FigureForm::Digits }
}

/// Reads a number that is written with units, as 十九 is, or else digit by digit.
fn read_kanji(kanji: &str) -> TokenKind<'static> {
    let with_units: Result<u64, _> = kanji.to_number(ChineseCountMethod::TenThousand);
    match with_units.or_else(|_| kanji.to_number_naive()) {
        Ok(value) => TokenKind::Figure(Figure { value: value as f64, form: FigureForm::Words }),
        Err(_) => TokenKind::UnknownWord,
    }
}

/// Returns the digits of `text` as one number, whatever stands between them.
fn value_of(text: &str) -> f64 {
    let mut value = 0.0;
    for digit in text.chars().filter(|character| character.is_numeric()) {
        // A full-width digit has the same low bits as its ASCII twin.
        value = value * 10.0 + f64::from(u32::from(digit) & 0xf);
    }
    value
}

/// Returns the sign that does the same job as `character`. Quotation marks, emoji and the like have none.
fn nearest_sign(character: char) -> Option<char> {
    let sign = match character {
        '(' | '（' | '[' | '［' | '【' => '(',
        ')' | '）' | ']' | '］' | '】' => ')',
        '.' | '。' | '!' | '！' | '?' | '？' => '.',
        ',' | '，' | '・' | '·' | '→' => ',',
        '、' | '&' => '&',
        ':' | '：' | '=' => ':',
        ';' | '；' => ';',
        '-' | '–' | '—' | '〜' | '～' => '-',
        '%' | '％' => '%',
        '@' | '＠' => '@',
        '/' | '／' => '/',
        CELL => '|',
        // A bar within the text only parts two clauses.
        '|' | '¦' => ';',
        GAP => GAP,
        _ => return None,
    };
    Some(sign)
}
