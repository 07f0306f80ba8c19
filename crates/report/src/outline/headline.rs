//! What comes before the lists. Given several reports, these add them up.

use super::model::Section;
use crate::facts::{Lists, MilestoneProgress, Report};
use crate::language::{Language, say};
use crate::line::Line;
use crate::request::Request;
use crate::tasks::Outcome;

pub fn title(request: &Request, reports: &[Report]) -> Line {
    let Request { language, filter, window, .. } = request;
    let repositories = language.few(&Vec::from_iter(reports.iter().map(|it| it.repo.clone())));
    let title =
        say!(language, "title", "repositories" = repositories, "period" = window.label(*language));
    if filter.is_empty() {
        return title;
    }
    let authors = Some(&filter.authors).filter(|names| !names.is_empty());
    let parts = (filter.labels.iter().map(|name| say!(language, "only-label", "name" = name)))
        .chain(filter.milestone.iter().map(|name| say!(language, "only-milestone", "name" = name)))
        .chain(authors.map(|names| say!(language, "only-author", "names" = language.few(names))));
    say!(language, "title-filtered", "title" = title, "filter" = language.join("comma", parts))
}

pub fn window(Request { window, language, now, .. }: &Request) -> Line {
    let ((first, last), now) = (window.days(), window.minute(*now));
    say!(
        language,
        "window",
        "first" = first,
        "last" = last,
        "zone" = &window.time_zone,
        "now" = &now
    )
}

pub fn counts(request: &Request, reports: &[Report]) -> Line {
    let language = request.language;
    if !request.has_begun() {
        return say!(language, "not-begun");
    }
    let sum = |count: fn(&Report) -> usize| reports.iter().map(count).sum::<usize>();
    let mut clauses = Vec::new();
    if reports.iter().any(|it| it.repository.is_some()) {
        clauses.push(events(
            language,
            &[
                ("pulls-merged", sum(|it| it.lists.pulls_merged.len())),
                ("pulls-unmerged", sum(|it| it.lists.pulls_closed_unmerged.len())),
                ("pulls-opened", sum(|it| it.lists.pulls_opened.len())),
            ],
        ));
        let mut issues = events(
            language,
            &[
                ("issues-closed", sum(|it| it.lists.issues_closed.len())),
                ("issues-opened", sum(|it| it.lists.issues_opened.len())),
            ],
        );
        if let count @ 1.. =
            sum(|it| it.lists.issues_closed.iter().filter(|it| !it.is_done()).count())
        {
            issues[0] =
                say!(language, "not-completed", "closed" = issues[0].clone(), "count" = count);
        }
        clauses.push(issues);
        if clauses.iter().all(Vec::is_empty) {
            clauses.push(vec![say!(language, "nothing-happened")]);
        }
        let (active, pending) =
            (sum(|it| it.lists.in_progress.len()), sum(|it| it.lists.pending.len()));
        let mut open = vec![say!(language, "still-open", "active" = active, "pending" = pending)];
        // Risks are today's, so they are no news of a period that is over.
        if !request.has_ended() {
            open.push(say!(language, "at-risk", "count" = sum(|it| it.risks.len())));
        }
        clauses.push(open);
    }
    clauses.extend(of_agents(language, reports));
    clauses.retain(|clause| !clause.is_empty());
    let clauses = clauses.into_iter().map(|clause| language.join("comma", clause));
    say!(language, "sentence", "words" = language.join("semicolon", clauses))
}

/// Returns the clauses on tasks, and on the held work that is on no task's line.
fn of_agents(language: Language, reports: &[Report]) -> Vec<Vec<Line>> {
    if reports.iter().all(|report| report.tasks.is_none()) {
        return Vec::new();
    }
    let count = |outcome| reports.iter().flat_map(|report| report.tasks_with(outcome)).count();
    let mut tasks = events(
        language,
        &[
            ("tasks-merged", count(Outcome::Merged)),
            ("tasks-dropped", count(Outcome::Dropped)),
            ("tasks-in-progress", count(Outcome::InProgress)),
            ("tasks-ended-outside", count(Outcome::EndedOutsidePeriod)),
            ("tasks-waiting", count(Outcome::Waiting)),
        ],
    );
    let held_count = reports.iter().flat_map(Report::held_apart_from_tasks).count();
    let held = events(language, &[("submissions-held", held_count)]);
    if reports.iter().any(|report| report.are_tasks_unreadable) {
        tasks.push(say!(language, "tasks-unknown"));
    } else if reports.iter().all(Report::is_blank) {
        tasks.push(say!(language, "agents-nothing"));
    }
    vec![tasks, held]
}

/// "3 issues closed" and "1 opened", with no word about what didn't happen.
fn events(language: Language, counts: &[(&str, usize)]) -> Vec<Line> {
    let happened = counts.iter().filter(|(_, count)| *count > 0).enumerate();
    let event = |(place, (id, count)): (_, &(&str, usize))| {
        say!(language, &format!("{id}{}", if place == 0 { "" } else { "-too" }), "count" = *count)
    };
    happened.map(event).collect()
}

pub fn comparison(request: &Request, reports: &[Report]) -> Option<Line> {
    let (language, window) = (request.language, request.previous.as_ref()?);
    let change = |count: fn(&Lists<usize>) -> usize| {
        let before: usize = reports.iter().flat_map(|it| &it.previous).map(count).sum();
        let now: usize = reports.iter().map(|it| count(&it.lists.lengths())).sum();
        Line::from(format!("{before} → {now}"))
    };
    let changes = [
        say!(
            language,
            "compared-pulls",
            "merged" = change(|it| it.pulls_merged),
            "opened" = change(|it| it.pulls_opened)
        ),
        say!(
            language,
            "compared-issues",
            "closed" = change(|it| it.issues_closed),
            "opened" = change(|it| it.issues_opened)
        ),
        say!(
            language,
            "compared-open",
            "active" = change(|it| it.in_progress),
            "pending" = change(|it| it.pending)
        ),
    ];
    let changes = language.join("semicolon", changes);
    Some(say!(language, "compared", "period" = window.label(language), "changes" = changes))
}

pub fn milestone(report: &Report) -> Option<Line> {
    let MilestoneProgress { milestone, completion } = report.milestone.as_ref()?;
    let (language, closed, total) = (report.request.language, completion.closed, completion.total);
    let progress = say!(
        language,
        "milestone-progress",
        "name" = &milestone.title,
        "closed" = closed,
        "total" = total,
        "percent" = (closed * 100).checked_div(total).unwrap_or(0),
    );
    let due = milestone.due_on.map(|due| say!(language, "milestone-due", "day" = due.day()));
    Some(say!(
        language,
        "sentence",
        "words" = language.join("semicolon", [progress].into_iter().chain(due))
    ))
}

/// A model's paragraph, marked as one.
pub fn summary(report: &Report) -> Option<Section> {
    let language = report.request.language;
    let remarks = vec![report.opening.clone()?, say!(language, "summary-credit")];
    Some(Section::of_text(say!(language, "summary"), remarks))
}
