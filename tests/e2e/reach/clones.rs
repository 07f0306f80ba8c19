//! The clone that `connect` makes or takes up, and what its token opens.

use std::fs;
use std::net::TcpListener;

use serde_json::json;

use super::{FIX, Sandbox};
use crate::support::{Repo, needs};

#[test]
fn clone_is_on_the_task_with_an_identity_and_can_push() {
    needs!(Python);
    let sandbox = Sandbox::new();
    let (server, agent) = sandbox.connect();
    assert_eq!(agent.path, sandbox.home.join("shop-fix"));
    assert_eq!(agent.git(&["branch", "--show-current"]), FIX);
    let commit = agent.commit("Work", &[("a.txt", "a\n")]);
    agent.git(&["push", "-o", "ready"]);
    assert_eq!(sandbox.owner.id(FIX), commit);
    assert_eq!(
        sandbox.owner.git(&["log", "-1", "--format=%an %ae", FIX]),
        "fix fix@postern.invalid"
    );
    assert_eq!(sandbox.owner.log()[0]["agent"], "fix");
    assert_eq!(server.call(server.field("token"), "get_task")["state"], "ready");
    assert!(server.get("/shop.git/task", server.field("token")).body.contains("Round prices"));
    assert_eq!(sandbox.owner.postern(&["status", "--json"]).json()["shares"][0]["connected"], FIX);
}

#[test]
fn sandbox_keeps_its_own_identity_and_its_proxy_and_helpers_get_nothing() {
    needs!(Python);
    let sandbox = Sandbox::new();
    let settings = "[user]\nname = Robin\nemail = robin@example.invalid\n[credential]\nhelper = store\n\
                    [http]\nproxy = http://127.0.0.1:9\n[clone]\ndefaultRemoteName = other\n";
    fs::write(sandbox.home.join(".gitconfig"), settings).unwrap();
    let (_server, agent) = sandbox.connect();
    agent.commit("Work", &[("a.txt", "a\n")]);
    agent.git(&["push", "origin"]);
    assert_eq!(
        sandbox.owner.git(&["log", "-1", "--format=%an %ae", FIX]),
        "Robin robin@example.invalid"
    );
    assert!(!sandbox.home.join(".git-credentials").exists());
}

#[test]
fn token_is_on_no_command_line_and_in_no_file_but_posterns_own() {
    needs!(Python);
    let sandbox = Sandbox::of(Repo::shop().with_git("echo \"$@\" >>$TOP/commands"));
    let (server, agent) = sandbox.connect();
    agent.git(&["fetch"]);
    let commands = fs::read_to_string(sandbox.owner.world.path().join("commands")).unwrap();
    assert!(commands.contains(" clone "), "{commands}");
    for text in [&commands, &agent.read(".git/config"), server.field("prompt")] {
        assert!(!text.contains("pstn_"), "{text}");
    }
    assert_eq!(agent.git(&["status", "--porcelain", "--ignored"]), "");
    assert!(agent.read(".git/postern/mcp.json").contains(server.field("token")));
}

#[test]
fn only_the_tasks_token_opens_the_tunnel_and_the_sandboxs_opens_nothing_else() {
    needs!(Python);
    let sandbox = Sandbox::new();
    let (share, (server, agent)) = (sandbox.owner.share(&[]), sandbox.connect());
    let status = |token| server.get("/shop.git/task", token).status;
    assert_eq!(
        [status(&sandbox.token), status(&share.token), status("pstn_none")],
        [200, 401, 401]
    );
    let bearer = format!("Bearer {}", server.field("token"));
    assert_eq!(share.http("GET /shop.git/task", &[("Authorization", &bearer)], b"").0, 401);
    agent.commit("Work", &[("a.txt", "a\n")]);
    agent
        .try_git(&["push", "origin", "HEAD:agent/work"])
        .fails(1, "not a branch that you may write");
}

