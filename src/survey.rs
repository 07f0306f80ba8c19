//! What is shown before agents are let in: the mirror filling, and warnings of what they will and won't get.

use std::collections::BTreeSet;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use postern_app::MirrorProgress;
use postern_app::error::Error;
use postern_relay::Survey;
use postern_text::{count, escape, some_of};

const MAX_SECRETS_NAMED: usize = 10;

/// A progress bar, which shows only on a terminal.
#[derive(Default)]
pub struct MirrorBar(Mutex<Option<ProgressBar>>);

impl MirrorBar {
    pub fn show(&self, progress: MirrorProgress) {
        let mut current = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        match (progress, &*current) {
            (MirrorProgress::Started, _) => {
                let bar = ProgressBar::new_spinner()
                    .with_message("Filling the mirror")
                    .with_finish(ProgressFinish::AndClear);
                bar.enable_steady_tick(Duration::from_millis(100));
                *current = Some(bar);
            }
            (MirrorProgress::Filling { phase, done, total }, Some(bar)) => {
                if let Ok(style) =
                    ProgressStyle::with_template("{spinner} {msg} {bar:30} {pos}/{len}")
                {
                    bar.set_style(style);
                }
                bar.set_message(format!("Filling the mirror: {}", phase.to_lowercase()));
                bar.set_length(total);
                bar.set_position(done);
            }
            (MirrorProgress::Surveying, Some(bar)) => {
                bar.set_style(ProgressStyle::default_spinner());
                bar.set_message("Looking over the files");
            }
            (MirrorProgress::Ended, _) | (_, None) => *current = None,
        }
    }
}

pub fn warnings(survey: &Survey) -> Vec<Error> {
    let mut warnings = Vec::new();
    if !survey.secrets.is_empty() {
        let files = count(survey.secrets.len(), "file");
        let mut message = format!("agents will be able to read likely secrets in {files}");
        for (path, description) in survey.secrets.iter().take(MAX_SECRETS_NAMED) {
            message += &format!("\n{}: {description}", escape(path));
        }
        warnings.push(Error::failed(message));
    }
    if !survey.env_files.is_empty() {
        warnings.push(Error::failed(format!(
            "agents will be able to read {} that may hold passwords: {}",
            count(survey.env_files.len(), "environment file"),
            escape(&some_of(&survey.env_files))
        )));
    }
    if !survey.lfs_pointers.is_empty() {
        let cure = if survey.is_lfs_served {
            "this machine doesn't have that content; `git lfs fetch --all` gets it"
        } else {
            "`lfs` is turned off under [share] in the settings"
        };
        warnings.push(lacking(&survey.lfs_pointers, "LFS file", "a pointer").hint(cure));
    }
    if !survey.lfs_withheld.is_empty() {
        let cure = "an agent named that content without having it; to share it, take its hash out of postern/lfs/withheld.json in the Git directory";
        warnings.push(lacking(&survey.lfs_withheld, "LFS file", "a pointer").hint(cure));
    }
    if !survey.submodules.is_empty() {
        let cure = "agents should clone without --recurse-submodules, which fails for a relative or a private URL.\n\
            If they need one, share its repository too, and have them run `git config submodule.NAME.url URL`\n\
            with its name in .gitmodules and that share's URL and token, and then `git submodule update`";
        warnings.push(lacking(&survey.submodules, "submodule", "an empty folder").hint(cure));
    }
    warnings
}

fn lacking(paths: &BTreeSet<String>, noun: &str, instead: &str) -> Error {
    Error::failed(format!(
        "agents will get {instead}, not the content, of {}: {}",
        count(paths.len(), noun),
        escape(&some_of(paths))
    ))
}
