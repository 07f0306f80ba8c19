//! `postern status`: the morning view, of one repository or of every saved one.

mod sections;

use postern_app::error::Result;
use postern_app::settings::saved::{SavedList, SavedRepository};
use postern_app::views::{MeasuredBranches, StatusView};
use postern_app::{Reporter, Workspace};
use postern_text::escape;
use serde::Serialize;

use self::sections::{indented, sections};
use super::RepoArg;
use crate::front_end;
use crate::terminal::{self, BOLD};

/// Show what needs you, how each task stands, and what is shared
///
/// With --json, `tasks` is as `task list` prints it, `held` is as `log` does, and needsYou counts all that needs you. `shares`
/// has what is being served, `branches` has the agents' branches, and `paused` has those that are kept back for a likely
/// secret. brokenTasks lists any tasks that can't be read, and tasksError says why if none can.
///
/// `disturbed` lists the submissions that a Git command has undone. Each has its number, its branch, the `ref` that keeps its
/// commits, a `remedy`, and a `kind`: set_back, branch_deleted or reverse_staged.
///
/// With --all too, each entry of `repositories` has a name, a path, and either those fields or an `error`.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  postern status\n  postern status --all")]
pub struct Args {
    /// Cover every repository that `postern share --save` has saved
    #[arg(long)]
    all: bool,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct AllStatuses {
    repositories: Vec<SavedStatus>,
}

/// It has either a status or an error.
#[derive(Serialize)]
struct SavedStatus {
    name: String,
    path: String,
    #[serde(flatten)]
    status: Option<StatusView>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
    #[serde(skip)]
    text: String,
}

pub fn run(repo: &RepoArg, args: Args) -> Result<()> {
    if args.all {
        repo.refuse_with_all()?;
        return show_all(args.json);
    }
    let workspace = repo.open()?;
    let status = read(&workspace, args.json)?;
    if args.json {
        return terminal::print_json(&status);
    }
    terminal::print(sections(&workspace, &status)?.join("\n\n"))
}

fn read(workspace: &Workspace, json: bool) -> Result<StatusView> {
    let measured = if json { MeasuredBranches::All } else { MeasuredBranches::WithoutActiveTask };
    let status = workspace.status(measured)?;
    if let Some(error) = &status.inbox.tasks_error {
        workspace.reporter().warn(error.clone());
    }
    for broken in &status.inbox.broken_tasks {
        workspace.reporter().warn(broken.error.clone().prefixed(&broken.branch));
    }
    Ok(status)
}

/// A repository that can't be read is reported, and the rest are still shown.
fn show_all(json: bool) -> Result<()> {
    let reporter = front_end::reporter();
    let mut repositories = Vec::new();
    for saved in SavedList::load()?.at_least_one()? {
        let mut shown = SavedStatus {
            name: saved.name.clone(),
            path: saved.path.to_string_lossy().into_owned(),
            status: None,
            error: None,
            text: "It can't be read: see the warning.".to_owned(),
        };
        match read_saved(&saved, &reporter, json) {
            Ok((status, text)) => {
                shown.status = Some(status);
                shown.text = text;
            }
            Err(error) => {
                shown.error = Some(error.to_string());
                reporter.about(&saved.name).warn(error);
            }
        }
        repositories.push(shown);
    }
    if json {
        return terminal::print_json(&AllStatuses { repositories });
    }
    for SavedStatus { name, path, text, .. } in &repositories {
        terminal::print(format_args!(
            "{BOLD}{name}{BOLD:#}  {}\n{}\n",
            escape(path),
            indented(text)
        ))?;
    }
    terminal::print("Run a command in its repository, or give it that path with --repo.")
}

/// Returns the status, and its text with no empty lines.
fn read_saved(
    saved: &SavedRepository,
    reporter: &Reporter,
    json: bool,
) -> Result<(StatusView, String)> {
    let workspace = Workspace::open_saved(saved, reporter)?;
    let status = read(&workspace, json)?;
    let mut sections = sections(&workspace, &status)?;
    if workspace.owner().is_busy() {
        sections.push("It is busy just now: another Postern has its lock.".to_owned());
    }
    if workspace.settings().is_err() {
        sections.push(
            "Its settings can't be used, so `postern share --all` leaves it out: see the warning."
                .to_owned(),
        );
    }
    Ok((status, sections.join("\n").replace("\n\n", "\n")))
}
