//! A seeded walk through what agents and an owner can do to tasks, in any order (invariants 10, 11 and 14).
//!
//! Every line that is committed is unique, so the model needs no history: it keeps the lines that each `diff` printed,
//! and compares them with what Git says that a merge changed. `POSTERN_SEEDS=0..200` takes more walks than usual.

mod stacks;

use std::collections::{BTreeMap, BTreeSet};

use proptest::prelude::RngExt;
use proptest::test_runner::{RngAlgorithm, TestRng};

use crate::support::{Repo, Share};

const USUAL_SEEDS: &str = "0..4";
const STEPS: usize = 70;
const MAX_TASKS: usize = 3;
const BASES: [&str; 2] = ["main", "release"];
/// The lines of `shared` that get edited. They are far enough apart to merge.
const SLOTS: [usize; 4] = [0, 4, 8, 12];

type Lines = BTreeSet<String>;

#[derive(Default)]
struct Change {
    added: Lines,
    removed: Lines,
}

impl Change {
    fn in_diff(diff: &str) -> Self {
        let marked = |mark: &str| {
            let lines = diff.lines().filter_map(|line| line.strip_prefix(mark));
            lines.filter(|line| line.starts_with("text ")).map(str::to_owned).collect()
        };
        Self { added: marked("+"), removed: marked("-") }
    }
}

struct Task {
    agent: Repo,
    token: String,
    base: &'static str,
    pushed: Vec<String>,
    /// What the last whole diff printed, with every `--new` since.
    shown: Change,
    /// Its base has been rewritten or changed, or has had some of its work. Git's own fork may then be the wrong one.
    is_irregular: bool,
    /// Its base has been reset or changed. Copies of its commits that it pulled from there now count as that base's.
    has_former_base: bool,
    /// Every task that it has come after, directly or not.
    ancestors: BTreeSet<String>,
}

struct Walk {
    dice: TestRng,
    owner: Repo,
    share: Share,
    tasks: BTreeMap<String, Task>,
    /// By the subject of each commit: the task that it was made for, and its change.
    edits: BTreeMap<String, (String, Change)>,
    counter: usize,
    /// What has been done so far, for a failure to show.
    story: Vec<String>,
    tally: BTreeMap<&'static str, usize>,
    /// Whether tasks come after each other, and are dropped, resolved and undone.
    has_stacks: bool,
    /// The tasks that the owner has ever brought into a base.
    ever_merged: BTreeSet<String>,
}

