//! `postern diff`: a task's net change, or a submission's commits.

use std::io::Write;

use postern_relay::{Context, Owner, Policy, Repository, Submission};
use postern_tasks::{Baseline, Look, NetChange, Rewrite, Task, TaskState, Tasks};
use postern_text::{count, escape};

use super::RepoArg;
use crate::error::{Error, Result};
use crate::pager::{self, Painter};
use crate::settings::Settings;
use crate::terminal::WARNING;
use crate::{submissions, tasks, terminal};

/// Show a task's net change against its base, or a submission's commits
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  postern diff fix\n  postern diff fix --new\n  postern diff 7")]
pub struct Args {
    /// A task, or a submission's number [default: the only held submission]
    #[arg(value_name = "NAME|NUMBER")]
    subject: Option<String>,
    /// For a task: list only the files, with how much each changes
    #[arg(long)]
    stat: bool,
    /// For a task: only what has changed since you last read it, leaving out what came from the base
    #[arg(long)]
    new: bool,
    #[command(flatten)]
    paging: pager::Args,
}

pub fn run(repo: &RepoArg, args: Args) -> Result<()> {
    let repository = repo.open()?;
    let settings = Settings::load_or_warn(&repository);
    let mut reader = Reader {
        repository: &repository,
        policy: &settings.policy,
        looks: Vec::new(),
        first_looks: Vec::new(),
    };
    let tasks = settings.tasks(&repository);
    let (shown, tasks) =
        match args.subject.as_deref().map(|it| it.parse().map_err(|_| it)).transpose() {
            Err(name) => {
                let tasks = tasks?;
                (reader.show_task(&tasks, name, &args), Some(tasks))
            }
            Ok(_) if args.stat || args.new => {
                return Err(Error::usage("--stat and --new are for a task")
                    .hint("name one, as in `postern diff fix --new`"));
            }
            // Held work can be read whatever has become of the tasks.
            Ok(number) => {
                let tasks = tasks.inspect_err(terminal::report_as_warning).ok();
                (reader.show_submission(tasks.as_ref(), number, &args), tasks)
            }
        };
    if shown.is_err() {
        reader.forget_looks(tasks.as_ref())?;
    }
    shown
}

/// Each look is recorded before anything is shown, since the owner may accept or merge from another terminal while
/// the pager is open. If showing fails, they are taken back.
struct Reader<'a> {
    repository: &'a Repository,
    policy: &'a Policy,
    looks: Vec<i64>,
    /// The waiting submissions that had not been looked at before.
    first_looks: Vec<Submission>,
}

/// A submission, with what its task says of it.
struct Prepared {
    submission: Submission,
    context: Context,
    heading: String,
}

