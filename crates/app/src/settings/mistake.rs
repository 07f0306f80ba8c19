//! Deserializing TOML with an error that keeps its facts.
//!
//! Serde tells an error type which name was unknown and which names it knows. toml's error turns that into a sentence
//! at once, so a file that has failed is read a second time, through the deserializer here.

use std::fmt::Display;

use serde::de::value::{MapDeserializer, SeqDeserializer};
use serde::de::{
    self, DeserializeOwned, Deserializer, Expected, IntoDeserializer, Unexpected, Visitor,
};
use serde_path_to_error::Segment;
use toml::Value;

#[derive(Debug, thiserror::Error)]
#[error("{self:?}")]
pub enum Mistake {
    /// A key, or a value that has to be one of a few words, is none of those that are known there.
    UnknownName {
        typed: String,
        known: &'static [&'static str],
    },
    /// A string is in the right place, but its text is not in the form that the setting takes.
    UnreadableString(String),
    Other,
}

/// The first mistake that keeps `document` from being a `T`, and the keys that lead to it.
pub fn find<T: DeserializeOwned>(document: Value) -> Option<(Mistake, Vec<String>)> {
    let error = serde_path_to_error::deserialize::<_, T>(Node(document)).err()?;
    let keys = error.path().iter().map(Segment::to_string).collect();
    Some((error.into_inner(), keys))
}

impl de::Error for Mistake {
    fn custom<T: Display>(_: T) -> Self {
        Self::Other
    }

    fn unknown_field(typed: &str, known: &'static [&'static str]) -> Self {
        Self::UnknownName { typed: typed.to_owned(), known }
    }

    fn unknown_variant(typed: &str, known: &'static [&'static str]) -> Self {
        Self::unknown_field(typed, known)
    }

    fn invalid_value(found: Unexpected, _: &dyn Expected) -> Self {
        match found {
            Unexpected::Str(text) => Self::UnreadableString(text.to_owned()),
            _ => Self::Other,
        }
    }
}

struct Node(Value);

impl<'de> Deserializer<'de> for Node {
    type Error = Mistake;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mistake> {
        match self.0 {
            Value::String(text) => visitor.visit_string(text),
            Value::Integer(number) => visitor.visit_i64(number),
            Value::Float(number) => visitor.visit_f64(number),
            Value::Boolean(truth) => visitor.visit_bool(truth),
            // No setting takes a date.
            Value::Datetime(_) => Err(Mistake::Other),
            Value::Array(items) => {
                visitor.visit_seq(SeqDeserializer::new(items.into_iter().map(Self)))
            }
            Value::Table(table) => visitor.visit_map(MapDeserializer::new(
                table.into_iter().map(|(key, value)| (key, Self(value))),
            )),
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mistake> {
        visitor.visit_some(self)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _name: &str,
        visitor: V,
    ) -> Result<V::Value, Mistake> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _name: &str,
        _variants: &[&str],
        visitor: V,
    ) -> Result<V::Value, Mistake> {
        match self.0 {
            Value::String(word) => visitor.visit_enum(word.into_deserializer()),
            _ => Err(Mistake::Other),
        }
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf
        unit unit_struct seq tuple tuple_struct map struct identifier ignored_any
    }
}

impl IntoDeserializer<'_, Mistake> for Node {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}
