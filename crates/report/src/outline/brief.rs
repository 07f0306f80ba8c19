//! A report that fits a screen: what was done, what is new, and what needs attention, with one line for each.

use std::collections::BTreeSet;

use postern_tracker::Item;

use super::model::{Entry, Group, Section};
use super::{agents, entries, headline};
use crate::facts::Report;
use crate::language::say;
use crate::risk::Sign;
use crate::tasks::Outcome;

/// The lines of one report in Markdown. Several share them, as far as each keeps the fewest rows.
const LINES: usize = 28;
const FEWEST_ROWS: usize = 2;
/// Most projects have a long queue of pull requests that wait for review, which is no news.
const AWAITING_REVIEW: usize = 2;
/// The title, the headline and the blank line between them.
const LINES_OF_TITLE: usize = 3;
/// A heading, with a blank line on each side.
const LINES_OF_HEADING: usize = 3;
const LINES_OF_PARAGRAPH: usize = 2;

struct List {
    title: &'static str,
    /// How many rows it gets for each one of another list's, while both have more.
    weight: usize,
    total: usize,
    /// The first of `total`.
    entries: Vec<Entry>,
    /// The author of each of `total` that is routine, and so is only counted.
    routine: Vec<String>,
    rows: usize,
}

impl List {
    /// `count` is of all that are not routine. Only those that might be shown are worded.
    fn new(
        title: &'static str,
        weight: usize,
        routine: Vec<String>,
        count: usize,
        entries: impl Iterator<Item = Entry>,
    ) -> Self {
        let entries = entries.take(LINES).collect();
        Self { title, weight, total: count + routine.len(), entries, routine, rows: 0 }
    }

    fn wanted_rows(&self) -> usize {
        self.total.min(self.entries.len() + 1)
    }
}

pub fn sections(report: &Report, repositories: usize) -> Vec<Section> {
    let language = report.request.language;
    let mut lists = vec![done(report), new(report), other_tasks(report), attention(report)];
    lists.retain(|list| list.total > 0);
    let summary = headline::summary(report);
    let caveats = Some(language.join("between-sentences", report.caveats.clone()))
        .filter(|_| !report.caveats.is_empty());

    let paragraphs = usize::from(report.previous.is_some())
        + usize::from(report.milestone.is_some())
        + caveats.iter().len()
        + summary.iter().map(|it| it.remarks.len()).sum::<usize>();
    let fixed = LINES_OF_TITLE
        + lists.len() * LINES_OF_HEADING
        + (paragraphs + summary.iter().len()) * LINES_OF_PARAGRAPH;
    share(&mut lists, (LINES / repositories).saturating_sub(fixed));

    let section = |List { title, total, mut entries, routine, rows, .. }: List| {
        entries.truncate(if rows < total { rows - 1 } else { rows });
        let more = total - entries.len();
        let fold = match more - routine.len() {
            0 => say!(
                language,
                "by-bots",
                "count" = more,
                "bots" = BTreeSet::from_iter(routine).len()
            ),
            _ => say!(language, "more", "count" = more),
        };
        let folds = Vec::from_iter((more > 0).then_some(fold));
        Section::new(say!(language, title), [Group { title: None, count: total, entries, folds }])
    };
    let mut sections: Vec<_> = summary.into_iter().chain(lists.into_iter().map(section)).collect();
    sections.extend(caveats.map(|caveats| Section {
        title: None,
        remarks: vec![caveats],
        groups: Vec::new(),
    }));
    sections
}

/// Gives each row to the list that has the fewest for its weight.
fn share(lists: &mut [List], rows: usize) {
    lists.iter_mut().for_each(|list| list.rows = list.wanted_rows().min(FEWEST_ROWS));
    for _ in lists.iter().map(|list| list.rows).sum()..rows {
        let wanting = lists.iter_mut().filter(|list| list.rows < list.wanted_rows());
        if let Some(list) = wanting.min_by(|a, b| (a.rows * b.weight).cmp(&(b.rows * a.weight))) {
            list.rows += 1;
        }
    }
}

/// The entries of all but the routine ones, and the authors of those.
fn of_items<'a>(
    report: &'a Report,
    items: Vec<&'a Item>,
) -> (impl ExactSizeIterator<Item = Entry>, Vec<String>) {
    let request = report.request;
    let (routine, others): (Vec<_>, Vec<_>) =
        items.into_iter().partition(|it| request.is_routine(it));
    (
        others.into_iter().map(move |it| entries::item_among_pulls(request, it)),
        routine.iter().map(|it| it.author.clone()).collect(),
    )
}

fn done(report: &Report) -> List {
    let (request, lists) = (report.request, &report.lists);
    let done = lists.pulls_merged.iter().chain(&lists.issues_closed);
    let (items, routine) =
        of_items(report, entries::most_notable_first(request, done, Item::is_done));
    let tasks = agents::task_entries(report, Outcome::Merged);
    let count = items.len() + tasks.len();
    List::new("done", 4, routine, count, items.chain(tasks))
}

/// The tasks that are neither done nor waiting.
fn other_tasks(report: &Report) -> List {
    let mut tasks = Vec::new();
    for outcome in [Outcome::Dropped, Outcome::InProgress, Outcome::EndedOutsidePeriod] {
        tasks.extend(agents::task_entries(report, outcome));
    }
    List::new("other-tasks", 2, Vec::new(), tasks.len(), tasks.into_iter())
}

/// What was opened in the period, and is still open at its end.
fn new(report: &Report) -> List {
    let open = report.lists.in_progress.iter().chain(&report.lists.pending);
    let new = entries::most_notable_first(report.request, open, |it| {
        report.window.contains(it.created_at)
    });
    let (items, routine) = of_items(report, new);
    List::new("new", 2, routine, items.len(), items)
}

/// Each has why in the place of who.
fn attention(report: &Report) -> List {
    let request = report.request;
    let why = |entry: Entry| Entry {
        about: entry.reason.unwrap_or(entry.about),
        reason: None,
        quote: None,
        ..entry
    };
    let mut waiting = agents::task_entries(report, Outcome::Waiting);
    waiting.extend(agents::held_entries(report).into_iter().map(why));
    let (routine, mut risks): (Vec<_>, Vec<_>) =
        report.risks.iter().partition(|it| request.is_routine(it.item));
    let in_trouble = risks.partition_point(|it| it.signs[0] != Sign::AwaitingReview);
    let count = waiting.len() + risks.len();
    risks.truncate(in_trouble + AWAITING_REVIEW);
    let all = waiting.into_iter().chain(risks.iter().map(|risk| why(entries::risk(request, risk))));
    let title = if request.has_ended() { "attention-today" } else { "attention" };
    List::new(title, 3, routine.iter().map(|it| it.item.author.clone()).collect(), count, all)
}
