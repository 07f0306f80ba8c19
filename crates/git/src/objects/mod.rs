//! Reading objects in this process. All the methods of [`Objects`] are in this folder.
//!
//! One `git cat-file` is started only if it is needed: for an object that is too large to hold in memory, and to
//! confirm that the owner's repository lacks one.

mod changes;
mod commit;
mod folder;
mod history;
mod merging;
#[cfg(test)]
mod oracle;
mod spelling;
mod store;
mod tree;

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::{BTreeMap, HashMap, HashSet};
use std::io::{self, BufRead};
use std::panic::{self, AssertUnwindSafe};
use std::rc::Rc;

use bytesize::ByteSize;
pub use changes::Differ;
pub use commit::{Commit, CommitIdentity, MessageParts};
use folder::{Folder, Unpacker};
use gix_object::{Header, Kind};
use gix_pack::cache::lru::MemoryCappedHashmap;
pub use history::{AncestryOrder, Node, base_commits};
pub use spelling::Speller;
pub use store::ObjectStore;

use crate::error::{Error, Result};
use crate::names::Id;
use crate::pack;
use crate::program::{CatFile, Git};

/// The most that Postern reads whole.
const MAX_OBJECT_SIZE: ByteSize = ByteSize::mib(128);
/// The memory for the unpacked bases of deltas.
const DELTA_CACHE: usize = 16 << 20;

/// One thread's reader of an [`ObjectStore`]. It can also hold new objects, until they are taken as a pack.
pub struct Objects {
    store: ObjectStore,
    unpacker: OnceCell<RefCell<Unpacker>>,
    cat_file: Cell<Option<CatFile>>,
    unstored: RefCell<BTreeMap<Id, (Kind, Vec<u8>)>>,
    unstored_size: Cell<u64>,
    trees: RefCell<tree::Cache>,
    nodes: RefCell<HashMap<Id, Rc<Node>>>,
    shallow: OnceCell<HashSet<Id>>,
}

/// What looking in this process has found.
enum Lookup<T> {
    Found(T),
    Missing,
    AskGit,
}

impl Objects {
    pub fn new(store: ObjectStore) -> Self {
        Self {
            store,
            unpacker: OnceCell::new(),
            cat_file: Cell::default(),
            unstored: RefCell::default(),
            unstored_size: Cell::default(),
            trees: RefCell::default(),
            nodes: RefCell::default(),
            shallow: OnceCell::new(),
        }
    }

    pub fn store(&self) -> &ObjectStore {
        &self.store
    }

    pub fn git(&self) -> &Git {
        &self.store.git
    }

    pub fn hash(&self) -> gix_hash::Kind {
        self.store.hash
    }

    /// The object's kind and size.
    pub fn header(&self, id: Id) -> Result<Option<Header>> {
        if let Some((kind, data)) = self.unstored.borrow().get(&id) {
            return Ok(Some(Header { kind: *kind, size: data.len() as u64 }));
        }
        match self.look_up(id, Folder::header)? {
            Lookup::Found(header) => Ok(Some(header)),
            Lookup::Missing => Ok(None),
            Lookup::AskGit => self.ask_git(|git| git.header(id)),
        }
    }

    pub fn has_commit(&self, id: Id) -> Result<bool> {
        Ok(self.header(id)?.is_some_and(|header| header.kind == Kind::Commit))
    }

    /// Returns those of the commits that Git still has, in the same order.
    pub fn existing_commits(&self, commits: impl IntoIterator<Item = Id>) -> Result<Vec<Id>> {
        let mut existing = Vec::new();
        for commit in commits {
            if self.has_commit(commit)? {
                existing.push(commit);
            }
        }
        Ok(existing)
    }

    /// Gives `read` the size and the content of an object of any size.
    pub fn stream<T>(
        &self,
        id: Id,
        read: impl FnOnce(u64, &mut dyn BufRead) -> Result<T>,
    ) -> Result<T> {
        match self.read_in_process(id)? {
            Some(data) => read(data.len() as u64, &mut data.as_slice()),
            None => self.ask_git(|git| git.stream(id, read)),
        }
    }

