//! Where a token comes from, and where it may go.

use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use super::fake::{Fake, Reply, TOKEN, issue, pull};
use super::{facts, numbers, report};
use crate::support::{Repo, World};

/// Returns a world with no token, whose `gh` is this shell script.
fn signed_out(github: &Fake, gh: &str) -> World {
    github.world().with("GITHUB_TOKEN", "").with_program("gh", gh)
}

/// Returns the credentials that a report in `world` sends.
fn credentials(github: &Fake, world: &World) -> Vec<Option<String>> {
    github.data().log.clear();
    report(world, &[]);
    let data = github.data();
    let sent = data.log.iter().map(|(request, _)| request.headers.get("authorization"));
    let mut sent: Vec<_> = sent.map(|value| Some(value?.to_str().unwrap().to_owned())).collect();
    sent.dedup();
    sent
}

#[test]
fn the_token_comes_from_the_environment_or_else_from_gh_for_that_host() {
    let github = Fake::new([]);
    let gh = signed_out(&github, r#"echo "$*""#);
    let sent = |world: World| credentials(&github, &world).remove(0).unwrap();
    assert_eq!(sent(gh.clone()), format!("Bearer auth token --hostname {}", &github.url[7..]));
    assert_eq!(sent(gh.clone().with("GITHUB_TOKEN", "two\n")), "Bearer two");
    assert_eq!(sent(gh.with("GITHUB_TOKEN", "two").with("GH_TOKEN", "one")), "Bearer one");
}

#[test]
fn an_enterprise_server_gets_its_own_token_and_github_never_does() {
    let github = Fake::new([]);
    let sent = |world: World| credentials(&github, &world).remove(0).unwrap();
    let world = github.world().with("GH_TOKEN", "public").with("GITHUB_ENTERPRISE_TOKEN", "two");
    assert_eq!(sent(world.clone()), "Bearer public");
    let server = world.with("GITHUB_API_URL", format!("{}/api/v3", github.url));
    assert_eq!(sent(server.clone()), "Bearer two");
    assert_eq!(sent(server.clone().with("GH_ENTERPRISE_TOKEN", "one")), "Bearer one");
}

#[test]
fn an_enterprise_server_gets_the_usual_token_only_in_a_job_of_its_own() {
    let github = Fake::new([]);
    let sent = |world: World| credentials(&github, &world).remove(0);
    let world = signed_out(&github, "exit 1")
        .with("GH_TOKEN", "usual")
        .with("GITHUB_API_URL", format!("{}/api/v3", github.url));
    assert_eq!(sent(world.clone()), None);
    let job = world.with("GITHUB_ACTIONS", "true");
    assert_eq!(sent(job.clone().with("GITHUB_SERVER_URL", "https://github.com")), None);
    assert_eq!(sent(job.with("GITHUB_SERVER_URL", &github.url)).unwrap(), "Bearer usual");
}

#[test]
fn a_report_in_a_clone_of_a_fork_names_the_project() {
    let github = Fake::new([]);
    let url = "https://github.com/acme/shop";
    let fork =
        json!({"full_name": "acme/shop", "html_url": url, "parent": {"full_name": "first/shop"}});
    github.answer("/repos/acme/shop", Reply::ok(fork));
    let repo = Repo::init(&github.world(), "shop", &[]);
    repo.git(&["remote", "add", "origin", url]);
    repo.postern(&["report"]).fails(0, "postern report first/shop");
    assert!(!repo.postern(&["report", "acme/shop"]).ok().stderr.contains("fork"));
}

#[test]
fn a_remote_behind_an_ssh_alias_is_on_the_host_that_ssh_names() {
    let github = Fake::new([]);
    let ssh =
        r#"case "$*" in "-G -- Work_Hub") echo hostname GitHub.com;; *) echo hostname "$3";; esac"#;
    let repo = Repo::init(&github.world().with_program("ssh", ssh), "shop", &[]);
    repo.git(&["remote", "add", "origin", "git@Work_Hub:acme/shop.git"]);
    assert_eq!(repo.postern(&["report", "--json"]).json()["repo"], "acme/shop");
    repo.postern(&["report", "ssh://git@Work_Hub/acme/shop"]).ok();
    repo.postern(&["report", "https://Work_Hub/acme/shop"]).fails(2, "is on work_hub");
    repo.postern(&["report", "git@other:acme/shop"]).fails(2, "is on other");
}

#[test]
fn with_no_token_a_report_fits_in_the_hourly_limit() {
    let github = Fake::new((1..=40).map(|number| pull(number, json!({}))));
    let world = signed_out(&github, "echo 'not signed in'; exit 1");
    assert_eq!(credentials(&github, &world), [None]);
    assert!(github.request_count() <= 60);
    let facts = facts(&world);
    assert_eq!(numbers(&facts["in_progress"]).len(), 40);
    assert!(facts["notes"].to_string().contains("only the 10 most recently active of 40"));
    report(&world, &["--post-to", "1"]).fails(2, "--post-to needs a token");
}

#[test]
fn one_trackers_token_never_goes_to_the_other() {
    let github = Fake::new([]);
    let gitea = Fake::new([]);
    let world = github.world().with("GITEA_URL", &gitea.url);
    assert_eq!(credentials(&gitea, &world), [None]);
    assert_eq!(gitea.data().log[0].0.path, "/api/v1/repos/acme/shop");
    report(&world.with("GITEA_TOKEN", "other"), &["--forge", "github"]).ok();
    assert_eq!(
        github.requests(|request, _| request.headers["authorization"] != format!("Bearer {TOKEN}")),
        0
    );
}

#[test]
fn no_redirect_or_next_page_leads_to_another_host() {
    let other = Fake::new([]);
    let next = Reply::ok(json!([])).with("link", format!("<{}/next>; rel=\"next\"", other.url));
    for reply in [Reply::moved(&other.url), next] {
        let github = Fake::new([]);
        github.answer("/issues", reply);
        report(&github.world(), &[]).fails(1, "outside its own API");
    }
    assert_eq!(other.request_count(), 0);
}

#[test]
fn a_tracker_on_loopback_is_not_reached_through_a_proxy() {
    let github = Fake::new([]);
    let proxy = Fake::new([]);
    report(&github.world().with("HTTP_PROXY", &proxy.url), &[]).ok();
    assert_eq!(proxy.request_count(), 0);
}

#[test]
fn no_error_shows_a_secret() {
    let github = Fake::new([]);
    github.answer("/shop", Reply::error(401, &format!("Bad credentials: {TOKEN}\x1b[2J")));
    let with_password = github.url.replace("//", &format!("//me:{TOKEN}@"));
    for (world, code, words) in [
        (github.world(), 1, "Bad credentials: [token][2J"),
        (github.world().with("GITHUB_TOKEN", format!("{TOKEN}\nx")), 2, "cannot be sent"),
        (github.world().with("GITHUB_API_URL", with_password), 2, "not a plain web address"),
    ] {
        assert!(!report(&world, &[]).fails(code, words).stderr.contains(TOKEN));
    }
}

#[test]
fn the_cache_is_its_owners_alone_and_holds_no_token() {
    let github = Fake::new([issue(1, json!({}))]);
    let world = github.world();
    facts(&world);
    let folder = world.path().join("home/.cache/postern/tracker-v1");
    let mode = |path: &std::path::Path| path.metadata().unwrap().permissions().mode() & 0o777;
    let files: Vec<_> = folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    assert_eq!(mode(&folder), 0o700);
    assert_eq!(files.len(), 3);
    for file in files {
        assert_eq!(mode(&file), 0o600);
        assert!(!std::fs::read_to_string(file).unwrap().contains(TOKEN));
    }
}

#[test]
fn a_cache_that_cannot_be_written_does_not_stop_a_report() {
    let github = Fake::new([issue(1, json!({}))]);
    let world = github.world();
    std::fs::write(world.path().join("home/.cache"), "").unwrap();
    assert_eq!(numbers(&facts(&world)["pending"]), [1]);
}
