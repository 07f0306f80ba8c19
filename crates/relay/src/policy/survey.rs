//! What the owner should know before sharing: what agents will see that they shouldn't, and won't get that they need.

use std::collections::{BTreeMap, BTreeSet};

use bstr::ByteSlice;
use gix_object::tree::EntryKind;

use super::{content, secrets};
use crate::Relay;
use crate::error::Result;
use crate::names::fold;

/// Paths at the tips of the shared branches.
#[derive(Default)]
pub struct Survey {
    /// Each with what it seems to hold.
    pub secrets: BTreeMap<String, String>,
    pub lfs_files: BTreeSet<String>,
    pub submodules: BTreeSet<String>,
}

impl Relay {
    pub fn survey(&self) -> Result<Survey> {
        let view = self.mirror.view(&self.repository)?;
        let (mut survey, mut files) = (Survey::default(), BTreeSet::new());
        for tip in view.tips.values().collect::<BTreeSet<_>>() {
            for file in view.store.git.files(*tip)? {
                match file.entry.kind {
                    EntryKind::Commit => survey.submodules.insert(file.path.to_string()),
                    _ => files.insert((file.entry.id, file.path)),
                };
            }
        }
        let (ids, paths): (Vec<_>, Vec<_>) = files.into_iter().unzip();
        view.store.git.each_object(&ids, |index, _, body| {
            let (path, data) = (paths[index].to_str_lossy(), content::read_start(body)?);
            if content::lfs_pointer(&data).is_some() {
                survey.lfs_files.insert(path.into_owned());
            } else if let Some(secret) = secrets::find(&data)
                .next()
                .filter(|_| !self.policy.exempt_paths.matches(&fold(&path)))
            {
                survey.secrets.insert(path.into_owned(), secret.describe());
            }
            Ok(())
        })?;
        Ok(survey)
    }
}
