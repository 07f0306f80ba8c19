//! The page's own scripts, styles and icon, which are in the binary.

use axum::extract::Path;
use axum::http::StatusCode;
use axum::http::header::{CACHE_CONTROL, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};

/// The names and contents of files in one of this crate's folders.
macro_rules! embedded {
    ($folder:literal: $($name:literal),*) => {
        [$(($name, include_str!(concat!("../", $folder, "/", $name)))),*]
    };
}
pub(crate) use embedded;

pub const FILES: &[(&str, &str)] = &embedded!("assets":
    "base.css",
    "controls.css",
    "lists.css",
    "task.css",
    "agent.css",
    "diff.css",
    "icon.svg",
    "main.js",
    "dom.js",
    "drafts.js",
    "files.js",
    "forms.js",
    "keys.js",
    "line-comments.js",
    "lines.js",
    "live.js",
    "merging.js",
    "morph.js",
    "new-task.js",
    "notifications.js",
    "place.js",
    "record.js",
    "requests.js",
    "tallies.js",
    "threads.js",
    "tree.js",
    "unsent.js"
);

pub async fn serve(Path(name): Path<String>) -> Response {
    if name == "licences.txt" {
        return two_face::acknowledgement::listing().to_md().into_response();
    }
    let Some((_, content)) = FILES.iter().find(|(known, _)| *known == name) else {
        return (StatusCode::NOT_FOUND, "There is no such file. Reload the page.\n")
            .into_response();
    };
    let kind = match name.rsplit('.').next() {
        Some("css") => "text/css; charset=utf-8",
        Some("js") => "text/javascript; charset=utf-8",
        _ => "image/svg+xml",
    };
    // The address is new each time that Postern starts.
    ([(CONTENT_TYPE, kind), (CACHE_CONTROL, "max-age=86400, immutable")], *content).into_response()
}
