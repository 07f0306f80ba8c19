//! Files that Git would pass through a filter as it stores them. Postern does what LFS's does, and runs none (invariant 5).

use postern_git::lfs::Pointer;

use crate::error::{Code, Result, lfs_is_off};
use crate::lfs::Uploads;
use crate::repository::Repository;
use crate::share::Agent;

pub struct Filters<'a> {
    pub repository: &'a Repository,
    pub uploads: Option<&'a Uploads>,
    pub agent: &'a Agent,
}

impl Filters<'_> {
    /// `filter` is the one that the file's attributes name. Git passes over one that has no command.
    pub fn clean(&self, path: &str, filter: Option<&str>, content: Vec<u8>) -> Result<Vec<u8>> {
        match filter {
            Some("lfs") if content.is_empty() || Pointer::parse(&content).is_some() => Ok(content),
            Some("lfs") => Ok(self.uploads.ok_or_else(lfs_is_off)?.add(self.agent, &content)?.text().into_bytes()),
            Some(name) if self.repository.git.filter_names()?.contains(name) => Err(Code::InvalidInput.error(
                format!("{path:.200}: Git stores it through the filter {name:.80}, which Postern doesn't run"),
                "commit it in a clone that has the filter, or leave it to the owner",
            )),
            _ => Ok(content),
        }
    }
}
