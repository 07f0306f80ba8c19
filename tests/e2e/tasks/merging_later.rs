//! A merge from the page that waits for its checks: what calls it off, and what is left if it doesn't happen.

use std::thread;
use std::time::Duration;

use super::OnTask;
use crate::support::Page;

/// Its check counts its runs in `runs`, and waits until there is a file `go`.
const WAITING_CHECK: &str = "[[check]]\nsandbox = false\nname = 'slow'\nrun = 'echo >>~/../runs; until [ -e ~/../go ]; do sleep 0.05; done'";

/// Returns the task's page once the page has nothing under way.
fn await_end_of_checks(page: &Page) -> String {
    while page.get("task?branch=agent/fix").contains("stop-checks") {
        thread::sleep(Duration::from_millis(20));
    }
    // That copy may have read the task just before the job ended. A browser is told to fetch another, too.
    page.get("task?branch=agent/fix")
}

/// Returns a task that is ready, and a page that has been asked to merge it and has started its check.
fn with_waiting_merge() -> (OnTask, Page) {
    let scene = OnTask::with(WAITING_CHECK, &[]);
    let page = Page::start(&scene.owner, &["--no-open"]);
    scene.send(&[("a", "1\n")], &["-o", "ready"]);
    page.post("merge", &format!("method=merge&shown={}", scene.agent.id("HEAD")));
    scene.owner.world.await_file("runs");
    (scene, page)
}

#[test]
fn merge_that_waits_for_its_checks_is_called_off_at_once_and_says_by_what() {
    type Happening = fn(&OnTask, &Page);
    let happenings: [(&str, Happening); 6] = [
        ("you commented", |scene, _| drop(scene.own(&["comment", "fix", "Wait"]).ok())),
        ("you added a comment", |_, page| drop(page.post("comment", "pending=true&text=No"))),
        ("you edited", |scene, _| drop(scene.own(&["task", "edit", "fix", "--title", "B"]).ok())),
        ("another base", |scene, _| {
            scene.owner.git(&["branch", "release"]);
            scene.own(&["task", "retarget", "fix", "release"]).ok();
        }),
        ("sent more work", |scene, _| drop(scene.send(&[("b", "1\n")], &[]))),
        ("work that was held", |scene, _| {
            drop(scene.send_held(&[(".github/workflows/a.yml", "on: push\n")], &[]))
        }),
    ];
    for (cause, happen) in happenings {
        let (scene, page) = with_waiting_merge();
        let main = scene.owner.id("main");
        happen(&scene, &page);
        assert!(await_end_of_checks(&page).contains(cause), "{cause}");
        assert_eq!(scene.owner.id("main"), main, "{cause}");
    }
}

#[test]
fn merge_that_was_cut_off_needs_the_owner_until_the_task_is_merged() {
    let (scene, mut page) = with_waiting_merge();
    scene.owner.world.signal(&page.server, "INT");
    page.server.0.wait().unwrap();
    assert_eq!(scene.task()["needs"], "failed_merge");
    let page = Page::start(&scene.owner, &["--no-open"]);
    assert!(page.get("task?branch=agent/fix").contains("was stopped while the checks ran"));

    scene.owner.git(&["merge", "agent/fix"]);
    assert_eq!(scene.task()["state"], "merged");
    scene.send(&[("b", "1\n")], &[]);
    assert!(!page.get("task?branch=agent/fix").contains("Nothing was merged"));
}

#[test]
fn merge_goes_ahead_if_its_base_rests_during_the_last_round_of_checks() {
    let check = "[[check]]\nsandbox = false\nname = 'slow'\nrun = 'echo >>~/../runs; n=$(wc -l <~/../runs); \
        touch ~/../began$n; until [ -e ~/../go$n ]; do sleep 0.05; done'";
    let scene = OnTask::with(check, &[]);
    let page = Page::start(&scene.owner, &["--no-open"]);
    scene.send(&[("a", "1\n")], &[]);
    page.post("merge", &format!("method=merge&shown={}", scene.agent.id("HEAD")));
    for round in 1..=5 {
        scene.owner.world.await_file(&format!("began{round}"));
        if round < 5 {
            scene.type_in_shell(&format!(
                "echo {round} >moved && git add moved && git commit -qm Move"
            ));
        }
        scene.owner.write(&format!("../go{round}"), "");
    }
    await_end_of_checks(&page);
    assert_eq!(scene.task()["state"], "merged");
}

#[test]
fn second_merge_is_refused_and_calling_the_first_off_starts_no_check() {
    let scene = OnTask::with(WAITING_CHECK, &[]);
    let page = Page::start(&scene.owner, &["--no-open"]);
    scene.send(&[("a", "1\n")], &[]);
    let shown = format!("shown={}", scene.agent.id("HEAD"));
    page.post("check", &shown);
    scene.owner.world.await_file("runs");
    page.post("merge", &format!("method=merge&{shown}"));
    let second = page.post("merge", &format!("method=squash&{shown}"));
    assert!(second.to_string().contains("waiting to be merged already"), "{second}");
    page.post("stop-checks", "");
    await_end_of_checks(&page);
    assert_eq!(scene.owner.read("../runs"), "\n");
    assert_eq!(scene.task()["state"], "open");
}
