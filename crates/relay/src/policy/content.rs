//! What a file's content says about it.

use std::collections::HashSet;
use std::io::{self, Read};

use bstr::ByteSlice;
use postern_git::{Entry, Id, Objects};

use super::secrets;
use crate::error::Result;
use crate::fold::fold;

/// How much of a file is searched for secrets.
const SCANNED: u64 = 16 << 20;

pub fn read_start(body: impl Read) -> io::Result<Vec<u8>> {
    let mut content = Vec::new();
    body.take(SCANNED).read_to_end(&mut content)?;
    Ok(content)
}

/// As much of a blob as is searched.
pub fn start_of_blob(objects: &Objects, blob: Id) -> Result<Vec<u8>> {
    Ok(objects.stream(blob, |_, body| Ok(read_start(body)?))?)
}

/// The secrets that `entries` hold.
pub fn secrets_in(
    objects: &Objects,
    entries: impl Iterator<Item = Entry>,
) -> Result<HashSet<Vec<u8>>> {
    let mut found = HashSet::new();
    for entry in entries.filter(|entry| entry.is_file()) {
        let data = start_of_blob(objects, entry.id)?;
        found.extend(secrets::find(&data).map(|secret| secret.text.to_vec()));
    }
    Ok(found)
}

/// Whether a link at `path` could lead out of the work tree, or into `.git`.
///
/// A `..` after a name counts as leaving: the name may itself be a link, and then nothing is known of where it ends.
pub fn leaves_the_tree(path: &[u8], target: &[u8]) -> bool {
    let target = target.to_str_lossy();
    let parts: Vec<&str> =
        target.split(['/', '\\']).filter(|part| !matches!(*part, "" | ".")).collect();
    let climbs = parts.iter().take_while(|part| **part == "..").count();
    target.starts_with(['/', '\\'])
        || target.contains(':')
        || climbs > path.find_iter("/").count()
        || parts[climbs..]
            .iter()
            .any(|part| *part == ".." || matches!(&*fold(part), ".git" | "git~1"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn links_may_point_anywhere_in_the_tree_and_nowhere_else() {
        let leaves = |target: &str| leaves_the_tree(b"a/b/link", target.as_bytes());
        assert!(!["x", "./x/y", "../../x", "../.."].into_iter().any(leaves));
        assert!(
            ["/etc", "../../..", "x/../y", "../../.GIT/hooks", r"C:\x", r"..\..\..\x"]
                .into_iter()
                .all(leaves)
        );
    }
}
