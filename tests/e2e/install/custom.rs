//! Installing any server, by its command or its URL.

use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use super::{
    CODEX, DESKTOP, HOSTS, OPENCODE, VSCODE, command_line, entry, project, top_as_named_by,
};
use crate::support::{Output, POSTERN, Repo, World};

/// Only for entries that are never tried.
const URL: &str = "http://127.0.0.1:1/mcp";

/// `postern install CLIENT --name mine`, and `rest`.
fn install(project: &Repo, client: &str, rest: &[&str]) -> Output {
    project.postern(&[&["install", client, "--name", "mine"], rest].concat())
}

fn hosts_with_urls() -> impl Iterator<Item = (&'static str, &'static str)> {
    HOSTS.into_iter().filter(|(_, file)| *file != DESKTOP)
}

fn with_variable(project: &Repo, name: &str, value: &str) -> Repo {
    Repo { world: project.world.clone().with(name, value), path: project.path.clone() }
}

#[test]
fn command_works_in_every_host_and_a_second_run_changes_nothing() {
    for (client, _) in HOSTS {
        let project = project(World::new());
        let words = ["-e", "A=a b", "--", "postern", "serve", "starter"];
        assert!(install(&project, client, &words).ok().stdout.contains("It works"));
        assert!(install(&project, client, &words).ok().stdout.contains("already has mine"));
        let sum =
            project.postern(&["mcp", "call", "add", "a=2", "b=3", "--json", "--server", "mine"]);
        assert_eq!(sum.json(), json!({"result": 5}));
    }
}

#[test]
fn tasks_server_is_reached_with_a_token_that_no_file_holds() {
    let owner = Repo::shop();
    let task = owner.postern(&["task", "add", "fix", "Round prices", "--json"]).json();
    let token = task["token"].as_str().unwrap();
    let share = owner.share(&[]);
    let url = share.entrance["mcpUrl"].as_str().unwrap();
    let project = with_variable(&owner, "T", token);
    let bearer = |reference: &str| json!({"Authorization": format!("Bearer {reference}")});
    for (client, file) in hosts_with_urls() {
        install(&project, client, &["--url", url, "--token-env", "T"]).ok();
        let expected = match client {
            "vscode" => json!({"type": "http", "url": url, "headers": bearer("${env:T}")}),
            "claude-code" | "copilot" => {
                json!({"type": "http", "url": url, "headers": bearer("${T:-}")})
            }
            "opencode" => json!({"type": "remote", "url": url, "headers": bearer("{env:T}")}),
            "cursor" => json!({"url": url, "headers": bearer("${env:T}")}),
            "gemini" => json!({"httpUrl": url, "headers": bearer("${T}")}),
            _ => json!({"url": url, "bearer_token_env_var": "T"}),
        };
        assert_eq!(entry(&project, file, "mine"), expected);
        let call = ["mcp", "call", "list_tasks", "--server", "mine", "--client", client];
        assert!(project.postern(&call).ok().stdout.contains("Round prices"));
        owner.postern(&call).fails(if file == CODEX { 2 } else { 1 }, "T is not set");
    }
}

#[test]
fn url_that_cannot_be_tried_is_written_only_on_request() {
    let project = Repo::shop();
    let share = project.share(&[]);
    let url = share.entrance["mcpUrl"].as_str().unwrap().to_owned();
    let flags = ["--url", &url, "--token-env", "T"];
    install(&project, "vscode", &flags).fails(2, "export T");
    let project = with_variable(&project, "T", "wrong");
    install(&project, "vscode", &flags).fails(1, "401");
    share.stop();
    install(&project, "vscode", &flags).fails(1, "--no-check");
    assert!(!project.path.join(VSCODE).exists());
    let output = install(&project, "vscode", &[&flags[..], &["--no-check"]].concat()).ok();
    assert!(output.stdout.contains("It was not tried"), "{output}");
    assert_eq!(entry(&project, VSCODE, "mine")["url"], url);
}

