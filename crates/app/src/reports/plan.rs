//! Decides what a report covers: its days, and its repositories.

use jiff::Timestamp;
use jiff::tz::TimeZone;
use postern_report::{Journal, Language, PeriodError, Request, UnknownZone, Window};
use postern_tracker::{Forge, Remote};

use super::filter::FilterNames;
use crate::error::{Error, Result};
use crate::forge::{self, HostedRepository};
use crate::news::Reporter;
use crate::workspace::{self, Workspace};

const HOW_TO_NAME_A_REPOSITORY: &str = "name a repository, as in `postern report OWNER/NAME`";

/// What the user asks for, as they typed it.
pub struct ReportQuery {
    /// Names or addresses. With none, the report is on the current repository's origin.
    pub repositories: Vec<String>,
    pub forge: Option<Forge>,
    /// Whether to report only what agents did.
    pub skips_tracker: bool,
    pub period: String,
    pub time_zone: Option<String>,
    pub compares_with_previous: bool,
    pub language: Language,
    pub filter: FilterNames,
    /// The issue of the first repository on which to post the report.
    pub post_to: Option<u64>,
}

pub struct ReportPlan {
    pub(super) query: ReportQuery,
    /// It lacks its filter, which needs the tracker's names.
    pub(super) request: Request,
    pub(super) origin: Option<Remote>,
    /// `None` outside a repository.
    pub(super) journal: Option<Journal>,
    /// Empty if the report is of the journal alone.
    pub(super) repositories: Vec<HostedRepository>,
}

impl ReportPlan {
    /// `current` is the repository that the user is in, if any.
    pub fn new(
        query: ReportQuery,
        current: Option<&Workspace>,
        reporter: &Reporter,
    ) -> Result<Self> {
        let request = Request { labels: workspace::labels(current, reporter), ..query.request()? };
        let mut plan =
            Self { query, request, origin: None, journal: None, repositories: Vec::new() };
        if let Some(current) = current {
            plan.origin = forge::origin(current.repository())?;
            plan.journal = Some(current.journal_for_report()?);
        }
        plan.repositories = plan.query.hosted_repositories(plan.origin.as_ref())?;
        if plan.repositories.is_empty() {
            plan.check_journal_is_enough(reporter)?;
        }
        Ok(plan)
    }

    /// Refuses what can't be done without a tracker, and warns if origin may be on one that isn't set up.
    fn check_journal_is_enough(&self, reporter: &Reporter) -> Result<()> {
        let query = &self.query;
        if self.journal.is_none() {
            return Err(Error::usage("no repository is named, and this folder is not in one")
                .hint(HOW_TO_NAME_A_REPOSITORY));
        }
        if query.skips_tracker {
            return Ok(());
        }
        let why = forge::not_hosted(self.origin.as_ref());
        let hint = match self.origin {
            Some(_) => forge::HOW_TO_NAME_A_HOST,
            None => HOW_TO_NAME_A_REPOSITORY,
        };
        if query.post_to.is_some() || query.compares_with_previous || !query.filter.is_empty() {
            return Err(Error::usage(why).hint(hint));
        }
        if self.origin.is_some() {
            let message = format!("{why}, so this report has only what agents did");
            reporter.warn(Error::failed(message).hint(hint));
        }
        Ok(())
    }
}

impl ReportQuery {
    fn request(&self) -> Result<Request> {
        let now = Timestamp::now();
        let zone = match &self.time_zone {
            Some(name) => postern_report::time_zone(name)
                .map_err(|error| Error::usage(error).hint(UnknownZone::HINT))?,
            None => TimeZone::system(),
        };
        let bad_period = |error: PeriodError| Error::usage(error).hint(PeriodError::HINT);
        let window = Window::new(&self.period, zone, now).map_err(bad_period)?;
        let mut request = Request { language: self.language, ..Request::new(window, now) };
        if self.compares_with_previous {
            request.previous = Some(request.window.previous().map_err(bad_period)?);
        }
        if self.post_to.is_some() && !request.has_begun() {
            return Err(Error::usage("the period has not begun yet, so there is nothing to post")
                .hint("check --period and --tz"));
        }
        Ok(request)
    }

    fn hosted_repositories(&self, origin: Option<&Remote>) -> Result<Vec<HostedRepository>> {
        if self.repositories.is_empty()
            && !self.skips_tracker
            && let Some(origin) = origin
        {
            return Ok(Vec::from_iter(HostedRepository::of_remote(origin, self.forge)?));
        }
        self.repositories.iter().map(|name| forge::named(name, self.forge)).collect()
    }
}
