//! Every fault that the check can name: whom it hurts, and how to mend it.
//!
//! What each host rejects comes from its documentation and from reports about it, and hosts change.

use serde::Serialize;

use super::severity::Harm::{
    self, Breaks, BreaksSomeAndTroublesAll, BreaksSpecification, Troubles,
};
use super::severity::Host::{
    self, ClaudeCode, ClaudeDesktop, Codex, Cursor, Gemini, OpenCode, VsCode,
};
use super::severity::Severity;

#[derive(Serialize)]
pub struct Rule {
    pub code: &'static str,
    #[serde(skip)]
    pub(super) harm: Harm,
    pub problem: &'static str,
    /// What happens, and in which host.
    pub effect: &'static str,
    pub remedy: &'static str,
    /// For a schema that an SDK writes: each SDK, and how to make it write another.
    #[serde(rename = "cures", skip_serializing_if = "<[_]>::is_empty")]
    pub sdk_remedies: &'static [SdkRemedy],
}

impl Rule {
    /// Returns the rule's severity when no one host is asked about.
    pub fn general_severity(&self) -> Severity {
        self.harm.general_severity()
    }
}

#[derive(Serialize)]
pub struct SdkRemedy {
    pub sdk: &'static str,
    pub remedy: &'static str,
}

pub const RULES: &[&Rule] = &[
    &STDOUT_NOISE,
    &HANDSHAKE,
    &MODERN_ONLY,
    &DIES_ON_DISCOVER,
    &UNDECLARED_TOOLS,
    &MALFORMED_LINE,
    &LOST_REPLIES,
    &LINGERS,
    &TOOL_NAME,
    &DOTTED_NAME,
    &LONG_NAME,
    &TOOL_NAME_STYLE,
    &DUPLICATE_TOOL,
    &NO_DESCRIPTION,
    &SCHEMA_ROOT,
    &SCHEMA_ROOT_UNION,
    &BOOLEAN_SCHEMA,
    &SCHEMA_KEYWORD,
    &NULL_FIELD,
    &NULL_LIST,
    &PARAMETER_NAME,
    &SCHEMA_REF,
    &UNRESOLVED_REF,
    &INVALID_OUTPUT_SCHEMA,
    &HEADER_ANNOTATION,
    &TYPE_LIST,
    &UNKNOWN_TYPE,
    &ARRAY_ITEMS,
    &UNDEFINED_REQUIRED,
    &NO_SINGLE_TYPE,
    &UNKNOWN_FORMAT,
];

const ON_TYPESCRIPT_SDK: &[Host] = &[ClaudeCode, ClaudeDesktop, Cursor, Gemini, OpenCode];

const NULLABLE_REMEDIES: &[SdkRemedy] = &[
    SdkRemedy {
        sdk: "Python",
        remedy: "write `int | SkipJsonSchema[None] = None`, from pydantic.json_schema, or use a default that is not None",
    },
    SdkRemedy { sdk: "TypeScript", remedy: "use zod's .optional(), not .nullable() or .nullish()" },
    SdkRemedy {
        sdk: "Rust",
        remedy: r#"put #[serde(default, skip_serializing_if = "Option::is_none")] and #[schemars(with = "i64")] on an Option<i64>"#,
    },
];

pub const STDOUT_NOISE: Rule = Rule {
    code: "stdout_noise",
    harm: BreaksSpecification,
    problem: "stdout carries lines that are not JSON-RPC 2.0",
    effect: "Claude Desktop and other hosts on the TypeScript SDK report each as a broken message",
    remedy: r#"log to stderr, and write each message on one line with "jsonrpc":"2.0" and never both result and error"#,
    sdk_remedies: &[],
};

pub const HANDSHAKE: Rule = Rule {
    code: "handshake",
    harm: BreaksSpecification,
    problem: "the answer to initialize is incomplete or malformed",
    effect: "hosts on the TypeScript SDK, such as Claude Code and Gemini CLI, refuse to connect",
    remedy: "answer with a known protocolVersion, capabilities, and serverInfo with a name and a version, and leave out what is null",
    sdk_remedies: &[],
};

