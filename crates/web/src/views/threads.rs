//! A conversation with each reply under the comment that it answers.

use std::collections::HashMap;

use jiff::Timestamp;
use postern_tasks::{CommentLocation, Review, TaskEntry, TaskEntryKind};
use serde::Serialize;

#[derive(Serialize)]
#[serde(untagged)]
pub enum TimelineItem {
    Thread(ThreadView),
    Event(EventView),
}

/// A comment with its replies.
#[derive(Serialize)]
pub struct ThreadView {
    kind: TaskEntryKind,
    /// The first comment's.
    id: u64,
    is_pending: bool,
    /// Of the comments that have been sent.
    is_resolved: bool,
    has_pending: bool,
    place: Option<QuotedLines>,
    comments: Vec<EntryView>,
    /// The id of the last comment that isn't pending.
    last_sent: Option<u64>,
}

#[derive(Serialize)]
pub struct EventView {
    kind: TaskEntryKind,
    action: String,
    submission: Option<u64>,
    #[serde(flatten)]
    entry: EntryView,
}

/// What a comment and an event have in common.
#[derive(Serialize)]
struct EntryView {
    id: u64,
    at: Timestamp,
    text: String,
    /// `None` for the owner.
    agent: Option<String>,
    is_new: bool,
    is_pending: bool,
}

/// The lines that a thread is on.
#[derive(Serialize)]
struct QuotedLines {
    path: String,
    first: usize,
    last: usize,
    is_outdated: bool,
    is_removed: bool,
    quote: String,
}

/// Returns threads and events in order, and then the threads that are pending. Agents' comments after `read_up_to` are new.
pub fn timeline(review: &Review, read_up_to: u64) -> Vec<TimelineItem> {
    let mut items = Vec::new();
    let mut thread_of_comment: HashMap<u64, usize> = HashMap::new();
    for (entries, is_pending) in [(&review.entries, false), (&review.pending, true)] {
        for entry in entries {
            let view = EntryView::of(entry, is_pending, read_up_to);
            if entry.kind != TaskEntryKind::Comment {
                items.push(TimelineItem::Event(EventView::of(entry, view)));
                continue;
            }
            // A reply that is on lines of its own starts a thread there.
            let answered = match (entry.reply_to, &entry.place) {
                (Some(earlier), None) => thread_of_comment.get(&earlier).copied(),
                _ => None,
            };
            let index = answered.unwrap_or_else(|| {
                items.push(TimelineItem::Thread(ThreadView::starting_at(entry, is_pending)));
                items.len() - 1
            });
            if let TimelineItem::Thread(thread) = &mut items[index] {
                thread.add(entry, view);
            }
            // Pending comments are numbered apart, and nothing replies to one.
            if !is_pending {
                thread_of_comment.insert(entry.id, index);
            }
        }
    }
    items
}

/// Returns only the threads that are on lines.
pub fn on_lines(review: &Review, read_up_to: u64) -> Vec<ThreadView> {
    let on_lines = |item| match item {
        TimelineItem::Thread(thread) if thread.place.is_some() => Some(thread),
        _ => None,
    };
    timeline(review, read_up_to).into_iter().filter_map(on_lines).collect()
}

impl ThreadView {
    /// Makes a thread to which `first` is still to be added.
    fn starting_at(first: &TaskEntry, is_pending: bool) -> Self {
        Self {
            kind: first.kind,
            id: first.id,
            is_pending,
            is_resolved: !is_pending,
            has_pending: false,
            place: first.place.as_ref().map(QuotedLines::of),
            comments: Vec::new(),
            last_sent: None,
        }
    }

    fn add(&mut self, comment: &TaskEntry, view: EntryView) {
        if view.is_pending {
            self.has_pending = true;
        } else {
            self.is_resolved &= comment.is_resolved;
            self.last_sent = Some(comment.id);
        }
        self.comments.push(view);
    }
}

impl EventView {
    fn of(event: &TaskEntry, entry: EntryView) -> Self {
        Self { kind: event.kind, action: event.action(), submission: event.submission, entry }
    }
}

impl EntryView {
    fn of(entry: &TaskEntry, is_pending: bool, read_up_to: u64) -> Self {
        let agent = entry.author.agent();
        Self {
            id: entry.id,
            at: entry.at,
            text: entry.text.clone(),
            agent: agent.map(str::to_owned),
            is_new: agent.is_some() && entry.id > read_up_to && !entry.is_resolved,
            is_pending,
        }
    }
}

impl QuotedLines {
    fn of(place: &CommentLocation) -> Self {
        Self {
            path: place.lines.path.clone(),
            first: *place.lines.range.start(),
            last: *place.lines.range.end(),
            is_outdated: place.is_outdated,
            is_removed: place.is_removed,
            quote: place.quote.clone(),
        }
    }
}
