//! Packs through Git: making them, taking them in under a strict check, and serving fetches.

use std::fmt::Write as _;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use regex::Regex;
use tempfile::NamedTempFile;

use super::Git;
use super::process::{Command, Process};
use crate::error::Result;
use crate::files;
use crate::names::Id;
use crate::pack::{self, PackFault};
use crate::protocol;

/// Told the phase of some work, and how many of how many objects are done.
pub type Progress = Arc<dyn Fn(&str, u64, u64) + Send + Sync>;

/// Which objects go into a pack.
#[derive(Clone, Copy, Default)]
pub struct Revisions<'a> {
    pub wanted: &'a [Id],
    /// Whatever these commits reach is left out.
    pub known: &'a [Id],
    /// These commits are taken to have no parents.
    pub boundaries: &'a [Id],
}

impl Revisions<'_> {
    pub(super) fn input(self) -> String {
        let mut text = String::new();
        for (prefix, ids) in [("--shallow ", self.boundaries), ("", self.wanted), ("^", self.known)]
        {
            ids.iter().for_each(|id| _ = writeln!(text, "{prefix}{id}"));
        }
        text
    }
}

/// Why a pack was not taken in. The fault is the pack's, not the machine's.
#[derive(Debug, PartialEq)]
pub enum PackRefusal {
    Damaged,
    TooLarge,
    /// An object failed the strict check. The text has its id and Git's reason.
    Unsafe(String),
    /// It names an object that is neither in it nor in the repository.
    Incomplete,
}

impl Git {
    /// Stores a pack, if every object in it but the `excused` passes a strict fsck and everything that they name is there. `limit` is
    /// for the pack as sent and for each object; together they may unpack to four times that.
    ///
    /// `copy` gets all of the pack, even if Git refuses it partway. Git may leave a pack that it has refused in the folder.
    pub fn receive_pack(
        &self,
        pack: &mut dyn Read,
        copy: &mut dyn Write,
        hash: gix_hash::Kind,
        limit: u64,
        excused: &[Id],
    ) -> Result<Result<(), PackRefusal>> {
        // It goes where Git runs, since its name in the flag may hold no space or comma.
        let list = (!excused.is_empty()).then(|| self.list_file(excused)).transpose()?;
        let name = list.as_ref().and_then(|file| file.path().file_name());
        let strict = name
            .map_or("--strict".to_owned(), |name| format!("--strict=skiplist={}", name.display()));
        let mut process = self.index_pack().arg(strict).spawn()?;
        let git = process.stdin.as_mut().ok_or(io::Error::from(io::ErrorKind::BrokenPipe))?;
        let mut both = Both { git: Some(git), copy, fault: None };
        let forwarded = pack::forward(pack, &mut both, hash, limit);
        if let Some(fault) = both.fault {
            return Err(fault.into());
        } else if forwarded == Err(PackFault::TooLarge) {
            return Ok(Err(PackRefusal::TooLarge));
        }
        let outcome = outcome_of(process)?;
        Ok(if forwarded.is_ok() { outcome } else { Err(PackRefusal::Damaged) })
    }

    /// Stores a pack that [`Self::receive_pack`] has weighed, and checks nothing but its hashes.
    pub fn store_unchecked(&self, pack: &mut dyn Read) -> Result<Result<(), PackRefusal>> {
        let mut process = self.index_pack().spawn()?;
        // If Git stops reading, it says why.
        let _ = process.stdin.as_mut().map(|stdin| io::copy(pack, stdin));
        outcome_of(process)
    }

    fn list_file(&self, ids: &[Id]) -> io::Result<NamedTempFile> {
        let mut file = NamedTempFile::new_in(&self.0.folder)?;
        ids.iter().try_for_each(|id| writeln!(file, "{id}")).map(|()| file)
    }

    fn index_pack(&self) -> Command {
        self.command("index-pack").args(["--stdin", "--fix-thin", "--no-rev-index"]).long_running()
    }

    /// Streams a pack of just these objects.
    pub fn pack_of(&self, ids: &[Id]) -> Result<Process> {
        let flags = ["--stdout", "--quiet", "--window=0"];
        let revisions = Revisions { wanted: ids, ..Revisions::default() };
        self.command("pack-objects").args(flags).input(revisions.input()).long_running().spawn()
    }

    /// Whether every object that these revisions reach is there.
    pub fn is_complete(&self, revisions: Revisions) -> Result<bool> {
        let walk = self.command("rev-list").args(["--objects", "--quiet", "--stdin"]);
        Ok(walk.input(revisions.input()).attempt()?.status == Some(0))
    }

    /// Writes packs and their indexes into `folder`, or nothing if there are no such objects. It reuses what is packed
    /// already and looks for no new deltas, which makes it several times as fast as a fetch.
    pub fn write_packs(
        &self,
        revisions: Revisions,
        folder: &Path,
        progress: Option<Progress>,
    ) -> Result<()> {
        let flags = ["--window=0", "--compression=1", "--non-empty", "--no-use-bitmap-index"];
        let packer = self.pack_objects(revisions).args(flags).arg(folder.join("pack"));
        with_progress(packer, progress).run().map(drop)
    }

    /// Starts writing one commit, with no history, as a pack in `folder`.
    pub fn start_packing_commit(
        &self,
        commit: Id,
        folder: &Path,
        is_compressed: bool,
    ) -> Result<Process> {
        let flags: &[&str] = match is_compressed {
            true => &["--compression=1"],
            false => &["--no-reuse-object", "--compression=0"],
        };
        let revisions = Revisions { wanted: &[commit], known: &[], boundaries: &[commit] };
        let packer = self.pack_objects(revisions).args(["--quiet", "--window=0"]).args(flags);
        packer.arg("--no-use-bitmap-index").arg(folder.join("pack")).spawn()
    }

