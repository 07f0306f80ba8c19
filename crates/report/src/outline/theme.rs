//! What a change is about, going by its labels and the prefix of its title. This orders and groups; it never counts.

use postern_tracker::Item;

/// In the order of a reader's interest.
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

    pub fn of(item: &Item) -> Self {
        // As in "fix(cart)!: round totals".
        let prefix = item.title.split_once(':').map_or("", |(prefix, _)| prefix);
        let prefix = if prefix.contains(' ') { "" } else { prefix };
        if prefix.ends_with('!') {
            return Self::Critical;
        }
        let hints = item.labels.iter().map(String::as_str).chain(prefix.split('(').take(1));
        hints.filter_map(Self::named).min().unwrap_or(Self::Other)
    }

    fn named(hint: &str) -> Option<Self> {
        let hint = hint.to_lowercase();
        let words = hint.split(|it: char| !it.is_alphanumeric());
        let theme = |word| match word {
            "breaking" | "security" => Some(Self::Critical),
            "feat" | "feature" | "enhancement" => Some(Self::Feature),
            "fix" | "bug" | "bugfix" | "regression" => Some(Self::Fix),
            "build" | "chore" | "ci" | "dependencies" | "deps" | "doc" | "docs"
            | "documentation" | "refactor" | "style" | "test" | "tests" => Some(Self::Upkeep),
            _ => None,
        };
        words.take_while(|word| !matches!(*word, "no" | "non" | "not")).filter_map(theme).min()
    }

    pub fn title(self) -> &'static str {
        match self {
            Self::Critical => "Merged: breaking changes and security",
            Self::Feature => "Merged: features",
            Self::Fix => "Merged: fixes",
            Self::Other => "Merged: other changes",
            Self::Upkeep => "Merged: docs, tests and upkeep",
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_most_notable_label_or_prefix_decides() {
        let of = |title: &str, label: &str| {
            Theme::of(&Item { title: title.into(), labels: vec![label.into()], ..Item::default() })
        };
        assert_eq!(of("fix(cart)!: round totals", ""), Theme::Critical);
        assert_eq!(of("docs: explain refunds", "Type: Bug"), Theme::Fix);
        assert_eq!(of("ci(security): pin actions", "non-breaking"), Theme::Upkeep);
        assert_eq!(of("Why a bug: a story", "debugger"), Theme::Other);
    }
}
