//! The `claude-code` back end, against a fake program. PATH is the fake's folder alone, so a real one can't be run.

use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};

use super::shop;
use crate::support::{Output, World};
use crate::tracker::fake::{Fake, TOKEN};

const TOOLS: [&str; 3] =
    ["mcp__tracker__get_activity", "mcp__tracker__get_issue", "mcp__tracker__search_issues"];

struct Claude {
    folder: PathBuf,
    world: World,
    _github: Fake,
}

impl Claude {
    /// Each reply is the events that follow one message.
    fn new(replies: &[&[Value]]) -> Self {
        let github = shop();
        let world = github.world();
        let folder = world.folder();
        let fake = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/e2e/ask/claude.sh");
        std::os::unix::fs::symlink(fake, folder.join("claude")).unwrap();
        for (at, events) in replies.iter().enumerate() {
            let lines: String = events.iter().map(|event| format!("{event}\n")).collect();
            fs::write(folder.join(format!("reply{}", at + 1)), lines).unwrap();
        }
        Self { world: world.with("PATH", &folder), folder, _github: github }
    }

    /// Gives the user's install these settings, in a folder that CLAUDE_CONFIG_DIR names.
    fn with_settings(mut self, settings: &str) -> Self {
        let folder = self.world.folder();
        fs::write(folder.join("settings.json"), settings).unwrap();
        self.world = self.world.with("CLAUDE_CONFIG_DIR", folder);
        self
    }

    fn ask(&self) -> Output {
        self.world.postern(&["ask", "acme/shop @/etc/hosts", "--backend", "claude-code"])
    }

    fn saw(&self, what: &str) -> String {
        fs::read_to_string(self.folder.join(what)).unwrap()
    }
}

fn init(tools: &[&str]) -> Value {
    json!({"type": "system", "subtype": "init", "tools": tools})
}

fn call(number: u64) -> Value {
    let call = json!({"type": "tool_use", "id": format!("t{number}"), "name": TOOLS[1], "input": {"number": number}});
    json!({"type": "assistant", "message": {"id": "m", "content": [call]}})
}

fn returned(number: u64, state: &str) -> Value {
    let item = json!({"repo": "acme/shop", "number": number, "state": state, "url": format!("https://x.test/{number}")});
    let content = json!([{"type": "text", "text": item.to_string()}]);
    let result =
        json!({"type": "tool_result", "tool_use_id": format!("t{number}"), "content": content});
    json!({"type": "user", "message": {"content": [result]}})
}

fn result(text: &str) -> Value {
    let usage = json!({"input_tokens": 900, "output_tokens": 80});
    json!({"type": "result", "subtype": "success", "result": text, "num_turns": 2, "total_cost_usd": 0.25, "usage": usage})
}

fn with(mut event: Value, field: &str, value: impl Into<Value>) -> Value {
    event[field] = value.into();
    event
}

