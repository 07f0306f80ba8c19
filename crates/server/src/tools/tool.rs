//! One tool: a typed function, with the definition that MCP lists and the decoding of its arguments.

use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use rmcp::model::{Extensions, JsonObject, ToolAnnotations};
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::failure::Failure;
use super::{arguments, schema};

/// What a model and its host are told about a tool.
pub struct About {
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
    dyn Fn(JsonObject, Extensions) -> BoxFuture<'static, Result<Value, Failure>> + Send + Sync;

pub struct Tool {
    pub(super) definition: rmcp::model::Tool,
    pub(super) handler: Box<Handler>,
}

impl Tool {
    /// `run` also gets what the transport attached to the request, such as who is calling.
    pub(super) fn new<Input, Output, Work>(
        about: About,
        run: impl Fn(Input, Extensions) -> Work + Send + Sync + 'static,
    ) -> Self
    where
        Input: DeserializeOwned + JsonSchema + Send,
        Output: Reply,
        Work: Future<Output = Result<Output, Failure>> + Send,
    {
        let annotations = ToolAnnotations::new()
            .read_only(about.effect != Effect::Adds)
            .destructive(false)
            .idempotent(true)
            .open_world(about.effect == Effect::ReadsOutside);
        let definition =
            rmcp::model::Tool::new(about.name, about.description, schema::input::<Input>())
                .with_title(about.title)
                .with_raw_output_schema(Arc::new(schema::output::<Output>()))
                .with_annotations(annotations);
        let (run, input_schema) = (Arc::new(run), Arc::clone(&definition.input_schema));
        let handler = move |arguments, extensions| {
            let (run, input_schema) = (Arc::clone(&run), Arc::clone(&input_schema));
            async move {
                let input = arguments::decode(about.name, &input_schema, arguments)?;
                run(input, extensions).await?.into_value().map_err(|_| Failure::internal())
            }
            .boxed()
        };
        Self { definition, handler: Box::new(handler) }
    }
}
