//! `postern mcp --server`: which entry it finds, and the environment that the server gets.

use serde_json::{Value, json};

use super::{CODEX, VSCODE, project};
use crate::support::{POSTERN, Repo, World};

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

#[test]
fn claude_config_dir_moves_the_users_file() {
    let world = World::new();
    let project = project(world.clone().with("CLAUDE_CONFIG_DIR", world.path().join("office")));
    let starter = json!({"command": POSTERN, "args": ["serve", "starter"]});
    project.write("../office/.claude.json", json!({"mcpServers": {"moved": starter}}).to_string());
    project.write("../home/.claude.json", json!({"mcpServers": {"left": starter}}).to_string());
    project.postern(&["mcp", "list", "--server", "moved"]).ok();
    project.postern(&["mcp", "list", "--server", "left"]).fails(2, "no server named left");
}

#[test]
fn codex_forwards_only_the_variables_of_this_machine() {
    let project = project(World::new().with("A", "a").with("B", "b").with("C", "c"));
    let write = |source: &str| {
        let list =
            format!("[{{name='A'}}, {{name='B',source='local'}}, {{name='C',source='{source}'}}]");
        let entry =
            format!("command = 'sh'\nargs = ['-c', 'echo \"<$A|$B|$C>\" >&2']\nenv_vars = {list}");
        project.write(".codex/config.toml", format!("[mcp_servers.show]\n{entry}"));
    };
    write("remote");
    project.postern(&["mcp", "list", "--server", "show"]).fails(1, "<a|b|>");
    write("far");
    project.postern(&["mcp", "list", "--server", "show"]).fails(2, "the source of C");
}

/// A project whose server `show` prints its variables `A` and `B`, which `.env` may set.
fn with_env_file(file: &str, section: &str, env: Value) -> Repo {
    let project = project(World::new().with("A", "inherited"));
    project.write("show.sh", r#"printf '<%s|%s>\n' "$A" "$B" >&2"#);
    let path = if file == VSCODE { "${workspaceFolder}/.env" } else { ".env" };
    let show = json!({"command": "sh", "args": ["show.sh"], "envFile": path, "env": env});
    project.write(file, json!({section: {"show": show}}).to_string());
    project
}

#[test]
fn env_file_gives_the_same_variables_however_it_was_saved() {
    for (file, section) in [(VSCODE, "servers"), (".cursor/mcp.json", "mcpServers")] {
        let project = with_env_file(file, section, json!({}));
        for text in [
            "A=a b\nB=$A\\c\n",
            "\u{feff}A=a b\r\nB=$A\\c",
            "# note\n\nexport A=\"a b\" # note\n  B = '$A\\c'\n",
            "A=old\nA: a b\nB=`$A\\c`\n",
        ] {
            project.write(".env", text);
            project.postern(&["mcp", "list", "--server", "show"]).fails(1, "<a b|$A\\c>");
        }
    }
}

#[test]
fn entrys_own_variables_come_before_its_env_file() {
    let project = with_env_file(VSCODE, "servers", json!({"A": "entry", "B": null}));
    project.write(".env", "A=file\nB=file\n");
    project.postern(&["mcp", "list", "--server", "show"]).fails(1, "<entry|>");
}

#[test]
fn fault_in_an_env_file_is_named_by_its_line_and_never_quoted() {
    let project = with_env_file(VSCODE, "servers", json!({}));
    project.postern(&["mcp", "list", "--server", "show"]).fails(2, "envFile: cannot read");
    for (text, code, words) in [
        (&b"A=a\nsesame\n"[..], 1, "line 2 of"),
        (b"A=a\nC=\"open\nsesame\"\n", 1, "line 3 of"),
        (b"A=a\nB=sesame\xe9\n", 2, "line 2 is not UTF-8"),
        (b"A=a\nB=sesame\0\n", 2, "line 2 of"),
    ] {
        project.write(".env", text);
        let output = project.postern(&["mcp", "list", "--server", "show"]).fails(code, words);
        assert!(!output.stderr.contains("sesame"), "{output}");
    }
}
