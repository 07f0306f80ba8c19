//! How the check finds items, their states and links, however they are written.

use serde_json::{Value, json};

use super::{outcome, passed, refused};
use crate::check::fuzz::{item_row, three_items};
use crate::check::{Evidence, Refusal};

#[test]
fn a_true_claim_becomes_a_link_however_it_is_written() {
    for text in [
        "#1 (merged)",
        "[#1](~/pull/1) (merged)",
        "~/issues/1 (merged)",
        "`#1` (merged)",
        "ACME/shop#1 (merged)",
    ] {
        assert_eq!(passed(&three_items(), text), "[#1](~/issues/1) (merged)", "{text}");
    }
}

#[test]
fn a_link_to_a_returned_comment_still_leads_to_that_comment() {
    let written = passed(&three_items(), "[a reply](~/issues/3#c5)");
    assert_eq!(written, "a reply [#3](~/issues/3#c5) (open)");
}

#[test]
fn an_unmarked_item_is_given_its_real_state_wherever_it_stands() {
    assert_eq!(
        passed(&three_items(), "See #2. Yes, #2."),
        "See [#2](~/issues/2) (closed). Yes, [#2](~/issues/2) (closed)."
    );
}

#[test]
fn a_wrong_state_is_found_however_it_is_written() {
    for text in [
        "#2 (merged)",
        "**#2** (*Merged*)",
        "修正＃２（merged）です",
        "[#2](~/issues/2) [merged]",
        "[#2 (merged)](~/issues/2)",
        "[the fix](~/issues/2) (merged, on Monday)",
        "- #2 Round prices (merged)",
        "- #2 Revert #70 (merged)",
        "#2 (merged 2026-08-01)",
        "#2 (merged on Monday)",
        "#2 (closed) (merged)",
        "#2 (merged in #1)",
        "#2 (merged, 03/10/2022)",
        "| a | b |\n|-|-|\n| #2 | (merged) |",
        "```\n#2 (merged)\n```",
    ] {
        assert_eq!(
            refused(&three_items(), text),
            "#2 is called merged, but it is closed",
            "{text}"
        );
    }
}

#[test]
fn an_invented_number_is_found_however_it_is_written() {
    let expected = "#99 is not among the items that the tracker returned";
    for text in [
        "#99",
        "见#99中",
        "#**99**",
        "\\#99",
        "&#35;99",
        "#9\u{200b}9",
        "GH-99",
        "PR 99",
        "PR99",
        "PR-99",
        "issue\u{a0}99",
        "`#99`",
        "<b>#99</b>",
        "# #99",
    ] {
        assert_eq!(refused(&three_items(), text), expected, "{text}");
    }
}

#[test]
fn a_returned_number_is_unknown_in_another_repository() {
    let expected = "other/repo#1 is not among the items that the tracker returned";
    assert_eq!(refused(&three_items(), "other/repo#1"), expected);
}

#[test]
fn an_invented_link_into_the_repository_is_refused() {
    for url in ["~/issues/99", "~/issues/3#c6", "~/issues/1?leak=1", "~/commit/abc"] {
        let expected = format!("{url} is not among the links that the tracker returned");
        assert_eq!(refused(&three_items(), &format!("[see]({url})")), expected);
    }
}

#[test]
fn a_link_must_lead_to_the_item_that_it_names() {
    assert_eq!(refused(&three_items(), "[#2](~/issues/1)"), "#2 links to another item, #1");
}

#[test]
fn an_item_that_a_text_mentions_can_be_named_as_plain_text() {
    let evidence = three_items();
    assert_eq!(passed(&evidence, "Revert #70, #1"), "Revert `#70`, [#1](~/issues/1) (merged)");
    assert_eq!(passed(&evidence, "See #70 and ~/pull/98"), "See `#70` and `#98`");
}

#[test]
fn a_state_after_a_title_is_not_that_of_an_item_within_the_title() {
    let written = passed(&three_items(), "#1 Revert #70 (merged)");
    assert_eq!(written, "[#1](~/issues/1) Revert `#70` (merged)");
}

#[test]
fn an_item_that_a_text_mentions_cannot_be_given_a_state() {
    let expected = "#70 is given a state, but the tracker returned none for it";
    for text in ["#70 was merged", "#1 (merged), #70 (merged)", "## Done\n- #70"] {
        assert_eq!(refused(&three_items(), text), expected, "{text}");
    }
}

#[test]
fn a_mentioned_number_is_unknown_in_another_repository() {
    let expected = "other/repo#70 is not among the items that the tracker returned";
    assert_eq!(refused(&three_items(), "#1 other/repo#70"), expected);
}

#[test]
fn the_state_of_an_outside_link_is_not_taken_for_an_items() {
    assert_eq!(
        passed(&three_items(), "#3 awaits https://e.test/a (merged)"),
        "[#3](~/issues/3) (open) awaits … (merged)"
    );
}

fn number_one_in_two_repositories() -> Evidence {
    let mut evidence = three_items();
    let found = json!({"repo": "acme/api", "items": [item_row("acme/api", 1, "open")]});
    evidence.learn_result(&Value::Null, &found);
    evidence
}

#[test]
fn a_number_in_two_repositories_needs_its_repository() {
    let expected = "#1 is in more than one repository, so it needs owner/name before it";
    assert_eq!(refused(&number_one_in_two_repositories(), "#1"), expected);
}

#[test]
fn an_item_is_named_with_its_repository_when_there_are_several() {
    let written = passed(&number_one_in_two_repositories(), "[#1](~/issues/1)");
    assert_eq!(written, "[acme/shop#1](~/issues/1) (merged)");
}

const WITH_OUTSIDE_LINKS: &str = "A [site](https://e.test/a), ![pic](https://e.test/b)https://e.test/c, [ref][r] <br> \
    @bob\n\n[r]: //e.test/d";

#[test]
fn outside_links_and_images_go_and_tags_and_mentions_become_text() {
    assert_eq!(passed(&three_items(), WITH_OUTSIDE_LINKS), r"A site, …, ref \<br\> `@bob`");
}

#[test]
fn the_addresses_that_were_taken_out_are_listed() {
    let mut removed = outcome(&three_items(), WITH_OUTSIDE_LINKS).unwrap().removed;
    removed.sort();
    assert_eq!(removed, ["//e.test/d", "https://e.test/a", "https://e.test/b", "https://e.test/c"]);
}

#[test]
fn an_answer_that_is_only_an_image_is_empty() {
    let refusal = outcome(&three_items(), "![only](https://e.test)").unwrap_err();
    assert!(matches!(refusal, Refusal::Empty), "{refusal:?}");
}
