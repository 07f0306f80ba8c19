//! A report that fits a screen: what was done, what is new, and what needs attention, with one line for each.

use postern_tracker::Item;

use super::entries::{self, distinct_authors, most_notable_first};
use super::model::{Entry, Group, Section};
use super::{agents, header};
use crate::language::{Language, say};
use crate::report::Report;
use crate::request::Request;
use crate::risk::Sign;
use crate::tasks::Outcome;

/// The lines of one report in Markdown. Several repositories share them, as far as each list keeps its fewest rows.
const MAX_LINES: usize = 28;
const MIN_ROWS: usize = 2;
/// Most projects have a long queue of pull requests that wait for review, which is no news.
const MAX_AWAITING_REVIEW: usize = 2;
/// The title, the headline and the blank line between them.
const LINES_OF_TITLE: usize = 3;
/// A heading, with a blank line on each side.
const LINES_OF_HEADING: usize = 3;
const LINES_OF_PARAGRAPH: usize = 2;

struct BriefList<'a> {
    title_id: &'static str,
    /// How many rows the list gets for each one of another list's, while both want more.
    weight: usize,
    /// The entries that may be shown. There is no need to word more than a screen of them.
    entries: Vec<Entry>,
    /// The bots' routine items, which are only counted.
    routine: Vec<&'a Item>,
    /// How many things the list is about, routine or not.
    total: usize,
    /// How many lines the list has been given, its fold included.
    rows: usize,
}

impl<'a> BriefList<'a> {
    fn new(title_id: &'static str, weight: usize) -> Self {
        Self { title_id, weight, entries: Vec::new(), routine: Vec::new(), total: 0, rows: 0 }
    }

    fn add(&mut self, make_entry: impl FnOnce() -> Entry) {
        self.total += 1;
        if self.entries.len() < MAX_LINES {
            self.entries.push(make_entry());
        }
    }

    fn add_routine(&mut self, item: &'a Item) {
        self.total += 1;
        self.routine.push(item);
    }

    fn add_items(&mut self, request: &Request, items: impl Iterator<Item = &'a Item>) {
        for item in most_notable_first(request, items) {
            if request.is_routine(item) {
                self.add_routine(item);
            } else {
                self.add(|| entries::item_among_pulls(request, item));
            }
        }
    }

    fn add_tasks(&mut self, report: &Report, outcome: Outcome) {
        for entry in agents::task_entries(report, outcome) {
            self.add(|| entry);
        }
    }

    /// Returns how many rows the list could fill: one for each entry, and one for a fold if there is more.
    fn wanted_rows(&self) -> usize {
        self.total.min(self.entries.len() + 1)
    }

    fn into_section(mut self, language: Language) -> Section {
        let needs_fold = self.rows < self.total;
        self.entries.truncate(if needs_fold { self.rows - 1 } else { self.rows });

        let hidden = self.total - self.entries.len();
        let mut folds = Vec::new();
        if hidden > self.routine.len() {
            folds.push(say!(language, "more", "count" = hidden));
        } else if hidden > 0 {
            let bots = distinct_authors(&self.routine);
            folds.push(say!(language, "by-bots", "count" = hidden, "bots" = bots.len()));
        }
        let group = Group { title: None, count: self.total, entries: self.entries, folds };
        Section::new(say!(language, self.title_id), [group])
    }
}

pub fn sections(report: &Report, repository_count: usize) -> Vec<Section> {
    let language = report.request.language;
    let summary = header::summary(report);
    let mut lists = vec![done(report), new(report), other_tasks(report), attention(report)];
    lists.retain(|list| list.total > 0);

    let other_lines = LINES_OF_TITLE
        + lists.len() * LINES_OF_HEADING
        + count_paragraphs(report, summary.as_ref()) * LINES_OF_PARAGRAPH;
    share_rows(&mut lists, (MAX_LINES / repository_count).saturating_sub(other_lines));

    let mut sections = Vec::from_iter(summary);
    for list in lists {
        sections.push(list.into_section(language));
    }
    if !report.caveats.is_empty() {
        let caveats = language.join("between-sentences", report.caveats.clone());
        sections.push(Section { title: None, remarks: vec![caveats], groups: Vec::new() });
    }
    sections
}

/// Counts the paragraphs above and below the lists. The summary's heading takes as many lines as one.
fn count_paragraphs(report: &Report, summary: Option<&Section>) -> usize {
    let mut count = 0;
    if report.previous.is_some() {
        count += 1;
    }
    if report.milestone.is_some() {
        count += 1;
    }
    if let Some(summary) = summary {
        count += 1 + summary.remarks.len();
    }
    if !report.caveats.is_empty() {
        count += 1;
    }
    count
}

/// Gives each list its fewest rows, and then each further row to the list that has the fewest for its weight.
fn share_rows(lists: &mut [BriefList], available: usize) {
    let mut given = 0;
    for list in lists.iter_mut() {
        list.rows = list.wanted_rows().min(MIN_ROWS);
        given += list.rows;
    }
    while given < available {
        let wanting = lists.iter_mut().filter(|list| list.rows < list.wanted_rows());
        // This compares rows per weight without dividing.
        let neediest =
            wanting.min_by(|one, other| (one.rows * other.weight).cmp(&(other.rows * one.weight)));
        let Some(list) = neediest else { return };
        list.rows += 1;
        given += 1;
    }
}

fn done<'a>(report: &Report<'a>) -> BriefList<'a> {
    let ended = report.lists.pulls_merged.iter().chain(&report.lists.issues_closed).copied();
    let mut list = BriefList::new("done", 4);
    list.add_items(report.request, ended.filter(|item| item.is_done()));
    list.add_tasks(report, Outcome::Merged);
    list
}

/// Lists what was opened in the period, and is still open at its end.
fn new<'a>(report: &Report<'a>) -> BriefList<'a> {
    let open = report.lists.in_progress.iter().chain(&report.lists.pending).copied();
    let mut list = BriefList::new("new", 2);
    list.add_items(report.request, open.filter(|item| report.window.contains(item.created_at)));
    list
}

/// Lists the tasks that are neither done nor waiting.
fn other_tasks<'a>(report: &Report<'a>) -> BriefList<'a> {
    let mut list = BriefList::new("other-tasks", 2);
    for outcome in [Outcome::Dropped, Outcome::InProgress, Outcome::EndedOutsidePeriod] {
        list.add_tasks(report, outcome);
    }
    list
}

/// Lists the tasks and submissions that wait for the owner, and then the risks.
fn attention<'a>(report: &Report<'a>) -> BriefList<'a> {
    let request = report.request;
    let title_id = if request.has_ended() { "attention-today" } else { "attention" };
    let mut list = BriefList::new(title_id, 3);
    list.add_tasks(report, Outcome::Waiting);
    for entry in agents::held_entries(report) {
        list.add(|| with_reason_for_author(entry));
    }

    let mut awaiting_review = 0;
    for risk in &report.risks {
        if request.is_routine(risk.item) {
            list.add_routine(risk.item);
            continue;
        }
        if risk.gravest_sign() == Sign::AwaitingReview {
            awaiting_review += 1;
            if awaiting_review > MAX_AWAITING_REVIEW {
                list.total += 1;
                continue;
            }
        }
        list.add(|| with_reason_for_author(entries::risk(request, risk)));
    }
    list
}

/// Cuts an entry to one line, which says why it is listed in the place of who it is by.
fn with_reason_for_author(entry: Entry) -> Entry {
    Entry { about: entry.reason.unwrap_or(entry.about), reason: None, quote: None, ..entry }
}
