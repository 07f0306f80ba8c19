//! The table of hosts. To support another, add it here and to docs/workbench.md.
//!
//! Each host lists only where it departs from the usual files, format and launch.

use postern_probe::check;

use crate::host::{
    CommandForm, Files, Format, Forwarding, Host, Launch, OtherLayout, UrlKeys, UserFile,
};
use crate::syntax::{JsonDialect, Syntax};
use crate::variables::VariableSyntax;

/// Every host, in the order in which their files are searched.
pub static HOSTS: [Host; 8] =
    [VS_CODE, CLAUDE_CODE, CLAUDE_DESKTOP, CURSOR, CODEX, GEMINI, OPENCODE, COPILOT];

const USUAL_FILES: Files =
    Files { project: &[], user: &[], overriding: &[], are_merged: false, prefers_user_file: false };

const USUAL_FORMAT: Format = Format {
    syntax: Syntax::Json(JsonDialect::Plain),
    user_syntax: None,
    servers_key: "mcpServers",
    other_layout: None,
    skips_malformed_entries: false,
    command_form: CommandForm::ProgramAndArgs,
    needs_text_in_env: false,
    command_type: None,
    url_keys: Some(UrlKeys { entry_type: Some("http"), url: "url", headers: "headers" }),
    variables: VariableSyntax::None,
    project_folder: ".",
};

const USUAL_LAUNCH: Launch = Launch {
    is_outside_shell: false,
    reads_env_file: false,
    expands_home_in_command: false,
    expands_home_in_folder: false,
    appends_path: false,
    fills_in_bare_names: false,
    withheld_variables: &[],
};

const VS_CODE: Host = Host {
    id: "vscode",
    title: "VS Code",
    checked_as: check::Host::VsCode,
    files: Files {
        project: &[".vscode/mcp.json"],
        user: &[UserFile::InApplicationSettings("Code/User/mcp.json")],
        ..USUAL_FILES
    },
    format: Format {
        syntax: Syntax::Json(JsonDialect::Lenient),
        servers_key: "servers",
        skips_malformed_entries: true,
        command_type: Some("stdio"),
        variables: VariableSyntax::Editor,
        project_folder: "${workspaceFolder}",
        ..USUAL_FORMAT
    },
    launch: Launch {
        reads_env_file: true,
        expands_home_in_command: true,
        expands_home_in_folder: true,
        appends_path: true,
        ..USUAL_LAUNCH
    },
    forwarding: Forwarding::ByReference,
    how_to_load: "In VS Code, run \"MCP: List Servers\" and start \"{name}\".\n\
                  Then open Copilot Chat in agent mode",
    how_to_load_from_project: None,
};

const CLAUDE_CODE: Host = Host {
    id: "claude-code",
    title: "Claude Code",
    checked_as: check::Host::ClaudeCode,
    files: Files {
        project: &[".mcp.json"],
        user: &[UserFile::Movable {
            variable: "CLAUDE_CONFIG_DIR",
            usual_folder: "",
            name: ".claude.json",
        }],
        ..USUAL_FILES
    },
    format: Format { variables: VariableSyntax::ClaudeCode, ..USUAL_FORMAT },
    launch: USUAL_LAUNCH,
    forwarding: Forwarding::ByReference,
    how_to_load: "Start `claude` in this project, approve {name}",
    how_to_load_from_project: None,
};

const CLAUDE_DESKTOP: Host = Host {
    id: "claude-desktop",
    title: "Claude Desktop",
    checked_as: check::Host::ClaudeDesktop,
    files: Files {
        user: &[UserFile::InApplicationSettings("Claude/claude_desktop_config.json")],
        prefers_user_file: true,
        ..USUAL_FILES
    },
    format: Format { url_keys: None, ..USUAL_FORMAT },
    launch: Launch { is_outside_shell: true, ..USUAL_LAUNCH },
    forwarding: Forwarding::Never,
    how_to_load: "Quit Claude Desktop, open it again",
    how_to_load_from_project: None,
};

const CURSOR: Host = Host {
    id: "cursor",
    title: "Cursor",
    checked_as: check::Host::Cursor,
    files: Files {
        project: &[".cursor/mcp.json"],
        user: &[UserFile::InHome(".cursor/mcp.json")],
        ..USUAL_FILES
    },
    format: Format {
        skips_malformed_entries: true,
        url_keys: Some(UrlKeys { entry_type: None, url: "url", headers: "headers" }),
        variables: VariableSyntax::Editor,
        project_folder: "${workspaceFolder}",
        ..USUAL_FORMAT
    },
    launch: Launch { reads_env_file: true, ..USUAL_LAUNCH },
    forwarding: Forwarding::ByReference,
    how_to_load: "In Cursor's MCP settings, turn on {name}.\nThen open the agent",
    how_to_load_from_project: None,
};

