//! `postern mcp --server`: which entry it finds, and the environment that the server gets.

use serde_json::{Value, json};

use super::{CODEX, VSCODE, project, show};
use crate::support::{POSTERN, Repo, World};

#[test]
fn named_server_gets_the_environment_that_its_host_would_give_it() {
    let project = project(World::new().with("FORWARDED", "a").with("OTHER", "b"));
    let script = r#"echo "<$FORWARDED|$OTHER|$SET>" >&2"#;
    let entry = json!({"command": "sh", "args": ["-c", script], "env": {"SET": "${workspaceFolderBasename}"}});
    project.write(VSCODE, json!({"servers": {"editor": entry}}).to_string());
    project.write(
        CODEX,
        format!(
            "[mcp_servers.bare]\ncommand = 'sh'\nargs = ['-c', '{script}']\nenv_vars = ['FORWARDED']"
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
fn hosts_own_variable_moves_the_users_file() {
    let starter = json!({"command": POSTERN, "args": ["serve", "starter"]});
    let file_with = |name: &str| json!({"mcpServers": {name: starter}}).to_string();
    for (variable, usual_file, moved_file) in [
        ("CLAUDE_CONFIG_DIR", ".claude.json", ".claude.json"),
        ("GEMINI_CLI_HOME", ".gemini/settings.json", ".gemini/settings.json"),
        ("COPILOT_HOME", ".copilot/mcp-config.json", "mcp-config.json"),
    ] {
        let mut project = project(World::new());
        project.write(&format!("../office/{moved_file}"), file_with("moved"));
        project.write(&format!("../home/{usual_file}"), file_with("left"));
        project.postern(&["mcp", "list", "--server", "left"]).ok();

        project.world = project.world.clone().with(variable, project.world.path().join("office"));
        project.postern(&["mcp", "list", "--server", "moved"]).ok();
        project.postern(&["mcp", "list", "--server", "left"]).fails(2, "no server named left");
    }
}

#[test]
fn vscode_takes_a_leading_tilde_for_the_home_folder() {
    let project = project(World::new());
    let home = project.world.path().join("home");
    project.write("../home/notes/show.sh", r#"echo "<$(pwd)|$1|$2|$3|$A>" >&2"#);
    std::os::unix::fs::symlink("/bin/sh", home.join("sh")).unwrap();
    let args = ["~/notes/show.sh", "~", "~me", "a/~"];
    let entry = json!({"command": "~/sh", "args": args, "cwd": "~/notes", "env": {"A": "~"}});
    project.write(VSCODE, json!({"servers": {"show": entry}}).to_string());
    show(&project).fails(1, &format!("<{0}/notes|{0}|~me|a/~|~>", home.display()));
}

#[test]
fn only_vscode_appends_an_entrys_path_to_its_own() {
    let args = ["-c", r#"echo "<$PATH>" >&2"#];
    let entry = json!({"command": "/bin/sh", "args": args, "env": {"PATH": "/entry"}});
    for (file, section, expected) in
        [(VSCODE, "servers", "</own:/entry>"), (".mcp.json", "mcpServers", "</entry>")]
    {
        let mut project = project(World::new());
        project.write(file, json!({section: {"show": entry}}).to_string());
        project.world = project.world.with("PATH", "/own");
        show(&project).fails(1, expected);
    }
}

#[test]
fn variable_that_is_null_is_unset() {
    let project = project(World::new().with("A", "inherited").with("B", "inherited"));
    let args = ["-c", r#"echo "<${A-unset}|$B>" >&2"#];
    let entry = json!({"command": "sh", "args": args, "env": {"A": null}});
    project.write(VSCODE, json!({"servers": {"show": entry}}).to_string());
    show(&project).fails(1, "<unset|inherited>");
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
    show(&project).fails(1, "<a|b|>");
    write("far");
    show(&project).fails(2, "the source of C");
}

/// A project whose server `show` prints its variables `A` and `B`, which `.env` may set.
fn with_env_file(file: &str, section: &str, env: Value) -> Repo {
    let project = project(World::new().with("A", "inherited"));
    project.write("show.sh", r#"printf '<%s|%s>\n' "$A" "$B" >&2"#);
    let path = if file == VSCODE { "${workspaceFolder}/.env" } else { ".env" };
    let entry = json!({"command": "sh", "args": ["show.sh"], "envFile": path, "env": env});
    project.write(file, json!({section: {"show": entry}}).to_string());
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
            show(&project).fails(1, "<a b|$A\\c>");
        }
    }
}

#[test]
fn entrys_own_variables_come_before_its_env_file() {
    let project = with_env_file(VSCODE, "servers", json!({"A": "entry", "B": null}));
    project.write(".env", "A=file\nB=file\n");
    show(&project).fails(1, "<entry|>");
}

#[test]
fn fault_in_an_env_file_is_named_by_its_line_and_never_quoted() {
    let project = with_env_file(VSCODE, "servers", json!({}));
    show(&project).fails(2, "envFile: cannot read");
    for (text, code, words) in [
        (&b"A=a\nsesame\n"[..], 1, "line 2 of"),
        (b"A=a\nC=\"open\nsesame\"\n", 1, "line 3 of"),
        (b"A=a\nB=sesame\xe9\n", 2, "line 2 is not UTF-8"),
        (b"A=a\nB=sesame\0\n", 2, "line 2 of"),
    ] {
        project.write(".env", text);
        let output = show(&project).fails(code, words);
        assert!(!output.stderr.contains("sesame"), "{output}");
    }
}
