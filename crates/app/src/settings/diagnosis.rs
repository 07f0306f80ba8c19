//! Words a mistake in the settings, with a hint that says how to mend it.
//!
//! Nothing here lists the keys, so a new setting needs no change here. Serde's own message names those that a table takes.
//! To learn which table takes a key, the settings' type is offered a document that has only that key.

use postern_text::{list, nearest};
use serde::de::DeserializeOwned;
use toml::{Table, Value};

/// How bytesize ends its message about a string that is not a size.
const NOT_A_SIZE: &str = "expected parsable string";
/// What serde says of `[NAME]` in the place of `[[NAME]]`.
const ONE_TABLE_FOR_MANY: &str = "invalid type: map, expected a sequence";

/// What a hint needs to know about one kind of file.
pub struct Format {
    /// Every table that it may have, as the keys that lead to it.
    pub tables: &'static [&'static [&'static str]],
    /// The tables at its top that may be repeated, as `[[NAME]]`.
    pub repeated_tables: &'static [&'static str],
    /// The page of the manual that describes it.
    pub manual: &'static str,
}

pub struct Diagnosis {
    pub message: String,
    pub hint: String,
}

/// A key, or a value that has to be one of a few words, that is none of those known in its place.
#[derive(Debug, PartialEq)]
struct UnknownName<'a> {
    typed: &'a str,
    known: Vec<&'a str>,
}

impl<'a> UnknownName<'a> {
    /// Reads serde's "unknown field `x`, expected one of `a`, `b`, `c`".
    fn in_message(message: &'a str) -> Option<Self> {
        let rest = message
            .strip_prefix("unknown field `")
            .or_else(|| message.strip_prefix("unknown variant `"))?;
        // What was typed may hold anything, but what follows it is Postern's own.
        let (typed, expected) = rest.rsplit_once("`, expected ")?;
        Some(Self { typed, known: expected.split('`').skip(1).step_by(2).collect() })
    }
}

/// Explains the `error` that came of reading a file as a `T`.
pub fn diagnose<T: DeserializeOwned>(error: &toml::de::Error, format: &Format) -> Diagnosis {
    if let Some(name) = UnknownName::in_message(error.message()) {
        let message = format!("`{}` is not known here", name.typed);
        return Diagnosis { message, hint: hint_for::<T>(&name, format) };
    }
    if error.message() == ONE_TABLE_FOR_MANY
        && let Some(table) = format.repeated_tables.first()
    {
        let message = "this must be a list".to_owned();
        let hint = format!("a table that can be repeated has two brackets, as in [[{table}]]");
        return Diagnosis { message, hint };
    }
    Diagnosis {
        message: error.message().replace(NOT_A_SIZE, "expected a size, as in \"64 MiB\""),
        hint: format!("Postern's {} shows each setting and its form", format.manual),
    }
}

fn hint_for<T: DeserializeOwned>(name: &UnknownName, format: &Format) -> String {
    if let Some(table) =
        format.repeated_tables.iter().find(|table| repeated_table_takes_key::<T>(table, name.typed))
    {
        return format!("it belongs under a [[{table}]]");
    }
    if let Some(table) = format.tables.iter().find(|table| takes_key::<T>(table, name.typed)) {
        if table.is_empty() {
            return "it belongs at the top, before any [table]".to_owned();
        }
        return format!("it belongs under [{}]", table.join("."));
    }
    match nearest(name.typed, name.known.iter().copied()) {
        Some(nearest) => format!("did you mean `{nearest}`?"),
        None => format!("here there can be {}", list(&name.known)),
    }
}

fn with_only(key: &str, value: impl Into<Value>) -> Table {
    Table::from_iter([(key.to_owned(), value.into())])
}

fn repeated_table_takes_key<T: DeserializeOwned>(table: &str, key: &str) -> bool {
    knows_all_keys::<T>(with_only(table, vec![with_only(key, Value::Array(Vec::new()))]))
}

fn takes_key<T: DeserializeOwned>(table: &[&str], key: &str) -> bool {
    let mut document = with_only(key, Value::Array(Vec::new()));
    for name in table.iter().rev() {
        document = with_only(name, document);
    }
    knows_all_keys::<T>(document)
}

/// A key that is known may still refuse the value that is offered, but not as an unknown name.
fn knows_all_keys<T: DeserializeOwned>(document: Table) -> bool {
    match document.try_into::<T>() {
        Ok(_) => true,
        Err(error) => UnknownName::in_message(error.message()).is_none(),
    }
}

#[cfg(test)]
mod tests {
    use serde::de::Error as _;
    use serde::de::value::Error;

    use super::*;

    #[test]
    fn serdes_message_gives_the_typed_name_and_any_number_of_known_ones() {
        let typed = "x`, expected `y";
        for known in [&["a"][..], &["a", "b"], &["a", "b", "c"]] {
            for error in [Error::unknown_field(typed, known), Error::unknown_variant(typed, known)]
            {
                let message = error.to_string();
                let expected = UnknownName { typed, known: known.to_vec() };
                assert_eq!(UnknownName::in_message(&message), Some(expected));
            }
        }
    }
}
