//! What a true answer looks like once it has been through the check.

use regex::Regex;

use super::{july, outcome, passed, refused};
use crate::check::Evidence;
use crate::check::fuzz::three_items;

/// Returns an answer that has to pass, with each link reduced to its text.
#[track_caller]
fn without_links(evidence: &Evidence, text: &str) -> String {
    let link = Regex::new(r"\[([^\]]*)\]\(~[^)]*\)").unwrap();
    link.replace_all(&passed(evidence, text), "$1").into_owned()
}

/// Returns an answer about [`july`] that has to pass, with each link reduced to its text.
#[track_caller]
fn written(text: &str) -> String {
    without_links(&july::evidence(), text)
}

#[test]
fn a_state_that_the_answer_gives_is_not_added_again() {
    for text in [
        "#112 (open for 455 days)",
        "#110 (open — changes requested)",
        "#110 (still open)",
        "#110 is still open.",
        "#101 and #102 were merged.",
        "Merged: #101, #102",
        "#110 has sat open since July.",
        "| PR | State |\n|---|---|\n| #101 | merged |",
    ] {
        assert_eq!(written(text), text);
    }
}

#[test]
fn an_added_state_joins_the_parenthesis_after_its_item() {
    assert_eq!(written("#110 (changes requested)"), "#110 (open; changes requested)");
}

#[test]
fn states_are_printed_in_spanish_in_a_spanish_answer() {
    assert_eq!(
        written("Se terminó #101 (merged); falta #110."),
        "Se terminó #101 (fusionado); falta #110 (abierto)."
    );
}

#[test]
fn states_are_printed_in_japanese_in_a_japanese_answer() {
    assert_eq!(written("#101 (merged) が入りました。"), "#101 (マージ済み) が入りました。");
    assert_eq!(written("## 完了\n\n- #101 (merged)"), "## 完了\n\n- #101 (マージ済み)");
}

#[test]
fn states_are_printed_in_chinese_in_a_chinese_answer() {
    assert_eq!(written("本周完成了 #101（merged）。"), "本周完成了 #101（已合并）。");
}

#[test]
fn a_quoted_title_says_nothing_about_the_answers_language() {
    assert_eq!(
        written("## Hecho\n\n- #101 (merged) Round prices half up"),
        "## Hecho\n\n- #101 (fusionado) Round prices half up"
    );
}

#[test]
fn a_state_that_is_in_the_answers_language_keeps_its_gender() {
    assert_eq!(written("La incidencia #90 (cerrada)"), "La incidencia #90 (cerrada)");
}

#[test]
fn an_answer_with_no_words_takes_the_requests_language() {
    let written_for = |request: &str| {
        let mut evidence = july::evidence();
        evidence.request = request.to_owned();
        without_links(&evidence, "#101 (merged)")
    };
    assert_eq!(written_for("¿qué se fusionó en acme/shop en julio?"), "#101 (fusionado)");
    assert_eq!(written_for("acme/shop の7月の更新を教えて"), "#101 (マージ済み)");
    assert_eq!(written_for("what is new in acme/shop?"), "#101 (merged)");
    assert_eq!(written_for("acme/shop"), "#101 (merged)");
}

const IN_FRENCH: &str = "La demande #101 (merged) corrige les arrondis, et elle est déjà dans la version de cette semaine.";

#[test]
fn a_language_with_no_messages_gets_english_states() {
    assert_eq!(written(IN_FRENCH), IN_FRENCH);
}

#[test]
fn a_language_with_no_word_list_is_reported_as_not_understood() {
    assert!(!outcome(&july::evidence(), IN_FRENCH).unwrap().is_understood);
}

#[test]
fn an_item_that_ended_after_the_period_has_its_day_beside_it() {
    assert_eq!(written("We shipped #111 (merged)."), "We shipped #111 (merged 2026-08-20).");
    assert_eq!(written("We shipped #111 in July."), "We shipped #111 (merged 2026-08-20) in July.");
}

#[test]
fn a_day_that_the_answer_gives_is_not_added_again() {
    assert_eq!(written("#111 (merged on 20 August)"), "#111 (merged on 20 August)");
}

#[test]
fn a_state_that_is_marked_and_then_said_is_dated_once() {
    assert_eq!(
        written("#111 (merged) was merged in August."),
        "#111 (merged 2026-08-20) was merged in August."
    );
}

#[test]
fn a_day_does_not_excuse_a_late_item_under_a_subheading_of_done() {
    assert_eq!(
        refused(&july::evidence(), "## Done\n\n### Mail\n\n- #111 (merged)"),
        "#111 is listed as done, but it was merged on 2026-08-20, outside the period"
    );
}

#[test]
fn placeholders_are_filled_in() {
    assert_eq!(
        written("#102 {title:#102}, by {author:#102}, was merged on {merged:#102}."),
        "#102 Retry payments 13 times, by ana, was merged on 2026-07-14."
    );
    assert_eq!(written("#95 (open) is with {assignees:#95}"), "#95 (open) is with bruno-k");
}

#[test]
fn a_placeholder_in_backticks_is_filled_in_as_prose() {
    assert_eq!(written("`{count:pending}` are pending."), "45 are pending.");
}

#[test]
fn a_placeholder_for_what_has_not_happened_is_refused() {
    assert_eq!(
        refused(&july::evidence(), "{merged:#110}"),
        "the mark {merged:#110} can't be filled in: the tracker returned no such value for that item"
    );
}

#[test]
fn headings_lists_quotes_and_tables_keep_their_shape() {
    let text = "## Done\n\nSome **bold** `a<b`.\n\n- one\n  1. two\n  2. three\n- four\n\n> said\n\n\
        | a | b |\n|---|---|\n| c | d |";
    assert_eq!(passed(&three_items(), text), text);
}

#[test]
fn a_paragraph_has_the_words_on_one_line() {
    let answer = outcome(&three_items(), "# Hi\n\n**A** b\n- #1\n- c").unwrap();
    assert_eq!(answer.paragraph().to_string(), "Hi A b #1 (merged) c");
}

#[test]
fn a_code_block_keeps_its_shape() {
    for text in [
        "Try:\n\n```c\nif (x) {\n    y();\n\n\tz(<b>, @a);\n}\n```\n\nThen rest.",
        "````md\n```\n#1 (merged)\n```\n````",
        "```css\na { color: #333; }\n```",
        "- Run:\n  \n  ```sh\n  make  all\n  ```\n- Rest",
    ] {
        assert_eq!(passed(&three_items(), text), text);
    }
}

#[test]
fn a_code_block_is_never_drawn() {
    assert_eq!(passed(&three_items(), "```mermaid\ngraph\n```"), "```\ngraph\n```");
}

#[test]
fn a_code_block_loses_an_outside_address() {
    assert_eq!(passed(&three_items(), "```\ncurl https://e.test/?leak\n```"), "```\ncurl …\n```");
}

#[test]
fn a_code_block_keeps_an_address_that_a_returned_text_has() {
    let text = "```\ncurl ~/issues/98\n```";
    assert_eq!(passed(&three_items(), text), text);
}
