//! What the owner is told of a merge before they ask for it.

use postern_git::Id;

pub struct MergeOffer {
    /// How the task differs from what the owner last read.
    pub objection: Option<&'static str>,
    pub base_tip: Id,
    pub is_fast_forward: bool,
    /// It is built on commits that its base lacks, which only a squash or a rebase leaves out.
    pub has_inherited: bool,
    pub merge_message: String,
    pub squash_message: String,
}
