//! Seeded properties: random commits come out the same, and damage never lands wrong.

use std::cell::RefCell;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed, TestCaseResult, TestRunner};
use serde_json::json;

use crate::support::{BRANCH, Repo, base64};

fn check<S: Strategy>(cases: u32, strategy: S, test: impl Fn(S::Value) -> TestCaseResult) {
    let config = Config {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 0,
        ..Config::default()
    };
    TestRunner::new(config).run(&strategy, test).unwrap();
}

/// Lines that mean something to a mail or a diff.
fn line() -> impl Strategy<Value = &'static str> {
    select(
        &[
            "plain",
            "more words here",
            "",
            "---",
            "--",
            "-",
            "+x",
            "@@ -1 +1 @@",
            "diff --git a/a b/a",
            "From me",
            "Subject: no",
            "\\ No newline at end of file",
            " 1 file changed, 1 insertion(+)",
            "\tindented",
            "価格 é",
            "=?UTF-8?q?x?=",
            "[tag] x",
        ][..],
    )
}

fn content() -> impl Strategy<Value = Vec<u8>> {
    let text = (vec(line(), 0..12), select(&["\n", "\r\n", " \n"][..]), any::<bool>());
    prop_oneof![
        4 => text.prop_map(|(lines, end, is_ended)| (lines.join(end) + if is_ended { end } else { "" }).into_bytes()),
        1 => vec(any::<u8>(), 0..300),
    ]
}

