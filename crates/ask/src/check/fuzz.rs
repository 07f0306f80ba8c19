//! What must hold of any answer that passes the check, for the property tests and for `scripts/fuzz.sh`.

use pulldown_cmark::{Event, Options, Parser, Tag};
use serde_json::{Value, json};

use super::Evidence;

/// The address of the invented repository that the tests' answers are about.
pub(super) const SHOP: &str = "https://x.test/acme/shop";

/// Returns an item as a tool would. Its title mentions #70, which no tool returns.
pub(super) fn item_row(repo: &str, number: u64, state: &str) -> Value {
    let url = format!("https://x.test/{repo}/issues/{number}");
    json!({"number": number, "state": state, "url": url, "title": "Revert #70"})
}

/// Returns evidence in which #1 is merged, #2 is closed, and #3 is open, has a comment and mentions #98.
pub(super) fn three_items() -> Evidence {
    let mut evidence = Evidence::default();
    let ended = [item_row("acme/shop", 1, "merged"), item_row("acme/shop", 2, "closed")];
    evidence.learn_result(&Value::Null, &json!({"repo": "acme/shop", "items": ended}));

    let mut read_in_full = item_row("acme/shop", 3, "open");
    read_in_full["repo"] = "acme/shop".into();
    read_in_full["body"] = format!("See #98 at {SHOP}/issues/98").into();
    read_in_full["comments"] = json!([{"url": format!("{SHOP}/issues/3#c5")}]);
    evidence.learn_result(&Value::Null, &read_in_full);
    evidence
}

/// Checks `text` as a model's answer, and panics if it passes with an image, HTML, or a link that isn't the tracker's.
///
/// Returns whether it passed.
pub fn answer(text: &str) -> bool {
    let Ok(answer) = super::check(text, &three_items()) else {
        return false;
    };
    assert_is_inert(&answer.markdown());
    true
}

/// Panics if `markdown` has an image, HTML, or a link that isn't the tracker's.
fn assert_is_inert(markdown: &str) {
    for event in Parser::new_ext(markdown, Options::ENABLE_TABLES) {
        let is_inert = match &event {
            Event::Start(Tag::Link { dest_url, .. }) => dest_url.starts_with(SHOP),
            Event::Start(Tag::Image { .. }) | Event::Html(_) | Event::InlineHtml(_) => false,
            _ => true,
        };
        assert!(is_inert, "{markdown:?} has {event:?}");
    }
}
