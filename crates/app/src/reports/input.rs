//! Everything that the reports are computed from, read from the trackers.

use postern_report::{Document, Journal, MilestoneProgress, Report, Request};
use postern_tracker::{Activity, Posted, Remote};

use super::plan::{ReportPlan, ReportQuery};
use super::source::TrackerSource;
use crate::error::{Error, Result};
use crate::forge::OnProgress;

pub struct ReportInput {
    pub request: Request,
    /// Whether several repositories were asked for, even if they turned out to be one.
    pub is_of_several: bool,
    query: ReportQuery,
    origin: Option<Remote>,
    journal: Option<Journal>,
    readings: Vec<RepositoryReading>,
}

struct RepositoryReading {
    source: TrackerSource,
    activity: Activity,
    milestone: Option<MilestoneProgress>,
}

impl ReportInput {
    pub async fn read(plan: ReportPlan, on_progress: OnProgress) -> Result<Self> {
        let ReportPlan { query, mut request, origin, journal, repositories } = plan;
        let is_of_several = repositories.len() > 1;
        let mut sources = Vec::<TrackerSource>::new();
        for repository in repositories {
            let is_posted_to = sources.is_empty() && query.post_to.is_some();
            let source = TrackerSource::open(repository, is_posted_to, on_progress.clone()).await?;
            if !sources.iter().any(|earlier| earlier.repository.url == source.repository.url) {
                sources.push(source);
            }
        }

        let start = request.previous.as_ref().unwrap_or(&request.window).start;
        for source in &mut sources {
            source.read_items(start..request.window.end).await?;
        }
        request.filter = query.filter.resolve(&sources).await?;

        let mut readings = Vec::new();
        for mut source in sources {
            let milestone = match &request.filter.milestone {
                Some(title) => source.milestone_progress(title).await?,
                None => None,
            };
            let activity = source.take_activity(&request).await?;
            readings.push(RepositoryReading { source, activity, milestone });
        }
        Ok(Self { request, is_of_several, query, origin, journal, readings })
    }

    /// Warns if the report is on an origin that is a fork. Its issues are usually in the project that it was made from.
    pub fn fork_warning(&self) -> Option<Error> {
        if !self.query.repositories.is_empty() {
            return None;
        }
        let repository = &self.readings.first()?.source.repository;
        let upstream = repository.upstream.as_ref()?;
        let message = format!("origin is {}, which is a fork of {upstream}", repository.name);
        Some(Error::failed(message).hint(format!(
            "this report is on the fork; for the project, run `postern report {upstream}`"
        )))
    }

    /// Computes one report for each repository, or one of the journal alone.
    pub fn reports(&self) -> Vec<Report<'_>> {
        if self.readings.is_empty() {
            return vec![Report::new(None, self.journal.as_ref(), &self.request)];
        }
        let mut reports = Vec::new();
        for (position, reading) in self.readings.iter().enumerate() {
            let journal = self.journal_for(position, &reading.source);
            let mut report = Report::new(Some(&reading.activity), journal, &self.request);
            report.milestone.clone_from(&reading.milestone);
            reports.push(report);
        }
        reports
    }

    /// Returns the current repository's journal, if its agents belong in the report on `source`.
    fn journal_for(&self, position: usize, source: &TrackerSource) -> Option<&Journal> {
        if self.journal.as_ref().is_some_and(Journal::is_empty) {
            return None;
        }
        // Agents have no labels, milestones or accounts to be filtered by.
        if !self.request.filter.is_empty() {
            return None;
        }
        // A comment goes on the first repository, whose readers may not be told of another's agents.
        let is_posted = self.query.post_to.is_some();
        if is_posted && position > 0 {
            return None;
        }
        let is_current_repository = match &self.origin {
            Some(origin) => source.is_named(&origin.name),
            None => !self.is_of_several && !is_posted,
        };
        if is_current_repository { self.journal.as_ref() } else { None }
    }

    /// Posts `document` as a comment, if the query asks for that.
    pub async fn post(&self, document: &Document<'_>) -> Result<Option<Posted>> {
        let Some(number) = self.query.post_to else { return Ok(None) };
        let Some(first) = self.readings.first() else { return Ok(None) };
        first.source.post(number, document).await.map(Some)
    }
}
