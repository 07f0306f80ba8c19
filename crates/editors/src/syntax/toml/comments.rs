//! Keeps the user's comments when a key or an item is removed. toml_edit stores them with it, so they would go too.

use toml_edit::{Array, Decor, Item, Key, RawString, Table};

pub fn prefix(decor: &Decor) -> &str {
    decor.prefix().and_then(RawString::as_str).unwrap_or_default()
}

pub fn suffix(decor: &Decor) -> &str {
    decor.suffix().and_then(RawString::as_str).unwrap_or_default()
}

/// Removes a key, or a table with all that it holds. Its comments go to a neighbouring line.
pub fn remove_key(table: &mut Table, name: &str) {
    let names_before = table.iter().take_while(|(other, _)| *other != name).count();
    let Some((key, item)) = table.remove_entry(name) else { return };
    let comments = comment_lines(&key, &item);
    if comments.is_empty() {
        return;
    }
    let comments = comments.join("\n");

    let next = table.iter_mut().skip(names_before).find(|(_, item)| item.is_value());
    if let Some((mut key, _)) = next {
        let decor = key.leaf_decor_mut();
        decor.set_prefix(format!("{comments}\n{}", prefix(decor)));
        return;
    }
    let add_below = |decor: &mut Decor| decor.set_suffix(format!("{}\n{comments}", suffix(decor)));
    let last_value = table.iter_mut().filter_map(|(_, item)| item.as_value_mut()).last();
    match last_value {
        Some(value) => add_below(value.decor_mut()),
        None => add_below(table.decor_mut()),
    }
}

fn comment_lines(key: &Key, item: &Item) -> Vec<String> {
    let mut lines = comments_in(prefix(key.leaf_decor()));
    if let Item::Value(value) = item {
        lines.extend(comments_in(suffix(value.decor())));
    }
    if let Item::Table(table) = item {
        lines.extend(comments_in(prefix(table.decor())));
        lines.extend(comments_in(suffix(table.decor())));
        for (key, item) in table.iter().filter_map(|(name, _)| table.get_key_value(name)) {
            lines.extend(comment_lines(key, item));
        }
    }
    lines
}

/// Returns the comments in the text between two tokens, which is all of it that isn't space.
fn comments_in(gap: &str) -> Vec<String> {
    gap.lines().map(str::trim).filter(|line| !line.is_empty()).map(str::to_owned).collect()
}

/// Removes an item of a list. Any comment before or after it stays in its place.
pub fn remove_item(array: &mut Array, index: usize) {
    let removed = array.remove(index);
    let gap = format!("{}{}", prefix(removed.decor()), suffix(removed.decor()));
    let has_comment = gap.contains('#');
    let Some(next) = array.get_mut(index) else {
        let kept = if has_comment { &gap } else { suffix(removed.decor()) };
        let trailing = array.trailing().as_str().unwrap_or_default();
        array.set_trailing(format!("{kept}{trailing}"));
        return;
    };
    let next_gap = prefix(next.decor());
    let joined = if has_comment {
        format!("{gap}{}", next_gap.trim_start())
    } else if index == 0 && !next_gap.contains('#') {
        gap
    } else {
        return;
    };
    next.decor_mut().set_prefix(joined);
}
