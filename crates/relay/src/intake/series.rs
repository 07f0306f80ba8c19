//! The way in for a patch series: find the commit that it was made on, rebuild it there exactly, and only then, if the
//! branch has moved on, replay it onto the head.

use std::collections::HashSet;

use gix_object::Kind;

use super::base::{self, Needs};
use super::draft::{Draft, Step};
use super::identity::{self, Effort, Template};
use super::{Offer, Receipt, Request, Scene};
use crate::Relay;
use crate::error::{self, Code, Error, Result};
use crate::git::revisions;
use crate::names::{Branch, Id};
use crate::patch::{self, Patch, damaged};
use crate::share::Agent;
use crate::state;
use crate::submission::{State, Via};

/// How many commits back a series' base is looked for.
const SEARCH_DEPTH: &str = "--max-count=2000";
/// Of the commits that could be its base, how many are tried for the very one.
const MOST_TRIED: usize = 32;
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

#[derive(Clone, Copy)]
struct Point {
    commit: Id,
    tree: Id,
    time: i64,
}

impl Point {
    fn of(draft: &mut Draft, id: Id) -> Result<Self> {
        draft.objects.commit(id).map(|commit| Self {
            commit: id,
            tree: commit.tree,
            time: commit.committed_at,
        })
    }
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

fn build(
    draft: &mut Draft,
    scene: &Scene,
    series: &Series,
    mut patches: &[Patch],
) -> Result<Offer> {
    let expected = series.expected_head;
    match scene.head {
        Some(head) if head != expected && scene.held != Some(expected) => {
            return Err(super::stale(&series.branch, Some(expected), head));
        }
        _ if !draft.objects.has_commit(expected)? => {
            return Err(crate::quarantine::builds_on_the_unknown());
        }
        _ => {}
    }
    while let [first, rest @ ..] = patches
        && let Some(id) = first.header.id
        && draft.objects.has_commit(id)?
        && scene.quarantine.git.contains(expected, id)?
    {
        patches = rest;
    }
    let mut onto = Point::of(draft, expected)?;
    let base = find_base(draft, scene, patches, onto)?;
    if Some(base.commit) == scene.held
        && scene.head.map_or(Ok(true), |head| scene.quarantine.git.contains(base.commit, head))?
    {
        onto = base;
    }
    let (steps, rebuilt) = rebuild(draft, patches, base)?;

    let landed = landed_under_other_ids(scene, series, patches)?;
    let is_new = |patch: &Patch| patch.header.id.is_none_or(|id| !landed.contains(&id));
    let merged =
        (base.commit, base.tree) != (onto.commit, onto.tree) || !patches.iter().all(is_new);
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
    let is_exact = patches.last().is_none_or(|last| last.header.id == Some(tip.commit));
    let original_ids =
        (!is_exact).then(|| patches.iter().filter_map(|patch| patch.header.id).collect());
    Ok(Offer { tip: tip.commit, original_ids, merged })
}

/// The commit that the series was made on or, failing proof of that, the newest that has the files it starts from.
fn find_base(draft: &mut Draft, scene: &Scene, patches: &[Patch], onto: Point) -> Result<Point> {
    let Some(first) = patches.first() else { return Ok(onto) };
    let needs = Needs::of(patches);
    let mut possible = Vec::new();
    let mut try_all = |draft: &mut Draft, commits: &[Id], effort| -> Result<Option<Point>> {
        for &commit in commits {
            let point = Point::of(draft, commit)?;
            if possible.len() == MOST_TRIED {
                break;
            } else if needs.unmet(draft, point.tree, 1)?.is_empty() {
                possible.push(point);
                if let Some(Applied { exact: Some(_), .. }) = apply(draft, first, point, effort)? {
                    return Ok(Some(point));
                }
            }
        }
        Ok(None)
    };
    let likeliest: Vec<Id> = [onto.commit].into_iter().chain(scene.held).collect();
    if let Some(base) = try_all(draft, &likeliest, Effort::Search)? {
        return Ok(base);
    }
    let history = scene
        .quarantine
        .git
        .command("rev-list")
        .args([SEARCH_DEPTH, "--stdin"])
        .input(revisions([onto.commit], []))
        .line()?;
    let older: Vec<Id> = history
        .lines()
        .filter_map(|line| line.parse().ok())
        .filter(|id| *id != onto.commit)
        .collect();
    if let Some(base) = try_all(draft, &older, Effort::Glance)?.or(possible.first().copied()) {
        return Ok(base);
    }
    // No one commit has all of those files, as when earlier patches were merged and the agent has not caught up.
    if let Some(tree) = needs.imposed_on(draft, onto.tree)? {
        return Ok(Point { tree, ..onto });
    }
    let paths =
        needs.unmet(draft, onto.tree, usize::MAX)?.into_iter().map(ToString::to_string).collect();
    Err(error::conflict(
        "the series starts from content that the branch has never had",
        paths,
        RESYNC,
    ))
}

struct Applied {
    step: Step,
    /// The agent's own commit and its time, where its id came out right.
    exact: Option<(Vec<u8>, i64)>,
}

fn apply(draft: &mut Draft, patch: &Patch, on: Point, effort: Effort) -> Result<Option<Applied>> {
    let parent = (on.commit, on.time);
    if let exact @ Some(_) =
        identity::recover(patch, &patch.readings_as_empty_commit(), on.tree, parent, Effort::Glance)
    {
        return Ok(Some(Applied {
            step: Step { before: on.tree, after: on.tree, changes: Vec::new() },
            exact,
        }));
    }
    let Some(step) = base::apply(draft, patch, on.tree)? else { return Ok(None) };
    Ok(Some(Applied {
        exact: identity::recover(patch, &patch.readings(), step.after, parent, effort),
        step,
    }))
}

/// The agent's commits on `base`: what each did, and the last of them.
fn rebuild(draft: &mut Draft, patches: &[Patch], base: Point) -> Result<(Vec<Step>, Point)> {
    let (mut steps, mut line, mut tip, mut is_exact) = (Vec::new(), Vec::new(), base, true);
    for patch in patches {
        // Once one id is lost, so are all that follow.
        let applied =
            apply(draft, patch, tip, if is_exact { Effort::Search } else { Effort::Glance })?;
        if is_exact && applied.as_ref().is_none_or(|applied| applied.exact.is_none()) {
            check_straight(draft, patch, &line)?;
        }
        let Applied { step, exact } = applied.ok_or_else(|| {
            fault_in(patch, patch.doubt.unwrap_or("it does not follow from the patches before it"))
        })?;
        line.push(tip);
        is_exact = exact.is_some();
        tip = match (exact, patch.doubt) {
            (Some((commit, time)), _) => {
                Point { commit: draft.write(Kind::Commit, commit)?, tree: step.after, time }
            }
            (None, None) => commit_anew(draft, patch, step.after, tip)?,
            (None, Some(doubt)) => return Err(fault_in(patch, doubt)),
        };
        steps.push(step);
    }
    Ok((steps, tip))
}

/// `format-patch` leaves merges out, and with them whatever they changed. It shows as a patch on an earlier parent.
fn check_straight(draft: &mut Draft, patch: &Patch, earlier: &[Point]) -> Result<()> {
    for &point in earlier.iter().take(1).chain(earlier.iter().rev().take(MOST_TRIED)) {
        if let Some(Applied { exact: Some(_), .. }) = apply(draft, patch, point, Effort::Glance)? {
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
        .submissions
        .values()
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