#[derive(Clone, Debug)]
enum Edit {
    Write(&'static str, &'static str, Vec<u8>),
    Delete(Index),
    Rename(Index, &'static str),
}

fn edit() -> impl Strategy<Value = Edit> {
    let path = || {
        select(
            &[
                "a",
                "a/b",
                "a b",
                "a/b/c",
                "b/a b/a",
                "é",
                "q\"q",
                "t\tt",
                "-x",
                "a.b",
                "a0",
                "back\\slash ",
            ][..],
        )
    };
    prop_oneof![
        4 => (select(&["100644", "100644", "100755", "120000"][..]), path(), content()).prop_map(|(mode, path, data)| Edit::Write(mode, path, data)),
        1 => any::<Index>().prop_map(Edit::Delete),
        1 => (any::<Index>(), path()).prop_map(|(from, to)| Edit::Rename(from, to)),
    ]
}

fn commits() -> impl Strategy<Value = Vec<(String, Vec<Edit>)>> {
    let message = (line(), vec(line(), 0..6)).prop_map(|(subject, body)| {
        format!("{} end\n\n{}", subject.trim(), body.join("\n")).trim_start().to_owned()
    });
    vec((message, vec(edit(), 0..4)), 1..4)
}

/// Commits through the index alone, so that any name and mode works on any file system.
fn commit(agent: &Repo, message: &str, edits: &[Edit]) {
    for edit in edits {
        let listing = agent.git(&["ls-files", "-z", "--stage"]);
        let files: Vec<_> =
            listing.split_terminator('\0').map(|file| file.split_once('\t').unwrap()).collect();
        let remove = |file: &Index| format!("0 {}\t{}\0", "0".repeat(40), file.get(&files).1);
        let orders = match edit {
            Edit::Write(mode, path, data) => format!(
                "{mode} {}\t{path}\0",
                agent.run("git", &["hash-object", "-w", "--stdin"], data).ok().stdout.trim()
            ),
            _ if files.is_empty() => continue,
            Edit::Delete(file) => remove(file),
            Edit::Rename(file, to) => format!("{}{}\t{to}\0", remove(file), file.get(&files).0),
        };
        agent.run("git", &["update-index", "-z", "--index-info"], orders.as_bytes()).ok();
    }
    agent.commit(message, &[]);
}

#[test]
fn random_commits_come_out_with_the_same_ids() {
    let owner = Repo::shop();
    owner.configure("[policy.rules]\nlinks = 'land'\nmass_deletion = 'land'\n");
    let (relay, agent) = owner.relay_and_agent();
    let relay = RefCell::new(relay);
    check(60, (commits(), select(&["-M", "-C", "--no-renames"][..])), |(commits, flag)| {
        let base = agent.id("HEAD");
        commits.iter().for_each(|(message, edits)| commit(&agent, message, edits));
        let outcome = relay.borrow_mut().apply(agent.patches(&base, &[flag]));
        prop_assert_eq!(
            outcome.map(|applied| applied["newHead"].clone()),
            Ok(json!(agent.id("HEAD")))
        );
        Ok(())
    });
}

/// Cuts the data, changes a byte, or drops or repeats a stretch or a line.
fn damage(data: &[u8], (kind, at, length, byte): (u8, Index, usize, u8)) -> Vec<u8> {
    let start = at.index(data.len());
    let end = (start + length).min(data.len());
    let mut lines: Vec<_> = data.split_inclusive(|byte| *byte == b'\n').collect();
    match kind {
        0 => data[..start].to_vec(),
        1 => [&data[..start], &[byte], &data[start + 1..]].concat(),
        2 => [&data[..start], &data[end..]].concat(),
        3 => [&data[..end], &data[start..]].concat(),
        _ => {
            lines.remove(at.index(lines.len()));
            lines.concat()
        }
    }
}

/// `send` gets damaged copies of what `prepare` makes. The branch must stay put, or get the very tree that was committed.
fn assert_never_lands_wrong(
    cases: u32,
    prepare: impl Fn(&Repo, &str) -> Vec<u8>,
    send: impl Fn(&crate::support::Share, &str, Vec<u8>),
) {
    let owner = Repo::shop();
    owner.configure("[policy.rules]\nreturning_commits = 'land'\n");
    let mut share = owner.share(&[]);
    let base = owner.id(BRANCH);
    let agent = share.agent();
    agent.git(&["mv", "README.md", "READ ME"]);
    agent.git(&["update-index", "--chmod=+x", "READ ME"]);
    agent.commit(
        "One\n\nWhy.",
        &[("stock.txt", "a\nB\nc\nd\ne\nf\ng\nh\n"), ("empty", ""), ("data", "\0\u{1}\u{2}")],
    );
    agent.git(&["rm", "-q", "stock.txt"]);
    agent.commit("Two", &[("last", "no newline")]);
    let whole = prepare(&agent, &base);
    let tree = agent.id("HEAD^{tree}");
    let lands = |data| {
        send(&share, &base, data);
        let landed = (owner.id(BRANCH) != base).then(|| owner.id(&format!("{BRANCH}^{{tree}}")));
        landed.inspect(|_| drop(owner.git(&["branch", "-f", BRANCH, &base])))
    };
    check(cases, (0..5u8, any::<Index>(), 1..80usize, any::<u8>()), |how| {
        prop_assert!(lands(damage(&whole, how)).is_none_or(|landed| landed == tree));
        Ok(())
    });
    assert_eq!(lands(whole), Some(tree));
    share.server.0.kill().unwrap();
    let said = share.wait().1;
    // This test sets the branch back after each landing, and is rightly warned of that.
    let is_fault = |line: &str| line.contains("warning") && !line.ends_with("was then set back");
    assert!(!said.contains("panicked") && !said.lines().any(is_fault), "{said}");
}

#[test]
fn damaged_patches_never_land_wrong() {
    assert_never_lands_wrong(
        200,
        |agent, base| agent.patches(base, &[]),
        |share, base, text| {
            let _ = share.call(&share.token, "apply_patch_series", json!({"expectedHead": base, "patchContent": base64(text), "patchEncoding": "base64"}));
        },
    );
}

#[test]
fn damaged_bundles_never_land_wrong() {
    assert_never_lands_wrong(60, Repo::bundle, |share, _, bundle| {
        let _ = share.call(&share.token, "apply_bundle", json!({"bundleData": base64(bundle)}));
    });
}

#[test]
fn damaged_pushes_never_land_wrong() {
    let prepare = |agent: &Repo, base: &str| {
        let order = format!("{base} {} refs/heads/{BRANCH}\0report-status", agent.id("HEAD"));
        let pack = agent
            .run(
                "git",
                &["pack-objects", "--revs", "--stdout", "--thin"],
                format!("HEAD\n^{base}\n").as_bytes(),
            )
            .ok()
            .bytes;
        [format!("{:04x}{order}0000", order.len() + 4).into_bytes(), pack].concat()
    };
    assert_never_lands_wrong(60, prepare, |share, _, body| {
        assert!(share.http("POST /shop.git/git-receive-pack", &[], &body).0 < 500)
    });
}

fn attributes() -> impl Strategy<Value = String> {
    let patterns =
        ["*", "*.txt", "/a.txt", "d/*", "**/b.sh", "\"c d\"", "d/", "*.TXT", "[attr]mine", "# *"];
    let settings = [
        "text",
        "-text",
        "!text",
        "text=auto",
        "text=auto",
        "text=input",
        "text=odd",
        "eol=lf",
        "eol=crlf",
        "eol=odd",
        "crlf",
        "-crlf",
        "crlf=input",
        "binary",
        "ident",
        "-ident",
        "mine",
        "filter=none",
    ];
    let line = (select(patterns.to_vec()), vec(select(settings.to_vec()), 1..3));
    let line = line.prop_map(|(pattern, settings)| format!("{pattern} {}", settings.join(" ")));
    (vec(line, 1..6), select(&["\n", "\r\n"][..])).prop_map(|(lines, end)| lines.join(end))
}

/// Pieces that bear on how Git converts a file.
fn convertible() -> impl Strategy<Value = String> {
    let usual =
        select(&["\r\n", "\r\n", "\n", "word", "価格", "\t", "$Id$", "$Id: x $", "$Id:", "$"][..])
            .prop_map(String::from);
    let rare = select(&["\r", "\0", "\x01", "\x1a", "\x7f", "\x1b"][..]).prop_map(String::from);
    vec(prop_oneof![12 => usual, 1 => rare, 1 => Just("long ".repeat(30))], 0..10)
        .prop_map(|pieces| pieces.concat())
}

/// Each file is there before the attributes are, and has a piece replaced. Another beside it is new.
#[test]
fn commit_files_stores_the_blob_that_git_add_does() {
    const NAMES: [&str; 5] = ["a.txt", "c d", "d/a.txt", "d/b.sh", "d/e/b.sh"];
    let owner = Repo::shop();
    owner.configure("[policy.rules]\ngit_files = 'land'\n");
    let relay = RefCell::new(owner.relay());
    let start = owner.id("HEAD");
    check(
        60,
        (attributes(), attributes(), vec((convertible(), convertible()), NAMES.len())),
        |(top, inner, contents)| {
            owner.git(&["reset", "-q", "--hard", &start]);
            NAMES
                .iter()
                .zip(&contents)
                .for_each(|(name, (old, _))| owner.write(name, format!("OLD{old}")));
            owner.git(&["add", "."]);
            let base = owner.advance("Before", &[]);
            let mut changes = Vec::new();
            let mut write = |path: &str, content: &str| {
                owner.write(path, content);
                changes.push(json!({"path": path, "content": content}));
            };
            write(".gitattributes", &top);
            write("d/.gitattributes", &inner);
            NAMES.iter().zip(&contents).for_each(|(name, (_, new))| {
                write(
                    &name.replace("a.", "new.").replace("b.sh", "n/b.sh").replace("c d", "n/c d"),
                    new,
                )
            });
            for (name, (old, _)) in NAMES.iter().zip(&contents) {
                owner.write(name, format!("FRESH{old}"));
                changes.push(json!({"path": name, "oldText": "OLD", "newText": "FRESH"}));
            }
            owner.git(&["add", "."]);
            relay.borrow_mut().call(
                "commit_files",
                json!({"baseCommit": base, "message": "Edit", "changes": changes}),
            );
            prop_assert_eq!(owner.git(&["diff", "--cached", "--raw", BRANCH]), "");
            Ok(())
        },
    );
}
