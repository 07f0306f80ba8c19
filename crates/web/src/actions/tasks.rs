//! A task's life: making it, checking it, merging or closing it, and clearing it away.

use std::sync::Arc;

use minijinja::context;
use minijinja::value::Serde;
use postern_git::{Branch, Id};
use postern_relay::{Code, Consent};
use postern_tasks::{MergeMethod, MergeRequest, NewTask, Tasks};
use serde::Deserialize;

use super::Done;
use crate::checks::Recorder;
use crate::failure::Result;
use crate::site::Site;
use crate::views;

#[derive(Deserialize)]
pub struct New {
    name: String,
    title: String,
    body: String,
    base: Option<Branch>,
}

pub fn add(site: &Arc<Site>, New { name, title, body, base }: New) -> Result<Done> {
    let new = NewTask { name: name.trim().to_owned(), title, body, issue: None, base };
    let (task, token) = site.tasks()?.add(new)?;
    let invitation = Serde(site.host.invitation(&site.repository, &task, &token)?);
    site.render("invitation.html", context! { invitation, task => views::task::summary(&task) })
        .map(Done::Show)
}

#[derive(Deserialize)]
pub struct Shown {
    branch: Branch,
    shown: Id,
}

/// It runs only the commit that the page showed (invariant 11). The reply does not wait for the results.
pub fn check(site: &Arc<Site>, Shown { branch, shown }: Shown) -> Result<Done> {
    let settings = site.host.settings(&site.repository)?.tasks;
    let tasks = Tasks::open(&site.repository, settings.clone())?;
    let task = tasks.at_rest(&branch)?;
    let consent = if task.tip == Some(shown) { tasks.consent(&task)? } else { Consent::OtherTip };
    if let Some(objection) = consent.objection() {
        let message = format!("{} {objection}", task.name());
        return Err(Code::StaleHead
            .error(message, "nothing was run; read what is new first")
            .into());
    }
    if site.runs.begin(&branch, site.stopping.child_token()) {
        let site = Arc::clone(site);
        tokio::task::spawn_blocking(move || {
            let folder = site.host.checks_folder(&site.repository);
            let mut recorder = Recorder { runs: &site.runs, branch: &task.branch };
            let outcome = Tasks::open(&site.repository, settings.clone()).and_then(|tasks| {
                tasks.run_checks(&task, &settings.checks, &folder, &mut recorder)
            });
            site.runs.end(&task.branch, outcome.map(drop).map_err(Into::into));
        });
    }
    Ok(Done::go("task", &branch, "#checks"))
}

#[derive(Deserialize)]
pub struct Named {
    branch: Branch,
    #[serde(default)]
    reason: String,
}

pub fn stop_checks(site: &Arc<Site>, Named { branch, .. }: Named) -> Result<Done> {
    site.runs.stop(&branch);
    Ok(Done::Update)
}

#[derive(Deserialize)]
pub struct Merge {
    branch: Branch,
    shown: Id,
    method: MergeMethod,
    #[serde(default)]
    merge_message: String,
    #[serde(default)]
    squash_message: String,
    #[serde(default)]
    ignores_checks: bool,
}

pub fn merge(site: &Arc<Site>, it: Merge) -> Result<Done> {
    let tasks = Tasks::open(&site.repository, site.host.settings(&site.repository)?.tasks)?;
    let typed = if it.method == MergeMethod::Squash { it.squash_message } else { it.merge_message };
    let request = MergeRequest {
        branch: it.branch.clone(),
        method: it.method,
        message: Some(typed.trim().replace("\r\n", "\n")).filter(|text| !text.is_empty()),
        expected_tip: Some(it.shown),
        ignores_checks: it.ignores_checks,
        ignores_unread: false,
    };
    match tasks.merge(&request) {
        Ok(merged) => Ok(Done::say(merged.describe(it.method))),
        Err(_) if tasks.on(&it.branch)?.tip.is_some_and(|tip| tip != it.shown) => {
            Ok(Done::go("changes", &it.branch, "&new=true&not_merged=true"))
        }
        Err(error) => Err(error.into()),
    }
}

pub fn close(site: &Arc<Site>, Named { branch, reason }: Named) -> Result<Done> {
    let task = site.tasks()?.close(&branch, &reason)?;
    Ok(Done::say(format!("Closed {}.", task.name())))
}

pub fn reopen(site: &Arc<Site>, Named { branch, .. }: Named) -> Result<Done> {
    let task = site.tasks()?.reopen(&branch)?;
    Ok(Done::say(format!("Reopened {}.", task.name())))
}

pub fn prune(site: &Arc<Site>, Named { branch, .. }: Named) -> Result<Done> {
    let tasks = site.tasks()?;
    let task = tasks.prunable(vec![tasks.on(&branch)?])?.pop().ok_or_else(|| {
        let hint = "nothing was changed; only a merged task with no held work can be";
        Code::Conflict.problem(format!("{branch} can't be cleared away now"), hint)
    })?;
    tasks.prune(&task)?;
    Ok(Done::Go("inbox".to_owned()))
}
