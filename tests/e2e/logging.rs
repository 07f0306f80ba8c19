//! The log: what `-v` and `POSTERN_LOG` add to stderr, and what never gets there.

use serde_json::json;

use crate::support::{POSTERN, Page, Repo, base64};

const PLANTED: &str = "planted-secret";

fn shop_logging(setting: &str) -> Repo {
    let mut owner = Repo::shop();
    owner.world = owner.world.with("POSTERN_LOG", setting);
    owner
}

#[track_caller]
fn assert_has_line(log: &str, parts: &[&str]) {
    let has_all = |line: &str| parts.iter().all(|part| line.contains(part));
    assert!(log.lines().any(has_all), "no line has {parts:?}:\n{log}");
}

#[track_caller]
fn assert_lacks(log: &str, secrets: &[&str]) {
    for secret in secrets {
        assert!(!log.contains(secret), "the log has {secret}:\n{log}");
    }
}

/// Fails if a line of the log comes from a crate that isn't Postern's.
#[track_caller]
fn assert_only_own_crates(log: &str) {
    for line in log.lines().filter(|line| line.starts_with("20")) {
        assert!(line.contains(" postern_") || line.contains(" postern::"), "{line}");
    }
}

#[test]
fn verbose_logs_each_git_process_and_leaves_stdout_alone() {
    let owner = Repo::shop();
    let quiet = owner.postern(&["task", "add", "first", "Work", "--json"]).ok();
    assert_lacks(&quiet.stderr, &["ran git"]);

    let verbose = owner.postern(&["task", "add", "second", "Work", "--json", "-vv"]).ok();
    assert_has_line(&verbose.stderr, &["DEBUG", "ran git update-ref", "status=0", "took="]);
    let log = verbose.stderr.clone();
    assert_lacks(&log, &[verbose.json()["token"].as_str().unwrap()]);
}

#[test]
fn variable_sets_the_level_of_one_crate() {
    let log = |setting| shop_logging(setting).postern(&["task", "add", "fix", "Work"]).ok().stderr;
    assert_has_line(&log("warn,postern_git=debug"), &["ran git"]);
    assert_lacks(&log("debug,postern_git=off"), &["ran git"]);
}

#[test]
fn bad_variable_is_named_with_what_would_do() {
    insta::assert_snapshot!(shop_logging("loud").postern(&["status"]), @r"
    --- stderr
    error: POSTERN_LOG has `loud`, which is not a level
    hint: give off, error, warn, info or debug, and any crate's own level after it, as in warn,postern_git=debug
    --- exit 2
    ");
    shop_logging("postern_git=").postern(&["status"]).fails(2, "not a level");
    shop_logging("rmcp=trace").postern(&["status"]).fails(2, "none of Postern's own crates");
}

#[test]
fn flag_after_the_dashes_belongs_to_the_other_program() {
    let owner = Repo::shop();
    let server = format!(r#"echo "$0" >argument; exec "{POSTERN}" serve starter"#);
    owner.postern(&["mcp", "list", "--", "sh", "-c", &server, "-vv"]).ok();
    assert_eq!(owner.read("argument"), "-vv\n");
}

#[test]
fn share_logs_no_request_unless_it_is_asked_to() {
    let share = Repo::shop().share(&[]);
    share.agent();
    assert_lacks(&share.stop(), &["INFO", "DEBUG", "WARN"]);
}

#[test]
fn share_logs_each_request_and_none_of_its_secrets() {
    let owner = shop_logging("trace");
    let token = owner.token(&["ada"]);
    let share = owner.share(&[]);
    let agent = share.clone_with(&token, &[]);
    agent.commit("Work", &[("a", PLANTED)]);
    agent.git(&["push", "-q"]);
    share.call(&token, "search_code", json!({"query": PLANTED})).unwrap();
    share.call(&token, "read_file", json!({"path": PLANTED})).unwrap_err();
    share.http(&format!("GET /{PLANTED}/{token}?key={PLANTED}"), &[("Cookie", PLANTED)], b"");
    let wrong_token = format!("Bearer {PLANTED}");
    share.http("GET /mcp", &[("Authorization", &wrong_token)], b"");
    let other_token = share.token.clone();

    let log = share.stop();
    let push =
        "repository{name=shop}:request{method=POST route=/shop.git/git-receive-pack agent=ada}";
    assert_has_line(&log, &[push, "answered status=200"]);
    assert_has_line(&log, &[push, "ran git index-pack"]);
    assert_has_line(&log, &["route=/mcp agent=ada}:tool{name=search_code}", "succeeded"]);
    assert_has_line(&log, &["tool{name=read_file}", "not_found"]);
    assert_has_line(&log, &["route=none", "status=404"]);
    assert_has_line(&log, &["turned a request away", "no live token"]);
    let basic = base64(format!("agent:{token}"));
    assert_lacks(&log, &[PLANTED, &token[5..], &other_token[5..], &basic, "service="]);
    assert_only_own_crates(&log);
}

#[test]
fn relay_on_stdio_logs_its_calls_on_stderr_alone() {
    let owner = shop_logging("trace");
    let call = json!({"name": "search_code", "arguments": {"query": PLANTED}});
    let request = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call});
    let arguments = ["serve", "relay", "--branch", "agent/work"];
    let output = owner.run(POSTERN, &arguments, format!("{request}\n").as_bytes()).ok();
    assert_has_line(&output.stderr, &["repository{name=shop}:tool{name=search_code}", "succeeded"]);
    assert_lacks(&output.stderr, &[PLANTED]);
    assert_only_own_crates(&output.stderr);
    assert_eq!(output.json()["id"], 1);
}

