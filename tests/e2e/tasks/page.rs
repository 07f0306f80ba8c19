//! The review page's server, with no browser: who may enter, and what its buttons may do.
//!
//! `scripts/tests/page` has what an owner sees and does in it.

use serde_json::json;

use super::{OnTask, cart, each};
use crate::support::{Page, Repo, exchange};
use crate::tracker::fake::{Fake, issue};

fn with_page() -> (OnTask, Page) {
    let work = OnTask::new();
    let page = Page::start(&work.owner, &["--no-open"]);
    (work, page)
}

#[test]
fn page_refuses_to_listen_beyond_loopback() {
    Repo::shop().postern(&["review", "--no-open", "--listen", "0.0.0.0:0"]).fails(2, "ssh -L");
}

#[test]
fn only_the_key_opens_the_page() {
    let (work, page) = with_page();
    assert!(page.get("inbox").contains("Round prices half up"));
    let bearer = format!("Bearer {}", work.token);
    let planted = format!("postern_review={}", work.token);
    for cookie in ["", "postern_review=", &planted] {
        for rest in ["inbox", "news", "assets/main.js", "nowhere"] {
            let reply = page.ask("GET", rest, &[("Cookie", cookie), ("Authorization", &bearer)]);
            assert_eq!(reply.status, 403, "{rest} with {cookie:?}");
        }
    }
    for key in ["", &work.token, &page.key[1..]] {
        let reply = exchange(&page.address, &format!("GET /?key={key}"), &[], b"");
        assert_eq!(reply.status, 403);
        assert!(!(reply.head + &reply.body).contains(&page.root));
    }
}

#[test]
fn key_opens_nothing_on_the_agents_port() {
    let (work, page) = with_page();
    let bearer = format!("Bearer {}", page.key);
    assert_eq!(work.share.http("GET /shop.git/task", &[("Authorization", &bearer)], b"").0, 401);
    let inbox = format!("GET {}/inbox", page.root);
    assert_eq!(work.share.http(&inbox, &[("Cookie", &page.cookie)], b"").0, 404);
}

#[test]
fn another_host_or_origin_is_refused_even_with_the_key() {
    let (work, page) = with_page();
    let port = page.address.rsplit(':').next().unwrap();
    let status = |host: &str| page.ask("GET", "inbox", &[("Host", host)]).status;
    assert_eq!(status(&format!("localhost:{port}")), 200);
    assert_eq!(status(&format!("rebound.example:{port}")), 403);
    assert_eq!(status("localhost:1"), 403);
    for origin in ["null", "", "http://127.0.0.1:1"] {
        assert_eq!(page.ask("POST", "close?branch=agent/fix", &[("Origin", origin)]).status, 403);
    }
    assert_eq!(page.ask("GET", "close?branch=agent/fix", &[]).status, 405);
    assert_eq!(work.told()["state"], "open");
}

#[cfg(target_os = "linux")]
#[test]
fn browser_is_started_with_an_address_that_works_once() {
    let mut owner = Repo::shop();
    let top = owner.world.path().display().to_string();
    let browser = format!("echo \"$1\" >{top}/part && mv {top}/part {top}/opened");
    owner.world = owner.world.with_program("xdg-open", &browser);
    let page = Page::start(&owner, &[]);
    owner.world.await_file("opened");
    let opened = owner.read("../opened");
    assert!(!opened.contains(&page.key));
    let request = opened.trim().replace(&format!("http://{}", page.address), "GET ");
    let statuses = [(); 2].map(|()| exchange(&page.address, &request, &[], b"").status);
    assert_eq!(statuses, [303, 403]);
}

