//! The outline as the text of a Slack message.
//!
//! Slack's markup has no way to escape `*`, `_` or `~`, so a word that starts or ends with one goes into a code span.

use super::lines::{Heading, Style};
use super::live::{is_live, runs, without_mentions};
use crate::line::{Line, Span};

pub struct Slack;

impl Style for Slack {
    const BULLET: &str = "• ";
    const REASON: &str = "    ◦ ";
    const QUOTE: &str = "> ";
    const IS_SPACED: bool = false;

    fn line(&self, line: &Line) -> String {
        let span = |span: &Span| match span {
            Span::Text(text) => escape(text),
            Span::Link { text, url } => format!("<{}|{text}>", entities(url).replace('|', "%7C")),
        };
        line.0.iter().map(span).collect()
    }

    fn heading(&self, heading: Heading, _: usize, text: &str) -> String {
        match heading {
            Heading::Title | Heading::Section => format!("*{text}*"),
            Heading::Group => format!("_{text}_"),
        }
    }

    /// The title above it is bold already.
    fn strong(&self, text: &str) -> String {
        text.to_owned()
    }
}

fn escape(text: &str) -> String {
    let needs_code = |word: &str| {
        let characters: Vec<_> = format!(" {word} ").chars().collect();
        let is_markup = |it: &[char]| {
            "*_~".contains(it[1]) && !(it[0].is_alphanumeric() && it[2].is_alphanumeric())
        };
        // A number means nothing to Slack.
        (is_live(word) && !word.starts_with('#')) || characters.windows(3).any(is_markup)
    };
    let run = |(text, is_code): (Vec<char>, bool)| {
        // A backtick of the text's own would pair with one of these.
        let text = entities(&without_mentions(&String::from_iter(text))).replace('`', "ˋ");
        if is_code { format!("`{text}`") } else { text }
    };
    runs(text, needs_code).into_iter().map(run).collect()
}

/// Every mention and link in Slack's markup is between angle brackets.
fn entities(text: &str) -> String {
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
