//! What is shown in place of a page, or inside a form, when something fails.

use axum::response::{Html, IntoResponse, Response};
use serde::Serialize;

use crate::failure::Failure;
use crate::templates::{Layout, Template, Templates};

const LAST_RESORT: &str = "Postern failed, and can't say why. Try `postern status`.";

#[derive(Serialize)]
struct FailedPage {
    layout: Layout,
    failure: Failure,
}

impl Template for FailedPage {
    const FILE: &str = "failed.html";
}

#[derive(Serialize)]
struct FailureFragment {
    failure: Failure,
}

impl Template for FailureFragment {
    const FILE: &str = "failure.html";
}

pub fn page(templates: &Templates, failure: Failure) -> Response {
    let status = failure.status;
    let page = FailedPage { layout: Layout::default(), failure };
    (status, Html(render(templates, &page))).into_response()
}

pub fn fragment(templates: &Templates, failure: Failure) -> String {
    render(templates, &FailureFragment { failure })
}

fn render(templates: &Templates, values: &impl Template) -> String {
    templates.render(values).unwrap_or_else(|failure| {
        tracing::error!(error = %failure.headline(), "cannot show a failure");
        LAST_RESORT.to_owned()
    })
}
