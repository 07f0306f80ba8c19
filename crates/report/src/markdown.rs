//! The outline as Markdown that is safe to post.
//!
//! A backslash stops Markdown's own syntax, but not what a tracker does to the rendered text: it would still turn
//! `@name` into a notification and `#12` into a cross-reference. Those words go into code spans, which both
//! trackers leave alone.

use std::fmt::{self, Display, Formatter};

use postern_tracker::COMMENT_LIMIT;

use crate::Report;
use crate::line::{Line, Span, code_parts};
use crate::outline::{Entry, LIST_LIMIT, Outline};

impl Report<'_> {
    pub fn markdown(&self) -> String {
        Markdown { outline: Outline::new(self, LIST_LIMIT), backlinks: true }.to_string()
    }

    /// The Markdown for a comment: folded until it fits, with links that leave no trace on GitHub's items.
    pub fn comment(&self) -> String {
        let folded =
            |limit| Markdown { outline: Outline::new(self, limit), backlinks: false }.to_string();
        let fits = |text: &String| text.chars().count() <= COMMENT_LIMIT;
        (1..=LIST_LIMIT).rev().map(folded).find(fits).unwrap_or_else(|| folded(0))
    }
}

struct Markdown {
    outline: Outline,
    backlinks: bool,
}

impl Display for Markdown {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let Outline { title, summary, window, sections } = &self.outline;
        write!(
            out,
            "# {}\n\n**{}**\n\n{}",
            self.line(title),
            self.line(summary),
            self.line(window)
        )?;
        for section in sections {
            write!(out, "\n\n## {}", section.title)?;
            for remark in &section.remarks {
                write!(out, "\n\n{}", self.line(remark))?;
            }
            for group in &section.groups {
                write!(out, "\n\n### {} ({})\n", self.line(&group.title), group.count)?;
                for entry in &group.entries {
                    self.entry(out, entry)?;
                }
                for fold in &group.folds {
                    write!(out, "\n- {}", self.line(fold))?;
                }
            }
        }
        Ok(())
    }
}

impl Markdown {
    fn entry(&self, out: &mut Formatter<'_>, entry: &Entry) -> fmt::Result {
        write!(
            out,
            "\n- {} {} ({})",
            self.line(&entry.name),
            self.line(&entry.title),
            self.line(&entry.about)
        )?;
        if let Some(reason) = &entry.reason {
            write!(out, "\n  - {}", self.line(reason))?;
        }
        if let Some(quote) = &entry.quote {
            write!(out, "\n    > {}", self.line(quote))?;
        }
        Ok(())
    }

    fn line(&self, line: &Line) -> String {
        let span = |span: &Span| match span {
            Span::Text(text) => escape(text),
            Span::Link { text, url } => format!("[{text}]({})", self.address(url)),
        };
        line.0.iter().map(span).collect()
    }

    fn address(&self, url: &str) -> String {
        let url = destination(url);
        match url.strip_prefix("https://github.com/") {
            Some(path) if !self.backlinks && !path.contains('?') => {
                format!("https://redirect.github.com/{path}")
            }
            _ => url,
        }
    }
}

/// `url` as it can stand between a link's parentheses.
pub fn destination(url: &str) -> String {
    url.replace('(', "%28").replace(')', "%29").replace('\\', "%5C").replace('`', "%60")
}

