//! The way in for a patch series: find the commit that it was made on, rebuild it there exactly, and only then, if the
//! branch has moved on, replay it onto the head.
//!
//! Postern applies the patches itself, and never guesses. `git am` cuts messages at `---`, strips carriage returns and
//! `[tags]`, and can edit the wrong one of two similar blocks.

mod apply;
mod base;
mod identity;

use std::collections::HashSet;

pub use apply::damaged;
use apply::{Applied, Point};
use base::Base;
use identity::{Effort, Template};
use postern_git::patch::Patch;
use postern_git::{Branch, Id, ObjectKind};

use super::draft::{Draft, Step};
use super::offer::Offer;
use super::request::stale;
use crate::error::{self, Code, Error, Result};
use crate::hint::Hint;
use crate::journal::Journal;
use crate::submission::{State, Submission};

pub struct Series<'a> {
    pub branch: Branch,
    pub expected_head: Id,
    /// The output of `git format-patch --stdout`.
    pub text: &'a [u8],
    pub expected_tree: Option<Id>,
    pub dry_run: bool,
}

pub fn offer(draft: Draft, series: &Series, patches: &[Patch], journal: &Journal) -> Result<Offer> {
    let expected = series.expected_head;
    match draft.situation.head {
        Some(head) if head != expected && draft.held_tip() != Some(expected) => {
            return Err(stale(&series.branch, Some(expected), head));
        }
        _ if !draft.objects().has_commit(expected)? => return Err(error::builds_on_the_unknown()),
        _ => {}
    }
    let (there, patches) = patches.split_at(count_already_there(&draft, patches, expected)?);
    if patches.is_empty() {
        return draft.into_offer(there.last().and_then(|last| last.header.id).unwrap_or(expected));
    }
    // Unless it is shown otherwise, new work builds on the agent's held work, and must not land without it.
    let assumed = draft
        .held
        .filter(|held| !reworks(held, patches))
        .and_then(|held| held.new)
        .unwrap_or(expected);
    let mut likeliest = vec![assumed];
    likeliest.extend(
        [Some(expected), draft.held_tip()].into_iter().flatten().filter(|tip| *tip != assumed),
    );
    let base = base::find(&draft, patches, &likeliest, series.expected_tree)?;
    let is_held = |commit: Id| draft.held.is_some_and(|held| held.commits.contains(&commit));
    let onto = match base.is_proven {
        true if is_held(base.point.commit) => base.point,
        true => Point::of(&draft, expected)?,
        false => Point::of(&draft, assumed)?,
    };
    let (steps, rebuilt) = rebuild(&draft, patches, &base)?;

    let landed = landed_under_other_ids(&draft, journal, expected, patches)?;
    let is_new = |patch: &Patch| patch.header.id.is_none_or(|id| !landed.contains(&id));
    let merged = base.point != onto || !patches.iter().all(is_new);
    let mut tip = if merged { onto } else { rebuilt };
    for (patch, step) in patches.iter().zip(&steps).filter(|(patch, _)| merged && is_new(patch)) {
        let subject = format!(
            "the patch \"{:.80}\" conflicts with {}",
            patch.header.subject.to_string(),
            series.branch
        );
        let tree = draft.replay(step, tip.tree, &subject, Hint::Rebase)?;
        // A change that the branch has already would become an empty commit.
        if tree != tip.tree || step.before == step.after {
            tip = commit_anew(&draft, patch, tree, tip)?;
        }
    }
    if let Some(tree) = series.expected_tree.filter(|tree| ![rebuilt.tree, tip.tree].contains(tree))
    {
        return Err(damaged(format!(
            "the series gives the tree {}, not the expected {tree}",
            tip.tree
        )));
    }
    let is_exact = patches.last().is_some_and(|last| last.header.id == Some(tip.commit));
    let original_ids =
        (!is_exact).then(|| patches.iter().filter_map(|patch| patch.header.id).collect());
    let joined =
        if is_held(onto.commit) { draft.join_head(tip.commit, Hint::Rebase)? } else { tip.commit };
    Ok(Offer { original_ids, merged: merged || joined != tip.commit, ..draft.into_offer(joined)? })
}

