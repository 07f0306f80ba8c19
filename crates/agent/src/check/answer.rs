//! An answer that has passed the check. Its only links are those of its citations, and the rest is escaped text.

use postern_report::{Line, markdown};

use super::Citation;
use super::scan::{EMPHASIS, STRONG};

#[derive(Debug, Default)]
pub struct Answer {
    pub citations: Vec<Citation>,
    /// The addresses of the outside links and the images that were taken out.
    pub removed: Vec<String>,
    pub(super) pieces: Vec<Piece>,
}

#[derive(Debug)]
pub(super) enum Piece {
    Markup(String),
    Stress(&'static str),
    Text(String),
    /// `state` is shown after the link, for an item that the model gave none.
    Item {
        name: String,
        url: String,
        state: Option<String>,
    },
}

impl Answer {
    pub fn markdown(&self) -> String {
        let write = |piece: &Piece| match piece {
            Piece::Markup(markup) => markup.clone(),
            Piece::Stress(stress) => (*stress).to_owned(),
            Piece::Text(text) => markdown::escape(text),
            Piece::Item { name, url, state } => {
                format!("[{name}]({}){}", markdown::destination(url), mark(state))
            }
        };
        self.pieces.iter().map(write).collect::<String>().trim_end().to_owned()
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
            Piece::Text(text) => line.text(format!("{}{text}", gap.replace("").unwrap_or(""))),
            Piece::Item { name, url, state } => {
                line.text(gap.replace("").unwrap_or("")).link(name, url).text(mark(state))
            }
        })
    }

    pub(super) fn has_words(&self) -> bool {
        let is_worded =
            |piece: &Piece| matches!(piece, Piece::Text(it) if it.contains(char::is_alphanumeric));
        !self.citations.is_empty() || self.pieces.iter().any(is_worded)
    }

    /// Texts that touch become one, since escaping depends on what is on either side.
    pub(super) fn push_text(&mut self, text: &str) {
        for character in text.chars() {
            match (character, self.pieces.last_mut()) {
                (STRONG, _) => self.pieces.push(Piece::Stress("**")),
                (EMPHASIS, _) => self.pieces.push(Piece::Stress("*")),
                (_, Some(Piece::Text(last))) => last.push(character),
                _ => self.pieces.push(Piece::Text(character.into())),
            }
        }
    }
}

fn mark(state: &Option<String>) -> String {
    state.as_ref().map(|state| format!(" ({state})")).unwrap_or_default()
}
