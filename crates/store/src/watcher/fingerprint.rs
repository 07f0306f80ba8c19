//! What can be watched, and telling from its metadata whether it has changed.

use std::fs::{self, Metadata};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

/// Something to watch. It need not exist yet.
#[derive(Clone, Debug, PartialEq)]
pub enum Watched {
    File(PathBuf),
    /// A folder with all that is under it, in which files are changed only by being replaced, as Git's refs are.
    Folder(PathBuf),
}

/// A value that differs after a change. Taking it opens no file, since closing one would release SQLite's locks on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Fingerprint(Option<u64>);

impl Watched {
    pub fn fingerprint(&self) -> Fingerprint {
        match self {
            Self::File(file) => Fingerprint::of_file(file),
            Self::Folder(folder) => {
                let mut hasher = DefaultHasher::new();
                hash_folders(folder, &mut hasher);
                Fingerprint(Some(hasher.finish()))
            }
        }
    }
}

impl Fingerprint {
    pub fn of_file(file: &Path) -> Self {
        let Ok(metadata) = file.metadata() else {
            return Self(None);
        };
        let mut hasher = DefaultHasher::new();
        hash_metadata(&metadata, &mut hasher);
        Self(Some(hasher.finish()))
    }

    pub fn is_missing(self) -> bool {
        self.0.is_none()
    }
}

fn hash_metadata(metadata: &Metadata, hasher: &mut DefaultHasher) {
    metadata.len().hash(hasher);
    metadata.modified().ok().hash(hasher);
    #[cfg(unix)]
    std::os::unix::fs::MetadataExt::ino(metadata).hash(hasher);
}

/// Replacing a file changes its folder's time, so the files themselves need no look.
fn hash_folders(folder: &Path, hasher: &mut DefaultHasher) {
    Fingerprint::of_file(folder).hash(hasher);
    let Ok(children) = fs::read_dir(folder) else {
        return;
    };
    for child in children.flatten() {
        if child.file_type().is_ok_and(|kind| kind.is_dir()) {
            hash_folders(&child.path(), hasher);
        }
    }
}
