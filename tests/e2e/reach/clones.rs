//! The clone that `connect` makes or takes up, and what its token opens.

use std::fs;

use super::{FIX, Sandbox};
use crate::support::Repo;

#[test]
#[ignore = "needs Python"]
fn clone_is_on_the_task_with_an_identity_and_can_push() {
    let it = Sandbox::new();
    let (server, agent) = it.connect();
    assert_eq!(agent.path, it.home.join("shop-fix"));
    assert_eq!(agent.git(&["branch", "--show-current"]), FIX);
    let commit = agent.commit("Work", &[("a.txt", "a\n")]);
    agent.git(&["push", "-o", "ready"]);
    assert_eq!(it.owner.id(FIX), commit);
    assert_eq!(it.owner.git(&["log", "-1", "--format=%an %ae", FIX]), "fix fix@postern.invalid");
    assert_eq!(it.owner.log()[0]["agent"], "fix");
    assert_eq!(server.call(server.field("token"), "get_task")["state"], "ready");
    assert!(server.get("/shop.git/task", server.field("token")).body.contains("Round prices"));
    assert_eq!(it.owner.postern(&["status", "--json"]).json()["shares"][0]["connected"], FIX);
}

#[test]
#[ignore = "needs Python"]
fn sandbox_keeps_its_own_identity_and_its_proxy_and_helpers_get_nothing() {
    let it = Sandbox::new();
    let settings = "[user]\nname = Robin\nemail = robin@example.invalid\n[credential]\nhelper = store\n\
                    [http]\nproxy = http://127.0.0.1:9\n[clone]\ndefaultRemoteName = other\n";
    fs::write(it.home.join(".gitconfig"), settings).unwrap();
    let (_server, agent) = it.connect();
    agent.commit("Work", &[("a.txt", "a\n")]);
    agent.git(&["push", "origin"]);
    assert_eq!(
        it.owner.git(&["log", "-1", "--format=%an %ae", FIX]),
        "Robin robin@example.invalid"
    );
    assert!(!it.home.join(".git-credentials").exists());
}

#[test]
#[ignore = "needs Python"]
fn token_is_on_no_command_line_and_in_no_setting_of_gits() {
    let it = Sandbox::of(Repo::shop().with_git("echo \"$@\" >>$TOP/commands"));
    let (server, agent) = it.connect();
    agent.git(&["fetch"]);
    let commands = fs::read_to_string(it.owner.world.path().join("commands")).unwrap();
    assert!(commands.contains(" clone "), "{commands}");
    for text in [&commands, &agent.git(&["config", "--list"]), server.field("prompt")] {
        assert!(!text.contains("pstn_"), "{text}");
    }
    assert_eq!(agent.git(&["status", "--porcelain", "--ignored"]), "");
    assert!(agent.read(".git/postern/mcp.json").contains(server.field("token")));
}

#[test]
#[ignore = "needs Python"]
fn only_the_tasks_token_opens_the_tunnel_and_the_sandboxs_opens_nothing_else() {
    let it = Sandbox::new();
    let (share, (server, agent)) = (it.owner.share(&[]), it.connect());
    let status = |token| server.get("/shop.git/task", token).status;
    assert_eq!([status(&it.token), status(&share.token), status("pstn_none")], [200, 401, 401]);
    let bearer = format!("Bearer {}", server.field("token"));
    assert_eq!(share.http("GET /shop.git/task", &[("Authorization", &bearer)], b"").0, 401);
    agent.commit("Work", &[("a.txt", "a\n")]);
    agent
        .try_git(&["push", "origin", "HEAD:agent/work"])
        .fails(1, "not a branch that you may write");
}

#[test]
#[ignore = "needs Python"]
fn repositorys_settings_and_policy_hold() {
    let it = Sandbox::new();
    it.owner.configure("[share]\nread = ['main']\n[policy]\nhold_paths = ['a.txt']\n");
    let (_server, agent) = it.connect();
    assert_eq!(agent.id("origin/main"), it.owner.id("main"));
    agent.commit("Work", &[("a.txt", "a\n")]);
    agent.try_git(&["push"]).fails(1, "is held");
}

