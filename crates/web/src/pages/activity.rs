//! The log of submissions, the tokens, and what is being shared.

use axum::response::Html;
use minijinja::value::Serde;
use minijinja::{Value, context};
use postern_relay::Token;
use serde::Deserialize;

use crate::failure::Result;
use crate::site::Site;
use crate::{stamp, views};

const ROWS: usize = 50;

#[derive(Deserialize)]
pub struct Query {
    /// How many of the newest submissions to pass over.
    #[serde(default)]
    skip: usize,
}

pub fn page(site: &Site, Query { skip }: Query) -> Result<Html<String>> {
    let stamp = stamp::of(site);
    let newest = site.owner().newest_submissions(skip.saturating_add(ROWS + 1))?;
    let token = |token: &Token| {
        let (created_at, expires_at) = (Serde(token.created_at), Serde(token.expires_at));
        context! { name => &token.name, access => token.access(), is_expired => token.is_expired(), created_at, expires_at }
    };
    let values = context! {
        submissions => Value::from_iter(newest.iter().skip(skip).take(ROWS).map(views::submission::summary)),
        newer => (skip > 0).then(|| skip.saturating_sub(ROWS)),
        older => (newest.len().saturating_sub(skip) > ROWS).then(|| skip + ROWS),
        tokens => Value::from_iter(site.repository.tokens().list()?.iter().map(token)),
        shares => Serde(site.owner().running_shares()?),
        skip,
        stamp,
    };
    site.render_page("activity.html", values).map(Html)
}
