//! Property tests on random jumbles of markup and words: nothing panics, and whatever passes is inert.
//!
//! That would also hold if every answer were refused, so each test requires that a good share of its answers pass.

use std::cell::Cell;

use super::seeded_runner;
use crate::check::fuzz;

const CASES: u32 = 2000;

/// Asserts that answers which match the regular expression `pattern` are either refused or inert.
///
/// Returns the share of them that passed.
fn share_passed(pattern: &'static str) -> f64 {
    let passed_count = Cell::new(0_u32);
    let result = seeded_runner(CASES).run(&pattern, |text| {
        if fuzz::answer(&text) {
            passed_count.set(passed_count.get() + 1);
        }
        Ok(())
    });
    result.unwrap();
    f64::from(passed_count.get()) / f64::from(CASES)
}

#[test]
fn no_text_yields_an_image_a_tag_or_an_outside_link() {
    let pattern = r"([\[\]()!<>`*_|\\:a \n\x03-]|\n\n|#1|!\[a\]\(//e\)|\[a\]\(//e\)|<img src=e>|<http://e>|&#96;|&#10;|\n\|-\|\n|```|@a){0,16}";
    let share = share_passed(pattern);
    assert!(share > 0.25, "only {share} of the answers passed");
}

#[test]
fn no_code_gets_out_of_its_block() {
    let pattern = r"(\n|\n\n|\r|\t|  |- |5\. |> |\\- |&#32;|`|```|~~~|\n~~~\n|\n```\n|a|<img src=e>|\[a\]\(//e\)|\n\|-\|\n){0,24}";
    let share = share_passed(pattern);
    assert!(share > 0.25, "only {share} of the answers passed");
}

#[test]
fn any_order_of_words_gets_a_verdict_and_not_always_the_same_one() {
    let pattern = r"(#1|#3|#70|PR|PRs| |5|2026|five|十|件|は|合并|merged|open|not|by|@|ana|July|of|and|was|[(),.:|%/-]|\{count:a\}|\{title:#1\}|Revert #70|\*\*|\n|\n## ){0,20}";
    let share = share_passed(pattern);
    assert!((0.25..0.75).contains(&share), "{share} of the answers passed");
}
