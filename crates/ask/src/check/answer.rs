//! An answer that has passed the check. Its only links are those of its citations, and the rest is escaped text or code.

use postern_report::{Line, markdown};

use super::Citation;
use super::reading::token::{CELL, EMPHASIS, GAP, STRONG};

#[derive(Debug, Default)]
pub struct Answer {
    pub citations: Vec<Citation>,
    /// The addresses of the outside links and the images that were taken out.
    pub removed: Vec<String>,
    /// The check knows the words of the answer's language. If it doesn't, it has read less of the answer.
    pub is_understood: bool,
    pub(super) pieces: Vec<Piece>,
}

#[derive(Debug)]
pub(super) enum Piece {
    Markup(String),
    Stress(&'static str),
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
        let write = |piece: &Piece| match piece {
            Piece::Markup(text) | Piece::Code(text) => text.clone(),
            Piece::Stress(stress) => (*stress).to_owned(),
            Piece::Text(text) => markdown::escape(text),
            Piece::Link { name, url } => format!("[{name}]({})", markdown::destination(url)),
        };
        let written: String = self.pieces.iter().map(write).collect();
        written.trim_start_matches('\n').trim_end().to_owned()
    }

    /// The words and links alone, as one paragraph of a report.
    pub fn paragraph(&self) -> Line {
        let mut gap = None;
        self.pieces.iter().fold(Line::default(), |line, piece| match piece {
            Piece::Markup(_) => {
                gap = gap.map(|_| " ");
                line
            }
            Piece::Stress(_) => line,
            Piece::Text(text) | Piece::Code(text) => {
                line.text(format!("{}{text}", gap.replace("").unwrap_or("")))
            }
            Piece::Link { name, url } => line.text(gap.replace("").unwrap_or("")).link(name, url),
        })
    }

    pub(super) fn has_words(&self) -> bool {
        let is_worded = |piece: &Piece| matches!(piece, Piece::Text(it) | Piece::Code(it) if it.contains(char::is_alphanumeric));
        !self.citations.is_empty() || self.pieces.iter().any(is_worded)
    }

    /// Texts that touch become one, since escaping depends on what is on either side.
    pub(super) fn push_text(&mut self, text: &str) {
        for character in text.chars() {
            match (character, self.pieces.last_mut()) {
                (GAP, _) => {}
                (CELL, _) => self.pieces.push(Piece::Markup(" | ".to_owned())),
                (STRONG, _) => self.pieces.push(Piece::Stress("**")),
                (EMPHASIS, _) => self.pieces.push(Piece::Stress("*")),
                (_, Some(Piece::Text(last))) => last.push(character),
                _ => self.pieces.push(Piece::Text(character.into())),
            }
        }
    }
}