#[test]
fn headers_and_variables_take_each_hosts_form() {
    let headers = ["--no-check", "--url", URL, "-H", "X-Key: ${K}", "-H", "X-Team:a"];
    let variables = ["--no-check", "-e", "K", "-e", "TEAM=a", "--", "server"];
    for (client, file, flags, expected) in [
        (
            "cursor",
            ".cursor/mcp.json",
            &headers,
            json!({"url": URL, "headers": {"X-Key": "${env:K}", "X-Team": "a"}}),
        ),
        (
            "codex",
            CODEX,
            &headers,
            json!({"url": URL, "env_http_headers": {"X-Key": "K"}, "http_headers": {"X-Team": "a"}}),
        ),
        (
            "gemini",
            ".gemini/settings.json",
            &variables,
            json!({"command": "server", "args": [], "env": {"K": "$K", "TEAM": "a"}}),
        ),
        (
            "opencode",
            OPENCODE,
            &variables,
            json!({"type": "local", "command": ["server"], "environment": {"K": "{env:K}", "TEAM": "a"}}),
        ),
        (
            "codex",
            CODEX,
            &variables,
            json!({"command": "server", "args": [], "env_vars": ["K"], "env": {"TEAM": "a"}}),
        ),
    ] {
        let project = project(World::new());
        install(&project, client, flags).ok();
        assert_eq!(entry(&project, file, "mine"), expected);
    }
}

#[test]
fn what_a_host_cannot_do_and_what_is_mistyped_are_refused() {
    let project = project(World::new());
    for (client, flags, words) in [
        ("claude-desktop", &["--url", URL][..], "Connectors"),
        ("claude-desktop", &["-e", "K", "--", "server"], "cannot forward K"),
        ("codex", &["--url", URL, "-H", "X-Key: key ${K}"], "within the X-Key header"),
        ("vscode", &["--url", "localhost:1/mcp"], "not an http://"),
        ("vscode", &["--url", URL, "-H", "X-Team"], "a colon"),
        ("vscode", &["--url", URL, "--token-env", "$T"], "not its value"),
        ("vscode", &["--url", URL, "-e", "A"], "cannot be used with"),
        ("vscode", &["-e", "=a", "--", "server"], "before the `=`"),
        ("vscode", &["--", ""], "the command is empty"),
    ] {
        install(&project, client, flags).fails(2, words);
    }
    project.postern(&["install", "vscode", "--", "server"]).fails(2, "add --name");
    assert!(!project.path.join(VSCODE).exists());
}

