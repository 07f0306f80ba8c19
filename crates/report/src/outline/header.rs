//! The title and the paragraphs that come before the lists. Given several reports, these add them up.

use super::model::Section;
use crate::language::say;
use crate::line::Line;
use crate::lists::Lists;
use crate::report::{MilestoneProgress, Report};
use crate::request::Request;

pub fn title(request: &Request, reports: &[Report]) -> Line {
    let language = request.language;
    let names: Vec<String> = reports.iter().map(|report| report.repo.clone()).collect();
    let repositories = language.first_few(&names);
    let period = request.window.label(language);
    let title = say!(language, "title", "repositories" = repositories, "period" = period);
    if request.filter.is_empty() {
        return title;
    }
    say!(language, "title-filtered", "title" = title, "filter" = describe_filter(request))
}

fn describe_filter(request: &Request) -> Line {
    let language = request.language;
    let filter = &request.filter;
    let mut parts = Vec::new();
    for label in &filter.labels {
        parts.push(say!(language, "only-label", "name" = label));
    }
    if let Some(milestone) = &filter.milestone {
        parts.push(say!(language, "only-milestone", "name" = milestone));
    }
    if !filter.authors.is_empty() {
        parts.push(say!(language, "only-author", "names" = language.first_few(&filter.authors)));
    }
    language.join("comma", parts)
}

/// Says which days the report covers, and when it was made.
pub fn dates(request: &Request) -> Line {
    let window = &request.window;
    say!(
        request.language,
        "window",
        "first" = window.first_day(),
        "last" = window.last_day(),
        "zone" = &window.time_zone,
        "now" = &window.local_time(request.now),
    )
}

/// Compares the counts with those of the window before, if that was asked for.
pub fn comparison(request: &Request, reports: &[Report]) -> Option<Line> {
    let language = request.language;
    let previous_window = request.previous.as_ref()?;
    let before = Lists::total(reports.iter().filter_map(|report| report.previous));
    let now = Lists::total(reports.iter().map(|report| report.lists.lengths()));

    let pulls = say!(
        language,
        "compared-pulls",
        "merged" = change(before.pulls_merged, now.pulls_merged),
        "opened" = change(before.pulls_opened, now.pulls_opened),
    );
    let issues = say!(
        language,
        "compared-issues",
        "closed" = change(before.issues_closed, now.issues_closed),
        "opened" = change(before.issues_opened, now.issues_opened),
    );
    let open = say!(
        language,
        "compared-open",
        "active" = change(before.in_progress, now.in_progress),
        "pending" = change(before.pending, now.pending),
    );
    let changes = language.join("semicolon", [pulls, issues, open]);
    let period = previous_window.label(language);
    Some(say!(language, "compared", "period" = period, "changes" = changes))
}

fn change(before: usize, now: usize) -> Line {
    Line::from(format!("{before} → {now}"))
}

/// Says how far the milestone has come, if the report is narrowed to one.
pub fn milestone(report: &Report) -> Option<Line> {
    let language = report.request.language;
    let MilestoneProgress { milestone, completion } = report.milestone.as_ref()?;
    let percent = (completion.closed * 100).checked_div(completion.total).unwrap_or(0);
    let mut clauses = vec![say!(
        language,
        "milestone-progress",
        "name" = &milestone.title,
        "closed" = completion.closed,
        "total" = completion.total,
        "percent" = percent,
    )];
    if let Some(due) = milestone.due_on {
        clauses.push(say!(language, "milestone-due", "day" = due.day()));
    }
    Some(say!(language, "sentence", "words" = language.join("semicolon", clauses)))
}

/// Returns the section with a model's paragraph, which is marked as one.
pub fn summary(report: &Report) -> Option<Section> {
    let language = report.request.language;
    let paragraph = report.summary.clone()?;
    let credit = say!(language, "summary-credit");
    Some(Section::of_text(say!(language, "summary"), vec![paragraph, credit]))
}
