//! `postern share`: Git over HTTP, tokens, and what the gate turns away.

use std::io::{BufRead, BufReader, Write};

use serde_json::json;

use crate::support::{BRANCH, POSTERN, Repo, Running, World};

/// Bytes that don't compress.
fn noise(length: usize) -> Vec<u8> {
    let states = std::iter::successors(Some(1u64), |state| {
        Some(state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1))
    });
    states.map(|state| (state >> 56) as u8).take(length).collect()
}

#[test]
fn banner_says_what_is_exposed_and_its_clone_command_works() {
    let owner = Repo::init(&World::new(), "shop", &[]);
    owner.commit("Start", &[("README.md", "# Shop\n")]);
    let mut server = Running(
        owner
            .world
            .command(POSTERN, &["share", "--repo=shop", "--listen=127.0.0.1:0"])
            .spawn()
            .unwrap(),
    );
    let lines = BufReader::new(server.0.stdout.take().unwrap()).lines().map(Result::unwrap);
    let banner =
        lines.take_while(|line| !line.starts_with("Waiting")).collect::<Vec<_>>().join("\n");
    let command = banner.lines().find(|line| line.contains("git clone ")).unwrap();
    let url = command.split_whitespace().nth(2).unwrap();
    let (token, address) =
        url["http://agent:".len()..].trim_end_matches("/shop.git").split_once('@').unwrap();
    insta::assert_snapshot!(banner.replace(token, "TOKEN").replace(address, "ADDRESS"), @r#"
    Sharing shop on ADDRESS
      write  agent/* (now agent/work)
    Agents can read these branches and their whole history, and nothing else.
    To let them follow main too, add `--read main`.

    Clone
      git clone http://agent:TOKEN@ADDRESS/shop.git -c remote.origin.proxy=
    MCP entry
      {"mcpServers":{"postern":{"type":"http","url":"http://ADDRESS/mcp","headers":{"Authorization":"Bearer TOKEN"}}}}

    The token is shown only this once. `postern token add NAME` makes another.
    `postern task add NAME TITLE` hands out a task, with a branch and a token of its own.
    "#);
    // A proxy would be sent the token. This one is a closed port.
    let script =
        format!("export http_proxy=http://127.0.0.1:9; {command} ../copy; git -C ../copy fetch");
    owner.run("sh", &["-ec", &script], b"").ok();
    assert_eq!(owner.git(&["-C", "../copy", "branch", "--show-current"]), BRANCH);
    assert!(!String::from_utf8_lossy(&owner.database_bytes()).contains(token));
}

#[test]
fn chunked_push_old_protocol_and_shallow_or_partial_clones_work() {
    let owner = Repo::shop();
    let share = owner.share(&[]);
    let clones: [&[&str]; 3] =
        [&["-c", "protocol.version=0"], &["--depth=1"], &["--filter=blob:none"]];
    for (turn, flags) in clones.into_iter().enumerate() {
        let agent = share.clone_with(&share.token, flags);
        agent.write("noise", &noise(1_500_000 + turn)[turn..]);
        agent.git(&["add", "noise"]);
        let commit = agent.commit("Noise", &[]);
        agent.git(&[
            "-c",
            "http.postBuffer=70000",
            "-c",
            "pack.window=0",
            "push",
            "-q",
            "--no-thin",
        ]);
        assert_eq!(owner.id(BRANCH), commit);
    }
}

#[test]
fn gzipped_request_is_understood() {
    let owner = Repo::shop();
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(b"0014command=ls-refs\n0000").unwrap();
    let headers = [("Content-Encoding", "gzip"), ("Git-Protocol", "version=2")];
    let (status, refs) = owner.share(&[]).http(
        "POST /shop.git/git-upload-pack",
        &headers,
        &encoder.finish().unwrap(),
    );
    assert!(
        status == 200 && refs.contains("refs/heads/agent/work") && !refs.contains("main"),
        "{refs}"
    );
}

#[test]
fn nothing_lets_an_agent_write_a_protected_branch_or_a_tag_or_delete() {
    let owner = Repo::shop();
    owner.git(&["symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/trunk"]);
    owner.git(&["symbolic-ref", "refs/heads/alias", "refs/heads/main"]);
    let before = owner.git(&["for-each-ref"]);
    let share = owner.share(&["--write", "*"]);
    let agent = share.clone_with(&owner.token(&["wide", "--write", "*"]), &[]);
    agent.commit("Try", &[]);
    let refusals = ["main", "master", "dev", "MAIN", "trunk"]
        .map(|name| (format!("HEAD:refs/heads/{name}"), "is protected"));
    let others = [
        ("HEAD:refs/heads/alias", "not a branch that you may write"),
        ("HEAD:refs/tags/v1", "is not a branch"),
        ("HEAD:refs/postern/held/9", "is not a branch"),
        ("HEAD:refs/heads/Agent/Work", "clashes"),
        ("HEAD:refs/heads/agent/work/sub", "clashes"),
        ("HEAD:refs/heads/a$(b)", "only letters"),
        (":agent/work", "can't delete"),
    ];
    for (refspec, why) in
        refusals.into_iter().chain(others.map(|(refspec, why)| (refspec.to_owned(), why)))
    {
        agent.try_git(&["push", "origin", &refspec]).fails(1, why);
    }
    let many: Vec<_> = (0..70).map(|n| format!("HEAD:refs/tags/v{n}")).collect();
    let push: Vec<_> =
        ["push", "origin"].into_iter().chain(many.iter().map(String::as_str)).collect();
    agent.try_git(&push).fails(1, "at most 64 refs");
    assert_eq!(
        (owner.git(&["for-each-ref"]), owner.states()),
        (before, vec!["refused".to_owned(); 12])
    );
    owner
        .postern(&["share", "--listen=127.0.0.1:0", "--write", "trunk"])
        .fails(2, "trunk is protected");
}

#[test]
fn each_ref_of_a_push_is_its_own_submission() {
    let owner = Repo::shop();
    let share = owner.share(&["--read", "main"]);
    let agent = share.agent();
    let commit = agent.commit("Fix", &[("a", "a\n")]);
    agent
        .try_git(&["push", "origin", "HEAD:main", "HEAD:refs/heads/agent/fix", "HEAD"])
        .fails(1, "main is protected");
    assert_eq!([owner.id("agent/fix"), owner.id(BRANCH)], [commit.clone(), commit]);
    assert_eq!(share.agent().git(&["branch", "--show-current"]), BRANCH);
}

#[test]
fn token_narrows_expires_and_is_revoked_on_a_running_server() {
    let owner = Repo::shop();
    let share = owner.share(&[]);
    let night = owner.token(&["night", "--write", "agent/night/*", "--expires", "7d"]);
    let agent = share.clone_with(&night, &[]);
    let commit = agent.commit("Work", &[]);
    agent.try_git(&["push"]).fails(1, "send to a branch that matches agent/night/*");
    let astray = share.url(&owner.token(&["astray", "--write", "feature/*"]));
    agent
        .try_git(&["push", &astray, "HEAD:feature/x"])
        .fails(1, "both this token's feature/* and the share's agent/*");
    agent.git(&["push", "-q", "origin", "HEAD:refs/heads/agent/night/1"]);
    assert_eq!(share.call(&night, "get_head", json!({})).unwrap()["headCommit"], commit);
    let reader = owner.token(&["reader", "--read-only"]);
    let change =
        json!({"baseCommit": commit, "message": "Try", "changes": [{"path": "a", "content": "a"}]});
    assert_eq!(
        share.call(&reader, "commit_files", change).unwrap_err()["message"],
        "this token is read-only"
    );

    let status = |token: &str| {
        share
            .http(
                "GET /shop.git/info/refs?service=git-upload-pack",
                &[("Authorization", &format!("Bearer {token}"))],
                b"",
            )
            .0
    };
    assert_eq!([status(&night), status(&reader), status("")], [200, 200, 401]);
    let expiry = owner.postern(&["token", "list", "--json"]).json()[1]["expiresAt"]
        .as_str()
        .unwrap()
        .to_owned();
    let backdate = "UPDATE tokens SET expires_at = '2001-01-01T00:00:00Z' WHERE expires_at = ?";
    owner.database().execute(backdate, [expiry]).unwrap();
    owner.postern(&["token", "revoke", "reader"]).ok();
    assert_eq!([status(&night), status(&reader)], [401, 401]);
    insta::assert_snapshot!(owner.postern(&["token", "list"]), @r"
    --- stdout
    default  writes what the share allows
    night    writes agent/night/*, expired 2001-01-01 00:00
    astray   writes feature/*
    --- exit 0
    ");
    owner.postern(&["token", "add", "default"]).fails(1, "already a token");
    owner.postern(&["token", "add", "x", "--expires", "7"]).fails(2, "7d");
}

#[test]
fn only_own_and_public_names_pass_as_host_or_origin() {
    let owner = Repo::shop();
    let share = owner.share(&["--public-url", "https://gate.example.invalid/p/"]);
    assert_eq!(share.entrance["gitUrl"], "https://gate.example.invalid/p/shop.git");
    let status = |name, value| {
        share.http("GET /shop.git/info/refs?service=git-upload-pack", &[(name, value)], b"").0
    };
    assert_eq!(
        ["localhost:9", "[::1]", "gate.example.invalid"].map(|host| status("Host", host)),
        [200; 3]
    );
    assert_eq!(
        ["other.invalid", "localhost.invalid", ""].map(|host| status("Host", host)),
        [403; 3]
    );
    assert_eq!(
        ["http://localhost:6274", "https://gate.example.invalid"]
            .map(|origin| status("Origin", origin)),
        [200; 2]
    );
    assert_eq!(["null", "https://other.invalid"].map(|origin| status("Origin", origin)), [403; 2]);
    assert_eq!(share.http("GET /shop.git/objects/info/packs", &[], b"").0, 404);
}

#[test]
fn plain_http_off_loopback_is_refused_before_anything_is_made() {
    let owner = Repo::shop();
    owner.postern(&["share", "--listen", "0.0.0.0:0"]).fails(2, "--allow-plain-http");
    owner.postern(&["share", "--tls-cert", "README.md"]).fails(2, "--tls-key");
    owner.postern(&["share", "--tls-cert", "README.md", "--tls-key", "README.md"]).fails(2, "PEM");
    assert!(!owner.path.join(".git/postern").exists());
}

#[test]
fn requests_over_a_limit_are_refused_with_the_limit() {
    let owner = Repo::shop();
    owner.configure("[limits]\npush = '100 KiB'\nmessage = '20 KiB'\n");
    let share = owner.share(&[]);
    let agent = share.agent();
    agent.write("noise", noise(3_000_000));
    agent.git(&["add", "noise"]);
    agent.commit("Noise", &[]);
    for declared_or_chunked in ["http.postBuffer=9000000", "http.postBuffer=70000"] {
        agent
            .try_git(&["-c", declared_or_chunked, "push"])
            .fails(1, "too_large: this submission is over the limit of 100.0 KiB");
    }
    let (status, body) = share.http("POST /mcp", &[("Content-Length", "9999999")], b"");
    assert!(status == 413 && body.contains("20.0 KiB"), "{body}");
    assert_eq!(std::fs::read_dir(owner.path.join(".git/postern/quarantine")).unwrap().count(), 0);
}

#[test]
fn fault_on_the_owners_machine_tells_the_agent_nothing_of_it() {
    let owner = Repo::shop();
    let mut share = owner.share(&[]);
    let agent = share.agent();
    agent.commit("Work", &[]);
    owner.write(".git/postern/quarantine", "in the way");
    let said =
        agent.try_git(&["push"]).fails(1, "something went wrong on the owner's machine").stderr;
    let failure = share.call(&share.token, "clone_tar", json!({})).unwrap_err();
    assert!(!format!("{said}{failure}").contains("quarantine") && failure["code"] == "internal");
    share.server.0.kill().unwrap();
    assert!(share.wait().1.contains(".git/postern/quarantine"));
}
