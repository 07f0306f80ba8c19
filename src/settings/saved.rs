//! The user's list of saved repositories, in `~/.config/postern/repositories.toml`.
//!
//! It has only their names and paths, and where `share --all` listens. All else stays in each repository's own settings.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use postern_relay::{Lease, Owner, Repository, slug};
use postern_text::{list, nearest, quote};
use serde::Deserialize;
use serde_json::json;

use super::diagnosis::Format;
use super::file::SettingsFile;
use super::user::folder;
use crate::endpoint::Endpoint;
use crate::error::{Context, Error, Result};
use crate::{environment, text};

const FORMAT: Format = Format { tables: &[&[], &["share"]], manual: "docs/saving.md" };

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct List {
    #[serde(rename = "version")]
    _version: Option<u32>,
    share: Endpoint,
    repositories: BTreeMap<Name, PathBuf>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "String")]
struct Name(String);

impl TryFrom<String> for Name {
    type Error = String;

    fn try_from(typed: String) -> std::result::Result<Self, String> {
        match slug(&typed) {
            plain if plain == typed => Ok(Self(plain)),
            plain => Err(format!("a name goes in a URL, so write it as `{plain}`")),
        }
    }
}

/// One repository on the list.
#[derive(Clone, PartialEq)]
pub struct Saved {
    /// Git is at `/NAME.git`.
    pub name: String,
    pub path: PathBuf,
}

impl Saved {
    /// It never waits for a landing that is under way.
    pub fn open(&self) -> Result<Repository> {
        let (path, forget) =
            (self.path.display(), format!("`postern share --forget {}`", quote(&self.name)));
        let gone = || {
            Error::failed(format!("there is no repository at {path}")).hint(format!(
                "if it has moved, run {forget}, and then `postern share --save` in its new place"
            ))
        };
        // Without its own `.git`, the folder would be taken for part of any repository above it.
        let root = dunce::canonicalize(&self.path).ok().filter(|it| it.join(".git").exists());
        let root = root.filter(|_| self.path.is_absolute()).ok_or_else(gone)?;
        let repository = Repository::open(&root).map_err(|error| {
            Error::from(error).hint(format!("mend it, or take it off the list with {forget}"))
        })?;
        // If this fails, so does the next landing, which says why.
        let _ = Owner::of(&repository).recover_unless_busy();
        Some(repository)
            .filter(|it| dunce::canonicalize(it.root()).is_ok_and(|it| it == root))
            .ok_or_else(gone)
    }
}

impl List {
    pub fn path() -> Result<PathBuf> {
        Ok(folder()?.join("repositories.toml"))
    }

    pub fn load() -> Result<Self> {
        SettingsFile::read(Self::path()?, &FORMAT)?.parse()
    }

    pub fn repositories(&self) -> Vec<Saved> {
        let saved = |(Name(name), path): (&Name, &PathBuf)| {
            let in_home = path.strip_prefix("~").ok().zip(environment::home().ok());
            let path = in_home.map_or_else(|| path.clone(), |(rest, home)| home.join(rest));
            Saved { name: name.clone(), path }
        };
        self.repositories.iter().map(saved).collect()
    }

    /// As [`Self::repositories`], for a command that has nothing to do without one.
    pub fn at_least_one(&self) -> Result<Vec<Saved>> {
        Some(self.repositories()).filter(|all| !all.is_empty()).ok_or_else(|| {
            Error::usage("no repository has been saved")
                .hint("run `postern share --save` once in each that you want to share")
        })
    }

    pub fn endpoint(&self) -> Result<Endpoint> {
        Ok(self.share.clone().relative_to(&folder()?))
    }

    /// The entry for this repository, even if that is for another of its worktrees.
    fn entry_for(&self, repository: &Repository) -> Option<Saved> {
        let worktrees = repository.worktree_roots();
        let is_it =
            |it: &Saved| dunce::canonicalize(&it.path).is_ok_and(|path| worktrees.contains(&path));
        self.repositories().into_iter().find(is_it)
    }

