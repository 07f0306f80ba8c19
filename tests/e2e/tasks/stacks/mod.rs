//! Tasks that come after each other.

mod catching_up;
mod checks;
mod merging;
mod parents;

use serde_json::{Value, json};

use crate::support::Repo;
use crate::tasks::{OnTask, command_in, has};

const NEXT: &str = "agent/next";

/// `next` comes after `fix`, and both are ready. The scene's agent is that of `next`, and the clone is that of `fix`.
fn stack_with(settings: &str) -> (OnTask, Repo) {
    let mut scene = OnTask::with(settings, &["--read", "main"]);
    scene.send(&[("api.txt", "draft\n"), ("scaffold.txt", "for now\n")], &["-o", "ready"]);
    let parent = scene.hand_out_after("next", "fix");
    scene.agent.git(&["rm", "-q", "scaffold.txt"]);
    scene.send(&[("user.txt", "uses it\n")], &["-o", "ready"]);
    (scene, parent)
}

fn stack() -> (OnTask, Repo) {
    stack_with("")
}

fn revise(parent: &Repo) {
    parent.commit("Revise", &[("api.txt", "final\n")]);
    parent.git(&["push", "-q"]);
}

fn amend(parent: &Repo) {
    parent.write("api.txt", "final\n");
    parent.git(&["commit", "-qa", "--amend", "--no-edit"]);
    parent.git(&["push", "-qf"]);
}

impl OnTask {
    #[track_caller]
    fn last_event(&self) -> Value {
        self.told()["events"].as_array().unwrap().last().unwrap().clone()
    }

    /// Has the agent run the command of its last event, which must be of this kind.
    #[track_caller]
    fn do_as_told(&self, kind: &str) {
        let event = self.last_event();
        assert_eq!(event["kind"], kind);
        self.agent.run("sh", &["-c", command_in(&event["text"]).unwrap()], b"").ok();
    }

    #[track_caller]
    fn assert_only_own_change_is_shown(&self) {
        let diff = self.own(&["diff", "next"]).ok().stdout;
        assert!(diff.contains("+uses it") && diff.contains("-for now"), "{diff}");
        assert!(!diff.contains("api.txt"), "{diff}");
        assert_eq!(self.show("next")["size"], json!({"files": 2, "additions": 1, "deletions": 1}));
    }

    #[track_caller]
    fn assert_main_has_both(&self) {
        assert_eq!(self.owner.read("api.txt"), "final\n");
        assert_eq!(self.owner.read("user.txt"), "uses it\n");
        assert!(!has(&self.owner, "main:scaffold.txt"));
        assert_eq!(self.state_of("next"), "merged");
    }
}
