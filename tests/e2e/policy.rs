//! What is held by default, and how the settings change that.

use serde_json::json;

use crate::support::{BRANCH, Repo, base64};

fn github_token() -> String {
    format!("ghp_{}", "a1".repeat(18))
}

/// The rules that the newest submission met.
fn rules(owner: &Repo) -> Vec<String> {
    let newest = &owner.log()[0];
    let mut rules: Vec<_> = newest["findings"]
        .as_array()
        .unwrap()
        .iter()
        .map(|finding| finding["rule"].as_str().unwrap().to_owned())
        .collect();
    rules.dedup();
    assert_eq!(newest["state"] == "landed", rules.is_empty());
    rules
}

/// Pushes what `work` commits on the shared head, and returns the rules that it met.
fn verdict(owner: &Repo, agent: &Repo, work: impl FnOnce()) -> Vec<String> {
    let before = owner.log().len();
    agent.git(&["fetch", "-q"]);
    agent.git(&["reset", "-q", "--hard", "@{upstream}"]);
    work();
    agent.try_git(&["push", "--force"]);
    assert_eq!(owner.log().len(), before + 1);
    rules(owner)
}

fn stage(repo: &Repo, mode: &str, path: &str, content: &str) {
    let id = repo.run("git", &["hash-object", "-w", "--stdin"], content.as_bytes()).ok().stdout;
    repo.git(&["update-index", "--add", "--cacheinfo", mode, id.trim(), path]);
}

#[test]
fn each_default_rule_holds() {
    let owner = Repo::shop();
    owner.git(&["config", "core.hooksPath", "tools/../hooks"]);
    let share = owner.share(&[]);
    let agent = share.agent();
    let pointer = format!(
        "version https://git-lfs.github.com/spec/v1\noid sha256:{}\nsize 1\n",
        "ab".repeat(32)
    );
    let cases = [
        ("ci", "100644", ".GitHub/workflows/a.yml", "x"),
        ("ci", "120000", ".github", "docs"),
        ("hooks", "100755", "hooks/pre-commit", "x"),
        ("hooks", "100644", "web/.husky/pre-push", "x"),
        ("git_files", "100644", "a/.gitattributes", "x"),
        ("environment", "100644", ".cargo/config.toml", "x"),
        ("editor", "100644", ".vscode/tasks.json", "x"),
        ("editor", "100644", ".mcp.json", "x"),
        ("codeowners", "100644", "docs/CODEOWNERS", "x"),
        ("agent_instructions", "100644", "src/agents.md", "x"),
        ("secrets", "100644", "notes", &github_token()),
        ("links", "120000", "a/up", "../../outside"),
        ("submodules", "160000", "vendor", "x"),
        ("lfs", "100644", "model.bin", &pointer),
        ("large_files", "100644", "large", &"x".repeat((10 << 20) + 1)),
    ];
    for (rule, mode, path, content) in cases {
        let work = || {
            stage(&agent, mode, path, content);
            agent.commit(path, &[]);
        };
        assert_eq!(verdict(&owner, &agent, work), [rule], "{path}");
    }
    let harmless = || {
        stage(&agent, "120000", "a/inside", "../README.md");
        agent.commit("Harmless", &[(".github/ISSUE_TEMPLATE/bug.md", "x")]);
    };
    assert_eq!(verdict(&owner, &agent, harmless), [""; 0]);
}