impl Walk {
    fn new(seed: u64, has_stacks: bool) -> Self {
        let owner = Repo::shop();
        let shared: String = (0..13).map(|line| format!("text first {line}\n")).collect();
        owner.commit("Share", &[("shared", &shared), ("f0", "text first file\n")]);
        owner.git(&["branch", "release"]);
        let top = owner.world.path().display();
        let run = format!("git grep -h ^text >{top}/ran; git rev-parse HEAD: >>{top}/tested");
        owner.configure(&format!("[[check]]\nsandbox = false\nname = 'tests'\nrun = '{run}'"));
        owner.write("../tested", "");
        Self {
            dice: TestRng::from_seed(RngAlgorithm::ChaCha, &seed.to_le_bytes().repeat(4)),
            share: owner.share(&["--read", "main", "--read", "release"]),
            owner,
            tasks: BTreeMap::new(),
            edits: BTreeMap::new(),
            counter: 0,
            story: vec![format!("seed {seed}")],
            tally: BTreeMap::new(),
            has_stacks,
            ever_merged: BTreeSet::new(),
        }
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.dice.random_range(0..choices.len())].clone()
    }

    fn tell(&mut self, event: &'static str, detail: impl std::fmt::Display) {
        self.story.push(format!("{event} {detail}"));
        *self.tally.entry(event).or_default() += 1;
    }

    #[track_caller]
    fn require(&self, holds: bool, fault: impl std::fmt::Display) {
        assert!(holds, "{fault}\n{}", self.story.join("\n"));
    }

    fn step(&mut self) {
        if self.tasks.len() < MAX_TASKS {
            return self.hand_out();
        }
        let names: Vec<String> = self.tasks.keys().cloned().collect();
        let name = &self.pick(&names);
        if self.has_stacks && self.dice.random_ratio(1, 3) {
            return self.step_in_stack(name);
        }
        match self.dice.random_range(0..26) {
            0..=5 => self.push(name),
            6 => self.rewind(name),
            7 | 8 => self.catch_up(name),
            9 => self.read(name),
            10 => self.check(name),
            11..=16 => {
                if self.dice.random_ratio(5, 6) {
                    self.read(name);
                }
                match self.dice.random_range(0..12) {
                    0 => self.push(name),
                    1 => self.rewind(name),
                    2 => self.take_back(name),
                    3 => self.retarget(name),
                    _ => {}
                }
                self.check(name);
                self.merge(name);
            }
            17 => self.merge(name),
            18 => self.merge_with_git(name),
            19 => self.commit_on_base(name),
            20 | 21 => self.take_back(name),
            22 => self.retarget(name),
            _ => self.prune(),
        }
    }

    fn hand_out(&mut self) {
        self.counter += 1;
        let name = format!("t{}", self.counter);
        let mut base = self.pick(&BASES);
        let mut start = ["--base".to_owned(), base.to_owned()];
        if let Some(parent) = self.pick_parent() {
            base = self.tasks[&parent].base;
            start = ["--after".to_owned(), parent];
        }
        let added = self
            .owner
            .postern(&["task", "add", &name, "Work", &start[0], &start[1], "--json"])
            .json();
        let token = added["token"].as_str().unwrap().to_owned();
        let clone = self.share.clone_with(&token, &[]);
        let ancestors = self.line_of(added["after"].as_str());
        let agent = Repo::at(&clone.world, clone.path, &name);
        let pushed = vec![agent.id("HEAD")];
        let task = Task {
            agent,
            base,
            token,
            pushed,
            shown: Change::default(),
            is_irregular: !ancestors.is_empty(),
            ancestors,
            has_former_base: false,
        };
        self.tasks.insert(name.clone(), task);
        self.tell("hand out", format!("{name} on {base} {start:?}"));
        // An owner who has never looked is not stopped.
        self.read(&name);
        self.push(&name);
    }

    /// Commits one change: a new file, a deleted one, or a line of the shared file.
    fn edit(&mut self, repo: &Repo, author: &str) -> String {
        self.counter += 1;
        let text = format!("text {} by {author}", self.counter);
        let files = repo.git(&["ls-files", "f*"]);
        let files: Vec<&str> = files.lines().collect();
        match self.dice.random_range(0..5) {
            0 if !files.is_empty() => {
                std::fs::remove_file(repo.path.join(self.pick(&files))).unwrap()
            }
            1 => {
                let mut lines: Vec<String> = repo.read("shared").lines().map(Into::into).collect();
                lines[self.pick(&SLOTS)] = text;
                repo.write("shared", lines.join("\n") + "\n");
            }
            _ => repo.write(&format!("f{}", self.counter), text + "\n"),
        }
        repo.git(&["add", "-A"]);
        let change = Change::in_diff(&repo.git(&["diff", "--cached"]));
        let subject = format!("Edit {}", self.counter);
        let told = format!("{subject}: +{:?} -{:?}", change.added, change.removed);
        repo.commit(&subject, &[]);
        self.edits.insert(subject, (author.to_owned(), change));
        told
    }

    fn push(&mut self, name: &str) {
        let edit = self.edit(&self.tasks[name].agent.clone(), name);
        self.send(name, "push", &edit);
    }

    fn rewind(&mut self, name: &str) {
        let earlier = self.pick(&self.tasks[name].pushed.clone());
        self.tasks[name].agent.git(&["reset", "-q", "--hard", &earlier]);
        self.send(name, "rewind", "");
    }

    fn catch_up(&mut self, name: &str) {
        let command = self.pick(&["rebase", "merge"]);
        let Task { agent, base, .. } = &self.tasks[name];
        agent.git(&["fetch", "-q"]);
        if agent.try_git(&[command, &format!("origin/{base}")]).code == Some(0) {
            self.send(name, "catch up", command);
        } else {
            agent.git(&[command, "--abort"]);
        }
    }

    /// The agent drops whatever is held, and the owner leaves it waiting.
    fn send(&mut self, name: &str, event: &'static str, detail: &str) {
        let task = self.tasks.get_mut(name).unwrap();
        if task.agent.try_git(&["push", "-f"]).code != Some(0) {
            task.agent.git(&["reset", "-q", "--hard", "@{upstream}"]);
            self.owner.postern(&["reject"]);
            return self.tell("turned down", format!("{name} {event}"));
        }
        let tip = task.agent.id("HEAD");
        task.pushed.push(tip.clone());
        self.tell(event, format!("{name} to {tip:.7} {detail}"));
    }

    fn read(&mut self, name: &str) {
        let flags = self.pick(&[&[][..], &[], &[], &["--new"], &["--new"], &["--stat"]]);
        let printed = self.owner.postern(&[&["diff", name], flags].concat()).ok().stdout;
        let change = Change::in_diff(&printed);
        self.tell("read", format!("{name} {flags:?} +{:?} -{:?}", change.added, change.removed));
        let shown = &mut self.tasks.get_mut(name).unwrap().shown;
        if flags.is_empty() {
            *shown = change;
        } else {
            shown.added.retain(|line| !change.removed.contains(line));
            shown.removed.retain(|line| !change.added.contains(line));
            shown.added.extend(change.added);
            shown.removed.extend(change.removed);
        }
    }

    fn lines_in(&self, revision: &str) -> Lines {
        self.owner.git(&["grep", "-h", "^text", revision]).lines().map(Into::into).collect()
    }

    fn check(&mut self, name: &str) {
        self.owner.write("../ran", "");
        let code = self.owner.postern(&["check", name]).code;
        self.tell(if code == Some(0) { "check" } else { "check stopped" }, name);
        let task = &self.tasks[name];
        let mut known = &self.lines_in(task.base) | &task.shown.added;
        for ancestor in task.ancestors.iter().filter_map(|name| self.tasks.get(name)) {
            known.extend(ancestor.shown.added.iter().cloned());
        }
        for line in self.owner.read("../ran").lines() {
            self.require(known.contains(line), format!("`{line}` was run, and never shown"));
        }
    }

    fn merge(&mut self, name: &str) {
        let method = self.pick(&["--no-edit", "--squash", "--rebase"]);
        let base = self.tasks[name].base;
        let old = self.owner.id(base);
        let awaited = self.show(name)["after"].take();
        let output = self.owner.postern(&["merge", name, method]);
        let new = self.owner.id(base);
        if new == old {
            self.require(matches!(output.code, Some(0 | 1)), &output);
            return self.tell("merge stopped", format!("{name} {}", output.stderr.trim()));
        }
        self.tell("merge", format!("{name} {method} {old:.7}..{new:.7}"));
        let merged = Change::in_diff(&self.owner.git(&["diff", &old, &new]));
        let shown = &self.tasks[name].shown;
        let unseen = &(&merged.added - &shown.added) | &(&merged.removed - &shown.removed);
        self.require(unseen.is_empty(), format!("{unseen:?} changed, and was never shown"));
        self.require(awaited.is_null(), format!("it was merged before {awaited}"));
        self.require_none_of_unmerged_ancestors(name, &merged);
        self.ever_merged.insert(name.to_owned());

        let tree = self.owner.id(&format!("{new}:"));
        self.require(self.owner.read("../tested").contains(&tree), "the tree was never checked");
        self.require(self.is_a_merge_of_gits(name, &old, &tree), "Git would make another tree");
        self.tasks.get_mut(name).unwrap().is_irregular = true;
    }

    /// Whether Git makes `tree` too. For an irregular task, the base is first given other parents: one of the task's
    /// commits, alone or with all that its agent didn't make.
    fn is_a_merge_of_gits(&self, name: &str, base: &str, tree: &str) -> bool {
        let branch = format!("agent/{name}");
        let gives_it = |ours: &str| {
            self.owner.try_git(&["merge-tree", "--write-tree", ours, &branch]).stdout.trim() == tree
        };
        let gives_it_from = |parents: &[&str]| {
            let files = format!("{base}:");
            let mut command = vec!["commit-tree", "-m", "Base", &files];
            command.extend(parents.iter().flat_map(|parent| ["-p", parent]));
            gives_it(&self.owner.git(&command))
        };
        let history = self.owner.git(&["log", "--format=%H %cn", &branch]);
        let commits: Vec<_> = history.lines().filter_map(|line| line.split_once(' ')).collect();
        let others: Vec<&str> =
            commits.iter().filter(|(_, committer)| *committer != name).map(|(id, _)| *id).collect();
        let from_any_commit = || {
            commits.iter().any(|(id, _)| {
                gives_it_from(&[id]) || gives_it_from(&[&others[..], &[id]].concat())
            })
        };
        gives_it(base) || (self.tasks[name].is_irregular && from_any_commit())
    }

    /// Runs a Git command that commits, on the task's base. Returns whether it worked.
    fn on_base(&mut self, name: &str, arguments: &[&str]) -> bool {
        self.owner.git(&["switch", "-q", self.tasks[name].base]);
        let has_worked = self.owner.try_git(arguments).code == Some(0);
        if !has_worked {
            self.owner.git(&["reset", "-q", "--hard"]);
            self.owner.try_git(&["revert", "--quit"]);
        }
        has_worked
    }

    fn merge_with_git(&mut self, name: &str) {
        let method = self.pick(&["--ff", "--no-ff", "--squash"]);
        if self.on_base(name, &["merge", method, &format!("agent/{name}")]) {
            self.owner.try_git(&["commit", "-qm", &format!("Squash {name}")]);
            self.tasks.get_mut(name).unwrap().is_irregular = true;
            self.ever_merged.extend(self.line_of(Some(name)));
            self.tell("git merge", format!("{name} {method} to {:.7}", self.owner.id("HEAD")));
        }
    }

    fn commit_on_base(&mut self, name: &str) {
        let base = self.tasks[name].base;
        self.owner.git(&["switch", "-q", base]);
        let edit = self.edit(&self.owner.clone(), "the owner");
        self.tell("commit", format!("on {base} {edit}"));
    }

    fn take_back(&mut self, name: &str) {
        let base = self.tasks[name].base;
        let command =
            self.pick(&[&["reset", "--hard", "HEAD^"][..], &["revert", "-m", "1", "HEAD"]]);
        let is_at_the_start = self.owner.git(&["log", "-1", "--format=%s", base]) == "Share";
        if !is_at_the_start && self.on_base(name, command) {
            for task in self.tasks.values_mut() {
                task.is_irregular = true;
                task.has_former_base |= command[0] == "reset" && task.base == base;
            }
            self.tell(
                "take back",
                format!("{} on {base} to {:.7}", command[0], self.owner.id(base)),
            );
        }
    }

    fn retarget(&mut self, name: &str) {
        let task = self.tasks.get_mut(name).unwrap();
        task.base = if task.base == BASES[0] { BASES[1] } else { BASES[0] };
        task.is_irregular = true;
        task.has_former_base = true;
        self.owner.postern(&["task", "retarget", name, task.base]).ok();
        self.follow_retargeting();
        self.tell("retarget", format!("{name} to {}", self.tasks[name].base));
    }

    fn prune(&mut self) {
        self.owner.postern(&["prune"]).ok();
        for name in self.tasks.keys().cloned().collect::<Vec<_>>() {
            if self.owner.git(&["branch", "--list", &format!("agent/{name}")]).is_empty() {
                self.tell("pruned", &name);
                let task = self.tasks.remove(&name).unwrap();
                self.require_work_in_base(&name, &task);
            }
        }
    }

    /// The base may have gone on to change a line of the task's, but it mustn't be as it was before the task's edit.
    fn require_work_in_base(&self, name: &str, task: &Task) {
        let in_base = self.lines_in(task.base);
        let in_task: Lines =
            task.agent.git(&["grep", "-h", "^text"]).lines().map(Into::into).collect();
        let committer = if task.has_former_base { name } else { "" };
        let log = task.agent.git(&["log", "--format=%s", &format!("--committer={committer}")]);
        for subject in log.lines() {
            let Some((author, edit)) = self.edits.get(subject) else { continue };
            let has_it =
                |lines: &Lines| edit.added.is_subset(lines) && edit.removed.is_disjoint(lines);
            let lacks_it = edit.added.is_disjoint(&in_base) && edit.removed.is_subset(&in_base);
            let is_lost = author == name
                && has_it(&in_task)
                && lacks_it
                && !self.is_taken_back_by_child(name, edit);
            self.require(!is_lost, format!("{subject} was pruned, and its base lacks it"));
        }
    }
}

