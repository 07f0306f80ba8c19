//! A code block, written out so that its text can't end it.
//!
//! Code is the one text that isn't escaped, so its fence must hold however a reader's parser takes the lines above.

use postern_text::visible;

/// Trackers draw these in place of showing their text, and a drawing can have links.
const DRAWN: [&str; 6] = ["geojson", "math", "mermaid", "stl", "suggestion", "topojson"];

pub struct CodeBlock {
    language: String,
    text: String,
}

impl CodeBlock {
    pub fn new(info: &str) -> Self {
        let is_name =
            |it: &&str| it.chars().all(|it| it.is_ascii_alphanumeric() || "+#-_".contains(it));
        let name = info.split([' ', ',']).next().filter(is_name);
        let name = name.filter(|it| !DRAWN.iter().any(|drawn| it.eq_ignore_ascii_case(drawn)));
        Self { language: name.unwrap_or_default().to_owned(), text: String::new() }
    }

    pub fn push(&mut self, text: &str) {
        self.text += &visible(text);
    }

    /// Of the open lists' and quotes' margins, only the outermost is kept. Four spaces would make a fence mere text
    /// if a parser didn't see the list that they stand for.
    pub fn margin(margins: &[String]) -> &str {
        margins.first().filter(|it| it.len() < 4).map_or("", String::as_str)
    }

    /// The opening fence and the closing one. They have more backticks than the code has in a row.
    pub fn fences(&self) -> (String, String) {
        let longest = self.text.split(|it| it != '`').map(str::len).max().unwrap_or(0);
        let fence = "`".repeat(longest.max(2) + 1);
        (format!("{fence}{}", self.language), fence)
    }

    /// A carriage return ends a line for Markdown, so it does here.
    pub fn lines(&self) -> impl Iterator<Item = String> {
        self.text.lines().flat_map(|line| line.split('\r')).map(str::to_owned)
    }
}
