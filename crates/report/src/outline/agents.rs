//! The section from the journal.

use super::{Entry, Group, Section, shown};
use crate::line::{Line, count};
use crate::{Agent, Submission, Window};

pub fn section(agents: &[Agent], window: &Window, limit: usize) -> Section {
    let entry = |it: &&Submission| Entry {
        name: format!("Submission {}:", it.number).into(),
        title: Line::from(&it.subject),
        about: format!("{} for {}, {}", count(it.commits, "commit"), it.branch, window.day(it.at))
            .into(),
        reason: it.reason.as_ref().map(Line::from),
        quote: None,
    };
    let group = |title: String, list: &[&Submission]| {
        let (entries, rest) = list.split_at(shown(list.len(), limit));
        let fold = format!("{} more in `postern log`", rest.len());
        Group {
            title: title.into(),
            count: list.len(),
            entries: entries.iter().map(entry).collect(),
            folds: rest.first().map(|_| fold.into()).into_iter().collect(),
        }
    };
    let held = agents
        .iter()
        .map(|it| group(format!("Held for review, from agent “{}”", it.name), &it.held));
    let landed =
        agents.iter().map(|it| group(format!("Landed by agent “{}”", it.name), &it.landed));
    Section::new("Agents", "Nothing landed, and nothing is held.", held.chain(landed))
}
