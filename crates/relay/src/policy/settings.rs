//! What the owner has chosen for the rules to do.

use std::collections::BTreeMap;

use bytesize::ByteSize;
use serde::Deserialize;

use super::paths::PathPatterns;
use crate::finding::Rule;

/// The `[policy]` table of the settings.
#[derive(Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Policy {
    /// Hold everything.
    pub review: bool,
    /// What each rule does. One that isn't named holds.
    pub rules: BTreeMap<Rule, Action>,
    /// More paths to guard.
    pub hold_paths: PathPatterns,
    /// Paths that no rule about a single file looks at.
    pub exempt_paths: PathPatterns,
    pub max_file_size: ByteSize,
    pub max_deleted_files: usize,
}

impl Default for Policy {
    fn default() -> Self {
        Self {
            review: false,
            rules: BTreeMap::new(),
            hold_paths: PathPatterns::default(),
            exempt_paths: PathPatterns::default(),
            max_file_size: ByteSize::mib(10),
            max_deleted_files: 50,
        }
    }
}

/// In order of strictness.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    Land,
    Hold,
    Refuse,
}
