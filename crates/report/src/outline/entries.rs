//! One item or submission as an entry of a list, and the order of items.

use std::cmp::Reverse;

use postern_tracker::{Item, Kind, State};

use super::model::Entry;
use crate::agents::Submission;
use crate::language::say;
use crate::line::Line;
use crate::request::Request;
use crate::risk::Risk;

fn entry(name: Line, title: &str, about: Line) -> Entry {
    Entry { name, title: title.into(), about, reason: None, quote: None }
}

pub fn item(request: &Request, item: &Item) -> Entry {
    let language = request.language;
    let who = match &item.assignees[..] {
        [_, ..] if item.kind == Kind::Issue => {
            say!(language, "assigned-to", "names" = language.few(&item.assignees))
        }
        _ => say!(language, "by", "name" = &item.author),
    };
    item_of(who, request, item)
}

/// For a list of both kinds, where an issue has to say that it is one.
pub fn item_among_pulls(request: &Request, it: &Item) -> Entry {
    match it.kind {
        Kind::Issue => {
            item_of(say!(request.language, "issue-by", "name" = &it.author), request, it)
        }
        Kind::PullRequest => item(request, it),
    }
}

fn item_of(who: Line, Request { language, window, .. }: &Request, item: &Item) -> Entry {
    let has_ended_since = item.ended_at().is_some_and(|at| at >= window.end);
    let remark = match (item.state, item.state_reason.as_deref()) {
        (State::Open, _) => item.draft.then(|| say!(language, "draft")),
        (State::Merged, _) if has_ended_since => Some(say!(language, "merged-since")),
        _ if has_ended_since => Some(say!(language, "closed-since")),
        _ if item.is_done() => None,
        (_, Some("not_planned")) => Some(say!(language, "not-planned")),
        (_, Some("duplicate")) => Some(say!(language, "duplicate")),
        (_, reason) => reason.map(|reason| reason.replace('_', " ").into()),
    };
    let name = Line::new().link(format!("#{}", item.number), &item.url);
    entry(name, &item.title, language.join("comma", [who].into_iter().chain(remark)))
}

pub fn risk(request: &Request, risk: &Risk) -> Entry {
    let Request { language, window, .. } = request;
    let quote = risk.latest_comment.as_ref().map(|comment| {
        let url = comment.url.as_ref().unwrap_or(&risk.item.url);
        say!(
            language,
            "comment",
            "link" = Line::new().link(say!(language, "latest-comment").to_string(), url),
            "name" = &comment.author,
            "day" = window.day(comment.created_at),
            "text" = &comment.body,
        )
    });
    Entry { reason: Some(risk.reason.clone()), quote, ..item(request, risk.item) }
}

pub fn submission(Request { language, window, .. }: &Request, it: &Submission) -> Entry {
    let name = say!(language, "submission", "number" = &it.number.to_string());
    let about = say!(
        language,
        "submission-about",
        "agent" = &it.agent,
        "count" = it.commits,
        "branch" = &it.branch,
        "day" = window.day(it.at)
    );
    Entry { reason: it.reason.as_ref().map(Line::from), ..entry(name, &it.subject, about) }
}

/// By theme, then by how much was said about each.
pub fn most_notable_first<'a>(
    request: &Request,
    items: impl IntoIterator<Item = &'a &'a Item>,
    keep: impl Fn(&Item) -> bool,
) -> Vec<&'a Item> {
    let mut items: Vec<_> = items.into_iter().copied().filter(|item| keep(item)).collect();
    items.sort_by_cached_key(|item| (request.labels.theme(item), Reverse(item.comment_count)));
    items
}
