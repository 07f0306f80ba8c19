//! Cuts a line into words, numbers and signs, by their spelling alone.

use std::ops::Range;
use std::sync::LazyLock;

use chinese_number::{ChineseCountMethod, ChineseToNumber};
use regex::{Captures, Regex};

use super::token::{CELL, Figure, Form, GAP, Kind, Reference, Token};

/// Word boundaries are ASCII, since Chinese and Japanese put no space around a number or a Latin word.
static PIECE: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?x)
        \x03 (?<link>[^\x03]*) \x03
      | (?: (?<repo>[A-Za-z0-9][A-Za-z0-9_.-]*/[A-Za-z0-9_.-]+)? [\#＃]
          | (?-u:\b) (?i:gh-)
          | (?<noun>(?-u:\b) (?i:issues?|prs?)) -? )
        [\x01\x02]* (?<number>DIGIT+) (?<tail>[A-Za-z]*)
      | (?<date>
            DIGIT{4} - (?: DIGIT{2} (?:-DIGIT{2} (?:T[0-9:.]+Z?)?)? | [WQ]DIGIT{1,2} ) (?-u:\b)
          | DIGIT+ (?:\.DIGIT+)* \.x (?-u:\b)
          | DIGIT{1,4} [/-] DIGIT{1,2} [/-] DIGIT{1,4} | DIGIT{4} / DIGIT{1,2} | DIGIT+ \. DIGIT{1,2} (?:\.DIGIT+)+
          | DIGIT{1,2} (?::DIGIT{2}){1,2} | (?:UTC|GMT) [+−-] [0-9:]+
          | DIGIT{4} \ ? 年 | (?:DIGIT{1,2} | 十[一二]? | [一二三四五六七八九]) \ ? 月 (?: \ ? DAY (?: \ ? [〜～~–至到-] \ ? DAY)? )?
          | DIGIT{1,2} \ ? [〜～~–至到-] \ ? DIGIT{1,2} \ ? [日号] | DIGIT{1,2} \ ? [時点] | DIGIT+ (?:st|nd|rd|th|\.?[ºª]) )
      | (?<hash> [0-9]+ [A-Za-z]+ [0-9] [A-Za-z0-9]* )
      | (?<digits> DIGIT{1,3} (?<groups>[,，.\xA0\u202F\u2009] DIGIT{3})+ (?-u:\b) | DIGIT+ (?<fraction>\.DIGIT+ | ,DIGIT(?-u:\b))? )
      | (?<kanji> [〇零一二两兩三四五六七八九十百千万萬]+ )
      | (?<word> ['’]s(?-u:\b) | LETTER [LETTER0-9]* (?:[-_.] [LETTER0-9]+)* (?:['’]t(?-u:\b) | \[bot\])? | \p{L} )
      | [^\s\x01\x02]
    "
    .replace("DAY", r"DIGIT{1,2} \ ? [日号]")
    .replace("DIGIT", "[0-9０-９]")
    .replace("LETTER", r"[\p{Latin}\p{Cyrillic}\p{Greek}]");
    Regex::new(&pattern).expect("the pattern is valid")
});

pub fn split(line: &str) -> Vec<Token<'_>> {
    let (mut tokens, mut in_code) = (Vec::new(), false);
    let has_code = line.matches('`').count().is_multiple_of(2);
    for found in PIECE.captures_iter(line) {
        let mut push = |kind, span: Range<usize>| {
            tokens.push(Token { kind, text: &line[span.clone()], span });
        };
        let span = found.get_match().range();
        in_code ^= has_code && &found[0] == "`";
        // Whether "PR15" names an item depends on what follows it, just as for "PR 15".
        if let (Some(noun), Some(number)) = (found.name("noun"), found.name("number")) {
            push(Kind::Word, noun.range());
            push(figure(value(number.as_str()), Form::Digits), noun.end()..number.end());
        } else if let Some(kind) = kind(&found, in_code) {
            push(kind, span);
        }
    }
    tokens
}

fn kind<'a>(found: &Captures<'a>, in_code: bool) -> Option<Kind<'a>> {
    let part = |name| found.name(name).map(|it| it.as_str());
    if let Some(url) = part("link") {
        return Some(Kind::Item(Reference::Link(url)));
    }
    // With letters after it, it is a colour or a hash.
    if let Some(digits) = part("number").filter(|_| part("tail") == Some("")) {
        return Some(Kind::Item(Reference::Number {
            repo: part("repo"),
            number: value(digits) as u64,
        }));
    }
    if let Some(digits) = part("digits") {
        let fraction = part("fraction").unwrap_or_default();
        let is_dotted = digits.contains('.') || !fraction.is_empty();
        let scale = 10_f64.powi(fraction.chars().skip(1).count() as i32);
        let form = if in_code || is_dotted { Form::Technical } else { Form::Digits };
        return Some(figure(value(digits) / scale, form));
    }
    if let Some(kanji) = part("kanji") {
        let read: Result<u64, _> = kanji.to_number(ChineseCountMethod::TenThousand);
        let read = read.or_else(|_| kanji.to_number_naive());
        return Some(read.map_or(Kind::Word, |it: u64| figure(it as f64, Form::Words)));
    }
    if part("date").is_some() {
        return Some(Kind::Date);
    }
    match part("word").or(part("hash")).or(part("number")) {
        Some(_) => Some(Kind::Word),
        None => found[0].chars().next().and_then(sign).map(Kind::Sign),
    }
}

fn figure(value: f64, form: Form) -> Kind<'static> {
    Kind::Figure(Figure { value, form })
}

/// The digits of `text` as one number, whatever stands between them.
fn value(text: &str) -> f64 {
    // A full-width digit has the same low bits as its ASCII twin.
    let digits = text.chars().filter(|it| it.is_numeric()).map(|it| u32::from(it) & 0xf);
    digits.fold(0.0, |sum, digit| sum * 10.0 + f64::from(digit))
}

/// Quotation marks, emoji and the like say nothing about a claim, so they have none.
fn sign(character: char) -> Option<char> {
    Some(match character {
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
        '|' | '¦' => ';',
        GAP => GAP,
        _ => return None,
    })
}