#[test]
fn page_logs_each_request_but_not_its_key_or_its_path() {
    let owner = shop_logging("trace");
    owner.postern(&["task", "add", "fix", "Work"]).ok();
    let page = Page::start(&owner, &["--no-open"]);
    page.get("task?branch=agent/fix");
    page.post("comment", &format!("text={PLANTED}"));
    page.post("merge", &format!("method={PLANTED}"));
    let key = page.key.clone();
    let path = page.root.clone();

    let log = page.stop(&owner);
    assert_has_line(&log, &["page{method=GET route=none}", "status=303"]);
    assert_has_line(&log, &["page{method=GET route=task}", "status=200"]);
    assert_has_line(&log, &["page{method=POST route=comment}", "status=200"]);
    assert_lacks(&log, &[PLANTED, &key, &path[1..], "branch="]);
    assert_only_own_crates(&log);
}

#[test]
fn page_warns_of_a_failure_by_default_and_escapes_what_it_quotes() {
    let owner = Repo::shop();
    let page = Page::start(&owner, &["--no-open"]);
    page.get("inbox");
    owner.configure(&format!(r#""clear\u001b[2J" = "{PLANTED}""#));
    page.post_to("accept?number=1");

    let log = page.stop(&owner);
    assert_has_line(&log, &["WARN", "route=accept}:repository{name=shop}", "a request failed"]);
    assert_has_line(&log, &["clear", "[2J"]);
    assert_lacks(&log, &["\x1b", "INFO", PLANTED]);
}

#[test]
fn keys_in_the_environment_stay_out_of_the_log() {
    let mut owner = shop_logging("trace");
    // Nothing can listen on port 0.
    owner.world =
        owner.world.with("GITHUB_API_URL", "http://127.0.0.1:0").with("GITHUB_TOKEN", PLANTED);
    let call = json!({"name": "get_issue", "arguments": {"repo": "a/b", "number": 1}});
    let request = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call});
    let output = owner.run(POSTERN, &["serve", "tracker"], format!("{request}\n").as_bytes()).ok();
    assert_has_line(&output.stderr, &["tool{name=get_issue}", "failed"]);
    assert_lacks(&output.stderr, &[PLANTED]);
    assert_only_own_crates(&output.stderr);
}
