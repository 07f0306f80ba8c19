//! A conversation with each reply under the comment that it answers.

use std::collections::HashMap;

use minijinja::value::Serde;
use minijinja::{Value, context};
use postern_tasks::{CommentLocation, Review, TaskEntry, TaskEntryKind};

/// A comment with its replies, or an event by itself. `true` marks a pending comment.
type Item<'a> = Vec<(&'a TaskEntry, bool)>;

/// Threads and events in order, and then the threads that are pending. Agents' comments after `read_up_to` are new.
pub fn timeline(review: &Review, read_up_to: u64) -> Value {
    items(review).iter().map(|item| view(item, read_up_to)).collect()
}

/// Only the threads that are on lines.
pub fn on_lines(review: &Review, read_up_to: u64) -> Value {
    let items = items(review);
    items
        .iter()
        .filter(|item| item[0].0.place.is_some())
        .map(|item| view(item, read_up_to))
        .collect()
}

fn items(Review { entries, pending }: &Review) -> Vec<Item<'_>> {
    let (mut items, mut item_of) = (Vec::<Item>::new(), HashMap::new());
    let all = entries.iter().map(|it| (it, false)).chain(pending.iter().map(|it| (it, true)));
    for (entry, is_pending) in all {
        // A reply that is on lines of its own starts a thread there.
        let earlier = entry.reply_to.filter(|_| entry.place.is_none());
        let index = earlier.and_then(|id| item_of.get(&id).copied()).unwrap_or(items.len());
        items.resize(items.len().max(index + 1), Vec::new());
        items[index].push((entry, is_pending));
        item_of.extend((!is_pending).then_some((entry.id, index)));
    }
    items
}

fn view(item: &Item, read_up_to: u64) -> Value {
    let (first, is_pending) = item[0];
    let entry = |&(entry, is_pending): &(&TaskEntry, bool)| {
        let agent = entry.author.agent();
        context! {
            id => entry.id,
            at => Serde(entry.at),
            text => &entry.text,
            is_new => agent.is_some() && entry.id > read_up_to && !entry.is_resolved,
            agent,
            is_pending,
        }
    };
    if first.kind != TaskEntryKind::Comment {
        let (kind, action, submission) = (Serde(first.kind), first.action(), first.submission);
        return context! { kind, action, submission, ..entry(&item[0]) };
    }
    let last_sent = item.iter().rfind(|(_, is_pending)| !is_pending).map(|(entry, _)| entry.id);
    context! {
        kind => "thread",
        id => first.id,
        is_resolved => item.iter().all(|(entry, _)| entry.is_resolved),
        place => first.place.as_ref().map(place),
        comments => Value::from_iter(item.iter().map(entry)),
        is_pending,
        last_sent,
    }
}

fn place(CommentLocation { lines, is_outdated, quote, is_removed }: &CommentLocation) -> Value {
    context! {
        path => &lines.path,
        first => *lines.range.start(),
        last => *lines.range.end(),
        is_outdated => *is_outdated,
        is_removed => *is_removed,
        quote,
    }
}
