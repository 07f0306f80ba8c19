//! Real histories have objects that fail today's fsck. Only what is new is judged.

use serde_json::json;

use crate::support::{BRANCH, Repo, base64};

fn write_object(repo: &Repo, kind: &str, data: &[u8]) -> String {
    repo.run("git", &["hash-object", "-t", kind, "-w", "--literally", "--stdin"], data)
        .ok()
        .stdout
        .trim()
        .to_owned()
}

/// Puts a commit on HEAD whose tree has a zero-padded mode, and whose author has a time zone that Git refuses.
fn commit_malformed(repo: &Repo, folder: &str) {
    let entry =
        [format!("040000 {folder}\0").as_bytes(), &hex::decode(repo.id("HEAD^{tree}")).unwrap()]
            .concat();
    let tree = write_object(repo, "tree", &entry);
    let person = "A <a@example.invalid> 1 +051800";
    let commit = format!(
        "tree {tree}\nparent {}\nauthor {person}\ncommitter {person}\n\nOld\n",
        repo.id("HEAD")
    );
    repo.git(&["reset", "-q", "--hard", &write_object(repo, "commit", commit.as_bytes())]);
}

fn owner_with_old_objects() -> Repo {
    let owner = Repo::shop();
    commit_malformed(&owner, "old");
    owner.advance("Later", &[("a.txt", "a\n")]);
    owner
}

#[test]
fn history_that_is_sent_again_fails_nothing_but_a_new_fault_still_does() {
    let owner = owner_with_old_objects();
    let share = owner.share(&[]);
    let agent = share.agent();
    let send_all = || {
        let bundle = agent.try_git(&["bundle", "create", "-q", "-", "HEAD"]).ok().bytes;
        share.call(&share.token, "apply_bundle", json!({"bundleData": base64(bundle)}))
    };
    let commit = agent.commit("One line", &[("b.txt", "b\n")]);
    send_all().unwrap();
    assert_eq!(owner.id(BRANCH), commit);
    commit_malformed(&agent, "new");
    let refusal = send_all().unwrap_err();
    assert!(refusal["message"].as_str().unwrap().contains("strict fsck failed"), "{refusal}");
    assert_eq!(owner.id(BRANCH), commit);
}

#[test]
fn client_that_knows_no_tip_sends_little_after_a_few_commits_and_still_lands_after_many() {
    let owner = owner_with_old_objects();
    owner.run("sh", &["-c", "head -c 99999 /dev/urandom >noise && git add noise"], b"").ok();
    (0..8).for_each(|_| drop(owner.advance("Before the clone", &[])));
    for (name, moves, settings) in [("few", 3, "[limits]\npush = '16 KiB'\n"), ("many", 70, "")] {
        owner.configure(settings);
        let share = owner.share(&[]);
        let agent = share.agent();
        (0..moves).for_each(|_| drop(owner.advance("After the clone", &[])));
        let commit = agent.commit("One line", &[("b.txt", name)]);
        let branch = format!("agent/{name}");
        agent.git(&["push", "origin", &format!("HEAD:refs/heads/{branch}")]);
        assert_eq!(owner.id(&branch), commit);
        owner.git(&["tag", name, &branch]);
        owner.git(&["branch", "-D", &branch]);
    }
}

const UNSAFE_SUBMODULE: &str = "[submodule \"../x\"]\npath = x\nurl = -x\n";

#[test]
fn old_content_is_judged_afresh_when_it_becomes_gitmodules() {
    let owner = Repo::shop();
    owner.configure("[policy.rules]\ngit_files = 'land'\n");
    let share = owner.share(&[]);
    let agent = share.agent();
    agent.commit(
        "Harmless",
        &[("notes.txt", UNSAFE_SUBMODULE), (".gitattributes", UNSAFE_SUBMODULE)],
    );
    agent.git(&["push"]);
    agent.commit("Not any more", &[(".gitmodules", UNSAFE_SUBMODULE)]);
    agent.try_git(&["push"]).fails(1, "strict fsck failed");
}

#[test]
fn owners_own_unsafe_gitmodules_fails_no_work_on_other_files() {
    let owner = Repo::shop();
    owner.advance("Old", &[(".gitmodules", UNSAFE_SUBMODULE)]);
    let share = owner.share(&[]);
    let agent = share.agent();
    let commit = agent.commit("One line", &[("b.txt", "b\n")]);
    agent.git(&["push"]);
    let change = json!({"baseCommit": commit, "message": "Edit", "changes": [{"path": "c.txt", "content": "c\n"}]});
    share.call(&share.token, "commit_files", change).unwrap();
    assert_eq!(owner.states(), ["landed", "landed"]);
}
