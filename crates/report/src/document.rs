//! Reports for people to read, in each format.

use postern_tracker::COMMENT_LIMIT;

use crate::facts::Report;
use crate::formats::html::Chart;
use crate::formats::markdown::Markdown;
use crate::formats::slack::Slack;
use crate::formats::text::Text;
use crate::formats::{html, lay_out};
use crate::outline::{self, LIST_LIMIT, Length, Outline};
use crate::request::Request;

pub struct Document<'a> {
    pub request: &'a Request,
    /// One for each repository.
    pub reports: &'a [Report<'a>],
    pub is_brief: bool,
}

impl Document<'_> {
    pub fn markdown(&self) -> String {
        lay_out(&self.outline(LIST_LIMIT), &Markdown { backlinks: true })
    }

    /// The Markdown for a comment: folded until it fits, with links that leave no trace on GitHub's items.
    pub fn comment(&self) -> String {
        let folded = |limit| lay_out(&self.outline(limit), &Markdown { backlinks: false });
        let fits = |text: &String| text.chars().count() <= COMMENT_LIMIT;
        (1..=LIST_LIMIT).rev().map(folded).find(fits).unwrap_or_else(|| folded(0))
    }

    pub fn slack(&self) -> String {
        lay_out(&self.outline(LIST_LIMIT), &Slack)
    }

    pub fn text(&self) -> String {
        lay_out(&self.outline(LIST_LIMIT), &Text)
    }

    /// Fails only if the template is wrong.
    pub fn html(&self) -> Result<String, minijinja::Error> {
        let is_blank = self.reports.iter().all(Report::is_blank);
        let has_chart = !self.is_brief && !is_blank && self.request.has_begun();
        let chart = has_chart.then(|| Chart::new(self.request, self.reports));
        html::page(&self.outline(LIST_LIMIT), self.request.language, chart)
    }

    fn outline(&self, limit: usize) -> Outline {
        let length = if self.is_brief { Length::Brief } else { Length::Full(limit) };
        outline::of(self.request, self.reports, length)
    }
}
