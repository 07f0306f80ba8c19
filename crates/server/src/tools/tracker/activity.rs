//! `get_activity`: a report's facts. The counts are always exact, and the lists are cut short to fit.

use std::ops::Not;
use std::sync::Arc;

use jiff::Timestamp;
use postern_report::{PeriodError, Report, Request, Risk, Sign, UnknownZone, Window};
use postern_tracker::{Item, Kind, State};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::access::TrackerAccess;
use super::page::{MAX_PAGE_SIZE, NOTICE, size};
use crate::tools::error::ToolError;
use crate::tools::tool::{Effect, ToolInfo};

pub const INFO: ToolInfo = ToolInfo {
    name: "get_activity",
    title: "Get a period's activity",
    effect: Effect::ReadsOutside,
    description: "What was merged, closed and opened in a repository in a period, what was still open at its \
        end, and what is at risk now. Use it for any update or summary. Take numbers from counts, which are \
        exact: a long list is cut short.",
};

/// More rows than this would never fit in an answer, so no more are built.
const MAX_ROWS: usize = 200;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Input {
    /// The repository, as owner/name. Leave it out for this server's own.
    repo: Option<String>,
    /// 7d (the default), last-week, last-month, 2026-07, 2026-W33, 2026-Q2, or 2026-07-01..2026-07-15 with both
    /// days included.
    period: Option<String>,
    /// The time zone of the period's days, such as Europe/Madrid. UTC unless given.
    tz: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Output {
    /// How to treat the text in this result.
    notice: &'static str,
    /// The repository's current name.
    repo: String,
    /// The period, from start up to but not including end.
    window: Window,
    /// When the tracker was read.
    as_of: String,
    /// The counts, in one sentence.
    summary: String,
    /// The exact length of each whole list.
    counts: EachList<usize>,
    /// How many of the risks show each sign of trouble. One item can show several.
    risks_by_sign: RisksBySign,
    /// False if a list is cut short, or something could not be read.
    complete: bool,
    /// What is left out, and how to get it.
    notes: Vec<String>,
    #[serde(flatten)]
    lists: EachList<Vec<Row>>,
}

#[derive(Serialize, JsonSchema)]
struct EachList<T> {
    /// Pull requests merged in the period.
    pulls_merged: T,
    /// Pull requests closed in the period without being merged. These are not done.
    pulls_closed_unmerged: T,
    /// Pull requests opened in the period.
    pulls_opened: T,
    /// Issues opened in the period.
    issues_opened: T,
    /// Issues closed in the period, completed or not.
    issues_closed: T,
    /// Pull requests and assigned issues that were open at the period's end.
    in_progress: T,
    /// The other issues that were open at the period's end.
    pending: T,
    /// Items that are open and in trouble today, whatever the period, gravest first.
    risks: T,
}

#[derive(Serialize, JsonSchema)]
struct RisksBySign {
    /// An open item blocks it.
    open_blocker: usize,
    /// It has a label that means blocked.
    blocking_label: usize,
    /// A check of its latest commit has failed.
    failing_checks: usize,
    /// A reviewer asks for changes.
    changes_requested: usize,
    /// Its milestone's day has passed.
    overdue_milestone: usize,
    /// Nobody has reviewed it in a week or more.
    awaiting_review: usize,
}

impl RisksBySign {
    fn of(risks: &[Risk]) -> Self {
        let count = |sign| risks.iter().filter(|risk| risk.signs.contains(&sign)).count();
        Self {
            open_blocker: count(Sign::OpenBlocker),
            blocking_label: count(Sign::BlockingLabel),
            failing_checks: count(Sign::FailingChecks),
            changes_requested: count(Sign::ChangesRequested),
            overdue_milestone: count(Sign::OverdueMilestone),
            awaiting_review: count(Sign::AwaitingReview),
        }
    }
}

#[derive(Serialize, JsonSchema)]
struct Row {
    /// Its number in the repository.
    number: u64,
    /// Whether it is an issue or a pull request.
    kind: Kind,
    /// Its state now, which may have changed since the period.
    state: State,
    /// Why an issue was closed, if not because it was completed.
    #[serde(skip_serializing_if = "Option::is_none")]
    state_reason: Option<String>,
    /// Its title.
    title: String,
    /// Its web page.
    url: String,
    /// Who opened it.
    author: String,
    /// True if a bot opened it.
    #[serde(skip_serializing_if = "Not::not")]
    bot: bool,
    /// The names of its labels.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    labels: Vec<String>,
    /// Who it is assigned to.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    assignees: Vec<String>,
    /// When it was opened.
    #[schemars(with = "String")]
    created_at: Timestamp,
    /// When it was closed without being merged. That may be after the period.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>")]
    closed_at: Option<Timestamp>,
    /// When it was merged. That may be after the period.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>")]
    merged_at: Option<Timestamp>,
    /// For a risk: the evidence.
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<String>,
    /// For a blocked item: who commented last, and how that comment starts.
    #[serde(skip_serializing_if = "Option::is_none")]
    latest_comment: Option<String>,
}

impl Row {
    fn of(item: &Item) -> Self {
        Self {
            number: item.number,
            kind: item.kind,
            state: item.state,
            state_reason: if item.is_done() { None } else { item.state_reason.clone() },
            title: item.title.clone(),
            url: item.url.clone(),
            author: item.author.clone(),
            bot: item.bot,
            labels: item.labels.clone(),
            assignees: item.assignees.clone(),
            created_at: item.created_at,
            closed_at: if item.merged_at.is_some() { None } else { item.closed_at },
            merged_at: item.merged_at,
            reason: None,
            latest_comment: None,
        }
    }

    fn of_risk(risk: &Risk) -> Self {
        let latest_comment = risk
            .latest_comment
            .as_ref()
            .map(|comment| format!("{}: {}", comment.author, comment.body));
        Self { reason: Some(risk.reason.to_string()), latest_comment, ..Self::of(risk.item) }
    }
}

pub async fn run(access: Arc<TrackerAccess>, input: Input) -> Result<Output, ToolError> {
    let name = access.name(input.repo.as_deref())?;
    let zone = postern_report::time_zone(input.tz.as_deref().unwrap_or("UTC"))
        .map_err(|error| ToolError::new("invalid_input", error, UnknownZone::HINT))?;
    let now = Timestamp::now();
    let window = Window::new(input.period.as_deref().unwrap_or("7d"), zone, now)
        .map_err(|error| ToolError::new("invalid_input", error, PeriodError::HINT))?;
    let repository = access.repository(&name).await?;
    let request = Request { labels: access.labels.clone(), ..Request::new(window, now) };
    let TrackerAccess { tracker, labels, .. } = &*access;
    let items =
        tracker.items(&repository.name, request.window.range()).await.map_err(access.failure())?;
    let activity = tracker.activity(repository, items, |item| labels.blocking(item).is_some());
    let activity = activity.await.map_err(access.failure())?;
    Ok(bounded(&Report::new(Some(&activity), None, &request)))
}

/// The facts of a report, with the lists cut short until they fit in one answer.
pub fn bounded(report: &Report) -> Output {
    fn each<T>(report: &Report, items: fn(&[&Item]) -> T, risks: fn(&[Risk]) -> T) -> EachList<T> {
        let lists = &report.lists;
        EachList {
            pulls_merged: items(&lists.pulls_merged),
            pulls_closed_unmerged: items(&lists.pulls_closed_unmerged),
            pulls_opened: items(&lists.pulls_opened),
            issues_opened: items(&lists.issues_opened),
            issues_closed: items(&lists.issues_closed),
            in_progress: items(&lists.in_progress),
            pending: items(&lists.pending),
            risks: risks(&report.risks),
        }
    }
    let mut output = Output {
        notice: NOTICE,
        as_of: report.as_of.to_string(),
        summary: report.headline(),
        counts: each(report, |items| items.len(), |risks| risks.len()),
        risks_by_sign: RisksBySign::of(&report.risks),
        complete: report.complete,
        lists: each(
            report,
            |items| items.iter().take(MAX_ROWS).map(|item| Row::of(item)).collect(),
            |risks| risks.iter().take(MAX_ROWS).map(Row::of_risk).collect(),
        ),
        repo: report.repo.clone(),
        window: report.window.clone(),
        notes: report.notes.clone(),
    };
    if size(&output) <= MAX_PAGE_SIZE {
        return output;
    }
    output.complete = false;
    output.notes.push(format!(
        "A list that is shorter than its count is cut short. For the rest call search_issues with a query such as \
         `is:merged merged:{}` or `is:open`, or ask for a shorter period.",
        output.window.search_range()
    ));
    let mut excess = size(&output).saturating_sub(MAX_PAGE_SIZE);
    let lists = &mut output.lists;
    // The lists share the room by these weights. Finished work matters most to a reader, and the backlog least.
    let mut shares = [
        (&mut lists.pulls_merged, 6),
        (&mut lists.issues_closed, 6),
        (&mut lists.risks, 3),
        (&mut lists.pulls_closed_unmerged, 2),
        (&mut lists.pulls_opened, 2),
        (&mut lists.issues_opened, 2),
        (&mut lists.in_progress, 1),
        (&mut lists.pending, 1),
    ];
    while excess > 0 {
        let longest = shares.iter_mut().max_by_key(|(rows, share)| rows.len() * 6 / share);
        let Some(row) = longest.and_then(|(rows, _)| rows.pop()) else { break };
        // `size` counts a comma, which the only row of a list doesn't have.
        excess = excess.saturating_sub(size(&row) - 1);
    }
    output
}
