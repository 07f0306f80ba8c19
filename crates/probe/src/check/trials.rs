//! Rough treatment that a server should survive. `tools/list` stands in for work, and a refusal counts as an answer.

use futures_util::future::join_all;
use serde_json::Value;

use super::findings::Findings;
use super::rules;
use crate::connection::initialized_notification;
use crate::protocol::MODERN_VERSION;
use crate::transport::{Stdio, Transport};
use crate::{Connection, Error, Object, Output, Result, excerpt};

const MALFORMED_LINES: [&str; 3] = ["this line is not JSON", r#"{"this":"is not JSON-RPC"}"#, "[]"];
/// How many requests are piped. A server that drops its work at the end of input may still finish the first few.
const PIPED_REQUESTS: usize = 16;

/// Sends lines that are not JSON-RPC, and sees that the same session still answers after each.
pub(super) async fn send_malformed_lines(
    mut connection: Connection,
    findings: &mut Findings,
) -> Result<()> {
    connection.handshake().await?;
    for line in MALFORMED_LINES {
        // Over HTTP a refusal is the right answer. What counts is the request after it.
        let _ = connection.send_line_once(line).await;
        let outcome = connection.request_once("tools/list", Object::new(), &Value::Null).await;
        if let Some(error) = failure_to_answer(outcome) {
            let stderr = describe_end_of_stderr(&connection.close().await);
            findings.add(&rules::MALFORMED_LINE, format!("after `{line}`, {error}{stderr}"));
            return Ok(());
        }
    }
    connection.close().await;
    Ok(())
}

/// Does what `cat requests | server` does, and sees that the server answers them all and then exits.
pub(super) async fn pipe_requests(
    mut connection: Connection,
    version: &str,
    findings: &mut Findings,
) -> Output {
    connection.version = Some(version.to_owned());
    if let Transport::Stdio(stdio) = &connection.transport {
        let replies = send_all_and_end_input(&connection, stdio).await;
        let lost = replies.iter().filter(|reply| reply.is_err()).count();
        if lost > 0 {
            let evidence = format!("{lost} of {} requests got no reply", replies.len());
            findings.add(&rules::LOST_REPLIES, evidence);
        }
        if !stdio.exits_soon().await {
            findings.add(&rules::LINGERS, "it had to be stopped by a signal");
        }
    }
    connection.close().await
}

/// Sends the handshake and the requests without waiting for any reply, and then returns the replies.
async fn send_all_and_end_input(connection: &Connection, stdio: &Stdio) -> Vec<Result<Value>> {
    let mut replies = Vec::new();
    if !connection.is_modern() {
        let params = connection.initialize_params(connection.version.as_deref());
        let request = connection.compose_request("initialize", params);
        replies.push(stdio.expect_reply(Some(request["id"].clone())));
        stdio.send(request.to_string()).await;
        stdio.send(initialized_notification()).await;
    }
    for _ in 0..PIPED_REQUESTS {
        let request = connection.compose_request("tools/list", Object::new());
        replies.push(stdio.expect_reply(Some(request["id"].clone())));
        stdio.send(request.to_string()).await;
    }
    stdio.end_input();
    join_all(
        replies.into_iter().map(|reply| connection.within_time_limit("a piped request", reply)),
    )
    .await
}

/// Opens with `server/discover` as a modern client does, and sees that the server lives to answer `initialize`.
pub(super) async fn open_with_discover(mut connection: Connection, findings: &mut Findings) {
    connection.version = Some(MODERN_VERSION.to_owned());
    let discover = connection.compose_request("server/discover", Object::new());
    connection.version = None;
    let outcome = match connection.send_line(&discover.to_string()).await {
        Ok(()) => connection.request("initialize", connection.initialize_params(None)).await,
        Err(error) => Err(error),
    };
    let stderr = describe_end_of_stderr(&connection.close().await);
    if let Some(error) = failure_to_answer(outcome) {
        findings.add(&rules::DIES_ON_DISCOVER, format!("after server/discover, {error}{stderr}"));
    }
}

/// Returns a clause that quotes the last line of the server's stderr, or nothing if that is empty.
fn describe_end_of_stderr(output: &Output) -> String {
    match output.stderr.trim_end().lines().next_back() {
        Some(line) => format!("; its stderr ends: {}", excerpt(line.trim())),
        None => String::new(),
    }
}

fn failure_to_answer(outcome: Result<Value>) -> Option<Error> {
    match outcome {
        Ok(_) | Err(Error::Refused { .. }) => None,
        Err(error) => Some(error),
    }
}
