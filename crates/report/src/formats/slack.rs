//! The outline as the text of a Slack message.
//!
//! Slack's markup has no way to escape `*`, `_` or `~`, so a word that starts or ends with one goes into a code span.
//! This follows Slack's documentation, and has never been sent to Slack.

use super::code::{is_inside_word, split_code};
use super::lines::{Heading, Style};
use super::live::{is_live, without_mentions};
use crate::line::{Line, Span};

pub struct Slack;

impl Style for Slack {
    const BULLET: &str = "• ";
    const BEFORE_REASON: &str = "    ◦ ";
    const BEFORE_QUOTE: &str = "> ";
    const HAS_BLANK_LINE_BELOW_HEADING: bool = false;

    fn line(&self, line: &Line) -> String {
        let mut markup = String::new();
        for span in &line.spans {
            markup += &match span {
                Span::Text(text) => escape(text),
                Span::Link { text, url } => {
                    let address = escape_brackets(url).replace('|', "%7C");
                    format!("<{address}|{text}>")
                }
            };
        }
        markup
    }

    fn heading(&self, heading: Heading, _depth: usize, text: &str) -> String {
        match heading {
            Heading::Title | Heading::Section => format!("*{text}*"),
            Heading::Group => format!("_{text}_"),
        }
    }
}

fn escape(text: &str) -> String {
    let mut escaped = String::new();
    for run in split_code(text, needs_code) {
        let text = escape_brackets(&without_mentions(&run.text));
        if run.is_code {
            escaped += &format!("`{text}`");
        } else {
            // A backtick of the text's own would pair with one of a code span's.
            escaped += &text.replace('`', "ˋ");
        }
    }
    escaped
}

fn needs_code(word: &str) -> bool {
    // An item's number means nothing to Slack.
    (is_live(word) && !word.starts_with('#')) || has_emphasis_mark(word)
}

fn has_emphasis_mark(word: &str) -> bool {
    let mut marks = word.match_indices(['*', '_', '~']);
    marks.any(|(index, _)| !is_inside_word(&word[..index], &word[index + 1..]))
}

/// Every mention and link in Slack's markup is between angle brackets.
fn escape_brackets(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn mentions_links_and_markup_stay_text() {
        assert_eq!(
            escape("<!channel> & <@U1> @here *x* snake_case #12 <https://e.test|a>"),
            "&lt;!channel&gt; &amp; `&lt;@\u{200b}U1&gt;` `@\u{200b}here` `*x*` snake_case #12 `&lt;https://e.test|a&gt;`"
        );
        assert_eq!(escape("a ` b"), "a ˋ b");
    }
}
