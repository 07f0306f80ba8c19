//! What an edit keeps of a file, and what is said of a file that its host can't use.

use super::{CODEX, DESKTOP, HOSTS, OPENCODE, VSCODE, command_line, project};
use crate::support::{POSTERN, World};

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
    let args = "args = ['serve', 'starter']";
    let command = format!("command = \"{POSTERN}\"");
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
fn empty_file_gets_the_entry() {
    for (client, file) in HOSTS {
        let project = project(World::new());
        project.write(file, " \r\n");
        assert!(project.postern(&["install", client, "starter"]).ok().stdout.contains("It works"));
        assert_eq!(command_line(&project, file, "starter")[2], "starter");
    }
}

#[test]
fn file_that_its_host_cannot_parse_is_not_said_to_work() {
    let comment = "{\n// a\n}";
    let comma = "{\"a\": [\n1,]}";
    let mark = "\u{feff}{}";
    for (client, file, text, fault) in [
        ("claude-code", ".mcp.json", comment, "line 2: Comments"),
        ("claude-code", ".mcp.json", "{\"a\":\u{a0}1}", "JSON forbids the character"),
        ("claude-desktop", DESKTOP, mark, "byte order mark"),
        ("copilot", ".github/mcp.json", comment, "line 2: Comments"),
        ("cursor", ".cursor/mcp.json", comma, "Trailing commas"),
        ("gemini", ".gemini/settings.json", comma, "Trailing commas"),
        ("gemini", ".gemini/settings.json", mark, "byte order mark"),
    ] {
        let project = project(World::new());
        project.write(file, text);
        let output = project.postern(&["install", client, "starter"]).ok();
        assert!(!output.stdout.contains("It works"), "{output}");
        assert!(output.stderr.contains(fault), "{output}");
        let output = project.postern(&["mcp", "list", "--server", "starter"]).ok();
        assert!(output.stderr.contains(fault), "{output}");
    }
}

#[test]
fn what_a_host_allows_brings_no_warning() {
    for (client, file, text) in [
        ("gemini", ".gemini/settings.json", "{\n// a\n}"),
        ("vscode", VSCODE, "\u{feff}{\"a\": 1, /* b */}"),
        ("opencode", OPENCODE, "\u{feff}{\"a\": 1, /* b */}"),
        ("codex", CODEX, "\u{feff}a = [1,] # b"),
    ] {
        let project = project(World::new());
        project.write(file, text);
        assert_eq!(project.postern(&["install", client, "starter"]).ok().stderr, "");
    }
}

#[test]
fn servers_under_another_hosts_key_are_pointed_out() {
    for (client, file, text, keys) in [
        ("vscode", VSCODE, r#"{"mcpServers": {"mine": {}}}"#, "`mcpServers` holds to `servers`"),
        (
            "claude-code",
            ".mcp.json",
            r#"{"servers": {"mine": {}}}"#,
            "`servers` holds to `mcpServers`",
        ),
        ("opencode", OPENCODE, r#"{"mcpServers": {"mine": {}}}"#, "`mcpServers` holds to `mcp`"),
        ("codex", CODEX, "[mcpServers.mine]", "`mcpServers` holds to `mcp_servers`"),
        ("codex", CODEX, "[mcp.servers.mine]", "`mcp.servers` holds to `mcp_servers`"),
    ] {
        let project = project(World::new());
        project.write(file, text);
        project.postern(&["mcp", "list", "--server", "mine"]).fails(2, keys);
        project.postern(&["mcp", "list", "--server", "mien"]).fails(2, keys);
        let output = project.postern(&["install", client, "starter"]).ok();
        assert!(output.stderr.contains(keys), "{output}");
    }
}
