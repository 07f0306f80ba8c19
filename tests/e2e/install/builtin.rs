//! Installing Postern's own servers.

use serde_json::json;

use super::{CODEX, DESKTOP, HOSTS, VSCODE, command_line, entry, project, top_as_named_by};
use crate::support::{POSTERN, Repo, World};

#[test]
fn every_host_gets_an_entry_that_works_and_a_second_run_changes_nothing() {
    for (client, file) in HOSTS {
        let project = project(World::new());
        project.postern(&["install", client, "starter"]).ok();
        let command = if [CODEX, DESKTOP].contains(&file) { POSTERN } else { "postern" };
        assert_eq!(command_line(&project, file, "starter"), json!([command, "serve", "starter"]));
        let written = || project.path.join(file).metadata().unwrap().modified().unwrap();
        let before = written();
        assert!(
            project
                .postern(&["install", client, "starter"])
                .ok()
                .stdout
                .contains("already has starter")
        );
        assert_eq!(written(), before);
        let sum =
            project.postern(&["mcp", "call", "add", "a=2", "b=3", "--json", "--server", "starter"]);
        assert_eq!(sum.json(), json!({"result": 5}));
    }
}

#[test]
fn success_says_what_to_type_and_the_file_goes_at_the_top_of_the_work_tree() {
    let project = project(World::new());
    project.write("src/a", "");
    let inside = Repo { path: project.path.join("src"), ..project };
    insta::assert_snapshot!(inside.postern(&["install", "vscode", "starter"]), @r#"
    --- stdout
    Added starter to $TOP/my project/.vscode/mcp.json.
    It works: the server starts, and offers 2 tools.

    In VS Code, run "MCP: List Servers" and start "starter".
    Then open Copilot Chat in agent mode, and type:
      add 2 3
    --- exit 0
    "#);
    inside.postern(&["mcp", "list", "--server", "starter"]).ok();
    inside.postern(&["mcp", "list", "--server", "startr"]).fails(2, "did you mean starter?");
}

#[test]
fn program_that_is_not_on_path_is_named_in_full() {
    let world = World::new().with("PATH", "");
    world.postern(&["install", "cursor", "starter"]).ok();
    assert!(
        std::fs::read_to_string(world.path().join(".cursor/mcp.json")).unwrap().contains(POSTERN)
    );
}

#[test]
fn program_that_only_uvx_has_put_on_the_path_is_named_in_full() {
    let world = World::new();
    let environment = world.path().join("environment");
    std::fs::create_dir_all(environment.join("bin")).unwrap();
    std::fs::write(environment.join("pyvenv.cfg"), "").unwrap();
    std::os::unix::fs::symlink(POSTERN, environment.join("bin/postern")).unwrap();
    let world = world.with("PATH", environment.join("bin"));

    world.postern(&["install", "cursor", "starter"]).ok();
    let written = std::fs::read_to_string(world.path().join(".cursor/mcp.json")).unwrap();
    assert!(written.contains(POSTERN), "{written}");
}

#[test]
fn program_in_a_cache_is_not_installed_without_a_word() {
    let folder_of_program = std::path::Path::new(POSTERN).parent().unwrap();
    let world = World::new().with("XDG_CACHE_HOME", folder_of_program).with("PATH", "");
    world.postern(&["install", "cursor", "starter"]).fails(0, "uv tool install");
}

#[test]
fn own_entry_is_updated_and_keeps_what_the_user_added() {
    let project = project(World::new());
    let text = r#"{"mcpServers": {"sums": {"command": "/gone", /* a */ "args": [ "serve","starter" ], "timeout": 5}}}"#;
    project.write(".mcp.json", text);
    project.postern(&["install", "claude-code", "starter", "--name", "sums"]).ok();
    assert_eq!(project.read(".mcp.json"), text.replace("/gone", "postern"));
}

#[test]
fn relay_names_the_repository_in_the_hosts_own_way() {
    for (client, file) in HOSTS {
        let project = project(World::new());
        let head = project.commit("Start", &[]);
        project.git(&["branch", "agent/work"]);
        project.postern(&["install", client, "relay"]).ok();
        let repo = top_as_named_by(client, &project);
        assert_eq!(
            command_line(&project, file, "relay").as_array().unwrap()[1..],
            ["serve", "relay", "--repo", repo, "--branch", "agent/work"]
        );
        let answer = project.postern(&["mcp", "call", "get_head", "--json", "--server", "relay"]);
        assert_eq!(answer.json()["headCommit"], head);
    }
}

#[test]
fn entry_that_does_not_start_never_replaces_one_that_does() {
    let project = project(World::new());
    project.commit("Start", &[]);
    project.git(&["branch", "agent/work"]);
    project.postern(&["install", "vscode", "relay"]).ok();
    let working = project.read(VSCODE);
    project
        .postern(&["install", "vscode", "relay", "--branch", "agent/wrok"])
        .fails(1, "agent/wrok");
    project
        .postern(&["install", "vscode", "starter", "--branch", "agent/work"])
        .fails(2, "only for the relay");
    assert_eq!(project.read(VSCODE), working);
}

#[test]
fn installing_again_keeps_the_flags_that_it_does_not_set() {
    let project = project(World::new());
    project.commit("Start", &[]);
    project.git(&["branch", "agent/a"]);
    project.git(&["branch", "agent/b"]);
    let args = json!(["serve", "relay", "--local", "/moved", "--branch=agent/a", "--review"]);
    project.write(".mcp.json", json!({"mcpServers": {"relay": {"args": args}}}).to_string());
    let install = |flags: &[&str]| {
        project.postern(&[&["install", "claude-code", "relay"], flags].concat()).ok();
        entry(&project, ".mcp.json", "relay")["args"].take()
    };
    assert_eq!(
        install(&[]),
        json!(["serve", "relay", "--repo", ".", "--branch=agent/a", "--review"])
    );
    assert_eq!(
        install(&["--branch", "agent/b"]),
        json!(["serve", "relay", "--repo", ".", "--branch", "agent/b", "--review"])
    );
}

#[test]
fn repo_flag_chooses_the_project() {
    let project = project(World::new());
    project.world.postern(&["install", "vscode", "starter", "--repo", "my project"]).ok();
    assert_eq!(entry(&project, VSCODE, "starter")["type"], "stdio");
    project.world.postern(&["mcp", "list", "--server", "starter", "--repo", "my project"]).ok();
    project.world.postern(&["install", "vscode", "starter", "--repo", "absent"]).fails(2, "absent");
}

#[test]
fn token_is_written_in_each_hosts_own_form_and_the_users_choice_stays() {
    let project =
        project(World::new().with("GITHUB_TOKEN", "sesame").with("GITEA_TOKEN", "sesame"));
    project.write(".cursor/mcp.json", r#"{"mcpServers": {"tracker": {"args": ["serve", "tracker"], "env": {"GITHUB_TOKEN": "${env:MINE}"}}}}"#);
    for (client, added) in [
        ("vscode", r#""GITHUB_TOKEN": "${env:GITHUB_TOKEN}""#),
        ("claude-code", r#""GITHUB_TOKEN": "${GITHUB_TOKEN:-}""#),
        ("gemini", r#""GITEA_TOKEN": "$GITEA_TOKEN""#),
        ("opencode", r#""GITHUB_TOKEN": "{env:GITHUB_TOKEN}""#),
        ("copilot", r#""GITEA_TOKEN": "${GITEA_TOKEN:-}""#),
        ("codex", r#"env_vars = ["GITHUB_TOKEN", "GH_TOKEN", "GITHUB_API_URL""#),
        ("cursor", r#""GITHUB_TOKEN": "${env:MINE}","#),
    ] {
        let diff = project.postern(&["install", client, "tracker", "--dry-run"]).ok().stdout;
        assert!(diff.contains(added) && !diff.contains("sesame"), "{diff}");
    }
}

#[test]
fn token_that_the_editor_asks_for_does_not_stop_an_update() {
    let project = project(World::new());
    let tracker = json!({"args": ["serve", "tracker"], "env": {"GITHUB_TOKEN": "${input:key}"}});
    project.write(VSCODE, json!({"servers": {"tracker": tracker}}).to_string());
    project.postern(&["install", "vscode", "tracker", "--allow", "acme/shop"]).ok();
    assert_eq!(entry(&project, VSCODE, "tracker")["env"]["GITHUB_TOKEN"], "${input:key}");
}

#[test]
fn address_that_claude_desktop_cannot_forward_is_named() {
    let project = project(World::new().with("GITEA_URL", "http://127.0.0.1:1"));
    let output = project.postern(&["install", "claude-desktop", "tracker"]).ok();
    assert!(output.stderr.contains("cannot forward GITEA_URL"), "{output}");
}

#[test]
fn dry_run_refuses_what_is_no_repository() {
    project(World::new())
        .postern(&["install", "vscode", "tracker", "--allow", "shop", "--dry-run"])
        .fails(2, "owner/name");
}

#[test]
fn dry_run_shows_the_diff_and_writes_nothing() {
    let project = project(World::new());
    insta::assert_snapshot!(project.postern(&["install", "vscode", "relay", "--dry-run"]), @r#"
    --- stdout
    --- .vscode/mcp.json
    +++ .vscode/mcp.json
    @@ -0,0 +1,9 @@
    +{
    +  "servers": {
    +    "relay": {
    +      "type": "stdio",
    +      "command": "postern",
    +      "args": ["serve", "relay", "--repo", "${workspaceFolder}", "--branch", "agent/work"]
    +    }
    +  }
    +}
    --- exit 0
    "#);
    assert!(!project.path.join(".vscode").exists());
}

#[test]
fn codex_gets_a_project_entry_on_request_and_that_one_comes_first() {
    let project = project(World::new());
    project.postern(&["install", "codex", "starter", "--project"]).ok();
    assert_eq!(
        project.read(".codex/config.toml"),
        "[mcp_servers.starter]\ncommand = \"postern\"\nargs = [\"serve\", \"starter\"]\n"
    );
    let output = project.postern(&["install", "codex", "starter"]).ok();
    assert!(output.stderr.contains("comes first in this project"), "{output}");
    let output = project.postern(&["mcp", "list", "--server", "starter"]).ok();
    assert!(output.stderr.contains("my project/.codex/config.toml"), "{output}");
    project.postern(&["install", "claude-desktop", "starter", "--project"]).fails(2, "leave out");
}

#[test]
fn codex_variables_written_as_tables_stay_and_are_not_repeated() {
    let project = project(World::new());
    let kept =
        "env_vars = [{ source = 'local', name = 'GITHUB_TOKEN' }, {name='FAR',source='remote'}";
    project.write(CODEX, format!("[mcp_servers.tracker]\nargs = ['serve', 'tracker']\n{kept}]\n"));
    project.postern(&["install", "codex", "tracker"]).ok();
    assert!(project.read(CODEX).contains(&format!("{kept}, \"GH_TOKEN\"")));
}