impl Reader<'_> {
    fn show_submission(
        &mut self,
        tasks: Option<&Tasks>,
        number: Option<u64>,
        args: &Args,
    ) -> Result<()> {
        let submission = Owner::of(self.repository).submission(number)?;
        let task = tasks
            .zip(submission.target.branch())
            .and_then(|(tasks, branch)| Some((tasks, tasks.on(branch).ok()?)));
        let prepared = self.prepare(
            submission,
            task.as_ref().map(|(tasks, task)| (*tasks, task)),
            Look::Submission,
            false,
        )?;
        pager::show(self.repository, &args.paging, |painter| self.write(&prepared, painter))
    }

    fn show_task(&mut self, tasks: &Tasks, name: &str, args: &Args) -> Result<()> {
        let task = tasks.on(&tasks.branch_named(name)?)?;
        let is_all_held = task.tip.is_none() && !task.held.is_empty() && !args.stat;
        let mut change = None;
        let mut remarks = Vec::new();
        if !is_all_held {
            let span = task.span().map_err(postern_relay::Error::from)?;
            let last_read = tasks.last_read(&task, span.tip, None)?;
            change = Some(match &last_read {
                Some(read) if args.new => span.after(read).net_change(self.repository)?,
                _ => span.net_change(self.repository)?,
            });
            remarks = tasks.remarks_on(&task, last_read.as_ref())?;
            let version = tasks.version_at(&task, span.tip)?;
            if args.stat {
                self.looks.extend(tasks.note_look_at_summary(&task, &version)?);
            } else {
                self.looks.push(tasks.note_look(&task, Look::Whole, &version)?);
            }
        }
        let mut held = Vec::new();
        for submission in task.held.iter().filter(|_| !args.stat) {
            held.push(self.prepare(
                submission.clone(),
                Some((tasks, &task)),
                Look::Held,
                args.new,
            )?);
        }
        held.retain(|it| !args.new || self.first_looks.contains(&it.submission));
        pager::show(self.repository, &args.paging, |painter| {
            let mut heading = tasks::describe(&task);
            for remark in &remarks {
                heading += &format!("\n\n{WARNING}note:{WARNING:#} {}", escape(remark));
            }
            if let Some(change) = &change {
                heading += &format!("\n{}", account_of(&task, change, args.new));
            }
            painter.heading(&heading)?;
            change.iter().try_for_each(|change| change.write(args.stat, painter))?;
            held.iter().try_for_each(|held| {
                writeln!(painter)?;
                painter.heading("Held, and not part of the task until you accept it:")?;
                self.write(held, painter)
            })
        })
    }

    fn prepare(
        &mut self,
        submission: Submission,
        task: Option<(&Tasks, &Task)>,
        kind: Look,
        only_new: bool,
    ) -> Result<Prepared> {
        let owner = Owner::of(self.repository);
        let version = owner.version_of(&submission)?;
        match owner.note_look(&submission, &version) {
            Ok(is_first) => self.first_looks.extend(is_first.then(|| submission.clone())),
            Err(error) => terminal::warn(format_args!(
                "`postern accept` won't know that you have read this: {}",
                Error::from(error)
            )),
        }
        let mut heading = submissions::describe(&submission);
        let Some((tasks, task)) = task else {
            return Ok(Prepared { submission, context: Context::default(), heading });
        };
        let (context, rewrite) = tasks.context_of(task, &submission, only_new)?;
        let noted = match kind {
            Look::Held => tasks
                .version_at(task, version.tip)
                .and_then(|shown| Ok(vec![tasks.note_look(task, kind, &shown)?])),
            _ => tasks.note_look_at_submission(task, &submission, version.tip),
        };
        match noted {
            Ok(looks) => self.looks.extend(looks),
            Err(error) => terminal::warn(format_args!(
                "`postern merge` won't know that you have read this: {}",
                Error::from(error)
            )),
        }
        heading.extend(context.read.map(|read| {
            format!("\n\nYou have read it up to {}, so that is left out.", read.short())
        }));
        heading += &match rewrite {
            None => String::new(),
            Some(Rewrite { newer_commits: 0 }) => {
                "\n\nIt rewrites commits. In the files, nothing changed.".to_owned()
            }
            Some(Rewrite { newer_commits }) => {
                format!(
                    "\n\nIt is a rebase over {} of the base. In the task's own work, nothing changed.",
                    count(newer_commits, "commit")
                )
            }
        };
        Ok(Prepared { submission, context, heading })
    }

    fn write(&self, it: &Prepared, painter: &mut Painter) -> postern_relay::Result<()> {
        painter.heading(&it.heading)?;
        Owner::of(self.repository).write_diff(&it.submission, it.context, self.policy, painter)
    }

    fn forget_looks(self, tasks: Option<&Tasks>) -> Result<()> {
        self.first_looks.iter().try_for_each(|it| Owner::of(self.repository).forget_look(it))?;
        Ok(self
            .looks
            .iter()
            .try_for_each(|look| tasks.map_or(Ok(()), |tasks| tasks.forget_look(*look)))?)
    }
}

/// A sentence on what the diff is measured from.
fn account_of(task: &Task, change: &NetChange, only_new: bool) -> String {
    let base = escape(task.base.as_ref().map_or("", |base| base.as_str()));
    match (change.baseline, change.is_empty()) {
        (Baseline::Earlier { commit, .. }, true) => {
            let place = if task.held.is_empty() { "" } else { " on the branch" };
            format!("\nNothing changed{place} since you read {}.", commit.short())
        }
        (Baseline::Earlier { commit, has_conflicts }, false) => format!(
            "\nSince you read {}, leaving out what came from {base}{}:",
            commit.short(),
            if has_conflicts {
                ". That work conflicted with it, so markers show what was resolved"
            } else {
                ""
            }
        ),
        (Baseline::Base, true) if task.state() == TaskState::Merged => {
            format!("\n{base} has all of it.")
        }
        (Baseline::Base, true) => format!("\nThe branch changes nothing against {base}."),
        (Baseline::Base, false) if only_new => format!(
            "\nWhat is new can't be told from an earlier look, so this is all of it, against {base}:"
        ),
        (Baseline::Base, false) => format!("\nAgainst {base}:"),
    }
}
