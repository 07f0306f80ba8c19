//! Words that a tracker or a chat program would act on, whatever markup is around them.

/// What comes before an item's number in a reference to it.
const REFERENCE_MARKS: [&str; 3] = ["#", "!", "gh-"];

/// Whether a tracker would make a mention, a reference, a link or an emoji of `word`.
pub fn is_live(word: &str) -> bool {
    let word = word.to_lowercase();
    has_mention(&word) || has_reference(&word) || has_address(&word) || has_emoji_code(&word)
}

fn has_mention(word: &str) -> bool {
    characters_after("@", word).any(|character| !character.is_whitespace())
}

fn has_reference(word: &str) -> bool {
    let mut following = REFERENCE_MARKS.iter().flat_map(|mark| characters_after(mark, word));
    following.any(|character| character.is_ascii_digit())
}

/// Returns the character that follows each `mark` in `word`, unless that is the mark again.
fn characters_after(mark: &str, word: &str) -> impl Iterator<Item = char> {
    word.split(mark).skip(1).filter_map(|rest| rest.chars().next())
}

fn has_address(word: &str) -> bool {
    word.contains("://") || word.contains("www.")
}

/// Whether `word` has a name between colons, as in `:tada:`. A path such as `std::mem::take` has none.
fn has_emoji_code(word: &str) -> bool {
    if word.contains("::") {
        return false;
    }
    let pieces: Vec<&str> = word.split(':').collect();
    let [_before, between_colons @ .., _after] = pieces.as_slice() else { return false };
    between_colons.iter().copied().any(is_emoji_name)
}

fn is_emoji_name(name: &str) -> bool {
    name.bytes().any(|byte| byte.is_ascii_alphanumeric())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_+-".contains(&byte))
}

/// Puts a space of no width after each `@`, so that no program takes what follows for a name, and no reader sees a change.
pub fn without_mentions(text: &str) -> String {
    text.replace('@', "@\u{200b}").replace('＠', "＠\u{200b}")
}
