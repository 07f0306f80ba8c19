//! The owner changes their mind: editing a task, committing on it, and naming it in place of a submission.

use serde_json::json;

use super::{FIX, OnTask, cart, each};
use crate::support::Repo;

#[test]
fn edit_reaches_the_agent_once_and_gives_the_task_back_to_it() {
    let scene = OnTask::new();
    scene.send(&[("a", "a\n")], &["-o", "ready"]);
    for _ in 0..2 {
        scene
            .own(&[
                "task",
                "edit",
                "fix",
                "--title",
                "Round half even",
                "--body",
                "As\r\nbankers do",
            ])
            .ok();
    }
    let told = scene.told();
    assert_eq!(
        (&told["title"], &told["body"]),
        (&json!("Round half even"), &json!("As\nbankers do"))
    );
    assert_eq!(each(&told["events"], "kind"), ["landed", "ready", "edited"]);
    assert_eq!(
        told["events"][2]["text"],
        "The title is now: Round half even\nThe description is now:\nAs\nbankers do"
    );
    assert_eq!(told["state"], "open");
}

#[test]
fn bad_edit_changes_nothing() {
    let scene = OnTask::new();
    scene.own(&["task", "edit", "fix"]).fails(2, "--title");
    scene
        .own(&["task", "edit", "fix", "--title", " ", "--body", "New"])
        .fails(2, "a title is one line");
    assert_eq!(scene.task()["body"], "");
}

#[test]
fn title_of_a_task_that_was_not_handed_out_can_be_edited() {
    let scene = OnTask::new();
    scene.own(&["task", "edit", "work", "--title", "Mine"]).ok();
    let agent = scene.share.clone_with(&scene.share.token, &["-b", "agent/work"]);
    agent.commit("The agent's subject", &[("a", "a\n")]);
    agent.git(&["push", "-q"]);
    assert_eq!(scene.show("work")["title"], "Mine");
}

#[test]
fn owners_commit_is_an_event_and_leaves_the_task_ready() {
    let scene = OnTask::new();
    scene.send(&[("a", "a\n")], &["-o", "ready"]);
    scene.owner.git(&["switch", "-q", FIX]);
    let commit = scene.owner.commit("Mend a typo", &[("a", "A\n")]);
    assert_eq!(scene.state_of("fix"), "ready");
    let event = scene.told()["events"][2].take();
    assert_eq!((&event["kind"], &event["author"]), (&json!("branch_changed"), &json!("owner")));
    assert_eq!((&event["text"], &event["commit"]), (&json!("Mend a typo"), &json!(commit)));

    scene.owner.git(&["commit", "-q", "--amend", "-m", "Mend the typo"]);
    assert_eq!(scene.state_of("fix"), "ready");
    scene.owner.git(&["switch", "-q", "main"]);
    scene.agent.git(&["pull", "-q"]);
    scene.send(&[("b", "b\n")], &[]);
    let task = scene.task();
    assert_eq!(task["state"], "open");
    assert_eq!(each(&task["events"], "kind")[2..], ["branch_changed", "branch_changed", "landed"]);
}

#[test]
fn landing_is_never_taken_for_the_owners_commit_while_the_task_is_being_read() {
    let scene = OnTask::new();
    std::thread::scope(|scope| {
        let pushing = scope.spawn(|| {
            for number in 0..15 {
                scene.send(&[("a", &format!("{number}\n"))], &[]);
            }
        });
        while !pushing.is_finished() {
            scene.told();
        }
    });
    assert_eq!(each(&scene.task()["events"], "kind"), ["landed"; 15]);
}

#[test]
fn decisions_and_the_log_take_a_tasks_name() {
    let mut scene = OnTask::new();
    scene.own(&["accept", "fix"]).fails(1, "nothing of fix is held");
    scene.send_held(&[(".envrc", "fix\n")], &[]);
    scene.hand_out("other", "main");
    scene.send_held(&[(".envrc", "other\n")], &[]);
    assert_eq!(scene.own(&["reject", "other", "--json"]).json()["number"], 2);
    assert_eq!(scene.own(&["accept", "fix", "--json"]).json()["number"], 1);
    assert_eq!(scene.own(&["undo", "fix", "--json"]).json()["state"], "undone");
    scene.own(&["undo", "fix"]).fails(1, "has no landed submission");
    assert_eq!(each(&scene.own(&["log", "other", "--json"]).json(), "number"), [2]);
    assert_eq!(each(&scene.task()["events"], "kind"), ["held", "accepted", "undone"]);
}

fn in_folder(repo: &Repo, folder: &str) -> Repo {
    std::fs::create_dir_all(repo.path.join(folder)).unwrap();
    Repo { path: repo.path.join(folder), ..repo.clone() }
}

#[test]
fn diff_is_narrowed_to_paths_from_the_current_folder() {
    let scene = OnTask::new();
    scene.send(
        &[("src/a[1].txt", "in src\n"), ("src/a1.txt", "beside it\n"), ("top.txt", "on top\n")],
        &[],
    );
    let in_src = in_folder(&scene.owner, "src");
    let added = |paths: &[&str]| {
        let diff = in_src.postern(&[&["diff", "fix", "--"], paths].concat()).ok().stdout;
        ["+in src", "+beside it", "+on top"].map(|line| diff.contains(line))
    };
    assert_eq!(added(&["a[1].txt"]), [true, false, false]);
    assert_eq!(added(&["."]), [true, true, false]);
    assert_eq!(added(&["../top.txt", "./a1.txt"]), [false, true, true]);
    assert_eq!(added(&[".."]), [true, true, true]);
    assert!(
        in_src
            .postern(&["diff", "fix", "--", "nope"])
            .ok()
            .stdout
            .contains("Nothing changes at src/nope.")
    );
    in_src.postern(&["diff", "fix", "--", "../.."]).fails(2, "outside the repository");
}

#[test]
fn narrowed_diff_does_not_count_as_reading_what_is_new() {
    let scene = OnTask::new();
    scene.send(&[("a", "a\n")], &[]);
    scene.own(&["diff", "fix"]).ok();
    scene.send(&[("a", "b\n"), ("unread", "unread\n")], &[]);
    scene.own(&["diff", "fix", "--", "a"]).ok();
    scene.own(&["merge", "fix"]).fails(1, "has changed since");
}

#[test]
fn comment_takes_a_path_from_the_current_folder_or_else_from_the_top() {
    let scene = OnTask::new();
    scene.send(&[("src/cart.txt", &cart(&[(1, "nested")]))], &[]);
    let in_src = in_folder(&scene.owner, "src");
    let path_of = |at| {
        in_src.postern(&["comment", "fix", "--at", at, "Why?", "--json"]).json()["path"].take()
    };
    assert_eq!(path_of("cart.txt:1"), "src/cart.txt");
    assert_eq!(path_of("../cart.txt:1"), "cart.txt");
    assert_eq!(path_of("src/cart.txt:1"), "src/cart.txt");
    assert_eq!(path_of("README.md:1"), "README.md");
}