#[test]
fn a_run_is_isolated_and_its_parallel_calls_are_the_evidence() {
    let done = result("#1 (merged), #3 (open)");
    let claude = Claude::new(&[&[
        init(&TOOLS),
        call(1),
        call(3),
        returned(3, "open"),
        returned(1, "merged"),
        done,
    ]]);
    insta::assert_snapshot!(claude.ask(), @r#"
    --- stdout
    [#1](https://x.test/1) (merged), [#3](https://x.test/3) (open)
    --- stderr
    Using the default model through Claude Code
    Reading acme/shop
    > get_issue {"number":1}
    > get_issue {"number":3}
    2 turns, 900 tokens in, 80 out, about $0.2500
    Checked against the tracker: item numbers, links, and plainly worded states, authors and figures. Not checked: dates, descriptions, omissions and judgement.
    --- exit 0
    "#);
    let args = claude.saw("args");
    let allowed = format!("--allowedTools={}", TOOLS.join(","));
    for flag in [
        "--tools=",
        "--setting-sources=",
        "--strict-mcp-config",
        "--permission-mode=dontAsk",
        "--no-session-persistence",
        "--max-turns=16",
        &allowed,
    ] {
        assert!(args.lines().any(|arg| arg == flag), "{flag}");
    }
    assert!(!args.contains(TOKEN));
    assert_eq!(claude.saw("place"), "memory off: 1, files: ./*\n");
    assert!(claude.saw("input").contains(r#""client_composed":true"#));
}

#[test]
fn the_server_that_it_is_given_reads_no_other_repository() {
    let claude = Claude::new(&[&[init(&TOOLS), result("Hello.")]]);
    claude.ask().ok();
    let args = claude.saw("args");
    let config = args.lines().skip_while(|arg| *arg != "--mcp-config").nth(1).unwrap();
    let server = serde_json::from_str::<Value>(config).unwrap()["mcpServers"]["tracker"].take();
    let args = Vec::from_iter(server["args"].as_array().unwrap().iter().filter_map(Value::as_str));
    let mut command = claude.world.command(server["command"].as_str().unwrap(), &args);
    let mut mcp = crate::support::Mcp::connect(&mut command, "2025-11-25");
    assert_eq!(mcp.call("get_issue", json!({"number": 3}))["state"], "open");
    let refused = mcp.try_call("get_issue", json!({"repo": "acme/secrets", "number": 1}));
    assert_eq!(refused.unwrap_err()["code"], "refused");
}

#[test]
fn a_false_claim_gets_one_chance_in_the_same_session() {
    let first = [init(&TOOLS), call(2), returned(2, "closed"), result("#2 (merged)")];
    let claude = Claude::new(&[&first, &[init(&TOOLS), result("#2 (closed)")]]);
    assert_eq!(claude.ask().ok().stdout, "[#2](https://x.test/2) (closed)\n");
    assert!(claude.saw("input").contains("#2 is called merged, but it is closed"));
    Claude::new(&[&first, &[result("#999")]]).ask().fails(1, "support:\n  #999 is not among");
}

#[test]
fn every_kind_of_failure_is_named_and_prints_no_answer() {
    let ours = || init(&TOOLS);
    for (events, words) in [
        (
            vec![init(&[TOOLS[0], TOOLS[1], TOOLS[2], "Bash"]), result("Hi.")],
            "exactly Postern's tools",
        ),
        (vec![init(&[]), result("Hi.")], "exactly Postern's tools"),
        (vec![result("Hi.")], "did not list them"),
        (vec![ours(), with(result("API Error: 529"), "is_error", true)], "failed: API Error: 529"),
        (vec![ours(), with(result("In July"), "stop_reason", "max_tokens")], "was cut off"),
        (vec![ours(), with(result(""), "subtype", "error_max_turns")], "limit of 16 turns"),
        (vec![ours(), call(1), call(1), call(1), call(1), result("Hi.")], "keeps repeating"),
    ] {
        assert_eq!(Claude::new(&[&events]).ask().fails(1, words).stdout, "");
    }
    Claude::new(&[]).ask().fails(1, "Not signed in");
}

#[test]
fn it_runs_only_when_named_and_installed() {
    let claude = Claude::new(&[]);
    claude.world.postern(&["ask", "acme/shop"]).fails(2, "no model is set up");
    assert!(!claude.folder.join("args").exists());
    fs::remove_file(claude.folder.join("claude")).unwrap();
    claude.ask().fails(2, "cannot run `claude`");
}

#[test]
fn a_summary_is_written_with_no_tools() {
    let claude = Claude::new(&[&[init(&[]), result("We shipped #1 (merged).")]]);
    let args =
        ["report", "acme/shop", "--period=2026-07", "--json", "--summary", "--backend=claude-code"];
    assert_eq!(claude.world.postern(&args).json()["summary"], "We shipped #1 (merged).");
    assert!(claude.saw("args").contains(r#"{"mcpServers":{}}"#));
}

#[test]
fn the_users_provider_is_passed_on_with_no_secret_among_the_arguments() {
    let settings = json!({
        "env": {"CLAUDE_CODE_USE_BEDROCK": 1, "AWS_BEARER_TOKEN_BEDROCK": "made-up-secret"},
        "apiKeyHelper": "echo made-up-secret",
        "awsAuthRefresh": "aws sso login",
        "model": "eu.made-up",
        "hooks": {"Stop": []},
        "permissions": {"allow": ["Bash"]},
    });
    let claude = Claude::new(&[&[init(&TOOLS), result("Hello.")]])
        .with_settings(&format!("\u{feff}{settings}"));
    claude.ask().ok();
    let environment = claude.saw("environment").replace(['"', '\''], "");
    assert!(environment.contains("CLAUDE_CODE_USE_BEDROCK=1\n"), "{environment}");
    assert!(environment.contains("AWS_BEARER_TOKEN_BEDROCK=made-up-secret\n"), "{environment}");
    let mut passed: Value = serde_json::from_str(&claude.saw("settings")).unwrap();
    passed.sort_all_objects();
    assert_eq!(
        passed,
        json!({"apiKeyHelper": "echo made-up-secret", "awsAuthRefresh": "aws sso login", "model": "eu.made-up"})
    );
    let args = claude.saw("args");
    assert!(!args.contains("made-up-secret"));
    let file = args.lines().skip_while(|arg| *arg != "--settings").nth(1).unwrap();
    assert!(!fs::exists(file).unwrap());
}

#[test]
fn the_settings_are_in_the_home_folder_by_default() {
    let mut claude = Claude::new(&[&[init(&TOOLS), result("Hello.")]]);
    let home = claude.world.folder();
    fs::create_dir(home.join(".claude")).unwrap();
    fs::write(home.join(".claude/settings.json"), r#"{"env": {"CLAUDE_CODE_USE_VERTEX": "1"}}"#)
        .unwrap();
    claude.world = claude.world.with("HOME", home);
    claude.ask().ok();
    assert!(claude.saw("environment").contains("CLAUDE_CODE_USE_VERTEX="));
}

#[test]
fn settings_that_cannot_be_read_stop_the_run_before_it_starts() {
    for settings in [
        r#"{"env": {"KEY": "made-up-secret""#,
        r#"{"env": "made-up-secret"}"#,
        r#"{"env": {"A": []}}"#,
        "[]",
    ] {
        let claude = Claude::new(&[]).with_settings(settings);
        let output = claude.ask().fails(2, "which provider Claude Code uses");
        assert!(!output.stderr.contains("made-up-secret"), "{output}");
        assert!(!claude.folder.join("args").exists());
    }
}

#[test]
fn a_provider_that_only_the_project_chooses_stops_the_run() {
    let claude = Claude::new(&[&[init(&TOOLS), result("Hello.")]]);
    let root = claude.world.folder();
    let project = root.join("part");
    for folder in [root.join(".git"), project.join(".claude")] {
        fs::create_dir_all(folder).unwrap();
    }
    let settings = r#"{"env": {"CLAUDE_CODE_USE_BEDROCK": "true", "CLAUDE_CODE_USE_VERTEX": "0"}}"#;
    fs::write(project.join(".claude/settings.local.json"), settings).unwrap();
    let ask = |world: &World| {
        let args = ["ask", "acme/shop", "--backend", "claude-code"];
        world.run(world.command(env!("CARGO_BIN_EXE_postern"), &args).current_dir(&project), b"")
    };
    ask(&claude.world).fails(2, "it sets CLAUDE_CODE_USE_BEDROCK");
    assert!(!claude.folder.join("args").exists());
    ask(&claude.world.clone().with("CLAUDE_CODE_USE_BEDROCK", "1")).ok();
}
