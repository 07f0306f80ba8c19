//! Words that a tracker or a chat program would act on, whatever markup is around them.

use crate::line::code_parts;

/// `text` in runs, each with whether it is to be shown as code: what was between backticks, and each word that `needs_code`.
/// Runs of code never touch, since two backticks in a row would mean something else, and they hold no backtick.
pub fn runs(text: &str, needs_code: impl Fn(&str) -> bool) -> Vec<(Vec<char>, bool)> {
    let mut characters: Vec<(char, bool)> = Vec::new();
    for (part, code) in code_parts(text) {
        for word in part.split_inclusive(ends_word) {
            let core = word.trim_start_matches(['(', '"', '“']);
            let start = word.len() - core.len();
            let core =
                core.trim_end_matches(ends_word).trim_end_matches([')', '"', '”', ',', '.', ';']);
            let live = if needs_code(core) { start..start + core.len() } else { 0..0 };
            let mark = |(at, it)| (it, it != '`' && (code || live.contains(&at)));
            characters.extend(word.char_indices().map(mark));
        }
    }
    let run =
        |run: &[(char, bool)]| (run.iter().map(|(character, _)| *character).collect(), run[0].1);
    characters.chunk_by(|a, b| a.1 == b.1).map(run).collect()
}

/// Chinese and Japanese put no space around a name or a number. Their punctuation and symbols end one too, so this is wider
/// than [`postern_text::is_unspaced`].
fn ends_word(character: char) -> bool {
    matches!(character, ' ' | '\u{3001}'..='\u{9fff}' | '\u{ff01}'..='\u{ff1f}')
}

/// Whether a tracker would make a mention, a reference, a link or an emoji of `word`.
pub fn is_live(word: &str) -> bool {
    let word = word.to_lowercase();
    let before = |mark: &str, next: fn(char) -> bool| {
        word.split(mark).skip(1).any(|it| it.starts_with(next))
    };
    let colons: Vec<_> = word.split(':').collect();
    let is_emoji = |name: &&str| {
        name.contains(|it: char| it.is_ascii_alphanumeric())
            && name.chars().all(|it| it.is_ascii_alphanumeric() || "_+-".contains(it))
    };
    before("@", |it| !it.is_whitespace())
        || ["#", "!", "gh-"].iter().any(|mark| before(mark, |it| it.is_ascii_digit()))
        || word.contains("://")
        || word.contains("www.")
        || (!word.contains("::") && colons.windows(3).any(|parts| is_emoji(&parts[1])))
}

/// Puts a space of no width after each `@`, so that no program takes what follows for a name, and no reader sees a change.
pub fn without_mentions(text: &str) -> String {
    text.replace('@', "@\u{200b}").replace('＠', "＠\u{200b}")
}
