//! A snapshot: a tar of one commit, with a `.git` of depth 1 beside its files.
//!
//! It is streamed from objects with no checkout. Its `.git` is made here, since one that Git had cloned would carry
//! the owner's path and name in its reflogs. Archives are kept with the mirror, so that one can be fetched in parts.

use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use postern_git::files::{self, At};
use postern_git::{Branch, Commit, EntryKind, Id, minimal_config};
use sha2::{Digest, Sha256};
use tar::EntryType;

use super::handle::Serving;
use crate::error::Result;
use crate::quarantine::Quarantine;
use crate::state;

const MAX_CACHED_SNAPSHOTS: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Compression {
    None,
    Gzip,
    Zstd,
}

pub struct Snapshot {
    pub commit: Id,
    /// The one folder that the tar holds.
    pub folder_name: String,
    pub size: u64,
    /// Of the whole archive, in hex.
    pub sha256: String,
    file: File,
}

impl Snapshot {
    pub fn part(mut self, offset: u64, length: u64) -> Result<impl Read> {
        self.file.seek(SeekFrom::Start(offset))?;
        Ok(self.file.take(length))
    }
}

impl Serving<'_> {
    /// A snapshot of `commit`, or of the branch's head. One that has been kept is checked for damage when a download
    /// of it begins, and not again for each later part.
    pub fn snapshot(
        &self,
        branch: &Branch,
        commit: Option<Id>,
        compression: Compression,
        is_first_part: bool,
    ) -> Result<Snapshot> {
        let view = self.view()?;
        let commit = view.commit_or_tip(commit, branch)?;
        let folder_name = self.repository.slug();
        let shelf = view.store.folder.join("snapshots");
        let key = state::digest([format!("{commit} {branch} {folder_name} {compression:?}")]);
        // Each is named KEY-SHA256.
        let open = |path: &PathBuf| {
            let sha256 =
                path.file_name()?.to_str()?.strip_prefix(&key)?.strip_prefix('-')?.to_owned();
            let mut file = File::open(path).ok()?;
            (!is_first_part || sha256_of(&mut file).ok()? == sha256).then_some((file, sha256))
        };
        let mut kept = files::children(&shelf)?;
        let (file, sha256) = match kept.iter().find_map(open) {
            Some(found) => found,
            None => {
                let scratch = Quarantine::new(self.repository, &view.store.objects)?;
                let draft = scratch.path().join("archive");
                let sha256 =
                    Archive { scratch: &scratch, commit, branch, top: Path::new(&folder_name) }
                        .write(&draft, compression)?;
                kept.sort_by_key(|path| files::age(path));
                kept.iter()
                    .skip(MAX_CACHED_SNAPSHOTS - 1)
                    .try_for_each(|old| files::remove(old))?;
                let file = File::open(&draft).at(&draft)?;
                state::create_folder(&shelf)?;
                fs::rename(&draft, shelf.join(format!("{key}-{sha256}"))).at(&shelf)?;
                (file, sha256)
            }
        };
        Ok(Snapshot { commit, folder_name, size: file.metadata()?.len(), sha256, file })
    }
}

struct Archive<'a> {
    scratch: &'a Quarantine,
    commit: Id,
    branch: &'a Branch,
    top: &'a Path,
}

