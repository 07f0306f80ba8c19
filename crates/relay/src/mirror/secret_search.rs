//! Searching the owner's commits for keys and tokens that agents have never been served.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::num::NonZero;

use bstr::{BString, ByteSlice};
use postern_git::{Change, Entry, Id, Node, Objects};

use crate::error::Result;
use crate::fold::fold;
use crate::policy::{PathPatterns, content, secrets};
use crate::repository::Repository;
use crate::secret::UnsharedSecret;
use crate::state;
use crate::submission::State;

/// Fewer files than this are read sooner than a thread is started.
const MIN_FILES_FOR_A_THREAD: usize = 200;

/// Reads `exempt_paths` from the settings as they are now. It is asked only once a secret has been found.
pub type ExemptPaths<'a> = &'a dyn Fn() -> PathPatterns;

/// What the owner has said may be shared.
pub struct Permission<'a> {
    pub repository: &'a Repository,
    pub exempt_paths: PathPatterns,
    pub allowed: &'a BTreeSet<String>,
}

impl Permission<'_> {
    /// An agent's own commit has been through the policy, and so has been accepted if it needed to be.
    pub fn covers(&self, secret: &UnsharedSecret) -> Result<bool> {
        let is_exempt = |path: &String| self.exempt_paths.matches(&fold(path));
        if secret.path.as_ref().is_some_and(is_exempt)
            || secret.digests.iter().all(|digest| self.allowed.contains(digest))
        {
            return Ok(true);
        }
        let journal = self.repository.journal.read()?;
        Ok(journal.naming([secret.commit]).any(|submission| {
            matches!(submission.state, State::Landed | State::Undone)
                && submission.commits.contains(&secret.commit)
        }))
    }
}

/// One version of a file, with a commit that has it.
struct File {
    commit: Id,
    path: BString,
    /// A commit that is searched too, or has been, and whose secrets are therefore not new here.
    earlier: Option<Id>,
}

/// Gathers the files and messages to search.
pub struct SecretSearch<'a> {
    objects: &'a Objects,
    /// By blob. Each is read once, however many commits have it.
    files: HashMap<Id, Vec<File>>,
    found: Vec<UnsharedSecret>,
}

impl<'a> SecretSearch<'a> {
    pub fn new(objects: &'a Objects) -> Self {
        Self { objects, files: HashMap::new(), found: Vec::new() }
    }

    /// Adds the files of `commit` that differ from those of `searched`, or all of them.
    pub fn add_files(&mut self, commit: Id, searched: Option<Id>) -> Result<()> {
        for Change { path, new, .. } in self.changes(searched, commit)? {
            self.add_file(new, File { commit, path, earlier: searched });
        }
        Ok(())
    }

    /// Adds a commit's message, and the files that it changes.
    pub fn add_commit(&mut self, node: &Node) -> Result<()> {
        let message = self.objects.commit(node.id)?.message;
        self.found.extend(unshared_in(&message, &HashSet::new(), node.id, None));
        self.add_files(node.id, node.parents.first().copied())
    }

    /// As [`Self::add_commit`] where its parents aren't known to be clear: what it deletes is in the history too.
    pub fn add_commit_and_what_it_replaces(&mut self, node: &Node) -> Result<()> {
        self.add_commit(node)?;
        let Some(&parent) = node.parents.first() else { return Ok(()) };
        for Change { path, old, .. } in self.changes(Some(parent), node.id)? {
            self.add_file(old, File { commit: parent, path, earlier: None });
        }
        Ok(())
    }

    fn add_file(&mut self, entry: Option<Entry>, file: File) {
        if let Some(entry) = entry.filter(|entry| entry.is_file()) {
            self.files.entry(entry.id).or_default().push(file);
        }
    }

    fn changes(&self, old: Option<Id>, new: Id) -> Result<Vec<Change>> {
        let empty = Id::empty_tree(self.objects.hash());
        let old = old.map_or(Ok(empty), |commit| self.objects.tree_of(commit))?;
        Ok(self.objects.differ().changes(old, self.objects.tree_of(new)?)?)
    }

    /// Reads all that was added. The secrets come in the order of their paths.
    pub fn finish(mut self) -> Result<Vec<UnsharedSecret>> {
        let blobs: Vec<Id> = self.files.keys().copied().collect();
        for blob in with_any_secret(self.objects, &blobs)? {
            let text = content::start_of_blob(self.objects, blob)?;
            for file in &self.files[&blob] {
                let served = self.served_before(file)?;
                let path = secrets::redact(&file.path.to_str_lossy());
                self.found.extend(unshared_in(&text, &served, file.commit, Some(path)));
            }
        }
        self.found.sort_by(|one, other| (&one.path, one.commit).cmp(&(&other.path, other.commit)));
        self.found.dedup();
        Ok(self.found)
    }

    /// The secrets that a file has only kept, or has taken over from a merged parent or a file that was moved.
    fn served_before(&self, file: &File) -> Result<HashSet<Vec<u8>>> {
        let Some(earlier) = file.earlier else { return Ok(HashSet::new()) };
        let mut entries = Vec::new();
        for change in self.changes(Some(earlier), file.commit)? {
            if change.path == file.path || change.new.is_none() {
                entries.extend(change.old);
            }
        }
        let parents = self.objects.commit(file.commit)?.parents;
        if parents.first() == Some(&earlier) {
            for &merged in &parents[1..] {
                entries.extend(self.objects.leaf(self.objects.tree_of(merged)?, &file.path)?);
            }
        }
        content::secrets_in(self.objects, entries.into_iter())
    }
}

fn unshared_in(
    text: &[u8],
    served: &HashSet<Vec<u8>>,
    commit: Id,
    path: Option<String>,
) -> Option<UnsharedSecret> {
    let mut unshared =
        secrets::find(text).filter(|secret| !served.contains(secret.text)).peekable();
    let description = unshared.peek()?.describe();
    let digests = unshared.map(|secret| state::digest([secret.text])).collect();
    Some(UnsharedSecret { commit, path, description, digests })
}

/// Inflating is most of the work, so a long list is shared out among the machine's cores.
fn with_any_secret(objects: &Objects, blobs: &[Id]) -> Result<Vec<Id>> {
    let cores = std::thread::available_parallelism().map_or(1, NonZero::get);
    let mut parts = blobs.chunks(blobs.len().div_ceil(cores).max(MIN_FILES_FOR_A_THREAD));
    let own_part = parts.next().unwrap_or_default();
    let store = objects.store();
    std::thread::scope(|scope| {
        let threads: Vec<_> = parts
            .map(|part| scope.spawn(|| search_each(&Objects::new(store.clone()), part)))
            .collect();
        let mut found = search_each(objects, own_part)?;
        for thread in threads {
            found.extend(thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?);
        }
        Ok(found)
    })
}

fn search_each(objects: &Objects, blobs: &[Id]) -> Result<Vec<Id>> {
    let mut found = Vec::new();
    for &blob in blobs {
        if secrets::find(&content::start_of_blob(objects, blob)?).next().is_some() {
            found.push(blob);
        }
    }
    Ok(found)
}
