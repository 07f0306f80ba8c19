//! The section from the journal.

use super::{Entry, Group, Section, shown};
use crate::line::{Line, count};
use crate::{Agent, Submission, Task, Tasks, Window};

pub fn section(agents: &[Agent], tasks: &Tasks, window: &Window, limit: usize) -> Section {
    let entry = |it: &&Submission| Entry {
        name: format!("Submission {}:", it.number).into(),
        title: Line::from(&it.subject),
        about: format!("{} for {}, {}", count(it.commits, "commit"), it.branch, window.day(it.at))
            .into(),
        reason: it.reason.as_ref().map(Line::from),
        quote: None,
    };
    let task_entry = |it: &&Task| Entry {
        name: format!("Task {}:", it.name).into(),
        title: Line::from(&it.title),
        about: format!("agent “{}”, {}", it.agent, window.day(it.at)).into(),
        reason: None,
        quote: None,
    };
    let of_tasks =
        [("Tasks merged", &tasks.merged), ("Tasks waiting for the owner", &tasks.waiting)].map(
            |(title, list)| group(title.to_owned(), list, task_entry, limit, "in the JSON report"),
        );
    let of_submissions = |title, list| group(title, list, entry, limit, "in `postern log`");
    let held = agents
        .iter()
        .map(|it| of_submissions(format!("Held for review, from agent “{}”", it.name), &it.held));
    let landed = agents
        .iter()
        .map(|it| of_submissions(format!("Landed by agent “{}”", it.name), &it.landed));
    let groups = of_tasks.into_iter().chain(held).chain(landed);
    Section::new("Agents", "Nothing landed, and nothing is held.", groups)
}

/// `elsewhere` says where those past the limit can be found.
fn group<T>(
    title: String,
    list: &[T],
    entry: impl Fn(&T) -> Entry,
    limit: usize,
    elsewhere: &str,
) -> Group {
    let (entries, rest) = list.split_at(shown(list.len(), limit));
    let fold = format!("{} more {elsewhere}", rest.len());
    Group {
        title: title.into(),
        count: list.len(),
        entries: entries.iter().map(entry).collect(),
        folds: rest.first().map(|_| fold.into()).into_iter().collect(),
    }
}
