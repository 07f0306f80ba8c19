//! Making blobs, trees and commits in memory, for the ways in that don't bring objects of their own.
//!
//! They reach the quarantine as a pack, and so meet the same strict fsck as a push.

use std::collections::{BTreeMap, HashMap};
use std::io::{self, Write};

use bstr::{BStr, ByteSlice};
use bytesize::ByteSize;
use flate2::write::ZlibEncoder;
use gix_object::tree::EntryKind;
use gix_object::{Kind, Tree, WriteTo};

use crate::error::{self, Code, Result};
use crate::git::{Change, Entry, Merge, Objects};
use crate::names::Id;
use crate::quarantine::{self, Quarantine};
use crate::share::Agent;
use crate::submission::now;

const MOST_PENDING: u64 = 16 << 20;
const DEEPEST_PATH: usize = 200;
const NOBODY: &str = "Postern <postern@postern.invalid> 0 +0000";

pub struct Draft<'a> {
    quarantine: &'a Quarantine,
    pub objects: Objects,
    pub hash: gix_hash::Kind,
    pending: HashMap<Id, (Kind, Vec<u8>)>,
    pending_size: u64,
    written_size: u64,
    pub limit: ByteSize,
}

/// What one commit did to the tree that it was made on.
pub struct Step {
    pub before: Id,
    pub after: Id,
    pub changes: Vec<Change>,
}

/// The lines of a commit that come before its author.
pub fn commit_start(tree: Id, parents: &[Id]) -> String {
    parents
        .iter()
        .fold(format!("tree {tree}\n"), |text, parent| text + &format!("parent {parent}\n"))
}

impl<'a> Draft<'a> {
    pub fn new(quarantine: &'a Quarantine, hash: gix_hash::Kind, limit: ByteSize) -> Result<Self> {
        let objects = quarantine.git.objects()?;
        Ok(Self {
            quarantine,
            objects,
            hash,
            pending: HashMap::new(),
            pending_size: 0,
            written_size: 0,
            limit,
        })
    }

    /// `None` only for content crafted to collide under SHA-1.
    pub fn id_of(&self, kind: Kind, data: &[u8]) -> Option<Id> {
        gix_object::compute_hash(self.hash, kind, data).ok().map(Id)
    }

    pub fn write(&mut self, kind: Kind, data: Vec<u8>) -> Result<Id> {
        let collides =
            || Code::Refused.error("an object is crafted to collide under SHA-1", "leave it out");
        let id = self.id_of(kind, &data).ok_or_else(collides)?;
        let size = data.len() as u64;
        if self.pending.insert(id, (kind, data)).is_none() {
            self.pending_size += size;
            self.written_size += size;
        }
        if self.written_size > self.limit.0 {
            return Err(quarantine::too_large(self.limit));
        } else if self.pending_size > MOST_PENDING {
            self.flush()?;
        }
        Ok(id)
    }

    pub fn read(&mut self, id: Id) -> Result<Vec<u8>> {
        self.pending.get(&id).map_or_else(|| self.objects.read(id), |(_, data)| Ok(data.clone()))
    }

    /// Stores what has been written so far in the quarantine.
    pub fn flush(&mut self) -> Result<()> {
        if self.pending.is_empty() {
            return Ok(());
        }
        let mut pack =
            [*b"PACK", 2u32.to_be_bytes(), (self.pending.len() as u32).to_be_bytes()].concat();
        let mut deflater = ZlibEncoder::new(Vec::new(), flate2::Compression::fast());
        for (kind, data) in std::mem::take(&mut self.pending).into_values() {
            let kind: u8 = match kind {
                Kind::Commit => 1,
                Kind::Tree => 2,
                Kind::Blob => 3,
                Kind::Tag => 4,
            };
            let (mut byte, mut size) = (kind << 4 | (data.len() & 0xf) as u8, data.len() >> 4);
            while size > 0 {
                pack.push(byte | 0x80);
                (byte, size) = ((size & 0x7f) as u8, size >> 7);
            }
            pack.push(byte);
            deflater.write_all(&data)?;
            pack.append(&mut deflater.reset(Vec::new())?);
        }
        let mut hasher = gix_hash::hasher(self.hash);
        hasher.update(&pack);
        pack.extend(
            hasher.try_finalize().map_err(|error| io::Error::other(error.to_string()))?.as_slice(),
        );
        self.pending_size = 0;
        self.quarantine.receive(&mut pack.as_slice(), self.limit)
    }

    /// `tree` with each path given its new entry. `None` if that would put a file where a folder is, or the reverse.
    pub fn edit(&mut self, tree: Id, changes: &[Change]) -> Result<Option<Id>> {
        for change in changes.iter().filter(|change| change.old.is_none()) {
            check_path(change.path.as_ref())?;
        }
        self.edit_folder(
            Some(tree),
            changes.iter().map(|change| (change.path.as_slice(), change.new)).collect(),
        )
    }

