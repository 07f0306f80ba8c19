//! `postern report`: a project update, computed from the tracker and the journal.

use std::io::IsTerminal;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use postern_relay::{Owner, Repository, State};
use postern_report::{Journal, Line, PeriodError, Report, Submission, Task, UnknownZone, Window};
use postern_server::tools::tracker::bounded_facts;
use postern_tracker::{Activity, Remote, RepoName, Tracker};

use super::RepoArg;
use crate::error::{Context, Error, Result};
use crate::forge::{self, Choice, Meter, Site, advice};
use crate::settings::Settings;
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
  postern report acme/shop --period last-week --post-to 42 --skip-if-quiet")]
pub struct Args {
    /// The repository on the tracker [default: the current repository's origin]
    #[arg(value_name = "OWNER/NAME")]
    name: Option<RepoName>,
    /// 7d, last-week, last-month, 2026-07, 2026-W33, 2026-Q2, "October 2022", or 2026-07-01..2026-07-15 with
    /// both days included
    #[arg(long, default_value = "7d")]
    period: String,
    /// The time zone of the period's days, such as Europe/Madrid or +09:00 [default: this machine's]
    #[arg(long, value_name = "ZONE", allow_hyphen_values = true)]
    tz: Option<String>,
    /// What to print
    #[arg(long, default_value = "markdown")]
    format: Format,
    /// The same as --format json
    #[arg(long, conflicts_with = "format")]
    json: bool,
    /// Also post the report as a comment on this issue, or edit the one posted before for the same window
    #[arg(long, value_name = "N")]
    post_to: Option<u64>,
    /// Print and post nothing if nothing was opened, closed, merged, landed or held in the period
    #[arg(long)]
    skip_if_quiet: bool,
    /// The tracker to use [default: the one at origin's host; for a named repository, gitea if GITEA_URL is set]
    #[arg(long)]
    forge: Option<Choice>,
    /// Report only what agents landed and what is held, from the journal
    #[arg(long, conflicts_with_all = ["name", "post_to", "forge", "summary"])]
    no_tracker: bool,
    /// Open with a paragraph by a model, set up and checked as for `postern ask`. If that fails, warn and go on
    #[arg(long)]
    summary: bool,
    #[command(flatten)]
    model: model::Args,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    #[value(alias = "md")]
    Markdown,
    Json,
    Html,
}

pub fn run(repo: &RepoArg, args: Args) -> Result<()> {
    let now = Timestamp::now();
    let zone = args.tz.as_deref().map_or_else(|| Ok(TimeZone::system()), postern_report::time_zone);
    let zone = zone.map_err(|error| Error::usage(error).hint(UnknownZone::HINT))?;
    let window = Window::new(&args.period, zone, now)
        .map_err(|it| Error::usage(it).hint(PeriodError::HINT))?;
    let here = repo.open_if_any()?;
    let origin = here.as_ref().map(forge::origin).transpose()?.flatten();
    let journal = here.as_ref().map(journal).transpose()?.flatten();
    let source = source(&args, origin.as_ref())?;
    if source.is_none() {
        check_journal_is_enough(&args, here.is_some(), origin.as_ref(), journal.is_some())?;
    }

    super::block_on(async {
        let fetched = match &source {
            Some((site, name)) => Some(fetch(site, name, &window, args.post_to.is_some()).await?),
            None => None,
        };
        let activity = fetched.as_ref().map(|(_, activity)| activity);
        // This repository's agents have no place in a report on another, nor in a comment where that isn't known.
        let journal = journal.filter(|_| match (&origin, &source, activity) {
            (Some(origin), Some((_, name)), Some(it)) => {
                [name, &it.repository.name].contains(&&origin.name)
            }
            _ => args.post_to.is_none(),
        });
        let mut report = Report::new(activity, journal.as_ref(), window, now);
        if args.skip_if_quiet && report.is_quiet() {
            // Cron would mail it.
            if std::io::stderr().is_terminal() {
                terminal::note("Nothing happened in this period, so there is no report.");
            }
            return Ok(());
        }
        if args.summary {
            match opening(&report, &args.model).await {
                Ok(opening) => report.opening = Some(opening),
                Err(error) => {
                    terminal::report_as_warning(&error);
                    terminal::note("The report has no summary. The rest of it needs no model.");
                }
            }
        }
        if let (Some(number), Some((tracker, activity))) = (args.post_to, &fetched) {
            post(tracker, &activity.repository.name, number, &report).await?;
        }
        match if args.json { Format::Json } else { args.format } {
            Format::Markdown => terminal::print(report.markdown()),
            Format::Json => terminal::print_json(&report),
            Format::Html => terminal::print(report.html().context("cannot lay out the page")?),
        }
    })
}

/// The model is given the report's own facts, so the paragraph and the sections can't be of different moments.
async fn opening(report: &Report<'_>, args: &model::Args) -> Result<Line> {
    let (backend, mut ledger) = (args.backend()?, args.ledger());
    let facts = serde_json::to_value(bounded_facts(report)).context("cannot encode the facts")?;
    let outcome = backend.summarize(&facts, &mut ledger).await;
    model::show_usage(&ledger);
    let answer = outcome.map_err(|cause| model::failure(&cause, &backend))?;
    model::warn_of_removals(&answer);
    Ok(answer.paragraph())
}

