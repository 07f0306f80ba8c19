//! The steps of a walk in which tasks come after each other.

use std::collections::BTreeSet;

use proptest::prelude::RngExt;
use serde_json::{Value, json};

use super::{BASES, Change, Walk};
use crate::tasks::command_in;

impl Walk {
    pub(super) fn step_in_stack(&mut self, name: &str) {
        match self.dice.random_range(0..16) {
            0..=4 => self.rebase_as_told(name),
            5 | 6 => self.catch_up_by_tool(name),
            7 | 8 => self.amend(name),
            9 => self.drop_task(name),
            10 => self.undo(name),
            11 => self.resolve(name),
            _ => self.merge_with_ancestors(name),
        }
    }

    pub(super) fn pick_parent(&mut self) -> Option<String> {
        if !self.has_stacks || self.tasks.is_empty() || self.dice.random_ratio(1, 4) {
            return None;
        }
        let names: Vec<String> = self.tasks.keys().cloned().collect();
        Some(self.pick(&names))
    }

    /// Returns a task and its ancestors.
    pub(super) fn line_of(&self, name: Option<&str>) -> BTreeSet<String> {
        let Some(name) = name else { return BTreeSet::new() };
        let mut line = self.tasks[name].ancestors.clone();
        line.insert(name.to_owned());
        line
    }

    pub(super) fn show(&self, name: &str) -> Value {
        self.owner.postern(&["task", "show", name, "--json"]).json()
    }

    /// The tasks after one that was retargeted have moved with it.
    pub(super) fn follow_retargeting(&mut self) {
        for name in self.tasks.keys().cloned().collect::<Vec<_>>() {
            let shown = self.show(&name);
            let task = self.tasks.get_mut(&name).unwrap();
            if shown["base"] != task.base {
                task.base = BASES.into_iter().find(|base| shown["base"] == *base).unwrap();
                task.has_former_base = true;
            }
        }
    }

    pub(super) fn require_none_of_unmerged_ancestors(&mut self, name: &str, merged: &Change) {
        let ancestors = &self.tasks[name].ancestors;
        for ancestor in ancestors.difference(&self.ever_merged) {
            let ending = format!(" by {ancestor}");
            let brought = merged.added.iter().find(|line| line.ends_with(&ending));
            self.require(brought.is_none(), format!("{name} brought in {brought:?}"));
        }
        if !ancestors.is_empty() {
            self.tell("merge of a child", name);
        }
    }

    /// Whether a later task has removed what this edit of `name`'s added.
    pub(super) fn is_taken_back_by_child(&self, name: &str, edit: &Change) -> bool {
        let mut of_others = self.edits.values().filter(|(author, _)| author != name);
        self.has_stacks && of_others.any(|(_, later)| !later.removed.is_disjoint(&edit.added))
    }

    fn rebase_as_told(&mut self, name: &str) {
        let task = &self.tasks[name];
        let told = self.share.call(&task.token, "get_task", json!({})).unwrap();
        let Some(command) = command_in(&told["next"]) else { return };
        let (rebase, _) = command.split_once(" && git push").unwrap();
        if task.agent.run("sh", &["-c", rebase], b"").code != Some(0) {
            task.agent.try_git(&["rebase", "--abort"]);
            task.agent.try_git(&["cherry-pick", "--abort"]);
            task.agent.git(&["reset", "-q", "--hard", "@{upstream}"]);
            return;
        }
        let pushed = task.agent.try_git(&["push", "--force-with-lease"]);
        // Only commits that the owner has turned down or taken back may be held.
        self.require(!pushed.stderr.contains("[rewrites]"), format!("{command}\n{pushed}"));
        self.send(name, "rebase as told", rebase);
    }

    fn catch_up_by_tool(&mut self, name: &str) {
        let task = &self.tasks[name];
        match self.share.call(&task.token, "merge_base_branch", json!({})) {
            Ok(_) => {
                task.agent.git(&["pull", "-q", "--ff-only"]);
                self.send(name, "catch up by tool", "");
            }
            Err(failure) if failure["code"] == "held" => {
                drop(self.owner.postern(&["reject", name]).ok())
            }
            Err(_) => {}
        }
    }

    /// The agent replaces its last commit with another change.
    fn amend(&mut self, name: &str) {
        let agent = self.tasks[name].agent.clone();
        if agent.git(&["log", "-1", "--format=%an"]) == name {
            agent.git(&["reset", "-q", "--hard", "HEAD^"]);
            let edit = self.edit(&agent, name);
            self.send(name, "amend", &edit);
        }
    }

    fn drop_task(&mut self, name: &str) {
        if self.show(name)["state"] != "merged" {
            self.owner.postern(&["task", "close", name, "--delete"]).ok();
            self.tasks.remove(name);
            self.tell("drop", name);
        }
    }

    fn undo(&mut self, name: &str) {
        if self.show(name)["state"] != "merged"
            || self.owner.postern(&["undo", name]).code != Some(0)
        {
            return;
        }
        for task in self.tasks.values_mut() {
            task.is_irregular = true;
        }
        self.tell("undo", name);
        self.require(self.show(name)["state"] != "merged", "it is still merged");
    }

    /// The owner takes the task's side of any conflict, or gives up.
    fn resolve(&mut self, name: &str) {
        if self.show(name)["conflicts"] != true {
            return;
        }
        self.read(name);
        self.owner.git(&["switch", "-q", self.tasks[name].base]);
        let method = self.pick(&["--no-edit", "--squash"]);
        if !self
            .owner
            .postern(&["merge", name, "--resolve", method])
            .stderr
            .contains("waits for you")
        {
            return;
        }
        if self.dice.random_ratio(1, 3) {
            self.owner.git(&["reset", "-q", "--hard"]);
            self.tell("abort", name);
            return self.require(self.show(name)["state"] != "merged", "it is merged");
        }
        self.owner.try_git(&["checkout", "--theirs", "shared"]);
        self.owner.git(&["add", "-A"]);
        self.owner.commit("Resolve", &[]);
        self.tell("resolve", format!("{name} {method}"));
        self.require(self.show(name)["state"] == "merged", "it is not merged");
        let merged = Change::in_diff(&self.owner.git(&["diff", "HEAD^", "HEAD", "--", ":!shared"]));
        self.require_none_of_unmerged_ancestors(name, &merged);
        self.ever_merged.insert(name.to_owned());
        self.tasks.get_mut(name).unwrap().is_irregular = true;
    }

    fn merge_with_ancestors(&mut self, name: &str) {
        let mut line = Vec::from_iter(self.line_of(Some(name)));
        line.retain(|member| self.tasks.contains_key(member));
        line.sort_by_key(|member| self.tasks[member].ancestors.len());
        for member in line {
            self.read(&member);
            self.check(&member);
            self.merge(&member);
            if self.dice.random_ratio(1, 4) {
                self.undo(&member);
            }
        }
    }
}
