//! `postern report`: a project update, computed from the tracker and the journal.

use std::io::IsTerminal;

use postern_app::error::{Context, Result};
use postern_app::reports::{FilterNames, ReportInput, ReportPlan, ReportQuery};
use postern_report::{Document, Language, Line, Report};
use postern_server::tools::tracker::bounded_facts;
use postern_tracker::Forge;
use serde::Serialize;

use super::RepoArg;
use crate::flags::ForgeFlag;
use crate::meter::Meter;
use crate::{front_end, model, terminal};

const EXAMPLES: &str = "Examples:
  postern report
  postern report acme/shop --period 2026-07 --format html > july.html
  postern report acme/shop acme/api --brief --compare --format slack
  postern report acme/shop --period \"octubre de 2022\" --lang es
  postern report acme/shop --period last-week --post-to 42 --skip-if-quiet";
const DETAILS: &str = include_str!("report_help.txt");

/// Write a project update from issues, pull requests and tasks
///
/// Every number is counted from the tracker's lists; no model is involved without --summary. GitHub is reached at GITHUB_API_URL
/// with GH_TOKEN, GITHUB_TOKEN or `gh auth token`, and Gitea at GITEA_URL with GITEA_TOKEN. A public repository
/// needs no token.
#[derive(clap::Args)]
#[command(mut_group("model_flags", |flags| flags.requires("summary")))]
#[command(after_help = EXAMPLES, after_long_help = format!("{DETAILS}\n{EXAMPLES}"))]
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
    /// Print and post nothing if nothing was opened, closed, merged, held or worked on in the period
    #[arg(long)]
    skip_if_quiet: bool,
    /// The tracker to use [default: the one at origin's host; for a named repository, gitea if GITEA_URL is set]
    #[arg(long)]
    forge: Option<ForgeFlag>,
    /// Report only agents' tasks and held work
    #[arg(long, conflicts_with_all = ["names", "post_to", "forge", "summary", "compare", "filter_flags"])]
    no_tracker: bool,
    /// Open with a paragraph by a model, set up and checked as for `postern ask`. If that fails, warn and go on
    #[arg(long)]
    summary: bool,
    #[command(flatten)]
    filter: FilterFlags,
    #[command(flatten)]
    model: model::Args,
}

#[derive(clap::Args)]
#[group(id = "filter_flags")]
#[command(next_help_heading = "Narrowing")]
struct FilterFlags {
    /// Only items with this label. Given more than once, they must have all
    #[arg(long, value_name = "NAME")]
    label: Vec<String>,
    /// Only items in this milestone, and how far it has come
    #[arg(long, value_name = "TITLE")]
    milestone: Option<String>,
    /// Only items that this user opened. Given more than once, any of them
    #[arg(long, value_name = "NAME")]
    author: Vec<String>,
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

#[derive(Serialize)]
struct SeveralReports<'a> {
    reports: &'a [Report<'a>],
}

pub fn run(repo: &RepoArg, args: Args) -> Result<()> {
    let current = repo.open_if_any()?;
    let plan = ReportPlan::new(args.query(), current.as_ref(), &front_end::reporter())?;
    super::block_on(write_report(plan, &args))
}

impl Args {
    fn query(&self) -> ReportQuery {
        ReportQuery {
            repositories: self.names.clone(),
            forge: self.forge.map(Forge::from),
            skips_tracker: self.no_tracker,
            period: self.period.clone(),
            time_zone: self.tz.clone(),
            compares_with_previous: self.compare,
            language: self.lang,
            filter: FilterNames {
                labels: self.filter.label.clone(),
                milestone: self.filter.milestone.clone(),
                authors: self.filter.author.clone(),
            },
            post_to: self.post_to,
        }
    }
}

async fn write_report(plan: ReportPlan, args: &Args) -> Result<()> {
    let meter = Meter::new();
    let input = meter.during(ReportInput::read(plan, meter.on_progress())).await?;
    if let Some(warning) = input.fork_warning() {
        terminal::report_as_warning(&warning);
    }
    let mut reports = input.reports();
    if args.skip_if_quiet && reports.iter().all(Report::is_quiet) {
        // Under cron, a note would be sent as mail.
        if std::io::stderr().is_terminal() {
            terminal::note("Nothing happened in this period, so there is no report.");
        }
        return Ok(());
    }
    if args.summary && input.request.has_begun() {
        add_summaries(&mut reports, args).await;
    }

    let document = Document { request: &input.request, reports: &reports, is_brief: args.brief };
    if let Some(posted) = input.post(&document).await? {
        let verb = if posted.edited { "Updated" } else { "Posted" };
        terminal::note(format_args!("{verb} {}", posted.url));
    }
    let format = if args.json { Format::Json } else { args.format };
    print_document(&document, format, input.is_of_several)
}

fn print_document(document: &Document, format: Format, is_of_several: bool) -> Result<()> {
    let reports = document.reports;
    match format {
        Format::Markdown => terminal::print(document.markdown()),
        Format::Json if is_of_several => terminal::print_json(&SeveralReports { reports }),
        Format::Json => terminal::print_json(&reports[0]),
        Format::Html => terminal::print(document.html().context("cannot lay out the page")?),
        Format::Slack => terminal::print(document.slack()),
        Format::Text => terminal::print(document.text()),
    }
}

/// Opens each report with a model's paragraph. A failure is only a warning.
async fn add_summaries(reports: &mut [Report<'_>], args: &Args) {
    for report in reports {
        match summarize(report, args).await {
            Ok(paragraph) => report.summary = Some(paragraph),
            Err(error) => {
                terminal::report_as_warning(&error);
                terminal::note("The report has no summary. The rest of it needs no model.");
            }
        }
    }
}

/// Has a model write a paragraph from the report's own facts, so that it and the sections can't be of different moments.
async fn summarize(report: &Report<'_>, args: &Args) -> Result<Line> {
    let backend = args.model.backend()?;
    let mut ledger = args.model.ledger();
    let facts = serde_json::to_value(bounded_facts(report)).context("cannot encode the facts")?;
    let outcome = backend.summarize(&facts, args.lang, &mut ledger).await;
    model::show_usage(&ledger);
    let answer = outcome.map_err(|cause| model::failure(&cause, &backend))?;
    model::warn_of_removals(&answer);
    Ok(answer.paragraph())
}
