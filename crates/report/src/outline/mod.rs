//! What a reader is shown, in which order and in which words.
//!
//! A heading's count is always the whole list's. Below it come the items that matter most, and the rest fold into a
//! count and a link, so that a month with 500 merges reads as quickly as a week with 20.

mod agents;
mod brief;
mod entries;
mod headline;
mod model;
mod tasks;
mod tracker;

use std::slice;

pub use self::model::{Entry, Group, Outline, Section};
pub use self::tracker::LIST_LIMIT;
use crate::facts::Report;
use crate::language::say;
use crate::line::Line;
use crate::request::Request;

#[derive(Clone, Copy)]
pub enum Length {
    Brief,
    /// With how many items a list shows before it folds.
    Full(usize),
}

pub fn of(request: &Request, reports: &[Report], length: Length) -> Outline {
    let mut whole = Outline {
        title: headline::title(request, reports),
        headline: headline::counts(request, reports),
        remarks: Vec::new(),
        sections: Vec::new(),
        parts: Vec::new(),
    };
    if matches!(length, Length::Full(_)) {
        whole.remarks.push(headline::window(request));
    }
    if !request.has_begun() || reports.iter().all(Report::is_blank) {
        return whole;
    }
    whole.remarks.extend(headline::comparison(request, reports));
    let sections_of = |report: &Report| match length {
        Length::Brief => brief::sections(report, reports.len()),
        Length::Full(limit) => sections(report, limit),
    };
    if let [only] = reports {
        whole.remarks.extend(headline::milestone(only));
        whole.sections = sections_of(only);
    } else {
        whole.parts.extend(reports.iter().map(|report| Outline {
            title: Line::from(&report.repo),
            headline: headline::counts(request, slice::from_ref(report)),
            remarks: Vec::from_iter(headline::milestone(report)),
            sections: sections_of(report),
            parts: Vec::new(),
        }));
    }
    whole
}

fn sections(report: &Report, limit: usize) -> Vec<Section> {
    let mut sections = Vec::from_iter(headline::summary(report));
    let (of_period, of_today) = tracker::sections(report, limit).unwrap_or_default();
    sections.extend(of_period);
    sections.extend(agents::section(report, limit));
    sections.extend(of_today);
    if !report.notes.is_empty() {
        let notes = report.notes.iter().map(Line::from).collect();
        sections.push(Section::of_text(say!(report.request.language, "notes"), notes));
    }
    sections
}

impl Report<'_> {
    /// The counts, on one line.
    pub fn headline(&self) -> String {
        headline::counts(self.request, slice::from_ref(self)).to_string()
    }
}
