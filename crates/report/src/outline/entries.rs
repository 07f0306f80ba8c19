//! One item or submission as an entry of a list, and the order of items.

use std::cmp::Reverse;

use postern_tracker::{Item, Kind, State};

use super::model::Entry;
use crate::agents::Submission;
use crate::language::say;
use crate::line::Line;
use crate::request::Request;
use crate::risk::Risk;

pub fn item(request: &Request, item: &Item) -> Entry {
    let language = request.language;
    let who = if item.kind == Kind::Issue && !item.assignees.is_empty() {
        say!(language, "assigned-to", "names" = language.first_few(&item.assignees))
    } else {
        say!(language, "by", "name" = &item.author)
    };
    item_entry(request, item, who)
}

/// Words an item for a list of both kinds, where an issue has to say that it is one.
pub fn item_among_pulls(request: &Request, item: &Item) -> Entry {
    let id = match item.kind {
        Kind::Issue => "issue-by",
        Kind::PullRequest => "by",
    };
    item_entry(request, item, say!(request.language, id, "name" = &item.author))
}

fn item_entry(request: &Request, item: &Item, who: Line) -> Entry {
    let mut about = vec![who];
    about.extend(remark_on_state(request, item));
    Entry {
        name: Line::item_link(item.number, &item.url),
        title: Line::from(&item.title),
        about: request.language.join("comma", about),
        reason: None,
        quote: None,
    }
}

/// Says what the item's list doesn't: that it is a draft, has ended since the window, or was closed without being done.
fn remark_on_state(request: &Request, item: &Item) -> Option<Line> {
    let language = request.language;
    if item.state == State::Open {
        return item.draft.then(|| say!(language, "draft"));
    }
    if item.ended_at().is_some_and(|at| at >= request.window.end) {
        let id = if item.state == State::Merged { "merged-since" } else { "closed-since" };
        return Some(say!(language, id));
    }
    if item.is_done() {
        return None;
    }
    match item.state_reason.as_deref()? {
        "not_planned" => Some(say!(language, "not-planned")),
        "duplicate" => Some(say!(language, "duplicate")),
        other => Some(Line::from(other.replace('_', " "))),
    }
}

pub fn risk(request: &Request, risk: &Risk) -> Entry {
    let language = request.language;
    let mut entry = item(request, risk.item);
    entry.reason = Some(risk.reason.clone());
    if let Some(comment) = &risk.latest_comment {
        let url = comment.url.as_ref().unwrap_or(&risk.item.url);
        let link = Line::new().link(say!(language, "latest-comment").to_string(), url);
        entry.quote = Some(say!(
            language,
            "comment",
            "link" = link,
            "name" = &comment.author,
            "day" = request.window.day(comment.created_at),
            "text" = &comment.body,
        ));
    }
    entry
}

pub fn submission(request: &Request, submission: &Submission) -> Entry {
    let language = request.language;
    Entry {
        name: say!(language, "submission", "number" = &submission.number.to_string()),
        title: Line::from(&submission.subject),
        about: say!(
            language,
            "submission-about",
            "agent" = &submission.agent,
            "count" = submission.commits,
            "branch" = &submission.branch,
            "day" = request.window.day(submission.at),
        ),
        reason: submission.reason.as_ref().map(Line::from),
        quote: None,
    }
}

/// Orders items by their theme, and then by how much was said about each.
pub fn most_notable_first<'a>(
    request: &Request,
    items: impl Iterator<Item = &'a Item>,
) -> Vec<&'a Item> {
    let mut items: Vec<&Item> = items.collect();
    items.sort_by_cached_key(|item| (request.labels.theme(item), Reverse(item.comment_count)));
    items
}

/// Returns each author of `items` once, in alphabetical order.
pub fn distinct_authors(items: &[&Item]) -> Vec<String> {
    let mut authors: Vec<String> = items.iter().map(|item| item.author.clone()).collect();
    authors.sort();
    authors.dedup();
    authors
}
