//! A name with a composed accent and the same name decomposed look alike, and on a Mac they are one file.

use std::collections::HashMap;

use bstr::ByteSlice;
use unicode_normalization::UnicodeNormalization;

use super::Objects;
use crate::error::Result;
use crate::names::Id;

/// Spells paths as one tree does.
pub struct Speller<'a> {
    objects: &'a Objects,
    tree: Id,
    /// For each folder that has been looked into, the spelling of each composed name in it.
    folders: HashMap<String, HashMap<String, String>>,
}

impl Objects {
    pub fn speller(&self, tree: Id) -> Speller<'_> {
        Speller { objects: self, tree, folders: HashMap::new() }
    }
}

impl Speller<'_> {
    /// A name that the tree has exactly stays as it is. One that it lacks is spelt as it was the first time.
    pub fn spell(&mut self, path: &str) -> Result<String> {
        if path.is_ascii() {
            return Ok(path.to_owned());
        }
        let mut spelt = String::new();
        let mut folder = Some(self.objects.tree(self.tree)?);
        for name in path.split('/') {
            let is_exact = name.is_ascii()
                || folder.as_ref().is_some_and(|tree| tree.get(name.as_bytes()).is_some());
            let name = if is_exact {
                name
            } else {
                let spellings = self.folders.entry(spelt.clone()).or_insert_with(|| {
                    let names = folder
                        .iter()
                        .flat_map(|tree| tree.entries())
                        .filter_map(|(name, _)| name.to_str().ok());
                    names.map(|name| (name.nfc().collect(), name.to_owned())).collect()
                });
                spellings.entry(name.nfc().collect()).or_insert_with(|| name.to_owned())
            };
            let entry =
                folder.and_then(|tree| tree.get(name.as_bytes())).filter(|entry| entry.is_folder());
            folder = entry.map(|entry| self.objects.tree(entry.id)).transpose()?;
            spelt.extend([name, "/"]);
        }
        spelt.pop();
        Ok(spelt)
    }
}
