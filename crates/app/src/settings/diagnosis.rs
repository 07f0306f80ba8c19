//! Wording a mistake in the settings, with a hint that says how to mend it.
//!
//! Nothing here lists the keys. To learn whether a table takes a key, it offers the settings' type a document that has
//! only that key, so a new setting needs no change here.

use postern_text::{list, nearest};
use serde::de::DeserializeOwned;
use toml::{Table, Value};

use super::mistake::{self, Mistake};

const EXAMPLE_SIZE: &str = "64 MiB";

/// What a hint needs to know about one kind of file.
pub struct Format {
    /// Every table that it may have, as the keys that lead to it.
    pub tables: &'static [&'static [&'static str]],
    /// The page of the manual that describes it.
    pub manual: &'static str,
}

/// The message and the hint for the `error` that came of reading `text` as a `T`.
pub fn explain<T: DeserializeOwned>(
    text: &str,
    error: &toml::de::Error,
    Format { tables, manual }: &Format,
) -> (String, String) {
    let see_the_manual = format!("{manual} shows each setting and its form");
    let document = text.parse().ok().map(Value::Table);
    match document.and_then(mistake::find::<T>) {
        Some((Mistake::UnknownName { typed, known }, _)) => {
            let home = tables.iter().find(|table| takes_key::<T>(table, &typed));
            let hint = match (home, nearest(&typed, known.iter().copied())) {
                (Some([]), _) => "it belongs at the top, before any [table]".to_owned(),
                (Some(table), _) => format!("it belongs under [{}]", table.join(".")),
                (None, Some(nearest)) => format!("did you mean `{nearest}`?"),
                (None, None) => format!("here there can be {}", list(known)),
            };
            (format!("`{typed}` is not known here"), hint)
        }
        Some((Mistake::UnreadableString(typed), keys)) if takes_size::<T>(&keys) => {
            let message =
                format!("invalid value: string {typed:?}, expected a size, as in {EXAMPLE_SIZE:?}");
            (message, see_the_manual)
        }
        _ => (error.message().to_owned(), see_the_manual),
    }
}

/// A key that is known may still refuse the value that is offered, but not as an unknown name.
fn takes_key<T: DeserializeOwned>(table: &[&str], key: &str) -> bool {
    let document = document_with(&[table, &[key]].concat(), Value::Array(Vec::new()));
    !matches!(mistake::find::<T>(document), Some((Mistake::UnknownName { .. }, _)))
}

fn takes_size<T: DeserializeOwned>(keys: &[String]) -> bool {
    mistake::find::<T>(document_with(keys, EXAMPLE_SIZE.into())).is_none()
}

/// A document that holds only `value`, under `keys`.
fn document_with(keys: &[impl ToString], value: Value) -> Value {
    keys.iter().rfold(value, |inner, key| Table::from_iter([(key.to_string(), inner)]).into())
}
