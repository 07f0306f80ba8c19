//! An invented project's July 2026, as the tools would return it in September.

use serde_json::{Value, json};

use crate::check::Evidence;
use crate::check::fuzz::SHOP;

/// Returns the month's activity, a search for open bugs, the thread of #110, and a look for #999, which doesn't exist.
pub fn evidence() -> Evidence {
    let mut evidence = Evidence::default();
    evidence.learn_result(&json!({"period": "2026-07"}), &activity());
    evidence.learn_result(&json!({"query": "is:issue is:open label:bug"}), &open_bugs());
    evidence.learn_result(&json!({"number": 110}), &thread_on_coupons());
    evidence.learn_failure(&json!({"number": 999}), &json!({"code": "not_found"}));
    evidence
}

fn activity() -> Value {
    let unreviewed = with_fields(
        pull(112, "open", "Follow up on #77 for taxes", "dmitri"),
        json!({"created_at": "2025-06-17T09:00:00Z", "reason": "no review in the 455 days since it was opened"}),
    );
    json!({
        "repo": "acme/shop",
        "as_of": "2026-09-15T12:00:00Z",
        "window": {"start": "2026-07-01T00:00:00Z", "end": "2026-08-01T00:00:00Z", "time_zone": "UTC"},
        "summary": "5 pull requests merged, 1 closed unmerged, 19 opened; 3 issues closed (1 not completed), 6 opened; \
            4 in progress, 45 pending.",
        "counts": {
            "pulls_merged": 5, "pulls_closed_unmerged": 1, "pulls_opened": 19, "issues_opened": 6,
            "issues_closed": 3, "in_progress": 4, "pending": 45, "risks": 2,
        },
        "risks_by_sign": {"changes_requested": 1, "awaiting_review": 1},
        "notes": ["Reviews, checks and blockers were looked up for only the 10 most recently active of 63 open items."],
        "pulls_merged": [
            pull(101, "merged", "Round prices half up", "ana"),
            pull(102, "merged", "Retry payments 13 times", "ana"),
            pull(103, "merged", "Cache the product list", "bruno-k"),
            bug(pull(104, "merged", "Fix the empty cart crash", "chen88")),
            with_fields(
                pull(105, "merged", "Bump left-pad from 1.2.0 to 1.3.0", "dependabot[bot]"),
                json!({"assignees": ["ana"]}),
            ),
        ],
        "pulls_closed_unmerged": [pull(106, "closed", "Rewrite the cart", "dmitri")],
        "issues_closed": [
            bug(issue(90, "closed", "Checkout crashes on an empty cart", "farah")),
            bug(issue(91, "closed", "Prices are off by a cent", "farah")),
            with_fields(issue(92, "closed", "Support paying by fax", "emi"), json!({"state_reason": "not_planned"})),
        ],
        "in_progress": [
            coupons(),
            with_fields(
                pull(111, "merged", "Send receipts by mail", "chen88"),
                json!({"merged_at": "2026-08-20T09:00:00Z"}),
            ),
            unreviewed,
            with_fields(issue(95, "open", "Search is slow", "farah"), json!({"assignees": ["bruno-k"]})),
        ],
        "pending": [issue(96, "open", "Dark mode", "emi")],
        "risks": [with_fields(coupons(), json!({"reason": "changes requested by bruno-k"})), unreviewed],
    })
}

fn open_bugs() -> Value {
    let first_page = [bug(issue(97, "open", "Totals ignore shipping", "gus"))];
    json!({"repo": "acme/shop", "total_count": 7, "items": first_page})
}

fn coupons() -> Value {
    pull(110, "open", "Add gift coupons", "emi")
}

fn thread_on_coupons() -> Value {
    let comment = |id: u64, author: &str, body: &str| {
        let url = format!("{SHOP}/issues/110#c{id}");
        json!({"id": id, "author": author, "body": body, "url": url})
    };
    let thread = json!({
        "repo": "acme/shop",
        "comment_count": 2,
        "body": format!("This came up in #60 and {SHOP}/pull/61. It makes checkout 30% faster, and touches 27 files."),
        "reviews": {"approved_by": ["ana"], "changes_requested_by": ["bruno-k"], "submitted": 2},
        "comments": [comment(8701, "farah", "We have 1,200 customers waiting."), comment(8702, "emi", "See other/lib#8.")],
        "review_comments": [comment(8703, "gus", "This breaks #62.")],
    });
    with_fields(coupons(), thread)
}

/// Returns an issue that was opened on 2 July. Unless it is open, it ended on the 14th.
fn issue(number: u64, state: &str, title: &str, author: &str) -> Value {
    let mut row = json!({
        "number": number,
        "kind": "issue",
        "state": state,
        "title": title,
        "author": author,
        "url": format!("{SHOP}/issues/{number}"),
        "created_at": "2026-07-02T09:00:00Z",
    });
    if state != "open" {
        row[format!("{state}_at")] = json!("2026-07-14T09:00:00Z");
    }
    row
}

fn pull(number: u64, state: &str, title: &str, author: &str) -> Value {
    with_fields(issue(number, state, title, author), json!({"kind": "pull_request"}))
}

fn bug(row: Value) -> Value {
    with_fields(row, json!({"labels": ["bug"]}))
}

fn with_fields(mut row: Value, fields: Value) -> Value {
    for (name, value) in fields.as_object().unwrap() {
        row[name] = value.clone();
    }
    row
}
