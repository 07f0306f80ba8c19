//! Paths that the owner types, as the repository names them.

use std::path::{Component, Path};

use postern_relay::Repository;

/// Returns the path from the top of the work tree, which is empty for the top itself. As in Git, it is taken from the
/// current folder, or from the top if that is elsewhere. Returns `None` if it leads outside.
pub fn from_top(repository: &Repository, typed: &Path) -> Option<String> {
    let top = dunce::canonicalize(repository.root()).ok()?;
    let here = dunce::canonicalize(".").ok().filter(|here| here.starts_with(&top));
    let whole = here.as_ref().unwrap_or(&top).join(typed);
    let mut names = Vec::new();
    for component in whole.strip_prefix(&top).ok()?.components() {
        match component {
            Component::Normal(name) => names.push(name.to_str()?),
            Component::ParentDir => {
                names.pop()?;
            }
            _ => {}
        }
    }
    Some(names.join("/"))
}
