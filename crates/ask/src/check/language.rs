//! Which language an answer is in, so that its states can be printed in that one.

use postern_report::Language;
use whatlang::{Detector, Lang};

use super::reading::token::{Kind, Token};
use super::reading::{self, address};

/// The language of `answer`, or of `request` if the answer has too few words to tell. It is `None` for a language that
/// Postern has no messages in. `answer` must be without titles and code, which are in the tracker's language.
pub fn detect(answer: &str, request: &str) -> Option<Language> {
    let (answer, request) = (prose(answer), prose(request));
    let (answer, request) = (words(&answer), words(&request));
    let verdict = detect_in(&answer).or_else(|| detect_in(&[answer, request].concat()));
    verdict.unwrap_or(Some(Language::default()))
}

/// The start of a text says enough.
fn prose(text: &str) -> String {
    address::replace(&text.chars().take(4000).collect::<String>(), |_| " ".to_owned())
}

/// Leaves out what is the same in every language: names of repositories, and states as the model is told to mark them.
fn words(text: &str) -> Vec<Token<'_>> {
    let tokens = reading::tokens(text, Language::default());
    let is_sign = |at: usize, signs| tokens.get(at).is_some_and(|it: &Token| it.is_sign(signs));
    let is_prose = |(at, token): &(usize, &Token)| {
        let is_mark =
            matches!(token.text, "merged" | "closed" | "open") && *at > 0 && is_sign(at - 1, "(");
        let is_path = is_sign(at + 1, "/") || *at > 0 && is_sign(at - 1, "/@");
        matches!(token.kind, Kind::Word | Kind::Term(_)) && !is_mark && !is_path && !token.is_noun()
    };
    tokens.iter().enumerate().filter(is_prose).map(|(_, token)| token.clone()).collect()
}

/// `None` if it can't be told.
fn detect_in(words: &[Token]) -> Option<Option<Language>> {
    // Names and technical terms can outnumber the characters of a Chinese or Japanese text.
    let is_unspaced = words.iter().filter(|it| it.is_unspaced()).count() * 4 > words.len();
    let words: Vec<_> = words.iter().filter(|it| it.is_unspaced() == is_unspaced).collect();
    let text = Vec::from_iter(words.iter().map(|it| it.text)).join(" ");
    let likeliest = whatlang::detect(&text)?;
    if likeliest.is_reliable() && likeliest.lang() != Lang::Cmn {
        return Some(supported(likeliest.lang()));
    }
    // Letters say little about a few words, and can't tell Chinese from Japanese with no kana. The vocabulary can.
    let known = |language: &Language| {
        let is_own = |it: &&&Token| matches!(it.kind, Kind::Term(term) if term.languages == [language.tag()]);
        words.iter().filter(is_own).count()
    };
    let best = Language::all().map(|it| known(&it)).max().filter(|count| *count > 0);
    let leaders: Vec<_> = Language::all().filter(|it| Some(known(it)) == best).collect();
    let guess = supported(likeliest.lang());
    match leaders[..] {
        [leader]
            if guess == Some(leader)
                || is_unspaced
                || !is_ruled_out(leader, likeliest.lang(), &text) =>
        {
            Some(Some(leader))
        }
        [_] => Some(guess),
        _ => guess
            .filter(|it| is_unspaced || *it == Language::default() || words.len() > 3)
            .map(Some),
    }
}

/// Whether `text` is surely not in `language`, given only `rival` to choose from. French has Spanish's "de" and "la".
fn is_ruled_out(language: Language, rival: Lang, text: &str) -> bool {
    let own = Lang::all().iter().copied().filter(|it| supported(*it) == Some(language));
    let found = Detector::with_allowlist(own.chain([rival]).collect()).detect(text);
    found.is_some_and(|it| it.lang() == rival && it.is_reliable())
}

fn supported(language: Lang) -> Option<Language> {
    if language == Lang::Cmn { "zh" } else { language.eng_name() }.parse().ok()
}
