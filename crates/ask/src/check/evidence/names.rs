//! The forms in which people, labels, items and addresses are compared, since each can be written in several ways.

/// Identifies an item. Keys sort by number first, so that one number is found in every repository with one search.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct ItemKey {
    pub number: u64,
    pub repo: String,
}

impl ItemKey {
    /// Makes the key of an item whose repository anyone may have typed, in any case.
    pub fn lowercase(repo: &str, number: u64) -> Self {
        Self { number, repo: repo.to_lowercase() }
    }

    /// Reads the item in an address such as `https://host/acme/shop/pull/12#c3`. The repository is in lower case.
    pub fn from_url(url: &str) -> Option<Self> {
        let url = canonical_url(url);
        let (repo_url, rest) = url.split_once("/issues/")?;
        let mut segments = repo_url.rsplit('/');
        let name = segments.next()?;
        let owner = segments.next()?;
        let number = rest.split(['#', '/', '?']).next()?.parse().ok()?;
        Some(Self { number, repo: format!("{owner}/{name}") })
    }
}

/// Returns a person's name as it is compared. People leave out a bot's suffix, and neither tracker minds case.
pub fn login(name: &str) -> String {
    name.trim_end_matches("[bot]").to_lowercase()
}

/// Returns the labels that `word` could name: itself, and its singular, since "2 bugs" have the label "bug".
pub fn labels_named_by(word: &str) -> [&str; 2] {
    [word, word.trim_end_matches('s')]
}

/// Returns an address as it is compared. Both trackers send `/issues/N` on to a pull request, and the reverse.
pub fn canonical_url(url: &str) -> String {
    let url = url.trim_end_matches('/').to_lowercase();
    url.replace("/pulls/", "/issues/").replace("/pull/", "/issues/")
}
