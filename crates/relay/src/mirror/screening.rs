//! Deciding how far each branch may be served: up to the commit before any likely secret that agents have never had.
//!
//! The tips that have been found clear are remembered, so each commit is searched once.

use std::collections::{BTreeSet, HashMap, HashSet};

use postern_git::{Id, Node, Objects};

use super::secret_search::{ExemptPaths, Permission, SecretSearch};
use super::served::Served;
use crate::error::{Error, Result};
use crate::policy::PathPatterns;
use crate::repository::Repository;
use crate::secret::{Paused, PausedBranch, UnsharedSecret};
use crate::share::Depth;
use crate::tips::Tips;

/// How far back history is searched when a repository is first shared. Reading all of a long one would take minutes.
const MAX_FIRST_COMMITS: usize = 1000;

/// Some branches, after the search.
pub struct Screened {
    pub owners_tips: Tips,
    /// What agents may be served in place of those.
    pub tips: Tips,
    pub paused: Paused,
    /// The hashes of the secrets that were found, and that the owner lets agents have.
    allowed: Vec<String>,
    depth: Depth,
}

pub struct Screen<'a> {
    pub repository: &'a Repository,
    pub depth: Depth,
    pub exempt_paths: ExemptPaths<'a>,
}

impl Screen<'_> {
    /// `clear` are tips that are known to be clear, beside those that are stored.
    pub fn run(&self, owners_tips: Tips, clear: Tips) -> Result<Screened> {
        let served = Served::load(self.repository)?;
        let mut known = served.clear_with_history.clone();
        if self.depth == Depth::Tip {
            known.extend(served.clear_from_tip.clone());
        }
        known.extend(clear);
        if self.depth == Depth::Tip {
            // Such a tip says nothing of the commits before it, at which another branch may be.
            known.retain(|branch, _| owners_tips.contains_key(branch));
        }
        let known: HashSet<Id> = known.into_values().collect();
        let new: BTreeSet<Id> =
            owners_tips.values().copied().filter(|tip| !known.contains(tip)).collect();

        let mut screened = Screened {
            tips: owners_tips.clone(),
            owners_tips,
            paused: Paused::default(),
            allowed: Vec::new(),
            depth: self.depth,
        };
        if new.is_empty() {
            return Ok(screened);
        }
        let objects = self.repository.objects();
        let (found, new_commits) = self.search(&objects, &new, known)?;
        if !found.is_empty() {
            self.sort_out(found, served.allowed_secrets, &mut screened)?;
        }
        if !screened.paused.secrets.is_empty() {
            screened.hold_back(&new, new_commits.as_deref());
        }
        Ok(screened)
    }

    /// Returns what it found, and the commits that lead from `known` to `new` if those are all that it had to search.
    fn search(
        &self,
        objects: &Objects,
        new: &BTreeSet<Id>,
        known: HashSet<Id>,
    ) -> Result<(Vec<UnsharedSecret>, Option<Vec<Node>>)> {
        let mut search = SecretSearch::new(objects);
        let mut kept = Vec::new();
        for tip in known {
            if objects.has_commit(tip)? {
                kept.push(tip);
            }
        }
        let Some(&last_clear) = kept.first() else {
            self.add_first_share(objects, new, &mut search)?;
            return Ok((search.finish()?, None));
        };

        let commits = objects.commits(new.iter().copied(), kept.iter().copied())?;
        for node in &commits {
            search.add_commit(node)?;
        }
        for &tip in new {
            // A branch without its history may have been set back to files that were never searched.
            if self.depth == Depth::Tip && !objects.contains(tip, last_clear)? {
                search.add_files(tip, Some(last_clear))?;
                return Ok((search.finish()?, None));
            }
        }
        Ok((search.finish()?, Some(commits)))
    }

    fn add_first_share(
        &self,
        objects: &Objects,
        tips: &BTreeSet<Id>,
        search: &mut SecretSearch,
    ) -> Result<()> {
        // Branches have most of their files in common, so each adds only how it differs from the one before.
        let mut before = None;
        for &tip in tips {
            search.add_files(tip, before.replace(tip))?;
        }
        if self.depth == Depth::History {
            let tips = Vec::from_iter(tips.iter().copied());
            for node in objects.newest_commits(&tips, MAX_FIRST_COMMITS + tips.len())? {
                search.add_commit_and_what_it_replaces(&node)?;
            }
        }
        Ok(())
    }

    /// Parts the secrets that the owner lets agents have from those that must wait.
    fn sort_out(
        &self,
        found: Vec<UnsharedSecret>,
        mut allowed: BTreeSet<String>,
        screened: &mut Screened,
    ) -> Result<()> {
        let permission = self.permission(&allowed);
        for secret in found {
            if permission.covers(&secret)? {
                screened.allowed.extend(secret.digests);
            } else {
                screened.paused.secrets.push(secret);
            }
        }
        // The same secret may also be in another commit, as after a squash of an agent's accepted work.
        allowed.extend(screened.allowed.iter().cloned());
        let is_new = |digest: &String| !allowed.contains(digest);
        screened.paused.secrets.retain(|secret| secret.digests.iter().any(is_new));
        Ok(())
    }

    fn permission<'a>(&'a self, allowed: &'a BTreeSet<String>) -> Permission<'a> {
        Permission { repository: self.repository, exempt_paths: (self.exempt_paths)(), allowed }
    }

    /// Whether the owner has allowed none of the secrets that were waiting then.
    pub fn still_holds(&self, screened: &Screened) -> Result<bool> {
        if screened.paused.is_empty() {
            return Ok(true);
        }
        let allowed = Served::load(self.repository)?.allowed_secrets;
        let permission = self.permission(&allowed);
        for secret in &screened.paused.secrets {
            if permission.covers(secret)? {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

impl Screened {
    /// Takes each of the `new` tips back to its last commit with no waiting secret in its history. Without the
    /// `new_commits`, parents first, no commit is known to be clear.
    fn hold_back(&mut self, new: &BTreeSet<Id>, new_commits: Option<&[Node]>) {
        let mut stand_ins: HashMap<Id, Option<Id>> = HashMap::new();
        match new_commits {
            None => stand_ins.extend(new.iter().map(|tip| (*tip, None))),
            Some(commits) => {
                let with_secret: HashSet<Id> =
                    self.paused.secrets.iter().map(|secret| secret.commit).collect();
                for Node { id, parents, .. } in commits {
                    if with_secret.contains(id)
                        || parents.iter().any(|id| stand_ins.contains_key(id))
                    {
                        let stand_in =
                            |parent: &Id| *stand_ins.get(parent).unwrap_or(&Some(*parent));
                        stand_ins.insert(*id, parents.first().and_then(stand_in));
                    }
                }
            }
        }
        for (branch, tip) in &self.owners_tips {
            let Some(&stays_at) = stand_ins.get(tip) else { continue };
            match stays_at {
                Some(commit) => self.tips.insert(branch.clone(), commit),
                None => self.tips.remove(branch),
            };
            self.paused.branches.push(PausedBranch { branch: branch.clone(), stays_at });
        }
    }

    pub fn note_in(&self, served: &mut Served) {
        let clear = match self.depth {
            Depth::History => &mut served.clear_with_history,
            Depth::Tip => &mut served.clear_from_tip,
        };
        clear.extend(self.tips.clone());
        served.allowed_secrets.extend(self.allowed.iter().cloned());
    }
}

/// Fails if any of the tips would be paused. What is found clear is stored, so that it isn't searched again.
pub fn check_for_secrets(
    repository: &Repository,
    tips: Tips,
    depth: Depth,
    exempt: &PathPatterns,
) -> Result<()> {
    let screen = Screen { repository, depth, exempt_paths: &|| exempt.clone() };
    let screened = screen.run(tips, Tips::new())?;
    let before = Served::load(repository)?;
    let mut served = before.clone();
    screened.note_in(&mut served);
    if served != before {
        repository.create_state_folder()?;
        let database = repository.database();
        database.write_unsynced(|| served.store_changes(&before, database))?;
    }
    if screened.paused.is_empty() { Ok(()) } else { Err(Error::Secrets(screened.paused)) }
}

/// Lets agents have these secrets from now on, wherever they are.
pub fn allow_secrets(repository: &Repository, paused: &Paused) -> Result<()> {
    let digests = paused.secrets.iter().flat_map(|secret| secret.digests.iter().cloned());
    let allowed = Served { allowed_secrets: digests.collect(), ..Served::default() };
    repository.create_state_folder()?;
    let database = repository.database();
    database.write(|| allowed.store_changes(&Served::default(), database))
}
