//! What a true answer looks like once it has been through the check.

use serde_json::json;

use super::{checked, checked_against, july};
use crate::check::Evidence;

/// With each link reduced to its text.
fn written_with(evidence: &Evidence, text: &str) -> String {
    let links = regex::Regex::new(r"\[([^\]]*)\]\(~[^)]*\)").unwrap();
    links.replace_all(&checked_against(evidence, text), "$1").into_owned()
}

fn written(text: &str) -> String {
    written_with(&july::evidence(), text)
}

#[test]
fn a_state_is_said_once() {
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
    assert_eq!(written("#110 (changes requested)"), "#110 (open; changes requested)");
}

#[test]
fn states_are_printed_in_the_answers_language() {
    for (text, expected) in [
        (
            "Se terminó #101 (merged); falta #110.",
            "Se terminó #101 (fusionado); falta #110 (abierto).",
        ),
        (
            "## Hecho\n\n- #101 (merged) Round prices half up",
            "## Hecho\n\n- #101 (fusionado) Round prices half up",
        ),
        ("La incidencia #90 (cerrada)", "La incidencia #90 (cerrada)"),
        ("#101 (merged) が入りました。", "#101 (マージ済み) が入りました。"),
        ("## 完了\n\n- #101 (merged)", "## 完了\n\n- #101 (マージ済み)"),
        ("本周完成了 #101（merged）。", "本周完成了 #101（已合并）。"),
    ] {
        assert_eq!(written(text), expected);
    }
}

#[test]
fn an_answer_with_no_words_takes_the_requests_language() {
    let mut evidence = july::evidence();
    for (request, expected) in [
        ("¿qué se fusionó en acme/shop en julio?", "#101 (fusionado)"),
        ("acme/shop の7月の更新を教えて", "#101 (マージ済み)"),
        ("what is new in acme/shop?", "#101 (merged)"),
        ("acme/shop", "#101 (merged)"),
    ] {
        evidence.request = request.to_owned();
        assert_eq!(written_with(&evidence, "#101 (merged)"), expected, "{request}");
    }
}

#[test]
fn a_language_with_no_messages_gets_english_states() {
    let text = "La demande #101 (merged) corrige les arrondis, et elle est déjà dans la version de cette semaine.";
    assert_eq!(written(text), text);
    assert!(!crate::check::check(text, &july::evidence()).unwrap().is_understood);
}

#[test]
fn an_item_that_ended_after_the_period_has_its_day_beside_it() {
    assert_eq!(written("We shipped #111 (merged)."), "We shipped #111 (merged 2026-08-20).");
    assert_eq!(written("We shipped #111 in July."), "We shipped #111 (merged 2026-08-20) in July.");
    assert_eq!(written("#111 (merged on 20 August)"), "#111 (merged on 20 August)");
    let expected = "! #111 is listed as done, but it was merged on 2026-08-20, outside the period";
    assert_eq!(written("## Done\n\n### Mail\n\n- #111 (merged)"), expected);
}

#[test]
fn code_fills_in_marks() {
    assert_eq!(
        written(
            "#102 {title:#102}, by {author:#102}, was merged on {merged:#102}; `{count:pending}` are pending."
        ),
        "#102 Retry payments 13 times, by ana, was merged on 2026-07-14; 45 are pending."
    );
    assert_eq!(written("#95 (open) is with {assignees:#95}"), "#95 (open) is with bruno-k");
    assert!(written("{merged:#110}").starts_with("! the mark {merged:#110} can't be filled in"));
}

#[test]
fn a_count_of_one_of_several_periods_needs_its_period() {
    let mut evidence = july::evidence();
    let june = json!({"repo": "acme/shop", "counts": {"pulls_merged": 8}});
    evidence.learn(&json!({"period": "2026-06"}), &june);
    assert_eq!(
        written_with(&evidence, "{count:pulls_merged 2026-06} were merged"),
        "8 were merged"
    );
    assert!(
        written_with(&evidence, "{count:pulls_merged}")
            .ends_with("needs the period or the repository")
    );
}

#[test]
fn a_wrong_figure_is_shown_beside_the_right_one() {
    assert_eq!(
        written("A good month: 45 pull requests were merged."),
        "! the figure in “A good month: 45 pull requests were merged” is not one that the tracker returned for that (it has 5)"
    );
}

#[test]
fn figures_fail_with_no_look_up_but_dates_do_not() {
    let nothing = Evidence::default();
    assert!(written_with(&nothing, "Here are 2 ideas:\n\n- a\n- b").starts_with("! the figure"));
    let dated = "I know nothing of 16-22 August 2026, or of version 2.1.";
    assert_eq!(written_with(&nothing, dated), dated);
}

#[test]
fn a_code_block_keeps_its_shape() {
    for text in [
        "Try:\n\n```c\nif (x) {\n    y();\n\n\tz(<b>, @a);\n}\n```\n\nThen rest.",
        "````md\n```\n#1 (merged)\n```\n````",
        "```css\na { color: #333; }\n```",
        "- Run:\n  \n  ```sh\n  make  all\n  ```\n- Rest",
    ] {
        assert_eq!(checked(text), text);
    }
}

#[test]
fn a_code_block_is_never_drawn_and_has_no_outside_address() {
    assert_eq!(checked("```mermaid\nclick a https://e.test/?leak\n```"), "```\nclick a …\n```");
    assert_eq!(checked("```\ncurl ~/issues/98\n```"), "```\ncurl ~/issues/98\n```");
}

#[test]
fn a_state_that_is_marked_and_then_said_is_dated_once() {
    let written = checked_against(&july::evidence(), "#111 (merged) was merged in August.");
    assert_eq!(written, "[#111](~/issues/111) (merged 2026-08-20) was merged in August.");
}