const CODEX: Host = Host {
    id: "codex",
    title: "Codex",
    checked_as: check::Host::Codex,
    files: Files {
        project: &[".codex/config.toml"],
        user: &[UserFile::Movable {
            variable: "CODEX_HOME",
            usual_folder: ".codex",
            name: "config.toml",
        }],
        // It ignores a project's file until the user has trusted the project.
        prefers_user_file: true,
        ..USUAL_FILES
    },
    format: Format {
        syntax: Syntax::Toml,
        servers_key: "mcp_servers",
        needs_text_in_env: true,
        url_keys: Some(UrlKeys { entry_type: None, url: "url", headers: "http_headers" }),
        ..USUAL_FORMAT
    },
    launch: USUAL_LAUNCH,
    forwarding: Forwarding::ByList,
    how_to_load: "Start `codex`",
    how_to_load_from_project: Some("Start `codex` here, trust the project"),
};

const GEMINI: Host = Host {
    id: "gemini",
    title: "Gemini CLI",
    checked_as: check::Host::Gemini,
    files: Files {
        project: &[".gemini/settings.json"],
        user: &[UserFile::Movable {
            variable: "GEMINI_CLI_HOME",
            usual_folder: "",
            name: ".gemini/settings.json",
        }],
        ..USUAL_FILES
    },
    format: Format {
        syntax: Syntax::Json(JsonDialect::WithComments),
        // Older versions take `url` to mean HTTP+SSE.
        url_keys: Some(UrlKeys { entry_type: None, url: "httpUrl", headers: "headers" }),
        variables: VariableSyntax::Gemini,
        ..USUAL_FORMAT
    },
    launch: USUAL_LAUNCH,
    forwarding: Forwarding::ByReference,
    how_to_load: "Start `gemini` at the top of this project, trust the folder",
    how_to_load_from_project: None,
};

const OPENCODE: Host = Host {
    id: "opencode",
    title: "OpenCode",
    checked_as: check::Host::OpenCode,
    files: Files {
        project: &[
            "opencode.json",
            "opencode.jsonc",
            ".opencode/opencode.json",
            ".opencode/opencode.jsonc",
        ],
        user: &[
            UserFile::InXdgConfig("opencode/config.json"),
            UserFile::InXdgConfig("opencode/opencode.json"),
            UserFile::InXdgConfig("opencode/opencode.jsonc"),
            UserFile::NamedBy("OPENCODE_CONFIG"),
        ],
        overriding: &[
            UserFile::InHome(".opencode/opencode.json"),
            UserFile::InHome(".opencode/opencode.jsonc"),
            UserFile::InExtraFolder { variable: "OPENCODE_CONFIG_DIR", name: "opencode.json" },
            UserFile::InExtraFolder { variable: "OPENCODE_CONFIG_DIR", name: "opencode.jsonc" },
        ],
        are_merged: true,
        ..USUAL_FILES
    },
    format: Format {
        syntax: Syntax::Json(JsonDialect::Lenient),
        servers_key: "mcp",
        other_layout: Some(OtherLayout::Nested("servers")),
        command_form: CommandForm::OneList,
        command_type: Some("local"),
        url_keys: Some(UrlKeys { entry_type: Some("remote"), url: "url", headers: "headers" }),
        variables: VariableSyntax::OpenCode,
        ..USUAL_FORMAT
    },
    launch: USUAL_LAUNCH,
    forwarding: Forwarding::ByReference,
    how_to_load: "Start `opencode` at the top of this project",
    how_to_load_from_project: None,
};

/// It shares `.mcp.json` with Claude Code, so an entry is written in a form that both take.
const COPILOT: Host = Host {
    id: "copilot",
    title: "Copilot CLI",
    checked_as: check::Host::Copilot,
    files: Files {
        project: &[".mcp.json", ".github/mcp.json"],
        user: &[UserFile::Movable {
            variable: "COPILOT_HOME",
            usual_folder: ".copilot",
            name: "mcp-config.json",
        }],
        ..USUAL_FILES
    },
    format: Format {
        user_syntax: Some(Syntax::Json(JsonDialect::Lenient)),
        other_layout: Some(OtherLayout::TopLevel),
        skips_malformed_entries: true,
        needs_text_in_env: true,
        variables: VariableSyntax::Copilot,
        ..USUAL_FORMAT
    },
    launch: Launch {
        expands_home_in_folder: true,
        fills_in_bare_names: true,
        withheld_variables: &[
            "ANTHROPIC_API_KEY",
            "COPILOT_GITHUB_TOKEN",
            "COPILOT_PROVIDER_API_KEY",
            "GITHUB_PERSONAL_ACCESS_TOKEN",
            "GITHUB_TOKEN",
            "OPENAI_API_KEY",
        ],
        ..USUAL_LAUNCH
    },
    forwarding: Forwarding::ByReference,
    how_to_load: "Start `copilot` at the top of this project, trust the folder",
    how_to_load_from_project: None,
};