#[test]
fn secret_is_neither_written_nor_printed() {
    let project = project(World::new().with("T", "sesame"));
    for flags in [
        &["--url", URL, "-H", "Authorization: Bearer sesame"][..],
        &["--url", URL, "-H", "X-Team: a", "-H", "x-api-key: sesame"],
        &["--url", "http://me:sesame@127.0.0.1:1/mcp"],
        &["--url", "http://sesame@127.0.0.1:1/mcp"],
        &["--url", "http://127.0.0.1:1/mcp?key=sesame"],
        &["--url", URL, "--token-env", "sesame"],
        &["-e", "API_KEY=sesame", "--", "server"],
        &["-e", "DATABASE=postgres://me:sesame@db/shop", "--", "server"],
        &["--", "server", "--token", "sesame"],
        &["--", "server", "--password=sesame"],
        &["--", "docker", "run", "--env=API_KEY=sesame", "image"],
        &["--", "server", "--header=Authorization: Bearer sesame"],
        &["--", "server", "--config", r#"{"a":1,"apiKey":"sesame"}"#],
        &["-e", r#"HEADERS={"Authorization": "Bearer sesame"}"#, "--", "server"],
        &["--", "server", "--header", "Authorization: Bearer sesame"],
    ] {
        let output =
            install(&project, "vscode", &[&["--no-check"], flags].concat()).fails(2, "hint");
        assert!(!output.to_string().contains("sesame"), "{output}");
        assert!(!project.path.join(VSCODE).exists());
    }
    let harmless = ["--no-check", "-e", "MAX_TOKENS=9", "--", "sh", "-c", "server --token=$T"];
    install(&project, "vscode", &harmless).ok();
}

#[test]
fn secret_is_written_on_request_unless_it_is_a_postern_token() {
    let project = Repo::shop();
    let with_key = |key: &str| {
        let variable = format!("API_KEY={key}");
        let words = ["--write-secret", "-e", &variable, "--", POSTERN, "serve", "starter"];
        install(&project, "claude-desktop", &words)
    };
    with_key(&project.token(&["box"])).fails(2, "never written");
    with_key("sesame").ok();
    assert_eq!(entry(&project, DESKTOP, "mine")["env"]["API_KEY"], "sesame");
    assert_eq!(project.path.join(DESKTOP).metadata().unwrap().permissions().mode() & 0o077, 0);
}

#[test]
fn relative_paths_work_from_the_folder_where_the_host_starts() {
    for (client, file) in HOSTS {
        let project = project(World::new());
        project.write("tools/start.sh", "exec postern \"$@\"");
        project.write("tools/serve/unrelated", "");
        std::os::unix::fs::symlink("/bin/sh", project.path.join("sh")).unwrap();
        let inside = Repo { path: project.path.join("tools"), world: project.world.clone() };
        install(&inside, client, &["--", "../sh", "start.sh", "serve", "starter"]).ok();
        let top = top_as_named_by(client, &project);
        assert_eq!(
            command_line(&project, file, "mine"),
            json!([format!("{top}/sh"), format!("{top}/tools/start.sh"), "serve", "starter"])
        );
    }
}

#[test]
fn dollar_that_a_host_may_read_otherwise_than_meant_brings_a_warning() {
    let project = project(World::new());
    let warning =
        |client, word| install(&project, client, &["--dry-run", "--", "a", word]).ok().stderr;
    assert!(warning("gemini", "$PRICE").contains("replaces it"));
    assert!(warning("claude-code", "${PRICE}").contains("replaces it"));
    assert!(warning("vscode", "${PRICE}").contains("as written"));
    assert!(warning("copilot", "$PRICE").contains("replaces it"));
    assert!(warning("opencode", "${env:PRICE}").contains("as {env:NAME}"));
    assert_eq!(warning("opencode", "{env:PRICE}/$PRICE"), "");
    assert_eq!(warning("vscode", "${workspaceFolder}/$PRICE"), "");
}

#[test]
fn installing_again_changes_only_what_is_given() {
    let project = project(World::new());
    let head = format!("[mcp_servers.mine]\nurl = '{URL}' # mine\n");
    let headers = "http_headers = { authorization = 'old', A = 'a' }\n";
    project.write(CODEX, format!("{head}{headers}"));
    install(&project, "codex", &["--no-check", "--url", URL, "--token-env", "T", "-H", "B: b"])
        .ok();
    assert_eq!(
        project.read(CODEX),
        format!("{head}bearer_token_env_var = \"T\"\nhttp_headers = {{ A = 'a', B = \"b\" }}\n")
    );
}

#[test]
fn another_server_takes_a_name_only_on_request_and_gets_none_of_its_credentials() {
    for (client, file) in hosts_with_urls() {
        let fresh = project(World::new());
        let project = project(World::new());
        let command = ["-e", "K", "-e", "A=a", "--", "server", "a"];
        let url = ["--url", URL, "--token-env", "T", "-H", "A: a"];
        install(&project, client, &["--no-check", "--", "first"]).ok();
        for flags in [&command[..], &url, &["--url", "http://127.0.0.1:2/mcp"], &["--", "last"]] {
            let before = project.read(file);
            let flags = [&["--replace", "--no-check"], flags].concat();
            install(&project, client, &flags[1..]).fails(1, "--replace");
            assert_eq!(project.read(file), before);
            install(&project, client, &flags).ok();
            fresh.write(file, "");
            install(&fresh, client, &flags).ok();
            assert_eq!(entry(&project, file, "mine"), entry(&fresh, file, "mine"));
        }
    }
}

#[test]
fn replaced_toml_entry_keeps_its_other_fields_in_any_layout() {
    for text in [
        "[mcp_servers.mine]\ncommand = 'a'\nrequired = true\n\n[mcp_servers.mine.env]\nA = 'a'\nB = 'b'\n[z]\n",
        "[mcp_servers]\nmine.command = 'a'\nmine.env.A = 'a'\nmine.required = true\n",
        "mcp_servers = { mine = { command = 'a', required = true, env = { A = 'a' } } }\n",
    ] {
        let project = project(World::new());
        project.write(CODEX, text);
        install(&project, "codex", &["--replace", "--no-check", "--url", URL]).ok();
        assert_eq!(entry(&project, CODEX, "mine"), json!({"url": URL, "required": true}));
    }
}

#[test]
fn replaced_entry_loses_all_that_it_said_of_oauth() {
    let project = project(World::new());
    let mine =
        json!({"url": "http://127.0.0.1:9/old", "oauth": {}, "oauthClientId": "old", "timeout": 5});
    project.write(".mcp.json", json!({"mcpServers": {"mine": mine}}).to_string());
    install(&project, "claude-code", &["--replace", "--no-check", "--url", URL]).ok();
    assert_eq!(
        entry(&project, ".mcp.json", "mine"),
        json!({"type": "http", "url": URL, "timeout": 5})
    );
}

#[test]
fn diff_hides_the_secrets_that_the_file_already_holds() {
    let project = project(World::new());
    let mine = json!({"command": "a", "args": ["--token", "sesame1"], "env": {"API_KEY": "sesame\"2", "DB": "pg://me:sesame3@db"}});
    project.write(".mcp.json", json!({"mcpServers": {"mine": mine}}).to_string());
    let output = install(&project, "claude-code", &["--replace", "--dry-run", "--", "b"]).ok();
    assert!(
        output.stdout.contains(r#""API_KEY":"[hidden]""#) && !output.stdout.contains("sesame"),
        "{output}"
    );
}

#[test]
fn diff_shows_a_forwarded_token_as_it_is_written_but_hides_its_default() {
    let project = project(World::new());
    let flags = ["--dry-run", "--url", URL, "--token-env", "MY_TOKEN"];
    for (client, header) in
        [("claude-code", "Bearer ${MY_TOKEN:-}"), ("opencode", "Bearer {env:MY_TOKEN}")]
    {
        let output = install(&project, client, &flags).ok();
        assert!(output.stdout.contains(header), "{output}");
    }
    let other = json!({"command": "a", "args": ["Bearer ${MY_TOKEN:-sesame}"]});
    project.write(".mcp.json", json!({"mcpServers": {"other": other}}).to_string());
    let output = install(&project, "claude-code", &flags).ok();
    assert!(output.stdout.contains("Bearer ${MY_TOKEN:-[hidden]}"), "{output}");
}

#[test]
fn token_whose_quotes_were_forgotten_is_not_echoed() {
    let project = Repo::shop();
    let token = project.token(&["box"]);
    let output = install(&project, "vscode", &["--url", URL, "-H", "Authorization:", &token])
        .fails(2, "error");
    assert!(!output.stderr.contains(&token), "{output}");
}

#[test]
fn flag_of_install_after_the_command_starts_and_writes_nothing_unless_it_is_the_servers() {
    let project = project(World::new());
    install(&project, "vscode", &["--", "touch", "started", "--dry-run"])
        .fails(2, "put it before the `--`");
    assert!(!project.path.join("started").exists() && !project.path.join(VSCODE).exists());
    install(&project, "vscode", &["--verbatim", "--no-check", "--", "./a", "--dry-run"]).ok();
    assert_eq!(
        entry(&project, VSCODE, "mine"),
        json!({"type": "stdio", "command": "./a", "args": ["--dry-run"]})
    );
}

#[test]
fn paths_are_rewritten_within_flags_and_variables_but_not_for_a_container() {
    let project = project(World::new());
    project.write("server.py", "");
    let here = |name: &str| format!("{}/{name}", project.path.display());
    install(
        &project,
        "codex",
        &["--no-check", "-e", "DB=./new.db", "--", "a", "--in=server.py", "./new.db"],
    )
    .ok();
    let args = [format!("--in={}", here("server.py")), here("new.db")];
    assert_eq!(
        entry(&project, CODEX, "mine"),
        json!({"command": "a", "args": args, "env": {"DB": here("new.db")}})
    );
    let args = ["run", "-e", "TEAM", "-v", "./:/data", "image", "server.py"];
    let output = install(
        &project,
        "codex",
        &[&["--no-check", "--replace", "--", "docker"], &args[..]].concat(),
    )
    .ok();
    assert_eq!(entry(&project, CODEX, "mine")["args"], json!(args));
    assert!(
        output.stderr.contains("word 6 of the command is a relative path")
            && output.stderr.contains("add -e TEAM"),
        "{output}"
    );
}

#[test]
fn entry_that_was_written_by_hand_is_the_same_server() {
    let project = project(World::new());
    project.write("server.py", "");
    let mine = json!({"command": "python", "args": ["server.py"], "env": {"A": "a"}});
    project.write(".mcp.json", json!({"mcpServers": {"mine": mine}}).to_string());
    install(&project, "claude-code", &["--no-check", "-e", "B=b", "--", "python", "server.py"])
        .ok();
    assert_eq!(entry(&project, ".mcp.json", "mine")["env"], json!({"A": "a", "B": "b"}));
}

#[test]
fn entry_that_is_turned_off_or_beside_a_malformed_one_is_not_said_to_work() {
    for (text, words) in [
        ("[mcp_servers.mine]\ncommand = 'a'\nenabled = false\n", "remove `enabled`"),
        ("[mcp_servers.other]\ncommand = 'a'\nargs = 'b'\n", "wrong or missing value at `args`"),
        ("[mcp_servers.other]\ncommand = 'a'\nenv.PORT = 1\n", "value at `env.PORT`"),
    ] {
        let project = project(World::new());
        project.write(CODEX, text);
        let output =
            install(&project, "codex", &["--replace", "--", "postern", "serve", "starter"]).ok();
        assert!(output.stderr.contains(words) && !output.stdout.contains("It works"), "{output}");
    }
}
