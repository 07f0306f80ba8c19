//! Finding a repository, and reading its configuration.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;

use bstr::ByteSlice;

use super::Git;
use super::process::{Inherits, Process};
use crate::error::{Error, Result};
use crate::location::Location;

/// The places that the configuration names, as the program that uses each would read it.
#[derive(Default, PartialEq)]
pub struct ConfiguredPaths {
    pub hooks: Option<PathBuf>,
    /// The shell commands of the hooks that the configuration itself defines.
    pub hook_commands: Vec<String>,
    /// Other files of configuration.
    pub includes: Vec<PathBuf>,
    pub lfs_storage: Option<PathBuf>,
}

pub struct ReadingPaths {
    git: Git,
    listing: Process,
}

impl ReadingPaths {
    pub fn wait(self) -> Result<ConfiguredPaths> {
        let mut paths = ConfiguredPaths::default();
        for (key, value) in matches(self.listing)? {
            match key.as_str() {
                "core.hookspath" => paths.hooks = Some(self.git.expand_path(&value)?),
                // git-lfs takes it as it is written, even with a `~`.
                "lfs.storage" => paths.lfs_storage = Some(value.into()),
                _ if key.starts_with("hook.") => paths.hook_commands.push(value),
                _ => paths.includes.push(self.git.expand_path(&value)?),
            }
        }
        Ok(paths)
    }
}

/// Some keys of the configuration, which Git is reading.
pub struct ReadingConfig(Process);

impl ReadingConfig {
    /// Returns the value in force for each of the keys that is set.
    pub fn wait(self) -> Result<HashMap<String, String>> {
        Ok(matches(self.0)?.into_iter().collect())
    }
}

/// What makes a repository a partial clone.
pub struct PartialClone {
    /// The remote that has promised the missing objects.
    pub remote: String,
    /// The key of the configuration that says so.
    pub key: String,
}

impl Git {
    pub fn locate(&self) -> Result<Location> {
        let questions =
            ["--show-toplevel", "--git-dir", "--git-common-dir", "--show-object-format"];
        let ask = |questions: &[&str]| {
            self.command("rev-parse").arg("--path-format=absolute").args(questions).run()
        };
        let mut answers: Vec<Vec<u8>> = ask(&questions)?.split_str("\n").map(Vec::from).collect();
        answers.pop();
        if answers.len() != questions.len() {
            // A folder's name holds a newline.
            let alone = |question| {
                ask(&[question]).map(|line| line.strip_suffix(b"\n").unwrap_or(&line).to_vec())
            };
            answers = questions.into_iter().map(alone).collect::<Result<_>>()?;
        }
        let path = |index: usize| answers[index].to_path_lossy().into_owned();
        let hash = answers[3].to_str_lossy().parse().map_err(|_| Error::unexpected("rev-parse"))?;
        Ok(Location { root: path(0), git_folder: path(1), common: path(2), hash })
    }

    /// The value in force for a key.
    pub fn config(&self, key: &'static str) -> Result<Option<String>> {
        let (found, value) = self.command("config").args(["--get", key]).attempt()?.answer()?;
        Ok(found.then(|| value.trim_ascii().to_str_lossy().into_owned()))
    }

