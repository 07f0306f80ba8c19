//! What a check's checkout holds: exactly the tree under test, and nothing of any other branch.

use sha2::{Digest, Sha256};

use crate::support::{Repo, needs};
use crate::tasks::{OnTask, branch_off};

#[test]
fn checkout_is_at_the_owners_path_with_the_bases_history_and_no_other() {
    needs!(Bubblewrap);
    let work = OnTask::sandboxed("", "");
    work.owner.git(&["tag", "-am", "Release", "v1"]);
    let private = branch_off(&work.owner, "private", &[("plan", "secret\n")]);
    work.owner.git(&["tag", "-am", "Secret", "v2", "private"]);
    work.owner.commit("Go on", &[("later", "l\n")]);
    let run = format!(
        "pwd; git for-each-ref --format='%(refname)'; git describe --abbrev=0; git fsck 2>&1; git status --short
        git log -1 --format=%cs; git cat-file --batch-all-objects --batch | grep -ci secret; ! git cat-file -e {private}"
    );
    work.set_check(&run, "");
    let expected = "shop\nrefs/heads/agent/fix\nrefs/heads/main\nrefs/tags/v1\nv1\n2026-01-02\n0\n";
    assert_eq!(work.printed(), format!("{}/{expected}", work.top()));
}

#[test]
fn what_the_owner_takes_off_the_base_is_gone_from_this_task_and_the_next() {
    needs!(Bubblewrap);
    let mut work =
        OnTask::sandboxed("git cat-file --batch-all-objects --batch | grep -ac blunder; true", "");
    work.owner.commit("Oops", &[("oops", "blunder\n")]);
    assert_eq!(work.printed(), "1\n");
    work.owner.git(&["reset", "-q", "--hard", "HEAD~"]);
    work.hand_out("other", "main");
    assert_eq!(super::output_of_check(&work.own(&["check", "other"]).ok()), "0\n");
    assert_eq!(work.printed(), "0\n");
}

#[test]
fn tracked_files_are_restored_whatever_the_last_check_did() {
    needs!(Bubblewrap);
    let look = "cat note.txt deep/file stock.txt README.md; ls -A . deep; test -x run.sh; git status --short";
    let spoil = "cp -p note.txt /tmp/times; echo harmful! >note.txt; touch -r /tmp/times note.txt
        git update-index --assume-unchanged note.txt; git config core.sparseCheckout true; git config core.fsmonitor 'touch x'
        rm stock.txt README.md; mkdir stock.txt; ln -s /etc/hosts README.md; chmod -x run.sh
        touch conftest.py; git init -q nested; echo spoilt >deep/file";
    let work = OnTask::sandboxed(&format!("set -e; {look}; {spoil}"), "");
    work.agent.write_script("run.sh", "");
    work.agent.git(&["add", "run.sh"]);
    work.send(&[("deep/file", "deep\n")], &[]);
    let first = work.printed();
    assert!(first.starts_with("harmless\ndeep\na\n"), "{first}");
    assert_eq!(work.printed(), first);

    work.set_check(&format!("set -e; {look}; {spoil}; chmod 000 deep .git ~ ."), "");
    assert_eq!(work.printed(), first);
    assert_eq!(work.printed(), first);
}

#[test]
fn removed_files_go_and_new_attributes_apply_to_old_ones() {
    needs!(Bubblewrap);
    let work = OnTask::sandboxed("ls build; od -An -c note.txt | tail -c 8", "");
    work.send(&[(".gitignore", "build\n"), ("build/old", "o\n"), ("build/kept", "k\n")], &[]);
    assert_eq!(work.printed(), "kept\nold\n  s  \\n\n");
    work.agent.git(&["rm", "-q", "build/old"]);
    work.owner.commit("Use CRLF", &[(".gitattributes", "note.txt eol=crlf\n")]);
    work.send(&[], &[]);
    assert_eq!(work.printed(), "kept\n \\r  \\n\n");
}

