//! What a search finds among the issues, or among the pull requests.

use std::cmp::Ordering;
use std::collections::VecDeque;

use super::sort::Sort;
use crate::{Item, Kind};

pub struct Matches {
    pub kind: Kind,
    pub total: usize,
    /// How many of `total` the tracker will show.
    pub reachable: usize,
    /// The results from the offset that was asked for. One from another repository keeps its place, as `None`.
    pub rows: VecDeque<Option<Item>>,
    /// Why some matches may be missing or wrong.
    pub partial: Option<&'static str>,
}

impl Matches {
    pub fn none(kind: Kind) -> Self {
        Self { kind, total: 0, reachable: 0, rows: VecDeque::new(), partial: None }
    }

    /// Orders two lists by their first rows. A row with no item comes before any other.
    pub fn compare_next_rows(&self, other: &Self, sort: Sort) -> Ordering {
        match (self.next_item(), other.next_item()) {
            (Some(own), Some(others)) => sort.compare(own, others),
            (None, Some(_)) => Ordering::Less,
            (Some(_), None) => Ordering::Greater,
            (None, None) => Ordering::Equal,
        }
    }

    fn next_item(&self) -> Option<&Item> {
        self.rows.front()?.as_ref()
    }
}
