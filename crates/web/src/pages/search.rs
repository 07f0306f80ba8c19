//! Every task that there has been, pruned ones too.

use axum::response::Html;
use serde::{Deserialize, Serialize};

use crate::failure::Result;
use crate::site::Site;
use crate::templates::{Layout, Template};
use crate::views::rows::TaskRow;

const ROWS_PER_PAGE: usize = 50;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct SearchQuery {
    words: String,
    /// How many of the newest to pass over.
    skip: usize,
}

#[derive(Serialize)]
struct SearchPage {
    layout: Layout,
    words: String,
    count: usize,
    tasks: Vec<TaskRow>,
    /// The `skip` of the pages on either side.
    newer: Option<usize>,
    older: Option<usize>,
}

impl Template for SearchPage {
    const FILE: &str = "tasks.html";
}

pub fn page(site: &Site, SearchQuery { words, skip }: SearchQuery) -> Result<Html<String>> {
    let layout = site.layout();
    let found = site.workspace.find_tasks(&words)?;
    let end = skip.saturating_add(ROWS_PER_PAGE);
    let page = SearchPage {
        layout,
        words,
        count: found.len(),
        tasks: found
            .iter()
            .take(end)
            .skip(skip)
            .map(|task| TaskRow::of(task, &site.jobs))
            .collect(),
        newer: if skip > 0 { Some(skip.saturating_sub(ROWS_PER_PAGE)) } else { None },
        older: if found.len() > end { Some(end) } else { None },
    };
    site.templates.render(&page).map(Html)
}