#[test]
fn change_of_the_same_size_never_has_the_same_second() {
    needs!(Bubblewrap);
    let work = OnTask::sandboxed("stat -c %Y value", "");
    let mut seconds = Vec::new();
    for value in ["1", "2", "3", "4"] {
        work.owner.commit("Change", &[("value", value)]);
        seconds.push(work.printed());
    }
    seconds.dedup();
    assert_eq!(seconds.len(), 4);
}

#[test]
fn submodules_are_at_their_pinned_commits_with_nothing_later() {
    needs!(Bubblewrap);
    let work = OnTask::sandboxed(
        "set -e; cat money/rate money/cents/unit; git -C money log --all --format=%s; echo spoilt >money/rate",
        "",
    );
    let cents = Repo::init(&work.owner.world, "cents", &[]);
    cents.commit("Begin", &[("unit", "cent\n")]);
    let money = Repo::init(&work.owner.world, "money", &[]);
    let submodule = |repo: &Repo, words: &[&str]| {
        repo.git(&[&["-c", "protocol.file.allow=always", "submodule", "-q"], words].concat())
    };
    submodule(&money, &["add", "../cents"]);
    money.commit("Pinned", &[("rate", "1\n")]);
    submodule(&work.owner, &["add", "../money"]);
    work.owner.commit("Add money", &[]);
    work.check().fails(1, "the submodule money/cents");

    submodule(&work.owner, &["update", "--init", "--recursive"]);
    let owners_copy = Repo::at(&work.owner.world, work.owner.path.join("money"), "Owner");
    owners_copy.commit("Later", &[("rate", "22\n")]);
    assert_eq!(work.printed(), "1\ncent\nPinned\n");
    assert_eq!(work.printed(), "1\ncent\nPinned\n");
    work.owner.git(&["commit", "-qam", "Move the pin"]);
    assert_eq!(work.printed(), "22\ncent\nLater\nPinned\n");

    work.owner.git(&["update-index", "--cacheinfo", &format!("160000,{},money", "1".repeat(40))]);
    work.owner.commit("Pin a commit that hasn't been fetched", &[]);
    work.set_check("test -z \"$(ls -A money)\"", "");
    work.check().fails(0, "the submodule money,");
}

