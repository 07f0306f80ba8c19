//! `get_issue`: a body, its comments and then its review comments, as one text cut into pages.
//!
//! A page ends between comments. Only a text too long for a page of its own is cut, and goes on in the next.

use std::ops::Not;
use std::sync::Arc;

use futures_util::future::{OptionFuture, join};
use postern_tracker::{Comment, Item, Kind, PullStatus};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::access::TrackerAccess;
use super::page::{MAX_PAGE_SIZE, NOTICE, bad_cursor, size};
use crate::tools::error::ToolError;
use crate::tools::tool::{Effect, ToolInfo};

pub const INFO: ToolInfo = ToolInfo {
    name: "get_issue",
    title: "Read an issue or pull request",
    effect: Effect::ReadsOutside,
    description: "Read one issue or pull request: its body, its comments from oldest to newest and, for a \
        pull request, what its reviewers wrote and the state of its reviews and checks. While a result has next_cursor, there is more.",
};

/// Room for the name of `review_comments`, and for the fields that end a page that isn't the last.
const ENDING_BYTES: usize = 300;
/// A page has this much room for text even if the labels fill it, so that every page makes progress.
const MIN_ROOM: usize = 4000;
const MAX_FAILING_CHECKS: usize = 30;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Input {
    /// The repository, as owner/name. Leave it out for this server's own.
    repo: Option<String>,
    /// The number of the issue or pull request.
    #[schemars(range(min = 1))]
    number: u64,
    /// The previous page's next_cursor.
    cursor: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Output {
    /// How to treat the text in this result.
    notice: &'static str,
    /// The repository that it is in now.
    repo: String,
    #[serde(flatten)]
    item: Item,
    #[serde(flatten)]
    pull: Option<PullStatus>,
    /// This page's part of the body. It is empty once the body has been given.
    body: String,
    /// This page's comments, oldest first.
    comments: Vec<Comment>,
    /// For a pull request: this page's reviews and comments on the diff, oldest first. They follow the last comment.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    review_comments: Vec<Comment>,
    /// True if this page's last text is cut, and the next page's first text is the rest of it.
    #[serde(skip_serializing_if = "Not::not")]
    continues: bool,
    /// What is left, and how to get it.
    #[serde(skip_serializing_if = "Option::is_none")]
    note: Option<String>,
    /// Pass this as cursor for the next page. It is absent on the last.
    #[serde(skip_serializing_if = "Option::is_none")]
    next_cursor: Option<String>,
}

/// Where a page starts.
#[derive(Clone, Copy, Default)]
struct Cursor {
    text_id: TextId,
    byte: usize,
}

/// One of the texts, in their order. None is named by its position, so nothing is skipped if an earlier one is deleted.
#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
enum TextId {
    #[default]
    Body,
    Comment {
        id: u64,
    },
    /// Reviews and comments on the diff are numbered apart, so an id alone doesn't order them.
    Review {
        second: i64,
        id: u64,
    },
}

impl Cursor {
    fn parse(text: &str) -> Option<Self> {
        let (text_id, byte) = text.split_once('+')?;
        let text_id = match text_id.split_once('r') {
            _ if text_id == "body" => TextId::Body,
            Some((second, id)) => {
                TextId::Review { second: second.parse().ok()?, id: id.parse().ok()? }
            }
            None => TextId::Comment { id: text_id.parse().ok()? },
        };
        Some(Self { text_id, byte: byte.parse().ok()? })
    }

    fn text(self) -> String {
        match self.text_id {
            TextId::Body => format!("body+{}", self.byte),
            TextId::Comment { id } => format!("{id}+{}", self.byte),
            TextId::Review { second, id } => format!("{second}r{id}+{}", self.byte),
        }
    }
}

pub async fn run(access: Arc<TrackerAccess>, input: Input) -> Result<Output, ToolError> {
    let name = access.name(input.repo.as_deref())?;
    let number = input.number;
    let cursor = input.cursor.filter(|text| !text.is_empty());
    let from = cursor.map(|text| Cursor::parse(&text).ok_or_else(bad_cursor)).transpose()?;
    let tracker = &access.tracker;
    let issue = tracker.issue(&name, number).await.map_err(access.failure())?;
    access.admit(&issue.repo, || {
        format!("{name}#{number} has moved to a repository that may not be read")
    })?;
    let comments =
        tracker.comments(&issue.repo, issue.item.number).await.map_err(access.failure())?;
    let mut comments: Vec<_> =
        comments.into_iter().map(|comment| (TextId::Comment { id: comment.id }, comment)).collect();
    let mut pull = None;
    if issue.item.kind == Kind::PullRequest {
        // Only the first page has the checks.
        let checks = match from {
            None => Some(tracker.pull_checks(&issue.repo, issue.item.number)),
            Some(_) => None,
        };
        let (feedback, checks) =
            join(tracker.feedback(&issue.repo, &issue.item), OptionFuture::from(checks)).await;
        let feedback = feedback.map_err(access.failure())?;
        let with_id = |comment: Comment| {
            (TextId::Review { second: comment.created_at.as_second(), id: comment.id }, comment)
        };
        comments.extend(feedback.comments.into_iter().map(with_id));
        if let Some(checks) = checks {
            let mut checks = checks.map_err(access.failure())?;
            if checks.failing.len() > MAX_FAILING_CHECKS {
                let rest = checks.failing.drain(MAX_FAILING_CHECKS..).count();
                checks.failing.push(format!("(and {rest} more)"));
            }
            pull = Some(PullStatus { reviews: feedback.verdicts, checks });
        }
    }

    let mut output = Output {
        notice: NOTICE,
        repo: issue.repo.to_string(),
        item: issue.item,
        pull,
        body: String::new(),
        comments: Vec::new(),
        review_comments: Vec::new(),
        continues: false,
        note: None,
        next_cursor: None,
    };
    if let Some((next, left)) = output.fill(&issue.body, &comments, from.unwrap_or_default()) {
        let body = if next.text_id == TextId::Body { "the rest of the body and " } else { "" };
        output.note = Some(format!(
            "For {body}{left} more comments, call again with cursor set to next_cursor."
        ));
        output.continues = next.byte > 0;
        output.next_cursor = Some(next.text());
    }
    Ok(output)
}

impl Output {
    /// Adds what fits. Returns where the next page starts, and how many comments are left.
    fn fill(
        &mut self,
        body: &str,
        comments: &[(TextId, Comment)],
        from: Cursor,
    ) -> Option<(Cursor, usize)> {
        let page = MAX_PAGE_SIZE.saturating_sub(size(self) + ENDING_BYTES).max(MIN_ROOM);
        let mut room = page;
        let first = match from.text_id {
            TextId::Comment { .. } | TextId::Review { .. } => {
                let later = || comments.iter().position(|(text_id, _)| *text_id > from.text_id);
                comments.iter().position(|(text_id, _)| *text_id == from.text_id).or_else(later)?
            }
            TextId::Body => {
                let (part, rest) = cut(body, from.byte, room);
                self.body = part.to_owned();
                room = room.saturating_sub(size(part));
                if let Some(byte) = rest {
                    return Some((Cursor { text_id: TextId::Body, byte }, comments.len()));
                }
                0
            }
        };
        for (index, &(text_id, ref comment)) in comments.iter().enumerate().skip(first) {
            let start = if from.text_id == text_id { from.byte } else { 0 };
            let resume = |byte| Some((Cursor { text_id, byte }, comments.len() - index));
            let frame = Comment { body: String::new(), ..comment.clone() };
            let (part, rest) = cut(&comment.body, start, page.saturating_sub(size(&frame)));
            let needed = size(&frame) + size(part);
            if needed > room && (index > first || from.text_id == TextId::Body) {
                return resume(start);
            }
            room = room.saturating_sub(needed);
            let list = match text_id {
                TextId::Review { .. } => &mut self.review_comments,
                _ => &mut self.comments,
            };
            list.push(Comment { body: part.to_owned(), ..frame });
            if let Some(byte) = rest {
                return resume(byte);
            }
        }
        None
    }
}

/// Returns as much of `text` from `start` as takes `room` bytes of JSON, and where the rest starts if there is any.
fn cut(text: &str, start: usize, room: usize) -> (&str, Option<usize>) {
    // The text may have been edited since the cursor was made.
    let start = text.floor_char_boundary(start);
    let mut used = 0;
    let too_many = |(at, character): &(usize, char)| {
        let escaped = matches!(character, '"' | '\\' | '\n' | '\r' | '\t');
        used += character.len_utf8() + usize::from(escaped);
        used > room && *at > 0
    };
    let end = text[start..].char_indices().find(too_many).map(|(at, _)| start + at);
    (&text[start..end.unwrap_or(text.len())], end)
}
