//! `/NAME.git/task`: reading a task as Markdown, and writing to it with a form.

use std::sync::Arc;

use axum::extract::rejection::FormRejection;
use axum::extract::{DefaultBodyLimit, Query, State};
use axum::http::header;
use axum::response::{IntoResponse, Response};
use axum::routing::{MethodRouter, get};
use axum::{Extension, Form};
use postern_relay::{Agent, Code, Result};
use postern_tasks::Update;
use postern_text::escape;
use serde::Deserialize;
use tokio_util::sync::CancellationToken;
use tower_http::timeout::RequestBodyTimeoutLayer;

use super::limits::IDLE_TIMEOUT;
use super::refusal::refusal;
use crate::tasks::{TaskService, is_yes, markdown, parse_cursor, warning_about};
use crate::tools::parse;
use crate::waiting::Waiting;

/// Room for the largest comment, with every byte of it percent-encoded.
const MAX_FORM_SIZE: usize = 64 << 10;

type RouteState = State<(Arc<TaskService>, CancellationToken)>;

pub fn route(tasks: Arc<TaskService>, stopping: CancellationToken) -> MethodRouter {
    let limits = (DefaultBodyLimit::max(MAX_FORM_SIZE), RequestBodyTimeoutLayer::new(IDLE_TIMEOUT));
    get(read).post(write).layer(limits).with_state((tasks, stopping))
}

#[derive(Deserialize)]
struct TaskQuery {
    branch: Option<String>,
    after: Option<String>,
    wait: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct UpdateForm {
    branch: Option<String>,
    comment: Option<String>,
    #[serde(alias = "reply-to")]
    reply_to: Option<u64>,
    /// As with `git push -o ready`, the name alone is enough.
    ready: Option<String>,
}

async fn read(
    State((tasks, stopping)): RouteState,
    Extension(agent): Extension<Agent>,
    Query(query): Query<TaskQuery>,
) -> Response {
    let page = async {
        let branch = parse(query.branch)?;
        let after = parse_cursor(query.after.as_deref())?;
        let seconds = parse_seconds(query.wait.as_deref().unwrap_or_default())?.into();
        let waiting = Waiting { step_aside: Arc::new(|| {}), ended: stopping };
        let reading = tasks.wait(&agent, (branch, after), seconds, &waiting).await?;
        Ok(markdown::page(&reading, after > 0))
    };
    reply(&tasks, page.await)
}

fn parse_seconds(text: &str) -> Result<u32> {
    if text.is_empty() {
        return Ok(0);
    }
    let message = "wait is not a number of seconds";
    text.parse().map_err(|_| Code::InvalidInput.error(message, "give one up to 50"))
}

async fn write(
    State((tasks, _)): RouteState,
    Extension(agent): Extension<Agent>,
    Query(query): Query<TaskQuery>,
    form: Result<Form<UpdateForm>, FormRejection>,
) -> Response {
    let Form(UpdateForm { branch, comment, reply_to, ready }) = match form {
        Ok(form) => form,
        Err(fault) => {
            let hint =
                "send a form, as curl's -d does, with comment (up to 16 KiB), replyTo or ready";
            return (
                fault.status(),
                format!("{:.300}\nhint: {hint}\n", escape(&fault.body_text())),
            )
                .into_response();
        }
    };
    let update =
        Update { comment, reply_to, at: None, ready: ready.as_deref().is_some_and(is_yes) };
    let written = tasks.in_turn(&agent, move |tasks, agent| {
        let (task, _) = tasks.update(agent, parse(branch.or(query.branch))?, &update)?;
        let warning = warning_about(&task).map(|text| format!("{text}\n")).unwrap_or_default();
        Ok(format!("Saved. The task is {}.\n{warning}", task.state()))
    });
    reply(&tasks, written.await)
}

fn reply(tasks: &TaskService, text: Result<String>) -> Response {
    let headers = [
        (header::CONTENT_TYPE, "text/markdown; charset=utf-8"),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::CACHE_CONTROL, "no-store"),
    ];
    match text {
        Ok(text) => (headers, text).into_response(),
        Err(error) => refusal(&tasks.relay, error),
    }
}
