//! `apply_patch_series`: what survives the trip, older bases, and damage.

use serde_json::{Value, json};

use crate::support::{BRANCH, Repo};

#[track_caller]
fn assert_arrives(work: impl Fn(&Repo), flags: &[&str], in_transit: impl Fn(Vec<u8>) -> Vec<u8>) {
    let owner = Repo::shop();
    owner.advance("Add more", &[("run.bat", "x\r\ny\r\n"), ("big.bin", &"\0binary".repeat(900))]);
    let ((mut relay, agent), base) = (owner.relay_and_agent(), owner.id(BRANCH));
    work(&agent);
    let applied = relay
        .apply(in_transit(agent.patches(&base, flags)))
        .unwrap_or_else(|error| panic!("{flags:?}: {error}"));
    assert_eq!(
        (owner.id(BRANCH), &applied["idsPreserved"]),
        (agent.id("HEAD"), &json!(true)),
        "{flags:?}"
    );
}

fn varied_work(agent: &Repo) {
    agent.commit(
        "[AB-1] Añadir 価格\n\nWhy.\n\n---\nFrom here on, notes.",
        &[("run.bat", "x\r\nY\r\n"), ("z", "no newline")],
    );
    agent.git(&["mv", "stock.txt", "é \"b\".txt"]);
    agent.commit("Move", &[("big.bin", &("\0binary".repeat(900) + "more")), ("new dir/empty", "")]);
    agent.commit("Nothing\n\nAn empty commit.", &[]);
    agent.git(&["rm", "-q", "README.md"]);
    agent.commit(&"A subject that goes on ".repeat(6), &[("README.md/now a folder", "-- \n- \n")]);
}

fn text(bytes: Vec<u8>) -> String {
    String::from_utf8(bytes).unwrap()
}

#[track_caller]
fn assert_fails(outcome: Result<Value, Value>, code: &str, words: &str) -> Value {
    let failure = outcome.unwrap_err();
    assert!(
        failure["code"] == code && failure["message"].as_str().unwrap().contains(words),
        "{failure}"
    );
    failure
}

#[test]
fn ids_survive_the_flags_of_format_patch() {
    let flags: [&[&str]; 10] = [
        &[],
        &["--cover-letter", "--base=HEAD~4"],
        &["--cover-letter", "--no-numbered"],
        &["--no-stat"],
        &["--keep-subject"],
        &["--no-signature", "--full-index"],
        &["--signature=Sent by a robot", "--rfc", "-v2"],
        &["--no-prefix", "--no-renames", "-U0"],
        &["--find-copies-harder", "--thread", "--to=a@example.invalid"],
        &["--from=Other <other@example.invalid>", "--no-encode-email-headers"],
    ];
    for flags in flags {
        assert_arrives(varied_work, flags, |patches| patches);
    }
}

#[test]
fn ids_survive_how_shells_and_windows_save_text() {
    let utf16 = |text: String| {
        format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()
    };
    let savings: [&dyn Fn(String) -> Vec<u8>; 5] = [
        &|text| text.trim_end().into(),
        &|text| text.replace('\n', "\r\n").into(),
        &|text| format!("\u{feff}{text}").into(),
        &|text| text.replace("\r\n", "\n").into(),
        &|text| utf16(text.replace("\r\n", "\n").replace('\n', "\r\n")),
    ];
    for save in savings {
        assert_arrives(varied_work, &[], |patches| save(text(patches)));
    }
}

#[test]
fn modes_links_and_changes_of_type_arrive() {
    let work = |agent: &Repo| {
        agent
            .run(
                "sh",
                &[
                    "-c",
                    "chmod +x run.bat && rm stock.txt && ln -s README.md stock.txt && git add -A",
                ],
                b"",
            )
            .ok();
        agent.commit("Change kinds", &[]);
    };
    assert_arrives(work, &[], |patches| patches);
}

