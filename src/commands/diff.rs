//! `postern diff`: a task's net change, or a submission's commits.

use std::io::Write;
use std::path::PathBuf;

use bstr::BString;
use postern_app::Workspace;
use postern_app::error::{Error, Result};
use postern_app::views::TaskView;
use postern_app::workspace::{DiffOptions, SubmissionDiff, TaskDiff};
use postern_tasks::{Baseline, NetChange, PrintableChange, Rewrite, TaskState};
use postern_text::{count, escape, list};

use super::RepoArg;
use crate::pager::{self, Pager, Painter};
use crate::terminal::WARNING;
use crate::{paths, submissions, tasks};

/// Show what a task changes, or one submission's commits
///
/// A task is compared with its base, the branch that it will be merged into. Postern remembers what you have read, and
/// `merge` and `accept` stop if the work has changed since.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  postern diff fix\n  postern diff fix --new\n  postern diff fix -- src\n  postern diff 7"
)]
pub struct Args {
    /// A task, or a submission's number [default: the only held submission]
    #[arg(value_name = "TASK|NUMBER")]
    subject: Option<String>,
    /// For a task: list only the files, with how much each changes
    #[arg(long)]
    stat: bool,
    /// For a task: only what has changed since you last read it, leaving out what came from the base
    #[arg(long)]
    new: bool,
    #[command(flatten)]
    paging: pager::Args,
    /// For a task: only these files and folders. That doesn't count as reading all of it
    #[arg(last = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
}

pub fn run(repo: &RepoArg, args: Args) -> Result<()> {
    let workspace = repo.open()?;
    let Some(subject) = &args.subject else {
        return show_submission(&workspace, None, &args);
    };
    match subject.parse() {
        Ok(number) => show_submission(&workspace, Some(number), &args),
        Err(_) => show_task(&workspace, subject, &args),
    }
}

fn show_submission(workspace: &Workspace, number: Option<u64>, args: &Args) -> Result<()> {
    if args.stat || args.new || !args.paths.is_empty() {
        return Err(Error::usage("--stat, --new and paths are for a task")
            .hint("name one, as in `postern diff fix --new`"));
    }
    let pager = Pager::prepare(workspace.repository(), &args.paging)?;
    workspace.show_submission_diff(number, |diff| {
        pager.show(|painter| write_submission(workspace, diff, painter))
    })
}

fn show_task(workspace: &Workspace, name: &str, args: &Args) -> Result<()> {
    let pager = Pager::prepare(workspace.repository(), &args.paging)?;
    let paths = paths_from_top(workspace, &args.paths)?;
    let options = DiffOptions { is_summary: args.stat, only_new: args.new, paths };
    workspace.show_task_diff(&workspace.branch_of_task(name)?, &options, |diff| {
        pager.show(|painter| write_task(workspace, diff, &options, painter))
    })
}

/// Returns none if one of them is the top itself, which narrows nothing.
fn paths_from_top(workspace: &Workspace, typed: &[PathBuf]) -> Result<Vec<BString>> {
    let mut paths = Vec::new();
    for path in typed {
        let Some(from_top) = paths::from_top(workspace.repository(), path) else {
            return Err(Error::usage(format!("{} is outside the repository", path.display()))
                .hint("give a path from the current folder"));
        };
        paths.push(BString::from(from_top));
    }
    if paths.iter().any(|path| path.is_empty()) {
        paths.clear();
    }
    Ok(paths)
}

fn write_task(
    workspace: &Workspace,
    diff: TaskDiff,
    options: &DiffOptions,
    painter: &mut Painter,
) -> postern_relay::Result<()> {
    let mut heading = tasks::describe(&diff.task);
    for remark in &diff.remarks {
        heading += &format!("\n\n{WARNING}note:{WARNING:#} {}", escape(remark));
    }
    if let Some(PrintableChange { change, .. }) = &diff.change {
        heading += "\n\n";
        if options.paths.is_empty() || change.touches_any(&options.paths)? {
            heading += &describe_baseline(&diff.task, change, options.only_new);
        } else {
            heading += &escape(&format!("Nothing changes at {}.", list(&options.paths)));
        }
    }
    painter.heading(&heading)?;
    if let Some(change) = diff.change {
        change.write(painter)?;
    }
    for held in &diff.held {
        writeln!(painter)?;
        painter.heading("Held, and not part of the task until you accept it:")?;
        write_submission(workspace, held, painter)?;
    }
    Ok(())
}

fn write_submission(
    workspace: &Workspace,
    diff: &SubmissionDiff,
    painter: &mut Painter,
) -> postern_relay::Result<()> {
    let mut heading = submissions::describe(&diff.submission);
    if let Some(read) = diff.context.read {
        heading += &format!("\n\nYou have read it up to {}, so that is left out.", read.short());
    }
    match diff.rewrite {
        None => {}
        Some(Rewrite { newer_commits: 0, .. }) => {
            heading += "\n\nIt rewrites commits. In the files, nothing changed.";
        }
        Some(Rewrite { newer_commits, .. }) => {
            let commits = count(newer_commits, "commit");
            heading += &format!(
                "\n\nIt is a rebase over {commits} of the base. In the task's own work, nothing changed."
            );
        }
    }
    painter.heading(&heading)?;
    workspace.write_submission_diff(diff, painter)
}

/// Returns a sentence on what the diff is measured from.
fn describe_baseline(task: &TaskView, change: &NetChange, only_new: bool) -> String {
    let base = task.base.as_ref().map_or("", |base| base.as_str());
    let base = escape(task.after.as_deref().unwrap_or(base));
    match change.baseline {
        Baseline::Base if task.state == TaskState::Merged && !change.is_empty() => {
            format!("As it was merged into {base}:")
        }
        Baseline::Earlier { commit, .. } if change.is_empty() => {
            let place = if task.held.is_empty() { "" } else { " on the branch" };
            format!("Nothing changed{place} since you read {}.", commit.short())
        }
        Baseline::Earlier { commit, has_conflicts } => {
            let mut sentence =
                format!("Since you read {}, leaving out what came from {base}", commit.short());
            if has_conflicts {
                sentence += ". That work conflicted with it, so markers show what was resolved";
            }
            sentence + ":"
        }
        Baseline::Base if change.is_empty() && task.state == TaskState::Merged => {
            format!("{base} has all of it.")
        }
        Baseline::Base if change.is_empty() => {
            format!("The branch changes nothing against {base}.")
        }
        Baseline::Base if only_new => format!(
            "What is new can't be told from an earlier look, so this is all of it, against {base}:"
        ),
        Baseline::Base => format!("Against {base}:"),
    }
}
