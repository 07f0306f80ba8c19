//! Drawing a file's lines, until there are as many as a browser is given.

use std::ops::Range;

use serde::Serialize;

use super::colours::Colours;
use super::line;

const MAX_LINES: usize = 20_000;
const MAX_HTML_SIZE: usize = 4 << 20;

#[derive(Serialize)]
pub struct Line {
    /// Its number on each side that has it.
    pub old: Option<usize>,
    pub new: Option<usize>,
    /// Its index in the text that it was drawn from, which tells it from others that have no number.
    index: usize,
    pub html: String,
    /// How many bytes of it are left out.
    cut: usize,
    lacks_newline: bool,
}

/// Draws the lines of one file, and counts them against the limits.
pub struct LineDrawer {
    is_crlf: bool,
    lines_drawn: usize,
    html_size: usize,
    is_cut: bool,
}

impl LineDrawer {
    pub fn new(is_crlf: bool) -> Self {
        Self { is_crlf, lines_drawn: 0, html_size: 0, is_cut: false }
    }

    /// Whether any line, or the end of one, may have been left out.
    pub fn has_cut(&self) -> bool {
        self.is_cut || self.is_full()
    }

    pub fn is_full(&self) -> bool {
        self.lines_drawn > MAX_LINES || self.html_size > MAX_HTML_SIZE
    }

    /// `numbers` gives a line's place on each side, counted from 0.
    pub fn draw(
        &mut self,
        text: &[&[u8]],
        range: Range<usize>,
        colours: &Colours,
        marks: &[Vec<Range<usize>>],
        numbers: impl Fn(usize) -> (Option<usize>, Option<usize>),
    ) -> Vec<Line> {
        let mut lines = Vec::new();
        for (index, at) in range.enumerate() {
            if self.is_full() {
                break;
            }
            let content = text[at].strip_suffix(if self.is_crlf { &b"\r\n"[..] } else { b"\n" });
            let marks = marks.get(index).map_or(&[][..], Vec::as_slice);
            let line::DrawnLine { html, cut } =
                line::draw(content.unwrap_or(text[at]), &colours.line(at), marks);
            self.lines_drawn += 1;
            self.html_size += html.len();
            self.is_cut |= cut > 0;
            let (old, new) = numbers(at);
            lines.push(Line {
                old: old.map(|index| index + 1),
                new: new.map(|index| index + 1),
                index: at,
                html,
                cut,
                lacks_newline: content.is_none(),
            });
        }
        lines
    }
}
