//! One task as one line: how it stands, and what it took. Whatever is zero or unknown is left out.

use postern_text::{abbreviated, excerpt};

use super::model::Entry;
use crate::language::{Language, say};
use crate::line::Line;
use crate::report::Report;
use crate::tasks::{Outcome, ReportedTask, Task, TaskNeed, TurnedDown};

/// In characters. The JSON report has each reason in full.
const MAX_REASON_LENGTH: usize = 100;
/// How many rejected or undone submissions are worded. A branch that lives for months gathers many.
const MAX_TURNED_DOWN: usize = 2;

pub fn entry(report: &Report, reported: &ReportedTask) -> Entry {
    let language = report.request.language;
    let task = reported.task;
    let mut facts = standing(report, reported);
    // A task's own token has the task's name.
    if let Some(agent) = &task.agent
        && *agent != task.name
    {
        facts.push(say!(language, "task-agent", "agent" = agent));
    }
    facts.extend(size(language, task));
    if task.review_rounds > 0 {
        facts.push(say!(language, "task-rounds", "count" = task.review_rounds));
    }
    facts.extend(checks(language, task));
    let tokens = task.tokens.unwrap_or(0);
    if tokens > 0 {
        facts.push(say!(language, "task-tokens", "amount" = &abbreviated(tokens)));
    }
    facts.extend(turned_down(language, &task.turned_down));
    Entry {
        name: say!(language, "task", "name" = &task.name),
        title: Line::from(&task.title),
        about: language.join("between-facts", facts),
        reason: None,
        quote: None,
    }
}

/// Says how the task ended, and what it waits for.
fn standing(report: &Report, reported: &ReportedTask) -> Vec<Line> {
    let language = report.request.language;
    let task = reported.task;
    let mut facts = Vec::new();
    if let Some(at) = task.merged_at {
        facts.push(say!(language, "task-merged", "day" = report.window.day(at)));
    }
    if let Some(at) = task.dropped_at {
        let dropped = say!(language, "task-dropped", "day" = report.window.day(at));
        facts.push(with_reason(language, dropped, task.dropped_because.as_deref()));
    }
    if reported.outcome == Outcome::InProgress {
        facts.push(say!(language, "task-in-progress"));
    }
    if reported.outcome == Outcome::Waiting
        && let Some(need) = task.needs
    {
        facts.push(say!(language, message_of(need)));
        facts.extend(held_work(report, task));
    }
    facts
}

fn message_of(need: TaskNeed) -> &'static str {
    match need {
        TaskNeed::HeldWork
        | TaskNeed::FailedMerge
        | TaskNeed::RevokedToken
        | TaskNeed::FailedCheck => "task-waits",
        TaskNeed::DroppedParent => "task-waits-parent",
        TaskNeed::StuckRun => "task-waits-stuck",
        TaskNeed::Question => "task-waits-answer",
        TaskNeed::Review | TaskNeed::UnsentReview => "task-waits-review",
    }
}

fn held_work(report: &Report, task: &Task) -> Vec<Line> {
    let language = report.request.language;
    let mut facts = Vec::new();
    for submission in report.held_submissions() {
        if !task.held.contains(&submission.number) {
            continue;
        }
        let held = say!(language, "task-held", "number" = &submission.number.to_string());
        facts.push(match &submission.reason {
            Some(reason) => say!(language, "with-cause", "event" = held, "cause" = reason),
            None => held,
        });
    }
    facts
}

fn size(language: Language, task: &Task) -> Option<Line> {
    let size = task.size.filter(|size| size.files > 0)?;
    let files = usize::try_from(size.files).unwrap_or(usize::MAX);
    let lines = format!("+{} -{}", size.additions, size.deletions);
    Some(say!(language, "task-size", "count" = files, "lines" = &lines))
}

/// Names the checks that failed or, if none did, those that passed.
fn checks(language: Language, task: &Task) -> Option<Line> {
    if task.checks.is_empty() {
        return None;
    }
    let have_all_passed = task.checks.iter().all(|check| check.passed);
    let named = task.checks.iter().filter(|check| check.passed == have_all_passed);
    let names: Vec<String> = named.map(|check| check.name.clone()).collect();
    let message = if have_all_passed { "task-checks-passed" } else { "task-checks-failed" };
    Some(say!(language, message, "names" = language.first_few(&names)))
}

/// Words the latest few, and counts the rest.
fn turned_down(language: Language, submissions: &[TurnedDown]) -> Vec<Line> {
    let (earlier, latest) = submissions.split_at(submissions.len().saturating_sub(MAX_TURNED_DOWN));
    let mut facts = Vec::new();
    for submission in latest {
        let message = if submission.undone { "task-undone" } else { "task-rejected" };
        let event = say!(language, message, "number" = &submission.number.to_string());
        facts.push(with_reason(language, event, submission.reason.as_deref()));
    }
    if !earlier.is_empty() {
        facts.push(say!(language, "task-turned-down-earlier", "count" = earlier.len()));
    }
    facts
}

fn with_reason(language: Language, event: Line, reason: Option<&str>) -> Line {
    let Some(reason) = reason else { return event };
    say!(language, "with-reason", "event" = event, "reason" = &excerpt(reason, MAX_REASON_LENGTH))
}