#[test]
fn held_push_names_rule_path_and_commit_and_never_the_secret() {
    let owner = Repo::shop();
    let mut share = owner.share(&[]);
    let agent = share.agent();
    agent.commit(
        &format!("Use {}", github_token()),
        &[(".envrc", &format!("\nexport T={}\n", github_token()))],
    );
    let said = agent.try_git(&["push"]).fails(1, "[remote rejected]").stderr;
    insta::assert_snapshot!(said.lines().filter(|line| line.starts_with("remote:")).map(str::trim_end).collect::<Vec<_>>().join("\n"), @r"
    remote: postern: submission 1 is held for the owner's review
    remote:   [environment] .envrc in 0a10992: shells and build tools act on it unasked
    remote:   [secrets] 0a10992: in the message, line 1 holds what looks like a GitHub token (ghp_...)
    remote:   [secrets] .envrc in 0a10992: line 2 holds what looks like a GitHub token (ghp_...)
    remote: hint: your work is saved, so do not retry; later, the same push shows the owner's decision
    remote:   you may build on it, as commit 0a10992ca9b1ec438896fa943376d1966c87ddc3
    ");
    share.server.0.kill().unwrap();
    let shown = [
        said,
        share.wait().1,
        owner.postern(&["status"]).stdout,
        owner.read(".git/postern/journal.jsonl"),
    ];
    assert!(shown.iter().all(|text| text.contains("secrets") && !text.contains(&github_token())));
}

/// The owner lets agents have the secrets that are committed so far, and then exempts no path.
fn allow_secrets(owner: &Repo) {
    owner.configure("[policy]\nexempt_paths = ['*']\n");
    drop(owner.share(&[]));
    owner.configure("");
}

#[test]
fn both_ends_of_a_rename_count_but_moved_content_is_not_new() {
    let owner = Repo::shop();
    owner.advance(
        "More",
        &[("CODEOWNERS", "* @owner\n"), ("fixture", &format!("{}\n", github_token()))],
    );
    allow_secrets(&owner);
    let share = owner.share(&[]);
    let agent = share.agent();
    let rename = |from, to| {
        verdict(&owner, &agent, || drop((agent.git(&["mv", from, to]), agent.commit(to, &[]))))
    };
    assert_eq!(rename("CODEOWNERS", "owners.txt"), ["codeowners"]);
    assert_eq!(rename("README.md", "CLAUDE.md"), ["agent_instructions"]);
    assert_eq!(rename("fixture", "moved"), [""; 0]);
    assert_eq!(
        verdict(&owner, &agent, || drop(
            agent.commit("Edit", &[("moved", &format!("{}\nmore\n", github_token()))])
        )),
        [""; 0]
    );
}

#[test]
fn merge_is_judged_by_what_it_adds_or_discards_itself() {
    let owner = Repo::shop();
    owner.commit("Owner's CI", &[(".github/workflows/ci.yml", "v1\n")]);
    let share = owner.share(&["--read", "main"]);
    let agent = share.agent();
    let merge = |message, files: &[(&str, &str)], strategy| {
        let work = || {
            agent.commit(message, &[("mine", message)]);
            agent.git(&["merge", "-q", "--no-commit", "-s", strategy, "origin/main"]);
            agent.commit(message, files);
        };
        verdict(&owner, &agent, work)
    };
    assert_eq!(merge("Slip a file in", &[(".envrc", "x\n")], "ort"), ["environment"]);
    assert_eq!(merge("Drop the owner's CI", &[], "ours"), ["ci"]);
    assert_eq!(merge("Honest", &[], "ort"), [""; 0]);
}

#[test]
fn mass_deletion_is_held_across_commits_but_a_mass_move_is_not() {
    let owner = Repo::shop();
    (0..120).for_each(|n| owner.write(&format!("d{}/{n}", n % 4), n.to_string()));
    owner.git(&["add", "."]);
    owner.advance("Many", &[]);
    let share = owner.share(&[]);
    let agent = share.agent();
    let run = |commands: &[&[&str]]| {
        verdict(&owner, &agent, || {
            commands
                .iter()
                .for_each(|command| drop((agent.git(command), agent.commit("Tidy", &[]))))
        })
    };
    assert_eq!(run(&[&["rm", "-rq", "d0"], &["rm", "-rq", "d1"]]), ["mass_deletion"]);
    assert_eq!(run(&[&["mv", "d0", "d1", "d2", "d3"]]), [""; 0]);
}

#[test]
fn package_that_is_renamed_with_edits_is_not_deleted_and_its_secrets_are_not_new() {
    let owner = Repo::shop();
    let write_package = |repo: &Repo, name: &str| {
        for n in 0..60 {
            let key = if n == 0 { github_token() } else { String::new() };
            let class = format!("package com.{name};\n\nclass Item{n} {{ /* {key} */ }}\n");
            repo.write(&format!("com/{name}/Item{n}.java"), class);
        }
        repo.git(&["add", "."]);
    };
    write_package(&owner, "store");
    owner.advance("Package", &[]);
    allow_secrets(&owner);
    let share = owner.share(&[]);
    let agent = share.agent();
    let rename = |from: &str, to| {
        agent.git(&["rm", "-rq", &format!("com/{from}")]);
        write_package(&agent, to);
        agent.commit("Rename", &[]);
    };
    assert_eq!(verdict(&owner, &agent, || rename("store", "shop")), [""; 0]);
    let rename_and_delete = || {
        rename("shop", "gone");
        agent.git(&["rm", "-rq", "com"]);
        agent.commit("Delete", &[]);
    };
    assert_eq!(verdict(&owner, &agent, rename_and_delete), ["mass_deletion"]);
    let replace = || {
        agent.git(&["rm", "-rq", "com"]);
        (0..60).for_each(|n| agent.write(&format!("org/Item{n}.java"), format!("unrelated {n}")));
        agent.git(&["add", "."]);
        agent.commit("Replace", &[]);
    };
    assert_eq!(verdict(&owner, &agent, replace), ["mass_deletion"]);
}

#[test]
fn rewrite_is_held_and_so_is_a_commit_that_the_owner_rejected_or_rewound() {
    let owner = Repo::shop();
    let mistake = owner.advance("Mistake", &[("oops", "oops\n")]);
    let share = owner.share(&[]);
    let agent = share.agent();
    let from = |commit: &str, message| {
        verdict(&owner, &agent, || {
            drop((agent.git(&["reset", "-q", "--hard", commit]), agent.commit(message, &[])))
        })
    };
    assert_eq!(from("HEAD~1", "Rewrite"), ["rewrites"]);
    let rejected = agent.id("HEAD");
    owner.postern(&["reject"]).ok();

    owner.git(&["branch", "-f", BRANCH, "main~1"]);
    std::fs::remove_dir_all(owner.path.join(".git/postern/mirrors")).unwrap();
    assert_eq!(from(&mistake, "On the mistake"), ["returning_commits"]);
    assert_eq!(from(&rejected, "On the rejected"), ["returning_commits"]);

    // The mirror never sees this one on the branch.
    assert_eq!(from("HEAD", "Landed, then rewound"), [""; 0]);
    owner.git(&["branch", "-f", BRANCH, "main~1"]);
    let failure = share
        .call(&share.token, "apply_bundle", json!({"bundleData": base64(agent.bundle("HEAD~1"))}))
        .unwrap_err();
    assert_eq!(
        (&failure["code"], rules(&owner)),
        (&json!("held"), vec!["returning_commits".to_owned()])
    );
}

#[test]
fn settings_loosen_tighten_and_extend_the_rules() {
    let owner = Repo::shop();
    owner.configure("[policy]\nhold_paths = ['*.sql']\nexempt_paths = ['fixtures/']\nmax_file_size = '1 KiB'\n[policy.rules]\nci = 'land'\nsecrets = 'refuse'\n");
    let share = owner.share(&[]);
    let agent = share.agent();
    let add = |path, content: &str| {
        verdict(&owner, &agent, || drop(agent.commit(path, &[(path, content)])))
    };
    assert_eq!(
        [add(".github/workflows/a.yml", "x"), add("fixtures/key", &github_token())],
        [[""; 0]; 2]
    );
    assert_eq!(
        [add("db/1.SQL", "x"), add("big", &"x".repeat(1025)), add("key", &github_token())],
        [["hold_paths"], ["large_files"], ["secrets"]]
    );
    assert_eq!(owner.states()[4], "refused");
    assert_eq!(owner.try_git(&["cat-file", "-e", &agent.id("HEAD")]).code, Some(1));
}

#[test]
fn review_holds_everything_up_to_each_tokens_cap() {
    let owner = Repo::shop();
    owner.configure("[limits]\nheld = 2\n");
    let share = owner.share(&["--review"]);
    let agent = share.agent();
    let other = share.clone_with(&owner.token(&["other"]), &[]);
    let push = |agent: &Repo, branch: &str| {
        agent.commit(branch, &[]);
        agent.try_git(&["push", "origin", &format!("HEAD:refs/heads/agent/{branch}")])
    };
    for branch in ["a", "b", "b"] {
        push(&agent, branch).fails(1, "[review]");
    }
    push(&agent, "c").fails(1, "2 submissions waiting for the owner, which is the limit");
    push(&other, "c").fails(1, "is held");
    assert_eq!(owner.states(), ["held", "superseded", "held", "refused", "held"]);
}

#[test]
fn sharing_warns_of_secrets_lfs_files_and_submodules() {
    let owner = Repo::shop();
    stage(&owner, "160000", "vendor", "x");
    let pointer = format!(
        "version https://git-lfs.github.com/spec/v1\noid sha256:{}\nsize 1\n",
        "ab".repeat(32)
    );
    owner.advance("More", &[(".env", &github_token()), ("model.bin", &pointer)]);
    owner
        .advance("Settings", &[("web/.env.production", "DB=hunter2\n"), (".env.example", "DB=\n")]);
    allow_secrets(&owner);
    let mut share = owner.share(&[]);
    share.server.0.kill().unwrap();
    insta::assert_snapshot!(share.wait().1, @r"
    warning: agents will be able to read likely secrets in 1 file
      .env: line 1 holds what looks like a GitHub token (ghp_...)
    warning: agents will be able to read 1 environment file that may hold passwords: web/.env.production
    warning: agents will get a pointer, not the content, of 1 LFS file: model.bin
    hint: this machine doesn't have that content; `git lfs fetch --all` gets it
    warning: agents will get an empty folder, not the content, of 1 submodule: vendor
    hint: agents should clone without --recurse-submodules, which fails for a relative or a private URL.
      If they need one, share its repository too, and have them run `git config submodule.NAME.url URL`
      with its name in .gitmodules and that share's URL and token, and then `git submodule update`
    ");
}

#[test]
fn merge_of_old_commits_cannot_bring_a_guarded_file_back() {
    let owner = Repo::shop();
    owner.commit("Old CI", &[(".github/workflows/old.yml", "x\n")]);
    owner.git(&["rm", "-rq", ".github"]);
    owner.advance("Drop it", &[]);
    let share = owner.share(&[]);
    let agent = share.agent();
    for parents in [&["-pHEAD~1"][..], &["-pHEAD~1", "-pHEAD~2"]] {
        let merge = agent.git(
            &[&["commit-tree", "-mMerge", "-p@{upstream}"], parents, &["HEAD~1^{tree}"]].concat(),
        );
        assert_eq!(
            verdict(&owner, &agent, || drop(agent.git(&["reset", "-q", "--hard", &merge]))),
            ["ci"]
        );
        agent.git(&["reset", "-q", "--hard", "@{upstream}"]);
    }
}

#[test]
fn scripts_and_configuration_that_the_owners_git_points_at_are_guarded_from_any_worktree() {
    let main = Repo::shop();
    main.run(
        "sh",
        &["-c", "mkdir -p .git/hooks && ln -s ../../scripts/not-yet .git/hooks/pre-commit"],
        b"",
    )
    .ok();
    main.git(&["config", "include.path", "../team.gitconfig"]);
    main.git(&["worktree", "add", "-q", "--detach", "../linked"]);
    let owner = Repo { path: main.world.path().join("linked"), ..main };
    let share = owner.share(&[]);
    let agent = share.agent();
    let add = |path| verdict(&owner, &agent, || drop(agent.commit(path, &[(path, "")])));
    assert_eq!([add("scripts/not-yet"), add("team.gitconfig")], [["hooks"], ["git_files"]]);
    assert_eq!(add("scripts/other"), [""; 0]);
}

#[test]
fn replaced_key_and_secret_moved_out_of_an_exempt_folder_are_new() {
    let key = |end: &str| {
        format!("-----BEGIN OPENSSH {} KEY-----\n{}\n{end}\n", "PRIVATE", "b3Bl".repeat(16))
    };
    let owner = Repo::shop();
    owner.advance("More", &[("key", &key("old")), ("fixtures/token", &github_token())]);
    allow_secrets(&owner);
    owner.configure("[policy]\nexempt_paths = ['fixtures']\n");
    let share = owner.share(&[]);
    let agent = share.agent();
    assert_eq!(
        verdict(&owner, &agent, || drop(agent.commit("Replace", &[("key", &key("new"))]))),
        ["secrets"]
    );
    let rename =
        || drop((agent.git(&["mv", "fixtures/token", "prod.env"]), agent.commit("Move", &[])));
    assert_eq!(verdict(&owner, &agent, rename), ["secrets"]);
}

#[test]
fn branch_that_the_owner_merged_and_deleted_can_go_on() {
    let owner = Repo::shop();
    let share = owner.share(&[]);
    let agent = share.agent();
    for turn in ["first", "second"] {
        agent.commit(turn, &[(turn, "x\n")]);
        agent.git(&["push", "-q", "origin", "HEAD:refs/heads/agent/topic"]);
        agent.git(&["fetch", "-q"]);
        owner.git(&["merge", "-q", "agent/topic"]);
        owner.git(&["branch", "-d", "agent/topic"]);
    }
    assert_eq!(owner.states(), ["landed"; 2]);
}
