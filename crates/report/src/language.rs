//! The languages that a report can be written in. Each is one message file in `languages/`.

use std::str::FromStr;
use std::sync::LazyLock;

use fluent_bundle::concurrent::FluentBundle;
use fluent_bundle::{FluentArgs, FluentResource};
use postern_tracker::{State, excerpt};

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

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Language(usize);

#[derive(Debug, thiserror::Error)]
#[error("there are no reports in {0:?}; choose {tags}", tags = Vec::from_iter(Language::all().map(Language::tag)).join(", "))]
pub struct UnknownLanguage(String);

impl FromStr for Language {
    type Err = UnknownLanguage;

    /// Takes a tag or a locale, as in `es`, `es-MX` or `ja_JP.UTF-8`, or the language's name in English.
    fn from_str(text: &str) -> Result<Self, UnknownLanguage> {
        let typed = text.trim().split(['-', '_', '.']).next().unwrap_or_default();
        let is_named = |it: &Self| {
            let name = it.english_name();
            let names = [it.tag(), &name, name.rsplit(' ').next().unwrap_or_default()];
            names.iter().any(|name| name.eq_ignore_ascii_case(typed))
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

    /// The tests see to it that every file has every message, so the id is never what a reader gets.
    fn format(self, id: &str, values: Option<&FluentArgs>) -> String {
        let (bundle, mut faults) = (&BUNDLES[self.0], Vec::new());
        let pattern = bundle.get_message(id).and_then(|message| message.value());
        let text = pattern.map(|it| bundle.format_pattern(it, values, &mut faults).into_owned());
        debug_assert!(text.is_some() && faults.is_empty(), "{id} in {}: {faults:?}", self.tag());
        text.unwrap_or_else(|| id.to_owned())
    }
}
