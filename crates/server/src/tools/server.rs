//! A set of tools as an MCP server, for either transport.
//!
//! It serves MCP revision 2026-07-28, and the older revisions that begin with `initialize`.

use std::sync::Arc;
use std::time::Instant;

use futures_util::future::BoxFuture;
use postern_text::nearest;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
    ListToolsResult, PaginatedRequestParams, ProtocolVersion, ServerCapabilities, ServerConfig,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler};
use serde_json::{Value, json};
use tracing::{Instrument, Span, info, info_span};

use super::context::attached;
use super::error::ToolError;
use super::tool::Tool;

/// A result is sent both as text and as structured content. These fields are so large that they go in only one.
const BULK_FIELDS: [&str; 2] = ["archiveData", "bundleData"];

#[derive(Clone)]
pub struct McpServer {
    name: &'static str,
    instructions: &'static str,
    tools: Arc<[Tool]>,
}

impl McpServer {
    pub(super) fn new(name: &'static str, instructions: &'static str, tools: Vec<Tool>) -> Self {
        Self { name, instructions, tools: tools.into() }
    }

    fn find(&self, name: &str) -> Result<&Tool, ErrorData> {
        self.tools.iter().find(|tool| tool.definition.name == name).ok_or_else(|| {
            let advice = match nearest(name, self.tools.iter().map(|tool| &*tool.definition.name)) {
                Some(known) => format!("did you mean {known}?"),
                None => "tools/list names them all".to_owned(),
            };
            ErrorData::invalid_params(format!("there is no tool named {name:.80}; {advice}"), None)
        })
    }
}

impl ServerHandler for McpServer {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new(self.name, env!("CARGO_PKG_VERSION")))
            .with_instructions(self.instructions)
    }

    fn get_tool(&self, name: &str) -> Option<rmcp::model::Tool> {
        self.find(name).ok().map(|tool| tool.definition.clone())
    }

    async fn list_tools(
        &self,
        _page: Option<PaginatedRequestParams>,
        _context: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(
            self.tools
                .iter()
                .filter(|tool| tool.is_listed)
                .map(|tool| tool.definition.clone())
                .collect(),
        ))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let text_only = context
            .protocol_version()
            .is_some_and(|version| version.as_str() < ProtocolVersion::V_2025_06_18.as_str());
        let tool = self.find(&request.name)?;
        let parent = attached(&context.extensions).unwrap_or_else(Span::none);
        let span = info_span!(parent: &parent, "tool", name = %tool.definition.name);
        let call = (tool.handler)(request.arguments.unwrap_or_default(), context.extensions);
        let outcome = run_call(call).instrument(span).await;
        Ok(match outcome {
            Ok(result) => encode(result, text_only),
            Err(failure) => CallToolResult::structured_error(json!(failure)),
        }
        .into())
    }
}

/// Runs a call on a task of its own, so that its caller gets a reply even if it panics. Neither its arguments nor its
/// result are logged.
async fn run_call(call: BoxFuture<'static, Result<Value, ToolError>>) -> Result<Value, ToolError> {
    let started = Instant::now();
    let outcome = match tokio::spawn(call.in_current_span()).await {
        Ok(outcome) => outcome,
        Err(panic) => Err(ToolError::internal(panic)),
    };
    match &outcome {
        Ok(_) => info!(took = ?started.elapsed(), "succeeded"),
        Err(error) => info!(code = error.code(), took = ?started.elapsed(), "failed"),
    }
    outcome
}

/// `text_only` is for a client whose revision has no structured content, and which needs the bulk field in the text.
fn encode(mut whole: Value, text_only: bool) -> CallToolResult {
    let bulk =
        BULK_FIELDS.into_iter().find_map(|name| whole.as_object_mut()?.shift_remove_entry(name));
    let brief = whole.clone();
    if let Some((name, data)) = bulk {
        whole[name] = data;
    }
    let (text, structured) = if text_only { (whole, brief) } else { (brief, whole) };
    let mut result = CallToolResult::success(vec![ContentBlock::text(text.to_string())]);
    result.structured_content = Some(structured);
    result
}
