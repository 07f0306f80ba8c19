//! One line of code as HTML, with its colours and its changed words.

use std::ops::Range;

use crate::html;

/// A longer line is cut, with a note of how much is left out.
const MAX_LINE_LENGTH: usize = 5000;

pub struct DrawnLine {
    pub html: String,
    /// How many bytes are left out.
    pub cut: usize,
}

/// `text` has no line end. `classes` and `marks` may reach past it.
pub fn draw(text: &[u8], classes: &[(usize, &str)], marks: &[Range<usize>]) -> DrawnLine {
    let is_boundary = |at: &usize| text.get(*at).is_none_or(|byte| byte & 0xc0 != 0x80);
    let end = (MAX_LINE_LENGTH - 3..MAX_LINE_LENGTH)
        .find(is_boundary)
        .unwrap_or(MAX_LINE_LENGTH)
        .min(text.len());
    let class_starts = classes.iter().map(|(start, _)| *start);
    let edges = class_starts.chain(marks.iter().flat_map(|mark| [mark.start, mark.end]));
    let mut edges: Vec<usize> = edges.filter(|at| *at < end).chain([0, end]).collect();
    edges.sort_unstable();
    edges.dedup();

    let mut html = String::new();
    let mut is_in_mark = false;
    for piece in edges.windows(2) {
        let start = piece[0];
        let shown = html::bytes(&text[start..piece[1]]);
        let mark = marks.get(marks.partition_point(|mark| mark.end <= start));
        let is_marked = mark.is_some_and(|mark| mark.start <= start);
        if is_marked != is_in_mark {
            html += if is_marked { "<mark>" } else { "</mark>" };
            is_in_mark = is_marked;
        }
        match classes[..classes.partition_point(|(at, _)| *at <= start)].last() {
            None | Some((_, "")) => html += &shown,
            Some((_, class)) => html += &format!(r#"<span class="{class}">{shown}</span>"#),
        }
    }
    if is_in_mark {
        html += "</mark>";
    }
    DrawnLine { html, cut: text.len() - end }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn mark_may_span_several_colours() {
        let drawn = draw(b"if a<b", &[(0, "k"), (2, ""), (4, "k"), (5, "")], &[3..5, 5..7]);
        assert_eq!(
            drawn.html,
            r#"<span class="k">if</span> <mark>a<span class="k">&lt;</span>b</mark>"#
        );
    }

    #[test]
    fn long_line_is_cut_between_characters() {
        let DrawnLine { html, cut } = draw("é".repeat(MAX_LINE_LENGTH).as_bytes(), &[], &[]);
        assert!(html.chars().all(|character| character == 'é'));
        assert_eq!(html.len() + cut, 2 * MAX_LINE_LENGTH);
    }
}
