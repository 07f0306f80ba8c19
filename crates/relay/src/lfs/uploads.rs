//! Content that agents have uploaded. It comes before the commits that name it, so it waits here, out of the owner's store.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use bytesize::ByteSize;
use postern_git::files::{self, At};
use postern_git::lfs::{Oid, Pointer};
use postern_system::disk;
use sha2::{Digest, Sha256};

use super::kept;
use crate::error::{Code, Error, Result};
use crate::hint::Hint;
use crate::lock::Lock;
use crate::repository::Repository;
use crate::share::Agent;
use crate::state;

/// Content whose commits haven't come by then is dropped.
const KEPT_FOR: Duration = Duration::from_secs(24 * 3600);
/// What the smallest file is taken to cost, which limits their number too.
const BLOCK: u64 = 4096;
const PARTIAL: &str = "partial-";
const COUNT_LASTS: Duration = Duration::from_secs(60);

pub struct Uploads {
    folder: PathBuf,
    /// For all that one agent has waiting.
    limit: ByteSize,
    /// By folder: when its files were last counted, and their size then plus what has been let in since.
    used: Mutex<HashMap<PathBuf, (Instant, u64)>>,
}

impl Uploads {
    /// It clears away what is too old, and what a kill has left half written.
    pub fn open(repository: &Repository, limit: ByteSize) -> Result<Self> {
        let folder = repository.state_folder().join("lfs/uploads");
        files::children(&folder)?.iter().try_for_each(|own| sweep(own).map(drop))?;
        Ok(Self { folder, limit, used: Mutex::default() })
    }

    fn folder_of(&self, agent: &Agent) -> PathBuf {
        self.folder.join(hex::encode(&agent.name))
    }

    /// The file with this content, if the agent has uploaded it and it is still waiting, here or with held work.
    pub fn find(
        &self,
        repository: &Repository,
        agent: &Agent,
        oid: Oid,
    ) -> Result<Option<PathBuf>> {
        let uploaded = self.folder_of(agent).join(oid.to_string());
        if uploaded.exists() {
            return Ok(Some(uploaded));
        }
        let journal = repository.journal.read()?;
        let own = journal.waiting().filter(|submission| submission.agent == agent.name);
        Ok(own
            .map(|submission| kept::file(repository, submission.number, oid))
            .find(|file| file.exists()))
    }

    pub fn check_room(&self, agent: &Agent, size: u64) -> Result<()> {
        self.with_room(agent, size, |_| Ok(()))
    }

    /// Streams `body` to disk. Nothing is kept unless it is the content that `pointer` names.
    pub fn receive(&self, agent: &Agent, pointer: &Pointer, body: &mut dyn Read) -> Result<()> {
        let folder = self.folder_of(agent);
        let mut draft = self.with_room(agent, pointer.size, |used| {
            state::create_folder(&folder)?;
            let draft = tempfile::Builder::new()
                .prefix(PARTIAL)
                .make_in(&folder, |path| File::create_new(path))
                .at(&folder)?;
            // With its whole size from the start, it counts towards the limit in every process.
            draft
                .as_file()
                .lock()
                .and_then(|()| draft.as_file().set_len(pointer.size))
                .at(&folder)?;
            *used += pointer.size.max(BLOCK);
            Ok(draft)
        })?;
        let mut body = body.take(pointer.size + 1);
        let mut buffer = vec![0; 128 << 10];
        let mut hasher = Sha256::new();
        while let count @ 1.. = body.read(&mut buffer).map_err(broke_off)? {
            hasher.update(&buffer[..count]);
            draft.write_all(&buffer[..count]).at(&folder)?;
        }
        if body.limit() != 1 || Oid(hasher.finalize().into()) != pointer.oid {
            let hint = Hint::CheckLfsContent;
            return Err(Code::Damaged
                .error(format!("what was uploaded is not the content of {}", pointer.oid), hint));
        }
        let file = folder.join(pointer.oid.to_string());
        disk::sync_data(draft.as_file()).and_then(|()| draft.persist(&file)?.unlock()).at(&file)?;
        Ok(())
    }

    /// As [`Self::receive`], for content that is in memory.
    pub fn add(&self, agent: &Agent, content: &[u8]) -> Result<Pointer> {
        let pointer =
            Pointer { oid: Oid(Sha256::digest(content).into()), size: content.len() as u64 };
        self.receive(agent, &pointer, &mut &*content).map(|()| pointer)
    }

    /// Its commits have come, and it is safe elsewhere.
    pub fn forget(&self, agent: &Agent, oid: Oid) -> Result<()> {
        Ok(files::remove(&self.folder_of(agent).join(oid.to_string()))?)
    }

    /// The files are counted only now and then, or a push of thousands would take time by the square of their number.
    fn with_room<T>(
        &self,
        agent: &Agent,
        size: u64,
        take: impl FnOnce(&mut u64) -> Result<T>,
    ) -> Result<T> {
        let limit = self.limit;
        let folder = self.folder_of(agent);
        if size > limit.0 {
            let message = format!("{} of LFS content is over the limit of {limit}", ByteSize(size));
            return Err(Code::TooLarge.error(
                message,
                "send less at a time, or ask the owner to raise `lfs` under [limits]",
            ));
        }
        let mut all = self.used.lock().unwrap_or_else(PoisonError::into_inner);
        let fits = |used: u64| used.saturating_add(size.max(BLOCK)) <= limit.0;
        let known = all
            .get(&folder)
            .copied()
            .filter(|(at, used)| at.elapsed() < COUNT_LASTS && fits(*used));
        let counted =
            known.map_or_else(|| sweep(&folder).map(|used| (Instant::now(), used)), Ok)?;
        let (_, used) = all.entry(folder).insert_entry(counted).into_mut();
        if !fits(*used) {
            let message = format!(
                "you have {} of LFS content waiting for its commits, and the limit is {limit}",
                ByteSize(*used)
            );
            return Err(Code::TooLarge.error(message, "push fewer commits at a time; content that no commit follows is dropped after a day"));
        }
        take(used)
    }
}

fn broke_off(_: io::Error) -> Error {
    Code::Damaged.error("the upload broke off", "nothing was kept; push again")
}

/// Returns the size of what stays.
fn sweep(folder: &Path) -> Result<u64> {
    let mut used = 0;
    for file in files::children(folder)? {
        let is_partial = file
            .file_name()
            .is_some_and(|name| name.as_encoded_bytes().starts_with(PARTIAL.as_bytes()));
        let Some(size) = file.metadata().ok().map(|metadata| metadata.len()) else { continue };
        // One that is still empty may be about to be locked.
        let is_abandoned = is_partial && size > 0 && !Lock::is_held(&file);
        if is_abandoned || files::age(&file).is_some_and(|age| age > KEPT_FOR) {
            files::remove(&file)?;
        } else {
            used += size.max(BLOCK);
        }
    }
    Ok(used)
}
