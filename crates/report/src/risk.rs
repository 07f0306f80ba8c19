//! Open items that are in trouble now, each with what shows it.
//!
//! Checks and reviews are known only for the pull requests that the tracker looked up, and never for a draft.

use std::cmp::Reverse;

use postern_text::excerpt;
use postern_tracker::{Activity, Comment, Item, LookUp, State};
use serde::Serialize;

use crate::language::say;
use crate::line::Line;
use crate::request::Request;

const MIN_DAYS_WITHOUT_REVIEW: usize = 7;
const MAX_NAMED_BLOCKERS: usize = 5;
/// In characters.
const MAX_QUOTE_LENGTH: usize = 280;

#[derive(Serialize)]
pub struct Risk<'a> {
    #[serde(flatten)]
    pub item: &'a Item,
    /// The evidence for all of the signs, in words.
    pub reason: Line,
    /// At least one sign, the gravest first.
    pub signs: Vec<Sign>,
    /// An excerpt of the last comment, if the item is blocked.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub latest_comment: Option<Box<Comment>>,
}

impl Risk<'_> {
    /// Returns the sign that the item is listed under.
    pub(crate) fn gravest_sign(&self) -> Sign {
        self.signs[0]
    }
}

/// A sign of trouble. The gravest comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Sign {
    /// Another open item blocks it.
    OpenBlocker,
    /// It has a label that means blocked.
    BlockingLabel,
    /// The latest run of a check on its latest commit failed, was cancelled or needs action.
    FailingChecks,
    /// A reviewer's latest verdict asks for changes.
    ChangesRequested,
    /// Its milestone is still open, and the due date has passed.
    OverdueMilestone,
    /// It was opened a week or more ago, and nobody but its author has reviewed it.
    AwaitingReview,
}

/// Finds the open items that are at risk, the gravest first.
pub(crate) fn find<'a>(activity: &'a Activity, request: &Request) -> Vec<Risk<'a>> {
    let not_looked_up = LookUp::default();
    let mut risks = Vec::new();
    for item in &activity.items {
        if item.state == State::Open {
            let look_up = activity.look_ups.get(&item.number).unwrap_or(&not_looked_up);
            risks.extend(assess(item, look_up, request));
        }
    }
    risks.sort_by_key(|risk| {
        let within_sign = Reverse((risk.signs.len(), risk.item.updated_at, risk.item.number));
        (risk.gravest_sign(), within_sign)
    });
    risks
}

/// Returns `None` if `item` shows no sign of trouble.
fn assess<'a>(item: &'a Item, look_up: &LookUp, request: &Request) -> Option<Risk<'a>> {
    let findings = [
        (Sign::OpenBlocker, open_blockers(item, look_up, request)),
        (Sign::BlockingLabel, blocking_label(item, request)),
        (Sign::FailingChecks, failing_checks(look_up, request)),
        (Sign::ChangesRequested, requested_changes(look_up, request)),
        (Sign::OverdueMilestone, overdue_milestone(item, request)),
        (Sign::AwaitingReview, long_wait_for_review(item, look_up, request)),
    ];
    let mut signs = Vec::new();
    let mut reasons = Vec::new();
    for (sign, evidence) in findings {
        if let Some(evidence) = evidence {
            signs.push(sign);
            reasons.push(evidence);
        }
    }
    if signs.is_empty() {
        return None;
    }
    Some(Risk {
        item,
        reason: request.language.join("semicolon", reasons),
        signs,
        latest_comment: look_up.latest_comment.as_ref().map(quote).map(Box::new),
    })
}

fn open_blockers(item: &Item, look_up: &LookUp, request: &Request) -> Option<Line> {
    let language = request.language;
    let count = item.open_blockers.max(look_up.blockers.count()) as usize;
    if count == 0 {
        return None;
    }
    let mut links = Vec::new();
    for blocker in look_up.blockers.here.iter().take(MAX_NAMED_BLOCKERS) {
        links.push(Line::item_link(blocker.number, &blocker.url));
    }
    if links.is_empty() {
        return Some(say!(language, "blocked-by-unnamed", "count" = count));
    }
    let unnamed = count - links.len();
    let items = language.and_more(language.join("comma", links), unnamed);
    Some(say!(language, "blocked-by", "items" = items))
}

fn blocking_label(item: &Item, request: &Request) -> Option<Line> {
    let label = request.labels.blocking(item)?;
    Some(say!(request.language, "labelled", "label" = Line::from(label)))
}

fn failing_checks(look_up: &LookUp, request: &Request) -> Option<Line> {
    let language = request.language;
    let checks = &look_up.pull.as_ref()?.checks.failing;
    if checks.is_empty() {
        return None;
    }
    Some(say!(language, "failing-checks", "names" = language.first_few(checks)))
}

fn requested_changes(look_up: &LookUp, request: &Request) -> Option<Line> {
    let language = request.language;
    let reviewers = &look_up.pull.as_ref()?.reviews.changes_requested_by;
    if reviewers.is_empty() {
        return None;
    }
    Some(say!(language, "changes-requested", "names" = language.first_few(reviewers)))
}

fn overdue_milestone(item: &Item, request: &Request) -> Option<Line> {
    let milestone = item.milestone.as_ref()?;
    let due = milestone.due_on?;
    // The day must be over both where the deadline was set and where the report is read.
    let has_passed = due.at < request.now && due.day() < request.window.day(request.now);
    if !has_passed {
        return None;
    }
    Some(say!(request.language, "overdue", "name" = &milestone.title, "day" = due.day()))
}

fn long_wait_for_review(item: &Item, look_up: &LookUp, request: &Request) -> Option<Line> {
    let reviews = &look_up.pull.as_ref()?.reviews;
    let hours_open = request.now.duration_since(item.created_at).as_hours();
    let days_open = usize::try_from(hours_open / 24).unwrap_or(0);
    if reviews.submitted > 0 || days_open < MIN_DAYS_WITHOUT_REVIEW {
        return None;
    }
    Some(say!(request.language, "no-review", "count" = days_open))
}

/// Cuts a comment down to the start of its own words, without the lines that it quotes.
fn quote(comment: &Comment) -> Comment {
    let own_lines: Vec<&str> = comment.body.lines().filter(|line| !line.starts_with('>')).collect();
    let own_words = own_lines.join("\n");
    let words = if own_words.trim().is_empty() { &comment.body } else { &own_words };
    Comment { body: excerpt(words, MAX_QUOTE_LENGTH), ..comment.clone() }
}
