//! Gives back what toml_edit changes in any document that it writes: it gathers scattered dotted keys, respells some
//! headers, and ends every line with LF.

use diffy::{DiffOptions, Line};

/// Applies to `original` only the difference between two of toml_edit's renderings of it. The result's lines end with LF.
///
/// Returns `None` if that difference touches a line that toml_edit has moved or respelt.
pub fn merge(original: &str, unchanged: &str, changed: &str) -> Option<String> {
    diffy::merge(unchanged, &with_plain_line_ends(original), changed).ok()
}

/// Ends each line of `updated` as it ended in `original`, and each new line as the first line of `original` does.
pub fn restore_line_ends(original: &str, updated: &str) -> String {
    let is_crlf = original.split_once('\n').is_some_and(|(first, _)| first.ends_with('\r'));
    let line_end = if is_crlf { "\r\n" } else { "\n" };
    let plain = with_plain_line_ends(original);
    let whole_file = plain.lines().count();
    let patch = DiffOptions::new().set_context_len(whole_file).create_patch(&plain, updated);

    let mut original_lines = original.split_inclusive('\n');
    let mut restored = String::new();
    for line in patch.hunks().iter().flat_map(diffy::Hunk::lines) {
        match line {
            Line::Context(_) => restored.extend(original_lines.next()),
            Line::Delete(_) => {
                original_lines.next();
            }
            Line::Insert(text) => {
                // The original's last line may have had no end.
                if !restored.is_empty() && !restored.ends_with('\n') {
                    restored += line_end;
                }
                restored += &text.replace('\n', line_end);
            }
        }
    }
    restored
}

fn with_plain_line_ends(text: &str) -> String {
    text.lines().flat_map(|line| [line, "\n"]).collect()
}