    fn edit_folder(
        &mut self,
        folder: Option<Id>,
        edits: Vec<(&[u8], Option<Entry>)>,
    ) -> Result<Option<Id>> {
        let mut tree = folder
            .map_or(Ok(Tree::empty()), |id| self.objects.tree(id).map(|tree| Tree::clone(&tree)))?;
        let mut by_name: BTreeMap<&[u8], (Option<Option<Entry>>, Vec<_>)> = BTreeMap::new();
        for (path, entry) in edits {
            match path.split_once_str("/") {
                Some((name, rest)) => by_name.entry(name).or_default().1.push((rest, entry)),
                None => by_name.entry(path).or_default().0 = Some(entry),
            }
        }
        for (name, (as_leaf, inside)) in by_name {
            let found = tree
                .entries
                .iter()
                .position(|entry| entry.filename == name)
                .map(|at| tree.entries.swap_remove(at));
            let found = found.map(|entry| Entry { kind: entry.mode.kind(), id: Id(entry.oid) });
            let leaf = as_leaf.unwrap_or(found.filter(|entry| entry.kind != EntryKind::Tree));
            let mut subfolder =
                found.filter(|entry| entry.kind == EntryKind::Tree).map(|entry| entry.id);
            if !inside.is_empty() {
                let Some(edited) = self.edit_folder(subfolder, inside)? else { return Ok(None) };
                subfolder = Some(edited).filter(|id| !id.0.is_empty_tree());
            }
            let entry = match (leaf, subfolder) {
                (Some(_), Some(_)) => return Ok(None),
                (leaf, subfolder) => {
                    leaf.or(subfolder.map(|id| Entry { kind: EntryKind::Tree, id }))
                }
            };
            tree.entries.extend(entry.map(|it| gix_object::tree::Entry {
                mode: it.kind.into(),
                filename: name.into(),
                oid: it.id.0,
            }));
        }
        // Old trees spell some modes in ways that a strict fsck refuses. Git too mends them as it rewrites a tree.
        tree.entries.iter_mut().for_each(|entry| entry.mode = entry.mode.kind().into());
        tree.entries.sort();
        let mut data = Vec::new();
        tree.write_to(&mut data)?;
        let id = self.write(Kind::Tree, data)?;
        self.objects.remember(id, tree);
        Ok(Some(id))
    }

    /// The tree `onto` with `step` made on it too. `subject` starts the message of a conflict.
    pub fn replay(&mut self, step: &Step, onto: Id, subject: &str, hint: &str) -> Result<Id> {
        let mut is_undisturbed = true;
        for change in &step.changes {
            is_undisturbed &= self.objects.leaf(onto, &change.path)? == change.old;
        }
        if is_undisturbed && let Some(tree) = self.edit(onto, &step.changes)? {
            return Ok(tree);
        }
        // Git 2.39 can't be told a merge base, so it is given a history that has the right one.
        let base = self.placeholder(step.before, &[])?;
        let sides = (self.placeholder(onto, &[base])?, self.placeholder(step.after, &[base])?);
        self.merge(sides, subject, hint)
    }

    /// The tree that merges two commits.
    pub fn merge(&mut self, (ours, theirs): (Id, Id), subject: &str, hint: &str) -> Result<Id> {
        self.flush()?;
        match self.quarantine.git.merge(ours, theirs)? {
            Merge::Clean { tree } => Ok(tree),
            Merge::Conflicts(paths) => Err(error::conflict(subject, paths, hint)),
        }
    }

    /// A commit made now, in the name of an agent's token.
    pub fn commit_as(
        &mut self,
        agent: &Agent,
        tree: Id,
        parents: &[Id],
        message: &str,
    ) -> Result<Id> {
        let person = format!("{0} <{0}@postern.invalid> {1} +0000", agent.name, now().as_second());
        let text = format!(
            "{}author {person}\ncommitter {person}\n\n{}\n",
            commit_start(tree, parents),
            message.trim()
        );
        self.write(Kind::Commit, text.into_bytes())
    }

    fn placeholder(&mut self, tree: Id, parents: &[Id]) -> Result<Id> {
        self.write(
            Kind::Commit,
            format!("{}author {NOBODY}\ncommitter {NOBODY}\n\n", commit_start(tree, parents))
                .into_bytes(),
        )
    }
}

fn check_path(path: &BStr) -> Result<()> {
    let options = gix_validate::path::component::Options {
        protect_windows: false,
        protect_hfs: true,
        protect_ntfs: true,
    };
    let is_safe = |name: &[u8]| {
        !name.contains(&0) && gix_validate::path::component(name.as_bstr(), None, options).is_ok()
    };
    if path.split_str("/").count() <= DEEPEST_PATH && path.split_str("/").all(is_safe) {
        return Ok(());
    }
    let hint = "give paths from the top of the repository, with no empty, `.`, `..` or `.git` part";
    Err(Code::Refused
        .error(format!("`{:.200}` can't be a path in a repository", path.to_string()), hint))
}
