//! The mirror: a bare repository that holds a share's objects and no others (invariant 1).
//!
//! Git hands out any object in a store to whoever knows its id, whatever refs are hidden, so only a separate store
//! keeps the rest private. It follows the owner's branches on demand. When the owner takes commits back, or its
//! files are damaged, it is retired and filled afresh under another name. Transfers under way finish from the old one.
//!
//! Commits that agents landed may stay in it after the owner deletes a merged branch, or an agent rewrites its own work.
//! The tokens of tasks on a private base get another mirror, which has those tasks too (invariant 15).

mod ancestry;
mod inventory;
mod pointers;
mod screening;
mod secret_search;
mod served;
mod store;

use std::collections::HashSet;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use inventory::{Check, Inventory};
use postern_git::{Branch, Id, Objects, Progress};
use postern_text::list;
use screening::Screened;
pub use screening::{Screen, allow_secrets, check_for_secrets};
pub use served::Served;
use store::Contents;
pub use store::{Arrival, MirrorStore};

use crate::branches::Branches;
use crate::error::{Code, Error, Result};
use crate::hint::Hint;
use crate::landing::Locked;
use crate::merged::squashed_anywhere;
use crate::policy::PathPatterns;
use crate::repository::Repository;
use crate::secret::Paused;
use crate::share::{Depth, Share};
use crate::tags::{self, Tags};
use crate::tips::Tips;

/// Reads `exempt_paths` from the settings as they are now, so that the owner needn't restart to let a secret through.
pub type ExemptPathsOf = fn(&Repository) -> PathPatterns;

pub struct Mirror {
    pub share: Share,
    /// Where a token that isn't narrowed starts. It is fixed at the start, so that no new branch can displace it.
    pub primary: Branch,
    exempt_paths_of: ExemptPathsOf,
    screened: Mutex<Option<Arc<Screened>>>,
    current: Mutex<Option<Arc<MirrorStore>>>,
    last_doubted: Mutex<Option<Instant>>,
}

/// The mirror, level with the owner's branches at one moment.
pub struct View {
    pub store: Arc<MirrorStore>,
    /// The shared branches. One that is paused at a likely secret is behind the owner's, or missing.
    pub tips: Tips,
    /// The shared tags, by their full names.
    pub tags: Tags,
    /// All of the owner's, for deciding what may be written. Never shown to agents.
    pub branches: Branches,
}

impl View {
    pub fn objects(&self) -> Objects {
        Objects::new(self.store.objects.clone())
    }

    pub fn tip(&self, branch: &Branch) -> Result<Id> {
        self.tips.get(branch).copied().ok_or_else(|| not_shared(branch, &self.tips))
    }

    /// `commit` if it is shared; the tip of `branch` if none is given.
    pub fn commit_or_tip(&self, commit: Option<Id>, branch: &Branch) -> Result<Id> {
        match commit {
            None => self.tip(branch),
            Some(commit) if self.objects().has_commit(commit)? => Ok(commit),
            Some(commit) => Err(Code::NotFound
                .error(format!("commit {commit} is not in what is shared"), Hint::ReadHead)),
        }
    }
}

pub fn not_shared(branch: &Branch, tips: &Tips) -> Error {
    let hint = match tips.is_empty() {
        true => "nothing is shared just now; ask the owner".to_owned(),
        false => format!("use one of: {}", list(tips.keys().take(50))),
    };
    Code::NotFound.error(format!("no branch named {branch} is shared"), hint)
}

impl Mirror {
    pub fn new(share: Share, primary: Branch, exempt_paths_of: ExemptPathsOf) -> Self {
        Self {
            share,
            primary,
            exempt_paths_of,
            screened: Mutex::default(),
            current: Mutex::default(),
            last_doubted: Mutex::default(),
        }
    }

    /// A mirror of the same share that also has the tasks on these bases.
    pub fn with_private_bases(&self, private_bases: Vec<Branch>) -> Self {
        let share = Share { private_bases, ..self.share.clone() };
        Self::new(share, self.primary.clone(), self.exempt_paths_of)
    }

    /// The branches as agents may have them. It doesn't wait for the store.
    pub fn tips(&self, repository: &Repository) -> Result<Tips> {
        Ok(self.screen(repository, &repository.branches()?, None)?.tips.clone())
    }

    /// What was paused as of the last request.
    pub fn last_paused(&self) -> Paused {
        let screened = self.screened.lock().unwrap_or_else(PoisonError::into_inner);
        screened.as_ref().map(|screened| screened.paused.clone()).unwrap_or_default()
    }

