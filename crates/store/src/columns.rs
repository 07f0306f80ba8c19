//! Columns that hold a value as text, such as a commit's id, a branch or a time.

use std::str::FromStr;

use rusqlite::Row;
use rusqlite::types::Type;

/// Parses a column that may be null.
pub fn optional<T>(row: &Row, index: usize) -> rusqlite::Result<Option<T>>
where
    T: FromStr<Err: std::error::Error + Send + Sync + 'static>,
{
    let Some(text) = row.get_ref(index)?.as_str_or_null()? else {
        return Ok(None);
    };
    match text.parse() {
        Ok(value) => Ok(Some(value)),
        Err(error) => {
            Err(rusqlite::Error::FromSqlConversionFailure(index, Type::Text, Box::new(error)))
        }
    }
}

/// Parses a column that must not be null.
pub fn required<T>(row: &Row, index: usize) -> rusqlite::Result<T>
where
    T: FromStr<Err: std::error::Error + Send + Sync + 'static>,
{
    optional(row, index)?.ok_or(rusqlite::Error::InvalidColumnIndex(index))
}

/// Makes a parameter for a column that may be null.
pub fn text(value: Option<impl ToString>) -> Option<String> {
    value.map(|value| value.to_string())
}