/// Takes the walks, and fails if none of them comes to one of the `events`.
fn walk(has_stacks: bool, events: &[&str]) {
    let seeds = std::env::var("POSTERN_SEEDS").unwrap_or(USUAL_SEEDS.to_owned());
    let (first, end) = seeds.split_once("..").unwrap();
    let mut tally: BTreeMap<&str, usize> = BTreeMap::new();
    for seed in first.parse().unwrap()..end.parse().unwrap() {
        let mut walk = Walk::new(seed, has_stacks);
        for _ in 0..STEPS {
            walk.step();
        }
        walk.prune();
        for (event, times) in walk.tally {
            *tally.entry(event).or_default() += times;
        }
    }
    for event in events {
        assert!(tally.contains_key(event), "no walk came to a {event}: {tally:?}");
    }
}

#[test]
fn only_what_was_shown_is_run_or_merged_and_only_what_is_merged_is_pruned() {
    walk(false, &["merge", "merge stopped", "check stopped", "rewind", "take back", "pruned"]);
}

#[test]
fn that_holds_in_stacks_too_and_no_task_brings_in_its_parents_work() {
    walk(
        true,
        &[
            "merge",
            "merge of a child",
            "rebase as told",
            "catch up by tool",
            "amend",
            "drop",
            "undo",
            "pruned",
        ],
    );
}
