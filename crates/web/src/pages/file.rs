//! The parts of a change that a page asks for as it needs them. They are named by id, so no push changes them.

use std::time::{Duration, Instant};

use axum::http::header::CONTENT_TYPE;
use axum::response::{Html, IntoResponse, Json, Response};
use postern_git::{DiffSize, Id, Objects};
use postern_relay::Code;
use postern_tasks::ChangeSpan;
use postern_text::escape_lines;
use serde::{Deserialize, Serialize};

use crate::diff::{Blocks, Body, Expansion, Gap, MAX_FILE_SIZE, Versions, image_type};
use crate::failure::Result;
use crate::site::Site;
use crate::templates::Template;

/// How long colours may keep the lines waiting.
const FIRST_COLOURS_TIMEOUT: Duration = Duration::from_millis(100);
/// How long colours get when they are asked for afterwards.
const LATE_COLOURS_TIMEOUT: Duration = Duration::from_secs(5);

#[derive(Deserialize)]
pub struct LinesQuery {
    #[serde(flatten)]
    span: ChangeSpan,
    #[serde(flatten)]
    versions: Versions,
    #[serde(default)]
    unfolded: bool,
    /// The page has the lines, and wants their colours.
    #[serde(default)]
    patient: bool,
    /// With either of these and the fields after them, the page asks for lines of a gap.
    expansion: Option<Expansion>,
    around: Option<usize>,
    #[serde(default)]
    old_start: usize,
    #[serde(default)]
    new_start: usize,
    #[serde(default)]
    length: usize,
}

#[derive(Serialize)]
struct BodyFragment<'a> {
    body: Body,
    span: &'a ChangeSpan,
    versions: &'a Versions,
}

impl Template for BodyFragment<'_> {
    const FILE: &'static str = "body.html";
}

/// What takes the place of a gap.
#[derive(Serialize)]
struct BlocksFragment {
    body: Blocks,
}

impl Template for BlocksFragment {
    const FILE: &str = "blocks.html";
}

pub fn lines(site: &Site, query: LinesQuery) -> Result<Html<String>> {
    let LinesQuery { ref span, ref versions, old_start, new_start, length, .. } = query;
    let timeout = if query.patient { LATE_COLOURS_TIMEOUT } else { FIRST_COLOURS_TIMEOUT };
    let deadline = Instant::now() + timeout;
    let expansion = query.expansion.or(query.around.map(Expansion::Around));
    let blobs = versions.old.into_iter().chain(versions.new);
    let html = with_objects(site, span, blobs, |objects| match expansion {
        Some(expansion) => {
            let gap = Gap { old_start, new_start, length };
            let body = versions.expand(objects, gap, expansion, deadline)?;
            site.templates.render(&BlocksFragment { body })
        }
        None => {
            let body = versions.body(objects, query.unfolded, deadline)?;
            site.templates.render(&BodyFragment { body, span, versions })
        }
    })?;
    Ok(Html(html))
}

/// Counts the lines that each file gains and loses, as Git does for the task's heading.
pub fn tallies(site: &Site, span: ChangeSpan) -> Result<Json<Vec<(String, DiffSize)>>> {
    let change = span.net_change(site.workspace.repository())?;
    let sizes = change.objects().git().sizes_by_path(change.trees)?;
    Ok(Json(sizes.into_iter().map(|(path, size)| (path.to_string(), size)).collect()))
}

#[derive(Deserialize)]
pub struct ContentQuery {
    #[serde(flatten)]
    span: ChangeSpan,
    id: Id,
    path: String,
}

/// Serves a blob as a picture of a kind that can't hold a script, or else as plain text.
pub fn content(site: &Site, ContentQuery { span, id, path }: ContentQuery) -> Result<Response> {
    let content = with_objects(site, &span, [id], |objects| {
        if objects.header(id)?.is_some_and(|header| header.size > MAX_FILE_SIZE.0) {
            let message = format!("the file is over {MAX_FILE_SIZE}");
            let hint = format!("read it with `git show {id}`");
            return Err(Code::TooLarge.error(message, hint).into());
        }
        Ok(objects.read(id)?)
    })?;
    if let Some(media_type) = image_type(&path) {
        return Ok(([(CONTENT_TYPE, media_type)], content).into_response());
    }
    let text = String::from_utf8_lossy(&content).replace("\r\n", "\n");
    Ok(escape_lines(&text).into_response())
}

/// Calls `read` with objects that have all of `blobs`. A blob that the repository lacks was made for the comparison, so
/// the comparison is made again.
fn with_objects<T>(
    site: &Site,
    span: &ChangeSpan,
    blobs: impl IntoIterator<Item = Id>,
    read: impl FnOnce(&Objects) -> Result<T>,
) -> Result<T> {
    let objects = site.workspace.repository().objects();
    for blob in blobs {
        if objects.header(blob)?.is_none() {
            return read(span.net_change(site.workspace.repository())?.objects());
        }
    }
    read(&objects)
}
