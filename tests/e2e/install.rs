//! `postern install`, and `postern mcp --server`, which reads the same files.

use std::path::Path;

use serde_json::{Value, json};

use crate::support::{POSTERN, Repo, World};

const VSCODE: &str = ".vscode/mcp.json";
const CODEX: &str = "../home/.codex/config.toml";
const DESKTOP: &str = if cfg!(target_os = "macos") {
    "../home/Library/Application Support/Claude/claude_desktop_config.json"
} else {
    "../home/.config/Claude/claude_desktop_config.json"
};
const HOSTS: [(&str, &str); 6] = [
    ("vscode", VSCODE),
    ("claude-code", ".mcp.json"),
    ("claude-desktop", DESKTOP),
    ("cursor", ".cursor/mcp.json"),
    ("codex", CODEX),
    ("gemini", ".gemini/settings.json"),
];

/// A project on a machine where `postern` is on PATH.
fn project(world: World) -> Repo {
    let path = std::env::var_os("PATH").unwrap();
    let folders = [Path::new(POSTERN).parent().unwrap().to_owned()]
        .into_iter()
        .chain(std::env::split_paths(&path));
    Repo::init(&world.with("PATH", std::env::join_paths(folders).unwrap()), "my project", &[])
}

fn entry(project: &Repo, file: &str, name: &str) -> Value {
    let text = project.read(file);
    let mut root: Value = if file == CODEX {
        toml::from_str(&text).unwrap()
    } else {
        serde_json::from_str(&text).unwrap()
    };
    let section = match file {
        VSCODE => "servers",
        CODEX => "mcp_servers",
        _ => "mcpServers",
    };
    root[section][name].take()
}

