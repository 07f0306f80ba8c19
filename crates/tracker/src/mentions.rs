//! Finds the repositories that a person's text seems to name.

use crate::remote::without_scheme;
use crate::{Remote, RepoName};

/// Returns what looks like a repository, each once: `owner/name`, or an address on a host that `is_tracker`.
///
/// `base_depth` is how many segments of an address's path come before the owner's name.
pub fn mentioned_repositories(
    text: &str,
    base_depth: usize,
    is_tracker: impl Fn(&Remote) -> bool,
) -> Vec<RepoName> {
    let mut names = Vec::new();
    for word in text.split(ends_word) {
        let word = word.trim_end_matches(['.', ':', '/']);
        let segments: Vec<&str> = without_scheme(word).split('/').collect();
        let name = match segments[..] {
            [owner, name] if !word.contains("://") => plain_name(owner, name),
            [_host, _owner, _name, ..] => {
                let remote = Remote::of_page(word, base_depth).filter(&is_tracker);
                remote.map(|remote| remote.name)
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

fn ends_word(character: char) -> bool {
    !character.is_ascii_alphanumeric() && !"-_./:".contains(character)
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
        let names = mentioned_repositories(request, 0, |remote| remote.host == "github.com");
        names.iter().map(RepoName::to_string).collect()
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
        for request in ["01/10/2022", "src/a/b.rs", "https://e.test/a/b", "https://e.test/a"] {
            assert!(found(request).is_empty(), "{request}");
        }
    }
}
