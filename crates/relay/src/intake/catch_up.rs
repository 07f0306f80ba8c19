//! The way in that brings nothing new: merging a shared branch into the agent's own.

use postern_git::{Branch, CommitSet, Id};

use super::draft::Draft;
use super::offer::Offer;
use crate::error::Result;
use crate::hint::Hint;

/// What an agent asks for when it catches up.
pub struct CatchUp<'a> {
    pub branch: &'a Branch,
    /// It must be shared.
    pub base: &'a Branch,
    /// Earlier commits of the branch that are no part of its task: the base has them under other ids, or has dropped them.
    pub left_out: &'a CommitSet,
    pub dry_run: bool,
}

/// The merge is made on top of the agent's held work, if it has any.
pub fn offer(
    draft: Draft,
    &CatchUp { base, left_out, .. }: &CatchUp,
    base_tip: Id,
) -> Result<Offer> {
    let branch = &draft.situation.branch;
    let own = match draft.held_tip() {
        Some(held) => Some(draft.join_head(held, Hint::MatchBase)?),
        None => draft.situation.head,
    };
    let tip = match own {
        Some(own) if draft.objects().contains(own, base_tip)? => own,
        Some(own) if !draft.objects().contains(base_tip, own)? => {
            let subject = format!("{base} conflicts with {branch}");
            let mut in_own = Vec::new();
            for commit in left_out.iter() {
                if draft.objects().contains(own, commit)? {
                    in_own.push(commit);
                }
            }
            let theirs = draft.as_if_merged(base_tip, &in_own.into_iter().collect())?;
            let tree = draft.merge(own, theirs, &subject, Hint::MatchBase)?;
            let merge =
                draft.commit(tree, &[own, base_tip], &format!("Merge {base} into {branch}"))?;
            return Ok(Offer { merged: true, ..draft.into_offer(merge)? });
        }
        _ => base_tip,
    };
    draft.into_offer(tip)
}
