//! docs/reference.md is made from the binary's own help and tool schemas. `UPDATE_REFERENCE=1 cargo test` rewrites it.

use std::fmt::Write;

use serde_json::{Value, json};

use crate::support::{Mcp, Repo, World};

fn describe_command(page: &mut String, world: &World, words: &[&str]) {
    let help = world.postern(&[words, &["--help"]].concat()).ok().stdout;
    assert!(help.contains("\nExample"), "`postern {}` has no example", words.join(" "));
    let lines: Vec<_> = help.lines().map(str::trim_end).collect();
    writeln!(
        page,
        "\n### {}\n\n```text\n{}\n```",
        [&["postern"], words].concat().join(" "),
        lines.join("\n")
    )
    .unwrap();
    let listed = lines
        .iter()
        .skip_while(|line| **line != "Commands:")
        .skip(1)
        .take_while(|line| !line.is_empty());
    for name in listed
        .filter_map(|line| line.strip_prefix("  ")?.split(' ').next())
        .filter(|name| !matches!(*name, "" | "help"))
    {
        describe_command(page, world, &[words, &[name]].concat());
    }
}

fn describe_fields(page: &mut String, schema: &Value, prefix: &str) {
    for (name, field) in schema["properties"].as_object().into_iter().flatten() {
        let description = field["description"].as_str().unwrap_or_default();
        if description.starts_with("On failure") {
            continue;
        }
        let kind = match field["enum"].as_array() {
            Some(values) => values
                .iter()
                .map(|value| format!("`{}`", value.as_str().unwrap()))
                .collect::<Vec<_>>()
                .join(", "),
            None => field["type"].as_str().unwrap().to_owned(),
        };
        let is_required = prefix.is_empty()
            && schema["required"].as_array().is_some_and(|names| names.contains(&json!(name)));
        let note = if is_required { ", required" } else { "" };
        writeln!(page, "| `{prefix}{name}` | {kind}{note} | {} |", description.replace('|', "\\|"))
            .unwrap();
        describe_fields(page, &field["items"], &format!("{prefix}{name}[]."));
    }
}

fn describe_tools(page: &mut String, title: &str, mut server: Mcp) {
    writeln!(page, "\n## {title}").unwrap();
    for tool in server.request("tools/list", json!({}))["tools"].as_array().unwrap() {
        writeln!(
            page,
            "\n### {}\n\n{}",
            tool["name"].as_str().unwrap(),
            tool["description"].as_str().unwrap()
        )
        .unwrap();
        for (heading, schema) in
            [("input", &tool["inputSchema"]), ("output", &tool["outputSchema"])]
        {
            writeln!(page, "\n| {heading} | type | |\n|---|---|---|").unwrap();
            describe_fields(page, schema, "");
        }
    }
}

#[test]
fn reference_matches_the_binary() {
    let owner = Repo::shop();
    let mut page = "# Reference\n\nGenerated from the code by `UPDATE_REFERENCE=1 cargo test reference`.\n\n\
        Results go to stdout and everything else to stderr. Exit codes: 0 done; 1 the operation or a check failed; 2 bad usage\n\
        or settings, or a failed start-up check. A tool that fails sets `isError`, and its result has a `code`, a `message` and\n\
        a `hint`.\n\n## Commands\n"
        .to_owned();
    describe_command(&mut page, &owner.world, &[]);
    describe_tools(&mut page, "Relay tools", owner.relay());
    let offline = owner
        .world
        .clone()
        .with("GITHUB_API_URL", "http://127.0.0.1:0")
        .with("GITHUB_TOKEN", "unused");
    describe_tools(&mut page, "Tracker tools", offline.mcp(&["serve", "tracker"]));
    describe_tools(&mut page, "Starter tools", owner.world.mcp(&["serve", "starter"]));

    let file = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/reference.md");
    if std::env::var_os("UPDATE_REFERENCE").is_some() {
        std::fs::write(file, &page).unwrap();
    }
    assert!(
        std::fs::read_to_string(file).unwrap() == page,
        "run `UPDATE_REFERENCE=1 cargo test reference`"
    );
}

#[test]
fn completions_and_man_pages_know_the_flags() {
    let owner = Repo::shop();
    assert!(owner.postern(&["completions", "zsh"]).ok().stdout.contains("--public-url"));
    owner.postern(&["man", "man/man1"]).ok();
    assert!(owner.read("man/man1/postern-token-add.1").contains(r"\-\-expires"));
}
