//! A code block, written out so that its text can't end it.
//!
//! Code keeps its lines and indentation, and is the one text that isn't escaped. So its fence must hold however a
//! reader's parser takes the lines above.

use postern_text::visible;

/// Trackers draw a block in these languages in place of showing its text, and a drawing can have links.
const DRAWN_LANGUAGES: [&str; 6] = ["geojson", "math", "mermaid", "stl", "suggestion", "topojson"];
const MIN_FENCE_LENGTH: usize = 3;
/// Markdown takes a line with more spaces before it for indented code.
const MAX_FENCE_INDENT: usize = 3;

pub struct CodeBlock {
    /// The name after the opening fence, or empty.
    pub language: String,
    text: String,
}

impl CodeBlock {
    /// Starts a block. `info` is what followed the model's opening fence, of which only a plain name is kept.
    pub fn new(info: &str) -> Self {
        let name = info.split([' ', ',']).next().unwrap_or_default();
        let is_plain = name
            .chars()
            .all(|character| character.is_ascii_alphanumeric() || "+#-_".contains(character));
        let is_drawn = DRAWN_LANGUAGES.iter().any(|drawn| name.eq_ignore_ascii_case(drawn));
        let language = if is_plain && !is_drawn { name } else { "" };
        Self { language: language.to_owned(), text: String::new() }
    }

    pub fn push(&mut self, text: &str) {
        self.text += &visible(text);
    }

    /// Chooses what starts each line of a block, given the margins of the lists and quotes that it is in.
    ///
    /// Only the outermost is kept. A wider one would make the fence mere text, if a parser didn't see those lists.
    pub fn margin(open_margins: &[String]) -> &str {
        match open_margins.first() {
            Some(outermost) if outermost.len() <= MAX_FENCE_INDENT => outermost,
            _ => "",
        }
    }

    /// Returns a fence with more backticks than the code has in a row.
    pub fn fence(&self) -> String {
        let runs_of_backticks = self.text.split(|character| character != '`');
        let longest_run = runs_of_backticks.map(str::len).max().unwrap_or(0);
        "`".repeat(MIN_FENCE_LENGTH.max(longest_run + 1))
    }

    /// Returns the lines of code. A carriage return ends a line for Markdown, so it does here.
    pub fn lines(&self) -> impl Iterator<Item = &str> {
        self.text.lines().flat_map(|line| line.split('\r'))
    }
}
