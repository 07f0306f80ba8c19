//! The section on what agents did: their tasks, by outcome.

use super::model::{Entry, Group, Section, shown_count};
use super::{entries, tasks};
use crate::language::{Language, say};
use crate::report::Report;
use crate::tasks::Outcome;

/// Each group's tasks, and the message of its title.
const GROUPS: [(Outcome, &str); 5] = [
    (Outcome::Merged, "group-tasks-merged"),
    (Outcome::Dropped, "group-tasks-dropped"),
    (Outcome::InProgress, "group-tasks-in-progress"),
    (Outcome::EndedOutsidePeriod, "group-tasks-ended-outside"),
    (Outcome::Waiting, "group-tasks-waiting"),
];

/// Returns `None` if there is nothing to list.
pub fn section(report: &Report, limit: usize) -> Option<Section> {
    let language = report.request.language;
    let mut groups = Vec::new();
    for (outcome, title) in GROUPS {
        groups.push(group(language, title, task_entries(report, outcome), limit));
    }
    groups.push(group(language, "group-held", held_entries(report), limit));
    let section = Section::new(say!(language, "agents"), groups);
    if section.groups.is_empty() { None } else { Some(section) }
}

pub fn task_entries(report: &Report, outcome: Outcome) -> Vec<Entry> {
    report.tasks_with(outcome).map(|reported| tasks::entry(report, reported)).collect()
}

/// Returns an entry for each held submission that is on no task's line.
pub fn held_entries(report: &Report) -> Vec<Entry> {
    let held = report.held_apart_from_tasks();
    held.into_iter().map(|submission| entries::submission(report.request, submission)).collect()
}

fn group(language: Language, title: &str, mut entries: Vec<Entry>, limit: usize) -> Group {
    let count = entries.len();
    entries.truncate(shown_count(count, limit));
    let mut folds = Vec::new();
    if entries.len() < count {
        folds.push(say!(language, "more-in-json", "count" = count - entries.len()));
    }
    Group { title: Some(say!(language, title)), count, entries, folds }
}
