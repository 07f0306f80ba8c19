//! Files that Git would pass through a filter as it stores them. Postern does what LFS's does, and runs none (invariant 5).

use std::cell::OnceCell;
use std::collections::BTreeSet;

use bstr::ByteSlice;
use postern_git::lfs::Pointer;

use crate::error::{Code, Result, lfs_is_off};
use crate::lfs::Uploads;
use crate::repository::Repository;
use crate::share::Agent;

pub struct Filters<'a> {
    pub repository: &'a Repository,
    pub uploads: Option<&'a Uploads>,
    pub agent: &'a Agent,
    /// The filters that the owner has a command for, once a file has needed to know.
    pub configured: OnceCell<BTreeSet<String>>,
}

impl Filters<'_> {
    /// `filter` is the one that the file's attributes name. Git passes over one that has no command.
    pub fn clean(&self, path: &str, filter: Option<&str>, content: Vec<u8>) -> Result<Vec<u8>> {
        match filter {
            Some("lfs") if content.is_empty() => Ok(content),
            Some("lfs") if Pointer::parse(&content).is_some() => {
                let is_of_a_pointer = |line: &[u8]| ["version ", "ext-", "oid ", "size "].iter().any(|start| line.starts_with_str(start));
                let is_pointer_alone = content.trim().lines().all(is_of_a_pointer);
                is_pointer_alone.then_some(content).ok_or_else(|| {
                    let message = format!("{path:.200}: it is in Git LFS, so what was read is only its pointer");
                    Code::InvalidInput.error(message, "write its whole content without that, or change it in a clone")
                })
            }
            Some("lfs") => Ok(self.uploads.ok_or_else(lfs_is_off)?.add(self.agent, &content)?.text().into_bytes()),
            Some(name) if self.is_configured(name)? => Err(Code::InvalidInput.error(
                format!("{path:.200}: Git stores it through the filter {name:.80}, which Postern doesn't run"),
                "commit it in a clone that has the filter, or leave it to the owner",
            )),
            _ => Ok(content),
        }
    }

    fn is_configured(&self, name: &str) -> Result<bool> {
        let names = match self.configured.get() {
            Some(names) => names,
            None => {
                let names = self.repository.git.filter_names()?;
                self.configured.get_or_init(|| names)
            }
        };
        Ok(names.contains(name))
    }
}