    /// Searches only what has moved since the last time. `landed` is an agent's tip, which the policy has just passed.
    fn screen(
        &self,
        repository: &Repository,
        branches: &Branches,
        landed: Option<Id>,
    ) -> Result<Arc<Screened>> {
        let exempt_paths = &|| (self.exempt_paths_of)(repository);
        let screen = Screen { repository, depth: self.share.depth, exempt_paths };
        let owners_tips = self.share.tips(branches);
        let last = self.screened.lock().unwrap_or_else(PoisonError::into_inner).clone();
        let mut clear = Tips::new();
        if let Some(last) = last {
            if last.owners_tips == owners_tips && screen.still_holds(&last)? {
                return Ok(last);
            }
            clear = last.tips.clone();
        }
        let just_landed = owners_tips.iter().filter(|(_, tip)| Some(**tip) == landed);
        clear.extend(just_landed.map(|(branch, tip)| (branch.clone(), *tip)));
        let screened = Arc::new(screen.run(owners_tips, clear)?);
        *self.screened.lock().unwrap_or_else(PoisonError::into_inner) = Some(Arc::clone(&screened));
        Ok(screened)
    }

    /// After a failure that damage could explain, has the next request read every file of the store, as the first does.
    /// An agent can make Git fail at will, so this works only once a minute.
    pub fn doubt(&self) {
        let mut last = self.last_doubted.lock().unwrap_or_else(PoisonError::into_inner);
        if last.is_none_or(|then| then.elapsed() > Duration::from_secs(60)) {
            *last = Some(Instant::now());
            *self.current.lock().unwrap_or_else(PoisonError::into_inner) = None;
        }
    }

    /// Takes the lock only when the owner's branches have moved.
    pub fn view(&self, repository: &Repository) -> Result<View> {
        let branches = repository.branches()?;
        // If this fails, the owner may have just collected a commit. Following tries again, and reports any lasting fault.
        if let Ok(screened) = self.screen(repository, &branches, None)
            && let Some((store, tags)) =
                self.store_holding(repository, &screened.tips, &self.owners_tags(repository)?)?
        {
            return Ok(View { store, tips: screened.tips.clone(), tags, branches });
        }
        self.follow(&Locked::acquire(repository)?, None)
    }

    /// With none for a share that has no tags.
    fn owners_tags(&self, repository: &Repository) -> Result<Tags> {
        if self.share.tags { repository.tags() } else { Ok(Tags::new()) }
    }

    /// The store with the tags that it shares, if it is level with these.
    fn store_holding(
        &self,
        repository: &Repository,
        tips: &Tips,
        owners_tags: &Tags,
    ) -> Result<Option<(Arc<MirrorStore>, Tags)>> {
        let Some(store) = self.current.lock().unwrap_or_else(PoisonError::into_inner).clone()
        else {
            return Ok(None);
        };
        let owners_shallow = repository.object_store().shallow_commits()?;
        let wanted = (tips, &owners_shallow, &tags::digest(owners_tags));
        let contents = store.contents(Check::Untouched);
        Ok(contents
            .filter(|contents| {
                (&contents.tips, &contents.owners_shallow, &contents.owners_tags) == wanted
            })
            .map(|contents| (store, contents.tags)))
    }

    /// Takes over the packs of a submission that has just landed, which spares copying its objects back.
    pub fn keep(&self, locked: &Locked, arrival: Arrival) {
        // The landing stands whatever happens here. After a failure, the next request fills the mirror.
        let branches = locked.repository.branches();
        if let Err(error) =
            branches.and_then(|now| self.follow_to(locked, now, Some(arrival), None))
        {
            tracing::warn!(%error, "the mirror cannot take over a landing's objects");
        }
    }

    pub fn follow(&self, locked: &Locked, progress: Option<Progress>) -> Result<View> {
        let mut attempts_left = 3;
        loop {
            let branches = locked.repository.branches()?;
            let tips = branches.tips.clone();
            match self.follow_to(locked, branches, None, progress.clone()) {
                // The owner may have deleted a branch meanwhile, and collected its commits.
                Err(_) if attempts_left > 1 && locked.repository.branches()?.tips != tips => {
                    attempts_left -= 1
                }
                view => return view,
            }
        }
    }