/// How many of the first patches are commits that `head` has already.
fn count_already_there(draft: &Draft, patches: &[Patch], head: Id) -> Result<usize> {
    for (index, patch) in patches.iter().enumerate() {
        let Some(id) = patch.header.id else { return Ok(index) };
        if !draft.objects().contains(head, id)? {
            return Ok(index);
        }
        let known = draft.objects().commit(id)?;
        if patch.doubt.is_none()
            && let [parent] = &known.parents[..]
            && draft.objects().has_commit(*parent)?
        {
            let before = draft.objects().commit(*parent)?.tree;
            if apply::to_tree(draft, patch, before)?.is_none_or(|step| step.after != known.tree) {
                return Err(fault_in(patch, "it differs from the commit whose id it bears"));
            }
        }
    }
    Ok(patches.len())
}

/// Whether the series is the held work over again, as it was or amended.
fn reworks(held: &Submission, patches: &[Patch]) -> bool {
    let is_held = |id: Id| held.ids().any(|held| *held == id);
    patches
        .iter()
        .any(|patch| patch.header.id.is_some_and(is_held) || patch.header.subject == held.subject)
}

/// The agent's commits on `base`: what each did, and the last of them.
fn rebuild(draft: &Draft, patches: &[Patch], base: &Base) -> Result<(Vec<Step>, Point)> {
    let mut steps = Vec::new();
    let mut line = Vec::new();
    let mut tip = base.point;
    let mut effort = base.effort;
    for patch in patches {
        let applied = apply::to_commit(draft, patch, tip, effort)?;
        let exact = applied.as_ref().and_then(|applied| applied.exact);
        if exact.is_none() && effort == Effort::Search {
            check_straight(draft, patch, &line)?;
        }
        let stray = || {
            fault_in(patch, patch.doubt.unwrap_or("it does not follow from the patches before it"))
        };
        let step = applied.ok_or_else(stray)?.step;
        line.push(tip);
        // Once one id is lost, so are all that follow.
        (tip, effort) = match (exact, patch.doubt) {
            (Some(exact), _) => (exact, Effort::Search),
            (None, None) => (commit_anew(draft, patch, step.after, tip)?, Effort::Glance),
            (None, Some(doubt)) => return Err(fault_in(patch, doubt)),
        };
        steps.push(step);
    }
    Ok((steps, tip))
}

/// `format-patch` leaves merges out, and with them whatever they changed. It shows as a patch on an earlier parent.
fn check_straight(draft: &Draft, patch: &Patch, earlier: &[Point]) -> Result<()> {
    let base = earlier.first().map(|base| (base, Effort::Search));
    for (&point, effort) in base.into_iter().chain(
        earlier.iter().rev().take(base::MAX_BASES_TRIED).map(|point| (point, Effort::Glance)),
    ) {
        if let Some(Applied { exact: Some(_), .. }) = apply::to_commit(draft, patch, point, effort)?
        {
            let message = "the series has two lines of work, and lacks the merge that joins them";
            return Err(Code::Damaged.error(message, Hint::SendAsBundle));
        }
    }
    Ok(())
}

fn fault_in(patch: &Patch, fault: &str) -> Error {
    damaged(format!(
        "the patch \"{:.80}\" can't be trusted: {fault}",
        patch.header.subject.to_string()
    ))
}

/// The commit with a new id. Its time never runs backwards, and is the same whenever it is made.
fn commit_anew(draft: &Draft, patch: &Patch, tree: Id, parent: Point) -> Result<Point> {
    let time = patch.header.seconds.max(parent.time);
    let commit = Template::new(patch, &patch.readings()[0], tree, parent.commit).at(time);
    Ok(Point { commit: draft.write(ObjectKind::Commit, commit)?, tree, time })
}

/// Those of the series' commits that an earlier submission put on the branch with new ids.
fn landed_under_other_ids(
    draft: &Draft,
    journal: &Journal,
    head: Id,
    patches: &[Patch],
) -> Result<HashSet<Id>> {
    let sent: HashSet<Id> = patches.iter().filter_map(|patch| patch.header.id).collect();
    let earlier: Vec<Submission> = journal.read()?.naming(sent.iter().copied()).cloned().collect();
    let mut landed = HashSet::new();
    for earlier in earlier
        .iter()
        .filter(|submission| matches!(submission.state, State::Landed | State::Undone))
    {
        let ids = earlier.original_ids.iter().flatten();
        if let Some(new) = earlier.new
            && ids.clone().any(|id| sent.contains(id))
            && draft.objects().contains(head, new)?
        {
            landed.extend(ids);
        }
    }
    Ok(landed)
}
