//! Changes a list of strings item by item, so that the comments and line breaks between them stay.
//!
//! It works on text, since JSON and TOML write such a list alike but for their comments.

use std::ops::Range;

use diffy::Line;
use serde_json::Value;

/// `text`, from `[` to `]`, holding `new`. Each of `old` is an item's place in `text`, and its value.
pub fn edit(text: &str, old: &[(Range<usize>, Value)], new: &[Value]) -> Option<String> {
    let before: String = old.iter().map(|(_, item)| format!("{item}\n")).collect();
    let after: String = new.iter().map(|item| format!("{item}\n")).collect();
    let patch = diffy::DiffOptions::new().set_context_len(old.len()).create_patch(&before, &after);
    let changes = patch.hunks().iter().flat_map(diffy::Hunk::lines);
    let changes: Vec<_> = changes.collect();
    let is_kept = |line: &Line<str>| matches!(line, Line::Context(_));

    let (mut edited, mut at, mut has_items) = (String::from("["), 1, false);
    let mut places = old.iter().map(|(place, _)| place);
    for run in changes.chunk_by(|a, b| !is_kept(a) && !is_kept(b)) {
        let mut added = run.iter().filter_map(|line| match line {
            Line::Insert(item) => Some(item.trim_end()),
            _ => None,
        });
        for line in run.iter().filter(|line| !matches!(line, Line::Insert(_))) {
            let place = places.next()?;
            let gap = &text[at..place.start];
            let item = if is_kept(line) { Some(&text[place.clone()]) } else { added.next() };
            // Only the text before the first of the old items has no comma.
            match (at > 1, has_items && item.is_some()) {
                (true, false) => edited += &without_comma(gap)?,
                (false, true) => edited.extend([if gap.is_empty() { ", " } else { "," }, gap]),
                _ => edited += gap,
            }
            edited.extend(item);
            (at, has_items) = (place.end, has_items || item.is_some());
        }
        for item in added {
            edited.extend([if has_items { ", " } else { "" }, item]);
            has_items = true;
        }
    }
    Some(edited + &text[at..])
}

/// What is worth keeping of the text before an item that goes.
fn without_comma(gap: &str) -> Option<String> {
    if gap.trim() == "," {
        return Some(String::new());
    }
    let mut rest = gap.trim_start();
    while !rest.starts_with(',') {
        let comment_end = if rest.starts_with("/*") { "*/" } else { "\n" };
        rest = rest.split_once(comment_end)?.1.trim_start();
    }
    Some(format!("{}{}", &gap[..gap.len() - rest.len()], &rest[1..]))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each capital letter in quotes is an item.
    fn edited(text: &str, new: &str) -> String {
        let letters = text.match_indices(char::is_uppercase);
        let old: Vec<_> = letters.map(|(at, item)| (at - 1..at + 2, item.into())).collect();
        edit(text, &old, &Vec::from_iter(new.split(' ').map(Value::from))).unwrap()
    }

    #[test]
    fn only_the_items_that_differ_are_touched() {
        for (text, new, expected) in [
            ("['A', 'B']", "B", "['B']"),
            ("['A', 'B']", "B A", r#"["B", 'A']"#),
            ("['B']", "A B", r#"["A", 'B']"#),
            ("[ # x\n 'A', # y\n 'B',\n]", "B", "[ # x\n  # y\n 'B',\n]"),
            ("[ ]", "A B", r#"["A", "B" ]"#),
            ("['A', # x\n 'B',\n]", "A C", "['A', # x\n \"C\",\n]"),
            ("['A', # x\n 'B' ]", "A C B D", "['A', \"C\", # x\n 'B', \"D\" ]"),
            ("['A', 'B', 'C', # x\n]", "A", "['A', # x\n]"),
            ("['A' /* , */ // ,\n , # x\n 'B', 'C']", "A C", "['A' /* , */ // ,\n  # x\n , 'C']"),
        ] {
            assert_eq!(edited(text, new), expected);
        }
    }
}
