//! `postern report`: a project update, computed from the tracker and the journal.

mod filter;
mod source;

use std::io::IsTerminal;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use postern_report::{
    Document, Language, Line, MilestoneProgress, PeriodError, Report, Request, UnknownZone, Window,
};
use postern_server::tools::tracker::bounded_facts;
use postern_tracker::{Activity, Remote, RepoName};
use serde::Serialize;

use self::source::Source;
use super::RepoArg;
use crate::error::{Context, Error, Result};
use crate::flags::ForgeFlag;
use crate::forge::{self, Site};
use crate::front_end;
use crate::meter::Meter;
use crate::{model, terminal};

/// Write a project update from issues, pull requests and what agents landed
///
/// Every number is counted from the tracker's lists; no model is involved without --summary. GitHub is reached at GITHUB_API_URL
/// with GH_TOKEN, GITHUB_TOKEN or `gh auth token`, and Gitea at GITEA_URL with GITEA_TOKEN. A public repository
/// needs no token.
#[derive(clap::Args)]
#[command(mut_group("model_flags", |flags| flags.requires("summary")))]
#[command(after_help = "Examples:
  postern report
  postern report acme/shop --period 2026-07 --format html > july.html
  postern report acme/shop acme/api --brief --compare --format slack
  postern report acme/shop --period \"octubre de 2022\" --lang es
  postern report acme/shop --period last-week --post-to 42 --skip-if-quiet")]
pub struct Args {
    /// The repositories on the tracker, as owner/name or by their addresses [default: the current repository's origin]
    #[arg(value_name = "OWNER/NAME")]
    names: Vec<String>,
    /// 7d, last-week, last-month, 2026-07, W33, Q2, "octubre de 2022", "since 2026-07-01", or 2026-07-01..2026-07-15
    /// with both days included
    #[arg(long, default_value = "7d")]
    period: String,
    /// The time zone of the period's days, such as Europe/Madrid or +09:00 [default: this machine's]
    #[arg(long, value_name = "ZONE", allow_hyphen_values = true)]
    tz: Option<String>,
    /// The report's language: en, es, ja or zh. The translations are a model's
    #[arg(long, default_value = "en")]
    lang: Language,
    /// Fit one screen: what was done, what is new, and what needs attention
    #[arg(long)]
    brief: bool,
    /// Compare the counts with those of the period before
    #[arg(long)]
    compare: bool,
    /// What to print
    #[arg(long, default_value = "markdown")]
    format: Format,
    /// The same as --format json
    #[arg(long, conflicts_with = "format")]
    json: bool,
    /// Also post the report as a comment on this issue of the first repository, or edit the same report there
    #[arg(long, value_name = "N")]
    post_to: Option<u64>,
    /// Print and post nothing if nothing was opened, closed, merged, landed or held in the period
    #[arg(long)]
    skip_if_quiet: bool,
    /// The tracker to use [default: the one at origin's host; for a named repository, gitea if GITEA_URL is set]
    #[arg(long)]
    forge: Option<ForgeFlag>,
    /// Report only what agents landed and what is held, from the journal
    #[arg(long, conflicts_with_all = ["names", "post_to", "forge", "summary", "compare", "filter_flags"])]
    no_tracker: bool,
    /// Open with a paragraph by a model, set up and checked as for `postern ask`. If that fails, warn and go on
    #[arg(long)]
    summary: bool,
    #[command(flatten)]
    filter: filter::Args,
    #[command(flatten)]
    model: model::Args,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    #[value(alias = "md")]
    Markdown,
    Json,
    Html,
    Slack,
    #[value(alias = "txt")]
    Text,
}

/// One repository, read.
struct Reading {
    source: Source,
    activity: Activity,
    milestone: Option<MilestoneProgress>,
}

#[derive(Serialize)]
struct Several<'a> {
    reports: &'a [Report<'a>],
}

pub fn run(repo: &RepoArg, args: Args) -> Result<()> {
    let here = repo.open_if_any()?;
    let labels = postern_app::workspace::labels(here.as_ref(), &front_end::reporter());
    let mut request = request(&args, labels)?;
    let mut origin = None;
    let mut journal = None;
    if let Some(workspace) = &here {
        origin = forge::origin(workspace.repository())?;
        journal = workspace.journal_for_report()?;
    }
    let wanted = wanted(&args, origin.as_ref())?;
    if wanted.is_empty() {
        check_journal_is_enough(&args, here.is_some(), origin.as_ref(), journal.is_some())?;
    }
    let is_several = wanted.len() > 1;

    super::block_on(async {
        let meter = Meter::new();
        let readings = meter.during(read(wanted, &args, &mut request, &meter)).await?;
        if args.names.is_empty() {
            readings.iter().for_each(|reading| reading.source.point_to_upstream());
        }
        // This repository's agents have no place in a report on another, nor in a comment where that isn't known or
        // that is on another. Nor have they labels, milestones or accounts to be filtered by.
        let has_journal = |place: usize, source: &Source| match &origin {
            _ if !request.filter.is_empty() || (place > 0 && args.post_to.is_some()) => false,
            Some(origin) => [&source.asked, &source.repository.name].contains(&&origin.name),
            None => !is_several && args.post_to.is_none(),
        };
        let mut reports = Vec::new();
        for (place, Reading { source, activity, milestone }) in readings.iter().enumerate() {
            let journal = journal.as_ref().filter(|_| has_journal(place, source));
            reports.push(Report::new(Some(activity), journal, &request));
            reports[place].milestone.clone_from(milestone);
        }
        if readings.is_empty() {
            reports.push(Report::new(None, journal.as_ref(), &request));
        }
        if args.skip_if_quiet && reports.iter().all(Report::is_quiet) {
            // Cron would mail it.
            if std::io::stderr().is_terminal() {
                terminal::note("Nothing happened in this period, so there is no report.");
            }
            return Ok(());
        }
        for report in reports.iter_mut().filter(|_| args.summary && request.has_begun()) {
            let opening = opening(report, &args).await.inspect_err(|error| {
                terminal::report_as_warning(error);
                terminal::note("The report has no summary. The rest of it needs no model.");
            });
            report.opening = opening.ok();
        }
        let document = Document { request: &request, reports: &reports, is_brief: args.brief };
        if let (Some(number), Some(first)) = (args.post_to, readings.first()) {
            first.source.post(number, &document).await?;
        }
        match if args.json { Format::Json } else { args.format } {
            Format::Markdown => terminal::print(document.markdown()),
            Format::Json if is_several => terminal::print_json(&Several { reports: &reports }),
            Format::Json => terminal::print_json(&reports[0]),
            Format::Html => terminal::print(document.html().context("cannot lay out the page")?),
            Format::Slack => terminal::print(document.slack()),
            Format::Text => terminal::print(document.text()),
        }
    })
}

