//! Checks in a sandbox (invariants 11 and 16).

mod bringing;
mod checkout;
mod confinement;
mod flow;
mod keeping;
mod network;
mod shell;

use std::fs;

use super::OnTask;
use crate::support::{Output, POSTERN, Running, has_process, wait_until};

impl OnTask {
    /// The task has one commit, and the only check is `run`. `more` follows that in the settings.
    fn sandboxed(run: &str, more: &str) -> Self {
        let work = Self::new();
        work.send(&[("note.txt", "harmless\n")], &[]);
        work.set_check(run, more);
        work
    }

    /// `$TOP` stands for the folder that holds the owner's home and checkout.
    fn set_check(&self, run: &str, more: &str) {
        let settings = format!("[[check]]\nname = 'tests'\nrun = '''{run}\n'''\n{more}");
        self.owner.configure(&settings.replace("$TOP", self.top()));
    }

    fn top(&self) -> &str {
        self.owner.world.path().to_str().unwrap()
    }

    fn check(&self) -> Output {
        self.own(&["check", "fix"])
    }

    /// Runs the check, which must pass, and returns what it printed.
    #[track_caller]
    fn printed(&self) -> String {
        output_of_check(&self.check().ok())
    }

    fn set_variable(&mut self, name: &str, value: &str) {
        self.owner.world = self.owner.world.clone().with(name, value.replace("$TOP", self.top()));
    }

    fn check_state(&self) -> String {
        self.task()["checks"][0]["state"].as_str().unwrap().to_owned()
    }

    fn start(&self, args: &[&str]) -> Running {
        Running(
            self.owner.world.command(POSTERN, args).current_dir(&self.owner.path).spawn().unwrap(),
        )
    }

    /// Returns a command that leaves a process behind, in a session of its own.
    fn sleeper(&self) -> String {
        format!("setsid sh -c 'sleep 600; :' {}-sleeper >/dev/null 2>&1 &", self.top())
    }

    fn has_sleeper(&self) -> bool {
        has_process(&format!("{}-sleeper", self.top()))
    }

    fn await_sleeper(&self) {
        wait_until(|| self.has_sleeper());
    }

    fn sandbox_count(&self) -> usize {
        let stores =
            fs::read_dir(self.owner.world.path().join("home/.cache/postern/sandboxes")).unwrap();
        stores.map(|store| fs::read_dir(store.unwrap().path()).unwrap().count()).sum()
    }
}

fn output_of_check(output: &Output) -> String {
    output
        .stderr
        .lines()
        .filter_map(|line| Some(format!("{}\n", line.strip_prefix("  | ")?)))
        .collect()
}
