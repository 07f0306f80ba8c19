//! The sections on what was open at the end of the period.
//!
//! What is new is news. Of the backlog, only the few most recently active items are.

use postern_tracker::{Item, Kind};

use super::{GroupLayout, TrackerSections};
use crate::language::say;
use crate::outline::entries::most_notable_first;
use crate::outline::model::{Group, Section};

impl TrackerSections<'_> {
    pub fn in_progress(&self) -> Section {
        let (pulls, issues): (Vec<&Item>, Vec<&Item>) =
            self.report.lists.in_progress.iter().partition(|item| item.kind == Kind::PullRequest);
        let was_open = self.was_open_qualifier();
        let assigned = GroupLayout {
            title_id: "group-assigned",
            max_entries: self.list_length,
            more_url: &self.links.open(Kind::Issue, &format!("-no:assignee {was_open}")),
        };
        let groups = [
            self.new_group("group-new-pulls", &pulls, Kind::PullRequest, &was_open),
            self.older_group("group-older-pulls", &pulls, Kind::PullRequest, &was_open),
            self.item_group(&issues, assigned),
        ];
        Section::new(say!(self.language, "in-progress"), groups)
            .if_empty_say(say!(self.language, "in-progress-nothing"))
    }

    pub fn pending(&self) -> Section {
        let issues = &self.report.lists.pending;
        let qualifiers = format!("no:assignee {}", self.was_open_qualifier());
        let groups = [
            self.new_group("group-new-issues", issues, Kind::Issue, &qualifiers),
            self.older_group("group-older-issues", issues, Kind::Issue, &qualifiers),
        ];
        Section::new(say!(self.language, "pending"), groups)
            .if_empty_say(say!(self.language, "pending-nothing"))
    }

    /// Groups those of `items` that were opened in the period. `qualifiers` find all of `items` on the tracker.
    fn new_group(&self, title_id: &str, items: &[&Item], kind: Kind, qualifiers: &str) -> Group {
        let window = self.report.window;
        let new = items.iter().copied().filter(|item| window.contains(item.created_at));
        let qualifiers = format!("{qualifiers} created:{}", window.search_range());
        let layout = GroupLayout {
            title_id,
            max_entries: self.list_length,
            more_url: &self.links.open(kind, &qualifiers),
        };
        self.item_group(&most_notable_first(self.request, new), layout)
    }

    /// Groups those of `items` that were opened before the period. `qualifiers` find all of `items` on the tracker.
    fn older_group(&self, title_id: &str, items: &[&Item], kind: Kind, qualifiers: &str) -> Group {
        let start = self.report.window.start;
        let mut older = items.to_vec();
        older.retain(|item| item.created_at < start);
        let layout = GroupLayout {
            title_id,
            max_entries: self.short_list_length(),
            more_url: &self.links.open(kind, &format!("{qualifiers} created:<{start}")),
        };
        self.item_group(&older, layout)
    }

    /// Returns the search qualifier for items that were still open at the end of the period.
    fn was_open_qualifier(&self) -> String {
        if self.request.has_ended() {
            format!("-closed:<{}", self.report.window.end)
        } else {
            "is:open".to_owned()
        }
    }
}
