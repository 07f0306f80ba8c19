//! The languages that a report can be written in. Each is one message file in `languages/`.
//!
//! To add a language:
//!
//! 1. Copy `en.ftl` and translate it. Besides the report's messages, it has the language's words for periods and labels.
//! 2. Add a line to [`FILES`].
//! 3. Run this crate's tests, which name any message that is missing.
//! 4. Add a word list to `crates/ask/vocabulary`, if what a model writes in that language is to be checked.

use std::str::FromStr;
use std::sync::LazyLock;

use fluent_bundle::concurrent::FluentBundle;
use fluent_bundle::{FluentArgs, FluentResource};
use jiff::civil::Date;
use postern_text::{excerpt, list};
use postern_tracker::State;

use crate::line::Line;
use crate::spelling::folded;

/// Each language's tag and its messages. The first is the default.
const FILES: &[(&str, &str)] = &[
    ("en", include_str!("../languages/en.ftl")),
    ("es", include_str!("../languages/es.ftl")),
    ("ja", include_str!("../languages/ja.ftl")),
    ("zh", include_str!("../languages/zh.ftl")),
];

const MAX_NAMES_SHOWN: usize = 3;
/// In characters.
const MAX_NAME_LENGTH: usize = 80;
/// Fluent is given a value's name between two of these, in place of the value.
const PLACEHOLDER_MARK: char = '\0';

static BUNDLES: LazyLock<Vec<FluentBundle<FluentResource>>> =
    LazyLock::new(|| FILES.iter().map(|(tag, file)| load_bundle(tag, file)).collect());

fn load_bundle(tag: &str, file: &str) -> FluentBundle<FluentResource> {
    let locales = tag.parse().into_iter().collect();
    let mut bundle = FluentBundle::new_concurrent(locales);
    // The marks that isolate a value are invisible characters, which reports leave out.
    bundle.set_use_isolating(false);
    let messages = match FluentResource::try_new(file.to_owned()) {
        Ok(messages) => messages,
        Err((readable_messages, _errors)) => readable_messages,
    };
    bundle.add_resource_overriding(messages);
    bundle
}

/// Words a message with its values, as in `say!(language, "by", "name" = author)`.
macro_rules! say {
    ($language:expr, $id:expr $(, $name:literal = $value:expr)* $(,)?) => {
        $language.line($id, &[$(($name, $crate::language::Value::from($value))),*])
    };
}
pub(crate) use say;

/// What fills a gap in a message.
pub(crate) enum Value {
    /// A number, which may also choose between singular and plural.
    Number(usize),
    Words(Line),
}

impl From<usize> for Value {
    fn from(number: usize) -> Self {
        Self::Number(number)
    }
}

impl From<Line> for Value {
    fn from(line: Line) -> Self {
        Self::Words(line)
    }
}

impl From<&String> for Value {
    fn from(text: &String) -> Self {
        Self::Words(text.into())
    }
}

impl From<Date> for Value {
    fn from(day: Date) -> Self {
        Self::Words(day.to_string().into())
    }
}

/// A language, as its index in [`FILES`].
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Language(usize);

#[derive(Debug, thiserror::Error)]
#[error("there are no reports in {0:?}; choose {tags}", tags = list(Language::all().map(Language::tag)))]
pub struct UnknownLanguage(String);

impl FromStr for Language {
    type Err = UnknownLanguage;

    /// Takes a tag or a locale, as in `es`, `es-MX` or `ja_JP.UTF-8`, or the language's name.
    fn from_str(text: &str) -> Result<Self, UnknownLanguage> {
        let without_region = text.trim().split(['-', '_', '.']).next().unwrap_or_default();
        let language = Self::all().find(|language| language.is_called(without_region));
        language.ok_or_else(|| UnknownLanguage(excerpt(text, 40)))
    }
}

impl Language {
    pub fn all() -> impl Iterator<Item = Self> {
        (0..FILES.len()).map(Self)
    }

