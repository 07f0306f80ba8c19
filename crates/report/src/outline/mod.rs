//! What a reader is shown, in which order and in which words.
//!
//! A heading's count is always the whole list's. Below it come the items that matter most, and the rest fold into a
//! count and a link, so that a month with 500 merges reads as quickly as a week with 20.

mod agents;
mod theme;
mod tracker;

use crate::Report;
use crate::line::{Line, count};

/// How many items a list shows before it folds.
pub const LIST_LIMIT: usize = 10;

pub struct Outline {
    pub title: Line,
    pub summary: Line,
    pub window: Line,
    pub sections: Vec<Section>,
}

pub struct Section {
    pub title: &'static str,
    /// Paragraphs above the groups.
    pub remarks: Vec<Line>,
    pub groups: Vec<Group>,
}

pub struct Group {
    pub title: Line,
    pub count: usize,
    pub entries: Vec<Entry>,
    /// What stands in for the items that aren't among the entries.
    pub folds: Vec<Line>,
}

pub struct Entry {
    pub name: Line,
    pub title: Line,
    pub about: Line,
    pub reason: Option<Line>,
    pub quote: Option<Line>,
}

impl Outline {
    pub fn new(report: &Report, limit: usize) -> Self {
        let mut sections = Vec::new();
        if let Some(opening) = &report.opening {
            let credit = "A model wrote the paragraph above, and its citations were checked. The rest is computed.";
            let remarks = vec![opening.clone(), credit.into()];
            sections.push(Section { title: "Summary", remarks, groups: Vec::new() });
        }
        if let Some(repository) = report.repository {
            sections.extend(tracker::sections(report, repository, limit));
        }
        let journal = report.agents.as_ref().zip(report.tasks.as_ref());
        sections.extend(
            journal.map(|(agents, tasks)| agents::section(agents, tasks, &report.window, limit)),
        );
        if !report.notes.is_empty() {
            let remarks = report.notes.iter().map(Line::from).collect();
            sections.push(Section { title: "Notes", remarks, groups: Vec::new() });
        }
        let (window, (first, last)) = (&report.window, report.window.days());
        Self {
            title: Line::from(format!("{}: {}", report.repo, window.label())),
            summary: Line::from(report.summary()),
            window: Line::from(format!(
                "From {first} to {last}, both days included, in time zone {}. As of {}.",
                window.time_zone,
                window.minute(report.as_of)
            )),
            sections,
        }
    }
}

impl Section {
    /// Leaves out the empty groups, and says `if_empty` if that was all of them.
    fn new(title: &'static str, if_empty: &str, groups: impl IntoIterator<Item = Group>) -> Self {
        let groups: Vec<_> = groups.into_iter().filter(|group| group.count > 0).collect();
        Self {
            title,
            remarks: groups.is_empty().then(|| if_empty.into()).into_iter().collect(),
            groups,
        }
    }
}

/// How many of `total` to show. A fold takes a line of its own, so it never hides just one.
fn shown(total: usize, limit: usize) -> usize {
    if total == limit + 1 && limit > 0 { total } else { total.min(limit) }
}

impl Report<'_> {
    /// The counts, on one line.
    pub fn summary(&self) -> String {
        let lists = &self.lists;
        let mut parts = Vec::new();
        if self.repository.is_some() {
            let not_done = match lists.issues_closed.iter().filter(|it| !it.is_done()).count() {
                0 => String::new(),
                some => format!(" ({some} not completed)"),
            };
            let pulls = [
                (lists.pulls_merged.len(), "merged"),
                (lists.pulls_closed_unmerged.len(), "closed unmerged"),
                (lists.pulls_opened.len(), "opened"),
            ];
            let closed = format!("closed{not_done}");
            let issues =
                [(lists.issues_closed.len(), &*closed), (lists.issues_opened.len(), "opened")];
            parts
                .extend(clause("pull request", &pulls).into_iter().chain(clause("issue", &issues)));
            if parts.is_empty() {
                parts.push("Nothing was merged, closed or opened".to_owned());
            }
            let (active, pending, risks) =
                (lists.in_progress.len(), lists.pending.len(), self.risks.len());
            parts.push(format!("{active} in progress, {pending} pending, {risks} at risk"));
        }
        if let Some(agents) = &self.agents {
            let landed = agents.iter().map(|it| it.landed.len()).sum();
            let held: usize = agents.iter().map(|it| it.held.len()).sum();
            parts.push(format!("{} landed by agents, {held} held", count(landed, "submission")));
        }
        if let Some(tasks) = &self.tasks {
            parts.extend(clause(
                "task",
                &[(tasks.merged.len(), "merged"), (tasks.waiting.len(), "waiting")],
            ));
        }
        parts.join("; ") + "."
    }
}

/// "3 issues closed, 1 opened", with no word about what didn't happen.
fn clause(noun: &str, events: &[(usize, &str)]) -> Option<String> {
    let mut events = events.iter().filter(|(number, _)| *number > 0);
    let first = events.next().map(|(number, verb)| format!("{} {verb}", count(*number, noun)))?;
    Some(events.fold(first, |clause, (number, verb)| format!("{clause}, {number} {verb}")))
}
