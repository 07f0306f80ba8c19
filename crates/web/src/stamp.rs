//! Stamps, by which an open page knows that it is out of date.

use std::hash::{DefaultHasher, Hash, Hasher};

use postern_relay::now;
use postern_tasks::Tasks;

use crate::site::Site;
use crate::sites::Sites;

/// A value that changes whenever a page might. Take it before reading what the page shows.
pub fn of(site: &Site) -> String {
    let (repository, mut hasher) = (&site.repository, DefaultHasher::new());
    Tasks::changed_at(repository).hash(&mut hasher);
    repository.branches().ok().map(|branches| branches.tips).hash(&mut hasher);
    for name in ["config.toml", "tokens.json"] {
        let file = repository.state_folder().join(name);
        file.metadata().and_then(|it| it.modified()).ok().hash(&mut hasher);
    }
    site.runs.changes().hash(&mut hasher);
    // Ages move on, and a check that was killed leaves no other trace.
    (now().as_second() / 60).hash(&mut hasher);
    format!("{:x}", hasher.finish())
}

/// The same for every repository together.
pub fn of_all(sites: &Sites) -> String {
    combined(sites.open().map(|site| of(site)))
}

pub fn combined(stamps: impl Iterator<Item = String>) -> String {
    let mut hasher = DefaultHasher::new();
    stamps.for_each(|stamp| stamp.hash(&mut hasher));
    format!("{:x}", hasher.finish())
}
