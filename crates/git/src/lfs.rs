//! Git LFS: the pointers that stand for large files in a commit, and the folder that has their content.

use std::fmt;
use std::fs;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use bstr::ByteSlice;
use gix_object::Kind;
use postern_system::disk;
use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::files::{At, children, link_or_copy};
use crate::names::{BadName, Id};
use crate::objects::Objects;

/// Git LFS reads no more of a file to tell whether it is a pointer.
pub const MAX_POINTER_SIZE: usize = 1024;
/// No pointer is shorter, with its version and its hash.
const MIN_POINTER_SIZE: u64 = 100;

/// The SHA-256 of some content. It is safe in a path.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Oid(pub [u8; 32]);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Pointer {
    pub oid: Oid,
    pub size: u64,
}

impl FromStr for Oid {
    type Err = BadName;

    fn from_str(text: &str) -> Result<Self, BadName> {
        let oid = hex::FromHex::from_hex(text).ok().map(Self).filter(|oid| oid.to_string() == text);
        oid.ok_or_else(|| {
            BadName::new(text, "an LFS object id", "give 64 hex digits, in lower case")
        })
    }
}

impl TryFrom<String> for Oid {
    type Error = BadName;

    fn try_from(text: String) -> Result<Self, BadName> {
        text.parse()
    }
}

impl From<Oid> for String {
    fn from(oid: Oid) -> Self {
        oid.to_string()
    }
}

impl fmt::Display for Oid {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&hex::encode(self.0))
    }
}

/// The ids on those lines of `content` that could be a pointer's. A merge can make a pointer out of such a line.
pub fn oids_in(content: &[u8]) -> impl Iterator<Item = Oid> {
    const START: &str = "oid sha256:";
    content.find_iter(START).filter_map(|at| {
        let is_line = at == 0 || content[at - 1] == b'\n';
        if !is_line {
            return None;
        }
        content[at + START.len()..].get(..64)?.to_str().ok()?.parse().ok()
    })
}

impl Pointer {
    /// It takes at least all that Git LFS does: older versions, extensions, CRLF and blank lines.
    pub fn parse(content: &[u8]) -> Option<Self> {
        let text = content[..content.len().min(MAX_POINTER_SIZE)].trim();
        let value = |key: &str| {
            text.lines().find_map(|line| line.strip_prefix(key.as_bytes())?.to_str().ok())
        };
        if !text.starts_with(b"version http") {
            return None;
        }
        Some(Self { oid: value("oid sha256:")?.parse().ok()?, size: value("size ")?.parse().ok()? })
    }

    /// Reads an object only if it is a blob that is small enough to be a pointer.
    pub fn in_blob(objects: &Objects, id: Id) -> Result<Option<Self>> {
        let sizes = MIN_POINTER_SIZE..=MAX_POINTER_SIZE as u64;
        match objects.header(id)? {
            Some(header) if header.kind == Kind::Blob && sizes.contains(&header.size) => {
                Ok(Self::parse(&objects.read(id)?))
            }
            _ => Ok(None),
        }
    }

    /// As Git LFS writes it.
    pub fn text(&self) -> String {
        format!(
            "version https://git-lfs.github.com/spec/v1\noid sha256:{}\nsize {}\n",
            self.oid, self.size
        )
    }

    /// Whether `file` is there, with the size of this content.
    pub fn fits(&self, file: &Path) -> bool {
        file.metadata().is_ok_and(|metadata| metadata.is_file() && metadata.len() == self.size)
    }
}

/// Where Git LFS keeps a repository's content, for all of its branches.
pub struct Storage(PathBuf);

impl Storage {
    /// `configured` is `lfs.storage`.
    pub fn new(common: &Path, configured: Option<&Path>) -> Self {
        Self(common.join(
            configured.filter(|folder| !folder.as_os_str().is_empty()).unwrap_or("lfs".as_ref()),
        ))
    }

    pub fn file(&self, oid: Oid) -> PathBuf {
        let hex = oid.to_string();
        self.0.join("objects").join(&hex[..2]).join(&hex[2..4]).join(&hex)
    }

    /// The file of all the content that is here.
    pub fn files(&self) -> Result<Vec<PathBuf>> {
        let mut files = Vec::new();
        for first in children(&self.0.join("objects"))? {
            for second in children(&first)? {
                files.extend(children(&second)?);
            }
        }
        Ok(files)
    }

    pub fn has(&self, pointer: &Pointer) -> bool {
        pointer.fits(&self.file(pointer.oid))
    }

    /// Adds the content that is in `source`, unless it is here. It appears whole or not at all, and is synced to disk.
    pub fn add(&self, pointer: &Pointer, source: &Path) -> Result<()> {
        if self.has(pointer) {
            return Ok(());
        }
        // Git LFS clears out what a crash leaves in this folder.
        let file = self.file(pointer.oid);
        let draft = self.0.join("tmp").join(format!("{}-postern", pointer.oid));
        link_or_copy(source, &draft)?;
        file.parent()
            .map_or(Ok(()), fs::create_dir_all)
            .and_then(|()| fs::rename(&draft, &file))
            .at(&file)?;
        for folder in file.ancestors().skip(1).take_while(|folder| folder.starts_with(&self.0)) {
            disk::sync_folder(folder).at(folder)?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pointers_are_read_in_each_form_that_git_lfs_takes() {
        let pointer = Pointer { oid: Oid([0xab; 32]), size: 12 };
        let text = pointer.text();
        let extension = format!("ext-0-zip sha256:{}\noid", "0".repeat(64));
        for form in [
            text.clone(),
            text.replace('\n', "\r\n"),
            format!("\n {text}{}x", " ".repeat(2000)),
            text.replace("git-lfs.", "hawser."),
            text.replace("oid", &extension),
        ] {
            assert!(Pointer::parse(form.as_bytes()) == Some(pointer), "{form}");
        }
        for other in [
            format!("See:\n{text}"),
            text.replace("ab", "AB"),
            text.replace("abab", "../x"),
            text.replace("12", "-1"),
        ] {
            assert!(Pointer::parse(other.as_bytes()).is_none(), "{other}");
        }
    }
}
