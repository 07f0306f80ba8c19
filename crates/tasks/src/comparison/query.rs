//! What a comparison is worked out from.

use postern_git::{Branch, Id};

use super::follower::Follower;
use super::footing::Footing;
use super::outcome::Comparison;
use crate::record::{Landing, TaskRecord};

/// How many of a task's landings are taken into account: the newest.
pub const MAX_LANDINGS: usize = 200;

/// Two tips to compare, with what was known of the task before.
#[derive(Clone, Copy)]
pub struct ComparisonQuery<'a> {
    pub branch: &'a Branch,
    pub base: Id,
    pub tip: Id,
    pub record: &'a TaskRecord,
    /// The comparison that was last made of the task.
    pub last: Option<&'a Comparison>,
    /// The task's landings, newest first.
    pub landings: &'a [Landing],
    /// The remotes' copies of the base that differ from it, by name.
    pub remote_bases: &'a [(String, Id)],
    pub footing: &'a Footing,
    /// The tips that the tasks before it have had, even those that it no longer comes after.
    pub parents_tips: &'a [Id],
    pub followers: &'a [Follower],
}
