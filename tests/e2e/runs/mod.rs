//! `postern run`, with a real sandbox and a small agent whose model is the test.

mod choosing;
mod confinement;
mod delivery;
mod feedback;
mod limits;
mod model;
mod owners_changes;
mod resuming;
mod stacks;
mod way_in;

use std::fs::{self, File};
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::support::{Output, POSTERN, Repo, Running, wait_until};
use model::{KEY, Model, Turn};

const FIX: &str = "agent/fix";
const AGENT: &str = include_str!("agent.py");

/// An owner whose settings have the agent `small`. Dropping it stops the task `fix`, wherever that was started.
struct Shop {
    owner: Repo,
    model: Model,
}

/// A `postern run` in the foreground.
struct Run {
    process: Running,
    printed: PathBuf,
}

impl Shop {
    fn new() -> Self {
        Self::with("")
    }

    fn with(settings: &str) -> Self {
        let model = Model::new();
        let mut owner = Repo::shop();
        owner.commit("Add the cart", &[("cart.txt", "one\ntwo\nthree\n")]);
        owner.world =
            owner.world.with("ANTHROPIC_BASE_URL", &model.url).with("ANTHROPIC_API_KEY", KEY);
        let shop = Self { owner, model };
        shop.configure(settings);
        shop
    }

    /// `more` follows the agent's own keys.
    fn configure(&self, more: &str) {
        let command = json!(["/usr/bin/python3", "-c", AGENT]);
        self.owner
            .configure(&format!("[agent.small]\ncommand = {command}\napi = 'anthropic'\n{more}"));
    }

    fn own(&self, args: &[&str]) -> Output {
        self.owner.postern(args)
    }

    /// Makes the task `fix`, and runs it.
    fn start(&self) -> Run {
        self.spawn(&["run", "fix", "Round prices half up", "--agent", "small"])
    }

    fn spawn(&self, args: &[&str]) -> Run {
        let printed = self.owner.world.folder().join("printed");
        let file = File::create(&printed).unwrap();
        let mut command = self.owner.world.command(POSTERN, args);
        command.current_dir(&self.owner.path).stdout(file.try_clone().unwrap()).stderr(file);
        Run { process: Running(command.spawn().unwrap()), printed }
    }

    /// Returns once the agent has committed `a.txt` and waits for the owner.
    #[track_caller]
    fn start_with_work(&self) -> Run {
        let run = self.start();
        self.work_on(self.turn(), "a.txt");
        run
    }

    #[track_caller]
    fn turn(&self) -> Turn<'_> {
        self.model.next_turn()
    }

    /// Has the agent commit a file and end its turn, and returns the task once the run waits.
    #[track_caller]
    fn work_on(&self, turn: Turn, file: &str) -> Value {
        turn.end_with_commit_of(file);
        self.await_state("waiting")
    }

    fn task(&self) -> Value {
        self.own(&["task", "show", "fix", "--json"]).json()
    }

    /// Returns the task once its run is in this state.
    #[track_caller]
    fn await_state(&self, state: &str) -> Value {
        let mut task = Value::Null;
        wait_until(|| {
            task = self.task();
            task["run"]["state"] == state
        });
        task
    }

    #[track_caller]
    fn comment(&self, text: &str) {
        self.own(&["comment", "fix", text]).ok();
    }

    fn comments(&self) -> Vec<String> {
        let text = |comment: &Value| comment["text"].as_str().unwrap().to_owned();
        self.task()["comments"].as_array().unwrap().iter().map(text).collect()
    }

    #[track_caller]
    fn sent(&self, file: &str) -> String {
        self.owner.git(&["show", &format!("{FIX}:{file}")])
    }

    /// Shows that nothing else was waiting for the agent: its next prompt has a new comment and no other news.
    #[track_caller]
    fn assert_nothing_more_is_told(&self) {
        self.await_state("waiting");
        self.model.assert_unasked();
        self.comment("One last thing");
        self.turn().has(1, "One last thing").has(1, "### ");
    }
}

impl Drop for Shop {
    fn drop(&mut self) {
        self.own(&["stop", "fix"]);
    }
}

impl Run {
    fn printed(&self) -> String {
        fs::read_to_string(&self.printed).unwrap()
    }

    #[track_caller]
    fn await_words(&self, words: &str) {
        wait_until(|| self.printed().contains(words));
    }

    #[track_caller]
    fn ends_with(mut self, code: i32, words: &str) {
        wait_until(|| self.process.0.try_wait().unwrap().is_some());
        let printed = self.printed();
        assert_eq!(self.process.0.wait().unwrap().code(), Some(code), "{printed}");
        assert!(printed.contains(words), "expected {words:?} in:\n{printed}");
    }
}
