//! Serving MCP on stdio, for an editor or a proxy that has started Postern.

use std::sync::Arc;

use bytesize::ByteSize;
use postern_relay::{Agent, Branch, Relay};
use postern_server::tools::{self, McpServer};
use postern_server::transport::stdio;

use super::{assembly, serving};
use crate::error::{Context, Error, Result};
use crate::signals;
use crate::workspace::Workspace;

/// The relay and the file tools for one branch, from its tip on.
pub struct StdioRelay {
    relay: Arc<Relay>,
    server: McpServer,
    message_limit: ByteSize,
}

impl StdioRelay {
    pub fn open(workspace: &Workspace, branch: Branch, review_flag: Option<bool>) -> Result<Self> {
        let settings = workspace.settings()?;
        let options = assembly::relay_options(workspace, &settings, review_flag);
        let at_start_up = |error| Error::from(error).at_start_up();
        let relay = Relay::for_branch(Arc::clone(workspace.repository()), branch, options)
            .map_err(at_start_up)?;
        // Stdin carries MCP, so the owner can't be asked about a secret here.
        relay.check_for_secrets(&Agent::on_stdio()).map_err(at_start_up)?;

        let relay = Arc::new(relay);
        let tasks = assembly::task_service(workspace, &relay, &settings);
        let tools = tools::relay::tools(&tasks, Some(Agent::on_stdio()), settings.limits.reply);
        Ok(Self {
            relay,
            server: tools::relay::server(tools),
            message_limit: settings.limits.message,
        })
    }

    pub async fn serve(self) -> Result<()> {
        serving::with_upkeep(self.relay, serve_stdio(self.server, self.message_limit)).await
    }
}

/// Serves until stdin ends or a signal asks Postern to stop.
pub async fn serve_stdio(server: McpServer, message_limit: ByteSize) -> Result<()> {
    signals::listen()?;
    let served = stdio::serve(server, message_limit, signals::interrupted()).await;
    served.context("the MCP server stopped")
}