#[test]
fn merge_takes_only_the_commit_that_was_shown() {
    let (work, page) = with_page();
    work.send(&[("a", "read\n")], &[]);
    let shown = work.agent.id("HEAD");
    let main = work.owner.id("main");
    work.send(&[("b", "unread\n")], &[]);
    for method in ["merge", "squash", "rebase"] {
        let reply =
            page.post("merge", &format!("method={method}&shown={shown}&ignores_checks=true"));
        assert!(page.get(reply["with"].as_str().unwrap()).contains("Nothing was merged"));
        assert_eq!(work.owner.id("main"), main);
    }
    page.post("merge", &format!("method=merge&shown={}", work.agent.id("HEAD")));
    assert_eq!(work.owner.id("main"), work.agent.id("HEAD"));
}

#[test]
fn checks_run_no_commit_that_came_after_the_last_look() {
    let work = OnTask::with("[[check]]\nsandbox = false\nname = 'tests'\nrun = 'true'", &[]);
    let page = Page::start(&work.owner, &["--no-open"]);
    work.send(&[("a", "read\n")], &[]);
    work.own(&["diff", "fix"]).ok();
    work.send(&[("b", "unread\n")], &[]);
    let reply = page.post("check", &format!("shown={}", work.agent.id("HEAD")));
    assert!(reply.to_string().contains("nothing was run"), "{reply}");
}

#[test]
fn refusals_name_what_the_page_offers_and_no_flag() {
    let task = OnTask::with("[[check]]\nsandbox = false\nname = 'tests'\nrun = 'false'", &[]);
    let page = Page::start(&task.owner, &["--no-open"]);
    let assert_refusal = |action: &str, fields: &str, next_step: &str| {
        let reply = page.post(action, fields).to_string();
        assert!(reply.contains(next_step), "{reply}");
        assert!(!reply.contains("--"), "{reply}");
        assert!(!reply.contains("postern "), "{reply}");
    };
    let merge = || format!("method=merge&shown={}", task.agent.id("HEAD"));

    assert_refusal("add", "name=other&title=Two%0Alines&body=", "in the description");
    assert_refusal("add", "name=fix&title=Again&body=", "another name");
    assert_refusal("accept", "number=99", "Activity page");
    assert_refusal("revoke", "name=nobody", "Activity page");
    assert_refusal("merge", &merge(), "Drop the task");

    task.send(&[("a", "read\n")], &[]);
    task.own(&["check", "fix"]).fails(1, "failed");
    assert_refusal("merge", &merge(), "Run checks");

    task.own(&["diff", "fix"]).ok();
    task.send(&[("b", "unread\n")], &[]);
    assert_refusal("merge", &merge(), "read what is new");

    task.own(&["diff", "fix"]).ok();
    task.owner.git(&["config", "merge.ff", "only"]);
    task.owner.commit("Go on", &[("c", "later\n")]);
    assert_refusal("merge", &format!("{}&ignores_checks=true", merge()), "choose Squash or Rebase");

    task.own(&["task", "close", "fix"]).ok();
    assert_refusal("merge", &merge(), "Reopen");
}

#[test]
fn fetching_a_page_is_not_a_look() {
    let (work, page) = with_page();
    work.send(&[("a", "read\n")], &[]);
    work.own(&["diff", "fix"]).ok();
    work.send(&[("b", "unread\n")], &["-o", "comment=Done"]);
    page.get("changes?branch=agent/fix");
    page.get("task?branch=agent/fix");
    assert_eq!(work.task()["unread"], 1);
    work.own(&["merge", "fix"]).fails(1, "postern diff");
    let version =
        format!("tip={}&forks={}&base=main", work.agent.id("HEAD"), work.owner.id("main"));
    page.post("looked", &format!("whole=true&{version}"));
    work.own(&["merge", "fix"]).ok();
}

