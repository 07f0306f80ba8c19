//! Reading trees.

use std::collections::HashMap;
use std::rc::Rc;

use bstr::{BStr, ByteSlice};
use bytesize::ByteSize;
use gix_object::tree::{EntryKind, name_order};
use gix_object::{Data, Find, Kind, TreeRef, TreeRefIter};

use super::Objects;
use crate::entry::{Entry, TreeFile};
use crate::error::{Error, Result};
use crate::names::Id;

/// When the trees that are kept come to this many bytes, all are forgotten.
const MAX_CACHED_BYTES: usize = 4 << 20;

/// A tree with its entries in order and their modes spelt in the usual way, which in old histories they may not be.
/// Git too mends them as it rewrites a tree, and a strict fsck demands it.
pub struct Tree {
    data: Vec<u8>,
    /// Where each entry starts in `data`.
    starts: Vec<usize>,
    hash: gix_hash::Kind,
}

#[derive(Default)]
pub struct Cache {
    trees: HashMap<Id, Rc<Tree>>,
    size: usize,
}

/// How many more paths may be listed. A few small trees that name each other many times can stand for billions.
#[derive(Default)]
pub struct Allowance {
    spent: u64,
}

impl Allowance {
    const MAX_SIZE: ByteSize = ByteSize::mib(64);
    /// What a path is taken to cost beyond its length.
    const OVERHEAD: u64 = 48;

    /// False once it is used up.
    pub fn spend_on(&mut self, path: &[u8]) -> bool {
        self.spent += path.len() as u64 + Self::OVERHEAD;
        self.spent <= Self::MAX_SIZE.0
    }

    pub fn exceeded() -> Error {
        Error::TooMuch { what: "paths".to_owned(), limit: Self::MAX_SIZE }
    }
}

impl Tree {
    fn parse(stored: &[u8], hash: gix_hash::Kind) -> Result<Self> {
        let mut entries = TreeRef::from_bytes(stored, hash).map_err(Error::unreadable)?.entries;
        entries.sort();
        let mut data = Vec::with_capacity(stored.len());
        let mut starts = Vec::new();
        for entry in entries {
            starts.push(data.len());
            let mode = entry.mode.kind().as_octal_str();
            for part in [mode.as_bytes(), b" ", entry.filename, b"\0", entry.oid.as_bytes()] {
                data.extend_from_slice(part);
            }
        }
        Ok(Self { data, starts, hash })
    }

    pub fn raw(&self) -> TreeRefIter<'_> {
        TreeRefIter::from_bytes(&self.data, self.hash)
    }

    fn entry_at(&self, start: usize) -> (&BStr, Entry) {
        let entry = TreeRefIter::from_bytes(&self.data[start..], self.hash).next();
        let entry = entry.and_then(Result::ok).expect("`parse` wrote a whole entry here");
        (entry.filename, Entry { kind: entry.mode.kind(), id: Id(entry.oid.to_owned()) })
    }

    pub fn entries(&self) -> impl Iterator<Item = (&BStr, Entry)> {
        self.starts.iter().map(|start| self.entry_at(*start))
    }

    pub fn get(&self, name: &[u8]) -> Option<Entry> {
        // A folder sorts as if its name ended in a slash, so there are two places to look.
        [false, true].into_iter().find_map(|as_folder| {
            let found = self.starts.binary_search_by(|start| {
                let (other, entry) = self.entry_at(*start);
                name_order(other, entry.is_folder(), name, as_folder)
            });
            Some(self.entry_at(self.starts[found.ok()?]).1)
        })
    }
}

impl Objects {
    pub(super) fn tree(&self, id: Id) -> Result<Rc<Tree>> {
        if let Some(tree) = self.trees.borrow().trees.get(&id) {
            return Ok(Rc::clone(tree));
        }
        let data = if id.0.is_empty_tree() { Vec::new() } else { self.read(id)? };
        let tree = Rc::new(Tree::parse(&data, self.hash())?);
        let mut cache = self.trees.borrow_mut();
        if cache.size > MAX_CACHED_BYTES {
            *cache = Cache::default();
        }
        cache.size += data.len();
        cache.trees.insert(id, Rc::clone(&tree));
        Ok(tree)
    }

    /// What is directly in `tree`, folders included. Each path starts with `prefix`.
    pub fn children(&self, tree: Id, prefix: &[u8]) -> Result<Vec<TreeFile>> {
        let listed = |(name, entry): (&BStr, Entry)| TreeFile {
            path: [prefix, name].concat().into(),
            entry,
        };
        Ok(self.tree(tree)?.entries().map(listed).collect())
    }

    /// Everything under `tree` but the folders, sorted by path. Each folder is read only when it is reached.
    pub fn files(
        &self,
        tree: Id,
        prefix: &[u8],
    ) -> impl Iterator<Item = Result<TreeFile>> + use<'_> {
        let mut open = vec![self.children(tree, prefix).map(Vec::into_iter)];
        let mut allowance = Allowance::default();
        std::iter::from_fn(move || {
            loop {
                let mut folder = match open.pop()? {
                    Ok(folder) => folder,
                    Err(error) => return Some(Err(error)),
                };
                let Some(child) = folder.next() else { continue };
                if !allowance.spend_on(&child.path) {
                    return Some(Err(Allowance::exceeded()));
                }
                open.push(Ok(folder));
                if !child.entry.is_folder() {
                    return Some(Ok(child));
                }
                let prefix = [&child.path, &b"/"[..]].concat();
                open.push(self.children(child.entry.id, &prefix).map(Vec::into_iter));
            }
        })
    }

    /// What `path` stands for in `tree`, folders included.
    pub fn entry(&self, tree: Id, path: &[u8]) -> Result<Option<Entry>> {
        let mut entry = Entry { kind: EntryKind::Tree, id: tree };
        for name in path.split_str("/") {
            if !entry.is_folder() {
                return Ok(None);
            }
            let Some(found) = self.tree(entry.id)?.get(name) else { return Ok(None) };
            entry = found;
        }
        Ok(Some(entry))
    }

    /// As [`Self::entry`], but a folder counts as nothing.
    pub fn leaf(&self, tree: Id, path: &[u8]) -> Result<Option<Entry>> {
        Ok(self.entry(tree, path)?.filter(|entry| !entry.is_folder()))
    }
}

/// Serves [`Tree`]s to gitoxide's differ and editor, which both rely on the order of entries.
pub struct Trees<'a>(pub &'a Objects);

impl Find for Trees<'_> {
    fn try_find<'a>(
        &self,
        id: &gix_hash::oid,
        buffer: &'a mut Vec<u8>,
    ) -> gix_error::Result<Option<Data<'a>>> {
        let tree = self.0.tree(Id(id.to_owned())).map_err(gix_error::Error::from_error)?;
        buffer.clone_from(&tree.data);
        Ok(Some(Data { kind: Kind::Tree, object_hash: tree.hash, data: buffer }))
    }
}