#[test]
fn message_that_quotes_a_whole_diff_is_kept_and_not_applied() {
    for files in [&[("a", "a\n")][..], &[]] {
        let work = |agent: &Repo| {
            agent.write("README.md", "# Ghost\n");
            let quoted = agent.git(&["diff"]);
            agent.git(&["checkout", "README.md"]);
            agent.commit(&format!("Quote\n\nTried and dropped:\n\n{quoted}"), files);
        };
        assert_arrives(work, &[], |patches| patches);
    }
}

#[test]
fn amended_commit_keeps_its_id_and_so_does_anothers_sent_with_from() {
    assert_arrives(
        |agent| drop(agent.later().commit("Amended", &[("a", "a\n")])),
        &[],
        |patches| patches,
    );
    let borrow = |agent: &Repo| {
        drop(agent.later().git(&[
            "commit",
            "-qm",
            "Borrowed",
            "--allow-empty",
            "--author=Bo <bo@example.invalid>",
        ]))
    };
    assert_arrives(borrow, &["--from"], |patches| patches);
}

#[test]
fn message_that_quotes_a_whole_mail_is_kept() {
    let work = |agent: &Repo| {
        agent.commit("Inner", &[("inner", "i\n")]);
        let mail = text(agent.patches("HEAD~1", &[]));
        agent.git(&["reset", "-q", "--hard", "HEAD~1"]);
        agent.commit(&format!("Outer\n\n{mail}"), &[("outer", "o\n")]);
    };
    assert_arrives(work, &[], |patches| patches);
}

#[test]
fn commit_from_another_shared_branch_is_not_made_again() {
    let owner = Repo::shop();
    owner.git(&["commit", "-qm", "On main", "--allow-empty", "--author=Bo <bo@example.invalid>"]);
    let share = owner.share(&["--read", "main"]);
    let base = owner.id(BRANCH);
    let agent = share.agent();
    agent.git(&["merge", "-q", "origin/main"]);
    let mine = agent.commit("Mine", &[("a", "a\n")]);
    let call = json!({"expectedHead": base, "patchContent": text(agent.patches(&base, &[]))});
    assert_eq!(
        share.call(&share.token, "apply_patch_series", call).unwrap()["appliedCommitIds"],
        json!([mine])
    );
}

#[test]
fn unchanged_copy_never_takes_the_owners_newer_content() {
    let owner = Repo::shop();
    let ((mut relay, agent), base) = (owner.relay_and_agent(), owner.id(BRANCH));
    agent.later().commit("Copy", &[("copy", &agent.read("stock.txt"))]);
    agent.later().commit("Nothing changed, really", &[]);
    let head = owner.advance("Theirs", &[("stock.txt", "newer\n")]);
    let patches = text(agent.patches(&base, &["--find-copies-harder"]));
    assert_fails(relay.apply(&patches), "damaged", "which version");
    relay.call("apply_patch_series", json!({"expectedHead": head, "patchContent": patches, "expectedTree": agent.id("HEAD^{tree}")}));
    assert_eq!(owner.id(&format!("{BRANCH}:copy")), agent.id("HEAD:copy"));
}

#[test]
fn tree_with_an_old_spelling_of_a_mode_can_be_patched() {
    let owner = Repo::shop();
    let inner = owner.try_git(&["cat-file", "tree", "HEAD"]).ok().bytes;
    let id = owner.id("HEAD^{tree}");
    let raw: Vec<u8> =
        (0..20).map(|n| u8::from_str_radix(&id[n * 2..][..2], 16).unwrap()).collect();
    let tree = owner.run(
        "git",
        &["hash-object", "-wt", "tree", "--literally", "--stdin"],
        &[&inner[..], b"040000 zone\0", &raw].concat(),
    );
    owner.git(&[
        "branch",
        "-f",
        BRANCH,
        &owner.git(&["commit-tree", "-p", "HEAD", "-m", "Old", tree.stdout.trim()]),
    ]);
    let (mut relay, agent) = owner.relay_and_agent();
    assert_eq!(
        relay.send(&agent, "Edit", &[("README.md", "new\n")]).unwrap()["newHead"],
        agent.id("HEAD")
    );
}

