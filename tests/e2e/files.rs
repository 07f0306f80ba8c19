//! The tools for an agent with no shell.

use serde_json::{Value, json};

use crate::support::{BRANCH, Mcp, Repo};

/// `field` of every page, each of which must be small.
fn pages(relay: &mut Mcp, tool: &str, mut arguments: Value, field: &str) -> Vec<Value> {
    let mut pages = Vec::new();
    loop {
        let page = relay.call(tool, arguments.clone());
        assert!(page.to_string().len() < 20_000, "{tool}");
        pages.push(page[field].clone());
        arguments["cursor"] = page["nextCursor"].clone();
        if arguments["cursor"].is_null() {
            assert!(pages.len() > 1, "{tool}");
            return pages;
        }
    }
}

fn text(pages: Vec<Value>) -> String {
    pages.iter().map(|page| page.as_str().unwrap()).collect()
}

fn count(pages: Vec<Value>) -> usize {
    pages.iter().map(|page| page.as_array().unwrap().len()).sum()
}

#[test]
fn pages_are_bounded_and_add_up_to_the_whole() {
    let owner = Repo::shop();
    let mut relay = owner.relay();
    let base = relay.call("list_files", json!({}))["commit"].clone();
    let big = "a \"needle\" \u{1} é\n".repeat(1500) + &"一".repeat(20_000);
    (0..400).for_each(|n| owner.write(&format!("many/file-{n}"), ""));
    owner.git(&["add", "."]);
    (0..20).for_each(|_| drop(owner.commit(&format!("Long\n\n{}", "words ".repeat(500)), &[])));
    owner.advance("Big", &[("big.txt", &big)]);

    assert_eq!(text(pages(&mut relay, "read_file", json!({"path": "big.txt"}), "content")), big);
    assert_eq!(count(pages(&mut relay, "list_files", json!({}), "files")), 403);
    assert_eq!(
        count(pages(
            &mut relay,
            "search_code",
            json!({"query": "NEEDLE", "ignoreCase": true}),
            "matches"
        )),
        1500
    );
    assert_eq!(count(pages(&mut relay, "get_log", json!({}), "commits")), 22);
    let diff =
        text(pages(&mut relay, "get_diff", json!({"baseCommit": base, "path": "big.txt"}), "diff"));
    assert!(
        diff.ends_with(
            owner
                .git(&["diff", "HEAD~1", "big.txt"])
                .split_once("@@")
                .map(|(_, hunk)| hunk.to_owned() + "\n")
                .as_deref()
                .unwrap()
        )
    );
}

#[test]
fn cursor_keeps_to_its_commit_while_the_branch_moves() {
    let owner = Repo::shop();
    owner.advance("Old", &[("big", &"old\n".repeat(5000))]);
    let mut relay = owner.relay();
    let cursor = relay.call("read_file", json!({"path": "big"}))["nextCursor"].clone();
    owner.advance("New", &[("big", "new\n")]);
    let page = relay.call("read_file", json!({"path": "big", "cursor": cursor}));
    assert_eq!(
        (&page["startLine"], &page["content"]),
        (&json!(3201), &json!("old\n".repeat(1800)))
    );
}

#[test]
fn ranges_folders_and_binaries_read_as_expected() {
    let owner = Repo::shop();
    owner.advance("More", &[("src/a.bin", "\0"), ("src/deep/-x", "--flag\n")]);
    let mut relay = owner.relay();
    assert_eq!(
        relay.call("read_file", json!({"path": "./stock.txt", "startLine": 2, "endLine": 3}))["content"],
        "b\nc\n"
    );
    assert_eq!(relay.call("read_file", json!({"path": "src/a.bin"}))["binary"], true);
    let listing = relay.call("list_files", json!({"path": "src/", "recursive": false}));
    assert_eq!(
        listing["files"],
        json!([{"path": "src/a.bin", "kind": "file"}, {"path": "src/deep", "kind": "folder"}])
    );
    for query in
        [json!({"query": "--flag"}), json!({"query": "^-+f", "regex": true, "path": "src"})]
    {
        assert_eq!(
            relay.call("search_code", query)["matches"],
            json!([{"path": "src/deep/-x", "line": 1, "text": "--flag"}])
        );
    }
    relay.fails("invalid_input", "read_file", json!({"path": "stock.txt", "startLine": 10}));
    relay.fails("invalid_input", "read_file", json!({"path": "src"}));
    relay.fails("invalid_input", "read_file", json!({"path": "stock.txt", "start_line": 2}));
    relay.fails("invalid_input", "search_code", json!({"query": "(", "regex": true}));
}

