//! A bare repository that holds one commit's history and the tags in that, and no other object.
//!
//! It grows by a pack as the commit moves on, and starts afresh when the owner takes anything back. Packing a long history
//! is slow, so a new one starts from hard links to a neighbour's packs, which no sandbox can write.

use std::fs;
use std::path::{Path, PathBuf};

use postern_git::checkout::HISTORY_OBJECTS;
use postern_git::files::{self, At};
use postern_git::{Git, Id, ObjectStore, Objects, Revisions};
use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::repository::Repository;
use crate::state;
use crate::tags::{self, Tags};

const DESCRIPTION: &str = "history.json";
/// Git slows down with each.
const MAX_PACKS: usize = 50;

#[derive(Serialize, Deserialize)]
pub struct History {
    commit: Id,
    pub tags: Tags,
    /// The commits at which it stops, if the owner's repository is shallow.
    pub shallow: Vec<Id>,
    /// The digests of all of the owner's tags, and of all of their shallow commits.
    owners_tags: String,
    owners_shallow: String,
    /// The names of the files in its folder of packs.
    files: Vec<String>,
}

/// What a history is to be made from.
struct Wanted<'a> {
    objects: Objects,
    commit: Id,
    owners_tags: &'a Tags,
    owners_shallow: &'a str,
}

pub fn update(
    repository: &Repository,
    commit: Id,
    folder: &Path,
    neighbours: &[PathBuf],
) -> Result<History> {
    let store = repository.object_store();
    let owners_tags = repository.tags()?;
    let all_shallow = store.shallow_commits()?;
    let owners_shallow = state::digest(all_shallow.iter().map(Id::as_bytes));
    let wanted = Wanted {
        objects: repository.objects(),
        commit,
        owners_tags: &owners_tags,
        owners_shallow: &owners_shallow,
    };

    let mut start = wanted.usable_start_in(folder);
    if let Some(history) = start
        .take_if(|held| held.commit == commit && held.owners_tags == tags::digest(&owners_tags))
    {
        return Ok(history);
    }
    files::remove(&folder.join(DESCRIPTION))?;
    Git::create_private(folder, repository.hash)?;
    if start.is_none() {
        start = borrow(&wanted, folder, neighbours)?;
    }

    // Git writes a pack into its first object folder and then renames it, which can't cross from one disk to another.
    let packer = store.with_overlay(&folder.join(HISTORY_OBJECTS)).git;
    let known = Vec::from_iter(start.as_ref().map(|held| held.commit));
    if known != [commit] {
        packer.write_packs(
            Revisions { wanted: &[commit], known: &known, boundaries: &[] },
            &pack_folder(folder),
            None,
        )?;
    }
    let own_objects = Objects::new(ObjectStore::private(folder, repository.hash));
    let mut shallow = Vec::new();
    for boundary in all_shallow {
        if own_objects.has_commit(boundary)? {
            shallow.push(boundary);
        }
    }
    fs::write(
        folder.join("shallow"),
        shallow.iter().map(|id| format!("{id}\n")).collect::<String>(),
    )
    .at(folder)?;

    let held_tags = start.map(|held| held.tags).unwrap_or_default();
    let chosen = tags::copy(repository, &own_objects, &owners_tags, &[commit], &held_tags)?;
    let names = files::children(&pack_folder(folder))?.into_iter();
    let history = History {
        commit,
        tags: chosen,
        shallow,
        owners_tags: tags::digest(&owners_tags),
        owners_shallow,
        files: names.filter_map(|file| Some(file.file_name()?.to_str()?.to_owned())).collect(),
    };
    state::replace(&folder.join(DESCRIPTION), state::encode(&history)?)?;
    Ok(history)
}

fn pack_folder(folder: &Path) -> PathBuf {
    folder.join(HISTORY_OBJECTS).join("pack")
}

impl Wanted<'_> {
    /// Returns the history in `folder`, if it is whole and has nothing that the wanted one mustn't.
    fn usable_start_in(&self, folder: &Path) -> Option<History> {
        let held: History = state::load_cache(&folder.join(DESCRIPTION))?;
        let is_usable = held.owners_shallow == self.owners_shallow
            && held.files.iter().filter(|name| name.ends_with(".pack")).count() <= MAX_PACKS
            && held.files.iter().all(|name| pack_folder(folder).join(name).exists())
            && held.tags.iter().all(|(name, id)| self.owners_tags.get(name) == Some(id))
            && self.objects.contains(self.commit, held.commit).ok()?;
        if is_usable { Some(held) } else { None }
    }
}

/// Empties the folder of packs, and fills it from the first neighbour that will do.
fn borrow(wanted: &Wanted, folder: &Path, neighbours: &[PathBuf]) -> Result<Option<History>> {
    let packs = pack_folder(folder);
    let empty = || files::children(&packs)?.iter().try_for_each(|file| files::remove(file));
    empty()?;
    for neighbour in neighbours {
        let Some(held) = wanted.usable_start_in(neighbour) else {
            continue;
        };
        // Its owner may be removing them.
        if held
            .files
            .iter()
            .all(|name| fs::hard_link(pack_folder(neighbour).join(name), packs.join(name)).is_ok())
        {
            return Ok(Some(held));
        }
        empty()?;
    }
    Ok(None)
}
