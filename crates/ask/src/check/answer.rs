//! An answer that has passed the check.
//!
//! It is kept as pieces and not as Markdown, so that each format can escape its text in its own way. Its only links are
//! those of its citations. HTML and `@name`s are written as literal text, so posting an answer notifies nobody.

use postern_report::{Line, markdown};

use super::evidence::Citation;
use super::reading::markers::{CELL, EMPHASIS, GAP, STRONG};

#[derive(Debug, Default)]
pub struct Answer {
    /// The items that the answer links to, each once.
    pub citations: Vec<Citation>,
    /// The addresses of the outside links and the images that were taken out.
    pub removed: Vec<String>,
    /// Whether the check knows the words of the answer's language. If it doesn't, it has read less of the answer.
    pub is_understood: bool,
    pub(super) pieces: Vec<Piece>,
}

#[derive(Debug)]
pub(super) enum Piece {
    /// Markdown of Postern's own that lays text out, such as a line break or a bullet.
    Markup(String),
    /// The asterisks on one side of bold or italic text.
    Emphasis(&'static str),
    Text(String),
    /// A line between a code block's fences.
    Code(String),
    Link {
        name: String,
        url: String,
    },
}

impl Answer {
    pub fn markdown(&self) -> String {
        let mut written = String::new();
        for piece in &self.pieces {
            match piece {
                Piece::Markup(verbatim) | Piece::Code(verbatim) => written += verbatim,
                Piece::Emphasis(asterisks) => written += asterisks,
                Piece::Text(text) => written += &markdown::escape(text),
                Piece::Link { name, url } => {
                    written += &format!("[{name}]({})", markdown::destination(url));
                }
            }
        }
        written.trim_start_matches('\n').trim_end().to_owned()
    }

    /// Returns the words and links alone, as one paragraph of a report. A space stands for any markup between them.
    pub fn paragraph(&self) -> Line {
        let mut paragraph = Line::default();
        let mut has_started = false;
        let mut separator = "";
        for piece in &self.pieces {
            paragraph = match piece {
                Piece::Emphasis(_) => continue,
                Piece::Markup(_) => {
                    if has_started {
                        separator = " ";
                    }
                    continue;
                }
                Piece::Text(text) | Piece::Code(text) => {
                    paragraph.text(format!("{separator}{text}"))
                }
                Piece::Link { name, url } => paragraph.text(separator).link(name, url),
            };
            has_started = true;
            separator = "";
        }
        paragraph
    }

    pub(super) fn has_words(&self) -> bool {
        self.pieces.iter().any(|piece| match piece {
            Piece::Text(text) | Piece::Code(text) => text.contains(char::is_alphanumeric),
            Piece::Link { .. } => true,
            Piece::Markup(_) | Piece::Emphasis(_) => false,
        })
    }

    pub(super) fn push_markup(&mut self, markup: &str) {
        self.pieces.push(Piece::Markup(markup.to_owned()));
    }

    pub(super) fn push_code(&mut self, line: &str) {
        self.pieces.push(Piece::Code(line.to_owned()));
    }

    /// Adds a link called `name` to `url`, which is the cited item's page or a comment on it.
    pub(super) fn push_citation(&mut self, citation: &Citation, name: String, url: &str) {
        if !self.citations.contains(citation) {
            self.citations.push(citation.clone());
        }
        self.pieces.push(Piece::Link { name, url: url.to_owned() });
    }

    /// Adds part of a line, and turns its markers back into Markdown.
    pub(super) fn push_text(&mut self, text: &str) {
        for character in text.chars() {
            match character {
                GAP => {}
                CELL => self.push_markup(" | "),
                STRONG => self.pieces.push(Piece::Emphasis("**")),
                EMPHASIS => self.pieces.push(Piece::Emphasis("*")),
                // Texts that touch become one, since escaping depends on what is on either side.
                _ => match self.pieces.last_mut() {
                    Some(Piece::Text(last)) => last.push(character),
                    _ => self.pieces.push(Piece::Text(character.to_string())),
                },
            }
        }
    }
}
