//! Copilot CLI, which shares a project's file with Claude Code.

use serde_json::json;

use super::{entry, project, show};
use crate::support::{POSTERN, World};

const GITHUB_FILE: &str = ".github/mcp.json";

#[test]
fn one_entry_serves_copilot_and_claude_code() {
    let project = project(World::new());
    project.postern(&["install", "copilot", "starter", "-e", "KEY"]).ok();
    let output = project.postern(&["install", "claude-code", "starter", "-e", "KEY"]).ok();
    assert!(output.stdout.contains(".mcp.json already has starter"), "{output}");
}

#[test]
fn file_in_the_github_folder_is_used_until_another_hides_it() {
    let project = project(World::new());
    project.write(GITHUB_FILE, r#"{"mcpServers": {}}"#);
    project.postern(&["install", "copilot", "starter", "--name", "sums"]).ok();
    assert_eq!(entry(&project, GITHUB_FILE, "sums")["command"], "postern");
    project.postern(&["mcp", "list", "--server", "sums"]).ok();

    let output = project.postern(&["install", "claude-code", "starter"]).ok();
    assert!(output.stderr.contains("Copilot CLI will no longer load sums"), "{output}");
    project.postern(&["mcp", "list", "--server", "sums"]).fails(2, "no server named sums");
}

#[test]
fn servers_at_the_top_level_stay_loaded() {
    let project = project(World::new());
    let sums = json!({"command": POSTERN, "args": ["serve", "starter"]});
    project.write(".mcp.json", json!({"sums": sums}).to_string());
    project.postern(&["install", "copilot", "starter"]).ok();
    assert!(!project.read(".mcp.json").contains("mcpServers"));
    for name in ["sums", "starter"] {
        project.postern(&["mcp", "list", "--server", name]).ok();
    }
    let output = project.postern(&["install", "claude-code", "starter", "--dry-run"]).ok();
    assert!(output.stderr.contains("Copilot CLI will no longer load sums"), "{output}");
}

#[test]
fn server_gets_the_variables_that_copilot_would_give_it() {
    let project = project(World::new().with("SET", "a").with("GITHUB_TOKEN", "sesame"));
    project.write("../home/show.sh", r#"echo "<$A|$B|$C|$D|${GITHUB_TOKEN-unset}>" >&2"#);
    let env = json!({"A": "$SET", "B": "SET", "C": "${UNSET}", "D": "${GITHUB_TOKEN:-}"});
    let entry = json!({"command": "sh", "args": ["show.sh"], "cwd": "~", "env": env});
    let root = json!({"mcpServers": {"show": entry}});
    project.write("../home/.copilot/mcp-config.json", format!("// mine\n{root}"));
    let output = show(&project).fails(1, "<a|a|${UNSET}||unset>");
    assert!(!output.stderr.contains("warning"), "{output}");
}

#[test]
fn token_that_copilot_withholds_is_pointed_out() {
    let mut project = project(World::new().with("GITHUB_TOKEN", "sesame"));
    let output = project.postern(&["install", "copilot", "starter", "-e", "GITHUB_TOKEN"]).ok();
    assert!(output.stderr.contains("keeps GITHUB_TOKEN from its servers"), "{output}");

    let output = project.postern(&["install", "copilot", "tracker"]).ok();
    assert!(output.stderr.contains("export it as GH_TOKEN"), "{output}");

    project.world = project.world.with("GH_TOKEN", "sesame");
    assert_eq!(project.postern(&["install", "copilot", "tracker"]).ok().stderr, "");
    assert_eq!(
        entry(&project, ".mcp.json", "tracker")["env"],
        json!({"GH_TOKEN": "${GH_TOKEN:-}"})
    );
}

#[test]
fn entry_that_copilot_would_skip_is_not_said_to_work() {
    let project = project(World::new());
    let starter = json!({"command": "postern", "args": ["serve", "starter"], "env": {"PORT": 1}});
    project.write(GITHUB_FILE, json!({"mcpServers": {"starter": starter}}).to_string());
    project.postern(&["install", "copilot", "starter"]).fails(1, "the value of PORT must be text");
}
