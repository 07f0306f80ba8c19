//! Figures, people and missing items, checked against what the real tools return.

use serde_json::json;

use super::Step::{Calls, Say};
use super::{Scene, Wire, july, open};
use crate::tracker::fake::merged;

#[test]
fn a_false_figure_or_author_is_refused() {
    for (claim, words) in [
        (
            "Se fusionaron 2 PRs.",
            "“Se fusionaron 2 PRs” is not one that the tracker returned for that (it has 1)",
        ),
        ("#1 (merged) by mallory", "mallory is named as the author of #1"),
        ("Se fusionó #2.", "#2 is called merged, but it is closed"),
    ] {
        assert_eq!(
            Scene::new(Wire::Anthropic, [july(), Say(claim)]).ask(&[]).fails(1, words).stdout,
            ""
        );
    }
}

#[test]
fn a_figure_with_no_look_up_is_refused() {
    Scene::new(Wire::Anthropic, [Say("Se fusionaron 87 PRs.")]).ask(&[]).fails(1, "87 PRs");
}

#[test]
fn a_searchs_count_is_filled_in_by_its_query() {
    let search = Calls(vec![("search_issues", json!({"query": "is:issue is:open"}))]);
    let scene =
        Scene::new(Wire::Anthropic, [search, Say("Open issues: {count:is:open is:issue}.")]);
    assert_eq!(scene.ask(&[]).ok().stdout, "Open issues: 1.\n");
}

#[test]
fn an_item_that_the_tracker_lacks_can_be_said_not_to_exist() {
    let output =
        Scene::new(Wire::Anthropic, [open(404), Say("#404 does not exist.")]).ask(&[]).ok();
    assert_eq!(output.stdout, "`#404` does not exist.\n");
    assert!(!output.stderr.contains("rests on no data"), "{output}");
    Scene::new(Wire::Anthropic, [open(404), Say("#404 (open)")])
        .ask(&[])
        .fails(1, "#404 is given a state");
}

#[test]
fn the_closing_line_says_when_the_language_kept_the_check_from_reading_all() {
    let german =
        "Im Juli wurde #1 (merged) übernommen, und sonst ist in diesem Monat nicht viel geschehen.";
    Scene::new(Wire::Anthropic, [july(), Say(german)])
        .ask(&[])
        .fails(0, "Not checked in this language");
}

#[test]
fn what_was_merged_after_the_period_is_not_done_in_it() {
    let scene =
        Scene::new(Wire::Anthropic, [july(), Say("## Done\n\n- #1 (merged)\n- #4 (merged)")]);
    scene.github.data().items.push(merged(4, "2026-08-20T00:00:00Z"));
    scene.ask(&[]).fails(1, "2026-08-20");
}
