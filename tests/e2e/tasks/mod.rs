//! A task's whole life: handed out, discussed, read, checked, merged and pruned.

mod as_git;
mod changing;
mod checks;
mod conflicts;
mod consent;
mod conversation;
mod crashes;
mod ended;
mod handing_out;
mod losses;
mod merging;
mod merging_later;
mod model;
mod needs;
mod page;
mod private_bases;
mod pruning;
mod reading;
mod recognition;
mod report;
#[cfg(target_os = "linux")]
mod sandbox;
mod several;
mod stacks;
mod stored;
mod waiting;

use serde_json::{Value, json};

use crate::support::{Output, Repo, Share};

const FIX: &str = "agent/fix";
const WAYS_TO_MERGE: [&str; 6] = [
    "postern merge fix",
    "postern merge fix --squash",
    "postern merge fix --rebase",
    "git merge --no-edit agent/fix",
    "git merge --squash agent/fix && git commit -m Squashed",
    "git cherry-pick main..agent/fix",
];

/// The owner is on main and sharing it, and an agent has cloned with the token of the task `fix`.
struct OnTask {
    owner: Repo,
    share: Share,
    token: String,
    agent: Repo,
}

/// Thirty lines, with some replaced.
fn cart(changes: &[(usize, &str)]) -> String {
    let line = |number| match changes.iter().find(|(at, _)| *at == number) {
        Some((_, text)) => format!("{text}\n"),
        None => format!("line {number}\n"),
    };
    (1..=30).map(line).collect()
}

/// One field of each item.
fn each<'a>(items: &'a Value, field: &str) -> Vec<&'a Value> {
    items.as_array().unwrap().iter().map(|item| &item[field]).collect()
}

impl OnTask {
    /// Runs the owner's commands, which must succeed.
    #[track_caller]
    fn type_in_shell(&self, commands: &str) {
        let script = commands.replace("postern", crate::support::POSTERN);
        self.owner.run("sh", &["-c", &script], b"").ok();
    }

    fn new() -> Self {
        Self::with("", &["--read", "main"])
    }

    fn with(settings: &str, flags: &[&str]) -> Self {
        let owner = Repo::shop();
        owner.commit("Add the cart", &[("cart.txt", &cart(&[]))]);
        owner.configure(settings);
        let share = owner.share(flags);
        let token = add(&owner, "fix");
        Self { agent: share.clone_with(&token, &[]), owner, share, token }
    }

    /// Hands out another task, which takes the place of `fix` for the agent.
    fn hand_out(&mut self, name: &str, base: &str) {
        self.hand_out_with(name, &["--base", base]);
    }

    /// As [`Self::hand_out`], for a task that comes after another. Returns the clone that the agent had until now.
    fn hand_out_after(&mut self, name: &str, parent: &str) -> Repo {
        self.hand_out_with(name, &["--after", parent])
    }

    fn hand_out_with(&mut self, name: &str, flags: &[&str]) -> Repo {
        let added =
            self.own(&[&["task", "add", name, "More work", "--json"], flags].concat()).json();
        self.token = added["token"].as_str().unwrap().to_owned();
        std::mem::replace(&mut self.agent, self.share.clone_with(&self.token, &[]))
    }

    fn show(&self, name: &str) -> Value {
        self.own(&["task", "show", name, "--json"]).json()
    }

    fn state_of(&self, name: &str) -> Value {
        self.show(name)["state"].take()
    }

    /// Has Git collect all that no ref keeps.
    fn collect_garbage(&self) {
        self.owner.git(&["reflog", "expire", "--expire=now", "--all"]);
        self.owner.git(&["gc", "-q", "--prune=now"]);
    }

    fn own(&self, args: &[&str]) -> Output {
        self.owner.postern(args)
    }

    fn task(&self) -> Value {
        self.show("fix")
    }

    #[track_caller]
    fn tool(&self, name: &str, arguments: Value) -> Value {
        self.share.call(&self.token, name, arguments).unwrap()
    }

    #[track_caller]
    fn tool_fails(&self, code: &str, name: &str, arguments: Value) -> Value {
        let failure = self.share.call(&self.token, name, arguments).unwrap_err();
        assert_eq!(failure["code"], code, "{failure}");
        failure
    }

    /// The task as its agent is given it.
    fn told(&self) -> Value {
        self.tool("get_task", json!({}))
    }

    /// Commits and pushes, and returns what the push printed.
    #[track_caller]
    fn send(&self, files: &[(&str, &str)], flags: &[&str]) -> String {
        self.agent.commit("Work", files);
        self.agent.try_git(&[&["push"], flags].concat()).ok().stderr
    }

    #[track_caller]
    fn send_held(&self, files: &[(&str, &str)], flags: &[&str]) -> String {
        self.agent.commit("Guarded work", files);
        self.agent.try_git(&[&["push"], flags].concat()).fails(1, "is held").stderr
    }

    #[track_caller]
    fn rebase(&self) {
        self.agent.git(&["fetch", "-q"]);
        self.agent.git(&["rebase", "-q", "origin/main"]);
        self.agent.git(&["push", "-q", "--force-with-lease"]);
    }

    /// A request to the task's own route. `rest` follows its path.
    fn curl(&self, method: &str, rest: &str, form: &str) -> (u16, String) {
        let bearer = format!("Bearer {}", self.token);
        let headers =
            [("Authorization", &*bearer), ("Content-Type", "application/x-www-form-urlencoded")];
        self.share.http(&format!("{method} /shop.git/task{rest}"), &headers, form.as_bytes())
    }
}

/// Returns the task's token.
#[track_caller]
fn add(owner: &Repo, name: &str) -> String {
    let added = owner.postern(&["task", "add", name, "Round prices half up", "--json"]).json();
    added["token"].as_str().unwrap().to_owned()
}

/// Makes a branch of the owner's that is one commit ahead of main, and returns that commit.
fn branch_off(owner: &Repo, name: &str, files: &[(&str, &str)]) -> String {
    owner.git(&["switch", "-qc", name]);
    let commit = owner.commit(&format!("Begin {name}"), files);
    owner.git(&["switch", "-q", "main"]);
    commit
}

/// Returns the command that an agent has been given for catching up, if `words` have one.
fn command_in(words: &Value) -> Option<&str> {
    words.as_str()?.split('`').find(|part| part.starts_with("git fetch"))
}

/// Whether there is such a branch, or such a file as `main:a`.
fn has(repo: &Repo, revision: &str) -> bool {
    repo.try_git(&["cat-file", "-e", revision]).code == Some(0)
}
