//! The outline as plain text, for mail or a terminal.

use super::lines::{Heading, Style};
use super::live::without_mentions;
use crate::line::{Line, Span};

pub struct Text;

impl Style for Text {
    const BULLET: &str = "  - ";
    const BEFORE_REASON: &str = "    ";
    const BEFORE_QUOTE: &str = "    > ";
    const HAS_BLANK_LINE_BELOW_HEADING: bool = false;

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

    /// An item's address ends its line. Other links are left out.
    fn after_entry(&self, name: &Line) -> String {
        match name.spans.as_slice() {
            [Span::Link { url, .. }] => format!(" {url}"),
            _ => String::new(),
        }
    }
}
