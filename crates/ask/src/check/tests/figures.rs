//! How the check judges figures and fills in counts. The labelled answers have many more wordings.

use serde_json::{Value, json};

use super::{july, passed, refused};
use crate::check::Evidence;
use crate::check::fuzz::item_row;

#[test]
fn a_wrong_figure_is_shown_beside_the_right_one() {
    assert_eq!(
        refused(&july::evidence(), "A good month: 45 pull requests were merged."),
        "the figure in “A good month: 45 pull requests were merged” is not one that the tracker returned for that (it has 5)"
    );
}

#[test]
fn every_figure_is_refused_when_nothing_was_looked_up() {
    assert_eq!(
        refused(&Evidence::default(), "Here are 2 ideas:\n\n- a\n- b"),
        "the figure in “Here are 2 ideas” is not one that the tracker returned"
    );
}

#[test]
fn dates_and_versions_need_no_look_up() {
    let text = "I know nothing of 16-22 August 2026, or of version 2.1.";
    assert_eq!(passed(&Evidence::default(), text), text);
}

fn june_and_july() -> Evidence {
    let mut evidence = july::evidence();
    let june = json!({"repo": "acme/shop", "counts": {"pulls_merged": 8}});
    evidence.learn_result(&json!({"period": "2026-06"}), &june);
    evidence
}

#[test]
fn a_placeholder_can_name_one_of_several_periods() {
    assert_eq!(
        passed(&june_and_july(), "{count:pulls_merged 2026-06} were merged"),
        "8 were merged"
    );
}

#[test]
fn a_placeholder_that_fits_several_periods_is_refused() {
    assert_eq!(
        refused(&june_and_july(), "{count:pulls_merged}"),
        "the mark {count:pulls_merged} can't be filled in: it fits several counts, so it needs the period or the repository"
    );
}

pub fn activity_of(merged: &[Value]) -> Evidence {
    let activity = json!({"repo": "acme/shop", "counts": {"pulls_merged": merged.len()}, "pulls_merged": merged});
    let mut evidence = Evidence::default();
    evidence.learn_result(&json!({"period": "2026-07"}), &activity);
    evidence
}

/// Five pull requests were merged, and two of them have `label`.
fn two_of_five_labelled(label: &str) -> Evidence {
    let mut merged: Vec<_> =
        (1..=5).map(|number| item_row("acme/shop", number, "merged")).collect();
    merged[0]["labels"] = json!([label]);
    merged[1]["labels"] = json!([label]);
    activity_of(&merged)
}

#[test]
fn a_label_picks_out_part_of_a_list_even_if_it_ends_in_s() {
    for label in ["security", "docs", "dependencies"] {
        let text = format!("2 {label} PRs were merged.");
        assert_eq!(passed(&two_of_five_labelled(label), &text), text);
    }
}

#[test]
fn a_wrong_count_for_a_label_is_refused() {
    assert_eq!(
        refused(&two_of_five_labelled("docs"), "3 docs PRs were merged."),
        "the figure in “3 docs PRs were merged” is not one that the tracker returned for that (it has 2 or 5)"
    );
}
