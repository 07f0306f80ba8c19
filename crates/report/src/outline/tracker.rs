//! The sections from the tracker.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use postern_tracker::{Forge, Item, Kind, Repository, State, Url};

use super::theme::Theme;
use super::{Entry, Group, LIST_LIMIT, Section, shown};
use crate::line::{Line, few};
use crate::risk::Sign;
use crate::{Report, Risk};

pub fn sections(report: &Report, repository: &Repository, limit: usize) -> Vec<Section> {
    let writer = Writer { report, repository, limit };
    let mut sections = vec![writer.done(), writer.in_progress(), writer.pending(), writer.risks()];
    sections.extend(Some(writer.not_done()).filter(|section| !section.groups.is_empty()));
    sections
}

struct Writer<'a> {
    report: &'a Report<'a>,
    repository: &'a Repository,
    limit: usize,
}

impl Writer<'_> {
    fn done(&self) -> Section {
        let (lists, dates) = (&self.report.lists, self.report.window.search_range());
        let merged = most_notable_first(&lists.pulls_merged, |_| true);
        let more = self.more(Kind::PullRequest, "closed", &format!("is:merged merged:{dates}"));
        let by_people = merged.iter().filter(|it| !it.bot).count();
        // What was done is the news, so it is given whole for longer than any other list.
        let whole = self.limit * 5;
        let is_long = by_people > whole;
        let mut groups = Vec::new();
        if by_people > LIST_LIMIT && merged.iter().any(|it| Theme::of(it) != Theme::Other) {
            for theme in Theme::ALL {
                let items: Vec<_> =
                    merged.iter().copied().filter(|it| Theme::of(it) == theme).collect();
                let limit = match theme {
                    _ if !is_long => whole,
                    Theme::Upkeep => self.limit / 2,
                    _ => self.limit,
                };
                groups.push(self.group(theme.title(), &items, limit, &more));
            }
        } else {
            let limit = if is_long { self.limit * 3 } else { whole };
            groups.push(self.group("Pull requests merged", &merged, limit, &more));
        }
        let completed = most_notable_first(&lists.issues_closed, Item::is_done);
        let more = self.more(Kind::Issue, "closed", &format!("reason:completed closed:{dates}"));
        groups.push(self.group("Issues completed", &completed, self.limit * 2, &more));
        let mut section = Section::new("Done", "Nothing was merged or completed.", groups);
        if is_long {
            let people = merged.iter().filter(|it| !it.bot).map(|it| &*it.author);
            section.remarks.extend(tally("Merged, by author", people));
            let labels = merged.iter().flat_map(|it| &it.labels).map(String::as_str);
            section.remarks.extend(tally("Merged, by label", labels));
        }
        section
    }

    fn in_progress(&self) -> Section {
        let (pulls, issues): (Vec<_>, Vec<_>) =
            self.report.lists.in_progress.iter().partition(|it| it.kind == Kind::PullRequest);
        let more = self.more(Kind::Issue, "open", &format!("-no:assignee {}", self.open_at_end()));
        let assigned = self.group("Assigned issues", &issues, self.limit, &more);
        let groups = self.new_and_older(Kind::PullRequest, &pulls).into_iter().chain([assigned]);
        Section::new("In progress", "No pull request or assigned issue was open.", groups)
    }

    fn pending(&self) -> Section {
        let groups = self.new_and_older(Kind::Issue, &self.report.lists.pending);
        Section::new("Pending", "No unassigned issue was open.", groups)
    }

    /// What is new is news. Of the backlog, only the few most recently active are.
    fn new_and_older(&self, kind: Kind, items: &[&Item]) -> [Group; 2] {
        let window = &self.report.window;
        let (noun, filter) = match kind {
            Kind::Issue => ("issues", format!("no:assignee {}", self.open_at_end())),
            Kind::PullRequest => ("pull requests", self.open_at_end()),
        };
        let more = |created| self.more(kind, "open", &format!("{filter} created:{created}"));
        let new = most_notable_first(items, |it| window.contains(it.created_at));
        let older: Vec<_> =
            items.iter().copied().filter(|it| it.created_at < window.start).collect();
        [
            self.group(&format!("New {noun}"), &new, self.limit, &more(window.search_range())),
            self.group(
                &format!("Older {noun}"),
                &older,
                self.limit / 2,
                &more(format!("<{}", window.start)),
            ),
        ]
    }

    fn open_at_end(&self) -> String {
        match self.report.window.end {
            end if end <= self.report.as_of => format!("-closed:<{end}"),
            _ => "is:open".to_owned(),
        }
    }

    fn risks(&self) -> Section {
        let kinds: [(_, &[_], _); 5] = [
            ("Blocked", &[Sign::OpenBlocker, Sign::BlockingLabel], ""),
            ("Failing checks", &[Sign::FailingChecks], " status:failure"),
            ("Changes requested", &[Sign::ChangesRequested], " review:changes_requested"),
            ("Overdue", &[Sign::OverdueMilestone], " -no:milestone"),
            ("Waiting for review", &[Sign::AwaitingReview], " review:none draft:false"),
        ];
        let groups = kinds.map(|(title, signs, filter)| {
            let risks = self.report.risks.iter().filter(|risk| signs.contains(&risk.signs[0]));
            let risks: Vec<_> = risks.map(|risk| (risk.item, risk)).collect();
            let kind = risks.last().map_or(Kind::Issue, |(item, _)| item.kind);
            let more = self.more(kind, "open", &format!("is:open{filter}"));
            self.fold(title, &risks, self.limit, &more, |risk| self.risk_entry(risk))
        });
        let mut section = Section::new("Risks and blockers", "None found.", groups);
        if self.report.window.end <= self.report.as_of && !section.groups.is_empty() {
            section
                .remarks
                .push("These are as they stand now, not as they stood in the period.".into());
        }
        section
    }

    fn not_done(&self) -> Section {
        let (lists, dates) = (&self.report.lists, self.report.window.search_range());
        let issues = most_notable_first(&lists.issues_closed, |it| !it.is_done());
        let more = |kind, filter| self.more(kind, "closed", &format!("{filter} closed:{dates}"));
        let pulls_more = more(Kind::PullRequest, "is:unmerged");
        let groups = [
            self.group(
                "Pull requests closed unmerged",
                &lists.pulls_closed_unmerged,
                self.limit / 2,
                &pulls_more,
            ),
            self.group(
                "Issues not completed",
                &issues,
                self.limit / 2,
                &more(Kind::Issue, "-reason:completed"),
            ),
        ];
        Section::new("Closed, not done", "", groups)
    }

    fn group(&self, title: &str, items: &[&Item], limit: usize, more: &str) -> Group {
        let items: Vec<_> = items.iter().map(|item| (*item, *item)).collect();
        self.fold(title, &items, limit, more, |item| self.entry(item))
    }

    /// Shows the first of people's items, and counts the rest and the bots'.
    fn fold<T: Copy>(
        &self,
        title: &str,
        rows: &[(&Item, T)],
        limit: usize,
        more: &str,
        entry: impl Fn(T) -> Entry,
    ) -> Group {
        let (bots, people): (Vec<_>, Vec<_>) = rows.iter().partition(|(item, _)| item.bot);
        let (entries, rest) = people.split_at(shown(people.len(), limit));
        let mut folds = Vec::new();
        if !rest.is_empty() {
            folds.push(Line::new().link(format!("{} more", rest.len()), more));
        }
        if !bots.is_empty() {
            let mut names: Vec<_> =
                bots.iter().map(|(item, _): &(&Item, T)| item.author.clone()).collect();
            names.sort();
            names.dedup();
            let whom = if names.len() == 1 { "a bot" } else { "bots" };
            let link = Line::new().link(format!("{} by {whom}", bots.len()), more);
            folds.push(link.text(format!(" ({})", few(&names))));
        }
        let entries = entries.iter().map(|(_, row)| entry(*row)).collect();
        Group { title: title.into(), count: rows.len(), entries, folds }
    }

    fn entry(&self, item: &Item) -> Entry {
        let mut about = vec![match &item.assignees[..] {
            [_, ..] if item.kind == Kind::Issue => format!("assigned to {}", few(&item.assignees)),
            _ => format!("by {}", item.author),
        }];
        about.extend((item.draft && item.state == State::Open).then(|| "draft".to_owned()));
        if item.ended_at().is_some_and(|at| at >= self.report.window.end) {
            about.push(
                if item.state == State::Merged { "merged since" } else { "closed since" }.into(),
            );
        } else if !item.is_done() {
            about.extend(item.state_reason.as_ref().map(|reason| reason.replace('_', " ")));
        }
        Entry {
            name: Line::new().link(format!("#{}", item.number), &item.url),
            title: Line::from(&item.title),
            about: about.join(", ").into(),
            reason: None,
            quote: None,
        }
    }

    fn risk_entry(&self, risk: &Risk) -> Entry {
        let quote = risk.latest_comment.as_ref().map(|comment| {
            let link =
                Line::new().link("Latest comment", comment.url.as_ref().unwrap_or(&risk.item.url));
            let day = self.report.window.day(comment.created_at);
            link.text(format!(", by {} on {day}: {}", comment.author, comment.body))
        });
        Entry { reason: Some(risk.reason.clone()), quote, ..self.entry(risk.item) }
    }

    /// The tracker's own list of such items. Gitea's can be narrowed only by `state`.
    fn more(&self, kind: Kind, state: &str, filter: &str) -> String {
        let (page, is) = if kind == Kind::Issue { ("issues", "issue") } else { ("pulls", "pr") };
        let page = format!("{}/{page}", self.repository.url.trim_end_matches('/'));
        let parameter = match self.repository.forge {
            Forge::GitHub => ("q", format!("is:{is} {filter}")),
            Forge::Gitea => ("state", state.to_owned()),
        };
        Url::parse_with_params(&page, [parameter]).map_or(page, String::from)
    }
}

/// By theme, then by how much was said about each.
fn most_notable_first<'a>(items: &[&'a Item], keep: impl Fn(&Item) -> bool) -> Vec<&'a Item> {
    let mut items: Vec<_> = items.iter().copied().filter(|item| keep(item)).collect();
    items.sort_by_cached_key(|item| (Theme::of(item), Reverse(item.comment_count)));
    items
}

/// The commonest names, each with how often it occurs.
fn tally<'a>(title: &str, names: impl Iterator<Item = &'a str>) -> Option<Line> {
    const SHOWN: usize = 5;
    let mut counts = BTreeMap::<_, usize>::new();
    names.for_each(|name| *counts.entry(name).or_default() += 1);
    let mut counts: Vec<_> = counts.into_iter().collect();
    counts.sort_by_key(|(_, count)| Reverse(*count));
    let (top, rest) = counts.split_at(shown(counts.len(), SHOWN));
    let mut parts: Vec<_> = top.iter().map(|(name, count)| format!("{name} ({count})")).collect();
    parts.extend(rest.first().map(|_| format!("and {} others", rest.len())));
    (!parts.is_empty()).then(|| format!("{title}: {}.", parts.join(", ")).into())
}
