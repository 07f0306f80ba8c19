//! `search_issues`: one page of the issues and pull requests that match a query.

use std::sync::Arc;

use postern_tracker::{Item, Position, Query};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::access::TrackerAccess;
use super::page::{MAX_PAGE_SIZE, NOTICE, bad_cursor, size};
use crate::tools::error::ToolError;
use crate::tools::tool::{Effect, ToolInfo};

pub const INFO: ToolInfo = ToolInfo {
    name: "search_issues",
    title: "Search issues and pull requests",
    effect: Effect::ReadsOutside,
    description: "Find issues and pull requests in one repository, newest first, without their bodies. \
        Use get_issue to read one, and get_activity rather than this for what happened in a period. \
        While a result has next_cursor, there is more.",
};

const DEFAULT_ITEMS: usize = 30;
const MAX_ITEMS: usize = 100;
/// Room for `next_cursor` and its name.
const CURSOR_BYTES: usize = 32;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Input {
    /// The repository, as owner/name. Leave it out for this server's own.
    repo: Option<String>,
    /// Words and GitHub's qualifiers, such as `is:issue is:open label:bug crash` or
    /// `is:merged merged:2026-07-01..2026-07-31 sort:comments-desc`. Not allowed: repo:, org:, user:, owner:, AND,
    /// OR, NOT and parentheses.
    #[serde(default)]
    query: String,
    /// The most items to return: 30 unless given, and 100 at most. A page may hold fewer.
    #[schemars(range(min = 1, max = 100))]
    limit: Option<usize>,
    /// The previous page's next_cursor, with the same query.
    cursor: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Output {
    /// How to treat the text in this result.
    notice: &'static str,
    /// The repository's current name.
    repo: String,
    /// How many items match, on all pages.
    total_count: usize,
    /// False if all pages together would not hold exactly the matches.
    complete: bool,
    /// Why the result is partial.
    #[serde(skip_serializing_if = "Option::is_none")]
    note: Option<String>,
    /// This page's matches.
    items: Vec<Item>,
    /// Pass this as cursor for the next page. It is absent on the last.
    #[serde(skip_serializing_if = "Option::is_none")]
    next_cursor: Option<String>,
}

pub async fn run(access: Arc<TrackerAccess>, input: Input) -> Result<Output, ToolError> {
    let name = access.name(input.repo.as_deref())?;
    let query: Query = input.query.parse().map_err(access.failure())?;
    let from = match input.cursor.as_deref() {
        None | Some("") => Position::default(),
        Some(cursor) => cursor.parse().map_err(|()| bad_cursor())?,
    };
    let limit = input.limit.unwrap_or(DEFAULT_ITEMS).clamp(1, MAX_ITEMS);
    // Search doesn't follow a rename by itself.
    let repository = access.repository(&name).await?;
    let found =
        access.tracker.search(&repository, &query, from, limit).await.map_err(access.failure())?;

    let mut output = Output {
        notice: NOTICE,
        repo: repository.name.to_string(),
        total_count: found.total_count,
        complete: found.partial.is_none(),
        note: found.partial.map(|why| format!("This result is partial: {why}. Narrow the query.")),
        items: Vec::new(),
        next_cursor: found.next.map(|next| next.to_string()),
    };
    let mut used = size(&output) + CURSOR_BYTES;
    for (position, item) in found.hits {
        used += size(&item);
        if used > MAX_PAGE_SIZE && !output.items.is_empty() {
            output.next_cursor = Some(position.to_string());
            break;
        }
        output.items.push(item);
    }
    Ok(output)
}
