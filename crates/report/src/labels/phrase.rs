//! Finds words in a label, whatever their case, accents and separators.

use std::sync::LazyLock;

use postern_text::is_unspaced;
use serde::Deserialize;

use crate::language::Language;
use crate::spelling::folded;

static NEGATIONS: LazyLock<Vec<Phrase>> =
    LazyLock::new(|| Phrase::in_all_languages("label-negation"));

/// A label, or the words to look for in one.
#[derive(Clone, Deserialize)]
#[serde(try_from = "String")]
pub struct Phrase {
    text: String,
    words: Vec<String>,
}

impl TryFrom<String> for Phrase {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, &'static str> {
        let phrase = Self::new(&text);
        if phrase.text.is_empty() {
            return Err("a label can't be blank");
        }
        Ok(phrase)
    }
}

impl Phrase {
    pub fn new(text: &str) -> Self {
        let text = folded(text.trim());
        let pieces = text.split(|character: char| !character.is_alphanumeric());
        let words = pieces.filter(|piece| !piece.is_empty()).map(str::to_owned).collect();
        Self { text, words }
    }

    /// Returns the phrases that any language lists in the message `id`.
    pub fn in_all_languages(id: &str) -> Vec<Self> {
        let texts = Language::all().flat_map(|language| language.list(id));
        texts.map(|text| Self::new(&text)).collect()
    }

    /// Whether this label has one of `phrases`, and doesn't deny it as "non-blocking" and "breaking: no" do.
    pub fn contains_any(&self, phrases: &[Self]) -> bool {
        phrases.iter().any(|phrase| {
            // An emoji is no word, and Chinese and Japanese put no space between theirs.
            if phrase.words.is_empty() || phrase.text.contains(is_unspaced) {
                self.contains_text(&phrase.text)
            } else {
                self.contains_words(&phrase.words)
            }
        })
    }

    fn contains_text(&self, sought: &str) -> bool {
        let Some((before, after)) = self.text.split_once(sought) else { return false };
        // A longer word in katakana is another word: a block is not a blockchain.
        if sought.ends_with(is_katakana) && after.starts_with(is_katakana) {
            return false;
        }
        !negations().any(|negation| before.ends_with(negation) || after == negation)
    }

    /// Looks for the `sought` words, or their plurals, in a row.
    fn contains_words(&self, sought: &[String]) -> bool {
        let is_match = |run: &[String]| {
            run.iter().zip(sought).all(|(word, singular)| is_form_of(word, singular))
        };
        let Some(start) = self.words.windows(sought.len()).position(is_match) else {
            return false;
        };
        let before = &self.words[..start];
        let after = &self.words[start + sought.len()..];
        !negations().any(|negation| before.contains(negation) || after.last() == Some(negation))
    }
}

fn negations() -> impl Iterator<Item = &'static String> {
    NEGATIONS.iter().map(|negation| &negation.text)
}

fn is_form_of(word: &str, singular: &str) -> bool {
    matches!(word.strip_prefix(singular), Some("" | "s" | "es"))
}

fn is_katakana(character: char) -> bool {
    ('\u{30a1}'..='\u{30fa}').contains(&character)
}
