//! The log of submissions, the tokens, and what is being shared.

use axum::response::Html;
use jiff::Timestamp;
use postern_app::views::{ShareView, TokenView};
use postern_git::Branch;
use postern_relay::Pattern;
use serde::{Deserialize, Serialize};

use crate::failure::Result;
use crate::site::Site;
use crate::templates::{Layout, Template};
use crate::views::submission::SubmissionRow;

const ROWS_PER_PAGE: usize = 50;

#[derive(Deserialize)]
pub struct ActivityQuery {
    /// How many of the newest submissions to pass over.
    #[serde(default)]
    skip: usize,
}

#[derive(Serialize)]
struct ActivityPage {
    layout: Layout,
    submissions: Vec<LogRow>,
    /// The `skip` of this page, and of the pages on either side.
    skip: usize,
    newer: Option<usize>,
    older: Option<usize>,
    tokens: Vec<TokenRow>,
    shares: Vec<ShareRow>,
}

impl Template for ActivityPage {
    const FILE: &str = "activity.html";
}

#[derive(Serialize)]
struct LogRow {
    #[serde(flatten)]
    submission: SubmissionRow,
    can_be_undone: bool,
}

#[derive(Serialize)]
struct TokenRow {
    name: String,
    access: String,
    is_expired: bool,
    created_at: Timestamp,
    expires_at: Option<Timestamp>,
}

impl TokenRow {
    fn of(token: TokenView) -> Self {
        Self {
            name: token.name,
            access: token.access,
            is_expired: token.is_expired,
            created_at: token.created_at,
            expires_at: token.expires_at,
        }
    }
}

#[derive(Serialize)]
struct ShareRow {
    git_url: Option<String>,
    /// The one task that it serves, to a run or a connection.
    connected: Option<Branch>,
    write: Vec<Pattern>,
    read: Vec<Branch>,
    holds_everything: bool,
}

impl ShareRow {
    fn of(share: ShareView) -> Self {
        Self {
            git_url: share.git_url,
            connected: share.connected,
            write: share.write,
            read: share.read,
            holds_everything: share.review,
        }
    }
}

pub fn page(site: &Site, ActivityQuery { skip }: ActivityQuery) -> Result<Html<String>> {
    let layout = site.layout();
    let end = skip.saturating_add(ROWS_PER_PAGE);
    let newest = site.workspace.log(end.saturating_add(1))?;
    let branches = site.workspace.repository().branches()?;
    let mut submissions = Vec::new();
    for submission in newest.iter().take(end).skip(skip) {
        let can_be_undone = site.workspace.can_be_undone(submission, &branches);
        submissions.push(LogRow { submission: SubmissionRow::of(submission), can_be_undone });
    }
    let page = ActivityPage {
        layout,
        submissions,
        skip,
        newer: if skip > 0 { Some(skip.saturating_sub(ROWS_PER_PAGE)) } else { None },
        older: if newest.len() > end { Some(end) } else { None },
        tokens: site.workspace.list_tokens()?.into_iter().map(TokenRow::of).collect(),
        shares: site.workspace.running_shares()?.into_iter().map(ShareRow::of).collect(),
    };
    site.templates.render(&page).map(Html)
}
