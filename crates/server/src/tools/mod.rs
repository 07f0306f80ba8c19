//! MCP tools. Each is thin: decode the arguments, call a crate, encode the result.
//!
//! A tool is a function between two types. Their doc comments become its schemas.

mod files;
mod kit;
pub mod relay;
mod schema;
mod server;
pub mod starter;
mod submit;
pub mod tracker;

use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use rmcp::model::{Extensions, JsonObject, ToolAnnotations};
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

pub use server::Server;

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

/// Why a call failed, in a form that a program and a model can both act on.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Failure {
    /// On failure: the kind of failure.
    code: &'static str,
    /// On failure: what went wrong.
    message: String,
    /// On failure: what to do next.
    hint: String,
    #[serde(flatten)]
    #[schemars(skip)]
    details: Box<JsonObject>,
}

impl Failure {
    pub fn new(code: &'static str, message: impl ToString, hint: impl ToString) -> Self {
        Self { code, message: message.to_string(), hint: hint.to_string(), details: Box::default() }
    }

    pub fn with(mut self, name: &str, value: impl Into<Value>) -> Self {
        self.details.insert(name.to_owned(), value.into());
        self
    }

    fn internal() -> Self {
        Self::new(
            "internal",
            "Postern failed while handling this call",
            "tell the owner: their terminal has the cause",
        )
    }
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
    pub definition: rmcp::model::Tool,
    handler: Box<Handler>,
}

impl Tool {
    /// `run` also gets what the transport attached to the request, such as who is calling.
    pub fn new<Input, Output, Work>(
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
        let run = Arc::new(run);
        let handler = move |arguments, extensions| {
            let run = Arc::clone(&run);
            async move {
                let input = decode(about.name, arguments)?;
                run(input, extensions).await?.into_value().map_err(|_| Failure::internal())
            }
            .boxed()
        };
        Self { definition, handler: Box::new(handler) }
    }
}

/// Models often send `null` for an argument that they mean to leave out.
fn decode<Input: DeserializeOwned>(
    tool: &str,
    mut arguments: JsonObject,
) -> Result<Input, Failure> {
    arguments.retain(|_, value| !value.is_null());
    serde_path_to_error::deserialize(Value::Object(arguments)).map_err(|error| {
        // The error quotes the value, which may be a whole patch.
        let message: String = error.to_string().chars().take(400).collect();
        Failure::new(
            "invalid_input",
            message,
            format!("check the arguments against the input schema of {tool}"),
        )
    })
}
