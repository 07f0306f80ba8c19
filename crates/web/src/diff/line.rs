//! One line of code as HTML, with its colours and its changed words.

use std::ops::Range;

use crate::html;

/// A longer line is cut, with a note of how much is left out.
const LONGEST: usize = 5000;

pub struct Drawn {
    pub html: String,
    /// How many bytes are left out.
    pub cut: usize,
}

/// `text` has no line end. `classes` and `marks` may reach past it.
pub fn draw(text: &[u8], classes: &[(usize, &str)], marks: &[Range<usize>]) -> Drawn {
    let is_boundary = |at: &usize| text.get(*at).is_none_or(|byte| byte & 0xc0 != 0x80);
    let end = (LONGEST - 3..LONGEST).find(is_boundary).unwrap_or(LONGEST).min(text.len());
    let class_starts = classes.iter().map(|(start, _)| *start);
    let edges = class_starts.chain(marks.iter().flat_map(|it| [it.start, it.end]));
    let mut edges: Vec<usize> = edges.filter(|at| *at < end).chain([0, end]).collect();
    edges.sort_unstable();
    edges.dedup();

    let (mut html, mut is_in_mark) = (String::new(), false);
    for piece in edges.windows(2) {
        let (start, shown) = (piece[0], html::bytes(&text[piece[0]..piece[1]]));
        let mark = marks.get(marks.partition_point(|it| it.end <= start));
        let is_marked = mark.is_some_and(|it| it.start <= start);
        if is_marked != is_in_mark {
            html += if is_marked { "<mark>" } else { "</mark>" };
            is_in_mark = is_marked;
        }
        match classes[..classes.partition_point(|(at, _)| *at <= start)].last() {
            None | Some((_, "")) => html += &shown,
            Some((_, class)) => html += &format!(r#"<span class="{class}">{shown}</span>"#),
        }
    }
    html += if is_in_mark { "</mark>" } else { "" };
    Drawn { html, cut: text.len() - end }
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
        let Drawn { html, cut } = draw("é".repeat(LONGEST).as_bytes(), &[], &[]);
        assert!(html.chars().all(|it| it == 'é'));
        assert_eq!(html.len() + cut, 2 * LONGEST);
    }
}