    pub fn tag(self) -> &'static str {
        FILES[self.0].0
    }

    pub fn english_name(self) -> String {
        self.format("english-name", None)
    }

    fn is_called(self, typed: &str) -> bool {
        let own_name = self.format("own-name", None);
        let english_name = self.english_name();
        // "Chinese" is enough for Simplified Chinese.
        let short_name = english_name.rsplit(' ').next().unwrap_or_default();
        let names = [self.tag(), &own_name, &english_name, short_name];
        names.iter().any(|name| folded(name) == folded(typed))
    }

    /// Returns this language's word for an item's state.
    pub fn state(self, state: State) -> String {
        let id = match state {
            State::Open => "state-open",
            State::Closed => "state-closed",
            State::Merged => "state-merged",
        };
        self.format(id, None)
    }

    /// Words the message `id`. A value may hold links, so Fluent is given only a placeholder for it.
    pub(crate) fn line(self, id: &str, values: &[(&str, Value)]) -> Line {
        let mut arguments = FluentArgs::new();
        for (name, value) in values {
            match value {
                Value::Number(number) => arguments.set(*name, *number),
                Value::Words(_) => {
                    arguments.set(*name, format!("{PLACEHOLDER_MARK}{name}{PLACEHOLDER_MARK}"));
                }
            }
        }
        let text = self.format(id, Some(&arguments));

        let mut line = Line::new();
        for (index, piece) in text.split(PLACEHOLDER_MARK).enumerate() {
            let is_placeholder = index % 2 == 1;
            if is_placeholder
                && let Some((_, Value::Words(words))) =
                    values.iter().find(|(name, _)| *name == piece)
            {
                line = line.append(words.clone());
            } else {
                line = line.text(piece);
            }
        }
        line
    }

    /// Joins `lines`, with the message `separator_id` between them.
    pub(crate) fn join(self, separator_id: &str, lines: impl IntoIterator<Item = Line>) -> Line {
        let mut lines = lines.into_iter();
        let mut joined = lines.next().unwrap_or_default();
        for line in lines {
            joined = joined.text(self.format(separator_id, None)).append(line);
        }
        joined
    }

    /// Lists the first few names, and says how many others there are.
    pub(crate) fn first_few(self, names: &[String]) -> Line {
        let (shown, others) = names.split_at(names.len().min(MAX_NAMES_SHOWN));
        let shown = shown.iter().map(|name| Line::from(excerpt(name, MAX_NAME_LENGTH)));
        self.and_more(self.join("comma", shown), others.len())
    }

    pub(crate) fn and_more(self, shown: Line, more: usize) -> Line {
        if more == 0 {
            return shown;
        }
        say!(self, "and-more", "shown" = shown, "count" = more)
    }

    /// Returns the entries of a message that is a list with commas.
    pub(crate) fn list(self, id: &str) -> Vec<String> {
        let text = self.format(id, None);
        let entries = text.split(',').map(str::trim);
        entries.filter(|entry| !entry.is_empty()).map(str::to_owned).collect()
    }

    /// Returns the name of `day`'s month, from the list `id`.
    pub(crate) fn month(self, id: &str, day: Date) -> Line {
        let index = usize::from(day.month().unsigned_abs()) - 1;
        self.list(id).get(index).map(Line::from).unwrap_or_default()
    }

    /// Has Fluent write a message. The tests see to it that every file has every one, so a reader never gets the bare id.
    fn format(self, id: &str, arguments: Option<&FluentArgs>) -> String {
        let bundle = &BUNDLES[self.0];
        let pattern = bundle.get_message(id).and_then(|message| message.value());
        debug_assert!(pattern.is_some(), "{id} is missing in {}", self.tag());
        let Some(pattern) = pattern else { return id.to_owned() };

        let mut errors = Vec::new();
        let text = bundle.format_pattern(pattern, arguments, &mut errors);
        debug_assert!(errors.is_empty(), "{id} in {}: {errors:?}", self.tag());
        text.into_owned()
    }
}

#[cfg(test)]
mod tests {
    use std::collections::{BTreeMap, BTreeSet};

    use super::*;

    /// Returns each message's id, with the names of its variables.
    fn messages(file: &str) -> BTreeMap<&str, BTreeSet<&str>> {
        let mut messages: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
        let mut id = "";
        for line in file.lines() {
            if line.is_empty() || line.starts_with('#') {
                continue;
            }
            if line.starts_with(char::is_alphabetic) {
                id = first_word(line);
            }
            let variables = line.split('$').skip(1).map(first_word);
            messages.entry(id).or_default().extend(variables);
        }
        messages
    }

    fn first_word(text: &str) -> &str {
        text.split(' ').next().unwrap()
    }

    #[test]
    fn every_file_is_valid_fluent() {
        for (tag, file) in FILES {
            assert!(FluentResource::try_new(file.to_string()).is_ok(), "{tag}");
        }
    }

    #[test]
    fn every_file_has_each_english_message_and_no_variable_of_its_own() {
        let english = messages(FILES[0].1);
        for (tag, file) in FILES {
            let translated = messages(file);
            for id in english.keys() {
                assert!(translated.contains_key(id), "{id} is missing in {tag}");
            }
            for (id, variables) in &translated {
                assert!(english.contains_key(id), "{id} is only in {tag}");
                assert!(variables.is_subset(&english[id]), "{id} in {tag} has {variables:?}");
            }
        }
    }

    #[test]
    fn every_language_names_twelve_months() {
        for language in Language::all() {
            assert_eq!(language.list("months").len(), 12, "{}", language.tag());
            assert_eq!(language.list("short-months").len(), 12, "{}", language.tag());
        }
    }

    #[test]
    fn a_language_is_named_by_its_tag_its_locale_or_its_name() {
        for (text, tag) in [
            ("ES", "es"),
            ("es-MX", "es"),
            ("ja_JP.UTF-8", "ja"),
            ("chinese", "zh"),
            ("Español", "es"),
        ] {
            assert_eq!(text.parse::<Language>().unwrap().tag(), tag, "{text}");
        }
    }

    #[test]
    fn a_language_with_no_file_is_refused() {
        assert!("fr".parse::<Language>().is_err());
        assert!("".parse::<Language>().is_err());
    }

    #[test]
    fn a_value_is_never_read_as_part_of_its_message() {
        let name = "\0day\0 { $day }".to_owned();
        let line = say!(Language::default(), "overdue", "name" = &name, "day" = Date::ZERO);
        assert_eq!(line.to_string(), "milestone “day { $day }” is overdue since 0000-01-01");
    }
}
