//! Open items that are in trouble now, each with what shows it.

use std::cmp::Reverse;

use jiff::Timestamp;
use jiff::tz::Offset;
use postern_tracker::{Activity, Comment, Item, LookUp, State, excerpt};
use serde::Serialize;

use crate::Window;
use crate::line::{Line, count, few};

const LONG_WAIT_DAYS: i64 = 7;
const QUOTE_LIMIT: usize = 280;

#[derive(Serialize)]
pub struct Risk<'a> {
    #[serde(flatten)]
    pub item: &'a Item,
    /// The evidence, in words.
    pub reason: Line,
    /// Its kinds, gravest first.
    pub(crate) signs: Vec<Sign>,
    /// For a blocked item, with its body cut to an excerpt.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub latest_comment: Option<Box<Comment>>,
}

/// Gravest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Sign {
    OpenBlocker,
    BlockingLabel,
    FailingChecks,
    ChangesRequested,
    OverdueMilestone,
    AwaitingReview,
}

pub(crate) fn find<'a>(activity: &'a Activity, window: &Window, now: Timestamp) -> Vec<Risk<'a>> {
    let nothing = LookUp::default();
    let open = activity.items.iter().filter(|item| item.state == State::Open);
    let mut risks: Vec<_> = open
        .filter_map(|item| {
            let look_up = activity.look_ups.get(&item.number).unwrap_or(&nothing);
            let (signs, lines): (Vec<_>, Vec<_>) =
                evidence(item, look_up, window, now).into_iter().unzip();
            let reason = lines.into_iter().reduce(|all, line| all.text("; ").append(line))?;
            Some(Risk {
                item,
                reason,
                signs,
                latest_comment: look_up.latest_comment.as_ref().map(quote),
            })
        })
        .collect();
    risks.sort_by_key(|it| {
        (it.signs[0], Reverse((it.signs.len(), it.item.updated_at, it.item.number)))
    });
    risks
}

fn evidence(item: &Item, look_up: &LookUp, window: &Window, now: Timestamp) -> Vec<(Sign, Line)> {
    let mut found = Vec::new();
    let blockers = item.open_blockers.max(look_up.blockers.count()) as usize;
    if blockers > 0 {
        let named = &look_up.blockers.here[..look_up.blockers.here.len().min(5)];
        let links = named.iter().map(|it| Line::new().link(format!("#{}", it.number), &it.url));
        let line = match (links.reduce(|all, it| all.text(", ").append(it)), blockers - named.len())
        {
            (None, all) => Line::from(count(all, "open item")),
            (Some(links), 0) => links,
            (Some(links), more) => links.text(format!(" and {more} more")),
        };
        found.push((Sign::OpenBlocker, Line::from("blocked by ").append(line)));
    }
    let mut say = |sign, text: String| found.push((sign, Line::from(text)));
    if let Some(label) = item.blocking_label() {
        say(Sign::BlockingLabel, format!("labelled “{label}”"));
    }
    if let Some(pull) = &look_up.pull {
        if !pull.checks.failing.is_empty() {
            say(Sign::FailingChecks, format!("failing checks: {}", few(&pull.checks.failing)));
        }
        if !pull.reviews.changes_requested_by.is_empty() {
            let reviewers = few(&pull.reviews.changes_requested_by);
            say(Sign::ChangesRequested, format!("changes requested by {reviewers}"));
        }
        let days = now.duration_since(item.created_at).as_hours() / 24;
        if pull.reviews.submitted == 0 && days >= LONG_WAIT_DAYS {
            say(Sign::AwaitingReview, format!("no review in the {days} days since it was opened"));
        }
    }
    if let Some(milestone) = &item.milestone
        && let Some(due) = milestone.due_on.filter(|due| *due < now)
        // A deadline is a day, which the trackers store as some instant of it.
        && let due = Offset::UTC.to_datetime(due).date()
        && due < window.day(now)
    {
        say(
            Sign::OverdueMilestone,
            format!("milestone “{}” is overdue since {due}", milestone.title),
        );
    }
    found.sort_by_key(|(sign, _)| *sign);
    found
}

/// A reply's own words, without the lines that it quotes.
fn quote(comment: &Comment) -> Box<Comment> {
    let own: Vec<_> = comment.body.lines().filter(|line| !line.starts_with('>')).collect();
    let own = own.join("\n");
    let body = excerpt(if own.trim().is_empty() { &comment.body } else { &own }, QUOTE_LIMIT);
    Box::new(Comment { body, ..comment.clone() })
}
