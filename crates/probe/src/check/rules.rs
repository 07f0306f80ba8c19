//! Every fault that the check can name: whom it hurts, and how to mend it.

use serde::Serialize;

use super::Severity::{self, Error, Warning};

#[derive(Serialize)]
pub struct Rule {
    pub code: &'static str,
    pub severity: Severity,
    pub problem: &'static str,
    /// What happens, and in which host.
    pub effect: &'static str,
    pub remedy: &'static str,
}

pub const NOISE: Rule = Rule {
    code: "stdout_noise",
    severity: Error,
    problem: "stdout carries lines that are not JSON-RPC 2.0",
    effect: "Claude Desktop and other hosts on the TypeScript SDK report each as a broken message",
    remedy: r#"log to stderr, and write each message on one line with "jsonrpc":"2.0" and never both result and error"#,
};

pub const HANDSHAKE: Rule = Rule {
    code: "handshake",
    severity: Error,
    problem: "the answer to initialize is incomplete or malformed",
    effect: "hosts on the TypeScript SDK, such as Claude Code and Gemini CLI, refuse to connect",
    remedy: "answer with a known protocolVersion, capabilities, and serverInfo with a name and a version, and leave out what is null",
};

pub const MODERN_ONLY: Rule = Rule {
    code: "modern_only",
    severity: Error,
    problem: "the server refuses initialize",
    effect: "Inspector, mcp-proxy and hosts on the TypeScript SDK open that way, and cannot connect",
    remedy: "serve both protocol eras",
};

pub const DISCOVERY: Rule = Rule {
    code: "dies_on_discover",
    severity: Error,
    problem: "the server does not survive server/discover",
    effect: "hosts on Python's mcp 2 open that way, and cannot connect",
    remedy: "answer a method that you don't know with error -32601, and go on",
};

pub const UNDECLARED_TOOLS: Rule = Rule {
    code: "undeclared_tools",
    severity: Error,
    problem: "the server has tools but does not declare them",
    effect: "VS Code and Claude Code ask only for the lists that are declared",
    remedy: r#"add "tools": {} to its capabilities"#,
};

pub const MALFORMED_LINE: Rule = Rule {
    code: "malformed_line",
    severity: Warning,
    problem: "the server does not survive a malformed line",
    effect: "no host sends one, but a slip at a terminal or in a script ends the session",
    remedy: "answer with error -32700 or -32600, and go on",
};

pub const LOST_REPLIES: Rule = Rule {
    code: "lost_replies",
    severity: Warning,
    problem: "replies are lost when input ends",
    effect: "hosts keep the input open, but piped requests go unanswered",
    remedy: "finish the requests in hand before exiting",
};

pub const LINGERS: Rule = Rule {
    code: "lingers",
    severity: Warning,
    problem: "the server keeps running after input ends",
    effect: "a host that crashes leaves it behind, and a pipeline never ends",
    remedy: "exit when stdin closes",
};

pub const BAD_NAME: Rule = Rule {
    code: "tool_name",
    severity: Error,
    problem: "a tool's name is not 1 to 64 letters, digits, _ or -",
    effect: "Claude Desktop, Codex and VS Code pass names to model APIs that reject it",
    remedy: "rename it, using a-z, 0-9 and _",
};

pub const UNUSUAL_NAME: Rule = Rule {
    code: "tool_name_style",
    severity: Warning,
    problem: "a tool's name has capitals or a hyphen",
    effect: "it is valid, but only a-z, 0-9 and _ are known to pass unchanged in every host",
    remedy: "rename it in snake_case",
};

pub const DUPLICATE_NAME: Rule = Rule {
    code: "duplicate_tool",
    severity: Error,
    problem: "two tools have the same name",
    effect: "Claude Code's model API rejects the list, and other hosts hide one of them",
    remedy: "give each tool its own name",
};

