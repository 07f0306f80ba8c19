//! What a task rests on, besides its base, if it comes after another.

use postern_git::Id;
use serde::{Deserialize, Serialize};

use crate::span::ChangeSpan;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Footing {
    /// The unmerged work that will reach the base before the task does, lowest first.
    pub below: Vec<ChangeSpan>,
    /// The base lacks its parent's work.
    pub is_waiting: bool,
    /// The commit by which the base got that work. Nothing before it can have brought the task's own.
    pub parent_merged_in: Option<Id>,
}