/// The tracker, and the repository on it.
fn source(args: &Args, origin: Option<&Remote>) -> Result<Option<(Site, RepoName)>> {
    let name = args.name.as_ref().or(origin.map(|origin| &origin.name));
    let Some(name) = name.filter(|_| !args.no_tracker) else { return Ok(None) };
    let site = match (&args.name, args.forge, origin) {
        (None, None, Some(origin)) => Site::hosting(origin)?,
        _ => Some(Site::configured(args.forge)?),
    };
    Ok(site.map(|site| (site, name.clone())))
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
    if !has_journal || args.post_to.is_some() {
        return Err(Error::usage(why).hint(match origin.filter(|_| !args.no_tracker) {
            Some(_) => "set GITEA_URL to a Gitea's address, or GITHUB_API_URL to https://HOST/api/v3 for Enterprise Server",
            None => "name a repository, as in `postern report OWNER/NAME`",
        }));
    }
    if origin.is_some() {
        terminal::warn(format_args!("{why}, so this report has only what agents sent"));
    }
    Ok(())
}

/// Nothing, if no agent has ever sent anything.
fn journal(repository: &Repository) -> Result<Option<Journal>> {
    let all = Owner::of(repository).submissions()?;
    let entry = |it: &postern_relay::Submission, at, reason| Submission {
        number: it.number,
        agent: it.agent.clone(),
        branch: it.target.as_str().to_owned(),
        at,
        commits: it.commits.len(),
        subject: it.subject.clone(),
        reason,
    };
    let landed = all.iter().filter(|it| it.state == State::Landed);
    let held = all.iter().filter(|it| it.is_waiting());
    let reason = |it: &postern_relay::Submission| {
        let more = if it.findings.len() > 1 {
            format!(" (and {} more)", it.findings.len() - 1)
        } else {
            String::new()
        };
        it.findings.first().map(|first| format!("{first}{more}"))
    };
    if all.is_empty() {
        return Ok(None);
    }
    let (merged_tasks, waiting_tasks) =
        tasks(repository).inspect_err(terminal::report_as_warning).unwrap_or_default();
    Ok(Some(Journal {
        merged_tasks,
        waiting_tasks,
        name: repository.name(),
        landed: landed.map(|it| entry(it, it.changed_at.unwrap_or(it.received_at), None)).collect(),
        held: held.map(|it| entry(it, it.received_at, reason(it))).collect(),
    }))
}

/// The agents' tasks that are merged, and those that wait for the owner.
fn tasks(repository: &Repository) -> Result<(Vec<Task>, Vec<Task>)> {
    let tasks = Settings::load_or_warn(repository).tasks(repository)?;
    let listed = tasks.list()?;
    let entry = |it: &postern_tasks::Task, at: Option<Timestamp>| {
        Some(Task {
            name: it.name().to_owned(),
            title: it.title().to_owned(),
            agent: it.agent()?.to_owned(),
            at: at?,
        })
    };
    let gone = tasks.merged_and_gone(&listed)?;
    let merged = listed.iter().chain(&gone).filter_map(|it| entry(it, it.merged_at()));
    // Held work has a list of its own.
    let waiting =
        listed.iter().filter(|it| it.awaits_answer()).filter_map(|it| entry(it, it.active_at()));
    Ok((merged.collect(), waiting.collect()))
}

async fn fetch(
    site: &Site,
    name: &RepoName,
    window: &Window,
    to_post: bool,
) -> Result<(Tracker, Activity)> {
    let meter = Meter::new();
    let tracker = site.connect(Some(meter.clone())).await?;
    if to_post && !tracker.has_token() {
        return Err(Error::usage("--post-to needs a token").hint(
            "for GitHub set GITHUB_TOKEN or run `gh auth login`; for Gitea set GITEA_TOKEN",
        ));
    }
    let work = async { tracker.activity(tracker.repository(name).await?, window.range()).await };
    let activity = meter.during(work).await;
    let activity =
        activity.map_err(failure(&tracker, format!("cannot read {name} on {}", site.host())))?;
    Ok((tracker, activity))
}

async fn post(tracker: &Tracker, repo: &RepoName, number: u64, report: &Report<'_>) -> Result<()> {
    // Posted comments keep this key, so its form has a version.
    let key = format!("postern report v1 {} {}", report.window.start, report.window.end);
    let posted = tracker.post(repo, number, &key, &report.comment()).await;
    let posted = posted.map_err(failure(tracker, format!("cannot post to {repo}#{number}")))?;
    terminal::note(format_args!(
        "{} {}",
        if posted.edited { "Updated" } else { "Posted" },
        posted.url
    ));
    Ok(())
}

fn failure(tracker: &Tracker, message: String) -> impl FnOnce(postern_tracker::Error) -> Error {
    |error| {
        Error::failed(message).because(&error).hint(advice(
            &error,
            tracker.forge(),
            tracker.has_token(),
        ))
    }
}
