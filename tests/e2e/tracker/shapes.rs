//! Languages, formats, comparisons, and which repositories a report is on.

use serde_json::json;

use super::fake::{Fake, OLD_NAME, REPO, Reply, issue, merged};
use super::{numbers, report};

fn github() -> Fake {
    let mut june = merged(1, "2026-06-10T00:00:00Z");
    june["created_at"] = json!("2026-06-01T00:00:00Z");
    let github = Fake::new([
        june,
        merged(2, "2026-07-10T00:00:00Z"),
        merged(3, "2026-07-11T00:00:00Z"),
        issue(4, json!({})),
    ]);
    github.answer(
        "acme/api",
        Reply::ok(json!({"full_name": "acme/api", "html_url": "https://github.com/acme/api"})),
    );
    github.answer("acme/api/issues", Reply::ok(json!([issue(9, json!({"labels": ["api"]}))])));
    github
}

#[test]
fn the_period_is_understood_in_any_language_and_written_in_the_one_asked_for() {
    let github = github();
    let title = |flags: &[&str]| {
        let page = github
            .world()
            .with("LANG", "ja_JP.UTF-8")
            .postern(&[&["report", REPO], flags].concat())
            .ok()
            .stdout;
        page.lines().next().unwrap().to_owned()
    };
    assert_eq!(title(&["--period", "julio de 2026"]), "# acme/shop: July 2026");
    assert_eq!(title(&["--period", "2026年7月", "--lang", "es"]), "# acme/shop: julio de 2026");
    assert_eq!(title(&["--period", "2026-07", "--lang", "zh-CN"]), "# acme/shop：2026年7月");
    report(&github.world(), &["--lang", "fr"]).fails(2, "choose en, es, ja, zh");
}

#[test]
fn the_period_before_is_counted_and_stays_out_of_the_lists() {
    let github = github();
    let facts = report(&github.world(), &["--compare", "--json"]).json();
    let previous = json!({
        "pulls_merged": 1, "pulls_closed_unmerged": 0, "pulls_opened": 1, "issues_opened": 0, "issues_closed": 0,
        "in_progress": 0, "pending": 0,
    });
    assert_eq!(facts["previous"], previous);
    assert_eq!(numbers(&facts["pulls_merged"]), [3, 2]);
    assert_eq!(facts["previous_window"]["end"], facts["window"]["start"]);
}

#[test]
fn slack_and_text_ping_nobody() {
    let github = github();
    github.data().items[1]["title"] = json!("Tell <!channel> <@U1> @here and @ana");
    for format in ["slack", "text"] {
        let text = report(&github.world(), &["--format", format]).ok().stdout;
        assert!(text.contains("Tell"), "{text}");
        assert!(text.contains("https://github.com/acme/shop/issues/2"), "{text}");
        for markup in ["<!c", "@U", "@here", "@ana", "]("] {
            assert!(!text.contains(markup), "{markup} in {text}");
        }
    }
}

#[test]
fn a_repository_can_be_named_by_any_of_its_addresses() {
    let github = github();
    for address in [
        "https://github.com/acme/shop",
        "https://www.github.com/acme/shop/pulls?q=is%3Aopen",
        "https://github.com/acme/shop?tab=readme#top",
        "github.com/acme/shop/",
        "git@github.com:acme/shop.git",
        " acme/shop.git ",
    ] {
        assert_eq!(
            github.world().postern(&["report", address, "--json"]).json()["repo"],
            REPO,
            "{address}"
        );
    }
}

#[test]
fn an_address_picks_its_tracker_and_one_on_another_host_is_refused() {
    let github = github();
    let gitea = Fake::new([]);
    let world = github.world().with("GITEA_URL", "https://forge.invalid");
    world.postern(&["report", "https://github.com/acme/shop"]).ok();
    let world = world.with("GITEA_URL", format!("{}/git", gitea.url));
    world.postern(&["report", &format!("{}/git/acme/shop/issues/4", gitea.url)]);
    assert_eq!(gitea.data().log[0].0.path, "/git/api/v1/repos/acme/shop");
    let refused = world.postern(&["report", "https://me:secret@forge.invalid/acme/shop"]);
    assert!(!refused.fails(2, "that address is on forge.invalid").stderr.contains("secret"));
    world.postern(&["report", "https://github.com/acme"]).fails(2, "names no repository");
}

#[test]
fn several_repositories_make_one_report_with_each_once() {
    let github = github();
    let facts = report(&github.world(), &["acme/api", OLD_NAME, "--json"]).json();
    let reports = facts["reports"].as_array().unwrap();
    let repos: Vec<_> = reports.iter().map(|report| &report["repo"]).collect();
    assert_eq!(repos, [REPO, "acme/api"]);
    let page = report(&github.world(), &["acme/api", "--label", "API"]).ok().stdout;
    assert!(page.contains("\n## acme/shop\n"), "{page}");
    assert!(page.contains("\n#### New issues (1)\n"), "{page}");
    assert_eq!(
        report(&github.world(), &["acme/gone"]).fails(1, "cannot read acme/gone").stdout,
        ""
    );
}

#[test]
fn only_the_same_report_takes_a_comments_place() {
    let github = github();
    let kinds: [&[&str]; 5] =
        [&[], &["--brief"], &["--lang", "es"], &["--author", "dev"], &["acme/api"]];
    for flags in kinds.iter().chain(&kinds) {
        report(&github.world(), &[flags, &["--post-to", "4"][..]].concat()).ok();
    }
    assert_eq!(github.data().comments.len(), 4);
}

#[test]
fn a_period_that_has_not_begun_says_so_and_is_never_posted() {
    let github = github();
    let run = |flags: &[&str]| {
        github.world().postern(&[&["report", REPO, "--period", "2199-01"], flags].concat())
    };
    run(&["--post-to", "4"]).fails(2, "has not begun");
    assert_eq!(github.request_count(), 0);
    assert!(run(&[]).ok().stdout.contains("**The period has not begun yet.**"));
}
