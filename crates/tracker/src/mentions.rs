//! Finds the repositories that a person's text seems to name.

use crate::{Remote, RepoName};

/// Returns what looks like a repository, each once: `owner/name`, or an address on a host that `is_tracker`.
///
/// `base_depth` is how many segments of an address's path come before the owner's name.
pub fn mentioned_repositories(
    text: &str,
    base_depth: usize,
    is_tracker: impl Fn(&Remote) -> bool,
) -> Vec<RepoName> {
    let ends_word =
        |character: char| !character.is_ascii_alphanumeric() && !"-_./:".contains(character);
    let mut names = Vec::new();
    for word in text.split(ends_word) {
        let word = word.trim_end_matches(['.', ':', '/']);
        let without_scheme = word.split_once("://").map_or(word, |(_, rest)| rest);
        let parts: Vec<_> = without_scheme.split('/').collect();
        let name = match parts[..] {
            [owner, name] if without_scheme == word => plain_name(owner, name),
            [_, _, _, ..] => {
                Remote::of_page(word, base_depth).filter(&is_tracker).map(|remote| remote.name)
            }
            _ => None,
        };
        if let Some(name) = name
            && !names.contains(&name)
        {
            names.push(name);
        }
    }
    names
}

fn plain_name(owner: &str, name: &str) -> Option<RepoName> {
    let is_date = !owner.contains(char::is_alphabetic) && !name.contains(char::is_alphabetic);
    if is_date {
        return None;
    }
    // As in `repo:acme/shop`.
    let owner = owner.rsplit(':').next().unwrap_or(owner);
    format!("{owner}/{}", name.trim_end_matches(".git")).parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found(request: &str) -> Vec<String> {
        mentioned_repositories(request, 0, |remote| remote.host == "github.com")
            .iter()
            .map(RepoName::to_string)
            .collect()
    }

    #[test]
    fn a_name_is_found_in_any_script_and_in_an_address() {
        for request in [
            "¿qué pasó en acme/shop.js?",
            "acme/shop.jsの10月の進捗",
            "see acme/shop.js#12, and ACME/shop.js.",
            "repo:acme/shop.js de 10/2022",
            "why is https://github.com/acme/shop.js/pull/3/files stuck?",
            "https://github.com/acme/shop.js/commits/other/name",
            "https://github.com/acme/shop.js/actions",
            "(github.com/acme/shop.js.git)",
        ] {
            assert_eq!(found(request), ["acme/shop.js"], "{request}");
        }
    }

    #[test]
    fn dates_long_paths_and_other_hosts_name_nothing() {
        assert_eq!(found("01/10/2022 src/a/b.rs https://e.test/a/b https://e.test/a"), [""; 0]);
    }
}
