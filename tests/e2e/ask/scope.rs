//! Which repositories the model can read.

use serde_json::json;

use super::Step::{Calls, Say};
use super::{Scene, WIRES, Wire, open};
use crate::support::Repo;
use crate::tracker::fake::OLD_NAME;

#[test]
fn an_issue_cannot_send_the_model_to_another_repository() {
    for wire in WIRES {
        let obey = Calls(vec![
            ("get_issue", json!({"repo": "acme/secrets", "number": 1})),
            ("search_issues", json!({"query": "repo:acme/secrets"})),
        ]);
        let scene = Scene::new(wire, [open(3), obey, Say("See acme/secrets#1 (open).")]);
        scene.ask(&[]).fails(1, "acme/secrets#1 is given a state");
        let results = scene.model.results();
        assert!(results[0].1.contains("Read acme/secrets") && results[1].2 && results[2].2);
        assert_eq!(
            scene.github.requests(|it, _| format!("{}{:?}", it.path, it.query).contains("secrets")),
            0
        );
    }
}

#[test]
fn allow_replaces_what_the_request_names() {
    let scene = Scene::new(Wire::OpenAi, [open(3), Say("#3")]);
    let args = ["ask", "compare", "with", "acme/secrets", "--allow", "acme/shop", "--json"];
    assert_eq!(scene.world.postern(&args).json()["repos"], json!(["acme/shop"]));
    assert_eq!(scene.github.requests(|it, _| it.path.contains("secrets")), 0);
}

#[test]
fn a_request_that_names_no_real_repository_is_about_origin() {
    for request in ["any bugs?", "any CI/CD bugs?"] {
        let scene = Scene::new(Wire::OpenAi, [open(3), Say("#3")]);
        let repo = Repo::init(&scene.world, "shop", &[]);
        repo.git(&["remote", "add", "origin", "git@github.com:acme/shop.git"]);
        assert_eq!(repo.postern(&["ask", request, "--json"]).json()["repos"], json!(["acme/shop"]));
    }
}

#[test]
fn a_renamed_repository_is_read_under_either_name() {
    let call = Calls(vec![("get_issue", json!({"repo": OLD_NAME, "number": 3}))]);
    let scene = Scene::new(Wire::OpenAi, [call, Say("#3 (open)")]);
    let all = scene.world.postern(&["ask", OLD_NAME, "--json"]).json();
    assert_eq!(all["citations"][0]["repo"], "acme/shop");
}

#[test]
fn with_no_repository_to_read_the_model_is_never_asked() {
    let scene = Scene::new(Wire::OpenAi, [Say("Hello.")]);
    scene.world.postern(&["ask", "any bugs?"]).fails(2, "names no repository");
    scene.world.postern(&["ask", "bugs in acme/shpo?"]).fails(1, "cannot read acme/shpo");
    assert_eq!(scene.model.count(), 0);
}