    fn follow_to(
        &self,
        locked: &Locked,
        branches: Branches,
        arrival: Option<Arrival>,
        progress: Option<Progress>,
    ) -> Result<View> {
        let repository = locked.repository;
        let screened = self.screen(repository, &branches, arrival.map(|arrival| arrival.tip))?;
        let tips = screened.tips.clone();
        let owners_tags = self.owners_tags(repository)?;
        if let Some((store, tags)) = self.store_holding(repository, &tips, &owners_tags)? {
            return Ok(View { store, tips, tags, branches });
        }
        let known = self.current.lock().unwrap_or_else(PoisonError::into_inner).take();
        let found = match known.and_then(|store| Some((store.contents(Check::Changed)?, store))) {
            None => MirrorStore::find(repository, &self.share)?
                .map(|(contents, store)| (contents, Arc::new(store))),
            found => found,
        };
        let objects = repository.objects();
        let (boundaries, excused) = self.note_served(
            repository,
            (&branches, &screened),
            found.as_ref().map(|found| &found.0),
            &objects,
        )?;
        let mut wanted = Contents {
            tips,
            boundaries,
            owners_shallow: repository.object_store().shallow_commits()?,
            owners_tags: tags::digest(&owners_tags),
            tags: Tags::new(),
            share: self.share.clone(),
            files: Inventory::default(),
        };
        let (store, held) = match found {
            Some((held, store))
                if ancestry::can_grow(
                    &objects,
                    (&held, &wanted),
                    (&branches.tips, &excused),
                    &repository.journal,
                )? =>
            {
                (store, Some(held))
            }
            outdated => {
                outdated.map(|(_, store)| store.retire()).transpose()?;
                (Arc::new(MirrorStore::create(repository, &self.share)?), None)
            }
        };
        store.fill(repository, (held, &mut wanted), &owners_tags, arrival, progress)?;
        *self.current.lock().unwrap_or_else(PoisonError::into_inner) = Some(Arc::clone(&store));
        Ok(View { store, tips: wanted.tips, tags: wanted.tags, branches })
    }

    /// Records the tips about to be served and what the owner has taken back. Returns the boundaries to cut at,
    /// and the old tips that an agent has rewritten or the owner has squashed into another branch.
    fn note_served(
        &self,
        repository: &Repository,
        (branches, screened): (&Branches, &Screened),
        held: Option<&Contents>,
        objects: &Objects,
    ) -> Result<(Vec<Id>, HashSet<Id>)> {
        let before = Served::load(repository)?;
        let mut served = before.clone();
        let mut deleted = Vec::new();
        let mut excused = HashSet::new();
        let tips = &screened.tips;
        let is_readable = self.share.readable(branches);
        for (branch, &old) in before.tips.iter().filter(|(branch, _)| is_readable(branch)) {
            match screened.owners_tips.get(branch) {
                Some(&tip) if objects.contains(tip, old)? => {}
                Some(&tip)
                    if ancestry::was_moved_by_agent(&repository.journal, branch, (old, tip))? =>
                {
                    excused.insert(old);
                }
                Some(&tip) => served.note_rewinds(objects, &[(branch, old)], [tip])?,
                None => deleted.push((branch, old)),
            }
            served.tips.remove(branch);
        }
        // A branch that the owner has merged and deleted has lost nothing.
        let old_tips: Vec<Id> = deleted.iter().map(|(_, old)| *old).collect();
        excused.extend(squashed_anywhere(repository, branches, &old_tips));
        deleted.retain(|(_, old)| !excused.contains(old));
        served.note_rewinds(objects, &deleted, branches.tips.values().copied())?;
        served.tips.extend(tips.clone());
        screened.note_in(&mut served);
        for clear in [&mut served.clear_with_history, &mut served.clear_from_tip] {
            clear.retain(|branch, _| branches.tips.contains_key(branch));
        }
        let mut boundaries = Vec::new();
        if self.share.depth == Depth::Tip {
            for (branch, &tip) in tips.iter() {
                let boundary = served.boundaries.entry(branch.clone()).or_insert(tip);
                // A rebase, a rewind or the merge of an old fork would bring older history in, so cut afresh.
                let checked = held
                    .filter(|held| held.boundaries.contains(boundary))
                    .and_then(|held| held.tips.get(branch));
                if !checked
                    .map_or(Ok(false), |old| ancestry::grows_only_from(objects, tip, *old))?
                    && !ancestry::grows_only_from(objects, tip, *boundary)?
                {
                    *boundary = tip;
                }
                boundaries.push(*boundary);
            }
        }
        if served != before {
            let database = repository.database();
            database.write(|| served.store_changes(&before, database))?;
        }
        Ok((boundaries, excused))
    }
}