#[test]
fn repositorys_settings_and_policy_hold() {
    needs!(Python);
    let sandbox = Sandbox::new();
    sandbox.owner.configure("[share]\nread = ['main']\n[policy]\nhold_paths = ['a.txt']\n");
    let (_server, agent) = sandbox.connect();
    assert_eq!(agent.id("origin/main"), sandbox.owner.id("main"));
    agent.commit("Work", &[("a.txt", "a\n")]);
    agent.try_git(&["push"]).fails(1, "is held");
}

#[test]
fn connect_is_under_review_while_the_share_is_unless_it_has_said_otherwise() {
    needs!(Python);
    let sandbox = Sandbox::new();
    let held = "Every submission is held";
    assert!(!sandbox.connect().0.stop().contains(held));
    sandbox.owner.share(&["--review"]).stop();
    assert!(sandbox.connect().0.stop().contains(held));
    sandbox.connect_with("fix", &["--no-review"], "").stop();
    let (server, _) = sandbox.connect();
    assert!(!server.said().contains(held));
    assert!(
        sandbox
            .owner
            .share(&["--save", "--review"])
            .stop()
            .contains("connection of agent/fix is running without")
    );
}

#[test]
fn connecting_again_keeps_the_work_and_the_token_and_mends_the_address() {
    needs!(Python);
    let sandbox = Sandbox::new();
    let (first, agent) = sandbox.connect();
    let commit = agent.commit("Work", &[("a.txt", "a\n")]);
    let token = first.printed["token"].clone();
    agent.git(&["switch", "-qc", "experiment"]);
    agent.git(&["remote", "rename", "origin", "owner"]);
    agent.write("a.txt", "unsaved\n");
    sandbox.try_connect("fix", &[], "").fails(1, "is connected already");
    let address = first.address().to_owned();
    first.stop();
    let _taken = TcpListener::bind(address);
    sandbox.owner.git(&["tag", "v1"]);
    let second = sandbox.connect_with("fix", &["--tags"], "");
    assert_eq!(agent.git(&["tag"]), "v1");
    assert_eq!(second.printed["token"], token);
    assert_eq!(agent.git(&["remote", "get-url", "owner"]), second.field("gitUrl"));
    assert_eq!(agent.git(&["status", "--short", "--branch"]), "## experiment\n M a.txt");
    agent.git(&["push", "owner", FIX]);
    assert_eq!(sandbox.owner.id(FIX), commit);
}

#[test]
fn name_that_is_used_again_gets_a_fresh_branch_and_a_fresh_secret() {
    needs!(Python);
    let sandbox = Sandbox::new();
    let (mut first, agent) = sandbox.connect();
    let commit = agent.commit("Work", &[("a.txt", "a\n")]);
    agent.git(&["push"]);
    sandbox.owner.postern(&["merge", "fix", "--squash"]).ok();
    sandbox.owner.postern(&["prune"]).ok();
    assert_eq!(first.exit_code(), Some(0));
    sandbox.try_connect("fix", &[], "").fails(1, "was merged");
    sandbox.owner.postern(&["task", "add", "fix", "Another"]).ok();
    let (second, _) = sandbox.connect();
    assert_eq!(second.get("/shop.git/task", first.field("token")).status, 401);
    assert_eq!(agent.git(&["status", "--short", "--branch"]), "## agent/fix...origin/agent/fix");
    assert_eq!(
        [agent.id("HEAD"), agent.id("agent/fix-earlier-1")],
        [sandbox.owner.id("main"), commit]
    );
}

#[test]
fn copy_of_the_repository_cannot_take_the_clone_over() {
    needs!(Python);
    let sandbox = Sandbox::new();
    sandbox.connect().0.stop();
    sandbox.owner.git(&["clone", "-q", ".", "../copy/shop"]);
    let copy =
        Repo::at(&sandbox.owner.world, sandbox.owner.world.path().join("copy/shop"), "Owner");
    Sandbox { home: sandbox.home, ..Sandbox::of(copy) }
        .try_connect("fix", &[], "")
        .fails(1, "is of another repository");
}

