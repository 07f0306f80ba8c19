use super::*;

fn pull(title: &str, labels: &[&str]) -> Item {
    let labels = labels.iter().copied().map(String::from).collect();
    Item { kind: Kind::PullRequest, title: title.into(), labels, ..Item::default() }
}

fn blocks(settings: &Labels, label: &str) -> bool {
    settings.blocking(&pull("", &[label])).is_some()
}

fn phrases(texts: &[&str]) -> Option<Vec<Phrase>> {
    Some(texts.iter().copied().map(Phrase::new).collect())
}

#[test]
fn a_label_with_a_word_for_blocked_blocks() {
    for label in [
        "blocked",
        "Status: Blocked",
        "S-blocked",
        "release-blocker",
        "on hold",
        "blocked: no repro",
        "Estado/BLOQUEADO",
        "en espera",
        "bloqueados",
        "状態：ブロック中",
        "ブロックされた",
        "保留",
        "状态: 已阻塞",
    ] {
        assert!(blocks(&Labels::default(), label), "{label}");
    }
}

#[test]
fn a_label_that_denies_being_blocked_does_not_block() {
    for label in
        ["non-blocking", "not a blocker", "blocker: no", "no bloqueante", "非阻塞", "ブロック解除"]
    {
        assert!(!blocks(&Labels::default(), label), "{label}");
    }
}

#[test]
fn a_longer_word_with_the_same_letters_does_not_block() {
    for label in ["unblocked", "blockchain", "threshold", "desbloqueado", "ブロックチェーン"]
    {
        assert!(!blocks(&Labels::default(), label), "{label}");
    }
}

#[test]
fn the_most_notable_label_or_prefix_decides() {
    let cases: &[(&str, &[&str], Theme)] = &[
        ("fix(cart)!: round totals", &[], Theme::Critical),
        ("feat(api, cli)!: drop v1", &[], Theme::Critical),
        ("feat (api: v1) !: drop it", &[], Theme::Critical),
        ("BREAKING CHANGE: drop v1", &[], Theme::Critical),
        ("feat(api, cli): add v2", &[], Theme::Feature),
        ("docs: explain refunds", &["Type: Bug"], Theme::Fix),
        ("test: time the comparison", &["ci", "side-channel"], Theme::Critical),
        ("chore: update", &["documentación", "Seguridad"], Theme::Critical),
        ("ci(security): pin actions", &["non-breaking"], Theme::Upkeep),
        ("Why a bug: a story", &["debugger"], Theme::Other),
        ("Fix it (at last)!", &[], Theme::Other),
        ("修复：金额", &[], Theme::Fix),
        ("", &["correccion"], Theme::Fix),
        ("", &["安全漏洞"], Theme::Critical),
        ("", &["errores"], Theme::Fix),
    ];
    for (title, labels, theme) in cases {
        assert_eq!(Labels::default().theme(&pull(title, labels)), *theme, "{title} {labels:?}");
    }
}

#[test]
fn a_list_in_the_settings_replaces_its_default() {
    let settings = Labels {
        blocked: phrases(&["do not merge", "🚧"]),
        upkeep: phrases(&["bug bash"]),
        ..Labels::default()
    };
    assert!(blocks(&settings, "Do-Not-Merge"));
    assert!(blocks(&settings, "🚧 wait"));
    assert!(!blocks(&settings, "blocked"));
    assert_eq!(settings.theme(&pull("", &["docs"])), Theme::Other);
}

#[test]
fn a_list_in_the_settings_wins_over_the_other_defaults() {
    let settings = Labels { upkeep: phrases(&["bug bash"]), ..Labels::default() };
    assert_eq!(settings.theme(&pull("", &["bug-bash"])), Theme::Upkeep);
    assert_eq!(settings.theme(&pull("", &["bug"])), Theme::Fix);
}

#[test]
fn the_settings_do_not_change_what_a_prefix_means() {
    let settings = Labels { upkeep: phrases(&["bug bash"]), ..Labels::default() };
    assert_eq!(settings.theme(&pull("docs: explain refunds", &[])), Theme::Upkeep);
}

fn is_routine(author: &str, title: &str, labels: &[&str]) -> bool {
    let bot = author.contains("[bot]") || author == "Copilot";
    let item = Item { author: author.into(), bot, ..pull(title, labels) };
    Labels::default().is_routine(&item)
}

#[test]
fn a_bots_bump_is_routine() {
    assert!(is_routine("dependabot[bot]", "Update the lock file", &[]));
    assert!(is_routine("Renovate-bot", "Update serde", &[]));
    assert!(is_routine("updater[bot]", "Bump serde from 1 to 2", &[]));
    assert!(is_routine("updater[bot]", "chore(deps-dev): serde", &[]));
}

#[test]
fn a_bump_that_is_blocked_or_about_security_is_not_routine() {
    assert!(!is_routine("dependabot[bot]", "Bump serde", &["dependencies", "security"]));
    assert!(!is_routine("renovate[bot]", "Update serde", &["blocked"]));
}

#[test]
fn the_work_of_a_person_or_a_coding_agent_is_not_routine() {
    assert!(!is_routine("Copilot", "Fix dependency injection", &["dependencies"]));
    assert!(!is_routine("helper[bot]", "docs: explain refunds", &[]));
    assert!(!is_routine("dev", "Bump serde", &["dependencies"]));
}
