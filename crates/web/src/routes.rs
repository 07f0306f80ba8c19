//! Which function answers each address, and how its result becomes a reply.

use std::sync::Arc;

use axum::Router;
use axum::extract::rejection::StringRejection;
use axum::extract::{RawQuery, State};
use axum::response::{Html, IntoResponse, Json, Response};
use axum::routing::{MethodRouter, get, post};
use minijinja::value::Serde;
use minijinja::{Environment, context};
use postern_relay::Code;
use serde::de::DeserializeOwned;

use crate::actions::{Done, comments, decisions, marks, tasks};
use crate::assets;
use crate::failure::{Failure, Result};
use crate::news::Watcher;
use crate::pages::{activity, changes, conversation, file, inbox, overview};
use crate::site::{Site, blocking};
use crate::sites::Sites;

/// `top` is the path that every page is under.
pub fn all(sites: &Arc<Sites>, top: &str) -> Router {
    let mut router = Router::new()
        .route(&format!("{top}/news"), get(wait_for_news).with_state(Arc::new(Watcher::new(sites))))
        .route(&format!("{top}/assets/{{name}}"), get(assets::serve));
    if sites.has_overview {
        router = router.route(&format!("{top}/inbox"), get(show_overview));
    }
    let nest = |router: Router<_>, site: &Arc<Site>| {
        router.nest(&site.root, of_site().with_state(Arc::clone(site)))
    };
    sites.open().fold(router, nest).fallback(unknown).with_state(Arc::clone(sites))
}

fn of_site() -> Router<Arc<Site>> {
    Router::new()
        .route("/inbox", view(inbox::page))
        .route("/task", view(conversation::page))
        .route("/changes", view(changes::page))
        .route("/around-changes", view(changes::surroundings))
        .route("/more-files", view(changes::more_files))
        .route("/file", view(file::lines))
        .route("/content", view(file::content))
        .route("/activity", view(activity::page))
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

async fn unknown(State(sites): State<Arc<Sites>>) -> Response {
    let problem = Code::NotFound.problem("there is no such page", "go on from the inbox");
    let only = sites.open().next().filter(|_| !sites.has_overview);
    failure_page(only.map_or(&sites.templates, |site| &site.templates), problem.into())
}

async fn show_overview(State(sites): State<Arc<Sites>>) -> Response {
    let shown = Arc::clone(&sites);
    let reply = blocking(move || overview::page(&shown)).await;
    reply
        .map_or_else(|failure| failure_page(&sites.templates, failure), IntoResponse::into_response)
}

fn parse<Fields: DeserializeOwned>(encoded: &str) -> Result<Fields> {
    serde_urlencoded::from_str(encoded).map_err(Failure::bad_request)
}

fn view<Query: DeserializeOwned + 'static, Reply: IntoResponse + Send + 'static>(
    answer: fn(&Site, Query) -> Result<Reply>,
) -> MethodRouter<Arc<Site>> {
    get(move |State(site): State<Arc<Site>>, RawQuery(query): RawQuery| async move {
        let reply = site.run(move |site| answer(site, parse(&query.unwrap_or_default())?)).await;
        reply.map_or_else(
            |failure| failure_page(&site.templates, failure),
            IntoResponse::into_response,
        )
    })
}

async fn wait_for_news(State(watcher): State<Arc<Watcher>>, RawQuery(after): RawQuery) -> Response {
    Json(watcher.wait(after).await).into_response()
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
        Json(done.await.unwrap_or_else(|failure| {
            Done::Failure(describe(&site.templates, "failure.html", failure))
        }))
    })
}

fn failure_page(templates: &Environment, failure: Failure) -> Response {
    (failure.status, Html(describe(templates, "failed.html", failure))).into_response()
}

fn describe(templates: &Environment, template: &str, failure: Failure) -> String {
    let described = templates
        .get_template(template)
        .and_then(|it| it.render(context! { failure => Serde(failure) }));
    described
        .unwrap_or_else(|_| "Postern failed, and can't say why. Try `postern status`.".to_owned())
}
