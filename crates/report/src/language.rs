//! The languages that a report can be written in. Each is one message file in `languages/`.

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

static BUNDLES: LazyLock<Vec<FluentBundle<FluentResource>>> = LazyLock::new(|| {
    let bundle = |(tag, text): &(&str, &str)| {
        let mut bundle = FluentBundle::new_concurrent(Vec::from_iter(tag.parse().ok()));
        // The marks that isolate a value are invisible characters, which reports leave out.
        bundle.set_use_isolating(false);
        let messages = FluentResource::try_new((*text).to_owned());
        bundle.add_resource_overriding(messages.unwrap_or_else(|(readable, _)| readable));
        bundle
    };
    FILES.iter().map(bundle).collect()
});

/// A message with its values, as in `say!(language, "by", "name" = author)`.
macro_rules! say {
    ($language:expr, $id:expr $(, $name:literal = $value:expr)* $(,)?) => {
        $language.line($id, &[$(($name, $crate::language::Value::from($value))),*])
    };
}
pub(crate) use say;

/// What fills a gap in a message.
pub(crate) enum Value {
    /// It may also choose between singular and plural.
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

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Language(usize);

#[derive(Debug, thiserror::Error)]
#[error("there are no reports in {0:?}; choose {tags}", tags = list(Language::all().map(Language::tag)))]
pub struct UnknownLanguage(String);

impl FromStr for Language {
    type Err = UnknownLanguage;

    /// Takes a tag or a locale, as in `es`, `es-MX` or `ja_JP.UTF-8`, or the language's name.
    fn from_str(text: &str) -> Result<Self, UnknownLanguage> {
        let typed = text.trim().split(['-', '_', '.']).next().unwrap_or_default();
        let is_named = |it: &Self| {
            let (name, own) = (it.english_name(), it.format("own-name", None));
            let names = [it.tag(), &own, &name, name.rsplit(' ').next().unwrap_or_default()];
            names.iter().any(|name| folded(name) == folded(typed))
        };
        Self::all().find(is_named).ok_or_else(|| UnknownLanguage(excerpt(text, 40)))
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

    pub fn state(self, state: State) -> String {
        let id = match state {
            State::Open => "state-open",
            State::Closed => "state-closed",
            State::Merged => "state-merged",
        };
        self.format(id, None)
    }

    /// Words may hold links, so Fluent is given only a mark for their place.
    pub(crate) fn line(self, id: &str, values: &[(&str, Value)]) -> Line {
        let mut marks = FluentArgs::new();
        for (name, value) in values {
            match value {
                Value::Number(number) => marks.set(*name, *number),
                Value::Words(_) => marks.set(*name, format!("\0{name}\0")),
            }
        }
        let text = self.format(id, Some(&marks));
        let pieces = text.split('\0').zip([false, true].into_iter().cycle());
        pieces.fold(Line::new(), |line, (piece, is_mark)| {
            match values.iter().find(|(name, _)| is_mark && *name == piece) {
                Some((_, Value::Words(words))) => line.append(words.clone()),
                _ => line.text(piece),
            }
        })
    }

    /// `lines`, with the message `joint` between them.
    pub(crate) fn join(self, joint: &str, lines: impl IntoIterator<Item = Line>) -> Line {
        let joined =
            lines.into_iter().reduce(|all, it| all.text(self.format(joint, None)).append(it));
        joined.unwrap_or_default()
    }

    /// The first few names, and how many others there are.
    pub(crate) fn few(self, names: &[String]) -> Line {
        const SHOWN: usize = 3;
        let shown = names.iter().take(SHOWN).map(|name| excerpt(name, 80).into());
        self.and_more(self.join("comma", shown), names.len().saturating_sub(SHOWN))
    }

    pub(crate) fn and_more(self, shown: Line, more: usize) -> Line {
        if more == 0 { shown } else { say!(self, "and-more", "shown" = shown, "count" = more) }
    }

    /// The entries of a message that is a list with commas.
    pub(crate) fn list(self, id: &str) -> Vec<String> {
        let text = self.format(id, None);
        text.split(',').map(str::trim).filter(|it| !it.is_empty()).map(From::from).collect()
    }

    /// The name of `day`'s month, from the list `id`.
    pub(crate) fn month(self, id: &str, day: Date) -> Line {
        let place = usize::from(day.month().unsigned_abs()) - 1;
        self.list(id).get(place).map(Line::from).unwrap_or_default()
    }

    /// The tests see to it that every file has every message, so the id is never what a reader gets.
    fn format(self, id: &str, values: Option<&FluentArgs>) -> String {
        let (bundle, mut faults) = (&BUNDLES[self.0], Vec::new());
        let pattern = bundle.get_message(id).and_then(|message| message.value());
        let text = pattern.map(|it| bundle.format_pattern(it, values, &mut faults).into_owned());
        debug_assert!(text.is_some() && faults.is_empty(), "{id} in {}: {faults:?}", self.tag());
        text.unwrap_or_else(|| id.to_owned())
    }
}

#[cfg(test)]
mod tests {
    use std::collections::{BTreeMap, BTreeSet};

    use super::*;

    /// Each message's id, with the names of its gaps.
    fn messages(file: &str) -> BTreeMap<&str, BTreeSet<&str>> {
        let (mut messages, mut id) = (BTreeMap::<_, BTreeSet<_>>::new(), "");
        for line in file.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
            if line.starts_with(char::is_alphabetic) {
                id = line.split(' ').next().unwrap();
            }
            let gaps = line.split('$').skip(1).map(|rest| rest.split(' ').next().unwrap());
            messages.entry(id).or_default().extend(gaps);
        }
        messages
    }

    #[test]
    fn every_file_has_each_english_message_and_no_gap_of_its_own() {
        let english = messages(FILES[0].1);
        for (language, (tag, file)) in Language::all().zip(FILES) {
            assert!(
                FluentResource::try_new((*file).to_owned()).is_ok(),
                "{tag} has a syntax error"
            );
            let messages = messages(file);
            assert_eq!(Vec::from_iter(messages.keys()), Vec::from_iter(english.keys()), "{tag}");
            for (id, gaps) in &messages {
                assert!(gaps.is_subset(&english[id]), "{id} in {tag}");
            }
            assert_eq!(
                ["months", "short-months"].map(|id| language.list(id).len()),
                [12, 12],
                "{tag}"
            );
        }
    }

    #[test]
    fn a_language_is_named_by_its_tag_its_locale_or_its_name() {
        let tag = |text: &str| text.parse().map(Language::tag).ok();
        let tags = ["ES", "es-MX", "ja_JP.UTF-8", "chinese", "Español"].map(|it| tag(it).unwrap());
        assert_eq!(tags, ["es", "es", "ja", "zh", "es"]);
        assert_eq!((tag("fr"), tag("")), (None, None));
    }

    #[test]
    fn a_value_is_never_read_as_part_of_its_message() {
        let name = "\0day\0 { $day }".to_owned();
        let line = say!(Language::default(), "overdue", "name" = &name, "day" = Date::ZERO);
        assert_eq!(line.to_string(), "milestone “day { $day }” is overdue since 0000-01-01");
    }
}
