//! The outline as plain text, for mail or a terminal.

use super::lines::{Heading, Style};
use super::live::without_mentions;
use crate::line::{Line, Span};

pub struct Text;

impl Style for Text {
    const BULLET: &str = "  - ";
    const REASON: &str = "    ";
    const QUOTE: &str = "    > ";
    const IS_SPACED: bool = false;

    fn line(&self, line: &Line) -> String {
        // Slack reads `<!here>` as a mention, if this is sent to it.
        without_mentions(&line.to_string()).replace("<!", "<\u{200b}!")
    }

    fn heading(&self, heading: Heading, depth: usize, text: &str) -> String {
        match heading {
            Heading::Title if depth > 0 => format!("== {text} =="),
            Heading::Title | Heading::Section => text.to_owned(),
            Heading::Group => format!("  {text}"),
        }
    }

    fn strong(&self, text: &str) -> String {
        text.to_owned()
    }

    /// An item's address ends its line. Other links are left out.
    fn after_entry(&self, name: &Line) -> String {
        match &name.0[..] {
            [Span::Link { url, .. }] => format!(" {url}"),
            _ => String::new(),
        }
    }
}
