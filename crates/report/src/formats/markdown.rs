//! The outline as Markdown that is safe to post.
//!
//! A backslash stops Markdown's own syntax, but not what a tracker does to the rendered text: it would still turn
//! `@name` into a notification and `#12` into a cross-reference. Those words go into code spans, which both
//! trackers leave alone.

use super::lines::{Heading, Style};
use super::live::{is_live, runs};
use crate::line::{Line, Span};

pub(crate) struct Markdown {
    pub backlinks: bool,
}

impl Style for Markdown {
    const BULLET: &str = "- ";
    const REASON: &str = "  - ";
    const QUOTE: &str = "    > ";
    const IS_SPACED: bool = true;

    fn line(&self, line: &Line) -> String {
        let span = |span: &Span| match span {
            Span::Text(text) => escape(text),
            Span::Link { text, url } => format!("[{text}]({})", self.address(url)),
        };
        line.0.iter().map(span).collect()
    }

    fn heading(&self, heading: Heading, depth: usize, text: &str) -> String {
        format!("{} {text}", "#".repeat(1 + heading as usize + depth))
    }

    fn strong(&self, text: &str) -> String {
        format!("**{text}**")
    }
}

impl Markdown {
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
    let mut escaped = String::new();
    for (text, is_code) in runs(text, is_live) {
        if is_code {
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

#[cfg(test)]
mod tests {
    use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

    use super::*;
    use crate::line::code_parts;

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
        assert_eq!(escape("#1 で導入され、#2で@anaが修正"), "`#1` で導入され、`#2`で`@ana`が修正");
    }

    proptest::proptest! {
        #![proptest_config(proptest::prelude::ProptestConfig::with_cases(4000))]

        #[test]
        fn any_text_is_shown_as_typed_and_pings_nobody(
            text in r#"([ -~]|[`_*\\ ]|@a|#1|&amp;|</b>|\[a\]\(b\)|é|日){0,12}"#
        ) {
            let (seen, prose) = rendered(&text);
            let typed: String = code_parts(&text).into_iter().map(|(part, _)| part).collect();
            assert_eq!(seen, format!("x {typed} x"));
            assert!(!prose.contains("@a") && !prose.contains("#1"), "{prose}");
        }
    }
}
