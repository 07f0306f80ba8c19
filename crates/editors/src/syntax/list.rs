//! Plans the change of a list item by item, so that the items which stay keep their comments and line breaks.

use serde_json::Value;

/// One step. Its index is into the list as the steps before it have left it.
#[derive(Debug, PartialEq)]
pub enum ListEdit<'a> {
    Insert(usize, &'a Value),
    Replace(usize, &'a Value),
    Remove(usize),
}

/// Returns the steps that turn `old` into `new`.
pub fn list_edits<'a>(mut old: &[Value], new: &'a [Value]) -> Vec<ListEdit<'a>> {
    let mut edits = Vec::new();
    let mut index = 0;
    while let Some(wanted) = new.get(index) {
        let Some(present) = old.first() else {
            edits.push(ListEdit::Insert(index, wanted));
            index += 1;
            continue;
        };
        if present == wanted {
            old = &old[1..];
            index += 1;
        } else if new[index..].contains(present) {
            edits.push(ListEdit::Insert(index, wanted));
            index += 1;
        } else if old.contains(wanted) {
            edits.push(ListEdit::Remove(index));
            old = &old[1..];
        } else {
            edits.push(ListEdit::Replace(index, wanted));
            old = &old[1..];
            index += 1;
        }
    }
    edits.extend(old.iter().map(|_| ListEdit::Remove(index)));
    edits
}
