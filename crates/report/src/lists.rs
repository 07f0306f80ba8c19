//! Which items belong to a window. Every count in a report is the length of a list made here.
//!
//! A tracker records only the last time that an item was closed. So one that was closed in the window and has been
//! reopened since counts as open.

use std::cmp::Reverse;

use postern_tracker::{Item, Kind, State};
use serde::Serialize;

use crate::window::Window;

/// Lists of items, each newest first, or their lengths.
#[derive(Clone, Copy, Default, Serialize)]
pub struct Lists<T> {
    pub pulls_merged: T,
    pub pulls_closed_unmerged: T,
    pub pulls_opened: T,
    pub issues_opened: T,
    /// Issues that were closed, whether as completed or not.
    pub issues_closed: T,
    /// Pull requests and assigned issues that were open at the window's end.
    pub in_progress: T,
    /// Unassigned issues that were open at the window's end.
    pub pending: T,
}

impl<'a> Lists<Vec<&'a Item>> {
    pub(crate) fn new(items: &'a [Item], window: &Window) -> Self {
        let mut lists = Self::default();
        for item in items {
            lists.add(item, window);
        }
        lists.sort_newest_first();
        lists
    }

    fn add(&mut self, item: &'a Item, window: &Window) {
        if window.contains(item.created_at) {
            match item.kind {
                Kind::PullRequest => self.pulls_opened.push(item),
                Kind::Issue => self.issues_opened.push(item),
            }
        }
        if item.ended_at().is_some_and(|at| window.contains(at)) {
            match (item.kind, item.state) {
                (Kind::PullRequest, State::Merged) => self.pulls_merged.push(item),
                (Kind::PullRequest, State::Closed) => self.pulls_closed_unmerged.push(item),
                (Kind::Issue, State::Closed) => self.issues_closed.push(item),
                _ => {}
            }
        }
        if was_open_at_end(item, window) {
            if item.kind == Kind::PullRequest || !item.assignees.is_empty() {
                self.in_progress.push(item);
            } else {
                self.pending.push(item);
            }
        }
    }

    fn sort_newest_first(&mut self) {
        for opened in [&mut self.pulls_opened, &mut self.issues_opened] {
            opened.sort_by_key(|item| Reverse((item.created_at, item.number)));
        }
        for ended in
            [&mut self.pulls_merged, &mut self.pulls_closed_unmerged, &mut self.issues_closed]
        {
            ended.sort_by_key(|item| Reverse((item.ended_at(), item.number)));
        }
        for open in [&mut self.in_progress, &mut self.pending] {
            open.sort_by_key(|item| Reverse((item.updated_at, item.number)));
        }
    }

    /// Whether any item was opened, closed or merged in the window.
    pub(crate) fn has_events(&self) -> bool {
        let events = [
            &self.pulls_merged,
            &self.pulls_closed_unmerged,
            &self.pulls_opened,
            &self.issues_opened,
            &self.issues_closed,
        ];
        events.iter().any(|list| !list.is_empty())
    }

    pub(crate) fn lengths(&self) -> Lists<usize> {
        Lists {
            pulls_merged: self.pulls_merged.len(),
            pulls_closed_unmerged: self.pulls_closed_unmerged.len(),
            pulls_opened: self.pulls_opened.len(),
            issues_opened: self.issues_opened.len(),
            issues_closed: self.issues_closed.len(),
            in_progress: self.in_progress.len(),
            pending: self.pending.len(),
        }
    }
}

impl Lists<usize> {
    /// Adds up the lengths for several repositories.
    pub(crate) fn total(each: impl Iterator<Item = Self>) -> Self {
        let mut total = Self::default();
        for lengths in each {
            total.pulls_merged += lengths.pulls_merged;
            total.pulls_closed_unmerged += lengths.pulls_closed_unmerged;
            total.pulls_opened += lengths.pulls_opened;
            total.issues_opened += lengths.issues_opened;
            total.issues_closed += lengths.issues_closed;
            total.in_progress += lengths.in_progress;
            total.pending += lengths.pending;
        }
        total
    }
}

fn was_open_at_end(item: &Item, window: &Window) -> bool {
    if item.created_at >= window.end {
        return false;
    }
    item.state == State::Open || item.ended_at().is_some_and(|at| at >= window.end)
}
