//! Drawing a file's lines, until there are as many as a browser is given.

use std::ops::Range;

use serde::Serialize;

use super::colours::Colours;
use super::line;

const MAX_LINES: usize = 20_000;
const MAX_HTML: usize = 4 << 20;

#[derive(Serialize)]
pub struct Line {
    /// Its number on each side that has it.
    pub old: Option<usize>,
    pub new: Option<usize>,
    pub html: String,
    /// How many bytes of it are left out.
    cut: usize,
    lacks_newline: bool,
}

pub struct Pen {
    is_crlf: bool,
    lines: usize,
    html: usize,
    is_cut: bool,
}

impl Pen {
    pub fn new(is_crlf: bool) -> Self {
        Self { is_crlf, lines: 0, html: 0, is_cut: false }
    }

    /// Whether any line, or the end of one, may have been left out.
    pub fn has_cut(&self) -> bool {
        self.is_cut || self.is_spent()
    }

    pub fn is_spent(&self) -> bool {
        self.lines > MAX_LINES || self.html > MAX_HTML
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
            if self.is_spent() {
                break;
            }
            let content = text[at].strip_suffix(if self.is_crlf { &b"\r\n"[..] } else { b"\n" });
            let marks = marks.get(index).map_or(&[][..], Vec::as_slice);
            let line::Drawn { html, cut } =
                line::draw(content.unwrap_or(text[at]), colours.line(at), marks);
            (self.lines, self.html) = (self.lines + 1, self.html + html.len());
            self.is_cut |= cut > 0;
            let (old, new) = numbers(at);
            let [old, new] = [old, new].map(|at| Some(at? + 1));
            lines.push(Line { old, new, html, cut, lacks_newline: content.is_none() });
        }
        lines
    }
}
