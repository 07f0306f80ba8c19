//! What the owner should know before sharing: what agents will see that they shouldn't, and won't get that they need.

use std::collections::{BTreeMap, BTreeSet};

use bstr::ByteSlice;
use postern_git::lfs::Pointer;
use postern_git::{EntryKind, Id};

use super::handle::Serving;
use crate::error::Result;
use crate::fold::fold;
use crate::lfs::withheld;
use crate::policy::{Policy, content, secrets};

/// Paths at the tips of the shared branches.
#[derive(Default)]
pub struct Survey {
    /// Each with what it seems to hold.
    pub secrets: BTreeMap<String, String>,
    /// Files named like `.env.production`, in which nothing was recognised. They often hold passwords.
    pub env_files: BTreeSet<String>,
    /// The LFS files of which agents get only the pointer: those whose content the owner lacks, or all if LFS is off.
    pub lfs_pointers: BTreeSet<String>,
    pub is_lfs_served: bool,
    /// Those whose content is withheld.
    pub lfs_withheld: BTreeSet<String>,
    pub submodules: BTreeSet<String>,
}

impl Serving<'_> {
    pub(crate) fn survey(&self, policy: &Policy) -> Result<Survey> {
        let view = self.view()?;
        let objects = view.objects();
        let mut survey = Survey::default();
        let mut files = BTreeSet::new();
        // Branches have most of their files in common, so each adds only how it differs from the one before.
        let mut before = Id::empty_tree(objects.hash());
        for tip in view.tips.values() {
            let tree = objects.commit(*tip)?.tree;
            for change in objects.differ().changes(std::mem::replace(&mut before, tree), tree)? {
                match change.new {
                    Some(new) if new.kind == EntryKind::Commit => {
                        _ = survey.submodules.insert(change.path.to_string())
                    }
                    new => files.extend(new.map(|new| (new.id, change.path))),
                }
            }
        }
        let (ids, paths): (Vec<_>, Vec<_>) = files.into_iter().unzip();
        let mut pointers = Vec::new();
        objects.git().each_object(&ids, |index, _, body| {
            let path = paths[index].to_str_lossy();
            let data = content::read_start(body)?;
            let is_exempt = || policy.exempt_paths.matches(&fold(&path));
            if let Some(pointer) = Pointer::parse(&data) {
                pointers.push((path.into_owned(), pointer));
            } else if let Some(secret) = secrets::find(&data).next()
                && !is_exempt()
            {
                survey.secrets.insert(path.into_owned(), secret.describe());
            } else if is_env_file(&path) && !data.is_empty() && !is_exempt() {
                survey.env_files.insert(path.into_owned());
            }
            Ok(())
        })?;
        survey.is_lfs_served = self.uploads.is_some();
        if survey.is_lfs_served && !pointers.is_empty() {
            let storage = self.repository.lfs_storage()?;
            let withheld = withheld::load(self.repository)?;
            survey.lfs_withheld.extend(
                pointers
                    .extract_if(.., |(_, pointer)| withheld.contains(&pointer.oid))
                    .map(|(path, _)| path),
            );
            pointers.retain(|(_, pointer)| !storage.has(pointer));
        }
        survey.lfs_pointers.extend(pointers.into_iter().map(|(path, _)| path));
        Ok(survey)
    }
}

/// `.env`, `.env.production`, `.env-prod` or `production.env`, but no template for one, and no code that reads one.
fn is_env_file(path: &str) -> bool {
    const HARMLESS: [&str; 12] = [
        "example", "sample", "template", "tpl", "dist", "default", "defaults", "schema", "md",
        "js", "ts", "py",
    ];
    let name = path.rsplit('/').next().unwrap_or(path).to_lowercase();
    let is_named = name.ends_with(".env")
        || [".env.", ".env-", ".env_"].iter().any(|start| name.starts_with(start));
    is_named && !name.split(['.', '-', '_']).any(|part| HARMLESS.contains(&part))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn env_files_are_told_from_their_templates() {
        for path in
            [".env", "web/.env.production", ".env.prod.local", ".ENV-staging", "deploy/prod.env"]
        {
            assert!(is_env_file(path), "{path}");
        }
        for path in [
            ".env.example",
            ".env.production.sample",
            "example.env",
            ".envrc",
            "src/env.rs",
            ".env.d.ts",
        ] {
            assert!(!is_env_file(path), "{path}");
        }
    }
}
