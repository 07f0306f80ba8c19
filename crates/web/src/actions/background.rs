//! Carrying out a task's job on a thread of its own: its checks, and then any merge that has been asked for.

use std::cell::Cell;
use std::sync::Arc;
use std::time::{Duration, Instant};

use postern_app::workspace::CheckPlan;
use postern_git::Id;
use postern_tasks::{Check, CheckWatcher, FailedMerge};

use super::TaskFields;
use crate::failure::{Failure, Result};
use crate::jobs::{AskedMerge, JobStart};
use crate::site::Site;

/// How often a job looks for anything that calls its merge off.
const MERGE_CHECK_INTERVAL: Duration = Duration::from_millis(300);

pub fn start_job(
    site: &Arc<Site>,
    task: TaskFields,
    plan: Option<CheckPlan>,
    merge: Option<AskedMerge>,
) -> Result<()> {
    if site.jobs.begin(task.serial, merge, site.stopping.child_token())? == JobStart::New {
        let site = Arc::clone(site);
        let span = tracing::Span::current();
        tokio::task::spawn_blocking(move || span.in_scope(|| carry_out(&site, &task, plan)));
    }
    Ok(())
}

fn carry_out(site: &Site, task: &TaskFields, plan: Option<CheckPlan>) {
    let mut watcher =
        JobWatcher { site, serial: task.serial, merge_checked_at: Cell::new(Instant::now()) };
    if let Some(plan) = plan
        && let Err(error) = site.workspace.run_checks(&plan, &mut watcher)
    {
        tracing::warn!(error = %error.headline(), "the checks came to no result");
        // A merge will say so itself.
        if site.jobs.merge_of(task.serial).is_none()
            && let Ok(now) = site.workspace.read_task(&task.branch, Some(task.serial))
        {
            site.jobs.note_setback(&now.view, "The checks came to no result", error.into());
        }
    }
    let Some(merge) = site.jobs.merge_or_end(task.serial) else {
        return;
    };
    // The job no longer has its merge if the owner has pressed "Don't merge", and then they know.
    if let Err(error) = site.workspace.check_and_merge(&merge.waiting, &mut watcher)
        && site.jobs.merge_of(task.serial).is_some()
    {
        tracing::warn!(error = %error.headline(), "a merge that waited for its checks didn't happen");
        let failure = if site.stopping.is_cancelled() {
            Failure::new(
                "`postern review` was stopped while the checks ran",
                Some("merge it again"),
            )
        } else {
            error.into()
        };
        if let Err(failure) = note_failed_merge(site, task, merge.shown, failure) {
            tracing::warn!(error = %failure.headline(), "cannot store that a merge didn't happen");
        }
    }
    site.jobs.end(task.serial);
}

pub fn note_failed_merge(site: &Site, task: &TaskFields, tip: Id, failure: Failure) -> Result<()> {
    if site.workspace.read_task(&task.branch, Some(task.serial))?.view.is_over() {
        return Ok(());
    }
    let failed = FailedMerge { tip, message: failure.message, hint: failure.hint };
    Ok(site.workspace.set_failed_merge(task.serial, Some(&failed))?)
}

/// Keeps a job up to date, and ends its checks as soon as its merge is called off.
struct JobWatcher<'a> {
    site: &'a Site,
    serial: i64,
    merge_checked_at: Cell<Instant>,
}

impl CheckWatcher for JobWatcher<'_> {
    fn started(&mut self, check: &Check) {
        self.site.jobs.note_check(self.serial, &check.name);
    }

    fn printed(&mut self, more: &[u8]) {
        self.site.jobs.note_output(self.serial, more);
    }

    fn wants_to_stop(&self) -> bool {
        if self.site.jobs.is_stopped(self.serial) {
            return true;
        }
        if self.merge_checked_at.get().elapsed() < MERGE_CHECK_INTERVAL {
            return false;
        }
        self.merge_checked_at.set(Instant::now());
        let merge = self.site.jobs.merge_of(self.serial);
        merge.is_some_and(|merge| self.site.workspace.require_still_wanted(&merge.waiting).is_err())
    }
}
