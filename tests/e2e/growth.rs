//! No Git process is started for each branch, merge or file. Processes are counted, and nothing is timed.

use serde_json::{Value, json};

use crate::support::{BRANCH, Repo, base64};

/// The variable tells Postern's processes from an agent's.
const COUNTING: &str = "[ -n \"$GIT_NO_LAZY_FETCH\" ] && echo $1 >>$TOP/started";

/// The Git commands that a Postern which runs under [`COUNTING`] starts during `work`, sorted. `config` counts once,
/// since a submission reads it again when the machine is slow.
fn started<T>(owner: &Repo, work: impl FnOnce() -> T) -> Vec<String> {
    owner.write("../started", "");
    work();
    let mut commands: Vec<String> = owner.read("../started").lines().map(str::to_owned).collect();
    commands.sort();
    commands.dedup_by(|a, b| a == b && a == "config");
    commands
}

/// Each commit has its branch, its parents as `git fast-import` names them, and one file that it writes.
fn import(repo: &Repo, commits: impl Iterator<Item = (String, Vec<String>, String)>) {
    let mut stream = String::new();
    for (mark, (branch, parents, path)) in (1..).zip(commits) {
        stream += &format!("commit refs/heads/{branch}\nmark :{mark}\n");
        stream += &format!(
            "committer A <a@example.invalid> {} +0000\ndata 4\nWork\n",
            2_000_000_000 + mark
        );
        stream.extend(
            ["from", "merge"]
                .iter()
                .zip(parents)
                .map(|(word, parent)| format!("{word} {parent}\n")),
        );
        stream += &format!("M 644 inline {path}\ndata 4\n{mark:4}\n");
    }
    repo.run("git", &["fast-import", "--quiet"], stream.as_bytes()).ok();
}

#[test]
fn push_starts_three_processes_and_reading_what_it_landed_starts_none() {
    let owner = Repo::shop();
    let share = owner.with_git(COUNTING).share(&[]);
    let agent = share.agent();
    share.call(&share.token, "get_head", json!({})).unwrap();
    agent.commit("Work", &[("a", "needle\n")]);
    let for_push = started(&owner, || agent.git(&["push", "-q"]));
    assert_eq!(for_push, ["config", "index-pack", "update-ref"]);
    for (tool, arguments) in [
        ("get_head", json!({})),
        ("read_file", json!({"path": "a"})),
        ("list_files", json!({})),
        ("search_code", json!({"query": "needle"})),
    ] {
        let call = || share.call(&share.token, tool, arguments).unwrap();
        assert_eq!(started(&owner, call), [""; 0], "{tool}");
    }
}

#[test]
fn many_branches_take_as_many_processes_as_a_few() {
    let [few, many] = [4, 60].map(|count| {
        let owner = Repo::shop();
        let counted = owner.with_git(COUNTING);
        let base = owner.id(BRANCH);
        import(
            &owner,
            (0..count).map(|n| (format!("agent/{n}"), vec![base.clone()], format!("{n}"))),
        );
        let deletions: String =
            (0..count / 2).map(|n| format!("delete refs/heads/agent/{n}\n")).collect();
        started(&owner, || {
            let share = counted.share(&[]);
            counted.postern(&["status"]).ok();
            owner.run("git", &["update-ref", "--stdin"], deletions.as_bytes()).ok();
            share.call(&share.token, "list_files", json!({})).unwrap()
        })
        .len()
    });
    assert_eq!(many, few);
}

#[test]
fn many_merges_take_as_many_processes_as_one() {
    let [one, many] = [1, 60].map(|count| {
        let owner = Repo::shop();
        let share = owner.with_git(COUNTING).share(&[]);
        let agent = share.agent();
        let parent = |mark| if mark == 0 { agent.id("HEAD") } else { format!(":{mark}") };
        let pair = |n: usize| [vec![parent(2 * n)], vec![parent(2 * n), parent(2 * n + 1)]];
        import(
            &agent,
            (0..count).flat_map(pair).map(|parents| ("work".to_owned(), parents, "f".to_owned())),
        );
        started(&owner, || agent.git(&["push", "-q", "origin", "work:agent/work"])).len()
    });
    assert_eq!(many, one);
}

#[test]
fn putting_many_files_back_takes_as_many_processes_as_one() {
    let [one, many] = [1, 60].map(|count| {
        let owner = Repo::shop();
let names = (0..count).map(|n| format!(" file\n{n}")).collect::<Vec<_>>();
        let all = |content| names.iter().map(|name| (name.as_str(), content)).collect::<Vec<_>>();
        owner.git(&["config", "core.autocrlf", "true"]);
        let old = owner.advance("Files", &all("old\r\n"));
        owner.git(&["switch", "-q", BRANCH]);
        let (_, agent) = owner.relay_and_agent();
        agent.commit("Change", &all("new\n"));
        let crash = "if [ $1 = read-tree ] && ! echo \"$@\" | grep -q dry-run; then $GIT \"$@\"; kill -9 $PPID; exit; fi";
        let call = json!({"name": "apply_bundle", "arguments": {"bundleData": base64(agent.bundle(&old))}});
        assert_eq!(owner.with_git(crash).relay().try_request("tools/call", call), None);
        assert_eq!(owner.read(&names[0]), "new\r\n");

        let count = started(&owner, || owner.with_git(COUNTING).postern(&["status"]).ok()).len();
        assert!(names.iter().all(|name| owner.read(name) == "old\r\n"));
        count
    });
    assert_eq!(many, one);
}

#[test]
fn remembered_distances_stay_gits_as_either_side_moves() {
    let owner = Repo::shop();
    owner.share(&[]).stop();
    for step in [
        "switch -q agent/work",
        "commit -q --allow-empty -m One",
        "switch -q main",
        "commit -q --allow-empty -m Two",
        "branch -f agent/work $(git commit-tree -m Three -p agent/work main:)",
        "branch -f agent/work $(git commit-tree -m Merge -p agent/work -p main main:)",
        "branch -f agent/work main~2",
        "branch -f agent/work main~1",
        "branch -f agent/work $(git commit-tree -m Four -p main main:)",
        "merge -q agent/work",
    ] {
        owner.run("sh", &["-c", &format!("git {step}")], b"").ok();
        let Value::Object(status) =
            owner.postern(&["status", "--json"]).json()["branches"][0].take()
        else {
            panic!("no branch is listed after `git {step}`")
        };
        let expected = owner.git(&["rev-list", "--count", "--left-right", "agent/work...HEAD"]);
        assert_eq!(format!("{}\t{}", status["ahead"], status["behind"]), expected, "{step}");
    }
}
