//! The way in for a patch series: find the commit that it was made on, rebuild it there exactly, and only then, if the
//! branch has moved on, replay it onto the head.

mod apply;
mod base;
mod identity;

use std::collections::HashSet;

use apply::{Applied, Point};
use base::Base;
use gix_object::Kind;
use identity::{Effort, Template};

use super::draft::{Draft, Step};
use super::{Offer, Receipt, Request, Scene};
use crate::Relay;
use crate::error::{Code, Error, Result};
use crate::names::{Branch, Id};
use crate::patch::{self, Patch, damaged};
use crate::share::Agent;
use crate::state;
use crate::submission::{State, Submission, Via};

const RESYNC: &str =
    "call get_bundle with the commits you have, rebase onto the head, and send again";

pub struct Series<'a> {
    pub branch: Branch,
    pub expected_head: Id,
    /// The output of `git format-patch --stdout`.
    pub text: &'a [u8],
    pub expected_tree: Option<Id>,
    pub dry_run: bool,
}

impl Relay {
    pub fn apply_series(&self, agent: &Agent, series: Series) -> Result<Receipt> {
        let text = patch::normalise(series.text);
        let patches = patch::parse(&text)?;
        super::check_commit_count(patches.len())?;
        let key = state::digest([text.trim_ascii()]);
        let request = Request {
            agent,
            target: series.branch.to_string(),
            via: Via::Patches,
            key,
            dry_run: series.dry_run,
        };
        self.submit(&request, None, |scene| {
            let mut draft = Draft::new(scene.quarantine, self.repository.hash, self.limits.push)?;
            let offer = build(&mut draft, scene, &series, &patches)?;
            draft.flush()?;
            Ok(offer)
        })
    }
}

