//! The one sentence that has a report's counts. Given several reports, it adds them up.

use crate::language::{Language, say};
use crate::line::Line;
use crate::lists::Lists;
use crate::report::Report;
use crate::request::Request;
use crate::tasks::Outcome;

/// Some counts of one kind of thing. Commas part the counts, and semicolons the clauses.
type Clause = Vec<Line>;

pub fn headline(request: &Request, reports: &[Report]) -> Line {
    let language = request.language;
    if !request.has_begun() {
        return say!(language, "not-begun");
    }
    let mut clauses = Vec::new();
    if reports.iter().any(|report| report.repository.is_some()) {
        clauses.extend(tracker_clauses(request, reports));
    }
    if reports.iter().any(|report| report.tasks.is_some()) {
        clauses.push(task_clause(language, reports));
        let held_count = reports.iter().flat_map(Report::held_apart_from_tasks).count();
        clauses.push(word_counts(language, &[("submissions-held", held_count)]));
    }
    clauses.retain(|clause| !clause.is_empty());
    let clauses = clauses.into_iter().map(|clause| language.join("comma", clause));
    say!(language, "sentence", "words" = language.join("semicolon", clauses))
}

fn tracker_clauses(request: &Request, reports: &[Report]) -> Vec<Clause> {
    let language = request.language;
    let totals = Lists::total(reports.iter().map(|report| report.lists.lengths()));
    let pulls = word_counts(
        language,
        &[
            ("pulls-merged", totals.pulls_merged),
            ("pulls-unmerged", totals.pulls_closed_unmerged),
            ("pulls-opened", totals.pulls_opened),
        ],
    );
    let mut issues = word_counts(
        language,
        &[("issues-closed", totals.issues_closed), ("issues-opened", totals.issues_opened)],
    );
    let closed_issues = reports.iter().flat_map(|report| &report.lists.issues_closed);
    let not_completed = closed_issues.filter(|issue| !issue.is_done()).count();
    if not_completed > 0
        && let Some(closed) = issues.first_mut()
    {
        *closed =
            say!(language, "not-completed", "closed" = closed.clone(), "count" = not_completed);
    }

    let mut open = vec![say!(
        language,
        "still-open",
        "active" = totals.in_progress,
        "pending" = totals.pending,
    )];
    // Risks are today's, so they are no news of a period that is over.
    if !request.has_ended() {
        let risk_count: usize = reports.iter().map(|report| report.risks.len()).sum();
        open.push(say!(language, "at-risk", "count" = risk_count));
    }

    if pulls.is_empty() && issues.is_empty() {
        return vec![vec![say!(language, "nothing-happened")], open];
    }
    vec![pulls, issues, open]
}

fn task_clause(language: Language, reports: &[Report]) -> Clause {
    let count = |outcome| reports.iter().flat_map(|report| report.tasks_with(outcome)).count();
    let mut clause = word_counts(
        language,
        &[
            ("tasks-merged", count(Outcome::Merged)),
            ("tasks-dropped", count(Outcome::Dropped)),
            ("tasks-in-progress", count(Outcome::InProgress)),
            ("tasks-ended-outside", count(Outcome::EndedOutsidePeriod)),
            ("tasks-waiting", count(Outcome::Waiting)),
        ],
    );
    if reports.iter().any(|report| report.are_tasks_unreadable) {
        clause.push(say!(language, "tasks-unknown"));
    } else if reports.iter().all(Report::is_blank) {
        clause.push(say!(language, "agents-nothing"));
    }
    clause
}

/// Words each count that isn't zero with its message. Only the first names the noun, as in "3 issues closed, 1 opened".
fn word_counts(language: Language, counts: &[(&str, usize)]) -> Clause {
    let mut clause = Vec::new();
    for &(id, count) in counts {
        if count == 0 {
            continue;
        }
        let id = if clause.is_empty() { id.to_owned() } else { format!("{id}-too") };
        clause.push(say!(language, &id, "count" = count));
    }
    clause
}
