//! A task as a row of the inbox, and as the frame around each of its own pages.

use minijinja::value::Serde;
use minijinja::{Value, context};
use postern_git::Id;
use postern_tasks::{CheckResult, Comparison, KeptBecause, Task, TaskState, Tasks};

use crate::checks::Run;
use crate::failure::Result;
use crate::site::Site;

pub fn summary(task: &Task) -> Value {
    let comparison =
        task.comparison.as_ref().filter(|it| it.commits > 0 && !task.is_branch_merged());
    context! {
        name => task.name(),
        branch => task.branch.as_str(),
        title => task.title(),
        state => Serde(task.state()),
        base => Serde(&task.base),
        tip => Serde(task.tip),
        agent => task.agent(),
        active_at => Serde(task.active_at()),
        commits => comparison.map_or(0, |it| it.commits),
        size => Serde(comparison.map(|it| it.size)),
        conflicts => Serde(comparison.and_then(|it| it.conflicts.as_ref())),
        lacks_base => task.tip.is_some() && task.comparison.is_none(),
        checks => Value::from_iter(task.checks.iter().filter(|_| comparison.is_some()).map(check)),
        held => Value::from_iter(task.held.iter().map(|held| held.number)),
        unread => task.unread,
        merged_on => task.merged_on(),
        has_lost_work => task.has_lost_work(),
        kept_because => task.kept.map(KeptBecause::reason),
    }
}

pub fn check(result: &CheckResult) -> Value {
    context! {
        name => &result.check.name,
        command => result.check.run.trim(),
        state => Serde(result.state),
        failed_before => result.failed_on_older_base,
    }
}

/// `shown` is the branch's tip when the page was opened. The buttons name it, whatever has come since (invariant 10).
pub fn frame(
    site: &Site,
    tasks: &Tasks,
    task: &Task,
    shown: Option<Id>,
    pending: usize,
) -> Result<Value> {
    let has_work = task.comparison.as_ref().is_some_and(|it| it.commits > 0) && task.tip.is_some();
    let can_merge = has_work && !task.is_branch_merged() && task.state() != TaskState::Closed;
    let comparison = task.comparison.as_ref();
    Ok(context! {
        shown => Serde(shown),
        has_moved => task.tip.is_some() && shown != task.tip,
        objection => if can_merge { tasks.consent(task)?.objection() } else { None },
        is_checking => matches!(site.runs.of(&task.branch), Some(Run::Going { .. })),
        is_fast_forward => comparison.is_some_and(Comparison::can_fast_forward),
        has_inherited => comparison.is_some_and(|comparison| !comparison.inherited.is_empty()),
        merge_message => can_merge.then(|| tasks.merge_message(task)),
        squash_message => can_merge.then(|| tasks.squash_message(task)).transpose()?,
        can_merge,
        pending,
        ..summary(task)
    })
}
