//! Reading objects through one long-lived `git cat-file`, which keeps large ones out of Postern's own memory.

use std::collections::HashMap;
use std::io::{self, BufRead, Read};
use std::rc::Rc;

use bstr::{BString, ByteSlice};
use bytesize::ByteSize;
use gix_object::tree::EntryKind;
use gix_object::{Kind, Tree, TreeRef};

use super::{Entry, Git, Process, revisions};
use crate::error::{Code, Error, Result};
use crate::names::Id;

/// The most that Postern reads whole.
const LARGEST_OBJECT: ByteSize = ByteSize::mib(128);

#[derive(Clone, Copy)]
pub struct Header {
    pub id: Id,
    pub kind: Kind,
    pub size: u64,
}

pub struct Commit {
    pub tree: Id,
    pub parents: Vec<Id>,
    pub committed_at: i64,
    pub message: BString,
}

impl Commit {
    pub fn subject(&self) -> String {
        self.message.split_str("\n").next().unwrap_or_default().to_str_lossy().into_owned()
    }
}

pub struct Objects {
    process: Process,
    trees: HashMap<Id, Rc<Tree>>,
}

impl Git {
    pub fn objects(&self) -> Result<Objects> {
        Ok(Objects {
            process: self.command("cat-file").arg("--batch-command").long_running().spawn()?,
            trees: HashMap::new(),
        })
    }

    /// Streams many objects to `visit`, in order, with no round trip for each.
    pub fn each_object(
        &self,
        ids: &[Id],
        mut visit: impl FnMut(usize, Header, &mut dyn Read) -> Result<()>,
    ) -> Result<()> {
        // Inflating is most of the work, so two processes take the objects by turns.
        let start = |first| {
            let command = self.command("cat-file").args(["--batch", "--buffer"]).long_running();
            command.input(revisions(ids.iter().copied().skip(first).step_by(2), [])).spawn()
        };
        let mut processes = [start(0)?, start(1)?];
        for index in 0..ids.len() {
            let process = &mut processes[index % 2];
            let header = read_header(process)?.ok_or(Error::unexpected("cat-file"))?;
            read_body(process, header, |body| visit(index, header, body))?;
        }
        processes.into_iter().try_for_each(|process| process.finish()?.success().map(drop))
    }
}

impl Objects {
    /// `name` is an id in hex, whole or abbreviated.
    pub fn header(&mut self, name: impl std::fmt::Display) -> Result<Option<Header>> {
        self.process.send(format!("info {name}\n").as_bytes())?;
        read_header(&mut self.process)
    }

    pub fn has_commit(&mut self, id: Id) -> Result<bool> {
        Ok(self.header(id)?.is_some_and(|header| header.kind == Kind::Commit && header.id == id))
    }

    pub fn stream<T>(
        &mut self,
        id: Id,
        read: impl FnOnce(Header, &mut dyn Read) -> Result<T>,
    ) -> Result<T> {
        self.process.send(format!("contents {id}\n").as_bytes())?;
        let missing =
            || Error::Git { command: "cat-file", detail: format!("object {id} is missing") };
        let header = read_header(&mut self.process)?.ok_or_else(missing)?;
        read_body(&mut self.process, header, |body| read(header, body))
    }

    pub fn read(&mut self, id: Id) -> Result<Vec<u8>> {
        self.stream(id, |header, body| {
            if header.size > LARGEST_OBJECT.0 {
                let message = format!(
                    "object {} is over the limit of {LARGEST_OBJECT} for reading or editing",
                    id.short()
                );
                return Err(Code::TooLarge
                    .error(message, "use git fetch and git push for files of this size"));
            }
            let mut data = Vec::with_capacity(header.size as usize);
            body.read_to_end(&mut data)?;
            Ok(data)
        })
    }

    /// As forgiving as Git is: old histories have commits that strict parsers refuse.
    pub fn commit(&mut self, id: Id) -> Result<Commit> {
        let data = self.read(id)?;
        let (head, message) = data.split_once_str("\n\n").unwrap_or((&data, b""));
        let fields = |name: &'static [u8]| {
            head.split_str("\n").filter_map(move |line| line.strip_prefix(name))
        };
        let time = fields(b"committer ")
            .next()
            .and_then(|person| person.rsplit_str(" ").nth(1)?.to_str().ok()?.parse().ok());
        Ok(Commit {
            tree: fields(b"tree ").find_map(Id::from_hex).ok_or(Error::unexpected("cat-file"))?,
            parents: fields(b"parent ").filter_map(Id::from_hex).collect(),
            committed_at: time.unwrap_or_default(),
            message: message.into(),
        })
    }

    pub fn tree(&mut self, id: Id) -> Result<Rc<Tree>> {
        if let Some(tree) = self.trees.get(&id) {
            return Ok(Rc::clone(tree));
        }
        let data = self.read(id)?;
        let tree = Rc::new(
            TreeRef::from_bytes(&data, id.0.kind())
                .map_err(|_| Error::unexpected("cat-file"))?
                .into_owned(),
        );
        self.trees.insert(id, Rc::clone(&tree));
        Ok(tree)
    }

    /// Makes a tree readable before it has been stored.
    pub fn remember(&mut self, id: Id, tree: Tree) {
        self.trees.insert(id, Rc::new(tree));
    }

    /// What `path` stands for in `tree`, folders included.
    pub fn entry(&mut self, tree: Id, path: &[u8]) -> Result<Option<Entry>> {
        let mut entry = Entry { kind: EntryKind::Tree, id: tree };
        for name in path.split_str("/") {
            if entry.kind != EntryKind::Tree {
                return Ok(None);
            }
            let folder = self.tree(entry.id)?;
            let Some(found) = folder.entries.iter().find(|entry| entry.filename == name) else {
                return Ok(None);
            };
            entry = Entry { kind: found.mode.kind(), id: Id(found.oid) };
        }
        Ok(Some(entry))
    }

    /// As [`Self::entry`], but a folder counts as nothing.
    pub fn leaf(&mut self, tree: Id, path: &[u8]) -> Result<Option<Entry>> {
        Ok(self.entry(tree, path)?.filter(|entry| entry.kind != EntryKind::Tree))
    }
}

fn read_header(process: &mut Process) -> Result<Option<Header>> {
    let mut line = Vec::new();
    process.stdout.read_until(b'\n', &mut line)?;
    let header = |id, kind, size: &[u8]| {
        Some(Header {
            id: Id::from_hex(id)?,
            kind: Kind::from_bytes(kind).ok()?,
            size: size.to_str().ok()?.parse().ok()?,
        })
    };
    match line.fields().collect::<Vec<_>>()[..] {
        [_, b"missing" | b"ambiguous"] => Ok(None),
        [id, kind, size] => header(id, kind, size).map(Some).ok_or(Error::unexpected("cat-file")),
        _ => Err(Error::unexpected("cat-file")),
    }
}

/// Skips whatever `read` leaves of the body, and the newline after it.
fn read_body<T>(
    process: &mut Process,
    header: Header,
    read: impl FnOnce(&mut dyn Read) -> Result<T>,
) -> Result<T> {
    let mut body = process.stdout.by_ref().take(header.size);
    let result = read(&mut body);
    io::copy(&mut body, &mut io::sink())?;
    process.stdout.read_exact(&mut [0])?;
    result
}
