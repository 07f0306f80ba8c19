//! `postern mcp`, against Postern's own servers and a home-made one with a fault to order.

mod call;
mod cancelling;
mod check;
mod expectations;
mod http;
mod list;
mod own;
mod processes;
pub mod pty;
mod questions;
mod reading;
mod scripts;
mod sessions;
mod streams;
mod verdicts;
mod web;

use crate::support::{Output, POSTERN, World};

const STARTER: &[&str] = &["--", POSTERN, "serve", "starter"];

fn home_made(fault: &str) -> [&str; 4] {
    ["--", "sh", concat!(env!("CARGO_MANIFEST_DIR"), "/tests/e2e/workbench/server.sh"), fault]
}

fn example(name: &str) -> String {
    format!("{}/examples/{name}.toml", env!("CARGO_MANIFEST_DIR"))
}

fn mcp(world: &World, args: &[&str], server: &[&str]) -> Output {
    world.postern(&[&["mcp"], args, server].concat())
}

/// Runs `text` as the script `a.toml`.
fn script(world: &World, text: &str, flags: &[&str], server: &[&str]) -> Output {
    std::fs::write(world.path().join("a.toml"), text).unwrap();
    mcp(world, &[&["test", "a.toml"], flags].concat(), server)
}

#[track_caller]
fn step_fails(output: Output, words: &str) {
    let output = output.fails(1, "1 of 1 script failed");
    assert!(output.stdout.contains(words), "{output}");
}
