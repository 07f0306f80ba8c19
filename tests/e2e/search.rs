//! `search_code`, with `git grep` as the oracle.

use serde_json::{Value, json};

use crate::support::{BRANCH, Mcp, Repo};

/// Every match, as `PATH:LINE`, from as many pages as it takes.
fn search(relay: &mut Mcp, mut arguments: Value) -> Vec<String> {
    let mut found = Vec::new();
    loop {
        let mut page = relay.call("search_code", arguments.clone());
        let matches = page["matches"].as_array().unwrap().iter();
        found.extend(
            matches.map(|hit| format!("{}:{}", hit["path"].as_str().unwrap(), hit["line"])),
        );
        arguments["cursor"] = page["nextCursor"].take();
        if arguments["cursor"].is_null() {
            return found;
        }
    }
}

fn grep(owner: &Repo, flags: &str, pattern: &str) -> Vec<String> {
    let output = owner.run(
        "env",
        &["LC_ALL=C.UTF-8", "git", "grep", "-In", flags, "-e", pattern, BRANCH],
        b"",
    );
    assert!(matches!(output.code, Some(0 | 1)), "{pattern}: {}", output.stderr);
    output
        .stdout
        .lines()
        .map(|line| line.split(':').skip(1).take(2).collect::<Vec<_>>().join(":"))
        .collect()
}

#[cfg(target_os = "linux")]
#[test]
fn posix_patterns_find_what_git_finds() {
    let owner = Repo::shop();
    let text = "fn main() {\n    a[0] = b && c;\n\n\tpath\\to\nab\naab\nb\nÉté déjà\nx-y ~z ^w $v\nfoo_bar foo\n]\n1.5";
    owner.advance("Text", &[("src/text", text), ("binary", "ab\0"), ("src.txt", "ab")]);
    let mut relay = owner.relay();
    for pattern in [
        r"main\(\) \{",
        r"[\]",
        r"[\t]",
        r"[]]",
        r"[^]a-z]$",
        r"a[[]0",
        r"[&&]",
        r"[a~~b]z",
        r"x[+--]y",
        r"[x-]y",
        r"[w^]w",
        r"\$v",
        r"^a{,1}b$",
        r"^a{2,}b",
        r"^a+?b",
        r"^(a|aa)b$",
        r"()b",
        r"\<foo\>",
        r"\bbar",
        r"\w\s\W",
        r"main[(])",
        r"^[[:upper:]][[:alpha:]]+ ",
        r"^[[:space:]]+[[:lower:]]",
        r"[[:digit:]][[:punct:]]5",
        r"^[[:blank:]]",
        r"x[[.-.]]y",
        r"^.{3} .{4}$",
        r"^b|c;$",
        r"\-y \~",
    ] {
        let found = search(&mut relay, json!({"query": pattern, "regex": true}));
        assert_eq!(found, grep(&owner, "-E", pattern), "{pattern}");
    }
    for text in ["été", "A[0]", "AB"] {
        let found = search(&mut relay, json!({"query": text, "ignoreCase": true}));
        assert_eq!(found, grep(&owner, "-iF", text), "{text}");
    }
}

#[test]
fn pages_hold_every_match_once_and_in_order() {
    let owner = Repo::shop();
    let files: Vec<_> =
        (0..90).map(|n| (format!("{}/{n}", n % 7), "needle\nhay\n".repeat(n * n % 31))).collect();
    let large = format!("{}{}", "hay\n".repeat(2 << 20), "needle\n".repeat(700));
    let files = files.iter().map(|(path, text)| (&**path, &**text)).chain([("3.large", &*large)]);
    owner.advance("Many", &files.collect::<Vec<_>>());
    assert_eq!(
        search(&mut owner.relay(), json!({"query": "needle"})),
        grep(&owner, "-F", "needle")
    );
}

#[test]
fn long_line_is_shown_where_it_matches() {
    let owner = Repo::shop();
    let [before, after] = ["é", "b"].map(|filling| filling.repeat(1000));
    owner.advance("Long", &[("long", &format!("{before}needle{after}\nneedle{after}\n"))]);
    let found = owner.relay().call("search_code", json!({"query": "needle"}));
    assert_eq!(
        found["matches"][0]["text"],
        format!("[...] {}needle{} [...]", &before[..200], &after[..194])
    );
    assert_eq!(found["matches"][1]["text"], format!("needle{} [...]", &after[..294]));
}
