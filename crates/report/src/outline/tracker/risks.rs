//! The section on risks. Each item is listed once, under its gravest sign.

use postern_tracker::{Item, Kind};

use super::{GroupLayout, TrackerSections};
use crate::language::say;
use crate::outline::entries;
use crate::outline::model::{Group, Section};
use crate::risk::{Risk, Sign};

struct RiskCategory {
    title_id: &'static str,
    signs: &'static [Sign],
    /// The nearest search on GitHub.
    qualifiers: &'static str,
}

const CATEGORIES: [RiskCategory; 5] = [
    RiskCategory {
        title_id: "group-blocked",
        signs: &[Sign::OpenBlocker, Sign::BlockingLabel],
        qualifiers: "is:open",
    },
    RiskCategory {
        title_id: "group-failing",
        signs: &[Sign::FailingChecks],
        qualifiers: "is:open status:failure",
    },
    RiskCategory {
        title_id: "group-changes-requested",
        signs: &[Sign::ChangesRequested],
        qualifiers: "is:open review:changes_requested",
    },
    RiskCategory {
        title_id: "group-overdue",
        signs: &[Sign::OverdueMilestone],
        qualifiers: "is:open -no:milestone",
    },
    RiskCategory {
        title_id: "group-awaiting-review",
        signs: &[Sign::AwaitingReview],
        qualifiers: "is:open review:none draft:false",
    },
];

impl TrackerSections<'_> {
    pub fn risks(&self) -> Section {
        let language = self.language;
        let is_period_over = self.request.has_ended();
        let title_id = if is_period_over { "risks-today" } else { "risks" };
        let max_entries = if is_period_over { self.short_list_length() } else { self.list_length };

        let groups = CATEGORIES.iter().map(|category| self.risk_group(category, max_entries));
        let mut section = Section::new(say!(language, title_id), groups);
        if section.groups.is_empty() {
            section.remarks.push(say!(language, "risks-nothing"));
        } else if is_period_over {
            section.remarks.push(say!(language, "risks-today-remark"));
        }
        section
    }

    fn risk_group(&self, category: &RiskCategory, max_entries: usize) -> Group {
        let mut risks: Vec<&Risk> = self.report.risks.iter().collect();
        risks.retain(|risk| category.signs.contains(&risk.gravest_sign()));
        let items: Vec<&Item> = risks.iter().map(|risk| risk.item).collect();
        // A list on the tracker has only one kind of item, and the last item is the first to be folded away.
        let kind = items.last().map_or(Kind::Issue, |item| item.kind);
        let layout = GroupLayout {
            title_id: category.title_id,
            max_entries,
            more_url: &self.links.open(kind, category.qualifiers),
        };
        self.group(&items, layout, |index| entries::risk(self.request, risks[index]))
    }
}
