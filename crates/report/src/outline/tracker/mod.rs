//! The sections of a full report that come from the tracker.

mod done;
mod links;
mod open;
mod risks;

use postern_tracker::Item;

use self::links::ListLinks;
use super::entries::{self, distinct_authors};
use super::model::{Entry, Group, shown_count};
use crate::language::{Language, say};
use crate::line::Line;
use crate::report::Report;
use crate::request::Request;

pub struct TrackerSections<'a> {
    report: &'a Report<'a>,
    request: &'a Request,
    language: Language,
    links: ListLinks<'a>,
    /// How many items an ordinary list shows before it folds.
    list_length: usize,
}

/// How a group is titled and shortened.
struct GroupLayout<'a> {
    title_id: &'a str,
    max_entries: usize,
    /// Where the tracker lists the items that are left out.
    more_url: &'a str,
}

impl<'a> TrackerSections<'a> {
    /// Returns `None` for a report with no tracker.
    pub fn new(report: &'a Report<'a>, list_length: usize) -> Option<Self> {
        let request = report.request;
        let links = ListLinks { repository: report.repository?, request };
        Some(Self { report, request, language: request.language, links, list_length })
    }

    /// Returns how many items a list of minor interest shows.
    fn short_list_length(&self) -> usize {
        self.list_length / 2
    }

    fn item_group(&self, items: &[&Item], layout: GroupLayout) -> Group {
        self.group(items, layout, |index| entries::item(self.request, items[index]))
    }

    /// Shows the first items, and counts the rest and the bots' routine ones. `entry_at` words the item with that index.
    fn group(
        &self,
        items: &[&Item],
        layout: GroupLayout,
        entry_at: impl Fn(usize) -> Entry,
    ) -> Group {
        let language = self.language;
        let mut routine = Vec::new();
        let mut other_indexes = Vec::new();
        for (index, item) in items.iter().enumerate() {
            if self.request.is_routine(item) {
                routine.push(*item);
            } else {
                other_indexes.push(index);
            }
        }
        let (shown, hidden) =
            other_indexes.split_at(shown_count(other_indexes.len(), layout.max_entries));

        let mut folds = Vec::new();
        if !hidden.is_empty() {
            let words = say!(language, "more", "count" = hidden.len());
            folds.push(Line::new().link(words.to_string(), layout.more_url));
        }
        if !routine.is_empty() {
            let bots = distinct_authors(&routine);
            let words = say!(language, "by-bots", "count" = routine.len(), "bots" = bots.len());
            let link = Line::new().link(words.to_string(), layout.more_url);
            folds.push(link.text(format!(" ({})", language.first_few(&bots))));
        }
        Group {
            title: Some(say!(language, layout.title_id)),
            count: items.len(),
            entries: shown.iter().copied().map(entry_at).collect(),
            folds,
        }
    }
}
