//! Reports and the tracker tools, against a small GitHub on loopback.

mod access;
pub mod fake;
mod in_repository;
mod narrowing;
mod posting;
mod reports;
mod reviews;
mod settings;
mod shapes;
mod tools;

use serde_json::Value;

use crate::support::{Output, World};
use fake::REPO;

/// Reports on July 2026.
fn report(world: &World, flags: &[&str]) -> Output {
    world.postern(&[&["report", REPO, "--period", "2026-07"], flags].concat())
}

fn facts(world: &World) -> Value {
    report(world, &["--format", "json"]).json()
}

#[track_caller]
fn numbers(items: &Value) -> Vec<u64> {
    items.as_array().unwrap().iter().map(|item| item["number"].as_u64().unwrap()).collect()
}
