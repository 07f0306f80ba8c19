//! What must hold of any answer, for the property test and for `scripts/fuzz.sh`.

use pulldown_cmark::{Event, Options, Parser, Tag};
use serde_json::{Value, json};

use super::{Evidence, check};

pub(super) const SHOP: &str = "https://x.test/acme/shop";

pub(super) fn item(repo: &str, number: u64, state: &str) -> Value {
    let url = format!("https://x.test/{repo}/issues/{number}");
    json!({"number": number, "state": state, "url": url, "title": "Revert #70"})
}

/// #1 is merged, #2 closed and #3 open.
pub(super) fn evidence() -> Evidence {
    let mut evidence = Evidence::default();
    let rows = [item("acme/shop", 1, "merged"), item("acme/shop", 2, "closed")];
    evidence.learn(&Value::Null, &json!({"repo": "acme/shop", "items": rows}));
    let mut opened = item("acme/shop", 3, "open");
    opened["repo"] = "acme/shop".into();
    opened["body"] = format!("See #98 at {SHOP}/issues/98").into();
    opened["comments"] = json!([{"url": format!("{SHOP}/issues/3#c5")}]);
    evidence.learn(&Value::Null, &opened);
    evidence
}

/// Whatever passes the check has no image, no HTML, and no link but the tracker's.
pub fn answer(text: &str) {
    let written = check(text, &evidence()).map(|it| it.markdown()).unwrap_or_default();
    for event in Parser::new_ext(&written, Options::ENABLE_TABLES) {
        let is_safe = match &event {
            Event::Start(Tag::Link { dest_url, .. }) => dest_url.starts_with(SHOP),
            Event::Start(Tag::Image { .. }) | Event::Html(_) | Event::InlineHtml(_) => false,
            _ => true,
        };
        assert!(is_safe, "{written:?} has {event:?}");
    }
}
