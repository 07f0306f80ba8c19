//! Getting a server to send its notifications. The two eras of the protocol each have their own way.

use std::time::Duration;

use futures_util::FutureExt;
use serde_json::{Value, json};
use tokio::sync::oneshot;

use super::{Connection, result_of};
use crate::json::object;
use crate::link::Link;
use crate::{Error, Object, Result, Server};

/// The wait for each step of asking. Some servers send a stream's headers only with its first event, and some that
/// declare logging never answer a request for a level.
const OPENING_LIMIT: Duration = Duration::from_millis(500);
const LISTEN: &str = "subscriptions/listen";
const RESOURCE_UPDATED: &str = "notifications/resources/updated";
/// Each notification that a list has changed, with the name by which the modern revision asks for it.
const LIST_CHANGES: [(&str, &str); 3] = [
    ("notifications/tools/list_changed", "toolsListChanged"),
    ("notifications/resources/list_changed", "resourcesListChanged"),
    ("notifications/prompts/list_changed", "promptsListChanged"),
];

impl Connection {
    /// Follows `initialize`. A server that will have none of this can still be used.
    pub(super) async fn start_listening(&mut self, server: &Server) {
        let Some(level) = self.inbox.options.log_level else { return };
        if let Link::Http(http) = &self.link {
            let (opening, opened) = oneshot::channel();
            self.listener.spawn(http.clone().listen(self.headers_for_line(""), opening));
            let _ = tokio::time::timeout(OPENING_LIMIT, opened).await;
        }
        if server.declares("logging") {
            let request =
                self.request("logging/setLevel", object([("level", level.name().into())]));
            let _ = tokio::time::timeout(OPENING_LIMIT, request).await;
        }
    }

    /// Does `work` after asking for those of the `wanted` notifications that a server sends only when asked.
    pub(crate) async fn subscribed<T>(
        &self,
        wanted: &[Value],
        work: impl Future<Output = T>,
    ) -> Result<T> {
        let updates = wanted.iter().filter(|it| it["method"] == RESOURCE_UPDATED);
        let uris = Vec::from_iter(updates.filter_map(|it| it["params"]["uri"].as_str()));
        if !self.is_modern() {
            for uri in uris {
                self.request("resources/subscribe", object([("uri", uri.into())])).await?;
            }
            return Ok(work.await);
        }
        let changes = LIST_CHANGES
            .iter()
            .filter(|(method, _)| wanted.iter().any(|it| it["method"] == *method));
        let mut filter: Object =
            changes.map(|(_, name)| ((*name).to_owned(), Value::Bool(true))).collect();
        if !uris.is_empty() {
            filter.insert("resourceSubscriptions".into(), uris.into());
        }
        if filter.is_empty() { Ok(work.await) } else { self.listen_during(filter, work).await }
    }

    /// The request is not answered for as long as the subscription lasts.
    async fn listen_during<T>(&self, filter: Object, work: impl Future<Output = T>) -> Result<T> {
        let (id, request) = self.compose(LISTEN, object([("notifications", filter.into())]));
        let line = request.to_string();
        let (headers, acknowledged) =
            (self.headers_for_line(&line), self.inbox.acknowledged.notified());
        let work = async {
            self.in_time(LISTEN, acknowledged.map(Ok)).await?;
            Ok(work.await)
        };
        let outcome = tokio::select! {
            biased;
            outcome = work => outcome,
            reply = self.exchange(line, Some(id.into()), headers) => {
                result_of(LISTEN, reply?).and(Err(Error::unusable(LISTEN, "it ended the subscription early")))
            }
        };
        // Over HTTP, dropping the stream has said as much.
        if let Link::Stdio(_) = self.link {
            let params = json!({"requestId": id});
            let cancel =
                json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": params});
            self.send(cancel.to_string()).await?;
        }
        outcome
    }
}