#[test]
fn no_get_changes_what_the_owner_has_read_or_written() {
    let (fix, page) = with_page();
    fix.send(&[("a", "read\n")], &[]);
    fix.own(&["diff", "fix"]).ok();
    fix.send(&[("cart.txt", &cart(&[(15, "unread")]))], &["-o", "comment=Done"]);
    let tip = fix.agent.id("HEAD");
    let main = fix.owner.id("main");
    fix.send_held(&[(".envrc", "x\n")], &[]);
    page.post("comment", "pending=true&text=Unsent");
    let log_before = fix.owner.log();

    let span = format!("tip={tip}&base={main}");
    let old_blob = fix.owner.id("main:cart.txt");
    let new_blob = fix.owner.id("agent/fix:cart.txt");
    let file = format!("file?{span}&path=cart.txt&old={old_blob}&new={new_blob}");
    let addresses = [
        "inbox",
        "news",
        "activity",
        "tasks",
        "agent?branch=agent/fix",
        "refused-methods?branch=agent/fix",
        &format!("tallies?{span}"),
        "task?branch=agent/fix",
        &format!("task?branch=agent/fix&shown={tip}&read_up_to=0"),
        "changes?branch=agent/fix",
        "changes?branch=agent/fix&new=true",
        &format!("changes?branch=agent/fix&commit={tip}"),
        "changes?number=1",
        "changes?number=3",
        &format!("around-changes?branch=agent/fix&shown={tip}&new={tip}&is_whole=true"),
        "around-changes?number=3&is_whole=true",
        &format!("more-files?branch=agent/fix&{span}"),
        &file,
        &format!("{file}&expansion=all&old_start=0&new_start=0&length=11"),
        &format!("content?{span}&id={new_blob}&path=cart.txt"),
    ];
    for address in addresses {
        page.get(address);
    }
    for action in ["looked", "looked-at-submission", "read", "viewed", "send-review"] {
        assert_eq!(page.ask("GET", &format!("{action}?branch=agent/fix"), &[]).status, 405);
    }

    assert_eq!(fix.owner.log(), log_before);
    fix.own(&["accept", "3"]).fails(1, "postern diff");
    fix.own(&["merge", "fix"]).fails(1, "postern diff");
    assert_eq!(fix.task()["unread"], 1);
    assert!(page.get("task?branch=agent/fix").contains("pending-entry"));
    assert!(!page.get("changes?branch=agent/fix").contains("file folded"));
}

#[test]
fn conversation_offers_what_is_new_once_work_has_come_after_a_look() {
    let (fix, page) = with_page();
    fix.send(&[("a", "read\n")], &[]);
    fix.own(&["diff", "fix"]).ok();
    assert!(page.get("task?branch=agent/fix").contains("Read the changes"));
    fix.send(&[("b", "unread\n")], &[]);
    assert!(page.get("task?branch=agent/fix").contains("Read what is new"));
}

#[test]
fn pending_comments_outlive_the_server_and_reach_the_agent_together() {
    let (work, page) = with_page();
    work.send(&[("cart.txt", &cart(&[(5, "five")]))], &[]);
    let place = format!("pending=true&commit={}&path=cart.txt", work.agent.id("HEAD"));
    page.post("comment", &format!("{place}&first=5&last=5&text=Why"));
    page.post("comment", &format!("{place}&first=8&last=9&text=And+these"));
    assert_eq!(work.told()["comments"], json!([]));
    drop(page);
    Page::start(&work.owner, &["--no-open"]).post("send-review", "text=Two+things");
    assert_eq!(each(&work.told()["comments"], "text"), ["Why", "And these", "Two things"]);
}

#[test]
fn no_button_of_an_earlier_task_acts_on_a_later_one_of_its_name() {
    let (mut scene, page) = with_page();
    let earlier = page.query_of("fix");
    scene.own(&["task", "close", "fix", "--delete"]).ok();
    scene.hand_out("fix", "main");
    scene.send(&[("a", "new\n")], &[]);
    let before = scene.task();
    let fields = format!(
        "text=a&title=a&body=a&method=squash&shown={}&key=a&viewed=true&cursor=9",
        scene.agent.id("HEAD")
    );
    let actions = [
        "close",
        "drop",
        "reopen",
        "prune",
        "edit",
        "leave-parent",
        "dismiss-merge",
        "merge",
        "check",
        "comment",
        "send-review",
        "viewed",
        "read",
        "start",
        "stop",
        "invite",
    ];
    for action in actions {
        let reply = page.post_to(&format!("{action}?{earlier}&{fields}")).to_string();
        assert!(reply.contains("that task is gone"), "{action}: {reply}");
    }
    assert_eq!(scene.task(), before);
}

