//! docs/reference.md is made from the binary's own help and tool schemas. `UPDATE_REFERENCE=1 cargo test` rewrites it.

use std::fmt::Write;

use serde_json::{Value, json};

use crate::support::{Mcp, Repo, World};

const INTRODUCTION: &str = "\
# Reference

Generated from the code by `UPDATE_REFERENCE=1 cargo test reference`.

Results go to stdout and everything else to stderr. Exit codes: 0 done; 1 the operation or a check failed; 2 bad usage
or settings, or a failed start-up check. A tool that fails sets `isError`, and its result has a `code`, a `message` and
a `hint`.

## Overview

Every command takes `--repo`, `--verbose` and `--help`, which are shown only here.
";

/// Returns the help of the command that `words` name, without the flags that all commands have.
fn help_of(world: &World, words: &[&str]) -> String {
    let help = world.postern(&[words, &["--help"]].concat()).ok().stdout;
    assert!(help.contains("\nExample"), "`postern {}` has no example", words.join(" "));
    let mut kept = Vec::new();
    let mut is_global = false;
    for line in help.lines().map(str::trim_end) {
        if !line.is_empty() && !line.starts_with(' ') {
            is_global = line == "Global options:";
        }
        if !is_global {
            kept.push(line);
        }
    }
    kept.join("\n")
}

/// Returns the names of the commands that a paragraph of help lists under its heading.
fn commands_in(paragraph: &str) -> impl Iterator<Item = &str> {
    let names = paragraph.lines().filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    names.filter(|name| !matches!(*name, "" | "help"))
}

fn describe_all_commands(page: &mut String, world: &World) {
    let help = help_of(world, &[]);
    writeln!(page, "\n```text\n{help}\n```").unwrap();
    let after_usage = help.split("\n\n").skip(2);
    for group in after_usage.take_while(|paragraph| !paragraph.starts_with("Options:")) {
        let (heading, _) = group.split_once(':').unwrap();
        writeln!(page, "\n## {heading}").unwrap();
        for name in commands_in(group) {
            describe_command(page, world, &[name]);
        }
    }
}

fn describe_command(page: &mut String, world: &World, words: &[&str]) {
    let help = help_of(world, words);
    writeln!(page, "\n### postern {}\n\n```text\n{help}\n```", words.join(" ")).unwrap();
    let listing = help.split("\n\n").find(|paragraph| paragraph.starts_with("Commands:"));
    for name in commands_in(listing.unwrap_or_default()) {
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
    let mut page = INTRODUCTION.to_owned();
    describe_all_commands(&mut page, &owner.world);
    assert_eq!(page.matches("-v, --verbose").count(), 1, "the global flags are shown once");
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