#[test]
fn commit_that_cannot_be_rebuilt_lands_once_and_says_how_to_resync() {
    let owner = Repo::shop();
    let ((mut relay, agent), base) = (owner.relay_and_agent(), owner.id(BRANCH));
    agent.write("a", "a\n");
    agent.git(&["add", "a"]);
    agent.git(&["commit", "-qm", "Borrowed\n\nBody.", "--author=Doe, J. <j@example.invalid>"]);
    let applied = relay.apply(agent.patches(&base, &[])).unwrap();
    assert_eq!(applied["idsPreserved"], false);
    assert!(applied["resync"].as_str().unwrap().contains("git pull --rebase"));
    let facts =
        |repo: &Repo, commit| repo.git(&["log", "-1", "--format=%T %an %ae %aI %B", commit]);
    assert_eq!(facts(&owner, BRANCH), facts(&agent, "HEAD"));

    agent.commit("Next", &[("a", "b\n")]);
    assert_eq!(relay.apply(agent.patches(&base, &[])).unwrap()["appliedCommitCount"], 1);
    assert_eq!(owner.git(&["log", "--format=%s", &format!("main..{BRANCH}")]), "Next\nBorrowed");
}

#[test]
fn series_sent_again_or_extended_lands_each_commit_once() {
    let owner = Repo::shop();
    let ((mut relay, agent), base) = (owner.relay_and_agent(), owner.id(BRANCH));
    agent.commit("One", &[("a", "1\n")]);
    let call = json!({"expectedHead": base, "patchContent": text(agent.patches(&base, &[]))});
    assert_eq!(
        relay.call("apply_patch_series", call.clone()),
        relay.call("apply_patch_series", call)
    );
    let two = agent.commit("Two", &[("a", "2\n")]);
    assert_fails(
        relay.apply(text(agent.patches(&base, &[])).replacen("+1\n", "+7\n", 1)),
        "damaged",
        "index line",
    );
    assert_eq!(relay.apply(agent.patches(&base, &[])).unwrap()["appliedCommitIds"], json!([two]));
    assert_eq!(owner.states(), ["landed", "landed"]);
}

#[test]
fn older_base_is_merged_into_the_right_one_of_two_similar_blocks_across_a_rename() {
    let block = |value: &str| format!("a\nb\nc\n{value}\nd\ne\nf\n");
    let owner = Repo::shop();
    owner.advance(
        "Blocks",
        &[("old.txt", &["first\n", &block("x"), "second\n", &block("x")].concat())],
    );
    let (mut relay, agent) = owner.relay_and_agent();
    owner.git(&["mv", "old.txt", "new.txt"]);
    owner.advance(
        "Move and pad",
        &[(
            "new.txt",
            &["pad\n".repeat(8), "first\n".into(), block("x"), "second\n".into(), block("x")]
                .concat(),
        )],
    );
    let applied = relay
        .send(
            &agent,
            "Edit",
            &[("old.txt", &["first\n", &block("x"), "second\n", &block("y")].concat())],
        )
        .unwrap();
    assert_eq!([&applied["usedThreeWayMerge"], &applied["idsPreserved"]], [true, false]);
    let expected =
        ["pad\n".repeat(8), "first\n".into(), block("x"), "second\n".into(), block("y")].concat();
    assert_eq!(owner.git(&["show", &format!("{BRANCH}:new.txt")]), expected.trim_end());
}

#[test]
fn agent_that_never_resyncs_is_still_merged() {
    let owner = Repo::shop();
    let (mut relay, agent) = owner.relay_and_agent();
    owner.advance("Top", &[("stock.txt", "A\nb\nc\nd\ne\nf\ng\nh\ni\n")]);
    relay.send(&agent, "One", &[("README.md", "1\n")]).unwrap();
    relay
        .send(&agent, "Two", &[("README.md", "2\n"), ("stock.txt", "a\nb\nc\nd\ne\nf\ng\nh\nI\n")])
        .unwrap();
    assert_eq!(owner.git(&["show", &format!("{BRANCH}:stock.txt")]), "A\nb\nc\nd\ne\nf\ng\nh\nI");
}

