//! `add` and `subtract`: two trivial tools that show whether a client can reach a server.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::error::ToolError;
use super::server::McpServer;
use super::tool::{Effect, Tool, ToolInfo};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Operands {
    /// The first integer.
    a: i64,
    /// The second integer.
    b: i64,
}

#[derive(Serialize, JsonSchema)]
struct Answer {
    /// The exact result.
    result: i64,
}

pub fn server() -> McpServer {
    let tools = vec![
        arithmetic(
            "add",
            "Add",
            "Add two integers. Use it when asked for a sum.",
            i64::checked_add,
        ),
        arithmetic(
            "subtract",
            "Subtract",
            "Subtract b from a. Use it when asked for a difference.",
            i64::checked_sub,
        ),
    ];
    McpServer::new(
        "postern-starter",
        "Two arithmetic tools that show this client can reach an MCP server.",
        tools,
    )
}

fn arithmetic(
    name: &'static str,
    title: &'static str,
    description: &'static str,
    operation: fn(i64, i64) -> Option<i64>,
) -> Tool {
    Tool::new(
        ToolInfo { name, title, effect: Effect::Reads, description },
        move |Operands { a, b }, _| async move {
            let overflow = || {
                ToolError::new(
                    "overflow",
                    "the result does not fit in 64 bits",
                    "use smaller numbers",
                )
            };
            Ok(Answer { result: operation(a, b).ok_or_else(overflow)? })
        },
    )
}
