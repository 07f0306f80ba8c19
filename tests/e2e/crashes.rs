//! Invariant 3: a landing that is stopped anywhere is finished or undone.
//!
//! The product has no hooks for this. A `git` first on the PATH stops Postern around each process that it starts.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::support::{BRANCH, Mcp, POSTERN, Repo, Running, base64};

/// An owner on the branch with work of every kind under way, and a commit that adds, changes, deletes and swaps.
struct Stage {
    owner: Repo,
    call: Value,
    old: String,
    new: String,
}

impl Stage {
    /// The bundle leaves out a file that has only moved, so Git has to make the pack that lands.
    fn new() -> Self {
        Self::with_moved_file("i\n")
    }

    fn with_moved_file(content: &str) -> Self {
        let owner = Repo::shop();
        let old = owner
            .advance("More", &[(".gitignore", "*.cfg\n"), ("gone", "g\n"), ("swap/inner", "i\n")]);
        owner.git(&["switch", "-q", BRANCH]);
        let (_, agent) = owner.relay_and_agent();
        agent.git(&["config", "pack.useSparse", "false"]);
        agent.git(&["rm", "-rq", "gone", "swap"]);
        let new = agent.commit(
            "Change",
            &[
                ("stock.txt", "all new\n"),
                ("new/deep/file", &"long\n".repeat(40_000)),
                ("new/inner", content),
                ("swap", "s\n"),
            ],
        );
        owner.write("README.md", "staged\n");
        owner.git(&["add", "README.md"]);
        for name in ["README.md", "untracked", "ignored.cfg"] {
            owner.write(name, "mine\n");
        }
        Self { owner, call: json!({"bundleData": base64(agent.bundle(&old))}), old, new }
    }

    /// Whether Postern lived to answer.
    fn submit(&self, mut relay: Mcp) -> bool {
        self.owner.write("../armed", "");
        relay
            .try_request("tools/call", json!({"name": "apply_bundle", "arguments": self.call}))
            .is_some()
    }

    /// Runs the next command, checks that all is old or all is new, and says which.
    #[track_caller]
    fn settle(&self) -> bool {
        let owner = &self.owner;
        let states = owner.states();
        let has_landed = owner.id(BRANCH) == self.new;
        assert_eq!(states, if has_landed { &["landed"][..] } else { &[] });
        assert!(has_landed || owner.id(BRANCH) == self.old);
        assert_eq!(
            owner.git(&["status", "--porcelain", "--ignored"]),
            "MM README.md\n?? untracked\n!! ignored.cfg"
        );
        assert_eq!(
            [
                owner.read("README.md"),
                owner.read("ignored.cfg"),
                owner.git(&["show", ":README.md"])
            ],
            ["mine\n", "mine\n", "staged"]
        );
        assert_eq!(
            [owner.path.join("new").exists(), owner.path.join(".git/index.lock").exists()],
            [has_landed, false]
        );
        has_landed
    }

    #[track_caller]
    fn assert_lands_when_sent_again(&self) {
        self.owner.relay().call("apply_bundle", self.call.clone());
        assert!(self.settle());
    }
}

#[test]
fn killed_before_or_after_any_git_process() {
    let mut outcomes = BTreeSet::new();
    let mut commands = BTreeSet::new();
    let afterwards = "$GIT \"$@\";";
    for (stop, moved) in
        [("", "i\n"), (afterwards, "i\n"), (afterwards, "edited, so it is in the bundle\n")]
    {
        for step in 1.. {
            let stage = Stage::with_moved_file(moved);
            // Those that Postern converses with can't be run to their end first.
            let script = format!(
                "if [ -e $TOP/armed ]; then echo $1 >>$TOP/steps; n=1; until mkdir $TOP/step$n 2>/dev/null; do n=$((n+1)); done\n\
                 if [ $n -eq {step} ]; then\n\
                 case $1 in cat-file|pack-objects) ;; *) {stop} :;; esac; kill -9 $PPID; exit 1; fi; fi"
            );
            if stage.submit(stage.owner.with_git(&script).relay()) {
                break;
            }
            commands.extend(stage.owner.read("../steps").lines().map(str::to_owned));
            outcomes.insert(stage.settle());
            stage.assert_lands_when_sent_again();
        }
    }
    assert_eq!(outcomes.len(), 2, "some should be finished and some undone");
    assert!(
        ["index-pack", "pack-objects", "update-ref", "read-tree"]
            .iter()
            .all(|name| commands.contains(*name))
    );
}

