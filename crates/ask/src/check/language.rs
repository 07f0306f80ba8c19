//! Detects which language an answer is in, so that its states can be printed in that one.
//!
//! The statistics of letters are reliable only on a few sentences, and an answer may be a few words. So where they are
//! in doubt, the words that the vocabulary knows decide, and after those the words of the request.

use postern_report::Language;
use whatlang::{Detector, Lang};

use super::reading::neighbours::Neighbours;
use super::reading::token::{Token, TokenKind};
use super::reading::{self, address};

/// How much of a text is read. Its start says enough.
const MAX_CHARACTERS: usize = 4000;
/// How many words an unreliable guess needs, unless it is English or a script settles it.
const MIN_WORDS_FOR_GUESS: usize = 4;

enum Detection {
    Known(Language),
    /// A language that Postern has no messages in.
    Other,
    Undecided,
}

/// Returns the language of `answer`, or of `request` if the answer has too few words to tell, or else English.
///
/// It is `None` for a language that Postern has no messages in. `answer` must be without titles and code.
pub fn detect(answer: &str, request: &str) -> Option<Language> {
    let answer = start_without_addresses(answer);
    let request = start_without_addresses(request);

    let mut words = telling_words(&answer);
    let mut detection = detect_in(&words);
    if matches!(detection, Detection::Undecided) {
        words.extend(telling_words(&request));
        detection = detect_in(&words);
    }
    match detection {
        Detection::Known(language) => Some(language),
        Detection::Other => None,
        Detection::Undecided => Some(Language::default()),
    }
}

fn start_without_addresses(text: &str) -> String {
    let start: String = text.chars().take(MAX_CHARACTERS).collect();
    address::replace_all(&start, |_| " ".to_owned())
}

/// Returns the words of `text`, without those that are the same in every language.
fn telling_words(text: &str) -> Vec<Token<'_>> {
    let tokens = reading::tokenize(text, Language::default());
    let mut words = Vec::new();
    for (index, token) in tokens.iter().enumerate() {
        // The model is told to mark states in English, and "PR" and "issue" are used everywhere.
        let is_mark = matches!(token.text, "merged" | "closed" | "open")
            && tokens.previous_is(index, |previous| previous.is_sign("("));
        let is_repo_or_login = tokens.next_is(index, |next| next.is_sign("/"))
            || tokens.previous_is(index, |previous| previous.is_sign("/@"));
        if token.is_word() && !token.is_item_noun() && !is_mark && !is_repo_or_login {
            words.push(token.clone());
        }
    }
    words
}

fn detect_in(all_words: &[Token]) -> Detection {
    // Names and technical terms can outnumber the characters of a Chinese or Japanese text, so a quarter is enough.
    let unspaced_count = all_words.iter().filter(|word| word.is_unspaced()).count();
    let is_unspaced = unspaced_count * 4 > all_words.len();
    let words: Vec<&Token> =
        all_words.iter().filter(|word| word.is_unspaced() == is_unspaced).collect();
    let text = words.iter().map(|word| word.text).collect::<Vec<_>>().join(" ");

    let Some(by_letters) = whatlang::detect(&text) else {
        return Detection::Undecided;
    };
    let guess = as_known_language(by_letters.lang());
    let guessed = guess.map_or(Detection::Other, Detection::Known);
    // Letters can't tell Chinese from Japanese with no kana.
    if by_letters.is_reliable() && by_letters.lang() != Lang::Cmn {
        return guessed;
    }

    if let Some(by_vocabulary) = language_with_most_terms(&words) {
        let is_plausible = guess == Some(by_vocabulary)
            || is_unspaced
            || !is_ruled_out(by_vocabulary, by_letters.lang(), &text);
        return if is_plausible { Detection::Known(by_vocabulary) } else { guessed };
    }
    let is_safe_guess =
        is_unspaced || guess == Some(Language::default()) || words.len() >= MIN_WORDS_FOR_GUESS;
    match guess {
        Some(language) if is_safe_guess => Detection::Known(language),
        _ => Detection::Undecided,
    }
}

/// Returns the language that has more of `words` than any other. A word that several have counts for none.
fn language_with_most_terms(words: &[&Token]) -> Option<Language> {
    let mut leader = None;
    let mut highest_count = 0;
    for language in Language::all() {
        let count = words.iter().filter(|word| is_only_in(word, language)).count();
        if count > highest_count {
            leader = Some(language);
            highest_count = count;
        } else if count == highest_count {
            leader = None;
        }
    }
    leader
}

fn is_only_in(word: &Token, language: Language) -> bool {
    matches!(word.kind, TokenKind::Term(term) if term.languages == [language.tag()])
}

/// Returns whether `text` is surely not in `language`, given only `rival` to choose from.
///
/// The vocabulary alone would take French for Spanish, since both have "de" and "la".
fn is_ruled_out(language: Language, rival: Lang, text: &str) -> bool {
    let mut candidates = Lang::all().to_vec();
    candidates.retain(|candidate| as_known_language(*candidate) == Some(language));
    candidates.push(rival);
    let found = Detector::with_allowlist(candidates).detect(text);
    found.is_some_and(|found| found.lang() == rival && found.is_reliable())
}

fn as_known_language(detected: Lang) -> Option<Language> {
    let name = match detected {
        Lang::Cmn => "zh",
        other => other.eng_name(),
    };
    name.parse().ok()
}
