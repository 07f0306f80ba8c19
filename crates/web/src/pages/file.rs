//! The parts of one file that a page asks for as it needs them. They are named by blob, so no push changes them.

use std::time::{Duration, Instant};

use axum::http::header::CONTENT_TYPE;
use axum::response::{Html, IntoResponse, Response};
use minijinja::context;
use minijinja::value::Serde;
use postern_git::{Id, Objects};
use postern_relay::Code;
use postern_tasks::ChangeSpan;
use postern_text::escape_lines;
use serde::Deserialize;

use crate::diff::{Expansion, Gap, LARGEST_FILE, Versions, image_type};
use crate::failure::Result;
use crate::site::Site;

/// How long colours may keep the lines waiting, and how long they get when they are asked for afterwards.
const QUICK: Duration = Duration::from_millis(100);
const PATIENT: Duration = Duration::from_secs(5);

#[derive(Deserialize)]
pub struct Query {
    #[serde(flatten)]
    span: ChangeSpan,
    #[serde(flatten)]
    versions: Versions,
    #[serde(default)]
    unfolded: bool,
    /// The page has the lines, and wants their colours.
    #[serde(default)]
    patient: bool,
    /// With these, more context is asked for.
    expansion: Option<Expansion>,
    #[serde(default)]
    old_start: usize,
    #[serde(default)]
    new_start: usize,
    #[serde(default)]
    length: usize,
}

pub fn lines(site: &Site, query: Query) -> Result<Html<String>> {
    let Query { ref span, ref versions, old_start, new_start, length, .. } = query;
    let deadline = Instant::now() + if query.patient { PATIENT } else { QUICK };
    with_objects(site, span.clone(), [versions.old, versions.new], |objects| {
        match query.expansion {
            Some(expansion) => {
                let blocks = versions.expand(
                    objects,
                    (Gap { old_start, new_start, length }, expansion),
                    deadline,
                )?;
                site.render("blocks.html", context! { body => Serde(blocks) })
            }
            None => {
                let body = Serde(versions.body(objects, query.unfolded, deadline)?);
                site.render(
                    "body.html",
                    context! { body, span => Serde(span), versions => Serde(versions) },
                )
            }
        }
    })
    .map(Html)
}

#[derive(Deserialize)]
pub struct Blob {
    #[serde(flatten)]
    span: ChangeSpan,
    id: Id,
    path: String,
}

/// A picture of a kind that can't hold a script, or else plain text.
pub fn content(site: &Site, Blob { span, id, path }: Blob) -> Result<Response> {
    let content = with_objects(site, span, [Some(id), None], |objects| {
        if objects.header(id)?.is_some_and(|header| header.size > LARGEST_FILE.0) {
            let (message, hint) = (
                format!("the file is over {LARGEST_FILE}"),
                format!("read it with `git show {id}`"),
            );
            return Err(Code::TooLarge.error(message, hint).into());
        }
        Ok(objects.read(id)?)
    })?;
    Ok(match image_type(&path) {
        Some(kind) => ([(CONTENT_TYPE, kind)], content).into_response(),
        None => {
            escape_lines(&String::from_utf8_lossy(&content).replace("\r\n", "\n")).into_response()
        }
    })
}

/// A blob that the repository lacks was made for the comparison, so that is made again.
fn with_objects<T>(
    site: &Site,
    span: ChangeSpan,
    blobs: [Option<Id>; 2],
    read: impl FnOnce(&Objects) -> Result<T>,
) -> Result<T> {
    let objects = site.repository.objects();
    for blob in blobs.into_iter().flatten() {
        if objects.header(blob)?.is_none() {
            return read(span.net_change(&site.repository)?.objects());
        }
    }
    read(&objects)
}