    pub fn read(&self, id: Id) -> Result<Vec<u8>> {
        let whole = |size: u64, body: &mut dyn BufRead| {
            if size > MAX_OBJECT_SIZE.0 {
                return Err(Error::ObjectTooLarge { id, limit: MAX_OBJECT_SIZE });
            }
            let mut data = Vec::with_capacity(size as usize);
            body.read_to_end(&mut data)?;
            Ok(data)
        };
        self.read_in_process(id)?.map_or_else(|| self.ask_git(|git| git.stream(id, whole)), Ok)
    }

    /// Makes an object, which only this reader sees until [`Self::take_pack`].
    pub fn add(&self, kind: Kind, data: Vec<u8>) -> Result<Id> {
        let id = Id::of(self.hash(), kind, &data).ok_or(Error::Collision)?;
        let size = data.len();
        if self.unstored.borrow_mut().insert(id, (kind, data)).is_none() {
            self.unstored_size.update(|total| total + size as u64);
        }
        Ok(id)
    }

    /// The size of what has been added and not yet taken.
    pub fn added_size(&self) -> u64 {
        self.unstored_size.get()
    }

    /// Drops what has been added, where only its ids were wanted.
    pub fn discard_added(&self) {
        self.unstored.take();
        self.unstored_size.take();
    }

    /// A pack of what has been added, if anything has. Those objects can be read again once Git has stored it.
    pub fn take_pack(&self) -> Result<Option<Vec<u8>>> {
        let added = self.unstored.take();
        self.unstored_size.set(0);
        let objects = added.values().map(|(kind, data)| (*kind, data.as_slice()));
        (!added.is_empty()).then(|| pack::write(objects, self.hash())).transpose()
    }

    /// `None` if Git must be asked.
    fn read_in_process(&self, id: Id) -> Result<Option<Vec<u8>>> {
        if let Some((_, data)) = self.unstored.borrow().get(&id) {
            return Ok(Some(data.clone()));
        }
        match self.look_up(id, Folder::read)? {
            Lookup::Found(data) => Ok(Some(data)),
            Lookup::Missing => Err(Error::Missing(id)),
            Lookup::AskGit => Ok(None),
        }
    }

    /// Tries `find` on each folder and, if none has the object, again after looking for new packs.
    fn look_up<T>(
        &self,
        id: Id,
        find: fn(&Folder, &gix_hash::oid, &mut Unpacker) -> gix_error::Result<Option<T>>,
    ) -> Result<Lookup<T>> {
        if id.hash() != self.hash() {
            return Ok(Lookup::Missing);
        }
        let unpacker = self.unpacker.get_or_init(|| {
            let delta_bases = Box::new(MemoryCappedHashmap::new(DELTA_CACHE));
            RefCell::new(Unpacker { inflate: Default::default(), delta_bases })
        });
        // gitoxide trusts an index's offsets, and panics if damage has made one point outside the file.
        let search = |folder: &Folder| {
            panic::catch_unwind(AssertUnwindSafe(|| {
                find(folder, &id.0, &mut unpacker.borrow_mut())
            }))
            .unwrap_or_else(|_| {
                Err(gix_error::Error::from_error(io::Error::other("a pack is damaged")))
            })
        };
        let search_again = |folder: &Folder| folder.list_again().and_then(|()| search(folder));
        let folders = || self.store.folders.iter();
        let found = folders().find_map(|folder| search(folder).transpose());
        match found.or_else(|| folders().find_map(|folder| search_again(folder).transpose())) {
            Some(Ok(found)) => Ok(Lookup::Found(found)),
            _ if self.store.is_owners => Ok(Lookup::AskGit),
            Some(Err(error)) if error.is_resource_exhausted() => Ok(Lookup::AskGit),
            Some(Err(error)) => Err(Error::unreadable(error)),
            None => Ok(Lookup::Missing),
        }
    }

    /// After a failure the process is dropped, since its output may have been left half read.
    fn ask_git<T>(&self, ask: impl FnOnce(&mut CatFile) -> Result<T>) -> Result<T> {
        let mut cat_file = self.cat_file.take().map_or_else(|| self.git().cat_file(), Ok)?;
        let answer = ask(&mut cat_file)?;
        self.cat_file.set(Some(cat_file));
        Ok(answer)
    }
}
