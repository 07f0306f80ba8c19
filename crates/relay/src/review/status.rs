//! How things stand: what is shared, how far each branch is from the owner's HEAD, and what needs the owner.

use std::collections::BTreeMap;

use postern_git::{Branch, Id, Objects, RefName};
use serde::{Deserialize, Serialize};

use crate::branches::Tips;
use crate::error::Result;
use crate::journal::Overview;
use crate::landing::{self, Disturbed};
use crate::mirror::Served;
use crate::repository::Repository;
use crate::running::{self, Running};
use crate::state;
use crate::submission::Submission;

const CACHE_FILE: &str = "distances.json";

pub struct Status {
    pub shares: Vec<Running>,
    /// The branches that agents have been served or have written, and that still exist.
    pub branches: Vec<BranchStatus>,
    /// The submissions that the owner has yet to decide on, oldest first.
    pub waiting: Vec<Submission>,
    pub disturbed: Vec<Disturbed>,
}

/// A branch, measured against the owner's HEAD.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct BranchStatus {
    pub branch: Branch,
    pub tip: Id,
    pub ahead: usize,
    pub behind: usize,
}

/// The last measurements, since counting thousands of commits would take longer than all the rest of a status.
#[derive(PartialEq, Serialize, Deserialize)]
struct Distances {
    head: Option<Id>,
    /// Deepening a shallow clone changes the counts too.
    shallow: Vec<Id>,
    branches: Vec<BranchStatus>,
}

pub fn status(repository: &Repository) -> Result<Status> {
    let Overview { waiting, written } = repository.journal.overview()?;
    let (served, mut tips) = (Served::load(repository)?.tips, repository.branches()?.tips);
    tips.retain(|branch, _| served.contains_key(branch) || written.contains(branch));
    Ok(Status {
        shares: running::list(repository)?,
        branches: measure_all(repository, tips)?,
        waiting,
        disturbed: landing::check_landings(repository)?,
    })
}

fn measure_all(repository: &Repository, tips: Tips) -> Result<Vec<BranchStatus>> {
    let (objects, file) = (repository.objects(), repository.state_folder().join(CACHE_FILE));
    let (head, shallow) =
        (repository.git.resolve(&RefName::head())?, objects.store().shallow_commits()?);
    let cached = state::load_cache::<Distances>(&file)
        .filter(|cached| cached.head == head && cached.shallow == shallow);
    let last: BTreeMap<_, _> =
        cached.iter().flat_map(|it| &it.branches).map(|it| (&it.branch, it)).collect();
    let measure = |(branch, tip)| match last.get(&branch).and_then(|it| grown(&objects, it, tip)) {
        Some(status) => Ok(status),
        None => {
            let ahead = objects.commits([tip], head)?.len();
            Ok(BranchStatus { branch, tip, ahead, behind: objects.commits(head, [tip])?.len() })
        }
    };
    let branches = tips.into_iter().map(measure).collect::<Result<_>>()?;
    let distances = Distances { head, shallow, branches };
    if !distances.branches.is_empty() && cached.as_ref() != Some(&distances) {
        state::store_cache(&file, &distances);
    }
    Ok(distances.branches)
}

/// The status at `tip`, if the branch has only had commits added. If it was ahead, HEAD can't have any of those.
fn grown(objects: &Objects, last: &BranchStatus, tip: Id) -> Option<BranchStatus> {
    if tip == last.tip {
        return Some(last.clone());
    }
    // This fails if Git has collected the old tip.
    let added = objects.added_on(last.tip, tip).ok()??;
    (last.ahead > 0).then(|| BranchStatus { tip, ahead: last.ahead + added.len(), ..last.clone() })
}
