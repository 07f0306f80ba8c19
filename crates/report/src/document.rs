//! Reports for people to read, in each format.

use postern_tracker::MAX_COMMENT_LENGTH;

use crate::formats::html::Chart;
use crate::formats::markdown::Markdown;
use crate::formats::slack::Slack;
use crate::formats::text::Text;
use crate::formats::{html, lay_out};
use crate::outline::{DEFAULT_LIST_LENGTH, Length, Outline};
use crate::report::Report;
use crate::request::Request;

pub struct Document<'a> {
    pub request: &'a Request,
    /// One report for each repository.
    pub reports: &'a [Report<'a>],
    pub is_brief: bool,
}

impl Document<'_> {
    pub fn markdown(&self) -> String {
        lay_out(&self.outline(DEFAULT_LIST_LENGTH), &Markdown { makes_backlinks: true })
    }

    /// Writes the Markdown for a comment. Its lists are shortened until it fits, and its links leave no trace on GitHub's items.
    pub fn comment(&self) -> String {
        let style = Markdown { makes_backlinks: false };
        let mut list_length = DEFAULT_LIST_LENGTH;
        loop {
            let text = lay_out(&self.outline(list_length), &style);
            if list_length == 0 || text.chars().count() <= MAX_COMMENT_LENGTH {
                return text;
            }
            list_length -= 1;
        }
    }

    pub fn slack(&self) -> String {
        lay_out(&self.outline(DEFAULT_LIST_LENGTH), &Slack)
    }

    pub fn text(&self) -> String {
        lay_out(&self.outline(DEFAULT_LIST_LENGTH), &Text)
    }

    /// Writes a whole web page. This fails only if the template is wrong.
    pub fn html(&self) -> Result<String, minijinja::Error> {
        let is_blank = self.reports.iter().all(Report::is_blank);
        let has_chart = !self.is_brief && !is_blank && self.request.has_begun();
        let chart = has_chart.then(|| Chart::new(self.request, self.reports));
        html::page(&self.outline(DEFAULT_LIST_LENGTH), self.request.language, chart)
    }

    fn outline(&self, list_length: usize) -> Outline {
        let length = if self.is_brief { Length::Brief } else { Length::Full { list_length } };
        Outline::new(self.request, self.reports, length)
    }
}