    /// A name that is taken gets its parent folder's in front, and then a number.
    fn free_name(&self, repository: &Repository) -> String {
        let is_taken =
            |name: &str| self.repositories.keys().any(|it| it.0.eq_ignore_ascii_case(name));
        let (mut name, parent) =
            (repository.slug(), repository.root().parent().and_then(Path::file_name));
        if let Some(parent) = parent.filter(|_| is_taken(&name)) {
            name = slug(&format!("{}-{name}", parent.display()));
        }
        let (stem, mut number) = (name.clone(), 1);
        while is_taken(&name) {
            number += 1;
            name = format!("{stem}-{number}");
        }
        name
    }
}

/// The name in a repository's address. It is the same whether the repository is shared alone or with the others.
pub fn name_of(repository: &Repository) -> String {
    let entry = List::load().ok().and_then(|list| list.entry_for(repository));
    entry.map_or_else(|| repository.slug(), |it| it.name)
}

pub fn is_saved(repository: &Repository) -> bool {
    List::load().is_ok_and(|list| list.entry_for(repository).is_some())
}

/// The name that [`add`] would give.
pub fn name_for(repository: &Repository) -> Result<String> {
    let list = List::load()?;
    Ok(list.entry_for(repository).map_or_else(|| list.free_name(repository), |it| it.name))
}

/// Returns its name. The list is written even if it is there already, which has `share --all` look at its settings.
pub fn add(repository: &Repository) -> Result<String> {
    change(|list, file| {
        if let Some(entry) = list.entry_for(repository) {
            return Ok(entry.name);
        }
        let name = list.free_name(repository);
        file.set("repositories", &json!({&name: text::of_path(repository.root())?}))?;
        Ok(name)
    })
}

pub fn save_endpoint(flags: &Endpoint) -> Result<()> {
    change(|_, file| file.set("share", &flags.as_settings()?))
}

pub fn remove_named(name: &str) -> Result<Saved> {
    remove(|saved| {
        let all = saved.repositories();
        let names = || all.iter().map(|it| it.name.as_str());
        all.iter().find(|it| it.name == name).cloned().ok_or_else(|| {
            let hint = match nearest(name, names()) {
                Some(known) => format!("did you mean {known}?"),
                None if all.is_empty() => "none has been saved".to_owned(),
                None => format!("the list has {}", list(names())),
            };
            Error::failed(format!("no saved repository is named {name:.80}")).hint(hint)
        })
    })
}

pub fn remove_repository(repository: &Repository) -> Result<Saved> {
    remove(|list| {
        list.entry_for(repository).ok_or_else(|| {
            Error::failed(format!("{} is not on the list", repository.root().display()))
                .hint("`postern status --all` shows those that are; give one's name to --forget")
        })
    })
}

fn remove(choose: impl FnOnce(&List) -> Result<Saved>) -> Result<Saved> {
    change(|list, file| {
        let entry = choose(list)?;
        file.remove("repositories", &entry.name).map(|()| entry)
    })
}

/// `share --all` holds this while it runs. It can do without, as where the folder is read-only.
pub fn mark_as_served() -> Option<Lease> {
    Lease::take(&folder().ok()?).ok()
}

pub fn is_being_served() -> bool {
    folder().is_ok_and(|folder| Lease::is_taken(&folder))
}

/// Under a lock, so that no other command's change is lost.
fn change<T>(edit: impl FnOnce(&List, &mut SettingsFile) -> Result<T>) -> Result<T> {
    let folder = folder()?;
    let lock = fs::create_dir_all(&folder).and_then(|()| File::create(folder.join("lock")));
    let _lock = lock
        .and_then(|it| it.lock().map(|()| it))
        .context(format!("cannot write in {}", folder.display()))?;
    let mut file = SettingsFile::read(List::path()?, &FORMAT)?;
    let answer = edit(&file.parse()?, &mut file)?;
    file.write::<List>().map(|()| answer)
}
