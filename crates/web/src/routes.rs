//! Which function answers each address, and how its result becomes a reply.

use std::sync::Arc;

use axum::Router;
use axum::extract::rejection::StringRejection;
use axum::extract::{RawQuery, State};
use axum::response::{Html, IntoResponse, Json, Response};
use axum::routing::{MethodRouter, get, post};
use minijinja::context;
use minijinja::value::Serde;
use postern_relay::Code;
use serde::de::DeserializeOwned;

use crate::actions::{Done, comments, decisions, marks, tasks};
use crate::failure::{Failure, Result};
use crate::pages::{activity, changes, conversation, file, inbox};
use crate::site::Site;
use crate::{assets, news};

pub fn all() -> Router<Arc<Site>> {
    Router::new()
        .route("/inbox", view(inbox::page))
        .route("/task", view(conversation::page))
        .route("/changes", view(changes::page))
        .route("/around-changes", view(changes::surroundings))
        .route("/more-files", view(changes::more_files))
        .route("/file", view(file::lines))
        .route("/content", view(file::content))
        .route("/activity", view(activity::page))
        .route("/news", get(wait_for_news))
        .route("/assets/{name}", get(assets::serve))
        .route("/add", action(tasks::add))
        .route("/check", action(tasks::check))
        .route("/stop-checks", action(tasks::stop_checks))
        .route("/merge", action(tasks::merge))
        .route("/close", action(tasks::close))
        .route("/reopen", action(tasks::reopen))
        .route("/prune", action(tasks::prune))
        .route("/comment", action(comments::add))
        .route("/change-pending", action(comments::change_pending))
        .route("/send-review", action(comments::send_review))
        .route("/resolve", action(comments::resolve))
        .route("/looked", action(marks::looked))
        .route("/looked-at-submission", action(marks::looked_at_submission))
        .route("/read", action(marks::read))
        .route("/viewed", action(marks::viewed))
        .route("/accept", action(decisions::accept))
        .route("/reject", action(decisions::reject))
        .route("/undo", action(decisions::undo))
        .route("/revoke", action(decisions::revoke))
}

pub async fn unknown(State(site): State<Arc<Site>>) -> Response {
    let problem = Code::NotFound.problem("there is no such page", "go on from the inbox");
    failure_page(&site, problem.into())
}

fn parse<Fields: DeserializeOwned>(encoded: &str) -> Result<Fields> {
    serde_urlencoded::from_str(encoded).map_err(Failure::bad_request)
}

fn view<Query: DeserializeOwned + 'static, Reply: IntoResponse + Send + 'static>(
    answer: fn(&Site, Query) -> Result<Reply>,
) -> MethodRouter<Arc<Site>> {
    get(move |State(site): State<Arc<Site>>, RawQuery(query): RawQuery| async move {
        let reply = site.run(move |site| answer(site, parse(&query.unwrap_or_default())?)).await;
        reply.map_or_else(|failure| failure_page(&site, failure), IntoResponse::into_response)
    })
}

async fn wait_for_news(State(site): State<Arc<Site>>, RawQuery(after): RawQuery) -> Response {
    Json(news::wait(&site, after).await).into_response()
}

/// An action's fields may be in its address or in its form. Being turned down is an outcome, which the form shows.
fn action<Fields: DeserializeOwned + 'static>(
    act: fn(&Arc<Site>, Fields) -> Result<Done>,
) -> MethodRouter<Arc<Site>> {
    type Form = std::result::Result<String, StringRejection>;
    post(move |State(site): State<Arc<Site>>, RawQuery(query): RawQuery, form: Form| async move {
        let done = site.run(move |site| {
            let hint = "nothing was saved; shorten it";
            let form =
                form.map_err(|_| Code::TooLarge.problem("that is too long to send", hint))?;
            act(site, parse(&format!("{}&{form}", query.unwrap_or_default()))?)
        });
        Json(
            done.await
                .unwrap_or_else(|failure| Done::Failure(describe(&site, "failure.html", failure))),
        )
    })
}

fn failure_page(site: &Site, failure: Failure) -> Response {
    (failure.status, Html(describe(site, "failed.html", failure))).into_response()
}

fn describe(site: &Site, template: &str, failure: Failure) -> String {
    let described = site.render(template, context! { failure => Serde(failure) });
    described
        .unwrap_or_else(|_| "Postern failed, and can't say why. Try `postern status`.".to_owned())
}
