//! The notes that tell a reader which risks a report may have missed.

use postern_tracker::{Activity, CheckState, Checks};

use crate::language::{Language, say};
use crate::line::Line;

pub fn of_activity(activity: &Activity, language: Language) -> Vec<Line> {
    let mut caveats = Vec::new();
    let looked_up = activity.look_ups.len();
    let wanted = activity.look_ups_wanted;
    if looked_up < wanted {
        caveats.push(say!(language, "few-looked-up", "count" = looked_up, "total" = wanted));
    }
    let unreadable = count_unreadable_pulls(activity);
    if unreadable > 0 {
        caveats.push(say!(language, "unreadable-checks", "count" = unreadable));
    }
    if checks_of_pulls(activity).any(|checks| checks.only_workflows) {
        caveats.push(say!(language, "only-workflows"));
    }
    caveats
}

/// Counts the pull requests that have checks which the token may not read.
pub fn count_unreadable_pulls(activity: &Activity) -> usize {
    checks_of_pulls(activity).filter(|checks| checks.state == CheckState::Unreadable).count()
}

fn checks_of_pulls(activity: &Activity) -> impl Iterator<Item = &Checks> {
    let pulls = activity.look_ups.values().filter_map(|look_up| look_up.pull.as_ref());
    pulls.map(|pull| &pull.checks)
}
