//! The words that the check knows, in English, Spanish, Japanese and Chinese.
//!
//! Each language's words are one file in `vocabulary/`, and a model wrote those lists. All are in use at once, since
//! answers mix languages, so a word has every meaning that any of them gives it. A claim in other words, such as "#12
//! made it into the release", is not recognised. To add a language, add its file to [`WORD_LISTS`].

use std::collections::HashMap;
use std::sync::LazyLock;

use postern_report::Language;
use postern_text::is_unspaced;
use postern_tracker::State;
use serde::Deserialize;

struct WordList {
    language_tag: &'static str,
    toml: &'static str,
}

const WORD_LISTS: [WordList; 4] = [
    WordList { language_tag: "en", toml: include_str!("../../../vocabulary/en.toml") },
    WordList { language_tag: "es", toml: include_str!("../../../vocabulary/es.toml") },
    WordList { language_tag: "ja", toml: include_str!("../../../vocabulary/ja.toml") },
    WordList { language_tag: "zh", toml: include_str!("../../../vocabulary/zh.toml") },
];

/// What a word can mean. Each is a key of the word lists, in snake case.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Meaning {
    // An item's state.
    Merged,
    Closed,
    Open,
    /// Says that an item was not merged, in one word or phrase.
    Unmerged,

    // The other words that name a list.
    Opened,
    /// Opened, unless the phrase says more, as "5 new PRs were merged" does.
    New,
    Done,
    /// Closed without being merged or completed.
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
    /// The "no" of "no pull requests".
    Zero,
    Dozen,
    /// The name of a month.
    Month,
    /// The number after it is a name, as in "version 2".
    Numbered,
    /// The "no." of "issue no. 12".
    NumberSign,

    // Grammar.
    /// A verb whose subject is one item.
    Singular,
    /// A linking verb in the past tense.
    Past,
    /// A linking verb in the present tense, or a word such as "still".
    Present,
    /// Changes nothing about a claim.
    Filler,
    /// A filler that can stand where a repeated subject is left out, as in "and also reviewed".
    Also,
    /// Stands for the item that was last named.
    It,
    /// The label of a state, as in "Status: merged".
    Status,
    /// A relative pronoun, such as "which".
    Relative,
    Not,
    /// Makes what follows a condition, a wish or a plan.
    If,
    And,
    /// Starts another clause.
    Break,
    /// Leads from a count to some of its items.
    Including,
    Preposition,
    Of,

    // What stands beside a person's name.
    By,
    /// As `By`, but as often followed by something that isn't a person.
    From,
    Possessive,
    /// Follows a name, as さん does.
    Honorific,
    Wrote,
    Author,
    Assignee,
    Approved,
    Reviewed,
    /// Names a reviewer, whose review may be given or still awaited.
    Reviewer,
    /// Says that a review has been asked for and not given.
    AwaitsReview,
    Commented,
    /// Stands where a name could, as in "by default".
    Nobody,
}

/// The meanings that name a list of items.
pub const EVENTS: [Meaning; 11] = [
    Meaning::Merged,
    Meaning::Closed,
    Meaning::Open,
    Meaning::Unmerged,
    Meaning::Opened,
    Meaning::New,
    Meaning::Done,
    Meaning::Dropped,
    Meaning::InProgress,
    Meaning::Pending,
    Meaning::AtRisk,
];

/// The meanings that give a person a part in an item's review.
pub const REVIEW_ROLES: [Meaning; 3] = [Meaning::Reviewed, Meaning::Reviewer, Meaning::Commented];

/// Every state of an item. A word that can mean two of them is read as the earlier one.
pub const STATES: [State; 3] = [State::Merged, State::Closed, State::Open];

impl From<State> for Meaning {
    fn from(state: State) -> Self {
        match state {
            State::Merged => Self::Merged,
            State::Closed => Self::Closed,
            State::Open => Self::Open,
        }
    }
}

/// Returns the state that is among `meanings`, if one is.
pub fn state_among(meanings: &[Meaning]) -> Option<State> {
    STATES.into_iter().find(|state| meanings.contains(&Meaning::from(*state)))
}

/// A word or a phrase of the vocabulary.
#[derive(Debug, Default)]
pub struct Term {
    pub meanings: Vec<Meaning>,
    /// The tags of the languages that have the term.
    pub languages: Vec<&'static str>,
}

/// Every term, by its [`key`].
static TERMS: LazyLock<HashMap<String, Term>> = LazyLock::new(|| {
    let mut terms = HashMap::new();
    for list in WORD_LISTS {
        let phrases_by_meaning: HashMap<Meaning, String> =
            toml::from_str(list.toml).expect("the tests read each file");
        for (meaning, phrases) in phrases_by_meaning {
            for phrase in phrases.split(',') {
                add_term(&mut terms, phrase, meaning, list.language_tag);
            }
        }
    }
    // The words in which Postern itself prints a state are known too, in every language that reports have.
    for language in Language::all() {
        for state in STATES {
            add_term(&mut terms, &language.state(state), state.into(), language.tag());
        }
    }
    terms
});

fn add_term(
    terms: &mut HashMap<String, Term>,
    phrase: &str,
    meaning: Meaning,
    language_tag: &'static str,
) {
    let key = key(phrase);
    for (end_of_word, _) in key.match_indices(' ') {
        terms.entry(key[..end_of_word].to_owned()).or_default();
    }
    let term = terms.entry(key).or_default();
    term.meanings.push(meaning);
    if !term.languages.contains(&language_tag) {
        term.languages.push(language_tag);
    }
}

/// Looks up a [`key`]. The start of a longer phrase is found too, with no meaning, so that a search knows to go on.
pub fn term(key: &str) -> Option<&'static Term> {
    TERMS.get(key)
}

pub fn has_word_list(language: Language) -> bool {
    WORD_LISTS.iter().any(|list| list.language_tag == language.tag())
}

/// Returns `phrase` in lower case, with one space between words. Each Chinese or Japanese character counts as a word.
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
