//! What an item's labels and title say of it: whether it is blocked, what a change is about, and whether it is a bot's
//! routine. This orders, groups and warns; it never counts.

use std::sync::LazyLock;

use postern_text::is_unspaced;
use postern_tracker::{Item, Kind};
use serde::Deserialize;

use crate::language::Language;
use crate::spelling::folded;

/// Accounts whose pull requests are all routine. Any other bot may be a coding agent.
const ROUTINE_BOTS: &str = "allcontributors crowdin dependabot depfu greenkeeper imgbot pre-commit-ci pyup \
    release-please renovate scala-steward snyk transifex-integration weblate";

/// The `[labels]` settings. A list that is given takes the place of its default.
#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Labels {
    blocked: Option<Vec<Phrase>>,
    critical: Option<Vec<Phrase>>,
    feature: Option<Vec<Phrase>>,
    fix: Option<Vec<Phrase>>,
    upkeep: Option<Vec<Phrase>>,
}

static DEFAULTS: LazyLock<Labels> = LazyLock::new(|| Labels {
    blocked: Some(phrases("label-blocked")),
    critical: Some(phrases("label-critical")),
    feature: Some(phrases("label-feature")),
    fix: Some(phrases("label-fix")),
    upkeep: Some(phrases("label-upkeep")),
});
static NEGATIONS: LazyLock<Vec<Phrase>> = LazyLock::new(|| phrases("label-negation"));

fn phrases(id: &str) -> Vec<Phrase> {
    Language::all().flat_map(|language| language.list(id)).map(|it| Phrase::of(&it)).collect()
}

/// A label, or the words to look for in one.
#[derive(Clone, Deserialize)]
#[serde(try_from = "String")]
struct Phrase {
    whole: String,
    words: Vec<String>,
}

impl TryFrom<String> for Phrase {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, &'static str> {
        Some(Self::of(&text)).filter(|it| !it.whole.is_empty()).ok_or("a label can't be blank")
    }
}

impl Phrase {
    fn of(text: &str) -> Self {
        let whole = folded(text.trim());
        let words = whole.split(|it: char| !it.is_alphanumeric()).filter(|it| !it.is_empty());
        Self { words: words.map(From::from).collect(), whole }
    }

    /// Whether `label` has these words in a row, or their plurals, and doesn't deny them as "non-blocking" and "breaking: no" do.
    fn is_in(&self, label: &Self) -> bool {
        let mut negations = NEGATIONS.iter().map(|it| &it.whole);
        // An emoji is no word, and Chinese and Japanese put no space between theirs.
        if self.words.is_empty() || self.whole.contains(is_unspaced) {
            let Some((before, after)) = label.whole.split_once(&self.whole) else { return false };
            // A longer word in katakana is another word: a block is not a blockchain.
            let goes_on = self.whole.ends_with(is_katakana) && after.starts_with(is_katakana);
            return !goes_on && !negations.any(|it| before.ends_with(it) || after == it);
        }
        let is_form_of = |(word, sought): (&String, &String)| {
            matches!(word.strip_prefix(sought), Some("" | "s" | "es"))
        };
        let mut runs = label.words.windows(self.words.len());
        runs.position(|run| run.iter().zip(&self.words).all(is_form_of)).is_some_and(|start| {
            let (before, after) = (&label.words[..start], &label.words[start + self.words.len()..]);
            !negations.any(|it| before.contains(it) || after.last() == Some(it))
        })
    }
}

fn is_katakana(character: char) -> bool {
    ('\u{30a1}'..='\u{30fa}').contains(&character)
}

/// What a change is about, in the order of a reader's interest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Theme {
    Critical,
    Feature,
    Fix,
    Other,
    Upkeep,
}

impl Theme {
    pub const ALL: [Self; 5] =
        [Self::Critical, Self::Feature, Self::Fix, Self::Other, Self::Upkeep];
}

impl Labels {
    /// These settings, with those of `other` where there are none.
    pub fn or(self, other: Self) -> Self {
        Self {
            blocked: self.blocked.or(other.blocked),
            critical: self.critical.or(other.critical),
            feature: self.feature.or(other.feature),
            fix: self.fix.or(other.fix),
            upkeep: self.upkeep.or(other.upkeep),
        }
    }

    /// The first label that says the item is blocked, or blocks something.
    pub fn blocking<'a>(&self, item: &'a Item) -> Option<&'a str> {
        let phrases = self.blocked.as_ref().or(DEFAULTS.blocked.as_ref())?;
        item.labels.iter().map(String::as_str).find(|label| {
            let label = Phrase::of(label);
            phrases.iter().any(|phrase| phrase.is_in(&label))
        })
    }

    /// The most notable theme among the item's labels and the prefix of its title.
    pub(crate) fn theme(&self, item: &Item) -> Theme {
        let prefix = Prefix::of(&item.title);
        if prefix.as_ref().is_some_and(|it| it.is_breaking) {
            return Theme::Critical;
        }
        let of_label = |label: &String| {
            let label = Phrase::of(label);
            let by_default = || DEFAULTS.themes(&label).find(|it| self.list(*it).is_none());
            self.themes(&label).next().or_else(by_default)
        };
        let of_prefix = prefix.and_then(|it| DEFAULTS.themes(&Phrase::of(it.kind)).next());
        item.labels.iter().filter_map(of_label).chain(of_prefix).min().unwrap_or(Theme::Other)
    }

    /// Whether a reader needs only a count of such items: a bot's issue or dependency bump, unless it is marked as
    /// blocked or is about security.
    pub(crate) fn is_routine(&self, item: &Item) -> bool {
        let name = item.author.to_lowercase();
        let name = name.trim_end_matches("[bot]").trim_end_matches("-bot");
        let is_routine = ROUTINE_BOTS.split(' ').any(|bot| bot == name)
            || (item.bot && (item.kind == Kind::Issue || is_bump(&item.title)));
        is_routine && self.theme(item) != Theme::Critical && self.blocking(item).is_none()
    }

    fn list(&self, theme: Theme) -> Option<&Vec<Phrase>> {
        match theme {
            Theme::Critical => self.critical.as_ref(),
            Theme::Feature => self.feature.as_ref(),
            Theme::Fix => self.fix.as_ref(),
            Theme::Other => None,
            Theme::Upkeep => self.upkeep.as_ref(),
        }
    }

    /// Those whose list has `label`, the most notable first.
    fn themes(&self, label: &Phrase) -> impl Iterator<Item = Theme> {
        let has_label = |list: &Vec<Phrase>| list.iter().any(|phrase| phrase.is_in(label));
        Theme::ALL.into_iter().filter(move |theme| self.list(*theme).is_some_and(has_label))
    }
}

