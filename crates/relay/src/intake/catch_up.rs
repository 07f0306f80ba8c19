//! The way in that brings nothing new: merging a shared branch into the agent's own.

use postern_git::{Branch, CommitSet, Id};

use super::draft::Draft;
use super::filters::Filters;
use super::offer::Offer;
use super::resolving::Resolution;
use crate::error::{Code, Result};
use crate::hint::Hint;

/// What an agent asks for when it catches up.
pub struct CatchUp<'a> {
    pub branch: &'a Branch,
    /// It must be shared.
    pub base: &'a Branch,
    /// Earlier commits of the branch that are no part of its task: the base has them under other ids, or has dropped them.
    pub left_out: &'a CommitSet,
    /// What to make of the conflicts that an earlier request has met.
    pub resolution: Option<&'a Resolution>,
    pub dry_run: bool,
}

/// The merge is made on top of the agent's held work, if it has any.
pub fn offer(
    draft: Draft,
    &CatchUp { base, left_out, resolution, .. }: &CatchUp,
    base_tip: Id,
    filters: &Filters,
) -> Result<Offer> {
    if resolution.is_some_and(|resolution| resolution.their_commit != base_tip) {
        let message = format!("{base} has moved since you were given its conflicts");
        return Err(Code::StaleHead.error(message, Hint::AskForConflicts));
    }
    let branch = &draft.situation.branch;
    let own = match draft.held_tip() {
        Some(held) => Some(draft.join_head(held, Hint::ReadFilesAgain)?),
        None => draft.situation.head,
    };
    let tip = match own {
        Some(own) if draft.objects().contains(own, base_tip)? => own,
        Some(own) if !draft.objects().contains(base_tip, own)? => {
            let mut in_own = Vec::new();
            for commit in left_out.iter() {
                if draft.objects().contains(own, commit)? {
                    in_own.push(commit);
                }
            }
            let theirs = draft.as_if_merged(base_tip, &in_own.into_iter().collect())?;
            let tree = match resolution {
                Some(resolution) => resolution.merge(&draft, own, theirs, filters)?,
                None => {
                    let subject = format!("{base} conflicts with {branch}");
                    let hint = Hint::SendResolution { their_commit: base_tip.into() };
                    draft.merge(own, theirs, &subject, hint)?
                }
            };
            let merge =
                draft.commit(tree, &[own, base_tip], &format!("Merge {base} into {branch}"))?;
            return Ok(Offer { merged: true, ..draft.into_offer(merge)? });
        }
        _ => base_tip,
    };
    draft.into_offer(tip)
}