/// Stops Postern just as it tells Git to move the ref, when the files and the index are already new.
const BEFORE_THE_REF_MOVES: &str = "if [ $1 = update-ref ]; then\n\
    while read -r order; do [ \"$order\" = commit ] && kill -9 $PPID && exit; echo \"$order\"; done | $GIT \"$@\"; exit; fi";

#[test]
fn killed_between_the_index_and_the_ref() {
    let stage = Stage::new();
    assert!(!stage.submit(stage.owner.with_git(BEFORE_THE_REF_MOVES).relay()));
    assert_eq!(stage.owner.git(&["show", ":stock.txt"]), "all new");
    // As if Git had died too, and left its lock.
    std::fs::File::open(stage.owner.path.join(".git/postern/lock")).unwrap().lock().unwrap();
    stage.owner.write(".git/refs/heads/agent/work.lock", format!("{}\n", stage.new));
    assert!(!stage.settle());
    stage.assert_lands_when_sent_again();
}

#[test]
fn killed_half_way_through_the_files_and_again_while_undoing() {
    let stage = Stage::new();
    let tear = "if [ $1 = read-tree ] && ! echo \"$@\" | grep -q dry-run; then\n\
        rm -r gone swap; mkdir -p new/deep; printf lo >new/deep/file; : >stock.txt; kill -9 $PPID; exit 1; fi";
    assert!(!stage.submit(stage.owner.with_git(tear).relay()));
    let tear_again =
        "if [ $1 = checkout-index ]; then printf 'a\\nb' >stock.txt; kill -9 $PPID; exit 1; fi";
    assert_eq!(stage.owner.with_git(tear_again).postern(&["status"]).code, None);
    assert!(!stage.settle());
}

#[test]
fn what_the_owner_does_after_a_crash_is_kept() {
    for edited in ["edited after the crash\n", "a\nb\nc\n"] {
        let stage = Stage::new();
        assert!(!stage.submit(stage.owner.with_git(BEFORE_THE_REF_MOVES).relay()));
        stage.owner.write("stock.txt", edited);
        stage.owner.postern(&["status"]).ok();
        assert_eq!(
            [stage.owner.read("stock.txt"), stage.owner.status()],
            [edited, "MM README.md\n M stock.txt\n?? untracked"]
        );
    }
}

#[test]
fn write_that_fails_at_any_step_changes_nothing() {
    for command in ["index-pack", "pack-objects", "update-ref", "read-tree"] {
        let stage = Stage::new();
        // The index and the small files still fit in the blocks that `read-tree` is allowed.
        let script = format!(
            "if [ $1 = {command} ]; then trap '' XFSZ; ulimit -f {}; fi",
            if command == "read-tree" { 50 } else { 0 }
        );
        stage.owner.with_git(&script).relay().fails("internal", "apply_bundle", stage.call.clone());
        assert!(!stage.settle(), "{command}");
        stage.assert_lands_when_sent_again();
    }
}

#[test]
fn torn_last_line_of_the_journal_is_passed_over_and_then_replaced() {
    let stage = Stage::new();
    stage.assert_lands_when_sent_again();
    let whole = stage.owner.read(".git/postern/journal.jsonl");
    let last = whole.trim_end().rfind('\n').unwrap() + 1;
    for torn in
        [&whole[..last + 20], whole.trim_end(), &format!("{}\0\0\0\0\"}}\n", &whole[..last])]
    {
        stage.owner.write(".git/postern/journal.jsonl", torn);
        assert!(stage.settle());
        assert_eq!(stage.owner.read(".git/postern/journal.jsonl"), whole);
    }
}

