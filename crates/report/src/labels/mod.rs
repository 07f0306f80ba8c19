//! What an item's labels and title say of it: whether it is blocked, what a change is about, and whether it is a bot's
//! routine. This orders, groups and warns; it never counts.

mod phrase;
#[cfg(test)]
mod tests;
mod title;

use std::sync::LazyLock;

use postern_tracker::{Item, Kind};
use serde::Deserialize;

use self::phrase::Phrase;
use self::title::{TitlePrefix, is_dependency_update};

/// Accounts whose pull requests are all routine. Any other bot may be a coding agent.
const MAINTENANCE_BOTS: &str = "allcontributors crowdin dependabot depfu greenkeeper imgbot pre-commit-ci pyup \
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
    blocked: Some(Phrase::in_all_languages("label-blocked")),
    critical: Some(Phrase::in_all_languages("label-critical")),
    feature: Some(Phrase::in_all_languages("label-feature")),
    fix: Some(Phrase::in_all_languages("label-fix")),
    upkeep: Some(Phrase::in_all_languages("label-upkeep")),
});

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
    const ALL: [Self; 5] = [Self::Critical, Self::Feature, Self::Fix, Self::Other, Self::Upkeep];
}

impl Labels {
    /// Returns these settings, with those of `other` where there are none.
    pub fn or(self, other: Self) -> Self {
        Self {
            blocked: self.blocked.or(other.blocked),
            critical: self.critical.or(other.critical),
            feature: self.feature.or(other.feature),
            fix: self.fix.or(other.fix),
            upkeep: self.upkeep.or(other.upkeep),
        }
    }

    /// Returns the first label that says that `item` is blocked, or blocks something.
    pub fn blocking<'a>(&self, item: &'a Item) -> Option<&'a str> {
        let phrases = self.blocked.as_ref().or(DEFAULTS.blocked.as_ref())?;
        let label = item.labels.iter().find(|label| Phrase::new(label).contains_any(phrases))?;
        Some(label)
    }

    /// Returns the most notable theme among the item's labels and the prefix of its title.
    pub(crate) fn theme(&self, item: &Item) -> Theme {
        let mut themes = Vec::new();
        if let Some(prefix) = TitlePrefix::parse(&item.title) {
            if prefix.is_breaking {
                return Theme::Critical;
            }
            // The settings are about labels, so a prefix goes by the defaults.
            themes.extend(DEFAULTS.themes_of(&Phrase::new(prefix.kind)).next());
        }
        for label in &item.labels {
            themes.extend(self.theme_of_label(&Phrase::new(label)));
        }
        themes.into_iter().min().unwrap_or(Theme::Other)
    }

    /// Looks `label` up in the settings, and then in the defaults that those don't replace.
    fn theme_of_label(&self, label: &Phrase) -> Option<Theme> {
        if let Some(theme) = self.themes_of(label).next() {
            return Some(theme);
        }
        DEFAULTS.themes_of(label).find(|theme| self.phrases(*theme).is_none())
    }

    /// Returns the themes that have a phrase for `label`, the most notable first.
    fn themes_of(&self, label: &Phrase) -> impl Iterator<Item = Theme> {
        Theme::ALL.into_iter().filter(move |theme| {
            self.phrases(*theme).is_some_and(|phrases| label.contains_any(phrases))
        })
    }

    fn phrases(&self, theme: Theme) -> Option<&[Phrase]> {
        match theme {
            Theme::Critical => self.critical.as_deref(),
            Theme::Feature => self.feature.as_deref(),
            Theme::Fix => self.fix.as_deref(),
            Theme::Other => None,
            Theme::Upkeep => self.upkeep.as_deref(),
        }
    }

    /// Whether a reader needs only a count of such items: a bot's issue or dependency bump, unless it is marked as
    /// blocked or is about security.
    pub(crate) fn is_routine(&self, item: &Item) -> bool {
        is_bots_chore(item) && self.theme(item) != Theme::Critical && self.blocking(item).is_none()
    }
}

fn is_bots_chore(item: &Item) -> bool {
    let author = item.author.to_lowercase();
    let account = author.trim_end_matches("[bot]").trim_end_matches("-bot");
    if MAINTENANCE_BOTS.split(' ').any(|bot| bot == account) {
        return true;
    }
    // Gitea marks no account as a bot's.
    item.bot && (item.kind == Kind::Issue || is_dependency_update(&item.title))
}
