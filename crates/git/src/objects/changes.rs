//! How trees differ, and making a tree that differs in a given way.

use std::collections::HashSet;
use std::ops::ControlFlow;

use bstr::{BStr, ByteSlice};
use gix_diff::tree::{Recorder, State, Visit, recorder, visit};
use gix_object::tree::{Editor, EntryKind, EntryMode};
use gix_object::{FindExt, Kind, WriteTo};

use super::Objects;
use super::history::Node;
use super::tree::{Allowance, Trees};
use crate::entry::{Change, Entry};
use crate::error::{Error, Result};
use crate::names::Id;

/// Compares trees, up to a limit on all of its results together.
pub struct Differ<'a> {
    objects: &'a Objects,
    allowance: Allowance,
}

impl Differ<'_> {
    /// The changes from one tree to another, sorted by path. Folders are not listed themselves.
    pub fn changes(&mut self, old: Id, new: Id) -> Result<Vec<Change>> {
        let objects = self.objects;
        let allowance = &mut self.allowance;
        let old = objects.tree(old)?;
        let new = objects.tree(new)?;
        let mut visitor = Limited { recorder: Recorder::default(), allowance };
        match gix_diff::tree(old.raw(), new.raw(), State::default(), Trees(objects), &mut visitor) {
            Ok(()) => {}
            Err(gix_diff::tree::Error::Cancelled) => return Err(Allowance::exceeded()),
            Err(gix_diff::tree::Error::Failure(error)) => return Err(Error::unreadable(error)),
        }
        let mut changes: Vec<_> = visitor.recorder.records.into_iter().map(of_files).collect();
        changes.retain(|change| change.old != change.new);
        changes.sort_by(|one, other| one.path.cmp(&other.path));
        Ok(changes)
    }
}

/// The change with any folder in it taken as nothing.
fn of_files(change: recorder::Change) -> Change {
    let entry =
        |mode: EntryMode, id| mode.is_no_tree().then(|| Entry { kind: mode.kind(), id: Id(id) });
    match change {
        recorder::Change::Addition { entry_mode, oid, path, .. } => {
            Change { path, old: None, new: entry(entry_mode, oid) }
        }
        recorder::Change::Deletion { entry_mode, oid, path, .. } => {
            Change { path, old: entry(entry_mode, oid), new: None }
        }
        recorder::Change::Modification {
            previous_entry_mode,
            previous_oid,
            entry_mode,
            oid,
            path,
        } => Change {
            path,
            old: entry(previous_entry_mode, previous_oid),
            new: entry(entry_mode, oid),
        },
    }
}

/// Records changes for as long as the allowance lasts.
struct Limited<'a> {
    recorder: Recorder,
    allowance: &'a mut Allowance,
}

impl Visit for Limited<'_> {
    fn pop_front_tracked_path_and_set_current(&mut self) {
        self.recorder.pop_front_tracked_path_and_set_current();
    }

    fn push_back_tracked_path_component(&mut self, component: &BStr) {
        self.recorder.push_back_tracked_path_component(component);
    }

    fn push_path_component(&mut self, component: &BStr) {
        self.recorder.push_path_component(component);
    }

    fn pop_path_component(&mut self) {
        self.recorder.pop_path_component();
    }

    fn visit(&mut self, change: visit::Change) -> visit::Action {
        match self.allowance.spend_on(self.recorder.path()) {
            true => self.recorder.visit(change),
            false => ControlFlow::Break(()),
        }
    }
}

impl Objects {
    pub fn differ(&self) -> Differ<'_> {
        Differ { objects: self, allowance: Allowance::default() }
    }

    /// The changes from one commit to another, sorted by path.
    pub fn changes(&self, old: Id, new: Id) -> Result<Vec<Change>> {
        self.differ().changes(self.commit(old)?.tree, self.commit(new)?.tree)
    }

    /// Adds `tree` with each path given its new entry. `None` if that would put a file where a folder is, or the reverse.
    pub fn edit(&self, tree: Id, changes: &[Change]) -> Result<Option<Id>> {
        let trees = Trees(self);
        let root = trees.find_tree(&tree.0, &mut Vec::new()).map_err(Error::unreadable)?.into();
        let mut editor = Editor::new(root, &trees, self.hash());
        // Removals go first, so that a file can take the place of a folder that they empty.
        let (removed, written): (Vec<_>, Vec<_>) =
            changes.iter().partition(|change| change.new.is_none());
        for change in removed.into_iter().chain(written) {
            let path = change.path.split_str("/").map(ByteSlice::as_bstr);
            let edited = match change.new {
                Some(entry) => editor.upsert(path, entry.kind, entry.id.0),
                None => editor.remove_if_leaf(path),
            };
            edited.map_err(Error::unreadable)?;
        }
        let edited = Id(editor.write(|tree| {
            let mut data = Vec::new();
            tree.write_to(&mut data)?;
            self.add(Kind::Tree, data).map(|id| id.0)
        })?);

        // The editor makes room for a file by dropping whatever is in its way.
        let asked: HashSet<_> = changes.iter().map(|change| &change.path).collect();
        let mut is_as_asked =
            self.differ().changes(tree, edited)?.iter().all(|change| asked.contains(&change.path));
        for change in changes {
            is_as_asked &= self.leaf(edited, &change.path)? == change.new;
        }
        Ok(is_as_asked.then_some(edited))
    }

    /// Whether each of the paths is in `tree` as the changes found it. If one isn't, making them takes a real merge.
    pub fn is_undisturbed(&self, tree: Id, changes: &[Change]) -> Result<bool> {
        for change in changes {
            if self.leaf(tree, &change.path)? != change.old {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// These commits, and all of their trees and blobs that their other ancestors may lack. An object is left out
    /// only if a parent has it in the same folder, so a file that has moved to another folder is listed.
    pub fn introduced_by(&self, commits: &[Node]) -> Result<HashSet<Id>> {
        let mut introduced = HashSet::new();
        for node in commits {
            introduced.insert(node.id);
            let before: Vec<Id> =
                node.parents.iter().map(|parent| self.tree_of(*parent)).collect::<Result<_>>()?;
            let mut folders = vec![(node.tree, before)];
            while let Some((folder, before)) = folders.pop() {
                if before.contains(&folder) || !introduced.insert(folder) {
                    continue;
                }
                let before: Vec<_> =
                    before.iter().map(|id| self.tree(*id)).collect::<Result<_>>()?;
                // A submodule's commit is in another repository.
                let is_object = |(_, entry): &(&BStr, Entry)| entry.kind != EntryKind::Commit;
                let known = before.iter().flat_map(|tree| tree.entries()).filter(is_object);
                let known: HashSet<Id> = known.map(|(_, entry)| entry.id).collect();
                for (name, entry) in self.tree(folder)?.entries().filter(is_object) {
                    if known.contains(&entry.id) {
                        continue;
                    } else if !entry.is_folder() {
                        introduced.insert(entry.id);
                        continue;
                    }
                    let same_name = before.iter().filter_map(|tree| tree.get(name));
                    folders.push((
                        entry.id,
                        same_name.filter(|entry| entry.is_folder()).map(|entry| entry.id).collect(),
                    ));
                }
            }
        }
        Ok(introduced)
    }
}