pub const NO_DESCRIPTION: Rule = Rule {
    code: "no_description",
    severity: Warning,
    problem: "a tool has no description",
    effect: "VS Code warns, and a model has to guess when to use it",
    remedy: "say what it does and when to use it",
};

pub const ROOT_TYPE: Rule = Rule {
    code: "schema_root",
    severity: Error,
    problem: r#"a schema is missing, or its type is not "object""#,
    effect: "hosts on the TypeScript SDK reject the whole tool list",
    remedy: r#"start from {"type":"object","properties":{}}"#,
};

pub const ROOT_UNION: Rule = Rule {
    code: "schema_root_union",
    severity: Error,
    problem: "an input schema has anyOf, oneOf or allOf at the top",
    effect: "Claude Code and Codex pass it to model APIs that reject it",
    remedy: "list every field in one flat object, and check combinations in the tool",
};

pub const NOT_A_SCHEMA: Rule = Rule {
    code: "boolean_schema",
    severity: Error,
    problem: "a property's schema is not an object, as with `true`",
    effect: "hosts on the TypeScript SDK reject the whole tool list",
    remedy: "give the property a schema with a type",
};

pub const KEYWORD: Rule = Rule {
    code: "schema_keyword",
    severity: Error,
    problem: "a schema's properties is not an object, or its required is not an array of names",
    effect: "Claude Code's model API rejects it, and at the top of a schema so do hosts on the TypeScript SDK",
    remedy: r#"write them as in "properties": {} and "required": ["a"], or leave them out"#,
};

pub const NULL_FIELD: Rule = Rule {
    code: "null_field",
    severity: Error,
    problem: "an optional field of the tool list is null",
    effect: "hosts on the TypeScript SDK reject the whole tool list",
    remedy: "leave the field out",
};

pub const PARAMETER_NAME: Rule = Rule {
    code: "parameter_name",
    severity: Error,
    problem: "a parameter's name is not 1 to 64 letters, digits, _, . or -",
    effect: "Claude Code and Claude Desktop pass it to a model API that rejects it",
    remedy: "rename the parameter",
};

pub const REFERENCE: Rule = Rule {
    code: "schema_ref",
    severity: Error,
    problem: "an input schema uses $ref",
    effect: "it fails in Claude Code, Copilot in VS Code, and Codex",
    remedy: "write the definition inline",
};

pub const TYPE_LIST: Rule = Rule {
    code: "type_list",
    severity: Error,
    problem: r#"a type is a list, as in ["integer","null"]"#,
    effect: "it fails in Gemini CLI",
    remedy: "give one type, and leave an optional field out of required",
};

pub const UNKNOWN_TYPE: Rule = Rule {
    code: "unknown_type",
    severity: Error,
    problem: "a type is not one of JSON Schema's",
    effect: "VS Code leaves the tool out, and Claude Code's model API rejects it",
    remedy: "use string, integer, number, boolean, array or object",
};

pub const NO_ITEMS: Rule = Rule {
    code: "array_items",
    severity: Error,
    problem: "an array has no items",
    effect: "it fails in Copilot in VS Code, and in Gemini CLI",
    remedy: r#"add items, as in "items": {"type":"string"}"#,
};

pub const UNDEFINED_REQUIRED: Rule = Rule {
    code: "undefined_required",
    severity: Warning,
    problem: "required names a property that is not defined",
    effect: "a model can't tell what to send, and Gemini CLI's model API may reject it",
    remedy: "define the property, or take it out of required",
};

pub const NO_SINGLE_TYPE: Rule = Rule {
    code: "no_single_type",
    severity: Warning,
    problem: "a field has no type of its own, as with anyOf",
    effect: "some versions of Gemini CLI skip a tool with an untyped field",
    remedy: "give one type, and leave an optional field out of required",
};

pub const FORMAT: Rule = Rule {
    code: "unknown_format",
    severity: Warning,
    problem: "a number has a format that validators don't know, such as uint",
    effect: "hosts on the TypeScript SDK log a warning for each",
    remedy: "remove the format, and use minimum and maximum",
};
