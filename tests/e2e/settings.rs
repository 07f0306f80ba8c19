//! `config.toml`, and the stored formats.

use crate::support::{BRANCH, Output, Repo, marked_forms};

fn start_with(settings: &str) -> Output {
    let owner = Repo::shop();
    owner.configure(settings);
    owner.postern(&["--branch", BRANCH])
}

#[test]
fn misspelt_setting_names_its_line_and_the_nearest_key() {
    insta::assert_snapshot!(start_with("# Mine\n[policy]\nreveiw = true\n"), @r"
    --- stderr
    error: $TOP/shop/.git/postern/config.toml, line 3: `reveiw` is not known here
      reveiw = true
    hint: did you mean `review`?
    --- exit 2
    ");
    let mistakes = [
        ("[polcy]", "line 1", "`policy`"),
        ("[policy.rules]\n\nsecret = 'refuse'", "line 3", "`secrets`"),
        ("[policy.rules]\nci = 'Refuse'", "line 2", "`refuse`"),
        ("[share]\nreview = true", "line 2", "belongs under [policy]"),
        ("[limits]\non_submission = 'x'", "line 2", "at the top"),
        ("[policy.rules]\nci = 'block'", "line 2", "land, hold, refuse"),
        ("[limits]\npush = 'lots'", "line 2", "64 MiB"),
        ("[policy]\nmax_file_size = 'lots'", "line 2", "64 MiB"),
        ("[policy]\nsecrets = 'refuse'", "line 2", "belongs under [policy.rules]"),
        ("[policy]\n'a`b' = 1", "line 2", "`a`b` is not known"),
        ("[policy]\nreview = 'yes'", "line 2", "expected a boolean"),
        ("[policy]\nhold_paths = ['a[']", "line 2", "not a path pattern"),
        ("[limits]\npush = 64", "line 2", "give a unit"),
        ("version = 2\nnovelty = 1", "version 2", "upgrade"),
    ];
    for (settings, place, advice) in mistakes {
        start_with(settings).fails(2, place).fails(2, advice);
    }
}

#[test]
fn settings_saved_on_windows_are_read_and_flags_win() {
    let owner = Repo::shop();
    owner.configure(
        "\u{feff}[share]\r\nwrite = ['bots/*']\r\nread = ['main']\r\nlisten = 'nonsense'\r\n",
    );
    assert_eq!(owner.share(&[]).agent().git(&["branch", "--show-current"]), "bots/work");
    let branches = owner.share(&["--write", "agent/*"]).agent().git(&["ls-remote", "--heads"]);
    assert!(
        branches.contains("main") && branches.contains(BRANCH) && !branches.contains("bots"),
        "{branches}"
    );
}

#[test]
fn settings_saved_with_a_mark_or_as_utf16_read_as_clean_ones_do() {
    let owner = Repo::shop();
    let clean = "reveiw = 'é'\n";
    owner.configure(clean);
    let expected = owner.postern(&["--branch", BRANCH]).to_string();
    for saved in marked_forms(clean) {
        std::fs::write(owner.path.join(".git/postern/config.toml"), saved).unwrap();
        assert_eq!(owner.postern(&["--branch", BRANCH]).to_string(), expected);
    }
}

#[test]
fn example_in_the_manual_is_valid() {
    let manual = include_str!("../../docs/settings.md");
    start_with(manual.split("```toml").nth(1).unwrap().split("```").next().unwrap()).ok();
}

/// These files are as the first release of each format wrote them, and must open in every later one.
#[test]
fn version_1_state_opens_whole() {
    let owner = Repo::shop();
    owner.write(".git/postern/journal.jsonl", include_str!("stored/v1/journal.jsonl"));
    owner.write(".git/postern/tokens.json", include_str!("stored/v1/tokens.json"));
    owner.write(".git/postern/served.json", include_str!("stored/v1/served.json"));
    owner.write(".git/postern/looks.json", include_str!("stored/v1/looks.json"));
    owner.write(".git/postern/started.json", include_str!("stored/v1/started.json"));
    assert_eq!(owner.states(), ["undone", "superseded", "rejected", "refused", "held", "landed"]);
    assert_eq!(owner.log()[3]["reason"], "Leave CI alone");
    let mut share = owner.share(&[]);
    share
        .clone_with(&format!("pstn_{}", "0".repeat(48)), &[])
        .try_git(&["push", "origin", "HEAD:refs/heads/agent/x"])
        .fails(1, "read-only");
    assert_eq!(owner.log()[0]["number"], 7);

    let agent = share.clone_with(&owner.token(&["other"]), &[]);
    agent.commit("Held", &[(".envrc", "x\n")]);
    agent.try_git(&["push"]).fails(1, "submission 8 is held");
    owner.postern(&["diff", "8"]).ok();
    let earlier_look = "SELECT 1 FROM looks WHERE submission = 5";
    assert!(owner.database().prepare(earlier_look).unwrap().exists([]).unwrap());
    share.server.0.kill().unwrap();
    let said = share.wait().1;
    assert!(said.contains("held for your review, as last time"), "{said}");
    assert!(said.contains("start again with --read main"), "{said}");
}

#[test]
fn state_from_a_newer_release_is_left_alone() {
    let owner = Repo::shop();
    owner.write(".git/postern/journal.jsonl", "{\"version\":2}\n");
    owner.postern(&["accept"]).fails(1, "newer Postern");
    assert_eq!(owner.read(".git/postern/journal.jsonl"), "{\"version\":2}\n");
}
