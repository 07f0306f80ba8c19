//! The section from the journal.

use super::entries;
use super::model::{Entry, Group, Section, shown};
use crate::agents::{Submission, Task};
use crate::facts::Report;
use crate::language::{Language, say};
use crate::line::Line;

pub fn section(report: &Report, limit: usize) -> Option<Section> {
    let (agents, tasks) = report.agents.as_ref().zip(report.tasks.as_ref())?;
    let (request, language) = (report.request, report.request.language);
    let of_tasks = [("group-tasks-merged", &tasks.merged), ("group-tasks-waiting", &tasks.waiting)]
        .map(|(id, list)| {
            let entry = |it: &&Task| entries::task(request, it);
            group(language, say!(language, id), list, entry, limit, "more-in-json")
        });
    let of_submissions = |id, agent: &str, list| {
        let entry = |it: &&Submission| entries::submission(request, it);
        group(
            language,
            say!(language, id, "agent" = Line::from(agent)),
            list,
            entry,
            limit,
            "more-in-log",
        )
    };
    let held = agents.iter().map(|it| of_submissions("group-held", it.name, &it.held));
    let landed = agents.iter().map(|it| of_submissions("group-landed", it.name, &it.landed));
    let groups = of_tasks.into_iter().chain(held).chain(landed);
    Some(Section::new(say!(language, "agents"), groups).or(say!(language, "agents-nothing")))
}

/// The message `fold` says where those past the limit can be found.
fn group<T>(
    language: Language,
    title: Line,
    list: &[T],
    entry: impl Fn(&T) -> Entry,
    limit: usize,
    fold: &str,
) -> Group {
    let (entries, rest) = list.split_at(shown(list.len(), limit));
    Group {
        title: Some(title),
        count: list.len(),
        entries: entries.iter().map(entry).collect(),
        folds: Vec::from_iter(rest.first().map(|_| say!(language, fold, "count" = rest.len()))),
    }
}