#[test]
fn link_file_of_a_newer_version_is_refused_and_left_unchanged() {
    needs!(Python);
    const LINK: &str = ".git/postern/link.json";
    let sandbox = Sandbox::new();
    let (server, agent) = sandbox.connect();
    server.stop();
    let same_shape = agent.read(LINK).replace(r#""version": 1"#, r#""version": 2"#);
    for newer in [&same_shape, r#"{"version": 2}"#] {
        agent.write(LINK, newer);
        sandbox.try_connect("fix", &[], "").fails(1, "was last connected by a newer Postern");
        assert_eq!(agent.read(LINK), newer);
    }
}

#[test]
fn clone_made_by_hand_is_taken_up_and_loses_the_token_in_its_url() {
    needs!(Python);
    let sandbox = Sandbox::new();
    let share = sandbox.owner.share(&[]);
    let agent = share.clone_with(&sandbox.token, &[]);
    share.stop();
    let server = sandbox.connect_with("fix", &["--dir", agent.path.to_str().unwrap()], "");
    assert_eq!(agent.git(&["remote", "get-url", "origin"]), server.field("gitUrl"));
    agent.git(&["fetch"]);
}

#[test]
fn clone_moves_to_another_task_only_when_nobody_is_using_it() {
    needs!(Python);
    let sandbox = Sandbox::new();
    let folder = ["--dir", "~/shop-fix"];
    sandbox.owner.commit("Later", &[("local.txt", "tracked\n")]);
    sandbox.owner.postern(&["task", "add", "next", "Next"]).ok();
    let (server, agent) = sandbox.connect();
    let refused = |words| sandbox.try_connect("next", &folder, "").fails(1, words);
    refused("is connected already");
    agent.write("draft.txt", "unsaved\n");
    server.stop();
    refused("is for another task");
    agent.git(&["switch", "-q", "--detach"]);
    let commit = agent.commit("Work", &[("draft.txt", "saved\n")]);
    refused("is for another task");
    agent.git(&["switch", "-qC", FIX]);
    agent.write(".git/info/exclude", "local.txt\n");
    agent.write("local.txt", "ignored\n");
    refused("would be overwritten");
    fs::remove_file(agent.path.join("local.txt")).unwrap();
    let _server = sandbox.connect_with("next", &folder, "");
    assert_eq!(agent.git(&["status", "--short", "--branch"]), "## agent/next...origin/agent/next");
    assert_eq!(agent.id(FIX), commit);
}

#[test]
fn folder_that_holds_something_else_is_left_as_it_is() {
    needs!(Python);
    let sandbox = Sandbox::new();
    let other = Repo::init(&sandbox.owner.world, "other", &[]);
    other.commit("Other", &[("other.txt", "o\n")]);
    let refused = |words| {
        let before = other.read(".git/config");
        sandbox.try_connect("fix", &["--dir", other.path.to_str().unwrap()], "").fails(1, words);
        assert_eq!(other.read(".git/config"), before);
    };
    refused("neither empty nor a clone");
    other.git(&["remote", "add", "origin", "https://example.invalid/shop.git"]);
    refused("neither empty nor a clone");
    other.git(&["remote", "set-url", "origin", "http://127.0.0.1:7878/shop.git"]);
    refused("is of another repository");
    fs::remove_file(other.path.join(".git/index")).unwrap();
    refused("was cut short");
    sandbox.try_connect("fix", &["--dir", "pid/below"], "").fails(1, "Not a directory");
}

#[test]
fn branch_with_no_token_of_its_own_gets_one() {
    needs!(Python);
    let sandbox = Sandbox::new();
    let share = sandbox.owner.share(&[]);
    let first = share.agent();
    first.commit("Begin", &[("b.txt", "b\n")]);
    first.git(&["push", "origin", "HEAD:agent/night/shift"]);
    share.stop();
    sandbox.owner.token(&["night-shift", "--read-only"]);
    let mut server = sandbox.connect_with("night/shift", &["--dir", "a b/é"], "");
    let agent = sandbox.clone_of(&server);
    agent.commit("Work", &[("a.txt", "a\n")]);
    agent.git(&["push"]);
    assert_eq!(sandbox.owner.log()[0]["agent"], "night-shift-2");
    sandbox.owner.postern(&["merge", "night/shift"]).ok();
    sandbox.owner.postern(&["prune"]).ok();
    assert_eq!(server.exit_code(), Some(0));
}

#[test]
fn lfs_goes_both_ways_past_a_proxy_and_a_committed_address_with_no_helper() {
    needs!(Python, GitLfs);
    let owner = Repo::shop();
    owner.git(&["lfs", "install", "--skip-repo"]);
    let settings = [
        (".gitattributes", "*.bin filter=lfs -text\n"),
        (".lfsconfig", "[lfs]\nurl = http://127.0.0.1:9/lfs\n"),
    ];
    owner.commit("Add the model", &[settings[0], settings[1], ("model.bin", "weights")]);
    let sandbox = Sandbox::of(owner);
    let server = sandbox.connect_with(
        "fix",
        &[],
        "git lfs install --skip-repo; git config --global http.proxy http://127.0.0.1:9",
    );
    let agent = sandbox.clone_of(&server);
    assert_eq!(agent.read("model.bin"), "weights");
    agent.commit("Train", &[("model.bin", "better")]);
    // As Gemini CLI runs every command.
    agent.git(&["-c", "credential.helper=", "push"]);
    sandbox.owner.postern(&["merge", "fix"]).ok();
    assert_eq!(sandbox.owner.read("model.bin"), "better");
}

#[test]
fn only_the_tools_that_a_clone_needs_are_listed() {
    needs!(Python);
    let sandbox = Sandbox::new();
    let names = |flags| {
        let server = sandbox.connect_with("fix", flags, "");
        let listed = server.ask(server.field("token"), json!({"method": "tools/list"}));
        server.stop();
        Vec::from_iter(listed["tools"].as_array().unwrap().iter().map(|tool| tool["name"].clone()))
    };
    assert_eq!(names(&[]), ["get_task", "update_task"]);
    assert!(names(&["--all-tools"]).contains(&json!("commit_files")));
}

#[test]
fn sandboxs_own_authorization_header_does_not_replace_the_stand_in() {
    needs!(Python);
    let sandbox = Sandbox::new();
    fs::write(
        sandbox.home.join(".gitconfig"),
        "[http]\nextraHeader = Authorization: Bearer other\n",
    )
    .unwrap();
    let (_server, agent) = sandbox.connect();
    let commit = agent.commit("Work", &[("a.txt", "a\n")]);
    agent.git(&["push"]);
    assert_eq!(sandbox.owner.id(FIX), commit);
}

#[test]
fn owner_is_warned_of_a_sandbox_with_a_proxy_or_without_lfs() {
    needs!(Python);
    let warnings = |sandbox: &Sandbox, script| {
        let said = sandbox.connect_with("fix", &[], script).stop();
        (said.contains("sets http_proxy"), said.contains("uses Git LFS"))
    };
    let sandbox = Sandbox::new();
    assert_eq!(warnings(&sandbox, "export http_proxy=http://127.0.0.1:9"), (true, false));
    let script = "export http_proxy=http://127.0.0.1:9 no_proxy=127.0.0.1";
    assert_eq!(warnings(&sandbox, script), (false, false));

    let owner = Repo::shop();
    owner.commit("Track", &[(".gitattributes", "*.bin filter=lfs\n")]);
    assert_eq!(warnings(&Sandbox::of(owner), ""), (false, true));
}
