//! A task as the owner sees it: on a terminal, and as JSON.

use postern_server::tasks::json::{self, Summary};
use postern_tasks::{Check, CheckState, Task, TaskState};
use postern_text::{age, count, escape, list, some_of};
use serde_json::{Value, json};

use crate::terminal::{BOLD, ERROR, GOOD, WARNING};

/// What agents are given, and what only the owner may know.
pub fn as_json(task: &Task) -> Value {
    let (mut value, comparison) = (json!(Summary::of(task)), task.comparison.as_ref());
    value["base"] = json!(task.base);
    value["head"] = json!(task.tip);
    value["agent"] = json!(task.agent());
    value["activeAt"] = json!(task.active_at());
    value["commits"] = json!(comparison.map_or(0, |it| it.commits));
    value["size"] = json!(comparison.map(|it| it.size).unwrap_or_default());
    value["conflictingPaths"] =
        json!(comparison.and_then(|it| it.conflicts.as_deref()).unwrap_or_default());
    value["mergedOn"] = json!(task.merged_on());
    value["unread"] = task.unread.into();
    value["checks"] = json!(task.checks.iter().map(json::Check::of).collect::<Vec<_>>());
    value
}

/// Its name, state and title, and under them a line of facts.
pub fn describe(task: &Task) -> String {
    let style = match task.state() {
        TaskState::Ready => WARNING,
        TaskState::Merged => GOOD,
        TaskState::Open | TaskState::Closed => BOLD,
    };
    let (name, title) = (escape(task.name()), escape(task.title()));
    format!(
        "{BOLD}{name}{BOLD:#}  {style}{}{style:#}  {title}\n    {}",
        task.state(),
        facts(task).join("; ")
    )
}

fn facts(task: &Task) -> Vec<String> {
    let who = task.agent().map(|agent| format!("agent {agent}"));
    let mut facts = vec![list(who.into_iter().chain(task.active_at().map(age)))];
    let has_lost_work = task.has_lost_work();
    if task.state() == TaskState::Merged {
        facts.extend(task.base.iter().map(|base| format!("in {}", escape(base.as_str()))));
    } else if task.tip.is_none() && task.held.is_empty() {
        facts.push("its branch has been deleted".to_owned());
    } else if let Some(remote) = task.merged_on() {
        facts.push(format!(
            "{WARNING}{} has all of it{WARNING:#}: `git pull` brings that here",
            escape(remote)
        ));
    } else if let Some(it) = task.comparison.as_ref().filter(|it| it.commits > 0) {
        let (commits, files) = (count(it.commits, "commit"), count(it.size.files as usize, "file"));
        facts.push(format!("{commits}, {files}, +{} -{}", it.size.additions, it.size.deletions));
        facts.extend(checks(task));
        let failed_before = task.checks.iter().filter(|it| it.failed_on_older_base);
        facts.extend(failed_before.map(|it| {
            format!("{} {ERROR}failed before the base moved{ERROR:#}", escape(&it.check.name))
        }));
        facts.extend(
            it.conflicts.iter().map(|paths| {
                format!("{ERROR}would conflict{ERROR:#} in {}", escape(&some_of(paths)))
            }),
        );
    } else if task.tip.is_some() && task.comparison.is_none() {
        facts.push(format!("{ERROR}it has no base{ERROR:#}: `postern task retarget` gives it one"));
    } else if task.held.is_empty() && !has_lost_work {
        facts.push("no commits yet".to_owned());
    }
    if has_lost_work {
        facts.push(format!("{WARNING}its base lacks work that was merged{WARNING:#}: merge it again, or `postern task close` it"));
    }
    facts.extend(task.held.iter().map(|held| {
        format!(
            "{WARNING}submission {} is held{WARNING:#}, with {}",
            held.number,
            count(held.commits.len(), "commit")
        )
    }));
    facts.extend(
        (task.unread > 0)
            .then(|| format!("{WARNING}{}{WARNING:#}", count(task.unread, "unread comment"))),
    );
    facts.retain(|fact| !fact.is_empty());
    facts
}

fn checks(task: &Task) -> impl Iterator<Item = String> {
    let states = [
        (CheckState::Failed, ERROR, "failed"),
        (CheckState::Running, WARNING, "running"),
        (CheckState::NotRun, BOLD, "not run"),
        (CheckState::Passed, GOOD, "passed"),
    ];
    states.into_iter().filter_map(|(state, style, word)| {
        let names = task.checks_in(state);
        (!names.is_empty()).then(|| format!("{} {style}{word}{style:#}", escape(&list(names))))
    })
}

pub fn check_verdict(check: &Check, failure: Option<&str>) -> String {
    match failure {
        None => format!("{} {GOOD}passed{GOOD:#}", escape(&check.name)),
        Some(failure) => format!("{} {ERROR}failed{ERROR:#} ({failure})", escape(&check.name)),
    }
}