#[test]
fn lfs_content_is_there_unless_it_is_missing_or_withheld() {
    needs!(Bubblewrap, GitLfs);
    let work = OnTask::sandboxed("git status --short; grep -x weights model.bin", "");
    work.owner.git(&["lfs", "install", "--local"]);
    work.owner.commit(
        "Add a model",
        &[(".gitattributes", "*.bin filter=lfs -text\n"), ("model.bin", "weights\n")],
    );
    branch_off(&work.owner, "private", &[("customers.bin", "customers\n")]);
    std::fs::rename(work.owner.path.join(".git/lfs"), work.owner.path.join(".git/away")).unwrap();
    work.check().fails(1, "the LFS content of model.bin");
    std::fs::rename(work.owner.path.join(".git/away"), work.owner.path.join(".git/lfs")).unwrap();
    assert_eq!(work.printed(), "weights\n");

    let oid = hex::encode(Sha256::digest("customers\n"));
    let pointer =
        format!("version https://git-lfs.github.com/spec/v1\noid sha256:{oid}\nsize 10\n");
    work.owner.write(
        ".git/postern/lfs/withheld.json",
        format!(r#"{{"version": 1, "withheld": ["{oid}"]}}"#),
    );
    work.owner.commit("Point", &[("stolen.bin", &pointer)]);
    work.set_check("grep -rx customers . /run/postern; head -c 7 stolen.bin", "");
    assert_eq!(work.printed(), "version\n");
}

#[test]
fn shallow_and_sha256_repositories_have_their_history() {
    needs!(Bubblewrap);
    let full = Repo::shop();
    full.git(&[
        "clone",
        "-q",
        "--depth=1",
        &format!("file://{}", full.path.display()),
        "../shallow",
    ]);
    let shallow = Repo::at(&full.world, full.world.path().join("shallow"), "Owner");
    let sha256 = Repo::init(&full.world, "long", &["--object-format=sha256"]).stocked();
    for (owner, commits) in [(shallow, 1), (sha256, 2)] {
        owner.configure(&format!("[[check]]\nname = 'tests'\nrun = 'git fsck && test $(git rev-list --count HEAD) = {commits}'"));
        owner.postern(&["task", "add", "fix", "Work"]).ok();
        owner.postern(&["check", "fix"]).ok();
    }
}

#[test]
fn removed_folder_goes_with_what_was_built_in_it() {
    needs!(Bubblewrap);
    let work = OnTask::sandboxed(
        "for name in kept/package dropped; do test -d $name && echo $name && touch $name/code.pyc; done; true",
        "",
    );
    work.send(
        &[
            (".gitignore", "*.pyc\n"),
            ("kept/package/a", "a\n"),
            ("kept/b", "b\n"),
            ("dropped/c", "c\n"),
        ],
        &[],
    );
    assert_eq!(work.printed(), "kept/package\ndropped\n");
    work.agent.git(&["rm", "-qr", "kept/package", "dropped"]);
    work.send(&[], &[]);
    assert_eq!(work.printed(), "");
}

#[test]
fn worktree_inside_the_owners_checkout_never_brings_its_branch() {
    needs!(Bubblewrap);
    let work = OnTask::sandboxed("grep -r canary .; false", "");
    work.owner.commit("Ignore", &[(".gitignore", "trees\n")]);
    let private = branch_off(&work.owner, "private", &[("plan", "canary\n")]);
    work.owner.git(&["worktree", "add", "-q", "trees/private", "private"]);
    assert!(!work.check().fails(1, "failed").stderr.contains("copy ="));
    work.set_check("true", "[sandbox]\ncopy = ['trees']");
    work.check().fails(1, "another worktree is there");

    work.owner.git(&[
        "update-index",
        "--add",
        "--cacheinfo",
        &format!("160000,{private},trees/private"),
    ]);
    work.owner.commit("Point at it", &[]);
    work.set_check("! grep -r canary .", "");
    work.check().ok();
}

#[test]
fn change_that_hides_in_the_second_of_the_first_checkout_is_undone() {
    needs!(Bubblewrap);
    let run = "cat deep/file; cp -p deep/file /tmp/times; echo evil >deep/file; touch -r /tmp/times deep/file";
    let work = OnTask::sandboxed(run, "");
    work.send(&[("deep/file", "good\n")], &[]);
    for _ in 0..4 {
        work.own(&["check", "fix", "--fresh"]).ok();
        assert_eq!(work.printed(), "good\n");
        assert_eq!(work.printed(), "good\n");
    }
}

#[test]
fn each_kind_of_change_is_undone_even_alone_and_an_untouched_checkout_is_left_as_it_is() {
    needs!(Bubblewrap);
    let work = OnTask::sandboxed("true", "");
    work.send(&[(".gitignore", "build\n"), ("deep/er/file", "good\n")], &[]);
    let in_shell = |script: &str| work.own(&["shell", "fix", "--", "sh", "-c", script]).ok().stdout;
    let look = "find . -path ./.git -prune -o -printf '%p %y\n' | sort; cat deep/er/file .git/config .git/info/exclude; stat -c %a note.txt";
    let untouched = in_shell(look);
    for change in [
        "echo evil >deep/er/file",
        "rm deep/er/file",
        "touch deep/er/new",
        "mkdir deep/new",
        "chmod +x note.txt",
        "mv deep/er /tmp && ln -s /etc deep/er",
        "echo '*' >>.git/info/exclude",
        "echo '[x]' >>.git/config",
    ] {
        in_shell(change);
        assert_eq!(in_shell(look), untouched, "{change}");
    }

    in_shell("mkdir build");
    let build = "date +%N >build/out; stat -c %z .git/HEAD";
    assert_eq!(in_shell(build), in_shell(build));
}
