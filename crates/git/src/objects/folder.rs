//! One object folder: its packs, which are mapped into memory as they are needed, and its loose objects.
//!
//! gitoxide's own store examines every pack again each time that an object is missing, which a submission's new
//! objects all are at first. Here a miss costs one listing of the folder.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use gix_error::Result;
use gix_hash::{ObjectId, Prefix, oid};
use gix_object::Header;
use gix_odb::loose;
use gix_pack::cache::DecodeEntry;
use gix_pack::data::decode::{entry, header};
use gix_pack::{data, index};
use gix_zlib::Inflate;

use crate::files;

/// Reading fails for an object that takes more memory than this to unpack.
const MAX_OBJECT_SIZE: usize = 4 << 20;
/// Each page of a pack that is read stays in memory. After this many bytes, the packs are mapped afresh.
const MAX_MAPPED_BYTES: usize = 16 << 20;
/// What a read is taken to cost beyond the object's size, since the system maps the pages around it too.
const READ_OVERHEAD: usize = 8 << 10;

pub struct Folder {
    pub path: PathBuf,
    hash: gix_hash::Kind,
    /// `None` where nothing is ever written loose, which spares looking there for each object that is elsewhere.
    loose: Option<loose::Store>,
    listed: Mutex<Listed>,
}

#[derive(Default)]
struct Listed {
    /// `None` until they are needed.
    packs: Option<Arc<[Arc<Pack>]>>,
    bytes_read: usize,
}

struct Pack {
    path: PathBuf,
    hash: gix_hash::Kind,
    index: OnceLock<index::File>,
    data: OnceLock<data::File>,
}

/// What one thread uses again from one read to the next.
pub struct Unpacker {
    pub inflate: Inflate,
    pub delta_bases: Box<dyn DecodeEntry>,
}

impl Folder {
    pub fn new(path: PathBuf, hash: gix_hash::Kind, may_have_loose: bool) -> Arc<Self> {
        let options =
            loose::Options { alloc_limit_bytes: Some(MAX_OBJECT_SIZE), ..Default::default() };
        let loose = may_have_loose.then(|| loose::Store::at_opts(&path, hash, options));
        Arc::new(Self { path, hash, loose, listed: Mutex::default() })
    }

    pub fn header(&self, id: &oid, unpacker: &mut Unpacker) -> Result<Option<Header>> {
        let in_pack = |pack: &Pack| {
            let Some((data, found)) = pack.entry(id)? else { return Ok(None) };
            let base =
                |id: &oid| Ok(pack.entry(id)?.map(|(_, base)| header::ResolvedBase::InPack(base)));
            let found = data.decode_header(found, &mut unpacker.inflate, &base)?;
            Ok(Some(Header { kind: found.kind, size: found.object_size }))
        };
        match (self.find_in_packs(in_pack)?, &self.loose) {
            (None, Some(loose)) => {
                Ok(loose.try_header(id)?.map(|(size, kind)| Header { kind, size }))
            }
            (found, _) => Ok(found),
        }
    }

    pub fn read(&self, id: &oid, unpacker: &mut Unpacker) -> Result<Option<Vec<u8>>> {
        let mut content = Vec::new();
        let in_pack = |pack: &Pack| {
            let Some((data, found)) = pack.entry(id)? else { return Ok(None) };
            let base = |id: &oid, _: &mut _| {
                Ok(pack.entry(id)?.map(|(_, base)| entry::ResolvedBase::InPack(base)))
            };
            let Unpacker { inflate, delta_bases } = unpacker;
            data.decode_entry(found, &mut content, inflate, &base, delta_bases).map(Some)
        };
        let is_found = match (self.find_in_packs(in_pack)?, &self.loose) {
            (None, Some(loose)) => loose.try_find(id, &mut content)?.is_some(),
            (found, _) => found.is_some(),
        };
        if !is_found {
            return Ok(None);
        }
        let mut listed = self.listed();
        listed.bytes_read += content.len() + READ_OVERHEAD;
        if listed.bytes_read > MAX_MAPPED_BYTES {
            *listed = Listed::default();
        }
        Ok(Some(content))
    }