fn build(draft: &mut Draft, scene: &Scene, series: &Series, patches: &[Patch]) -> Result<Offer> {
    let expected = series.expected_head;
    match scene.head {
        Some(head) if head != expected && scene.held_tip() != Some(expected) => {
            return Err(super::stale(&series.branch, Some(expected), head));
        }
        _ if !draft.objects.has_commit(expected)? => {
            return Err(crate::quarantine::builds_on_the_unknown());
        }
        _ => {}
    }
    let (there, patches) = patches.split_at(count_already_there(draft, scene, patches, expected)?);
    if patches.is_empty() {
        return Ok(Offer::exactly(
            there.last().and_then(|last| last.header.id).unwrap_or(expected),
        ));
    }
    // Unless it is shown otherwise, new work builds on the agent's held work, and must not land without it.
    let assumed = scene
        .held
        .filter(|held| !reworks(held, patches))
        .and_then(|held| held.new)
        .unwrap_or(expected);
    let mut likeliest = vec![assumed];
    likeliest.extend(
        [Some(expected), scene.held_tip()].into_iter().flatten().filter(|it| *it != assumed),
    );
    let base = base::find(draft, &scene.quarantine.git, patches, &likeliest, series.expected_tree)?;
    let is_held = |commit: Id| scene.held.is_some_and(|held| held.commits.contains(&commit));
    let onto = match base.is_proven {
        true if is_held(base.point.commit) => base.point,
        true => Point::of(draft, expected)?,
        false => Point::of(draft, assumed)?,
    };
    let (steps, rebuilt) = rebuild(draft, patches, &base)?;

    let landed = landed_under_other_ids(scene, series, patches)?;
    let is_new = |patch: &Patch| patch.header.id.is_none_or(|id| !landed.contains(&id));
    let merged = base.point != onto || !patches.iter().all(is_new);
    let mut tip = if merged { onto } else { rebuilt };
    for (patch, step) in patches.iter().zip(&steps).filter(|(patch, _)| merged && is_new(patch)) {
        let subject = format!(
            "the patch \"{:.80}\" conflicts with {}",
            patch.header.subject.to_string(),
            series.branch
        );
        let tree = draft.replay(step, tip.tree, &subject, RESYNC)?;
        // A change that the branch has already would become an empty commit.
        if tree != tip.tree || step.before == step.after {
            tip = commit_anew(draft, patch, tree, tip)?;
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
        if is_held(onto.commit) { scene.join_head(draft, tip.commit, RESYNC)? } else { tip.commit };
    Ok(Offer { tip: joined, original_ids, merged: merged || joined != tip.commit })
}

/// How many of the first patches are commits that `head` has already.
fn count_already_there(
    draft: &mut Draft,
    scene: &Scene,
    patches: &[Patch],
    head: Id,
) -> Result<usize> {
    for (index, patch) in patches.iter().enumerate() {
        let Some(id) = patch.header.id else { return Ok(index) };
        if !draft.objects.has_commit(id)? || !scene.quarantine.git.contains(head, id)? {
            return Ok(index);
        }
        let known = draft.objects.commit(id)?;
        if let ([parent], None) = (&known.parents[..], patch.doubt)
            && draft.objects.has_commit(*parent)?
        {
            let before = draft.objects.commit(*parent)?.tree;
            if apply::to_tree(draft, patch, before)?.is_none_or(|step| step.after != known.tree) {
                return Err(fault_in(patch, "it differs from the commit whose id it bears"));
            }
        }
    }
    Ok(patches.len())
}

/// Whether the series is the held work over again, as it was or amended.
fn reworks(held: &Submission, patches: &[Patch]) -> bool {
    let is_held = |id: Id| {
        held.commits.iter().chain(held.original_ids.iter().flatten()).any(|held| *held == id)
    };
    patches
        .iter()
        .any(|patch| patch.header.id.is_some_and(is_held) || patch.header.subject == held.subject)
}

/// The agent's commits on `base`: what each did, and the last of them.
fn rebuild(draft: &mut Draft, patches: &[Patch], base: &Base) -> Result<(Vec<Step>, Point)> {
    let (mut steps, mut line, mut tip, mut effort) =
        (Vec::new(), Vec::new(), base.point, base.effort);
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
fn check_straight(draft: &mut Draft, patch: &Patch, earlier: &[Point]) -> Result<()> {
    let base = earlier.first().map(|base| (base, Effort::Search));
    for (&point, effort) in base
        .into_iter()
        .chain(earlier.iter().rev().take(base::MOST_TRIED).map(|it| (it, Effort::Glance)))
    {
        if let Some(Applied { exact: Some(_), .. }) = apply::to_commit(draft, patch, point, effort)?
        {
            let hint = "patches can't carry a merge: send these commits with apply_bundle, or rebase them first";
            return Err(Code::Damaged.error(
                "the series has two lines of work, and lacks the merge that joins them",
                hint,
            ));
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
fn commit_anew(draft: &mut Draft, patch: &Patch, tree: Id, parent: Point) -> Result<Point> {
    let time = patch.header.seconds.max(parent.time);
    let commit = Template::new(patch, &patch.readings()[0], tree, parent.commit).at(time);
    Ok(Point { commit: draft.write(Kind::Commit, commit)?, tree, time })
}

/// Those of the series' commits that an earlier submission put on the branch with new ids.
fn landed_under_other_ids(
    scene: &Scene,
    series: &Series,
    patches: &[Patch],
) -> Result<HashSet<Id>> {
    let sent: HashSet<Id> = patches.iter().filter_map(|patch| patch.header.id).collect();
    let mut landed = HashSet::new();
    for earlier in scene
        .journal
        .naming(sent.iter().copied())
        .filter(|it| matches!(it.state, State::Landed | State::Undone))
    {
        let ids = earlier.original_ids.iter().flatten();
        if let Some(new) = earlier.new.filter(|_| ids.clone().any(|id| sent.contains(id)))
            && scene.quarantine.git.contains(series.expected_head, new)?
        {
            landed.extend(ids);
        }
    }
    Ok(landed)
}