    /// Streams a pack whose deltas may refer to the known objects, as a bundle has it.
    pub fn thin_pack(&self, revisions: Revisions) -> Result<Process> {
        self.pack_objects(revisions).args(["--stdout", "--thin", "--quiet"]).spawn()
    }

    fn pack_objects(&self, revisions: Revisions) -> Command {
        let command = self.command("pack-objects").args(["--revs", "--delta-base-offset"]);
        command.input(revisions.input()).long_running()
    }

    /// Writes the objects of some of this repository's `packs` into `folder`, and returns the new packs.
    pub fn merge_packs(&self, packs: &[PathBuf], folder: &Path) -> Result<Vec<PathBuf>> {
        let name = |pack: &PathBuf| format!("{}\n", pack.file_name().unwrap_or_default().display());
        let git = self.clone().with_setting("core.bigFileThreshold", "16m");
        git.with_setting("core.fsync", "none")
            .command("pack-objects")
            .args(["--stdin-packs", "--delta-base-offset", "--quiet"])
            .arg(folder.join("pack"))
            .input(packs.iter().map(name).collect::<String>())
            .long_running()
            .run()?;
        files::packs(folder)
    }

    /// Merges the small packs, and deletes those that it has merged.
    pub fn consolidate_packs(&self) -> Result<()> {
        let flags = ["--geometric=2", "-d", "-q", "-n", "--no-write-bitmap-index"];
        self.command("repack").args(flags).long_running().run().map(drop)
    }

    pub fn write_bitmap(&self) -> Result<()> {
        self.command("multi-pack-index").args(["write", "--bitmap"]).long_running().run().map(drop)
    }

    /// The reply to `info/refs` for a fetch.
    pub fn advertise_for_fetch(&self, version_2: bool) -> Result<Vec<u8>> {
        let refs = self.upload_pack(version_2).args(["--advertise-refs", "."]).run()?;
        Ok(if version_2 {
            refs
        } else {
            [protocol::service_header("git-upload-pack")?, refs].concat()
        })
    }

    /// One round of a fetch, streamed to `reply`. False if Git failed, in which case it has told the client why.
    pub fn answer_fetch(
        &self,
        version_2: bool,
        request: Vec<u8>,
        reply: &mut dyn Write,
    ) -> Result<bool> {
        let mut process =
            self.upload_pack(version_2).arg(".").input(request).long_running().spawn()?;
        // Each part becomes a chunk of the reply, and a frame of a tunnel, so it takes all that the pipe holds.
        io::copy(&mut io::BufReader::with_capacity(64 << 10, &mut process.stdout), reply)?;
        Ok(process.finish()?.status == Some(0))
    }

    /// Any object may be asked for: a tip can move between two requests, and a partial clone wants blobs.
    fn upload_pack(&self, version_2: bool) -> Command {
        self.clone()
            .with_setting("uploadpack.allowAnySHA1InWant", "true")
            .with_setting("uploadpack.allowFilter", "true")
            .command("upload-pack")
            .arg("--stateless-rpc")
            .env("GIT_PROTOCOL", if version_2 { "version=2" } else { "version=0" })
    }
}

/// Writes to Git for as long as that reads, and all of it to the copy.
struct Both<'a, Stdin> {
    git: Option<Stdin>,
    copy: &'a mut dyn Write,
    /// It is the machine's, and must not pass for damage to the pack.
    fault: Option<io::Error>,
}

impl<Stdin: Write> Write for Both<'_, Stdin> {
    fn write(&mut self, data: &[u8]) -> io::Result<usize> {
        self.git.take_if(|git| git.write_all(data).is_err());
        self.copy.write_all(data).map_err(|fault| self.fault.insert(fault).kind())?;
        Ok(data.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn outcome_of(index_pack: Process) -> Result<Result<(), PackRefusal>> {
    let output = index_pack.finish()?;
    match output.status {
        Some(0) => Ok(Ok(())),
        _ => refusal_in(&output.stderr).map(Err).ok_or_else(|| output.failure()),
    }
}

/// What `index-pack` found wrong with the pack itself.
fn refusal_in(stderr: &str) -> Option<PackRefusal> {
    const OF_THE_MACHINE: [&str; 6] =
        ["No space", "quota", "File too large", "write error", "unable to create", "time limit"];
    let says = |words: &str| stderr.contains(words);
    if stderr.is_empty() || OF_THE_MACHINE.into_iter().any(says) {
        None
    } else if says("Out of memory") {
        Some(PackRefusal::TooLarge)
    } else if let Some(fault) = stderr.lines().find_map(|line| line.strip_prefix("error: object "))
    {
        Some(PackRefusal::Unsafe(fault.to_owned()))
    } else if says("did not receive expected object") || says("unresolved delta") {
        Some(PackRefusal::Incomplete)
    } else {
        Some(PackRefusal::Damaged)
    }
}

fn with_progress(packer: Command, progress: Option<Progress>) -> Command {
    static COUNTS: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^([A-Za-z ]+): +[0-9]+% \(([0-9]+)/([0-9]+)\)").expect("the pattern is valid")
    });
    let Some(progress) = progress else { return packer.arg("--quiet") };
    packer.arg("--all-progress").progress(Arc::new(move |line| {
        if let Some((_, [phase, done, total])) = COUNTS.captures(line).map(|found| found.extract())
        {
            progress(phase, done.parse().unwrap_or_default(), total.parse().unwrap_or_default());
        }
    }))
}
