//! Open items that are in trouble now, each with what shows it.

use std::cmp::Reverse;

use postern_text::excerpt;
use postern_tracker::{Activity, Comment, Item, LookUp, State};
use serde::Serialize;

use crate::language::say;
use crate::line::Line;
use crate::request::Request;

const LONG_WAIT_DAYS: usize = 7;
const QUOTE_LIMIT: usize = 280;

#[derive(Serialize)]
pub struct Risk<'a> {
    #[serde(flatten)]
    pub item: &'a Item,
    /// The evidence, in words.
    pub reason: Line,
    /// Its kinds, gravest first.
    pub signs: Vec<Sign>,
    /// For a blocked item, with its body cut to an excerpt.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub latest_comment: Option<Box<Comment>>,
}

/// Gravest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Sign {
    OpenBlocker,
    BlockingLabel,
    FailingChecks,
    ChangesRequested,
    OverdueMilestone,
    AwaitingReview,
}

pub(crate) fn find<'a>(activity: &'a Activity, request: &Request) -> Vec<Risk<'a>> {
    let nothing = LookUp::default();
    let open = activity.items.iter().filter(|item| item.state == State::Open);
    let mut risks: Vec<_> = open
        .filter_map(|item| {
            let look_up = activity.look_ups.get(&item.number).unwrap_or(&nothing);
            let (signs, lines): (Vec<_>, Vec<_>) =
                evidence(item, look_up, request).into_iter().unzip();
            (!signs.is_empty()).then(|| Risk {
                item,
                reason: request.language.join("semicolon", lines),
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

fn evidence(item: &Item, look_up: &LookUp, request: &Request) -> Vec<(Sign, Line)> {
    let (language, now, mut found) = (request.language, request.now, Vec::new());
    let blockers = item.open_blockers.max(look_up.blockers.count()) as usize;
    if blockers > 0 {
        let named = &look_up.blockers.here[..look_up.blockers.here.len().min(5)];
        let links = named.iter().map(|it| Line::new().link(format!("#{}", it.number), &it.url));
        let items = language.and_more(language.join("comma", links), blockers - named.len());
        let line = match named {
            [] => say!(language, "blocked-by-unnamed", "count" = blockers),
            _ => say!(language, "blocked-by", "items" = items),
        };
        found.push((Sign::OpenBlocker, line));
    }
    if let Some(label) = request.labels.blocking(item) {
        found.push((Sign::BlockingLabel, say!(language, "labelled", "label" = Line::from(label))));
    }
    if let Some(pull) = &look_up.pull {
        for (sign, id, names) in [
            (Sign::FailingChecks, "failing-checks", &pull.checks.failing),
            (Sign::ChangesRequested, "changes-requested", &pull.reviews.changes_requested_by),
        ] {
            if !names.is_empty() {
                found.push((sign, say!(language, id, "names" = language.few(names))));
            }
        }
        let days =
            usize::try_from(now.duration_since(item.created_at).as_hours() / 24).unwrap_or(0);
        if pull.reviews.submitted == 0 && days >= LONG_WAIT_DAYS {
            found.push((Sign::AwaitingReview, say!(language, "no-review", "count" = days)));
        }
    }
    if let Some(milestone) = &item.milestone
        && let Some(due) = milestone.due_on
        && due.at < now
        && due.day() < request.window.day(now)
    {
        let line = say!(language, "overdue", "name" = &milestone.title, "day" = due.day());
        found.push((Sign::OverdueMilestone, line));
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
