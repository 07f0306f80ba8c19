//! The outline as Markdown that is safe to post.
//!
//! A backslash stops Markdown's own syntax, but not what a tracker does to the rendered text: it would still turn
//! `@name` into a notification and `#12` into a cross-reference. Those words go into code spans, which both
//! trackers leave alone.

use super::code::{is_inside_word, split_code};
use super::lines::{Heading, Style};
use super::live::is_live;
use crate::line::{Line, Span};

pub(crate) struct Markdown {
    /// Whether a posted link to an item on GitHub may add a "mentioned this" entry to that item.
    pub makes_backlinks: bool,
}

impl Style for Markdown {
    const BULLET: &str = "- ";
    const BEFORE_REASON: &str = "  - ";
    const BEFORE_QUOTE: &str = "    > ";
    const HAS_BLANK_LINE_BELOW_HEADING: bool = true;

    fn line(&self, line: &Line) -> String {
        let mut markdown = String::new();
        for span in &line.spans {
            markdown += &match span {
                Span::Text(text) => escape(text),
                Span::Link { text, url } => format!("[{text}]({})", self.address(url)),
            };
        }
        markdown
    }

    fn heading(&self, heading: Heading, depth: usize, text: &str) -> String {
        let level = match heading {
            Heading::Title => 1,
            Heading::Section => 2,
            Heading::Group => 3,
        };
        format!("{} {text}", "#".repeat(level + depth))
    }

    fn headline(&self, text: &str) -> String {
        format!("**{text}**")
    }
}

impl Markdown {
    fn address(&self, url: &str) -> String {
        let url = destination(url);
        let is_search = url.contains('?');
        if !self.makes_backlinks
            && !is_search
            && let Some(path) = url.strip_prefix("https://github.com/")
        {
            return format!("https://redirect.github.com/{path}");
        }
        url
    }
}

/// Returns `url` as it can stand between a link's parentheses.
pub fn destination(url: &str) -> String {
    url.replace('(', "%28").replace(')', "%29").replace('\\', "%5C").replace('`', "%60")
}

/// Returns one line of text as Markdown that shows it as typed, and pings nobody.
pub fn escape(text: &str) -> String {
    let mut escaped = String::new();
    for run in split_code(text, is_live) {
        if run.is_code {
            escaped += &format!("`{}`", run.text);
        } else {
            escaped += &escape_prose(&run.text);
        }
    }
    escaped
}

fn escape_prose(text: &str) -> String {
    let mut escaped = String::new();
    for (index, character) in text.char_indices() {
        let before = &text[..index];
        let after = &text[index + character.len_utf8()..];
        if character == '`' {
            escaped.push_str("&#96;");
            continue;
        }
        let is_syntax = match character {
            '\\' | '*' | '[' | ']' | '<' | '>' | '|' | '~' | '&' | '$' => true,
            '_' => !is_inside_word(before, after),
            // Before a link, it would make an image.
            '!' => after.is_empty(),
            _ => false,
        };
        if is_syntax {
            escaped.push('\\');
        }
        escaped.push(character);
    }
    escaped
}

#[cfg(test)]
mod tests {
    use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

    use super::*;
    use crate::formats::code::split_at_backticks;

    #[derive(Default)]
    struct Rendered {
        /// All that a reader sees.
        seen: String,
        /// The part that isn't code.
        prose: String,
    }

    /// Escapes `text`, and renders it in the middle of a paragraph.
    fn render(text: &str) -> Rendered {
        let markdown = format!("x {} x", escape(text));
        let options =
            Options::all() - Options::ENABLE_SMART_PUNCTUATION - Options::ENABLE_SUPERSCRIPT;
        let mut rendered = Rendered::default();
        for event in Parser::new_ext(&markdown, options) {
            match event {
                Event::Start(Tag::Paragraph) | Event::End(TagEnd::Paragraph) => {}
                Event::Text(text) => {
                    rendered.seen += &text;
                    rendered.prose += &text;
                }
                Event::Code(text) => {
                    rendered.seen += &text;
                    rendered.prose += " ";
                }
                other => panic!("{markdown:?} became {other:?}"),
            }
        }
        rendered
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
            let Rendered { seen, prose } = render(&text);
            let typed: String = split_at_backticks(&text).into_iter().map(|run| run.text).collect();
            assert_eq!(seen, format!("x {typed} x"));
            assert!(!prose.contains("@a"), "{prose}");
            assert!(!prose.contains("#1"), "{prose}");
        }
    }
}
