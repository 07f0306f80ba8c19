//! The terminal, `--json` and the review page agree on what needs the owner.

use regex::Regex;
use serde_json::{Value, json};

use super::{OnTask, add};
use crate::support::{Page, Repo};

const CHECK: &str = "[[check]]\nsandbox = false\nname = 'tests'\nrun = 'test ! -f broken'\n";
const NOTHING: &str = "Nothing is held, and no task needs you.";

/// Asserts that all three show just these tasks as needing the owner, each for its reason, and `count` things in all.
/// The tasks are given in the order of their names.
#[track_caller]
fn assert_all_agree(owner: &Repo, page: &Page, expected: &[(&str, &str)], count: usize) {
    let expected_names: Vec<&str> = expected.iter().map(|(name, _)| *name).collect();
    let expected: Vec<(String, String)> =
        expected.iter().map(|(name, need)| (name.to_string(), need.to_string())).collect();

    let status = owner.postern(&["status", "--json"]).json();
    assert_eq!(needs_in_json(&status), expected, "in JSON");
    assert_eq!(status["needsYou"], count, "in JSON");

    let text = owner.postern(&["status"]).ok().stdout;
    assert_eq!(names_on_terminal(&text), expected_names, "{text}");
    assert_eq!(text.contains(NOTHING), count == 0, "{text}");

    assert_eq!(needs_on_page(&page.get("inbox")), expected, "on the page");
    let news: Value = serde_json::from_str(&page.get("news")).unwrap();
    assert_eq!(news["waiting"], count, "in the page's title");
}

fn needs_in_json(status: &Value) -> Vec<(String, String)> {
    let mut needs = Vec::new();
    for task in status["tasks"].as_array().unwrap() {
        if let Some(need) = task["needs"].as_str() {
            needs.push((task["name"].as_str().unwrap().to_owned(), need.to_owned()));
        }
    }
    needs.sort();
    needs
}

fn names_on_terminal(text: &str) -> Vec<&str> {
    let Some((_, rest)) = text.split_once("Tasks that need you\n") else {
        return Vec::new();
    };
    let section = rest.split("\n\n").next().unwrap();
    let headlines = section.lines().filter(|line| !line.starts_with("   "));
    let mut names: Vec<_> = headlines.map(|line| line.split_whitespace().next().unwrap()).collect();
    names.sort();
    names
}

