//! Which files the owner has ticked as viewed. A tick is stored with both sides of the file, and holds for as long as the
//! file's diff reads the same.

use std::collections::{HashMap, HashSet};

use postern_git::{Entry, Id, Objects};

use crate::diff::{ChangedFile, Versions};

pub struct ViewedFiles {
    by_path: HashMap<String, Vec<Tick>>,
}

#[derive(PartialEq)]
struct Tick {
    old: String,
    new: String,
}

impl ViewedFiles {
    pub fn new(keys: HashSet<String>) -> Self {
        let mut by_path: HashMap<String, Vec<Tick>> = HashMap::new();
        for key in keys {
            if let [old, new, path] = key.splitn(3, ' ').collect::<Vec<_>>()[..] {
                by_path
                    .entry(path.to_owned())
                    .or_default()
                    .push(Tick { old: old.to_owned(), new: new.to_owned() });
            }
        }
        Self { by_path }
    }

    /// Returns the key of the tick that the file has, if it has one.
    pub fn find(
        &self,
        file: &ChangedFile,
        versions: &Versions,
        objects: &Objects,
    ) -> Option<String> {
        let ticks = self.by_path.get(&versions.path)?;
        let own = Tick::of(file);
        if ticks.contains(&own) {
            return Some(own.key(&versions.path));
        }
        let is_for_same_diff = |tick: &&Tick| {
            let ticked =
                Versions { old: blob_in(&tick.old), new: blob_in(&tick.new), ..versions.clone() };
            // Git may have collected the earlier versions.
            tick.modes() == own.modes()
                && versions.has_same_diff_as(&ticked, objects).unwrap_or(false)
        };
        ticks.iter().find(is_for_same_diff).map(|tick| tick.key(&versions.path))
    }
}

/// Returns the key under which a new tick of the file is stored.
pub fn key_of(file: &ChangedFile) -> String {
    Tick::of(file).key(&file.path.to_string())
}

impl Tick {
    fn of(file: &ChangedFile) -> Self {
        let side = |entry: Option<Entry>| match entry {
            Some(entry) => format!("{}:{}", entry.kind.as_octal_str(), entry.id),
            None => "-".to_owned(),
        };
        Self { old: side(file.old), new: side(file.new) }
    }

    fn key(&self, path: &str) -> String {
        format!("{} {} {path}", self.old, self.new)
    }

    fn modes(&self) -> [Option<&str>; 2] {
        [&self.old, &self.new].map(|side| side.split(':').next())
    }
}

fn blob_in(side: &str) -> Option<Id> {
    side.split_once(':')?.1.parse().ok()
}
