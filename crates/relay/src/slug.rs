//! Names that need no quoting or encoding.

/// Whether a character can stand as it is in a URL, a folder's name and a shell.
pub(crate) fn is_plain(character: char) -> bool {
    character.is_ascii_alphanumeric() || "._-".contains(character)
}

/// A repository's name, made safe for a URL, a folder and a shell.
pub fn slug(name: &str) -> String {
    let name = name.replace(|c| !is_plain(c), "-");
    let slug = name.trim_matches(['.', '-']);
    if slug.is_empty() { "repository" } else { slug }.to_owned()
}
