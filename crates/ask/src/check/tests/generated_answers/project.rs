//! Generates a small project's month, and what the tools would return for it.

use postern_tracker::State;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use serde_json::{Value, json};

use crate::check::Evidence;
use crate::check::fuzz::SHOP;
use crate::check::reading::vocabulary::STATES;

pub const PEOPLE: [&str; 5] = ["ana", "bruno-k", "chen88", "dmitri", "Farah"];

#[derive(Clone, Debug)]
pub struct Item {
    pub number: u64,
    pub is_pull: bool,
    pub state: State,
    pub author: &'static str,
    pub assignee: &'static str,
    pub comment_count: u64,
}

/// The items that were active in July 2026. At least one is in each state.
#[derive(Clone, Debug)]
pub struct Project {
    pub items: Vec<Item>,
}

pub fn projects() -> impl Strategy<Value = Project> {
    (1..5000_u64, vec(items(), STATES.len()..12)).prop_map(|(first_number, mut items)| {
        for (item, state) in items.iter_mut().zip(STATES) {
            item.state = state;
        }
        for (item, number) in items.iter_mut().zip(first_number..) {
            item.number = number;
            item.is_pull |= item.state == State::Merged;
        }
        Project { items }
    })
}

prop_compose! {
    /// Generates an item whose number is still to be given.
    fn items()(
        is_pull: bool,
        state in select(&STATES),
        author in select(&PEOPLE),
        assignee in select(&PEOPLE),
        comment_count in 2..60_u64,
    ) -> Item {
        Item { number: 0, is_pull, state, author, assignee, comment_count }
    }
}

impl Project {
    pub fn items_in_state(&self, state: State) -> Vec<&Item> {
        self.items.iter().filter(|item| item.state == state).collect()
    }

    pub fn closed_issues(&self) -> Vec<&Item> {
        let mut closed = self.items_in_state(State::Closed);
        closed.retain(|item| !item.is_pull);
        closed
    }

    /// Returns the evidence after one call of `get_activity` for July.
    pub fn evidence(&self) -> Evidence {
        let mut closed_pulls = self.items_in_state(State::Closed);
        closed_pulls.retain(|item| item.is_pull);

        let mut activity = json!({
            "repo": "acme/shop",
            "window": {"start": "2026-07-01T00:00:00Z", "end": "2026-08-01T00:00:00Z", "time_zone": "UTC"},
        });
        let mut add_list = |name: &str, items: Vec<&Item>| {
            activity["counts"][name] = json!(items.len());
            activity[name] = items.into_iter().map(row).collect();
        };
        add_list("pulls_merged", self.items_in_state(State::Merged));
        add_list("pulls_closed_unmerged", closed_pulls);
        add_list("issues_closed", self.closed_issues());
        add_list("in_progress", self.items_in_state(State::Open));

        let mut evidence = Evidence::default();
        evidence.learn_result(&json!({"period": "2026-07"}), &activity);
        evidence
    }
}

fn row(item: &Item) -> Value {
    let mut row = json!({
        "number": item.number,
        "kind": if item.is_pull { "pull_request" } else { "issue" },
        "state": item.state,
        "title": "Tidy the cart",
        "url": format!("{SHOP}/issues/{}", item.number),
        "author": item.author,
        "assignees": [item.assignee],
        "comment_count": item.comment_count,
    });
    if item.state != State::Open {
        row["closed_at"] = json!("2026-07-14T09:00:00Z");
    }
    row
}