pub const MODERN_ONLY: Rule = Rule {
    code: "modern_only",
    harm: Breaks(&Host::ALL),
    problem: "the server refuses initialize",
    effect: "Inspector, mcp-proxy and hosts on the TypeScript SDK open that way, and cannot connect",
    remedy: "serve both protocol eras",
    sdk_remedies: &[],
};

pub const DIES_ON_DISCOVER: Rule = Rule {
    code: "dies_on_discover",
    harm: BreaksSpecification,
    problem: "the server does not survive server/discover",
    effect: "hosts on Python's mcp 2 open that way, and cannot connect",
    remedy: "answer a method that you don't know with error -32601, and go on",
    sdk_remedies: &[],
};

pub const UNDECLARED_TOOLS: Rule = Rule {
    code: "undeclared_tools",
    harm: BreaksSpecification,
    problem: "the server has tools but does not declare them",
    effect: "VS Code and Claude Code ask only for the lists that are declared",
    remedy: r#"add "tools": {} to its capabilities"#,
    sdk_remedies: &[],
};

pub const MALFORMED_LINE: Rule = Rule {
    code: "malformed_line",
    harm: Troubles(&[]),
    problem: "the server does not survive a malformed line",
    effect: "no host sends one, but a slip at a terminal or in a script ends the session",
    remedy: "answer with error -32700 or -32600, and go on",
    sdk_remedies: &[],
};

pub const LOST_REPLIES: Rule = Rule {
    code: "lost_replies",
    harm: Troubles(&[]),
    problem: "replies are lost when input ends",
    effect: "hosts keep the input open, but piped requests go unanswered",
    remedy: "finish the requests in hand before exiting",
    sdk_remedies: &[],
};

pub const LINGERS: Rule = Rule {
    code: "lingers",
    harm: Troubles(&Host::ALL),
    problem: "the server keeps running after input ends",
    effect: "a host that crashes leaves it behind, and a pipeline never ends",
    remedy: "exit when stdin closes",
    sdk_remedies: &[],
};

pub const TOOL_NAME: Rule = Rule {
    code: "tool_name",
    harm: BreaksSpecification,
    problem: "a tool's name is not 1 to 128 letters, digits, _, . or -",
    effect: "Claude Desktop, Codex and VS Code pass names to model APIs that reject it",
    remedy: "rename it, using a-z, 0-9 and _",
    sdk_remedies: &[],
};

