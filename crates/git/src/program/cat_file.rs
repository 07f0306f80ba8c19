//! Reading objects through `git cat-file`, which keeps large ones out of Postern's own memory.

use std::io::{self, BufRead, Read};

use bstr::ByteSlice;
use gix_object::{Header, Kind};

use super::Git;
use super::process::Process;
use crate::error::{Error, Result};
use crate::names::Id;

/// One process that answers for any number of objects.
pub struct CatFile(Process);

impl Git {
    pub(crate) fn cat_file(&self) -> Result<CatFile> {
        self.command("cat-file").arg("--batch-command").long_running().spawn().map(CatFile)
    }

    /// Streams many objects to `visit`, in order, each with its place in `ids` and its size.
    pub fn each_object(
        &self,
        ids: &[Id],
        mut visit: impl FnMut(usize, u64, &mut dyn BufRead) -> io::Result<()>,
    ) -> Result<()> {
        // Inflating is most of the work, so two processes take the objects by turns.
        let start = |first| {
            let own: String =
                ids.iter().skip(first).step_by(2).map(|id| format!("{id}\n")).collect();
            self.command("cat-file").args(["--batch", "--buffer"]).long_running().input(own).spawn()
        };
        let mut processes = [start(0)?, start(1)?];
        for (index, &id) in ids.iter().enumerate() {
            let process = &mut processes[index % 2];
            let size = read_header(process)?.ok_or(Error::Missing(id))?.size;
            read_body(process, size, |body| Ok(visit(index, size, body)?))?;
        }
        processes.into_iter().try_for_each(|process| process.wait().map(drop))
    }
}

impl CatFile {
    pub fn header(&mut self, id: Id) -> Result<Option<Header>> {
        self.0.send(format!("info {id}\n").as_bytes())?;
        read_header(&mut self.0)
    }

    /// Gives `read` the object's size and its content.
    pub fn stream<T>(
        &mut self,
        id: Id,
        read: impl FnOnce(u64, &mut dyn BufRead) -> Result<T>,
    ) -> Result<T> {
        self.0.send(format!("contents {id}\n").as_bytes())?;
        let size = read_header(&mut self.0)?.ok_or(Error::Missing(id))?.size;
        read_body(&mut self.0, size, |body| read(size, body))
    }
}

fn read_header(process: &mut Process) -> Result<Option<Header>> {
    let mut line = Vec::new();
    process.stdout.read_until(b'\n', &mut line)?;
    let header = |kind, size: &[u8]| {
        Some(Header { kind: Kind::from_bytes(kind).ok()?, size: size.to_str().ok()?.parse().ok()? })
    };
    match line.fields().collect::<Vec<_>>()[..] {
        [_, b"missing"] => Ok(None),
        [_, kind, size] => header(kind, size).map(Some).ok_or(Error::unexpected("cat-file")),
        _ => Err(Error::unexpected("cat-file")),
    }
}

/// Skips whatever `read` leaves of the body, and the newline after it.
fn read_body<T>(
    process: &mut Process,
    size: u64,
    read: impl FnOnce(&mut dyn BufRead) -> Result<T>,
) -> Result<T> {
    let mut body = process.stdout.by_ref().take(size);
    let result = read(&mut body);
    io::copy(&mut body, &mut io::sink())?;
    process.stdout.read_exact(&mut [0])?;
    result
}
