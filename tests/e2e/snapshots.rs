//! `clone_tar`.

use std::io::Read;

use serde_json::{Value, json};

use crate::support::{BRANCH, Mcp, POSTERN, Repo, unbase64};

#[test]
fn archive_is_a_clean_clone_that_says_nothing_of_the_owner() {
    let owner = Repo::shop();
    let long = format!("{}/file", "a long folder name/".repeat(12).trim_end_matches('/'));
    owner.write_script("run", "true");
    owner
        .run("sh", &["-c", "ln -s ./a//b short && ln -s \"$0\" long && git add -A", &long], b"")
        .ok();
    owner.git(&[
        "update-index",
        "--add",
        "--cacheinfo",
        &format!("160000,{},vendor", owner.id("HEAD")),
    ]);
    let head = owner.advance("More", &[(&long, "x\n"), (".gitattributes", "* export-ignore\n")]);
    owner.git(&["remote", "add", "origin", "https://example.invalid/private"]);

    let archive = unbase64(&owner.relay().call("clone_tar", json!({}))["archiveData"]);
    let agent = owner.unpack(&archive);
    agent.git(&["fsck", "--strict"]);
    let facts = [
        agent.status(),
        agent.git(&["remote"]),
        agent.git(&["rev-list", "HEAD"]),
        agent.git(&["branch", "--show-current"]),
    ];
    assert_eq!(facts, ["", "", &head, BRANCH]);
    let text = String::from_utf8_lossy(&archive);
    assert!(
        !text.contains(owner.world.path().to_str().unwrap())
            && !text.contains("example.invalid/private")
    );
}

#[test]
fn archive_over_the_reply_limit_comes_compressed_or_in_parts() {
    let owner = Repo::shop();
    let head = owner.advance("Grow", &[("big.txt", &"the same line\n".repeat(20_000))]);
    owner.configure("[limits]\nreply = '64 KiB'\n");
    let mut relay = owner.relay();
    let failure = relay.fails("too_large", "clone_tar", json!({}));
    assert!(
        failure["message"].as_str().unwrap().contains("64.0 KiB")
            && failure["hint"].as_str().unwrap().contains(&head)
    );

    let mut compressed =
        |method| unbase64(&relay.call("clone_tar", json!({"compression": method}))["archiveData"]);
    let from_zstd = zstd::decode_all(&*compressed("zstd")).unwrap();
    let mut from_gzip = Vec::new();
    flate2::read::GzDecoder::new(&*compressed("gzip")).read_to_end(&mut from_gzip).unwrap();
    let mut from_parts = Vec::new();
    let mut offset = json!(0);
    while !offset.is_null() {
        let part = relay.call("clone_tar", json!({"commit": head, "offset": offset}));
        from_parts.extend(unbase64(&part["archiveData"]));
        offset = part["nextOffset"].clone();
        owner.advance("Meanwhile", &[]);
    }
    assert!(relay.transcript.lines().all(|line| line.len() <= 64 << 10));
    for archive in [from_zstd, from_gzip, from_parts] {
        let agent = owner.unpack(&archive);
        assert_eq!((agent.id("HEAD"), agent.status()), (head.clone(), String::new()));
    }
}

#[test]
fn archive_is_sent_once_in_the_form_that_the_client_reads() {
    let owner = Repo::shop();
    for (version, is_in_text) in [("2024-11-05", true), ("2025-06-18", false)] {
        let mut command = owner
            .world
            .command(POSTERN, &["serve", "relay", "--local", "shop", "--branch", BRANCH]);
        let result =
            Mcp::connect(&mut command, version).request("tools/call", json!({"name": "clone_tar"}));
        let text: Value =
            serde_json::from_str(result["content"][0]["text"].as_str().unwrap()).unwrap();
        assert_eq!(
            [text["archiveData"].is_string(), result["structuredContent"]["archiveData"].is_null()],
            [is_in_text; 2]
        );
        assert_eq!(text["suggestedDirectoryName"], "shop");
    }
}

#[test]
fn files_that_git_converts_are_not_changed_in_the_clone() {
    let owner = Repo::shop();
    let attributes =
        "*.ps1 text working-tree-encoding=UTF-16LE eol=crlf\n*.bat eol=crlf\n*.c ident\n";
    owner.advance(
        "Convert",
        &[
            (".gitattributes", attributes),
            ("a.ps1", "h\0i\0!\0\r\0\n\0"),
            ("a.bat", "x\r\n"),
            ("a.c", "$Id$\n"),
        ],
    );
    assert_eq!(owner.relay_and_agent().1.status(), "");
}
