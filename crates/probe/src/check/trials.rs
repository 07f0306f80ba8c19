//! Rough treatment that a server should survive. `tools/list` stands in for work, and a refusal counts as an answer.

use futures_util::future::join_all;

use super::findings::Findings;
use super::rules;
use crate::connection::initialized;
use crate::link::Link;
use crate::options::MODERN_VERSION;
use crate::{Connection, Error, Object, Output, Result, excerpt};

/// A server that drops its work at the end of input may still finish the first few requests.
const PIPED_REQUESTS: usize = 16;

pub(super) async fn malformed_line(
    mut connection: Connection,
    findings: &mut Findings,
) -> Result<()> {
    connection.handshake().await?;
    for line in ["this line is not JSON", r#"{"this":"is not JSON-RPC"}"#, "[]"] {
        // Over HTTP a refusal is the right answer. What counts is the request after it.
        let _ = connection.send(line.to_owned()).await;
        if let Some(error) = unanswered(connection.request("tools/list", Object::new()).await) {
            let last_words = last_words(&connection.close().await);
            findings.add(&rules::MALFORMED_LINE, format!("after `{line}`, {error}{last_words}"));
            return Ok(());
        }
    }
    connection.close().await;
    Ok(())
}

/// Does what `cat requests | server` does.
pub(super) async fn end_of_input(
    mut connection: Connection,
    version: &str,
    findings: &mut Findings,
) -> Output {
    connection.version = Some(version.to_owned());
    if let Link::Stdio(stdio) = &connection.link {
        let (mut lines, mut replies) = (Vec::new(), Vec::new());
        let mut request = |method, params| {
            let (id, request) = connection.compose(method, params);
            replies.push(connection.in_time(method, stdio.reply(Some(id.into()))));
            request.to_string()
        };
        if version != MODERN_VERSION {
            let params = connection.initialize_params(Some(version));
            lines.extend([request("initialize", params), initialized()]);
        }
        lines.extend((0..PIPED_REQUESTS).map(|_| request("tools/list", Object::new())));
        for line in lines {
            stdio.send(line).await;
        }
        stdio.end_input();
        let replies = join_all(replies).await;
        let lost = replies.iter().filter(|reply| reply.is_err()).count();
        if lost > 0 {
            findings.add(
                &rules::LOST_REPLIES,
                format!("{lost} of {} requests got no reply", replies.len()),
            );
        }
        if !stdio.exits_soon().await {
            findings.add(&rules::LINGERS, "it had to be stopped by a signal");
        }
    }
    connection.close().await
}

/// Opens as a modern client does, and falls back as one would.
pub(super) async fn discovery(mut connection: Connection, findings: &mut Findings) {
    connection.version = Some(MODERN_VERSION.to_owned());
    let (_, discover) = connection.compose("server/discover", Object::new());
    connection.version = None;
    let opening = async {
        connection.send(discover.to_string()).await?;
        connection.request("initialize", connection.initialize_params(None)).await
    };
    let error = unanswered(opening.await);
    let last_words = last_words(&connection.close().await);
    if let Some(error) = error {
        findings.add(&rules::DISCOVERY, format!("after server/discover, {error}{last_words}"));
    }
}

fn last_words(output: &Output) -> String {
    let line = output.stderr.trim_end().lines().next_back();
    line.map(|line| format!("; its stderr ends: {}", excerpt(line.trim()))).unwrap_or_default()
}

fn unanswered<T>(outcome: Result<T>) -> Option<Error> {
    outcome.err().filter(|error| !matches!(error, Error::Refused { .. }))
}
