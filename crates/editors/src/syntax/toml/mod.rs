//! TOML, edited through toml_edit's documents.

mod comments;
mod original_text;
mod values;

use postern_probe::Object;
use postern_system::text_file::line_number;
use serde_json::Value as Json;
use toml_edit::{DocumentMut, InlineTable, Item, Table};

use crate::fault::SyntaxFault;

pub fn parse(text: &str) -> Result<Json, SyntaxFault> {
    toml::from_str(text).map_err(|error| SyntaxFault {
        line: line_number(text, error.span().map_or(0, |span| span.start)),
        message: error.message().to_owned(),
    })
}

/// Makes the table that `keys` lead to hold exactly `fields`, and keeps the comments and layout of `text`.
///
/// Returns `None` if `text` isn't TOML or has no place for the table, or if the result wouldn't read back as intended.
pub fn update_toml_table(text: &str, keys: &[&str], fields: &Object) -> Option<String> {
    let mut expected = parse(text).ok()?;
    let mut table = expected.as_object_mut()?;
    for key in keys {
        table = table.entry(*key).or_insert_with(|| Object::new().into()).as_object_mut()?;
    }
    let old_fields = std::mem::replace(table, fields.clone());
    if old_fields == *fields {
        return Some(text.to_owned());
    }

    let mut document: DocumentMut = text.replace("\r\n", "\n").parse().ok()?;
    let unchanged = document.to_string();
    give_header_at_end(&mut document, keys)?;
    values::set_fields(table_at(&mut document, keys)?, &old_fields, fields)?;
    let changed = document.to_string();

    let is_as_intended = |candidate: &str| parse(candidate).is_ok_and(|root| root == expected);
    let updated = match original_text::merge(text, &unchanged, &changed) {
        Some(merged) if is_as_intended(&merged) => merged,
        _ => changed,
    };
    let updated = original_text::restore_line_ends(text, &updated);
    if is_as_intended(&updated) { Some(updated) } else { None }
}

/// Finds a table. Any that is missing on the way is made, in its parent's style.
fn table_at<'a>(document: &'a mut DocumentMut, keys: &[&str]) -> Option<&'a mut Item> {
    let mut item = document.as_item_mut();
    for key in keys {
        let empty = if item.is_inline_table() {
            toml_edit::value(InlineTable::new())
        } else {
            let mut table = Table::new();
            table.set_implicit(true);
            Item::Table(table)
        };
        item = item.as_table_like_mut()?.entry(key).or_insert(empty);
    }
    Some(item)
}

/// Gives a table a header, if it has no lines of its own yet. Anywhere but at the end of the file, a new header could
/// come between another table and its comments.
fn give_header_at_end(document: &mut DocumentMut, keys: &[&str]) -> Option<()> {
    let mut before_header = document.trailing().as_str().unwrap_or_default().to_owned();
    if !before_header.is_empty() && !before_header.ends_with('\n') {
        before_header.push('\n');
    }
    if !document.is_empty() || !before_header.is_empty() {
        before_header.push('\n');
    }
    if let Item::Table(table) = table_at(document, keys)?
        && table.is_implicit()
        && !table.is_dotted()
    {
        table.set_implicit(false);
        table.set_position(Some(isize::MAX));
        table.decor_mut().set_prefix(before_header);
        document.set_trailing("");
    }
    Some(())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn updated(text: &str, fields: Json) -> String {
        update_toml_table(text, &["t"], fields.as_object().unwrap()).unwrap()
    }

    #[test]
    fn only_the_items_of_a_list_that_differ_are_touched() {
        for (old, new, expected) in [
            ("['A', 'B']", "B", "['B']"),
            ("['A', 'B']", "B A", r#"["B", 'A']"#),
            ("['B']", "A B", r#"["A", 'B']"#),
            ("[ 'A' ]", "A B", r#"[ 'A', "B" ]"#),
            ("[ # x\n 'A', # y\n 'B',\n]", "B", "[ # x\n # y\n 'B',\n]"),
            ("['A', # x\n 'B',\n]", "A C", "['A', # x\n \"C\",\n]"),
            ("['A', # x\n 'B' ]", "A C B D", "['A', \"C\", # x\n 'B', \"D\" ]"),
            ("['A', 'B', 'C', # x\n]", "A", "['A', # x\n]"),
        ] {
            let items: Vec<_> = new.split(' ').collect();
            let text = updated(&format!("[t]\nlist = {old}\n"), json!({"list": items}));
            assert_eq!(text, format!("[t]\nlist = {expected}\n"));
        }
    }

    #[test]
    fn comments_outlive_the_key_that_they_were_beside() {
        for (text, expected) in [
            ("[t]\n# x\ngone = 1 # y\na = 1\n", "[t]\n# x\n# y\na = 1\n"),
            ("[t]\na = 1 # w\n# x\ngone = 1 # y\n[u]\n", "[t]\na = 1 # w\n# x\n# y\n[u]\n"),
            ("[t]\na = 1\n[t.gone] # x\nb = 2 # y\n", "[t]\na = 1\n# x\n# y\n"),
        ] {
            assert_eq!(updated(text, json!({"a": 1})), expected);
        }
        assert_eq!(updated("[t]\ngone = 1 # x\n", json!({})), "[t]\n# x\n");
    }

    #[test]
    fn inline_table_keeps_its_spacing() {
        assert_eq!(updated("t = { a = 1, gone = 2 }\n", json!({"a": 1})), "t = { a = 1 }\n");
        let added = updated("t = { a = 1 }\n", json!({"a": 1, "b": true}));
        assert_eq!(added, "t = { a = 1, b = true }\n");
    }

    #[test]
    fn new_key_is_added_even_among_scattered_dotted_keys() {
        let text = updated("t.a = 1\nb = 2 # x\nt.c = 3\n", json!({"a": 1, "c": 3, "d": true}));
        assert_eq!(parse(&text).unwrap(), json!({"t": {"a": 1, "c": 3, "d": true}, "b": 2}));
        assert!(text.contains("b = 2 # x\n"), "{text}");
    }

    #[test]
    fn value_in_the_place_of_the_table_is_not_overwritten() {
        assert_eq!(update_toml_table("t = 1", &["t"], &Object::new()), None);
    }
}
