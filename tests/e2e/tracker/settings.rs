//! `[labels]`, in a repository's settings and in the user's.

use serde_json::json;

use super::fake::{Fake, REPO, issue};
use super::{facts, numbers, report};
use crate::support::{Repo, World};

fn github() -> Fake {
    let labelled = |(number, label)| issue(number, json!({"labels": [label]}));
    Fake::new((1..).zip(["bloqueado", "Waiting for: Legal", "parked"]).map(labelled))
}

fn set_for_user(world: &World, text: &str) {
    let folder = world.path().join("home/.config/postern");
    std::fs::create_dir_all(&folder).unwrap();
    std::fs::write(folder.join("config.toml"), text).unwrap();
}

#[test]
fn the_repositorys_labels_win_over_the_users_and_those_over_the_defaults() {
    let github = github();
    let world = github.world();
    assert_eq!(numbers(&facts(&world)["risks"]), [1]);
    set_for_user(&world, "[labels]\nblocked = ['waiting for']\n");
    assert_eq!(numbers(&facts(&world)["risks"]), [2]);
    let repo = Repo::init(&world, "shop", &[]);
    repo.write(".git/postern/config.toml", "[labels]\nblocked = ['parked']\n");
    assert_eq!(numbers(&repo.postern(&["report", REPO, "--json"]).json()["risks"]), [3]);
    let mut tools = world.mcp(&["serve", "tracker", "--repo", "shop", "--allow", REPO]);
    assert_eq!(numbers(&tools.call("get_activity", json!({}))["risks"]), [3]);
}

#[test]
fn a_mistake_in_them_is_named() {
    let github = github();
    let world = github.world();
    for (text, words) in [
        ("[labels]\nblokced = []", "did you mean `blocked`?"),
        ("blocked = []", "it belongs under [labels]"),
        ("[labels]\nfix = [' ']", "can't be blank"),
    ] {
        set_for_user(&world, text);
        let stderr = report(&world, &[]).ok().stderr;
        assert!(stderr.contains(words), "{stderr}");
    }
}
