//! The sections from the tracker.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use postern_tracker::{Forge, Item, Kind, Repository, Url};

use super::entries;
use super::model::{Entry, Group, Section, shown};
use crate::facts::Report;
use crate::labels::Theme;
use crate::language::{Language, say};
use crate::line::Line;
use crate::request::Request;
use crate::risk::Sign;

/// How many items a list shows before it folds.
pub const LIST_LIMIT: usize = 10;

/// Those about the period and, if that is over, the one about today.
pub fn sections(report: &Report, limit: usize) -> Option<(Vec<Section>, Option<Section>)> {
    let (request, repository) = (report.request, report.repository?);
    let writer = Writer { report, request, language: request.language, repository, limit };
    let mut sections = vec![writer.done(), writer.in_progress(), writer.pending()];
    let mut risks = Some(writer.risks());
    sections.extend(risks.take_if(|_| !request.has_ended()));
    sections.extend(Some(writer.not_done()).filter(|section| !section.groups.is_empty()));
    Some((sections, risks))
}

struct Writer<'a> {
    report: &'a Report<'a>,
    request: &'a Request,
    language: Language,
    repository: &'a Repository,
    limit: usize,
}

impl Writer<'_> {
    fn done(&self) -> Section {
        let (lists, dates) = (&self.report.lists, self.report.window.search_range());
        let (language, labels) = (self.language, &self.request.labels);
        let merged = entries::most_notable_first(self.request, &lists.pulls_merged, |_| true);
        let more = self.more(Kind::PullRequest, "closed", &format!("is:merged merged:{dates}"));
        let work: Vec<_> = merged.iter().filter(|it| !self.request.is_routine(it)).collect();
        // What was done is the news, so it is given whole for longer than any other list.
        let whole = self.limit * 5;
        let is_long = work.len() > whole;
        let mut by_theme = BTreeMap::<_, Vec<_>>::new();
        merged.iter().for_each(|it| by_theme.entry(labels.theme(it)).or_default().push(*it));
        let mut groups = Vec::new();
        if work.len() > LIST_LIMIT && by_theme.keys().any(|theme| *theme != Theme::Other) {
            for (theme, items) in by_theme {
                let (title, limit) = match theme {
                    Theme::Critical => ("group-critical", self.limit),
                    Theme::Feature => ("group-feature", self.limit),
                    Theme::Fix => ("group-fix", self.limit),
                    Theme::Other => ("group-other", self.limit),
                    Theme::Upkeep => ("group-upkeep", self.limit / 2),
                };
                groups.push(self.group(title, &items, if is_long { limit } else { whole }, &more));
            }
        } else {
            let limit = if is_long { self.limit * 3 } else { whole };
            groups.push(self.group("group-merged", &merged, limit, &more));
        }
        let completed =
            entries::most_notable_first(self.request, &lists.issues_closed, Item::is_done);
        let more = self.more(Kind::Issue, "closed", &format!("reason:completed closed:{dates}"));
        groups.push(self.group("group-completed", &completed, self.limit * 2, &more));
        let mut section =
            Section::new(say!(language, "done"), groups).or(say!(language, "done-nothing"));
        if is_long {
            section.remarks.extend(self.tally("tally-authors", work.iter().map(|it| &it.author)));
            section
                .remarks
                .extend(self.tally("tally-labels", merged.iter().flat_map(|it| &it.labels)));
        }
        section
    }

    fn in_progress(&self) -> Section {
        let (pulls, issues): (Vec<_>, Vec<_>) =
            self.report.lists.in_progress.iter().partition(|it| it.kind == Kind::PullRequest);
        let more = self.more(Kind::Issue, "open", &format!("-no:assignee {}", self.open_at_end()));
        let assigned = self.group("group-assigned", &issues, self.limit, &more);
        let groups = self.new_and_older(Kind::PullRequest, &pulls).into_iter().chain([assigned]);
        Section::new(say!(self.language, "in-progress"), groups)
            .or(say!(self.language, "in-progress-nothing"))
    }

    fn pending(&self) -> Section {
        let groups = self.new_and_older(Kind::Issue, &self.report.lists.pending);
        Section::new(say!(self.language, "pending"), groups)
            .or(say!(self.language, "pending-nothing"))
    }

    /// What is new is news. Of the backlog, only the few most recently active are.
    fn new_and_older(&self, kind: Kind, items: &[&Item]) -> [Group; 2] {
        let window = self.report.window;
        let (new_title, older_title, filter) = match kind {
            Kind::Issue => (
                "group-new-issues",
                "group-older-issues",
                format!("no:assignee {}", self.open_at_end()),
            ),
            Kind::PullRequest => ("group-new-pulls", "group-older-pulls", self.open_at_end()),
        };
        let more = |created| self.more(kind, "open", &format!("{filter} created:{created}"));
        let new =
            entries::most_notable_first(self.request, items, |it| window.contains(it.created_at));
        let older: Vec<_> =
            items.iter().copied().filter(|it| it.created_at < window.start).collect();
        [
            self.group(new_title, &new, self.limit, &more(window.search_range())),
            self.group(older_title, &older, self.limit / 2, &more(format!("<{}", window.start))),
        ]
    }

    fn open_at_end(&self) -> String {
        match self.request.has_ended() {
            true => format!("-closed:<{}", self.report.window.end),
            false => "is:open".to_owned(),
        }
    }

    fn risks(&self) -> Section {
        let kinds: [(_, &[_], _); 5] = [
            ("group-blocked", &[Sign::OpenBlocker, Sign::BlockingLabel], ""),
            ("group-failing", &[Sign::FailingChecks], " status:failure"),
            ("group-changes-requested", &[Sign::ChangesRequested], " review:changes_requested"),
            ("group-overdue", &[Sign::OverdueMilestone], " -no:milestone"),
            ("group-awaiting-review", &[Sign::AwaitingReview], " review:none draft:false"),
        ];
        let (language, is_past) = (self.language, self.request.has_ended());
        let limit = if is_past { self.limit / 2 } else { self.limit };
        let groups = kinds.map(|(title, signs, filter)| {
            let risks = self.report.risks.iter().filter(|risk| signs.contains(&risk.signs[0]));
            let risks: Vec<_> = risks.map(|risk| (risk.item, risk)).collect();
            let kind = risks.last().map_or(Kind::Issue, |(item, _)| item.kind);
            let more = self.more(kind, "open", &format!("is:open{filter}"));
            self.fold(title, &risks, limit, &more, |risk| entries::risk(self.request, risk))
        });
        let mut section =
            Section::new(say!(language, if is_past { "risks-today" } else { "risks" }), groups);
        if is_past && !section.groups.is_empty() {
            section.remarks.push(say!(language, "risks-today-remark"));
        }
        section.or(say!(language, "risks-nothing"))
    }

    fn not_done(&self) -> Section {
        let (lists, dates) = (&self.report.lists, self.report.window.search_range());
        let issues =
            entries::most_notable_first(self.request, &lists.issues_closed, |it| !it.is_done());
        let more = |kind, filter| self.more(kind, "closed", &format!("{filter} closed:{dates}"));
        let pulls_more = more(Kind::PullRequest, "is:unmerged");
        let groups = [
            self.group("group-unmerged", &lists.pulls_closed_unmerged, self.limit / 2, &pulls_more),
            self.group(
                "group-not-completed",
                &issues,
                self.limit / 2,
                &more(Kind::Issue, "-reason:completed"),
            ),
        ];
        Section::new(say!(self.language, "not-done"), groups)
    }

    fn group(&self, title: &str, items: &[&Item], limit: usize, more: &str) -> Group {
        let items: Vec<_> = items.iter().map(|item| (*item, *item)).collect();
        self.fold(title, &items, limit, more, |item| entries::item(self.request, item))
    }

    /// Shows the first items, and counts the rest and the bots' routine ones. `title` is a message's id.
    fn fold<T: Copy>(
        &self,
        title: &str,
        rows: &[(&Item, T)],
        limit: usize,
        more: &str,
        entry: impl Fn(T) -> Entry,
    ) -> Group {
        let language = self.language;
        let (routine, others): (Vec<_>, Vec<_>) =
            rows.iter().partition(|(item, _)| self.request.is_routine(item));
        let (entries, rest) = others.split_at(shown(others.len(), limit));
        let link = |words: Line| Line::new().link(words.to_string(), more);
        let mut folds = Vec::new();
        if !rest.is_empty() {
            folds.push(link(say!(language, "more", "count" = rest.len())));
        }
        if !routine.is_empty() {
            let mut bots: Vec<_> =
                routine.iter().map(|(item, _): &(&Item, T)| item.author.clone()).collect();
            bots.sort();
            bots.dedup();
            let count =
                link(say!(language, "by-bots", "count" = routine.len(), "bots" = bots.len()));
            folds.push(count.text(format!(" ({})", language.few(&bots))));
        }
        let entries = entries.iter().map(|(_, row)| entry(*row)).collect();
        Group { title: Some(say!(language, title)), count: rows.len(), entries, folds }
    }

    /// The tracker's own list of such items. Gitea's can be narrowed only by `state`.
    fn more(&self, kind: Kind, state: &str, filter: &str) -> String {
        let (page, is) = if kind == Kind::Issue { ("issues", "issue") } else { ("pulls", "pr") };
        let page = format!("{}/{page}", self.repository.url.trim_end_matches('/'));
        let parameter = match self.repository.forge {
            Forge::GitHub => ("q", format!("is:{is} {filter}{}", self.request.filter.qualifiers())),
            Forge::Gitea => ("state", state.to_owned()),
        };
        Url::parse_with_params(&page, [parameter]).map_or(page, String::from)
    }

    /// The message `id`, with the commonest names and how often each occurs.
    fn tally<'a>(&self, id: &str, names: impl Iterator<Item = &'a String>) -> Option<Line> {
        const SHOWN: usize = 5;
        let (language, mut counts) = (self.language, BTreeMap::<_, usize>::new());
        names.for_each(|name| *counts.entry(name).or_default() += 1);
        let mut counts: Vec<_> = counts.into_iter().collect();
        counts.sort_by_key(|(_, count)| Reverse(*count));
        let (top, rest) = counts.split_at(shown(counts.len(), SHOWN));
        let mut names = language
            .join("comma", top.iter().map(|(name, count)| format!("{name} ({count})").into()));
        if !rest.is_empty() {
            names = say!(language, "and-others", "shown" = names, "count" = rest.len());
        }
        (!top.is_empty()).then(|| say!(language, id, "names" = names))
    }
}