#[test]
#[ignore = "needs Python"]
fn connecting_with_less_review_than_the_share_had_warns_each_time() {
    let it = Sandbox::new();
    it.owner.share(&["--review"]).stop();
    for _ in 0..2 {
        assert!(it.connect().0.stop().contains("without --review"));
    }
    assert!(!it.connect_with("fix", &["--review"], "").stop().contains("weaker"));
}

#[test]
#[ignore = "needs Python"]
fn connecting_again_keeps_the_work_and_the_token_and_mends_the_address() {
    let it = Sandbox::new();
    let (first, agent) = it.connect();
    let (commit, token) =
        (agent.commit("Work", &[("a.txt", "a\n")]), first.printed["token"].clone());
    agent.git(&["switch", "-qc", "experiment"]);
    agent.write("a.txt", "unsaved\n");
    // The first still has its port, so the second gets another.
    let (second, _) = it.connect();
    first.stop();
    assert_eq!(second.printed["token"], token);
    assert_eq!(agent.git(&["remote", "get-url", "origin"]), second.field("gitUrl"));
    assert_eq!(agent.git(&["status", "--short", "--branch"]), "## experiment\n M a.txt");
    agent.git(&["push", "origin", FIX]);
    assert_eq!(it.owner.id(FIX), commit);
}

#[test]
#[ignore = "needs Python"]
fn clone_made_by_hand_is_taken_up_and_loses_the_token_in_its_url() {
    let it = Sandbox::new();
    let share = it.owner.share(&[]);
    let agent = share.clone_with(&it.token, &[]);
    share.stop();
    let server = it.connect_with("fix", &["--dir", agent.path.to_str().unwrap()], "");
    assert_eq!(agent.git(&["remote", "get-url", "origin"]), server.field("gitUrl"));
    agent.git(&["fetch"]);
}

#[test]
#[ignore = "needs Python"]
fn clone_moves_to_another_task_only_when_nobody_is_using_it() {
    let (it, folder) = (Sandbox::new(), ["--dir", "~/shop-fix"]);
    it.owner.postern(&["task", "add", "next", "Next"]).ok();
    let (server, agent) = it.connect();
    it.try_connect("next", &folder, "").fails(1, "is for agent/fix");
    agent.write("draft.txt", "unsaved\n");
    server.stop();
    it.try_connect("next", &folder, "").fails(1, "is for agent/fix");
    let commit = agent.commit("Work", &[("draft.txt", "saved\n")]);
    let _server = it.connect_with("next", &folder, "");
    assert_eq!(agent.git(&["status", "--short", "--branch"]), "## agent/next...origin/agent/next");
    assert_eq!(agent.id(FIX), commit);
}

#[test]
#[ignore = "needs Python"]
fn folder_that_holds_something_else_is_left_as_it_is() {
    let it = Sandbox::new();
    let other = Repo::init(&it.owner.world, "other", &[]);
    other.commit("Other", &[("other.txt", "o\n")]);
    let refused = |words| {
        let before = other.read(".git/config");
        it.try_connect("fix", &["--dir", other.path.to_str().unwrap()], "").fails(1, words);
        assert_eq!(other.read(".git/config"), before);
    };
    refused("neither empty nor a clone");
    other.git(&["remote", "add", "origin", "https://example.invalid/shop.git"]);
    refused("neither empty nor a clone");
    other.git(&["remote", "set-url", "origin", "http://127.0.0.1:7878/shop.git"]);
    refused("shares no history");
    fs::remove_file(other.path.join(".git/index")).unwrap();
    refused("was cut short");
    it.try_connect("fix", &["--dir", "pid/below"], "").fails(1, "Not a directory");
}

#[test]
#[ignore = "needs Python"]
fn branch_with_no_token_of_its_own_gets_one() {
    let it = Sandbox::new();
    it.owner.git(&["branch", "agent/night/shift"]);
    it.owner.token(&["night-shift", "--read-only"]);
    let server = it.connect_with("night/shift", &["--dir", "a b/é"], "");
    let agent = it.clone_of(&server);
    agent.commit("Work", &[("a.txt", "a\n")]);
    agent.git(&["push"]);
    assert_eq!(it.owner.log()[0]["agent"], "night-shift-2");
}
