//! The change that a task or a submission makes, with the comments on its lines.
//!
//! An open page keeps the files that it was opened with, so that nothing moves under the owner's eyes, and no commit
//! counts as read that they didn't ask to see. Only what surrounds the files is brought up to date.

use std::collections::HashSet;

use axum::response::Html;
use minijinja::value::Serde;
use minijinja::{Value, context};
use postern_git::{Branch, Id};
use postern_relay::Submission;
use postern_tasks::{Baseline, ChangeSpan, DiffSides, Task, Tasks};
use serde::Deserialize;

use super::scope::{Part, Work};
use crate::failure::Result;
use crate::site::Site;
use crate::views::files::{FIRST_FILES, Files, Findings, MOST_FILES};
use crate::{stamp, views};

enum Subject {
    Task(Task),
    /// With any task that it belongs to.
    Submission(Box<Submission>, Option<Task>),
}

/// What a request has opened.
struct Reader<'a> {
    site: &'a Site,
    tasks: Tasks<'a>,
    subject: Subject,
}

struct Shown {
    files: Value,
    sides: DiffSides,
    /// It leaves out nothing that the owner hasn't read.
    is_whole: bool,
}

#[derive(Deserialize)]
pub struct Query {
    branch: Option<Branch>,
    number: Option<u64>,
    commit: Option<Id>,
    /// Only what is new since the last look.
    #[serde(default)]
    new: bool,
    /// A merge has just been turned down, since the branch had moved.
    #[serde(default)]
    not_merged: bool,
}

pub fn page(site: &Site, query: Query) -> Result<Html<String>> {
    let (stamp, reader) = (stamp::of(site), Reader::open(site, query.branch, query.number)?);
    let part = query.commit.map_or(if query.new { Part::New } else { Part::All }, Part::Commit);
    let work = reader.work();
    let scope =
        work.as_ref().ok().map(|work| work.view(&site.repository.objects(), part)).transpose()?;
    let version = Serde(work.as_ref().ok().map(|work| work.version.clone()));
    // The conversation and the decisions are still of use where the files can't be shown.
    let shown = work.and_then(|work| reader.first_files(&work, part));
    let (failure, shown) = (shown.as_ref().err(), shown.as_ref().ok());
    let sides = shown.map(|it| it.sides);
    let values = context! {
        failure => Serde(failure),
        not_merged => query.not_merged,
        change => shown.map(|it| it.files.clone()),
        is_whole => shown.is_some_and(|it| it.is_whole),
        scope,
        version,
        stamp,
        ..reader.surroundings(reader.task().and_then(|task| task.tip), sides)?
    };
    site.render_page("changes.html", values).map(Html)
}

/// What an open page was opened with.
#[derive(Deserialize)]
pub struct Opened {
    branch: Option<Branch>,
    number: Option<u64>,
    shown: Option<Id>,
    old: Option<Id>,
    new: Option<Id>,
    is_whole: bool,
}

pub fn surroundings(site: &Site, it: Opened) -> Result<Html<String>> {
    let (stamp, reader) = (stamp::of(site), Reader::open(site, it.branch, it.number)?);
    let sides = it.new.map(|new| DiffSides { old: it.old, new });
    let values =
        context! { stamp, is_whole => it.is_whole, ..reader.surroundings(it.shown, sides)? };
    site.render_page("changes.html", values).map(Html)
}

#[derive(Deserialize)]
pub struct MoreFiles {
    branch: Option<Branch>,
    number: Option<u64>,
    #[serde(flatten)]
    span: ChangeSpan,
}

pub fn more_files(
    site: &Site,
    MoreFiles { branch, number, span }: MoreFiles,
) -> Result<Html<String>> {
    let (reader, change) =
        (Reader::open(site, branch, number)?, span.net_change(&site.repository)?);
    let findings = if number.is_some() { reader.work()?.findings } else { Findings::new() };
    let files = Files::new(&change, &findings, reader.viewed()?)?.view(FIRST_FILES..MOST_FILES)?;
    site.render("more-files.html", context! { change => files, number }).map(Html)
}

impl<'a> Reader<'a> {
    fn open(site: &'a Site, branch: Option<Branch>, number: Option<u64>) -> Result<Self> {
        let tasks = site.tasks()?;
        let subject = match branch {
            Some(branch) => Subject::Task(tasks.on(&branch)?),
            None => {
                let submission = site.owner().submission(number)?;
                let task = submission.target.branch().and_then(|it| tasks.on(it).ok());
                Subject::Submission(Box::new(submission), task)
            }
        };
        Ok(Self { site, tasks, subject })
    }

    fn task(&self) -> Option<&Task> {
        match &self.subject {
            Subject::Task(task) => Some(task),
            Subject::Submission(_, task) => task.as_ref(),
        }
    }

    fn work(&self) -> Result<Work> {
        match &self.subject {
            Subject::Task(task) => Work::of_task(self.site, &self.tasks, task),
            Subject::Submission(it, task) => Work::of_submission(self.site, it, task.as_ref()),
        }
    }

    fn viewed(&self) -> Result<HashSet<String>> {
        Ok(self.task().map(|task| self.tasks.viewed(task)).transpose()?.unwrap_or_default())
    }

    fn first_files(&self, work: &Work, part: Part) -> Result<Shown> {
        let span = work.span_of(part)?;
        let change = span.net_change(&self.site.repository)?;
        let files = Files::new(&change, &work.findings, self.viewed()?)?;
        let is_one_commit = matches!(part, Part::Commit(_));
        let view = context! {
            span => Serde(&span),
            count => files.count(),
            has_more => files.count() > FIRST_FILES,
            left_out => files.count().saturating_sub(MOST_FILES),
            is_against_base => change.baseline == Baseline::Base,
            has_conflicts => matches!(change.baseline, Baseline::Earlier { has_conflicts: true, .. }),
            findings_elsewhere => (!is_one_commit).then(|| files.findings_elsewhere()),
            ..files.view(0..FIRST_FILES)?
        };
        let is_whole = !is_one_commit && files.count() <= MOST_FILES;
        Ok(Shown { files: view, sides: DiffSides { old: change.start, new: change.tip }, is_whole })
    }

    /// All of the page that can change while it is open.
    fn surroundings(&self, shown: Option<Id>, sides: Option<DiffSides>) -> Result<Value> {
        let (mut frame, mut threads) = (None, Value::from(Vec::<Value>::new()));
        if let Some(task) = self.task() {
            let review = self.tasks.review(task, sides)?;
            frame = Some(views::task::frame(
                self.site,
                &self.tasks,
                task,
                shown,
                review.pending.len(),
            )?);
            threads = views::threads::on_lines(&review, task.read_up_to());
        }
        Ok(context! {
            task => frame,
            submission => match &self.subject {
                Subject::Task(_) => None,
                Subject::Submission(it, _) => Some(views::submission::summary(it)),
            },
            old => Serde(sides.and_then(|it| it.old)),
            new => Serde(sides.map(|it| it.new)),
            threads,
        })
    }
}