/// One line of text as Markdown that shows it as typed, and pings nobody.
pub fn escape(text: &str) -> String {
    let mut characters: Vec<(char, bool)> = Vec::new();
    for (part, code) in code_parts(text) {
        for word in part.split_inclusive(' ') {
            let core = word.trim_start_matches(['(', '"', '“']);
            let start = word.len() - core.len();
            let core = core.trim_end_matches([' ', ')', '"', '”', ',', '.', ';']);
            let live = if is_live(core) { start..start + core.len() } else { 0..0 };
            let mark = |(at, it)| (it, it != '`' && (code || live.contains(&at)));
            characters.extend(word.char_indices().map(mark));
        }
    }
    let mut escaped = String::new();
    // Code spans that touch are written as one, since two backticks in a row would mean something else.
    for run in characters.chunk_by(|a, b| a.1 == b.1) {
        let text: Vec<char> = run.iter().map(|(character, _)| *character).collect();
        if run[0].1 {
            escaped.extend(['`'].iter().chain(&text).chain(&['`']));
            continue;
        }
        for (at, &character) in text.iter().enumerate() {
            let in_word = |at: Option<usize>| text.get(at?).filter(|it| it.is_alphanumeric());
            match character {
                '`' => escaped.push_str("&#96;"),
                '_' if in_word(at.checked_sub(1)).and(in_word(Some(at + 1))).is_some() => {
                    escaped.push('_')
                }
                // Before a link, it would make an image.
                '!' if at + 1 == text.len() => escaped.push_str("\\!"),
                '\\' | '*' | '_' | '[' | ']' | '<' | '>' | '|' | '~' | '&' | '$' => {
                    escaped.extend(['\\', character])
                }
                _ => escaped.push(character),
            }
        }
    }
    escaped
}

/// Whether a tracker would make a mention, a reference, a link or an emoji of `word`.
fn is_live(word: &str) -> bool {
    let word = word.to_lowercase();
    let before = |mark: &str, next: fn(char) -> bool| {
        word.split(mark).skip(1).any(|it| it.starts_with(next))
    };
    let colons: Vec<_> = word.split(':').collect();
    let is_emoji = |name: &&str| {
        name.contains(|it: char| it.is_ascii_alphanumeric())
            && name.chars().all(|it| it.is_ascii_alphanumeric() || "_+-".contains(it))
    };
    before("@", |it| !it.is_whitespace())
        || ["#", "!", "gh-"].iter().any(|mark| before(mark, |it| it.is_ascii_digit()))
        || word.contains("://")
        || word.contains("www.")
        || (!word.contains("::") && colons.windows(3).any(|parts| is_emoji(&parts[1])))
}

#[cfg(test)]
mod tests {
    use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

    use super::*;

    /// What a reader sees of `text` in a list item, and the part of that which isn't code.
    fn rendered(text: &str) -> (String, String) {
        let markdown = format!("x {} x", escape(text));
        let (mut seen, mut prose) = (String::new(), String::new());
        let options =
            Options::all() - Options::ENABLE_SMART_PUNCTUATION - Options::ENABLE_SUPERSCRIPT;
        for event in Parser::new_ext(&markdown, options) {
            match event {
                Event::Start(Tag::Paragraph) | Event::End(TagEnd::Paragraph) => {}
                Event::Text(text) => (seen += &text, prose += &text).0,
                Event::Code(text) => (seen += &text, prose += " ").0,
                other => panic!("{markdown:?} became {other:?}"),
            }
        }
        (seen, prose)
    }

    #[test]
    fn markup_is_escaped_and_live_words_become_code() {
        assert_eq!(
            escape("</details> a|b (@word), fixes #12 in snake_case `Vec<u8>` std::mem::take"),
            r"\</details\> a\|b (`@word`), fixes `#12` in snake_case `Vec<u8>` std::mem::take"
        );
        assert_eq!(
            escape("see https://x.example :tada: GH-1"),
            "see `https://x.example` `:tada:` `GH-1`"
        );
    }

    proptest::proptest! {
        #![proptest_config(proptest::prelude::ProptestConfig::with_cases(4000))]

        #[test]
        fn any_text_is_shown_as_typed_and_pings_nobody(
            text in r#"([ -~]|[`_*\\ ]|@a|#1|&amp;|</b>|\[a\]\(b\)|é){0,12}"#
        ) {
            let (seen, prose) = rendered(&text);
            let typed: String = code_parts(&text).into_iter().map(|(part, _)| part).collect();
            assert_eq!(seen, format!("x {typed} x"));
            assert!(!prose.contains("@a") && !prose.contains("#1"), "{prose}");
        }
    }
}