#[test]
fn every_host_gets_an_entry_that_works_and_a_second_run_changes_nothing() {
    for (client, file) in HOSTS {
        let project = project(World::new());
        project.postern(&["install", client, "starter"]).ok();
        let command = if [CODEX, DESKTOP].contains(&file) { POSTERN } else { "postern" };
        assert_eq!(entry(&project, file, "starter")["command"], command);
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
fn json_keeps_its_mark_comments_order_indent_and_line_ends() {
    let project = project(World::new());
    let head =
        "\u{feff}// top\r\n{\r\n\t\"servers\": {\r\n\t\t\"z\": { \"command\": \"é\" }, // mine\r\n";
    let tail = "\t},\r\n\t/* last */ \"inputs\": []\r\n}";
    project.write(VSCODE, format!("{head}{tail}"));
    project.postern(&["install", "vscode", "starter"]).ok();
    let added = "\t\t\"starter\": {\r\n\t\t\t\"type\": \"stdio\",\r\n\t\t\t\"command\": \"postern\",\r\n\t\t\t\"args\": [\"serve\", \"starter\"]\r\n\t\t},\r\n";
    assert_eq!(project.read(VSCODE), format!("{head}{added}{tail}"));
}

#[test]
fn toml_keeps_its_comments_order_and_each_lines_end() {
    let project = project(World::new());
    let head = "# top\r\nmodel = 'm'\n\r\n[mcp_servers.z] # mine\r\ncommand = 'z'\r\n";
    let tail = "\r\n[profiles.a]\nb = 1\r\n# last\r\n";
    project.write(CODEX, format!("{head}{tail}"));
    project.postern(&["install", "codex", "starter"]).ok();
    let added = format!(
        "\r\n[mcp_servers.starter]\r\ncommand = \"{POSTERN}\"\r\nargs = [\"serve\", \"starter\"]\r\n"
    );
    assert_eq!(project.read(CODEX), format!("{head}{tail}{added}"));
}

#[test]
fn toml_keeps_scattered_dotted_keys_and_the_spelling_of_headers() {
    let project = project(World::new());
    let text = "a.x = 1\nb = 2\na.y = 3\n[c.d]\n[ \"c\" . e ]\n[mcp_servers.z]\n# args = []\n";
    project.write(CODEX, text);
    project.postern(&["install", "codex", "starter"]).ok();
    assert!(project.read(CODEX).starts_with(text));
}

#[test]
fn toml_entry_in_any_layout_gains_a_field() {
    let (args, command) = ("args = ['serve', 'starter']", format!("command = \"{POSTERN}\""));
    for (head, added, tail) in [
        (format!("[mcp_servers.starter]\n  {args} # a\n"), format!("  {command}\n"), "[b]\n"),
        (format!("[mcp_servers]\r\nstarter.{args}"), format!("\r\nstarter.{command}\r\n"), ""),
        (format!("[mcp_servers]\nstarter = {{ {args}"), format!(", {command}"), " }\n"),
    ] {
        let project = project(World::new());
        project.write(CODEX, format!("{head}{tail}"));
        project.postern(&["install", "codex", "starter"]).ok();
        assert_eq!(project.read(CODEX), format!("{head}{added}{tail}"));
    }
}

#[test]
fn changing_a_flag_keeps_the_order_and_comments_of_the_arguments() {
    let project = project(World::new());
    project.commit("Start", &[]);
    project.git(&["branch", "agent/b"]);
    let args = |mark: &str, repo: &str| {
        format!(
            "[\n  \"serve\", \"relay\",\n  {mark} keep this\n  \"--review\",\n  \
             \"--branch\", \"agent/a\", {mark} mine\n  \"--repo\", \"{repo}\",\n]"
        )
    };
    let json = format!(
        r#"{{"mcpServers":{{"relay":{{"command":"postern","args":{}}}}}}}"#,
        args("//", ".")
    );
    let toml = format!(
        "[mcp_servers.relay]\ncommand = '{POSTERN}'\nargs = {}",
        args("#", project.path.to_str().unwrap())
    );
    for (client, file, text) in [("claude-code", ".mcp.json", json), ("codex", CODEX, toml)] {
        project.write(file, &text);
        project.postern(&["install", client, "relay", "--branch", "agent/b"]).ok();
        assert_eq!(project.read(file), text.replace("agent/a", "agent/b"));
    }
}

#[test]
fn any_valid_layout_gets_the_entry_and_keeps_its_comment() {
    for (client, file, text) in [
        ("vscode", VSCODE, "// kept"),
        ("vscode", VSCODE, "{/* kept */}"),
        ("vscode", VSCODE, "{\"servers\":{\"a\":{}// kept\n}}"),
        ("codex", CODEX, "# kept"),
        ("codex", CODEX, "mcp_servers = { a = { command = 'a' } } # kept"),
        ("codex", CODEX, "mcp_servers.a.command = 'a' # kept\nmodel = 'm'"),
    ] {
        let project = project(World::new());
        project.write(file, text);
        project.postern(&["install", client, "starter"]).ok();
        project.postern(&["mcp", "list", "--server", "starter"]).ok();
        assert!(project.read(file).contains(" kept"), "{text}");
    }
}

#[test]
fn file_that_cannot_be_used_is_left_untouched() {
    for (client, file, text, code, words) in [
        ("vscode", VSCODE, "{\n\"servers\": {\n\"a\": {} \"b\": {}\n}}", 2, "line 3"),
        ("vscode", VSCODE, "{\n'servers': {}}", 2, "line 2"),
        ("vscode", VSCODE, "{\n\n\"servers\": []}", 2, "line 3"),
        ("vscode", VSCODE, "[]", 2, "must be a JSON object"),
        ("codex", CODEX, "a = 1\nb = \n", 2, "line 2"),
        ("vscode", VSCODE, r#"{"servers": {}, "servers": {}}"#, 1, "each appear once"),
        (
            "vscode",
            VSCODE,
            r#"{"servers": {"starter": {"command": "mine"}}}"#,
            1,
            "--name postern-starter",
        ),
    ] {
        let project = project(World::new());
        project.write(file, text);
        project.postern(&["install", client, "starter"]).fails(code, words);
        assert_eq!(project.read(file), text);
    }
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
        let repo = match client {
            "vscode" | "cursor" => "${workspaceFolder}",
            "claude-code" | "gemini" => ".",
            _ => project.path.to_str().unwrap(),
        };
        assert_eq!(
            entry(&project, file, "relay")["args"],
            json!(["serve", "relay", "--repo", repo, "--branch", "agent/work"])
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

#[cfg(unix)]
#[test]
fn link_stays_a_link_and_a_private_file_stays_private() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let project = project(World::new());
    project.write("dotfiles/mcp.json", "{}");
    let real = project.path.join("dotfiles/mcp.json");
    std::fs::set_permissions(&real, PermissionsExt::from_mode(0o600)).unwrap();
    symlink("dotfiles/mcp.json", project.path.join(".mcp.json")).unwrap();
    project.postern(&["install", "claude-code", "starter"]).ok();
    assert!(project.read("dotfiles/mcp.json").contains("starter"));
    assert_eq!(real.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    assert_eq!(project.path.join("dotfiles").read_dir().unwrap().count(), 1);
}

#[test]
fn named_server_gets_the_environment_that_its_host_would_give_it() {
    let project = project(World::new().with("FORWARDED", "a").with("OTHER", "b"));
    let show = r#"echo "<$FORWARDED|$OTHER|$SET>" >&2"#;
    let entry = json!({"command": "sh", "args": ["-c", show], "env": {"SET": "${workspaceFolderBasename}"}});
    project.write(VSCODE, json!({"servers": {"editor": entry}}).to_string());
    project.write(
        CODEX,
        format!(
            "[mcp_servers.bare]\ncommand = 'sh'\nargs = ['-c', '{show}']\nenv_vars = ['FORWARDED']"
        ),
    );
    project.write("../home/.cursor/mcp.json", json!({"mcpServers": {"mine": entry}}).to_string());
    project.write(".mcp.json", "{ broken");
    project.postern(&["mcp", "list", "--server", "mine"]).fails(1, "<a|b|my project>");
    project.postern(&["mcp", "list", "--server", "editor"]).fails(1, "<a|b|my project>");
    project.postern(&["mcp", "list", "--server", "bare"]).fails(1, "<a||>");
    project.postern(&["mcp", "list", "--server", "other"]).fails(2, "cannot parse");
}
