//! Calling a tool, reading a resource and getting a prompt.
//!
//! A modern server may answer any of the three with questions. The call is then repeated, with the answers.

use std::time::Duration;

use serde_json::Value;

use super::Connection;
use crate::faults::Faults;
use crate::json::{fields, object};
use crate::transport::annotation_fault;
use crate::{Error, Object, Prompt, PromptResult, ReadResult, Result, Tool, ToolResult, excerpt};

/// How often one call is repeated for a server that wants more input.
const MAX_ROUNDS: usize = 50;
/// The wait before a call is repeated for a server that asked nothing, and so only wants more time.
const PAUSE_BETWEEN_ROUNDS: Duration = Duration::from_millis(200);

impl Connection {
    /// Calls a tool. A tool that fails is `Ok`, and its result says so.
    pub async fn call(&self, tool: &Tool, arguments: Object) -> Result<ToolResult> {
        if self.is_modern_http()
            && let Some(reason) = annotation_fault(&tool.input_schema)
        {
            return Err(Error::BadHeaderAnnotation { tool: tool.name.clone(), reason });
        }
        let params = object([("name", tool.name.clone().into()), ("arguments", arguments.into())]);
        let result = self.run_call("tools/call", params, &tool.input_schema).await?;
        Ok(ToolResult(result))
    }

    /// Fails if the official clients would reject `result` as a result of `tool`.
    pub async fn validate_result(&self, tool: &Tool, result: &ToolResult) -> Result<()> {
        let mut faults = Faults::in_result("tools/call", &result.0, self.is_modern());
        faults.check_output_schema(tool, &result.0, self.time_limit).await;
        faults.into_result()
    }

    pub async fn read(&self, uri: &str) -> Result<ReadResult> {
        self.request("resources/read", object([("uri", uri.into())])).await.map(ReadResult)
    }

    pub async fn prompt(&self, prompt: &Prompt, arguments: Object) -> Result<PromptResult> {
        let params =
            object([("name", prompt.name.clone().into()), ("arguments", arguments.into())]);
        self.request("prompts/get", params).await.map(PromptResult)
    }

    /// Repeats a call, each time with the answers that the server last asked for, until it has a final result.
    /// `input_schema` is `null` unless a tool is called.
    pub(super) async fn run_call(
        &self,
        method: &str,
        params: Object,
        input_schema: &Value,
    ) -> Result<Value> {
        let _call = self.inbox.begin_call();
        let mut added_params = Object::new();
        for _ in 0..MAX_ROUNDS {
            let mut round_params = params.clone();
            round_params.extend(added_params);
            let result = self
                .renewing_session(|| self.request_once(method, round_params.clone(), input_schema))
                .await?;
            if !self.requires_input(method, &result)? {
                return Ok(result);
            }
            added_params = self.params_for_next_round(&result).await?;
        }
        Err(Error::unusable(method, format!("it still wants more input after {MAX_ROUNDS} rounds")))
    }

    fn requires_input(&self, method: &str, result: &Value) -> Result<bool> {
        match result["resultType"].as_str() {
            None | Some("complete") => Ok(false),
            Some("input_required") => Ok(true),
            // The field means nothing to an older revision.
            Some(_) if !self.is_modern() => Ok(false),
            Some(kind) => {
                let reason =
                    format!("its resultType is {kind:?}, which this client did not offer to take");
                Err(Error::unusable(method, excerpt(&reason)))
            }
        }
    }

    /// Answers the questions in `result`, and returns the parameters to add when the call is repeated.
    async fn params_for_next_round(&self, result: &Value) -> Result<Object> {
        let mut answers = Object::new();
        for (key, request) in fields(&result["inputRequests"]) {
            answers.insert(key.clone(), self.inbox.answer(request).await?);
        }
        let mut params = Object::new();
        if answers.is_empty() {
            tokio::time::sleep(PAUSE_BETWEEN_ROUNDS).await;
        } else {
            params.insert("inputResponses".into(), answers.into());
        }
        if !result["requestState"].is_null() {
            params.insert("requestState".into(), result["requestState"].clone());
        }
        Ok(params)
    }
}
