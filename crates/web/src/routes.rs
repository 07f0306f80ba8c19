//! Which function answers each address, and how its result becomes a reply.

use std::sync::Arc;

use axum::Router;
use axum::extract::rejection::StringRejection;
use axum::extract::{RawQuery, State};
use axum::response::{IntoResponse, Json, Response};
use axum::routing::{MethodRouter, get, post};
use postern_relay::Code;
use serde::de::DeserializeOwned;

use crate::actions::{
    NextStep, TaskFields, adding, comments, decisions, marks, merging, runs, tasks,
};
use crate::assets;
use crate::failure::{Failure, Result};
use crate::news::NewsWatcher;
use crate::pages::{
    activity, agent, changes, conversation, failed, file, inbox, methods, overview, search,
};
use crate::site::{Lane, Site, blocking};
use crate::sites::Sites;

/// `top` is the path that every page is under.
pub fn all(sites: &Arc<Sites>, top: &str) -> Router {
    let mut router = Router::new()
        .route(
            &format!("{top}/news"),
            get(wait_for_news).with_state(Arc::new(NewsWatcher::new(sites))),
        )
        .route(&format!("{top}/assets/{{name}}"), get(assets::serve));
    if sites.has_overview {
        router = router.route(&format!("{top}/inbox"), get(show_overview));
    }
    for site in sites.open() {
        router = router.nest(&site.root, of_site().with_state(Arc::clone(site)));
    }
    router.fallback(unknown).with_state(Arc::clone(sites))
}

fn of_site() -> Router<Arc<Site>> {
    Router::new()
        .route("/inbox", view(inbox::page))
        .route("/tasks", view(search::page))
        .route("/task", view(conversation::page))
        .route("/agent", view(agent::page))
        .route("/actions", view(agent::actions))
        .route("/refused-methods", view(methods::refused))
        .route("/changes", view(changes::page))
        .route("/around-changes", view(changes::surroundings))
        .route("/more-files", view_in(Lane::Drawing, changes::more_files))
        .route("/file", view_in(Lane::Drawing, file::lines))
        .route("/tallies", view(file::tallies))
        .route("/content", view_in(Lane::Drawing, file::content))
        .route("/activity", view(activity::page))
        .route("/add", action(adding::add))
        .route("/invite", action(adding::invite_again))
        .route("/start", action(runs::start))
        .route("/stop", action(runs::stop))
        .route("/check", action(merging::check))
        .route("/stop-checks", action(merging::stop_checks))
        .route("/dismiss", action(merging::dismiss_setback))
        .route("/dismiss-merge", action(merging::dismiss_failed_merge))
        .route("/merge", action(merging::merge))
        .route("/edit", action(tasks::edit))
        .route("/leave-parent", action(tasks::leave_parent))
        .route("/drop", action(tasks::drop_task))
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
    let templates = match sites.open().next() {
        Some(only_site) if !sites.has_overview => &only_site.templates,
        _ => &sites.templates,
    };
    failed::page(templates, problem.into())
}

async fn show_overview(State(sites): State<Arc<Sites>>) -> Response {
    let shown = Arc::clone(&sites);
    match blocking(move || overview::page(&shown)).await {
        Ok(page) => page.into_response(),
        Err(failure) => failed::page(&sites.templates, failure),
    }
}

async fn wait_for_news(
    State(watcher): State<Arc<NewsWatcher>>,
    RawQuery(after): RawQuery,
) -> Response {
    Json(watcher.wait(after).await).into_response()
}

/// Makes the route for a GET.
fn view<Query: DeserializeOwned + 'static, Reply: IntoResponse + Send + 'static>(
    answer: fn(&Site, Query) -> Result<Reply>,
) -> MethodRouter<Arc<Site>> {
    view_in(Lane::Any, answer)
}

fn view_in<Query: DeserializeOwned + 'static, Reply: IntoResponse + Send + 'static>(
    lane: Lane,
    answer: fn(&Site, Query) -> Result<Reply>,
) -> MethodRouter<Arc<Site>> {
    get(move |State(site): State<Arc<Site>>, RawQuery(query): RawQuery| async move {
        let query = query.unwrap_or_default();
        match site.run(lane, move |site| answer(site, parse(&query)?)).await {
            Ok(reply) => reply.into_response(),
            Err(failure) => failed::page(&site.templates, failure),
        }
    })
}

/// Makes the route for a POST, whose fields may be in its address or in its form. Being turned down is an outcome,
/// which the form shows.
fn action<Fields: DeserializeOwned + 'static>(
    act: fn(&Arc<Site>, Fields) -> Result<NextStep>,
) -> MethodRouter<Arc<Site>> {
    type Form = std::result::Result<String, StringRejection>;
    post(move |State(site): State<Arc<Site>>, RawQuery(query): RawQuery, form: Form| async move {
        let outcome = site.run(Lane::Any, move |site| {
            let Ok(form) = form else {
                let hint = "nothing was saved; shorten it";
                return Err(Code::TooLarge.problem("that is too long to send", hint).into());
            };
            let fields = format!("{}&{form}", query.unwrap_or_default());
            // The page may have been open since before its task was cleared away and the name was used again.
            if let Ok(TaskFields { branch, serial }) = parse(&fields) {
                site.workspace.require_current_task(&branch, serial)?;
            }
            act(site, parse(&fields)?)
        });
        match outcome.await {
            Ok(next_step) => Json(next_step),
            Err(failure) => Json(NextStep::Failure(failed::fragment(&site.templates, failure))),
        }
    })
}

fn parse<Fields: DeserializeOwned>(encoded: &str) -> Result<Fields> {
    serde_urlencoded::from_str(encoded).map_err(Failure::bad_request)
}
