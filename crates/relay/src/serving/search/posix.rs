//! Reading a POSIX extended regular expression, as `git grep -E` takes it, into the `regex` crate's syntax.
//!
//! The two agree but for what is handled here. `\d` is added, and so are the crate's other escapes and its `(?...)`.

use std::sync::LazyLock;

use regex::Regex;

/// A line's text ends before a carriage return too.
const LINE_END: &str = r"(?:\r?$)";

pub fn translate(pattern: &str) -> Result<String, &'static str> {
    static INTERVAL: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"^(?:[0-9]+|[0-9]*,[0-9]*)\}").expect("the pattern is valid"));
    let mut output = String::new();
    let mut rest = pattern;
    let mut open_groups = 0;
    while let Some(character) = take(&mut rest) {
        match character {
            '[' => output += &bracket(&mut rest)?,
            '\\' => match take(&mut rest).ok_or("it ends in a backslash")? {
                'd' => output += "[0-9]",
                'D' => output += "[^0-9]",
                '`' | 'A' => output += "^",
                '\'' | 'z' => output += LINE_END,
                // These take a name or a number in braces.
                kind @ ('p' | 'P' | 'x' | 'u') if rest.starts_with('{') => {
                    let (name, after) = rest.split_once('}').ok_or("a { has no }")?;
                    output += &format!("\\{kind}{name}}}");
                    rest = after;
                }
                kind if kind.is_ascii_alphanumeric() || "<>".contains(kind) => {
                    output.extend(['\\', kind])
                }
                literal => output += &escaped(literal),
            },
            '{' => match INTERVAL.find(rest) {
                Some(interval) => {
                    output += if rest.starts_with(',') { "{0" } else { "{" };
                    output += interval.as_str();
                    rest = &rest[interval.end()..];
                }
                None => output += r"\{",
            },
            '(' => {
                open_groups += 1;
                output += if rest.starts_with('?') { "(?" } else { "(" };
                rest = rest.strip_prefix('?').unwrap_or(rest);
            }
            ')' if open_groups == 0 => output += r"\)",
            ')' => {
                open_groups -= 1;
                output.push(')');
            }
            // After another repetition, the crate would take it to mean "as few as possible".
            '?' => output += "{0,1}",
            '$' => output += LINE_END,
            other => output.push(other),
        }
    }
    Ok(output)
}

/// What follows a `[`. A backslash is an ordinary character there, except in `\d`, and so is a `]` that comes first.
fn bracket(rest: &mut &str) -> Result<String, &'static str> {
    const UNCLOSED: &str = "a [ has no ]";
    let is_negated = rest.starts_with('^');
    *rest = rest.strip_prefix('^').unwrap_or(rest);
    let mut members = String::new();
    loop {
        let mut first = take(rest).ok_or(UNCLOSED)?;
        match (first, rest.chars().next()) {
            (']', _) if !members.is_empty() => {
                return Ok(format!("[{}{members}]", if is_negated { "^" } else { "" }));
            }
            ('\\', Some('d')) => {
                take(rest);
                members += "0-9";
                continue;
            }
            ('[', Some(kind @ (':' | '.' | '='))) => {
                let (mut name, after) =
                    rest[1..].split_once(&format!("{kind}]")).ok_or(UNCLOSED)?;
                *rest = after;
                if kind == ':' {
                    members += named_class(name)?;
                    continue;
                }
                first = match take(&mut name) {
                    Some(only) if name.is_empty() => only,
                    _ => return Err("[. .] takes one character"),
                };
            }
            _ => {}
        }
        members += &escaped(first);
        if let Some(after) = rest.strip_prefix('-').filter(|after| !after.starts_with(']')) {
            *rest = after;
            members += &format!("-{}", escaped(take(rest).ok_or(UNCLOSED)?));
        }
    }
}

/// The crate's own classes of these names cover only ASCII.
fn named_class(name: &str) -> Result<&'static str, &'static str> {
    Ok(match name {
        "alpha" => r"\p{Alphabetic}",
        "alnum" => r"\p{Alphabetic}\p{Nd}",
        "upper" => r"\p{Uppercase}",
        "lower" => r"\p{Lowercase}",
        "space" => r"\s",
        "blank" => r"\t\p{Zs}",
        "punct" => r"\p{P}\p{S}",
        "cntrl" => r"\p{Cc}",
        "print" => r"\P{Cc}",
        "graph" => r"[^\s\p{Cc}]",
        "digit" => "0-9",
        "xdigit" => "0-9A-Fa-f",
        _ => return Err("there is no character class of that name"),
    })
}

fn take(rest: &mut &str) -> Option<char> {
    let first = rest.chars().next()?;
    *rest = &rest[first.len_utf8()..];
    Some(first)
}

fn escaped(literal: char) -> String {
    regex::escape(literal.encode_utf8(&mut [0; 4]))
}
