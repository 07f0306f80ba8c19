//! What a tree holds at a path, and how that changes.

use bstr::{BString, ByteSlice};
use gix_object::tree::{EntryKind, EntryMode};

use crate::names::Id;

/// What a path in a tree stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Entry {
    pub kind: EntryKind,
    pub id: Id,
}

impl Entry {
    /// From the two fields that Git prints. The inner `None` is Git's way to say "no entry".
    pub(crate) fn parse(mode: &[u8], id: &[u8]) -> Option<Option<Self>> {
        let Some(id) = Id::from_hex(id)?.unless_null() else { return Some(None) };
        let mode = EntryMode::try_from(u32::from_str_radix(mode.to_str().ok()?, 8).ok()?).ok()?;
        Some(Some(Self { kind: mode.kind(), id }))
    }

    pub fn is_file(self) -> bool {
        matches!(self.kind, EntryKind::Blob | EntryKind::BlobExecutable)
    }

    pub fn is_folder(self) -> bool {
        self.kind == EntryKind::Tree
    }
}

/// One path's difference. A rename is two changes, so that both of its ends are seen.
#[derive(Clone, Debug, PartialEq)]
pub struct Change {
    pub path: BString,
    pub old: Option<Entry>,
    pub new: Option<Entry>,
}

/// One line of a tree's listing.
pub struct TreeFile {
    pub path: BString,
    pub entry: Entry,
}