fn is_bump(title: &str) -> bool {
    let title = title.to_lowercase();
    let is_about_deps = |it: Prefix| it.kind == "deps" || it.scope.starts_with("deps");
    ["bump", "update dependenc"].iter().any(|start| title.starts_with(start))
        || Prefix::of(&title).is_some_and(is_about_deps)
}

/// The start of a title such as "feat(api, cli)!: drop the old route".
struct Prefix<'a> {
    kind: &'a str,
    scope: &'a str,
    is_breaking: bool,
}

impl<'a> Prefix<'a> {
    fn of(title: &'a str) -> Option<Self> {
        let (kind, rest) = title.split_at(title.find(['(', '!', ':', '：'])?);
        let (scope, rest) = match rest.strip_prefix('(') {
            Some(rest) => rest.split_once(')')?,
            None => ("", rest),
        };
        let (kind, rest) = (kind.trim(), rest.trim_start());
        let says_breaking = kind.eq_ignore_ascii_case("breaking change");
        let is_breaking = rest.starts_with('!') || says_breaking;
        let is_prefix = rest.trim_start_matches(['!', ' ']).starts_with([':', '：'])
            && (!kind.contains(' ') || says_breaking);
        is_prefix.then_some(Self { kind, scope, is_breaking })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn item(title: &str, labels: &[&str]) -> Item {
        let labels = labels.iter().map(|it| (*it).to_owned()).collect();
        Item { kind: Kind::PullRequest, title: title.into(), labels, ..Item::default() }
    }

    fn list(phrases: &[&str]) -> Option<Vec<Phrase>> {
        Some(phrases.iter().map(|it| Phrase::of(it)).collect())
    }

    #[test]
    fn a_label_blocks_by_its_words_and_not_by_its_letters() {
        let blocks = |label| Labels::default().blocking(&item("", &[label])).is_some();
        let blocking = "blocked|Status: Blocked|S-blocked|release-blocker|on hold|blocked: no repro|\
            Estado/BLOQUEADO|en espera|状態：ブロック中|保留|状态: 已阻塞|bloqueados|ブロックされた";
        for label in blocking.split('|') {
            assert!(blocks(label), "{label}");
        }
        let others = "unblocked|non-blocking|not a blocker|blocker: no|blockchain|threshold|desbloqueado|\
            no bloqueante|ブロックチェーン|非阻塞|ブロック解除";
        for label in others.split('|') {
            assert!(!blocks(label), "{label}");
        }
    }

    #[test]
    fn the_most_notable_label_or_prefix_decides() {
        let cases: [(_, &[_], _); 15] = [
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
            assert_eq!(Labels::default().theme(&item(title, labels)), theme, "{title} {labels:?}");
        }
    }

    #[test]
    fn a_list_in_the_settings_replaces_its_default_and_wins_over_the_others() {
        let labels = Labels {
            blocked: list(&["do not merge", "🚧"]),
            upkeep: list(&["bug bash"]),
            ..Labels::default()
        };
        let blocks = |label| labels.blocking(&item("", &[label])).is_some();
        assert_eq!(["Do-Not-Merge", "🚧 wait", "blocked"].map(blocks), [true, true, false]);
        let theme = |label| labels.theme(&item("", &[label]));
        assert_eq!(
            ["bug-bash", "bug", "docs"].map(theme),
            [Theme::Upkeep, Theme::Fix, Theme::Other]
        );
        assert_eq!(labels.theme(&item("docs: a title's prefix is no label", &[])), Theme::Upkeep);
    }

    #[test]
    fn a_bump_is_routine_and_a_coding_agents_work_is_not() {
        let is_routine = |author: &str, title, labels: &[&str]| {
            let bot = author.contains("[bot]") || author == "Copilot";
            Labels::default().is_routine(&Item {
                author: author.into(),
                bot,
                ..item(title, labels)
            })
        };
        assert!(is_routine("dependabot[bot]", "Update the lock file", &[]));
        assert!(is_routine("Renovate-bot", "Update serde", &[]));
        assert!(is_routine("updater[bot]", "Bump serde from 1 to 2", &[]));
        assert!(is_routine("updater[bot]", "chore(deps-dev): serde", &[]));
        assert!(!is_routine("dependabot[bot]", "Bump serde", &["dependencies", "security"]));
        assert!(!is_routine("Copilot", "Fix dependency injection", &["dependencies"]));
        assert!(!is_routine("renovate[bot]", "Update serde", &["blocked"]));
        assert!(!is_routine("helper[bot]", "docs: explain refunds", &[]));
        assert!(!is_routine("dev", "Bump serde", &["dependencies"]));
    }
}
