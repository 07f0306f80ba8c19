//! One tool: a typed function, with the definition that MCP lists and the decoding of its arguments.

use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use rmcp::model::{Extensions, JsonObject, ToolAnnotations};
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::error::ToolError;
use super::{arguments, schema};

/// What a model and its host are told about a tool.
pub struct ToolInfo {
    pub name: &'static str,
    pub title: &'static str,
    pub effect: Effect,
    /// When to use it, and how.
    pub description: &'static str,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Effect {
    Reads,
    /// Reads text that strangers wrote, from another machine.
    ReadsOutside,
    /// Adds something, destroys nothing, and is safe to repeat.
    Adds,
}

/// What a tool returns.
pub trait Reply: JsonSchema {
    fn into_value(self) -> serde_json::Result<Value>;
}

impl<T: Serialize + JsonSchema> Reply for T {
    fn into_value(self) -> serde_json::Result<Value> {
        serde_json::to_value(self)
    }
}

type Handler =
    dyn Fn(JsonObject, Extensions) -> BoxFuture<'static, Result<Value, ToolError>> + Send + Sync;

pub struct Tool {
    pub(super) definition: rmcp::model::Tool,
    pub(super) handler: Box<Handler>,
    /// One that isn't can still be called, and costs a model no tokens.
    pub(super) is_listed: bool,
}

impl Tool {
    /// `run` also gets what the transport attached to the request, such as who is calling.
    pub(super) fn new<Input, Output, Work>(
        info: ToolInfo,
        run: impl Fn(Input, Extensions) -> Work + Send + Sync + 'static,
    ) -> Self
    where
        Input: DeserializeOwned + JsonSchema + Send,
        Output: Reply,
        Work: Future<Output = Result<Output, ToolError>> + Send,
    {
        let annotations = ToolAnnotations::new()
            .read_only(info.effect != Effect::Adds)
            .destructive(false)
            .idempotent(true)
            .open_world(info.effect == Effect::ReadsOutside);
        let definition =
            rmcp::model::Tool::new(info.name, info.description, schema::input::<Input>())
                .with_title(info.title)
                .with_raw_output_schema(Arc::new(schema::output::<Output>()))
                .with_annotations(annotations);
        let run = Arc::new(run);
        let input_schema = Arc::clone(&definition.input_schema);
        let handler = move |arguments, extensions| {
            let run = Arc::clone(&run);
            let input_schema = Arc::clone(&input_schema);
            async move {
                let input = arguments::decode(info.name, &input_schema, arguments)?;
                run(input, extensions).await?.into_value().map_err(ToolError::internal)
            }
            .boxed()
        };
        Self { definition, handler: Box::new(handler), is_listed: true }
    }
}
