//! How the check judges a count of the items that someone wrote, was assigned or reviewed.

use serde_json::json;

use super::figures::activity_of;
use super::{outcome, passed, refused};
use crate::check::Evidence;
use crate::check::fuzz::item_row;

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
    let author = "author:ana";
    let assignee = "assignee:ana";
    let commenter = "commenter:ana";
    let asked = "review-requested:ana";
    let reviewer = "reviewed-by:ana";
    let approver = "reviewed-by:ana review:approved";
    let wordings = [
        ("7 PRs by ana were merged.", vec![author]),
        ("7 merged PRs were written by @ana.", vec![author]),
        ("ana has written 7 merged PRs.", vec![author]),
        ("7 merged PRs were assigned to ana.", vec![assignee]),
        ("ana commented on 7 merged PRs.", vec![commenter]),
        ("7 merged PRs have comments from ana.", vec![commenter]),
        ("ana reviewed 7 merged PRs.", vec![reviewer, approver]),
        ("7 merged PRs were reviewed by ana.", vec![reviewer, approver]),
        ("ana revisó 7 PRs.", vec![reviewer, approver]),
        ("7 merged PRs were approved by ana.", vec![approver]),
        ("7 merged PRs have ana's approval.", vec![approver]),
        ("ana is the reviewer of 7 merged PRs.", vec![asked, reviewer, approver]),
        ("7 merged PRs have a review from ana.", vec![reviewer, approver]),
        ("7 merged PRs are awaiting review from ana.", vec![asked]),
        ("7 merged PRs should be reviewed by ana.", vec![asked, reviewer, approver]),
        ("有 7 个 PR 等待 ana 审核。", vec![asked, reviewer, approver]),
        ("7 merged PRs needed ana's review.", vec![asked, reviewer, approver]),
    ];
    for (text, fitting) in wordings {
        for qualifier in [author, assignee, commenter, asked, reviewer, approver, "mentions:ana"] {
            let is_passed = outcome(&seven_found_with(qualifier), text).is_ok();
            assert_eq!(is_passed, fitting.contains(&qualifier), "{qualifier}: {text}");
        }
    }
}

#[test]
fn the_total_of_a_search_is_a_count_for_two_people_only_if_it_names_both() {
    let text = "7 merged PRs by bob were reviewed by ana.";
    assert_eq!(passed(&seven_found_with("author:bob reviewed-by:ana"), text), text);
    for qualifier in ["author:bob", "reviewed-by:ana", "author:ana reviewed-by:bob"] {
        assert!(outcome(&seven_found_with(qualifier), text).is_err(), "{qualifier}");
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
        assert_eq!(passing_counts(&evidence, wording), [right_count], "{wording}");
    }
}

/// Of six merged pull requests, bob wrote four and ana two. cy is assigned to one of bob's, and to both of ana's. The
/// first two of bob's and the first of ana's are labelled `docs`.
fn six_shared_among_three() -> Evidence {
    let mut merged: Vec<_> =
        (1..=6).map(|number| item_row("acme/shop", number, "merged")).collect();
    for (position, row) in merged.iter_mut().enumerate() {
        row["author"] = json!(if position < 4 { "bob" } else { "ana" });
        row["assignees"] = if position < 3 { json!([]) } else { json!(["cy"]) };
        row["labels"] = if [0, 1, 4].contains(&position) { json!(["docs"]) } else { json!([]) };
    }
    activity_of(&merged)
}

/// Returns the values of `N`, from 1 to 6, with which `wording` passes.
fn passing_counts(evidence: &Evidence, wording: &str) -> Vec<u64> {
    let passes = |count: &u64| outcome(evidence, &wording.replace('N', &count.to_string())).is_ok();
    (1..=6).filter(passes).collect()
}

#[test]
fn a_count_for_two_people_is_of_the_items_that_involve_both() {
    let evidence = six_shared_among_three();
    assert_eq!(passing_counts(&evidence, "N PRs by bob were assigned to cy."), [1]);
    assert_eq!(passing_counts(&evidence, "N of ana's PRs were assigned to @cy."), [2]);
    assert_eq!(passing_counts(&evidence, "bob's N merged changes were assigned to cy."), [1]);
    assert_eq!(passing_counts(&evidence, "cy was assigned N PRs written by ana."), [2]);
}

#[test]
fn a_part_that_no_list_shows_gives_no_count() {
    let evidence = six_shared_among_three();
    assert_eq!(passing_counts(&evidence, "N PRs by bob were reviewed by cy."), [0_u64; 0]);
    assert_eq!(passing_counts(&evidence, "bob wrote 4 PRs and reviewed N."), [0_u64; 0]);
}

#[test]
fn a_name_that_is_about_something_else_does_not_narrow_a_count() {
    let evidence = six_shared_among_three();
    for wording in [
        "N merged PRs by bob fix bugs that ana reported.",
        "N PRs by bob were merged by ana.",
        "bob's N merged PRs fixed issues reported by ana.",
        "bob's N merged PRs fixed issues assigned to cy.",
        "bob wrote N merged PRs at ana's request.",
        "N PRs by bob were merged before ana's PRs.",
        "N PRs by bob were merged (some assigned to cy).",
    ] {
        assert_eq!(passing_counts(&evidence, wording), [4], "{wording}");
    }
}

#[test]
fn a_name_after_a_part_and_its_whole_is_about_the_part() {
    let evidence = six_shared_among_three();
    assert_eq!(passing_counts(&evidence, "N of the 6 merged PRs were written by bob."), [4]);
    assert_eq!(passing_counts(&evidence, "N of 6 merged PRs came from ana."), [2]);
}

#[test]
fn a_label_beside_a_person_picks_only_among_that_persons_items() {
    let evidence = six_shared_among_three();
    assert!(outcome(&evidence, "1 docs PR by ana was merged.").is_ok());
    assert!(outcome(&evidence, "3 docs PRs by ana were merged.").is_err());
}

#[test]
fn a_verb_with_no_subject_is_about_the_person_of_the_clause_before() {
    let evidence = two_written_and_three_assigned();
    for wording in [
        "ana wrote 2 PRs and was assigned N.",
        "@ana wrote 2 PRs, wrote 2 merged PRs and was assigned N.",
        "ana wrote 2 PRs, and was also assigned N merged PRs.",
    ] {
        assert_eq!(passing_counts(&evidence, wording), [3], "{wording}");
    }
    assert_eq!(passing_counts(&evidence, "ana was assigned 3 PRs and wrote N."), [2]);
}

#[test]
fn a_clause_with_its_own_subject_is_not_about_the_person_before() {
    let evidence = super::july::evidence();
    for text in [
        "ana wrote 2 merged PRs, and the team opened 19 PRs.",
        "ana wrote 2 merged PRs, while dmitri, a new contributor, wrote 1 closed PR.",
        "ana wrote the most, but the team merged 5 PRs and opened 19 PRs.",
        "The team merged 5 PRs (ana wrote 2 of them) and opened 19 PRs.",
        "ana wrote 2 merged PRs; opened PRs totalled 19.",
    ] {
        assert_eq!(passed(&evidence, text), text);
    }
}
