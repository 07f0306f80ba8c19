//! Which LFS content a store points to.

use std::collections::hash_map::Entry;
use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use postern_git::lfs::{Oid, Pointer};
use postern_git::{Id, ObjectKind, Objects, files, ids_in_pack};

use crate::error::Result;

/// The sizes that pointers give for each id. More than one means that some are wrong.
type Sizes = HashMap<Oid, Vec<u64>>;

/// The pointers in each pack of a store that has been searched.
#[derive(Default)]
pub struct Index(Mutex<HashMap<PathBuf, Sizes>>);

/// The content that agents have been given: what the store points to, unless that is withheld.
pub struct Given<'a> {
    pub(super) objects: Objects,
    pub(super) pack_folder: PathBuf,
    pub(super) index: &'a Index,
    pub(super) withheld: BTreeSet<Oid>,
}

impl Given<'_> {
    pub fn has(&self, pointer: &Pointer) -> Result<bool> {
        Ok(self.has_as_usually_written(pointer)?
            || self.search(pointer.oid)?.contains(&pointer.size))
    }

    pub fn has_any_size(&self, oid: Oid) -> Result<bool> {
        Ok(!self.search(oid)?.is_empty())
    }

    /// Nearly every pointer is written in the one way, so its blob can be looked up by its id.
    pub fn has_as_usually_written(&self, pointer: &Pointer) -> Result<bool> {
        let blob = Id::of(self.objects.hash(), ObjectKind::Blob, pointer.text().as_bytes());
        let header = blob.map(|id| self.objects.header(id)).transpose()?.flatten();
        Ok(header.is_some() && !self.withheld.contains(&pointer.oid))
    }

    /// Any other is found only by reading all small blobs, which is done once for each pack.
    fn search(&self, oid: Oid) -> Result<Vec<u64>> {
        if self.withheld.contains(&oid) {
            return Ok(Vec::new());
        }
        let mut index = self.index.0.lock().unwrap_or_else(PoisonError::into_inner);
        let packs = files::packs(&self.pack_folder)?;
        index.retain(|pack, _| packs.contains(pack));
        for pack in packs {
            if let Entry::Vacant(place) = index.entry(pack.clone()) {
                place.insert(self.pointers_among(ids_in_pack(&pack, self.objects.hash())?)?);
            }
        }
        Ok(index.values().filter_map(|sizes| sizes.get(&oid)).flatten().copied().collect())
    }

    fn pointers_among(&self, ids: Vec<Id>) -> Result<Sizes> {
        let mut pointers = Sizes::new();
        for id in ids {
            if let Some(Pointer { oid, size }) = Pointer::in_blob(&self.objects, id)? {
                pointers.entry(oid).or_default().push(size);
            }
        }
        Ok(pointers)
    }
}
