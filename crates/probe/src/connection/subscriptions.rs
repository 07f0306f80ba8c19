//! Getting a server to send its notifications. The two eras of the protocol each have their own way.

use std::time::Duration;

use futures_util::FutureExt;
use serde_json::Value;
use tokio::time::timeout;

use super::Connection;
use super::requests::result_of;
use crate::json::object;
use crate::transport::Transport;
use crate::{Error, Object, Result, Server};

/// The wait for each step of asking. Some servers send a stream's headers only with its first event, and some that
/// declare logging never answer a request for a level. Neither is cancelled, since a late answer is still of use.
const SETUP_TIMEOUT: Duration = Duration::from_millis(500);
const SUBSCRIBE: &str = "resources/subscribe";
const LISTEN: &str = "subscriptions/listen";
const RESOURCE_UPDATED: &str = "notifications/resources/updated";
/// Each notification that a list has changed, with the name by which the modern revision asks for it.
const LIST_CHANGES: [(&str, &str); 3] = [
    ("notifications/tools/list_changed", "toolsListChanged"),
    ("notifications/resources/list_changed", "resourcesListChanged"),
    ("notifications/prompts/list_changed", "promptsListChanged"),
];

impl Connection {
    /// Opens a legacy server's stream of notifications, and sets its log level. A server that refuses can still be used.
    pub(super) async fn ask_for_legacy_notifications(&self, server: &Server) {
        let Some(level) = self.inbox.options.log_level else {
            return;
        };
        if let Transport::Http(http) = &self.transport {
            let _ = timeout(SETUP_TIMEOUT, http.listen(self.common_headers())).await;
        }
        if server.declares("logging") {
            let params = object([("level", level.name().into())]);
            let request = self.request_once("logging/setLevel", params, &Value::Null);
            let _ = timeout(SETUP_TIMEOUT, request).await;
        }
    }

    /// Does `work` after asking for those of the `wanted` notifications that a server sends only when asked.
    pub(crate) async fn while_subscribed<T>(
        &self,
        wanted: &[Value],
        work: impl Future<Output = T>,
    ) -> Result<T> {
        if !self.is_modern() {
            for uri in watched_uris(wanted) {
                self.request(SUBSCRIBE, object([("uri", uri.into())])).await?;
                self.subscribed_uris.lock().await.insert(uri.to_owned());
            }
            return Ok(work.await);
        }
        let filter = subscription_filter(wanted);
        if filter.is_empty() {
            return Ok(work.await);
        }
        self.while_listening(filter, work).await
    }

    /// Gives a new legacy session the subscriptions that the old one had.
    pub(super) async fn subscribe_again(&self) -> Result<()> {
        for uri in self.subscribed_uris.lock().await.iter() {
            let params = object([("uri", uri.as_str().into())]);
            self.request_once(SUBSCRIBE, params, &Value::Null).await?;
        }
        Ok(())
    }

    /// Does `work` during a modern subscription, which is a request that is not answered for as long as it lasts.
    async fn while_listening<T>(&self, filter: Object, work: impl Future<Output = T>) -> Result<T> {
        let request = self.compose_request(LISTEN, object([("notifications", filter.into())]));
        let id = &request["id"];
        let acknowledged = self.inbox.subscription_acknowledged.notified();
        let work_once_acknowledged = async {
            self.within_time_limit(LISTEN, acknowledged.map(Ok)).await?;
            Ok(work.await)
        };
        let subscription =
            self.transport.exchange(request.to_string(), Some(id), self.headers_for(&request));
        let outcome = tokio::select! {
            biased;
            outcome = work_once_acknowledged => outcome,
            reply = subscription => {
                result_of(LISTEN, reply?)?;
                return Err(Error::unusable(LISTEN, "it ended the subscription early"));
            }
        };
        self.cancel(id, "the subscription is no longer needed").await;
        outcome
    }
}

/// Returns the URIs of the resources whose updates are `wanted`.
fn watched_uris(wanted: &[Value]) -> Vec<&str> {
    wanted
        .iter()
        .filter(|notification| notification["method"] == RESOURCE_UPDATED)
        .filter_map(|notification| notification["params"]["uri"].as_str())
        .collect()
}

/// Returns the filter with which `subscriptions/listen` asks for the `wanted` notifications.
fn subscription_filter(wanted: &[Value]) -> Object {
    let mut filter = Object::new();
    for (method, name) in LIST_CHANGES {
        if wanted.iter().any(|notification| notification["method"] == method) {
            filter.insert(name.into(), true.into());
        }
    }
    let uris = watched_uris(wanted);
    if !uris.is_empty() {
        filter.insert("resourceSubscriptions".into(), uris.into());
    }
    filter
}
