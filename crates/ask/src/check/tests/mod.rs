mod july;
mod labelled;
mod rewriting;

use serde_json::{Value, json};

use super::fuzz::{SHOP, evidence, item};
use super::*;

/// The answer, or its problems. `~` stands for the repository's address.
fn checked_against(evidence: &Evidence, text: &str) -> String {
    let outcome = match check(&text.replace('~', SHOP), evidence) {
        Ok(answer) => answer.markdown(),
        Err(Error::Unsupported(all)) => all.iter().map(|it| format!("! {it}")).collect(),
        Err(error) => format!("! {error}"),
    };
    outcome.replace(SHOP, "~")
}

fn checked(text: &str) -> String {
    checked_against(&evidence(), text)
}

#[test]
fn a_true_claim_becomes_a_link_however_it_is_written() {
    for text in [
        "#1 (merged)",
        "[#1](~/pull/1) (merged)",
        "~/issues/1 (merged)",
        "`#1` (merged)",
        "ACME/shop#1 (merged)",
    ] {
        assert_eq!(checked(text), "[#1](~/issues/1) (merged)", "{text}");
    }
    assert_eq!(checked("[a reply](~/issues/3#c5)"), "a reply [#3](~/issues/3#c5) (open)");
}

#[test]
fn an_unmarked_item_is_given_its_real_state_wherever_it_stands() {
    assert_eq!(
        checked("See #2. Yes, #2."),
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
        assert_eq!(checked(text), "! #2 is called merged, but it is closed", "{text}");
    }
}

#[test]
fn an_invented_number_is_found_however_it_is_written() {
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
        assert_eq!(
            checked(text),
            "! #99 is not among the items that the tracker returned",
            "{text}"
        );
    }
    assert!(checked("other/repo#1").starts_with("! other/repo#1 is not among"));
}

#[test]
fn a_link_must_lead_to_the_returned_item_that_it_names() {
    for url in ["~/issues/99", "~/issues/3#c6", "~/issues/1?leak=1", "~/commit/abc"] {
        let expected = format!("! {url} is not among the links that the tracker returned");
        assert_eq!(checked(&format!("[see]({url})")), expected);
    }
    assert_eq!(checked("[#2](~/issues/1)"), "! #2 links to another item, #1");
}

#[test]
fn an_item_that_a_text_mentions_can_be_named_but_not_given_a_state() {
    assert_eq!(checked("Revert #70, #1"), "Revert `#70`, [#1](~/issues/1) (merged)");
    assert_eq!(checked("#1 Revert #70 (merged)"), "[#1](~/issues/1) Revert `#70` (merged)");
    assert_eq!(checked("See #70 and ~/pull/98"), "See `#70` and `#98`");
    for text in ["#70 was merged", "#1 (merged), #70 (merged)", "## Done\n- #70"] {
        assert!(checked(text).starts_with("! #70 is given a state"), "{text}");
    }
    assert!(checked("#1 other/repo#70").contains("#70 is not among"));
}

#[test]
fn the_state_of_an_outside_link_is_not_taken_for_an_items() {
    assert_eq!(
        checked("#3 awaits https://e.test/a (merged)"),
        "[#3](~/issues/3) (open) awaits … (merged)"
    );
}

#[test]
fn a_number_in_two_repositories_needs_its_repository() {
    let mut evidence = evidence();
    evidence
        .learn(&Value::Null, &json!({"repo": "acme/api", "items": [item("acme/api", 1, "open")]}));
    assert!(checked_against(&evidence, "#1").starts_with("! #1 is in more than one"));
    let expected = "[acme/shop#1](~/issues/1) (merged)";
    assert_eq!(checked_against(&evidence, "[#1](~/issues/1)"), expected);
}

#[test]
fn outside_links_and_images_go_and_tags_and_mentions_become_text() {
    let text = "A [site](https://e.test/a), ![pic](https://e.test/b)https://e.test/c, [ref][r] <br> @bob\n\n[r]: //e.test/d";
    assert_eq!(checked(text), r"A site, …, ref \<br\> `@bob`");
    assert_eq!(check(text, &evidence()).unwrap().removed.len(), 4);
    assert_eq!(checked("![only](https://e.test)"), "! the model's answer is empty");
}

#[test]
fn headings_lists_quotes_and_tables_keep_their_shape() {
    let text = "## Done\n\nSome **bold** `a<b`.\n\n- one\n  1. two\n  2. three\n- four\n\n> said\n\n| a | b |\n|---|---|\n| c | d |";
    assert_eq!(checked(text), text);
}

#[test]
fn a_paragraph_has_the_words_on_one_line() {
    let answer = check("# Hi\n\n**A** b\n- #1\n- c", &evidence()).unwrap();
    assert_eq!(answer.paragraph().to_string(), "Hi A b #1 (merged) c");
}

proptest::proptest! {
    #![proptest_config(proptest::prelude::ProptestConfig::with_cases(2000))]

    #[test]
    fn no_text_yields_an_image_a_tag_or_an_outside_link(
        text in r"([\[\]()!<>`*_|\\:a \n\x03-]|\n\n|#1|!\[a\]\(//e\)|\[a\]\(//e\)|<img src=e>|<http://e>|&#96;|&#10;|\n\|-\|\n|```|@a){0,16}"
    ) {
        fuzz::answer(&text);
    }

    #[test]
    fn no_code_gets_out_of_its_block(
        text in r"(\n|\n\n|\r|\t|  |- |5\. |> |\\- |&#32;|`|```|~~~|\n~~~\n|\n```\n|a|<img src=e>|\[a\]\(//e\)|\n\|-\|\n){0,24}"
    ) {
        fuzz::answer(&text);
    }

    #[test]
    fn no_order_of_words_panics(
        text in r"(#1|#3|#70|PR|PRs| |5|2026|five|十|件|は|合并|merged|open|not|by|@|ana|July|of|and|was|[(),.:|%/-]|\{count:a\}|\{title:#1\}|Revert #70|\*\*|\n|\n## ){0,20}"
    ) {
        fuzz::answer(&text);
    }
}