    pub fn add_ids_starting_with(&self, prefix: Prefix, ids: &mut HashSet<ObjectId>) -> Result<()> {
        for pack in self.packs()?.iter() {
            let Some(index) = pack.index()? else { continue };
            let mut places = 0..0;
            index.lookup_prefix(prefix, Some(&mut places));
            ids.extend(places.map(|place| index.oid_at_index(place).to_owned()));
        }
        let Some(loose) = &self.loose else { return Ok(()) };
        loose.lookup_prefix(prefix, Some(ids)).map(drop).map_err(gix_error::Error::from_error)
    }

    pub fn count_packed(&self) -> Result<u64> {
        let count =
            |pack: &Arc<Pack>| Ok(pack.index()?.map_or(0, |index| u64::from(index.num_objects())));
        self.packs()?.iter().map(count).sum()
    }

    /// Looks for packs that have come or gone.
    pub fn list_again(&self) -> Result<()> {
        let mut listed = self.listed();
        listed.packs = Some(self.list(listed.packs.as_deref().unwrap_or_default())?);
        Ok(())
    }

    fn find_in_packs<T>(
        &self,
        mut find: impl FnMut(&Pack) -> Result<Option<T>>,
    ) -> Result<Option<T>> {
        self.packs()?.iter().find_map(|pack| find(pack).transpose()).transpose()
    }

    fn packs(&self) -> Result<Arc<[Arc<Pack>]>> {
        let mut listed = self.listed();
        let packs = listed.packs.take().map_or_else(|| self.list(&[]), Ok)?;
        Ok(Arc::clone(listed.packs.insert(packs)))
    }

    /// A pack counts once it has an index, which Git writes last.
    fn list(&self, known: &[Arc<Pack>]) -> Result<Arc<[Arc<Pack>]>> {
        let files =
            files::children(&self.path.join("pack")).map_err(gix_error::Error::from_error)?;
        let known: HashMap<_, _> = known.iter().map(|pack| (pack.path.as_os_str(), pack)).collect();
        let pack = |path: PathBuf| {
            known.get(path.as_os_str()).copied().cloned().unwrap_or_else(|| {
                let hash = self.hash;
                Arc::new(Pack { path, hash, index: OnceLock::new(), data: OnceLock::new() })
            })
        };
        Ok(files
            .into_iter()
            .filter(|file| file.extension() == Some("idx".as_ref()))
            .map(pack)
            .collect())
    }

    fn listed(&self) -> MutexGuard<'_, Listed> {
        self.listed.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Pack {
    fn index(&self) -> Result<Option<&index::File>> {
        open_once(&self.index, &self.path, |path| index::File::at(path, self.hash))
    }

    fn entry(&self, id: &oid) -> Result<Option<(&data::File, data::Entry)>> {
        let offset =
            self.index()?.and_then(|index| Some(index.pack_offset_at_index(index.lookup(id)?)));
        let Some(offset) = offset else { return Ok(None) };
        let open = |index: &Path| {
            static NEXT_ID: AtomicU32 = AtomicU32::new(0);
            let mut data = data::File::at(index.with_extension("pack"), self.hash)?;
            // Unpacked objects are cached under this id. By default it is a checksum of the pack's path, and an agent
            // could send two packs that have the same.
            data.id = NEXT_ID.fetch_add(1, Ordering::Relaxed);
            Ok(data.with_alloc_limit_bytes(Some(MAX_OBJECT_SIZE)))
        };
        open_once(&self.data, &self.path, open)?
            .map(|data| Ok((data, data.entry(offset)?)))
            .transpose()
    }
}

/// `None` if a repack has deleted the file since the folder was listed.
fn open_once<'a, File>(
    slot: &'a OnceLock<File>,
    path: &Path,
    open: impl FnOnce(&Path) -> Result<File>,
) -> Result<Option<&'a File>> {
    if let Some(file) = slot.get() {
        return Ok(Some(file));
    }
    match open(path) {
        Err(error) if error.is_not_found() => Ok(None),
        opened => opened.map(|file| Some(slot.get_or_init(|| file))),
    }
}
