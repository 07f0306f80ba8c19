//! `postern mcp`, against Postern's own servers and a home-made one with a fault to order.

mod call;
mod check;
mod http;
mod list;
mod own;
#[cfg(unix)]
mod processes;
#[cfg(unix)]
mod pty;
mod scripts;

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
