//! The user's list of saved repositories, in `~/.config/postern/repositories.toml`.
//!
//! It has only their names and paths, and where `share --all` listens. All else stays in each repository's own settings.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use postern_relay::{Lease, Repository, slug};
use postern_system::folders;
use postern_system::text_file::path_as_text;
use postern_text::{list, nearest, quote};
use serde::Deserialize;
use serde_json::json;

use super::diagnosis::Format;
use super::file::SettingsFile;
use super::user::folder;
use crate::endpoint::Endpoint;
use crate::error::{Context, Error, Result};

const FORMAT: Format =
    Format { tables: &[&[], &["share"]], repeated_tables: &[], manual: "docs/connecting.md" };

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SavedList {
    #[serde(rename = "version")]
    _version: Option<u32>,
    share: Endpoint,
    repositories: BTreeMap<UrlName, PathBuf>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "String")]
struct UrlName(String);

impl TryFrom<String> for UrlName {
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
pub struct SavedRepository {
    /// Git is at `/NAME.git`.
    pub name: String,
    pub path: PathBuf,
}

impl SavedRepository {
    pub(crate) fn open(&self) -> Result<Repository> {
        let forget = format!("`postern share --forget {}`", quote(&self.name));
        let gone = Error::failed(format!("there is no repository at {}", self.path.display()))
            .hint(format!(
                "if it has moved, run {forget}, and then `postern share --save` in its new place"
            ));
        let Ok(root) = dunce::canonicalize(&self.path) else {
            return Err(gone);
        };
        // Without its own `.git`, the folder would be taken for part of any repository above it.
        if !self.path.is_absolute() || !root.join(".git").exists() {
            return Err(gone);
        }
        let repository = Repository::open(&root).map_err(|error| {
            Error::from(error).hint(format!("mend it, or take it off the list with {forget}"))
        })?;
        if dunce::canonicalize(repository.root()).ok() != Some(root) {
            return Err(gone);
        }
        Ok(repository)
    }
}

impl SavedList {
    pub fn path() -> Result<PathBuf> {
        Ok(folder()?.join("repositories.toml"))
    }

    pub fn load() -> Result<Self> {
        SettingsFile::read(Self::path()?, &FORMAT)?.parse()
    }

    pub fn repositories(&self) -> Vec<SavedRepository> {
        let mut repositories = Vec::new();
        for (UrlName(name), written) in &self.repositories {
            let path = match (written.strip_prefix("~"), folders::home()) {
                (Ok(under_home), Ok(home)) => home.join(under_home),
                _ => written.clone(),
            };
            repositories.push(SavedRepository { name: name.clone(), path });
        }
        repositories
    }

    /// As [`Self::repositories`], for a command that has nothing to do without one.
    pub fn at_least_one(&self) -> Result<Vec<SavedRepository>> {
        if self.repositories.is_empty() {
            return Err(Error::usage("no repository has been saved")
                .hint("run `postern share --save` once in each that you want to share"));
        }
        Ok(self.repositories())
    }

    pub fn endpoint(&self) -> Result<Endpoint> {
        Ok(self.share.clone().relative_to(&folder()?))
    }

    /// The entry for this repository, even if that is for another of its worktrees.
    fn entry_for(&self, repository: &Repository) -> Option<SavedRepository> {
        let worktrees = repository.worktree_roots();
        self.repositories().into_iter().find(|saved| {
            dunce::canonicalize(&saved.path).is_ok_and(|path| worktrees.contains(&path))
        })
    }

    /// A name that is taken gets its parent folder's in front, and then a number.
    fn free_name(&self, repository: &Repository) -> String {
        let is_taken = |name: &str| {
            self.repositories.keys().any(|UrlName(taken)| taken.eq_ignore_ascii_case(name))
        };
        let mut name = repository.slug();
        if is_taken(&name)
            && let Some(parent) = repository.root().parent().and_then(Path::file_name)
        {
            name = slug(&format!("{}-{name}", parent.display()));
        }
        let stem = name.clone();
        let mut number = 1;
        while is_taken(&name) {
            number += 1;
            name = format!("{stem}-{number}");
        }
        name
    }
}

/// The name in a repository's address. It is the same whether the repository is shared alone or with the others.
pub fn name_of(repository: &Repository) -> String {
    let entry = SavedList::load().ok().and_then(|list| list.entry_for(repository));
    entry.map_or_else(|| repository.slug(), |saved| saved.name)
}

pub fn is_saved(repository: &Repository) -> bool {
    SavedList::load().is_ok_and(|list| list.entry_for(repository).is_some())
}

pub fn has_any() -> Result<bool> {
    Ok(!SavedList::load()?.repositories.is_empty())
}

/// The name that [`add`] would give.
pub fn name_for(repository: &Repository) -> Result<String> {
    let list = SavedList::load()?;
    Ok(list.entry_for(repository).map_or_else(|| list.free_name(repository), |saved| saved.name))
}

/// Returns its name. The list is written even if it is there already, which has `share --all` look at its settings.
pub fn add(repository: &Repository) -> Result<String> {
    change(|list, file| {
        if let Some(entry) = list.entry_for(repository) {
            return Ok(entry.name);
        }
        let name = list.free_name(repository);
        file.set("repositories", &json!({&name: path_as_text(repository.root())?}))?;
        Ok(name)
    })
}

pub fn save_endpoint(flags: &Endpoint) -> Result<()> {
    change(|_, file| file.set("share", &flags.as_settings()?))
}

pub fn remove_named(name: &str) -> Result<SavedRepository> {
    remove(|saved_list| {
        let all = saved_list.repositories();
        let names = || all.iter().map(|saved| saved.name.as_str());
        all.iter().find(|saved| saved.name == name).cloned().ok_or_else(|| {
            let hint = match nearest(name, names()) {
                Some(known) => format!("did you mean {known}?"),
                None if all.is_empty() => "none has been saved".to_owned(),
                None => format!("the list has {}", list(names())),
            };
            Error::failed(format!("no saved repository is named {name:.80}")).hint(hint)
        })
    })
}

pub fn remove_repository(repository: &Repository) -> Result<SavedRepository> {
    remove(|list| {
        list.entry_for(repository).ok_or_else(|| {
            Error::failed(format!("{} is not on the list", repository.root().display()))
                .hint("`postern status --all` shows those that are; give one's name to --forget")
        })
    })
}

fn remove(choose: impl FnOnce(&SavedList) -> Result<SavedRepository>) -> Result<SavedRepository> {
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
fn change<T>(edit: impl FnOnce(&SavedList, &mut SettingsFile) -> Result<T>) -> Result<T> {
    let folder = folder()?;
    let _lock = lock(&folder).context(format!("cannot write in {}", folder.display()))?;
    let mut file = SettingsFile::read(SavedList::path()?, &FORMAT)?;
    let answer = edit(&file.parse()?, &mut file)?;
    file.write::<SavedList>()?;
    Ok(answer)
}

fn lock(folder: &Path) -> std::io::Result<File> {
    fs::create_dir_all(folder)?;
    let file = File::create(folder.join("lock"))?;
    file.lock()?;
    Ok(file)
}