#[test]
fn no_argument_is_a_revision_an_option_or_a_way_out_of_the_mirror() {
    let owner = Repo::shop();
    owner.write("untracked", "private\n");
    let mut relay = owner.relay();
    for revision in
        ["HEAD", "main", "--all", &owner.id("main")[..10], &format!("{}^", owner.id("main"))]
    {
        relay.fails("invalid_input", "get_diff", json!({"baseCommit": revision}));
        relay.fails("invalid_input", "get_log", json!({"cursor": format!("{revision}:0")}));
    }
    for path in ["untracked", ".git/config", "--output=x", ":(glob)*", "*"] {
        relay.fails("not_found", "search_code", json!({"query": "a", "path": path}));
        assert_eq!(relay.call("get_log", json!({"path": path}))["commits"], json!([]));
    }
    relay.fails("invalid_input", "read_file", json!({"path": "../shop/untracked"}));
}

#[test]
fn commit_files_keeps_line_ends_and_modes_and_is_safe_to_repeat() {
    let owner = Repo::shop();
    owner.write("run.bat", "a\r\nb\r\n");
    owner.git(&["add", "--chmod=+x", "run.bat"]);
    let base = owner.advance("More", &[("all.txt", "old\r\n")]);
    let changes = json!([
        {"path": "run.bat", "oldText": "a\nb", "newText": "x\ny"},
        {"path": "run.bat", "oldText": "y", "newText": "z"},
        {"path": "all.txt", "content": "new\nlines\n"},
        {"path": "README.md", "delete": true},
    ]);
    let mut relay = owner.relay();
    let call = json!({"baseCommit": base, "message": "Edit", "changes": changes});
    assert_eq!(relay.call("commit_files", call.clone()), relay.call("commit_files", call));
    owner.git(&["merge", "-q", "--autostash", BRANCH]);
    let show = |path| owner.try_git(&["show", &format!("HEAD:{path}")]).stdout;
    assert_eq!(
        [show("run.bat"), show("all.txt"), show("README.md")],
        ["x\r\nz\r\n", "new\r\nlines\r\n", ""]
    );
    assert!(owner.git(&["ls-tree", "HEAD", "run.bat"]).starts_with("100755"));
}

#[test]
fn commit_files_merges_from_an_older_base_or_says_what_is_wrong() {
    let owner = Repo::shop();
    let mut relay = owner.relay();
    let base = owner.id(BRANCH);
    relay.call("list_files", json!({}));
    owner.advance("Theirs", &[("stock.txt", "A\nb\nc\nd\ne\nf\ng\nh\ni\n")]);
    let call = |change: Value| json!({"baseCommit": base, "message": "Edit", "changes": [change]});
    let replace = |old: &str| call(json!({"path": "stock.txt", "oldText": old, "newText": "X"}));
    assert_eq!(relay.call("commit_files", replace("i"))["usedThreeWayMerge"], true);
    assert_eq!(owner.git(&["show", &format!("{BRANCH}:stock.txt")]), "A\nb\nc\nd\ne\nf\ng\nh\nX");
    assert_eq!(
        relay.fails("conflict", "commit_files", replace("a"))["paths"],
        json!(["stock.txt"])
    );
    let mistakes = [
        (replace("\n"), "more than once"),
        (replace("z"), "is not in the file"),
        (call(json!({"path": "stock.txt/a", "content": ""})), "both a file and a folder"),
        (call(json!({"path": "gone", "delete": true})), "no such file"),
        (call(json!({"path": "a", "content": "x", "delete": true})), "unclear"),
        (call(json!({"path": "README.md", "content": "# Shop\n"})), "as it is"),
    ];
    for (call, words) in mistakes {
        assert!(
            relay.fails("invalid_input", "commit_files", call)["message"]
                .as_str()
                .unwrap()
                .contains(words),
            "{words}"
        );
    }
    for path in [".git/config", "../x", "/x", "a//b", "a\0b", ""] {
        relay.fails("refused", "commit_files", call(json!({"path": path, "content": "x"})));
    }
}