/// A `git` that pauses a landing when its files are about to be written, until `go` exists.
const PAUSING: &str = "if [ $1 = update-ref ]; then : >$TOP/landing; while [ ! -e $TOP/go ]; do sleep 0.05; done; sleep 0.2; fi";

#[test]
fn ctrl_c_and_a_closing_terminal_finish_what_is_landing() {
    for signals in [&["INT"][..], &["TERM"], &["HUP", "HUP"]] {
        let stage = Stage::new();
        let share = stage.owner.with_git(PAUSING).share(&[]);
        std::thread::scope(|scope| {
            let call = scope.spawn(|| share.call(&share.token, "apply_bundle", stage.call.clone()));
            stage.owner.world.await_file("landing");
            signals.iter().for_each(|signal| stage.owner.world.signal(&share.server, signal));
            stage.owner.write("../go", "");
            assert_eq!(call.join().unwrap().unwrap()["newHead"], stage.new);
        });
        assert_eq!(share.wait().0, Some(0), "{signals:?}");
        assert!(!stage.owner.path.join(".git/index.lock").exists() && stage.settle());
    }
}

#[test]
fn they_finish_an_accept_too() {
    for signal in ["INT", "HUP"] {
        let stage = Stage::new();
        stage.owner.configure("policy.review = true");
        stage.owner.relay().fails("held", "apply_bundle", stage.call.clone());
        let world = stage.owner.with_git(PAUSING).world;
        let mut accept =
            Running(world.command(POSTERN, &["accept", "--repo=shop"]).spawn().unwrap());
        world.await_file("landing");
        world.signal(&accept, signal);
        stage.owner.write("../go", "");
        assert!(accept.0.wait().unwrap().success(), "{signal}");
        assert!(!stage.owner.path.join(".git/index.lock").exists() && stage.settle());
    }
}

#[test]
fn hang_up_is_still_ignored_under_nohup() {
    let owner = Repo::shop();
    let command = [POSTERN, "--repo=shop", "--branch", BRANCH];
    let mut relay = Mcp::connect(&mut owner.world.command("nohup", &command), "2025-11-25");
    owner.world.signal(&relay.server, "HUP");
    assert_eq!([relay.head(), relay.head()], [owner.id(BRANCH), owner.id(BRANCH)]);
}

/// Each of Postern's processes notes whether it was given the lock.
#[cfg(target_os = "linux")]
#[test]
fn only_a_landings_processes_inherit_the_lock() {
    let stage = Stage::new();
    let note = "ls -l /proc/$$/fd | grep -q postern/lock && echo $1 >>$TOP/heirs";
    let mut relay = stage.owner.with_git(note).relay();
    relay.call("search_code", json!({"query": "a"}));
    assert!(!stage.owner.world.path().join("heirs").exists());
    relay.call("apply_bundle", stage.call.clone());
    let heirs = stage.owner.read("../heirs");
    // From Git 2.54, a landing also lists the hooks in the configuration.
    let heirs: BTreeSet<_> = heirs.lines().filter(|command| *command != "config").collect();
    assert_eq!(heirs, BTreeSet::from(["read-tree", "status", "update-ref"]));
}

#[test]
fn damaged_journal_is_named_by_the_line() {
    let owner = Repo::shop();
    let (mut relay, agent) = owner.relay_and_agent();
    for name in ["a", "b", "c"] {
        relay.send(&agent, name, &[(name, "x")]).unwrap();
    }
    let whole = owner.read(".git/postern/journal.jsonl");
    for damage in ["not JSON", "{\"version\":1}", "{\"version\":1,"] {
        let mut lines: Vec<_> = whole.lines().collect();
        lines[3] = damage;
        owner.write(".git/postern/journal.jsonl", lines.join("\n") + "\n");
        for command in ["status", "log"] {
            owner.postern(&[command]).fails(1, " at line 4 column ");
        }
    }
}
