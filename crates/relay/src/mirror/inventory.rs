//! The files of a store as Postern left them, by which damage is noticed.
//!
//! Git can't be relied on to notice: it sends a client the bytes of a pack without reading them.
//! Damage that changes no file's size or time goes unnoticed until a request fails because of it, or until the next start.

use std::collections::BTreeMap;
use std::fs::File;
use std::io;
use std::path::Path;
use std::time::SystemTime;

use flate2::CrcReader;
use postern_git::files::{self, At};
use serde::{Deserialize, Serialize};

use crate::error::Result;

/// By path within the store.
#[derive(Default, Serialize, Deserialize)]
pub struct Inventory(BTreeMap<String, Stamp>);

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Stamp {
    size: u64,
    modified: SystemTime,
    checksum: u32,
}

/// How closely to look.
#[derive(Clone, Copy, PartialEq)]
pub enum Check {
    /// Read nothing, and fail on any change of size or time. It is cheap enough for every request.
    Untouched,
    /// Read the files whose size or time has changed. Git itself touches a pack when it reuses an object.
    Changed,
    Everything,
}

impl Stamp {
    fn of(file: &Path) -> io::Result<Self> {
        let mut reader = CrcReader::new(File::open(file)?);
        let modified = reader.get_ref().metadata()?.modified()?;
        let size =
            io::copy(&mut io::BufReader::with_capacity(1 << 18, &mut reader), &mut io::sink())?;
        Ok(Self { size, modified, checksum: reader.crc().sum() })
    }

    fn is_current(&self, file: &Path) -> bool {
        file.metadata().is_ok_and(|metadata| {
            metadata.len() == self.size && metadata.modified().ok() == Some(self.modified)
        })
    }
}

impl Inventory {
    /// The files as they are now. A pack that `self` has, and that hasn't changed, isn't read again.
    pub fn retaken(&self, store: &Path) -> Result<Self> {
        let mut stamps = BTreeMap::new();
        for file in files::children(&store.join("objects/pack"))? {
            let name = format!("objects/pack/{}", file.file_name().unwrap_or_default().display());
            let known = self.0.get(&name).filter(|stamp| stamp.is_current(&file));
            stamps.insert(
                name,
                known.map_or_else(|| Stamp::of(&file), |stamp| Ok(*stamp)).at(&file)?,
            );
        }
        for name in ["HEAD", "config", "packed-refs", "shallow"] {
            let file = store.join(name);
            stamps.extend(
                files::if_exists(Stamp::of(&file), &file)?.map(|stamp| (name.to_owned(), stamp)),
            );
        }
        Ok(Self(stamps))
    }

    pub fn is_intact(&self, store: &Path, check: Check) -> bool {
        let is_intact = |(name, stamp): (&String, &Stamp)| {
            let file = store.join(name);
            let is_same = |now: Stamp| (now.size, now.checksum) == (stamp.size, stamp.checksum);
            (check != Check::Everything && stamp.is_current(&file))
                || (check != Check::Untouched && Stamp::of(&file).is_ok_and(is_same))
        };
        // A loose ref would override `packed-refs`, and without the folder Git sees no repository.
        let has_no_loose_refs =
            store.join("refs").read_dir().is_ok_and(|mut refs| refs.next().is_none());
        has_no_loose_refs && self.0.iter().all(is_intact)
    }
}
