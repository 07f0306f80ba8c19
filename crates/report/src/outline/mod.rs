//! What a reader is shown, in which order and in which words.
//!
//! A heading's count is always the whole list's. Below it come the items that matter most, and the rest fold into a
//! count and a link, so that a month with 500 merges reads as quickly as a week with 20.

mod agents;
mod brief;
mod entries;
mod header;
mod headline;
mod model;
mod tasks;
mod tracker;

use std::slice;

pub use self::model::{DEFAULT_LIST_LENGTH, Entry, Group, Outline, Section};
use self::tracker::TrackerSections;
use crate::language::say;
use crate::line::Line;
use crate::report::Report;
use crate::request::Request;

#[derive(Clone, Copy)]
pub enum Length {
    Brief,
    Full {
        /// How many items an ordinary list shows before it folds.
        list_length: usize,
    },
}

impl Outline {
    pub fn new(request: &Request, reports: &[Report], length: Length) -> Self {
        let mut outline = Self {
            title: header::title(request, reports),
            headline: headline::headline(request, reports),
            remarks: Vec::new(),
            sections: Vec::new(),
            parts: Vec::new(),
        };
        if matches!(length, Length::Full { .. }) {
            outline.remarks.push(header::dates(request));
        }
        if !request.has_begun() || reports.iter().all(Report::is_blank) {
            return outline;
        }
        outline.remarks.extend(header::comparison(request, reports));

        if let [report] = reports {
            outline.remarks.extend(header::milestone(report));
            outline.sections = sections(report, length, 1);
            return outline;
        }
        for report in reports {
            outline.parts.push(Self {
                title: Line::from(&report.repo),
                headline: headline::headline(request, slice::from_ref(report)),
                remarks: Vec::from_iter(header::milestone(report)),
                sections: sections(report, length, reports.len()),
                parts: Vec::new(),
            });
        }
        outline
    }
}

fn sections(report: &Report, length: Length, repository_count: usize) -> Vec<Section> {
    match length {
        Length::Brief => brief::sections(report, repository_count),
        Length::Full { list_length } => full_sections(report, list_length),
    }
}

fn full_sections(report: &Report, list_length: usize) -> Vec<Section> {
    let tracker = TrackerSections::new(report, list_length);
    // Risks are today's, so they come after all that is about a period which is over.
    let are_risks_last = report.request.has_ended();

    let mut sections = Vec::from_iter(header::summary(report));
    if let Some(tracker) = &tracker {
        sections.extend([tracker.done(), tracker.in_progress(), tracker.pending()]);
        if !are_risks_last {
            sections.push(tracker.risks());
        }
        sections.extend(tracker.not_done());
    }
    sections.extend(agents::section(report, list_length));
    if are_risks_last && let Some(tracker) = &tracker {
        sections.push(tracker.risks());
    }
    if !report.notes.is_empty() {
        let notes = report.notes.iter().map(Line::from).collect();
        sections.push(Section::of_text(say!(report.request.language, "notes"), notes));
    }
    sections
}

impl Report<'_> {
    /// Returns the report's counts as one sentence.
    pub fn headline(&self) -> String {
        headline::headline(self.request, slice::from_ref(self)).to_string()
    }
}