#[test]
fn page_that_was_opened_while_the_branch_was_gone_can_be_updated() {
    let (scene, page) = with_page();
    scene.send(&[("a", "1\n")], &[]);
    for address in ["task?branch=agent/fix&read_up_to=0", "agent?branch=agent/fix&is_update=true"] {
        assert!(page.get(address).contains("Show what is new"));
    }
}

#[test]
fn task_that_has_been_cleared_away_takes_no_comment() {
    let (scene, page) = with_page();
    page.post("comment", "pending=true&text=Unsent");
    scene.own(&["task", "close", "fix", "--delete"]).ok();
    for (action, fields) in
        [("comment", "text=a"), ("comment", "text=a&pending=true"), ("send-review", "text=")]
    {
        assert!(page.post(action, fields).to_string().contains("can only be read"), "{action}");
    }
    scene.own(&["comment", "fix", "Hello"]).fails(1, "can only be read");
}

#[test]
fn new_task_takes_its_title_and_text_from_an_issue() {
    let github = Fake::new([issue(7, json!({"title": "Totals are off", "body": "Fix it."}))]);
    let owner = Repo::init(&github.world(), "shop", &[]).stocked();
    owner.git(&["remote", "add", "origin", "https://github.com/acme/shop"]);
    let page = Page::start(&owner, &["--no-open"]);
    for (typed, refusal) in [("8", "cannot read issue 8"), ("seven", "only the number")] {
        let reply = page.post_to(&format!("add?name=fix&issue={typed}")).to_string();
        assert!(reply.contains(refusal), "{reply}");
    }
    page.post_to("add?name=fix&title=&issue=+%237");
    let task = owner.postern(&["task", "show", "fix", "--json"]).json();
    assert_eq!(task["title"], "Totals are off");
    assert!(task["body"].as_str().unwrap().ends_with("> Fix it."));
}

#[test]
fn wrong_address_gets_a_sentence_and_a_next_step() {
    let (_it, page) = with_page();
    let missing = "1".repeat(40);
    let wrong = [
        "nowhere",
        "task",
        "task?branch=agent/none",
        "task?branch=..",
        "task?branch=agent/fix&serial=99",
        "actions?serial=1&first=-1&last=2",
        "changes?number=99",
        "changes?number=-1",
        &format!("file?path=a&new={missing}"),
    ];
    for rest in wrong {
        let reply = page.ask("GET", rest, &[]);
        assert!((400..500).contains(&reply.status), "{rest}: {}", reply.status);
        assert!(reply.body.contains(r#"class="failure"#), "{rest}: {}", reply.body);
        assert!(reply.header("content-security-policy").starts_with("default-src 'none'"));
    }
}

#[test]
fn ctrl_c_ends_the_page_and_its_running_check() {
    let work = OnTask::with(
        "[[check]]\nsandbox = false\nname = 'slow'\nrun = 'touch ~/../begun; sleep 600'",
        &[],
    );
    let mut page = Page::start(&work.owner, &["--no-open"]);
    work.send(&[("a", "1\n")], &[]);
    page.post("check", &format!("shown={}", work.agent.id("HEAD")));
    work.owner.world.await_file("begun");
    work.owner.world.signal(&page.server, "INT");
    assert_eq!(page.server.0.wait().unwrap().code(), Some(0));
    assert_eq!(each(&work.task()["checks"], "state"), ["not_run"]);
}