    /// Reads several keys, given in lower case, with one process. Other work can go on meanwhile.
    pub fn start_reading_config(&self, keys: &[&'static str]) -> Result<ReadingConfig> {
        let pattern = format!("^({})$", keys.join("|").replace('.', r"\."));
        Ok(ReadingConfig(self.start_matching(&pattern, &[])?))
    }

    pub fn origin_url(&self) -> Result<Option<String>> {
        let found = self.command("remote").args(["get-url", "origin"]).attempt()?;
        Ok((found.status == Some(0)).then(|| found.stdout.trim_ascii().to_str_lossy().into_owned()))
    }

    /// Other work can go on while Git reads them.
    pub fn start_reading_paths(&self) -> Result<ReadingPaths> {
        let keys = r"^(core\.hookspath|hook\..*\.command|include(if\..*)?\.path|lfs\.storage)$";
        Ok(ReadingPaths { git: self.clone(), listing: self.start_matching(keys, &[])? })
    }

    /// A path of the configuration's, whether or not it exists. Git itself reads an optional one as unset until it does.
    fn expand_path(&self, written: &str) -> Result<PathBuf> {
        let written = written.strip_prefix(":(optional)").unwrap_or(written);
        if let Some(rest) = written.strip_prefix("~/")
            && let Ok(home) = postern_system::folders::home()
        {
            return Ok(home.join(rest));
        }
        if !written.starts_with(['~', '%']) {
            return Ok(written.into());
        }
        let git = self.clone().with_setting("postern.path", written);
        Ok(git.command("config").args(["--type=path", "--get", "postern.path"]).line()?.into())
    }

    pub fn partial_clone(&self) -> Result<Option<PartialClone>> {
        let keys = r"^(remote\..*\.promisor|extensions\.partialclone)$";
        Ok(self.settings_matching(keys, &[])?.into_iter().find_map(|(key, value)| {
            let remote =
                match key.strip_prefix("remote.").and_then(|key| key.strip_suffix(".promisor")) {
                    Some(_) if value == "false" => return None,
                    Some(remote) => remote.to_owned(),
                    None => value,
                };
            Some(PartialClone { remote, key })
        }))
    }

    /// The filters that have a command.
    pub fn filter_names(&self) -> Result<BTreeSet<String>> {
        let keys = self.settings_matching(r"^filter\..*\.(clean|smudge|process)$", &[])?;
        let name = |key: &str| Some(key.split_once('.')?.1.rsplit_once('.')?.0.to_owned());
        Ok(keys.iter().filter_map(|(key, _)| name(key)).collect())
    }

    pub fn without_filters(mut self, names: &BTreeSet<String>) -> Self {
        for name in names {
            for (key, value) in
                [("clean", ""), ("smudge", ""), ("process", ""), ("required", "false")]
            {
                self = self.with_setting(format!("filter.{name}.{key}"), value);
            }
        }
        self
    }

    /// Merges every file as text, where the configuration would run a driver or a filter.
    pub fn without_merge_drivers(self) -> Result<Self> {
        let drivers = self.settings_matching(r"^merge\..*\.driver$", &[])?.into_iter();
        let git = self.with_setting("merge.renormalize", "false");
        Ok(drivers.fold(git, |git, (key, _)| git.with_setting(key, "git merge-file -q %A %O %B")))
    }

    /// Passes on the environment that filters and merge drivers may need. It is only for the owner's own acts.
    ///
    /// An LFS file whose content can't be had stays a pointer, so that it stops no merge and no recovery.
    pub fn with_owners_environment(mut self) -> Self {
        self.0.inherits = Inherits::AllButGits;
        self.with_setting("lfs.skipdownloaderrors", "true")
    }

    /// Each key that matches a regular expression, with its value. Later ones win.
    pub(super) fn settings_matching(
        &self,
        pattern: &str,
        flags: &[&str],
    ) -> Result<Vec<(String, String)>> {
        matches(self.start_matching(pattern, flags)?)
    }

    /// Lists the keys that match a regular expression. The answer may not be wanted until a pack has been received.
    pub(super) fn start_matching(&self, pattern: &str, flags: &[&str]) -> Result<Process> {
        self.command("config")
            .args(flags)
            .args(["-z", "--get-regexp", pattern])
            .long_running()
            .spawn()
    }
}

/// Each key with its value. Later ones win.
pub(super) fn matches(listing: Process) -> Result<Vec<(String, String)>> {
    let (_, listing) = listing.finish()?.answer()?;
    let pair = |record: &str| {
        let (key, value) = record.split_once('\n').unwrap_or((record, "true"));
        (key.to_owned(), value.to_owned())
    };
    Ok(String::from_utf8_lossy(&listing).split_terminator('\0').map(pair).collect())
}
