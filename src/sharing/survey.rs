//! What is done before agents are let in: filling the mirror, and warning of what they will and won't get.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use postern_relay::{Agent, Relay, Survey};
use postern_text::{count, escape, some_of};

use crate::error::{Context, Error, Result};
use crate::{secrets, terminal};

const MOST_NAMED: usize = 10;

/// For all that `agent` may read. It stops at a likely secret that agents have never had, unless the owner allows it.
pub fn run(relay: &Relay, agent: &Agent) -> Result<()> {
    secrets::asking_if_needed(relay.repository(), || relay.check_for_secrets(agent))?;
    prepare(relay, agent).map(|survey| warn_of(&survey))
}

/// Fills the mirror and looks over the shared tips, with a progress bar on a terminal.
fn prepare(relay: &Relay, agent: &Agent) -> Result<Survey> {
    let style = ProgressStyle::with_template("{spinner} {msg} {bar:30} {pos}/{len}")
        .context("cannot draw progress")?;
    let bar = ProgressBar::new_spinner()
        .with_message("Filling the mirror")
        .with_finish(indicatif::ProgressFinish::AndClear);
    bar.enable_steady_tick(Duration::from_millis(100));
    let shown = bar.clone();
    relay.fill(
        agent,
        Arc::new(move |phase, done, total| {
            shown.set_style(style.clone());
            shown.set_message(format!("Filling the mirror: {}", phase.to_lowercase()));
            shown.set_length(total);
            shown.set_position(done);
        }),
    )?;
    bar.set_style(ProgressStyle::default_spinner());
    bar.set_message("Looking over the files");
    Ok(relay.survey(agent)?)
}

fn warn_of(
    Survey { secrets, env_files, lfs_pointers, is_lfs_served, lfs_withheld, submodules }: &Survey,
) {
    if !secrets.is_empty() {
        let places: String = secrets
            .iter()
            .take(MOST_NAMED)
            .map(|(path, what)| format!("\n  {}: {what}", escape(path)))
            .collect();
        terminal::warn(format_args!(
            "agents will be able to read likely secrets in {}{places}",
            count(secrets.len(), "file")
        ));
    }
    if !env_files.is_empty() {
        terminal::warn(format_args!(
            "agents will be able to read {} that may hold passwords: {}",
            count(env_files.len(), "environment file"),
            escape(&some_of(env_files))
        ));
    }
    let cure = match is_lfs_served {
        true => "this machine doesn't have that content; `git lfs fetch --all` gets it",
        false => "`lfs` is turned off under [share] in the settings",
    };
    warn_of_lack(lfs_pointers, "LFS file", "a pointer", cure);
    let cure = "an agent named that content without having it; to share it, take its hash out of postern/lfs/withheld.json in the Git directory";
    warn_of_lack(lfs_withheld, "LFS file", "a pointer", cure);
    let cure = "agents should clone without --recurse-submodules, which fails for a relative or a private URL.\n\
        If they need one, share its repository too, and have them run `git config submodule.NAME.url URL`\n\
        with its name in .gitmodules and that share's URL and token, and then `git submodule update`";
    warn_of_lack(submodules, "submodule", "an empty folder", cure);
}

fn warn_of_lack(paths: &BTreeSet<String>, noun: &str, instead: &str, cure: &str) {
    if !paths.is_empty() {
        let paths = format!("{}: {}", count(paths.len(), noun), escape(&some_of(paths)));
        let message = format!("agents will get {instead}, not the content, of {paths}");
        terminal::report_as_warning(&Error::failed(message).hint(cure));
    }
}