/// All but the filter, which needs the tracker's names.
fn request(args: &Args, labels: postern_report::Labels) -> Result<Request> {
    let now = Timestamp::now();
    let zone = args.tz.as_deref().map_or_else(|| Ok(TimeZone::system()), postern_report::time_zone);
    let zone = zone.map_err(|error| Error::usage(error).hint(UnknownZone::HINT))?;
    let bad_period = |error: PeriodError| Error::usage(error).hint(PeriodError::HINT);
    let window = Window::new(&args.period, zone, now).map_err(bad_period)?;
    let request = Request {
        previous: args.compare.then(|| window.previous()).transpose().map_err(bad_period)?,
        language: args.lang,
        labels,
        ..Request::new(window, now)
    };
    if args.post_to.is_some() && !request.has_begun() {
        return Err(Error::usage("the period has not begun yet, so there is nothing to post")
            .hint("check --period and --tz"));
    }
    Ok(request)
}

async fn read(
    wanted: Vec<(Site, RepoName)>,
    args: &Args,
    request: &mut Request,
    meter: &Meter,
) -> Result<Vec<Reading>> {
    let mut sources = Vec::<Source>::new();
    for (site, name) in wanted {
        let source =
            Source::open(site, name, sources.is_empty() && args.post_to.is_some(), meter).await?;
        if !sources.iter().any(|it| it.is_same_as(&source)) {
            sources.push(source);
        }
    }
    let start = request.previous.as_ref().unwrap_or(&request.window).start;
    for source in &mut sources {
        source.read_items(start..request.window.end).await?;
    }
    request.filter = args.filter.resolve(&sources).await?;
    let mut readings = Vec::new();
    for mut source in sources {
        let milestone = match &request.filter.milestone {
            Some(title) => source.progress(title).await?,
            None => None,
        };
        let activity = source.activity(request).await?;
        readings.push(Reading { source, activity, milestone });
    }
    Ok(readings)
}

/// The model is given the report's own facts, so the paragraph and the sections can't be of different moments.
async fn opening(report: &Report<'_>, args: &Args) -> Result<Line> {
    let (backend, mut ledger) = (args.model.backend()?, args.model.ledger());
    let facts = serde_json::to_value(bounded_facts(report)).context("cannot encode the facts")?;
    let outcome = backend.summarize(&facts, args.lang, &mut ledger).await;
    model::show_usage(&ledger);
    let answer = outcome.map_err(|cause| model::failure(&cause, &backend))?;
    model::warn_of_removals(&answer);
    Ok(answer.paragraph())
}

/// Each repository to report on, with its tracker. There is none if the report is of the journal alone.
fn wanted(args: &Args, origin: Option<&Remote>) -> Result<Vec<(Site, RepoName)>> {
    let Some(origin) = origin.filter(|_| args.names.is_empty() && !args.no_tracker) else {
        return args
            .names
            .iter()
            .map(|name| forge::named(name, args.forge.map(Into::into)))
            .collect();
    };
    let site = Site::chosen_or_hosting(args.forge.map(Into::into), origin)?;
    Ok(Vec::from_iter(site.map(|site| (site, origin.name.clone()))))
}

fn check_journal_is_enough(
    args: &Args,
    is_in_repository: bool,
    origin: Option<&Remote>,
    has_journal: bool,
) -> Result<()> {
    let why = match (is_in_repository, args.no_tracker) {
        (false, _) => "no repository is named, and this folder is not in one".to_owned(),
        (true, true) if has_journal => return Ok(()),
        (true, true) => "no agent has sent anything to this repository".to_owned(),
        (true, false) => forge::not_hosted(origin),
    };
    if !has_journal || args.post_to.is_some() || args.compare || !args.filter.is_empty() {
        return Err(Error::usage(why).hint(match origin.filter(|_| !args.no_tracker) {
            Some(_) => forge::HOW_TO_NAME_A_HOST,
            None => "name a repository, as in `postern report OWNER/NAME`",
        }));
    }
    if origin.is_some() {
        terminal::warn(format_args!("{why}, so this report has only what agents sent"));
    }
    Ok(())
}
