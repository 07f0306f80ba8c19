//! The words that the check knows. Each language's are one file in `vocabulary/`, and all are in use at once, since
//! answers mix them.

use std::collections::HashMap;
use std::sync::LazyLock;

use postern_report::Language;
use postern_text::is_unspaced;
use postern_tracker::State;
use serde::Deserialize;

const FILES: [(&str, &str); 4] = [
    ("en", include_str!("../../../vocabulary/en.toml")),
    ("es", include_str!("../../../vocabulary/es.toml")),
    ("ja", include_str!("../../../vocabulary/ja.toml")),
    ("zh", include_str!("../../../vocabulary/zh.toml")),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Meaning {
    // An item's state.
    Merged,
    Closed,
    Open,
    Unmerged,

    // The other words that name a list.
    Opened,
    /// Opened, unless the phrase says more, as "5 new PRs were merged" does.
    New,
    Done,
    Dropped,
    InProgress,
    Pending,
    AtRisk,

    // What a figure counts or measures.
    Pull,
    Pulls,
    Issue,
    Issues,
    /// Issues or pull requests.
    Items,
    Comments,
    Reviews,
    Approvals,
    Checks,
    People,
    Days,
    Weeks,
    Months,
    Years,
    Percent,
    /// Stands between a figure and its noun.
    Counter,

    // Numbers that have no numeral, and numerals that count nothing.
    Zero,
    Dozen,
    Month,
    /// The number after it is a name, as in "version 2".
    Numbered,
    /// The "no." of "issue no. 12".
    NumberSign,

    // Grammar.
    /// A verb whose subject is one item.
    Singular,
    Past,
    Present,
    /// Changes nothing about a claim.
    Filler,
    /// Stands for the item that was last named.
    It,
    Status,
    Relative,
    Not,
    /// Makes what follows a condition, a wish or a plan.
    If,
    And,
    /// Starts another clause.
    Break,
    Including,
    Preposition,
    Of,

    // What stands beside a person's name.
    By,
    /// As `By`, but as often followed by something that isn't a person.
    From,
    Possessive,
    Honorific,
    Wrote,
    Author,
    Assignee,
    Approved,
    Reviewed,
    /// Stands where a name could, as in "by default".
    Nobody,
}

#[derive(Debug, Default)]
pub struct Term {
    pub meanings: Vec<Meaning>,
    /// The tags of the languages that have it.
    pub languages: Vec<&'static str>,
}

/// By [`key`]. The start of a longer phrase has an entry too, with no meaning, so that a search knows when to stop.
static TERMS: LazyLock<HashMap<String, Term>> = LazyLock::new(|| {
    let mut terms = HashMap::<String, Term>::new();
    let mut add = |phrase: &str, meaning, tag| {
        let key = key(phrase);
        for (end, _) in key.match_indices(' ') {
            terms.entry(key[..end].to_owned()).or_default();
        }
        let term = terms.entry(key).or_default();
        term.meanings.push(meaning);
        if !term.languages.contains(&tag) {
            term.languages.push(tag);
        }
    };
    for (tag, file) in FILES {
        let lists: HashMap<Meaning, String> =
            toml::from_str(file).expect("the tests read each file");
        for (meaning, phrases) in lists {
            phrases.split(',').for_each(|phrase| add(phrase, meaning, tag));
        }
    }
    for language in Language::all() {
        for (meaning, state) in STATES {
            add(&language.state(state), meaning, language.tag());
        }
    }
    terms
});

pub const STATES: [(Meaning, State); 3] = [
    (Meaning::Merged, State::Merged),
    (Meaning::Closed, State::Closed),
    (Meaning::Open, State::Open),
];

pub fn term(key: &str) -> Option<&'static Term> {
    TERMS.get(key)
}

pub fn covers(language: Language) -> bool {
    FILES.iter().any(|(tag, _)| *tag == language.tag())
}

/// In lower case, with one space between words. Each Chinese or Japanese character counts as a word.
pub fn key(phrase: &str) -> String {
    let mut spaced = String::new();
    for character in phrase.to_lowercase().chars() {
        match character {
            '-' => spaced.push(' '),
            '’' => spaced.push('\''),
            _ if is_unspaced(character) => spaced.extend([' ', character, ' ']),
            _ => spaced.push(character),
        }
    }
    spaced.split_whitespace().collect::<Vec<_>>().join(" ")
}