pub const DOTTED_NAME: Rule = Rule {
    code: "dotted_name",
    harm: BreaksSomeAndTroublesAll(&[ClaudeDesktop]),
    problem: "a tool's name has a dot",
    effect: "it is valid, but Claude Desktop rejects it, and Codex and Gemini CLI show the model another name",
    remedy: "put _ in place of the dot",
    sdk_remedies: &[
        SdkRemedy { sdk: "Python", remedy: r#"@server.tool(name="admin_paint")"# },
        SdkRemedy { sdk: "TypeScript", remedy: r#"server.registerTool("admin_paint", ...)"# },
        SdkRemedy { sdk: "Rust", remedy: r#"#[tool(name = "admin_paint")]"# },
    ],
};

pub const LONG_NAME: Rule = Rule {
    code: "long_name",
    harm: BreaksSomeAndTroublesAll(&[ClaudeDesktop]),
    problem: "a tool's name is over 64 characters",
    effect: "it is valid, but Claude Desktop rejects it, and other hosts shorten it for their model API",
    remedy: "shorten it, leaving room for the server's name, which hosts put before it",
    sdk_remedies: &[],
};

pub const TOOL_NAME_STYLE: Rule = Rule {
    code: "tool_name_style",
    harm: Troubles(&[]),
    problem: "a tool's name has capitals or a hyphen",
    effect: "it is valid, but only a-z, 0-9 and _ are known to pass unchanged in every host",
    remedy: "rename it in snake_case",
    sdk_remedies: &[],
};

pub const DUPLICATE_TOOL: Rule = Rule {
    code: "duplicate_tool",
    harm: Breaks(&Host::ALL),
    problem: "two tools have the same name",
    effect: "Claude Code's model API rejects the list, and other hosts hide one of them",
    remedy: "give each tool its own name",
    sdk_remedies: &[],
};

pub const NO_DESCRIPTION: Rule = Rule {
    code: "no_description",
    harm: Troubles(&Host::ALL),
    problem: "a tool has no description",
    effect: "VS Code warns, and a model has to guess when to use it",
    remedy: "say what it does and when to use it",
    sdk_remedies: &[],
};

pub const SCHEMA_ROOT: Rule = Rule {
    code: "schema_root",
    harm: BreaksSpecification,
    problem: r#"a schema is missing, or its type is not "object""#,
    effect: "hosts on the TypeScript SDK reject the whole tool list",
    remedy: r#"start from {"type":"object","properties":{}}"#,
    sdk_remedies: &[],
};

pub const SCHEMA_ROOT_UNION: Rule = Rule {
    code: "schema_root_union",
    harm: Breaks(&[ClaudeCode, ClaudeDesktop, Codex]),
    problem: "an input schema has anyOf, oneOf or allOf at the top",
    effect: "Claude Code, Claude Desktop and Codex pass it to model APIs that reject it",
    remedy: "list every field in one flat object, and check combinations in the tool",
    sdk_remedies: &[],
};

pub const BOOLEAN_SCHEMA: Rule = Rule {
    code: "boolean_schema",
    harm: Breaks(ON_TYPESCRIPT_SDK),
    problem: "a property's schema is not an object, as with `true`",
    effect: "hosts on the TypeScript SDK reject the whole tool list",
    remedy: "give the property a schema with a type",
    sdk_remedies: &[],
};

pub const SCHEMA_KEYWORD: Rule = Rule {
    code: "schema_keyword",
    harm: BreaksSpecification,
    problem: "`properties` is not an object, or `required` is not an array of names",
    effect: "Claude Code's model API rejects it, and at the top of a schema so do hosts on the TypeScript SDK",
    remedy: r#"write them as in "properties": {} and "required": ["a"], or leave them out"#,
    sdk_remedies: &[],
};

pub const NULL_FIELD: Rule = Rule {
    code: "null_field",
    harm: BreaksSpecification,
    problem: "an optional field of the tool list is null",
    effect: "hosts on the TypeScript SDK reject the whole tool list",
    remedy: "leave the field out",
    sdk_remedies: &[],
};

pub const NULL_LIST: Rule = Rule {
    code: "null_list",
    harm: Troubles(&Host::ALL),
    problem: "a list is null",
    effect: "hosts on the TypeScript SDK reject that one list, which was empty anyway",
    remedy: "send [] for an empty list; in Go, start from an empty slice and not from nil",
    sdk_remedies: &[],
};

pub const PARAMETER_NAME: Rule = Rule {
    code: "parameter_name",
    harm: Breaks(&[ClaudeCode, ClaudeDesktop]),
    problem: "a parameter's name is not 1 to 64 letters, digits, _, . or -",
    effect: "Claude Code and Claude Desktop pass it to a model API that rejects it",
    remedy: "rename the parameter",
    sdk_remedies: &[],
};

pub const SCHEMA_REF: Rule = Rule {
    code: "schema_ref",
    harm: Troubles(&[VsCode, ClaudeCode, ClaudeDesktop, Cursor, Gemini]),
    problem: "an input schema has a $ref to a definition of its own",
    effect: "it is valid and Codex resolves it, but there are reports of it failing in other hosts",
    remedy: "write the definition inline",
    sdk_remedies: &[
        SdkRemedy {
            sdk: "Python",
            remedy: r#"use Literal["red", "green"] in place of an Enum, and plain parameters in place of a model"#,
        },
        SdkRemedy {
            sdk: "TypeScript",
            remedy: "give each field a zod schema of its own, and don't use one object twice or z.lazy()",
        },
        SdkRemedy { sdk: "Rust", remedy: "put #[schemars(inline)] on the enum or struct" },
    ],
};

pub const UNRESOLVED_REF: Rule = Rule {
    code: "unresolved_ref",
    harm: Breaks(&Host::ALL),
    problem: "a $ref names nothing inside its own schema",
    effect: "clients don't fetch references, so they can't use the schema",
    remedy: "put the definition under $defs in the same schema, or write it inline",
    sdk_remedies: &[],
};

pub const INVALID_OUTPUT_SCHEMA: Rule = Rule {
    code: "invalid_output_schema",
    harm: BreaksSpecification,
    problem: "an output schema is not valid JSON Schema",
    effect: "clients can't check the tool's results, and Python's fails every call",
    remedy: "mend the keyword that is named; a schema with no $schema is read as draft 2020-12",
    sdk_remedies: &[],
};

pub const HEADER_ANNOTATION: Rule = Rule {
    code: "header_annotation",
    harm: BreaksSpecification,
    problem: "an x-mcp-header annotation is invalid",
    effect: "clients of revision 2026-07-28 leave the tool out over HTTP",
    remedy: "put it only on a string, an integer or a boolean, with a valid header name that no other has",
    sdk_remedies: &[],
};

pub const TYPE_LIST: Rule = Rule {
    code: "type_list",
    harm: Breaks(&[Gemini]),
    problem: r#"a type is a list, as in ["integer","null"]"#,
    effect: "it fails in Gemini CLI",
    remedy: "give one type, and leave an optional field out of required",
    sdk_remedies: NULLABLE_REMEDIES,
};

pub const UNKNOWN_TYPE: Rule = Rule {
    code: "unknown_type",
    harm: BreaksSpecification,
    problem: "a type is not one of JSON Schema's",
    effect: "VS Code leaves the tool out, and Claude Code's model API rejects it",
    remedy: "use string, integer, number, boolean, array or object",
    sdk_remedies: &[],
};

pub const ARRAY_ITEMS: Rule = Rule {
    code: "array_items",
    harm: Breaks(&[VsCode, Gemini]),
    problem: "an array has no items",
    effect: "it fails in Copilot in VS Code, and in Gemini CLI",
    remedy: r#"add items, as in "items": {"type":"string"}"#,
    sdk_remedies: &[SdkRemedy {
        sdk: "Python",
        remedy: "use list[int], or a model, in place of a tuple",
    }],
};

pub const UNDEFINED_REQUIRED: Rule = Rule {
    code: "undefined_required",
    harm: Troubles(&Host::ALL),
    problem: "required names a property that is not defined",
    effect: "a model can't tell what to send, and Gemini CLI's model API may reject it",
    remedy: "define the property, or take it out of required",
    sdk_remedies: &[],
};

pub const NO_SINGLE_TYPE: Rule = Rule {
    code: "no_single_type",
    harm: Troubles(&[Gemini]),
    problem: "a field has no type of its own, as with anyOf",
    effect: "some versions of Gemini CLI skip a tool with an untyped field",
    remedy: "give one type, and leave an optional field out of required",
    sdk_remedies: NULLABLE_REMEDIES,
};

pub const UNKNOWN_FORMAT: Rule = Rule {
    code: "unknown_format",
    harm: Troubles(ON_TYPESCRIPT_SDK),
    problem: "a number has a format that validators don't know, such as uint",
    effect: "hosts on the TypeScript SDK log a warning for each",
    remedy: "remove the format, and use minimum and maximum",
    sdk_remedies: &[],
};