impl Archive<'_> {
    /// Returns the file's SHA-256.
    fn write(&self, path: &Path, compression: Compression) -> Result<String> {
        let mut file = BufWriter::with_capacity(
            256 * 1024,
            Hashing(File::create(path).at(path)?, Sha256::new()),
        );
        match compression {
            Compression::None => drop(self.write_tar(&mut file, compression)?),
            Compression::Gzip => {
                let encoder = flate2::write::GzEncoder::new(&mut file, flate2::Compression::fast());
                self.write_tar(encoder, compression)?.finish()?;
            }
            Compression::Zstd => {
                let mut encoder = zstd::Encoder::new(&mut file, 3)?;
                // The largest window that `zstd -d` takes without a flag.
                encoder.long_distance_matching(true)?;
                encoder.window_log(27)?;
                self.write_tar(encoder, compression)?.finish()?;
            }
        }
        let Hashing(_, hasher) =
            file.into_inner().map_err(io::IntoInnerError::into_error).at(path)?;
        Ok(hex::encode(hasher.finalize()))
    }

    fn write_tar<W: Write>(&self, output: W, compression: Compression) -> Result<W> {
        let git = self.scratch.git();
        let objects = &self.scratch.objects;
        let commit = self.commit;
        // Every file is in the tar twice. Left uncompressed in the pack, its second copy costs zstd almost nothing.
        let is_compressed = compression != Compression::Zstd;
        let packer =
            git.start_packing_commit(commit, &self.scratch.pack_folder(), is_compressed)?;
        // The index needs no stat data.
        let index = self.scratch.path().join("index");
        let indexer = git.clone().with_index(&index).start_filling_index(commit)?;
        let Commit { tree, committed_at, .. } = objects.commit(commit)?;
        let time = committed_at.max(0).cast_unsigned();
        let mut tar = Tar { builder: tar::Builder::new(output), top: self.top, time };

        tar.folder("")?;
        let (submodules, files): (Vec<_>, Vec<_>) = objects
            .files(tree, b"")
            .collect::<Result<Vec<_>, _>>()?
            .into_iter()
            .partition(|file| file.entry.kind == EntryKind::Commit);
        submodules.iter().try_for_each(|submodule| tar.folder(submodule.path.to_path_lossy()))?;
        git.each_object(
            &files.iter().map(|file| file.entry.id).collect::<Vec<_>>(),
            |index, size, body| {
                let path = files[index].path.to_path_lossy();
                match files[index].entry.kind {
                    EntryKind::Link => tar.link(&path, body),
                    EntryKind::BlobExecutable => tar.file(&path, 0o755, size, body),
                    _ => tar.file(&path, 0o644, size, body),
                }
            },
        )?;

        let reference = self.branch.reference();
        let texts = [
            ("HEAD", format!("ref: {reference}\n")),
            ("config", minimal_config(commit.hash(), false)),
            // The files are as Git stores them. Read as UTF-16 or the like, they would be committed back garbled.
            ("info/attributes", "* !working-tree-encoding\n".to_owned()),
            ("shallow", format!("{commit}\n")),
            (reference.as_str(), format!("{commit}\n")),
        ];
        for (name, text) in texts {
            tar.file(
                &Path::new(".git").join(name),
                0o644,
                text.len() as u64,
                &mut text.as_bytes(),
            )?;
        }
        indexer.wait()?;
        let pack = format!("pack/pack-{}", packer.wait()?.trim_ascii().as_bstr());
        let packed = |name: String| (self.scratch.path().join(&name), format!("objects/{name}"));
        let [pack_index, pack] = ["idx", "pack"].map(|ending| packed(format!("{pack}.{ending}")));
        for (source, name) in [(index, "index".to_owned()), pack_index, pack] {
            let mut file = File::open(&source).at(&source)?;
            tar.file(&Path::new(".git").join(name), 0o644, file.metadata()?.len(), &mut file)?;
        }
        Ok(tar.builder.into_inner()?)
    }
}

struct Tar<'a, W: Write> {
    builder: tar::Builder<W>,
    top: &'a Path,
    time: u64,
}

impl<W: Write> Tar<'_, W> {
    fn header(&self, kind: EntryType, mode: u32, size: u64) -> tar::Header {
        let mut header = tar::Header::new_gnu();
        header.set_entry_type(kind);
        header.set_mode(mode);
        header.set_size(size);
        header.set_mtime(self.time);
        header.set_uid(0);
        header.set_gid(0);
        header
    }

    fn folder(&mut self, path: impl AsRef<Path>) -> io::Result<()> {
        self.builder.append_data(
            &mut self.header(EntryType::Directory, 0o755, 0),
            self.top.join(path),
            io::empty(),
        )
    }

    fn file(
        &mut self,
        path: &Path,
        mode: u32,
        size: u64,
        content: &mut dyn Read,
    ) -> io::Result<()> {
        self.builder.append_data(
            &mut self.header(EntryType::Regular, mode, size),
            self.top.join(path),
            content,
        )
    }

    /// The target is written as it is: tidied, it would show as a change in the clone.
    fn link(&mut self, path: &Path, target: &mut dyn Read) -> io::Result<()> {
        let mut header = self.header(EntryType::Symlink, 0o777, 0);
        let mut bytes = Vec::new();
        target.take(4096).read_to_end(&mut bytes)?;
        match header.set_link_name_literal(&bytes) {
            Ok(()) => self.builder.append_data(&mut header, self.top.join(path), io::empty()),
            Err(_) => {
                self.builder.append_link(&mut header, self.top.join(path), bytes.to_path_lossy())
            }
        }
    }
}

fn sha256_of(file: &mut File) -> io::Result<String> {
    let mut hashing = Hashing(io::sink(), Sha256::new());
    io::copy(&mut io::BufReader::with_capacity(256 * 1024, file), &mut hashing)?;
    Ok(hex::encode(hashing.1.finalize()))
}

struct Hashing<W>(W, Sha256);

impl<W: Write> Write for Hashing<W> {
    fn write(&mut self, data: &[u8]) -> io::Result<usize> {
        self.0.write(data).inspect(|&length| self.1.update(&data[..length]))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}
