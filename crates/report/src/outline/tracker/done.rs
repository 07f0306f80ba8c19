//! The sections on what ended in the period: what was done, and what was closed without being done.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use postern_tracker::{Item, Kind};

use super::{GroupLayout, TrackerSections};
use crate::labels::Theme;
use crate::language::{Language, say};
use crate::line::Line;
use crate::outline::entries::most_notable_first;
use crate::outline::model::{DEFAULT_LIST_LENGTH, Group, Section, shown_count};

const MAX_TALLIED_NAMES: usize = 5;

impl TrackerSections<'_> {
    pub fn done(&self) -> Section {
        let language = self.language;
        let merged =
            most_notable_first(self.request, self.report.lists.pulls_merged.iter().copied());
        let mut non_routine = merged.clone();
        non_routine.retain(|pull| !self.request.is_routine(pull));

        let mut groups = self.merged_groups(&merged, non_routine.len());
        groups.push(self.completed_group());
        let mut section = Section::new(say!(language, "done"), groups)
            .if_empty_say(say!(language, "done-nothing"));

        // These stand in for the pull requests that are folded away.
        if non_routine.len() > self.max_unfolded_merges() {
            let authors = non_routine.iter().map(|pull| &pull.author);
            let labels = merged.iter().flat_map(|pull| &pull.labels);
            section.remarks.extend(tally(language, "tally-authors", authors));
            section.remarks.extend(tally(language, "tally-labels", labels));
        }
        section
    }

    /// What was merged is the news, so it is given whole for longer than any other list.
    fn max_unfolded_merges(&self) -> usize {
        self.list_length * 5
    }

    /// Returns a group for each theme, or a single group if the merges are few or none has a theme.
    fn merged_groups(&self, merged: &[&Item], non_routine_count: usize) -> Vec<Group> {
        let dates = self.report.window.search_range();
        let more_url = &self.links.closed(Kind::PullRequest, &format!("is:merged merged:{dates}"));
        let must_fold = non_routine_count > self.max_unfolded_merges();
        let layout = |title_id, folded_length| GroupLayout {
            title_id,
            max_entries: if must_fold { folded_length } else { self.max_unfolded_merges() },
            more_url,
        };

        let mut by_theme: BTreeMap<Theme, Vec<&Item>> = BTreeMap::new();
        for pull in merged {
            by_theme.entry(self.request.labels.theme(pull)).or_default().push(pull);
        }
        let has_themes = by_theme.keys().any(|theme| *theme != Theme::Other);
        if non_routine_count <= DEFAULT_LIST_LENGTH || !has_themes {
            return vec![self.item_group(merged, layout("group-merged", self.list_length * 3))];
        }

        let mut groups = Vec::new();
        for (theme, pulls) in by_theme {
            let layout = match theme {
                Theme::Critical => layout("group-critical", self.list_length),
                Theme::Feature => layout("group-feature", self.list_length),
                Theme::Fix => layout("group-fix", self.list_length),
                Theme::Other => layout("group-other", self.list_length),
                Theme::Upkeep => layout("group-upkeep", self.short_list_length()),
            };
            groups.push(self.item_group(&pulls, layout));
        }
        groups
    }

    fn completed_group(&self) -> Group {
        let closed = self.report.lists.issues_closed.iter().copied();
        let completed = most_notable_first(self.request, closed.filter(|issue| issue.is_done()));
        let layout = GroupLayout {
            title_id: "group-completed",
            max_entries: self.list_length * 2,
            more_url: &self.closed_in_period_url(Kind::Issue, "reason:completed"),
        };
        self.item_group(&completed, layout)
    }

    /// Returns `None` if all that was closed was done.
    pub fn not_done(&self) -> Option<Section> {
        let groups = [self.unmerged_group(), self.not_completed_group()];
        let section = Section::new(say!(self.language, "not-done"), groups);
        if section.groups.is_empty() { None } else { Some(section) }
    }

    fn unmerged_group(&self) -> Group {
        let layout = GroupLayout {
            title_id: "group-unmerged",
            max_entries: self.short_list_length(),
            more_url: &self.closed_in_period_url(Kind::PullRequest, "is:unmerged"),
        };
        self.item_group(&self.report.lists.pulls_closed_unmerged, layout)
    }

    fn not_completed_group(&self) -> Group {
        let closed = self.report.lists.issues_closed.iter().copied();
        let issues = most_notable_first(self.request, closed.filter(|issue| !issue.is_done()));
        let layout = GroupLayout {
            title_id: "group-not-completed",
            max_entries: self.short_list_length(),
            more_url: &self.closed_in_period_url(Kind::Issue, "-reason:completed"),
        };
        self.item_group(&issues, layout)
    }

    fn closed_in_period_url(&self, kind: Kind, qualifier: &str) -> String {
        let dates = self.report.window.search_range();
        self.links.closed(kind, &format!("{qualifier} closed:{dates}"))
    }
}

/// Words the message `id` with the commonest of `names`, and how often each occurs. Returns `None` if there are no names.
fn tally<'a>(
    language: Language,
    id: &str,
    names: impl Iterator<Item = &'a String>,
) -> Option<Line> {
    let mut counts: BTreeMap<&String, usize> = BTreeMap::new();
    for name in names {
        *counts.entry(name).or_default() += 1;
    }
    if counts.is_empty() {
        return None;
    }
    let mut ranking = Vec::from_iter(counts);
    ranking.sort_by_key(|(_, count)| Reverse(*count));

    let (shown, others) = ranking.split_at(shown_count(ranking.len(), MAX_TALLIED_NAMES));
    let shown = shown.iter().map(|(name, count)| Line::from(format!("{name} ({count})")));
    let mut names = language.join("comma", shown);
    if !others.is_empty() {
        names = say!(language, "and-others", "shown" = names, "count" = others.len());
    }
    Some(say!(language, id, "names" = names))
}