#[test]
fn conflict_names_its_paths_and_lands_nothing() {
    let owner = Repo::shop();
    let ((mut relay, agent), base) = (owner.relay_and_agent(), owner.id(BRANCH));
    let moved = owner.advance("Theirs", &[("README.md", "# Market\n"), ("docs", "a file\n")]);
    agent.commit("Fine", &[("a", "a\n")]);
    agent.commit("Mine", &[("README.md", "# Store\n"), ("docs/page", "in a folder\n")]);
    let failure = assert_fails(relay.apply(agent.patches(&base, &[])), "conflict", "\"Mine\"");
    assert_eq!((&failure["paths"], owner.id(BRANCH)), (&json!(["README.md", "docs"]), moved));
    relay.fails(
        "stale_head",
        "apply_patch_series",
        json!({"expectedHead": base, "patchContent": text(agent.patches(&base, &[]))}),
    );
}

#[test]
fn series_that_has_lost_its_merge_is_refused() {
    let owner = Repo::shop();
    let ((mut relay, agent), base) = (owner.relay_and_agent(), owner.id(BRANCH));
    let agent = agent.later();
    let side = agent.commit("Side", &[("a", "a\n")]);
    agent.git(&["reset", "-q", "--hard", &base]);
    agent.commit("Main", &[("b", "b\n")]);
    agent.git(&["merge", "-q", "--no-commit", &side]);
    agent.commit("Merge, and more", &[("c", "only in the merge\n")]);
    assert_fails(relay.apply(agent.patches(&base, &[])), "damaged", "lacks the merge");
}

#[test]
fn cut_edited_or_ambiguous_text_is_refused() {
    let owner = Repo::shop();
    let ((mut relay, agent), base) = (owner.relay_and_agent(), owner.id(BRANCH));
    agent.commit("Two files\n\nBody.", &[("a", "limit=30\n"), ("b", "b\n")]);
    let whole = text(agent.patches(&base, &[]));
    let before = |mark: &str| whole[..whole.find(mark).unwrap()].to_owned();
    let cases = [
        (" \n".to_owned(), "empty"),
        (agent.git(&["diff", &base]), "does not start"),
        (before("---\n"), "may have been cut"),
        (before("diff --git a/b"), "numbers of files"),
        (before("+b\n"), "cut short"),
        (whole.replace("=30", "=80"), "index line"),
        (whole.replace("[PATCH]", "[PATCH 1/2]"), "patch 2 of 2 is missing"),
        (whole.replace("b/b\nnew", "b/c\nnew"), "names disagree"),
        (text(agent.patches(&base, &["--no-stat", "--zero-commit"])), "no diffstat"),
        (text(agent.patches(&base, &["--attach"])), "attachment"),
    ];
    for (patches, words) in cases {
        assert_fails(relay.apply(patches), "damaged", words);
    }
    let wrong_tree = json!({"expectedHead": base, "patchContent": whole, "expectedTree": owner.id("main^{tree}")});
    relay.fails("damaged", "apply_patch_series", wrong_tree);
    for path in [".git/hooks/x", "../x", "x/.GIT/y"] {
        assert_fails(
            relay.apply(whole.replace("a/b b/b", &format!("a/{path} b/{path}"))),
            "refused",
            "can't be a path",
        );
    }
    assert_eq!(owner.id(BRANCH), base);
}

#[test]
fn dry_run_gives_the_verdict_and_saves_nothing() {
    let owner = Repo::shop();
    let ((mut relay, agent), base) = (owner.relay_and_agent(), owner.id(BRANCH));
    let call = |agent: &Repo| {
        let patches = text(agent.patches(&base, &[]));
        json!({"expectedHead": base, "patchContent": patches, "dryRun": true, "expectedTree": agent.id("HEAD^{tree}")})
    };
    let commit = agent.commit("One", &[("a", "a\n")]);
    assert_eq!(relay.call("apply_patch_series", call(&agent))["newHead"], commit);
    agent.commit("Two", &[(".envrc", "x\n")]);
    relay.fails("held", "apply_patch_series", call(&agent));
    assert_eq!(
        (owner.id(BRANCH), owner.log().len(), owner.try_git(&["cat-file", "-e", &commit]).code),
        (base, 0, Some(1))
    );
}
