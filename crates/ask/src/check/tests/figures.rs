//! How the check judges figures and fills in counts. The labelled answers have many more wordings.

use serde_json::{Value, json};

use super::{july, outcome, passed, refused};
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

fn activity_of(merged: &[Value]) -> Evidence {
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

/// A search for merged pull requests, with one more `qualifier`, has found seven.
fn seven_found_with(qualifier: &str) -> Evidence {
    let mut evidence = Evidence::default();
    evidence.learn_result(
        &json!({"query": format!("is:merged {qualifier}")}),
        &json!({"repo": "acme/shop", "total_count": 7, "items": []}),
    );
    evidence
}

#[test]
fn the_total_of_a_search_for_a_person_is_that_persons_count() {
    let text = "7 PRs by ana were merged.";
    for qualifier in
        ["author:ana", "author:Ana", "author:\"ana\"", "author:app/ana", "author:ana[bot]"]
    {
        assert_eq!(passed(&seven_found_with(qualifier), text), text, "{qualifier}");
    }
}

#[test]
fn the_total_of_a_search_is_not_the_count_of_a_name_that_its_query_only_contains() {
    let expected = "the figure in “7 PRs by ana were merged” is not one that the tracker returned";
    for qualifier in [
        "author:diana",
        "author:ana-maria",
        "label:analytics",
        "label:team/ana",
        "-author:ana",
        "ana",
    ] {
        let problems = refused(&seven_found_with(qualifier), "7 PRs by ana were merged.");
        assert_eq!(problems, expected, "{qualifier}");
    }
}

#[test]
fn the_total_of_a_search_is_a_persons_count_only_in_the_role_that_was_searched_for() {
    let wordings = [
        ("author:ana", "7 PRs by ana were merged."),
        ("author:ana", "7 merged PRs were written by @ana."),
        ("author:ana", "ana has written 7 merged PRs."),
        ("assignee:ana", "7 merged PRs were assigned to ana."),
        ("reviewed-by:ana", "ana reviewed 7 merged PRs."),
        ("reviewed-by:ana", "7 merged PRs were reviewed by ana."),
    ];
    for (fitting, text) in wordings {
        for qualifier in ["author:ana", "assignee:ana", "reviewed-by:ana", "mentions:ana"] {
            let is_passed = outcome(&seven_found_with(qualifier), text).is_ok();
            assert_eq!(is_passed, qualifier == fitting, "{qualifier}: {text}");
        }
    }
}

/// Of five merged pull requests, ana wrote two, and the other three are assigned to her.
fn two_written_and_three_assigned() -> Evidence {
    let mut merged: Vec<_> =
        (1..=5).map(|number| item_row("acme/shop", number, "merged")).collect();
    for written in &mut merged[..2] {
        written["author"] = json!("ana");
    }
    for assigned in &mut merged[2..] {
        assigned["author"] = json!("bob");
        assigned["assignees"] = json!(["ana"]);
    }
    activity_of(&merged)
}

#[test]
fn a_persons_part_of_a_list_is_counted_in_the_role_that_the_answer_gives_them() {
    let evidence = two_written_and_three_assigned();
    let wordings = [
        (2, "N PRs by ana were merged."),
        (2, "ana wrote N merged PRs."),
        (2, "ana has written N merged PRs."),
        (2, "ana is the author of N merged PRs."),
        (2, "ana's N PRs were merged."),
        (2, "N of ana's PRs were merged."),
        (2, "N merged PRs came from ana."),
        (2, "N PRs by ana were merged, unlike those of bob."),
        (2, "N PRs de ana se fusionaron."),
        (2, "ana 编写了 N 个已合并的 PR。"),
        (3, "N merged PRs were assigned to ana."),
        (3, "ana was assigned N merged PRs."),
    ];
    for (right_count, wording) in wordings {
        for count in [2, 3, 5] {
            let text = wording.replace('N', &count.to_string());
            assert_eq!(outcome(&evidence, &text).is_ok(), count == right_count, "{text}");
        }
    }
}