fn needs_on_page(html: &str) -> Vec<(String, String)> {
    let row = Regex::new(r#"<li id="row-agent(?:/|&#x2f;|%2F)(\w+)""#).unwrap();
    let mut needs = Vec::new();
    for (group, need) in [
        ("held", "held_work"),
        ("stuck", "revoked_token"),
        ("questions", "question"),
        ("ready", "review"),
        ("failed", "failed_check"),
        ("unsent", "unsent_review"),
    ] {
        let Some((_, rest)) = html.split_once(&format!(r#"<section id="group-{group}""#)) else {
            continue;
        };
        let section = rest.split("</section>").next().unwrap();
        for found in row.captures_iter(section) {
            needs.push((found[1].to_owned(), need.to_owned()));
        }
    }
    needs.sort();
    needs
}

#[test]
fn each_reason_counts_everywhere_until_the_owner_sees_to_it() {
    let mut scene = OnTask::with(CHECK, &["--read", "main"]);
    let page = Page::start(&scene.owner, &["--no-open"]);
    scene.send(&[("a", "in progress\n")], &[]);
    assert_all_agree(&scene.owner, &page, &[], 0);

    scene.hand_out("asking", "main");
    scene.tool("update_task", json!({"comment": "Which way should it round?"}));
    scene.hand_out("failing", "main");
    scene.send(&[("broken", "yes\n")], &[]);
    scene.own(&["check", "failing"]).fails(1, "1 check failed");
    scene.hand_out("guarded", "main");
    scene.send_held(&[(".github/workflows/ci.yml", "on: push\n")], &[]);
    scene.hand_out("ready", "main");
    scene.send(&[("b", "done\n")], &["-o", "ready", "-o", "comment=All done"]);
    let all = [
        ("asking", "question"),
        ("failing", "failed_check"),
        ("guarded", "held_work"),
        ("ready", "review"),
    ];
    assert_all_agree(&scene.owner, &page, &all, 4);

    scene.own(&["task", "show", "asking"]).ok();
    assert_all_agree(&scene.owner, &page, &all, 4);
    scene.own(&["comment", "asking", "Up"]).ok();
    scene.own(&["reject"]).ok();
    scene.own(&["task", "show", "ready"]).ok();
    scene.own(&["check", "ready"]).ok();
    scene.own(&["merge", "ready"]).ok();
    // The merge has moved the base, and the work that failed is no better for it.
    assert_all_agree(&scene.owner, &page, &[("failing", "failed_check")], 1);

    scene.own(&["task", "close", "failing"]).ok();
    assert_all_agree(&scene.owner, &page, &[], 0);
}

#[test]
fn question_that_has_been_read_is_answered_only_in_its_thread_or_for_the_whole_task() {
    let scene = OnTask::new();
    let page = Page::start(&scene.owner, &["--no-open"]);
    let ask = |question: &str| {
        scene.tool("update_task", json!({"comment": question}));
        scene.task()["comments"].as_array().unwrap().last().unwrap()["id"].to_string()
    };
    let first = ask("Which way?");
    let second = ask("And the tax?");
    scene.send(&[("a", "meanwhile\n")], &[]);
    scene.own(&["task", "edit", "fix", "--title", "Round them"]).ok();
    scene.own(&["comment", "fix", "--at", "a:1", "On something else"]).ok();
    scene.own(&["comment", "fix", "--reply-to", &second, "Leave it"]).ok();
    assert_all_agree(&scene.owner, &page, &[("fix", "question")], 1);

    scene.own(&["comment", "fix", "--reply-to", &first, "Up"]).ok();
    assert_all_agree(&scene.owner, &page, &[], 0);
}

#[test]
fn unsent_review_and_revoked_token_count_everywhere() {
    let scene = OnTask::new();
    let page = Page::start(&scene.owner, &["--no-open"]);
    page.post("comment", "pending=true&text=Later");
    assert_all_agree(&scene.owner, &page, &[("fix", "unsent_review")], 1);
    page.post("send-review", "text=");
    assert_all_agree(&scene.owner, &page, &[], 0);

    scene.own(&["token", "revoke", "fix"]).ok();
    assert_all_agree(&scene.owner, &page, &[("fix", "revoked_token")], 1);
    scene.own(&["token", "add", "another", "--write", "agent/fix"]).ok();
    assert_all_agree(&scene.owner, &page, &[], 0);
}

#[test]
fn task_whose_commit_is_missing_can_be_dropped_as_the_hint_says() {
    let owner = Repo::shop();
    add(&owner, "broken");
    owner.write(".git/refs/heads/agent/broken", format!("{}\n", "1".repeat(40)));
    let drop = ["task", "close", "broken", "--delete"];
    owner.postern(&drop).fails(1, "`git update-ref -d refs/heads/agent/broken`");
    owner.git(&["update-ref", "-d", "refs/heads/agent/broken"]);
    owner.postern(&drop).ok();
    assert!(!owner.postern(&["task", "list"]).ok().stdout.contains("broken"));
}

#[test]
fn task_that_cannot_be_read_spoils_no_other() {
    let breakages: [fn(&Repo); 3] = [
        |owner| owner.write(".git/refs/heads/agent/broken", format!("{}\n", "1".repeat(40))),
        |owner| {
            let damage = "UPDATE tasks SET starts = 'no commit' WHERE branch = 'agent/broken'";
            owner.database().execute(damage, []).unwrap();
        },
        |owner| {
            let damage = "INSERT INTO runs SELECT id, 0, '{', '{', '{' FROM tasks WHERE branch = 'agent/broken'";
            owner.database().execute(damage, []).unwrap();
        },
    ];
    for break_it in breakages {
        let scene = OnTask::new();
        scene.send(&[("a", "done\n")], &["-o", "ready"]);
        add(&scene.owner, "broken");
        break_it(&scene.owner);
        let page = Page::start(&scene.owner, &["--no-open"]);

        let status = scene.own(&["status", "--json"]).json();
        assert_eq!(status["brokenTasks"][0]["branch"], "agent/broken");
        assert_eq!(needs_in_json(&status), [("fix".to_owned(), "review".to_owned())]);
        assert!(scene.own(&["status"]).ok().stdout.contains("agent/broken can't be read"));
        for flags in [&[][..], &["--all"], &["--json"]] {
            let listed = scene.own(&[&["task", "list"], flags].concat()).fails(1, "agent/broken");
            assert!(listed.stdout.contains("Round prices half up"), "{listed}");
        }
        scene.own(&["prune"]).fails(1, "agent/broken can't be read");
        scene.own(&["task", "show", "fox"]).fails(1, "did you mean fix?");
        let inbox = page.get("inbox");
        assert!(inbox.contains("broken</bdi> can't be read"), "{inbox}");
        assert!(inbox.contains("Round prices half up"));
        assert!(page.get("tasks").contains("Round prices half up"));
        assert!(page.get("changes?branch=agent/fix").contains("done"));
        page.post("merge", &format!("method=merge&shown={}", scene.agent.id("HEAD")));
        assert_eq!(scene.owner.id("main"), scene.agent.id("HEAD"));
    }
}

#[test]
fn undoing_a_rewrite_is_no_disturbance() {
    let scene = OnTask::new();
    scene.send(&[("a", "first\n")], &[]);
    scene.agent.write("a", "second\n");
    scene.agent.git(&["commit", "-qa", "--amend", "--no-edit"]);
    scene.agent.git(&["push", "-qf"]);
    scene.own(&["undo", "2"]).ok();
    assert_eq!(scene.own(&["status", "--json"]).json()["disturbed"], json!([]));
}

#[test]
fn accepting_a_mend_settles_the_held_work_that_it_amends_and_no_other() {
    let scene = OnTask::new();
    let start = scene.agent.id("HEAD");
    scene.send_held(&[(".github/workflows/ci.yml", "on: push\n")], &[]);
    scene.agent.git(&["reset", "-q", "--hard", &start]);
    scene.agent.commit("Set a variable", &[(".envrc", "one\n")]);
    scene.agent.try_git(&["push"]).fails(1, "held");
    for text in ["two\n", "three\n"] {
        scene.agent.write(".envrc", text);
        scene.agent.git(&["commit", "-qa", "--amend", "-m", text]);
        scene.agent.try_git(&["push"]).fails(1, "held");
    }
    scene.own(&["accept", "4"]).ok();
    let status = scene.own(&["status", "--json"]).json();
    assert_eq!(super::each(&status["held"], "number"), [1]);
    let kept = scene.owner.git(&["for-each-ref", "--format=%(refname)", "refs/postern/held"]);
    assert_eq!(kept, "refs/postern/held/1");
}

#[test]
fn branch_that_is_kept_from_agents_counts_everywhere() {
    let owner = Repo::shop();
    let _share = owner.share(&["--read", "main"]);
    add(&owner, "fix");
    let page = Page::start(&owner, &["--no-open"]);
    let secret = format!("ghp_{}7Hq2LmW9xZc4Vb8Nt3Rk6Jd1Fs5Gp0YaUeT\n", 'a');
    owner.commit("Configure", &[("deploy/env", &secret)]);
    assert_all_agree(&owner, &page, &[], 1);
    assert!(page.get("inbox").contains("agents get main only up to"));
}

#[test]
fn held_work_can_be_read_and_accepted_on_the_page_while_the_database_is_damaged() {
    let scene = OnTask::new();
    scene.send_held(&[(".github/workflows/ci.yml", "on: push\n")], &[]);
    scene.share.stop();
    scene.owner.damage_database();
    let page = Page::start(&scene.owner, &["--no-open"]);
    // The damage needs the owner too.
    assert_all_agree(&scene.owner, &page, &[], 2);
    let status = scene.owner.postern(&["status", "--json"]).json();
    assert!(status["tasksError"].as_str().unwrap().contains("is damaged"));
    assert!(page.get("inbox").contains("changes?number=1"));
    assert!(page.get("changes?number=1").contains("ci.yml"));
    page.post("accept", "number=1");
    assert_eq!(scene.owner.states(), ["landed"]);
}
