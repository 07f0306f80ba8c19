//! The change that a task or a submission makes, with the comments on its lines.
//!
//! An open page keeps the files that it was opened with, so that nothing moves under the owner's eyes, and no commit
//! counts as read that they didn't ask to see. Only what surrounds the files is brought up to date.

use std::collections::HashSet;

use axum::response::Html;
use postern_app::views::{FindingsByPath, Work, WorkPart};
use postern_app::workspace::TaskReader;
use postern_git::{Branch, Id};
use postern_relay::{Submission, WorkVersion};
use postern_tasks::{Baseline, ChangeSpan, DiffSides, MAX_QUOTED_LINES};
use serde::{Deserialize, Serialize};

use super::scope::ScopeView;
use crate::failure::{Failure, Result};
use crate::site::Site;
use crate::templates::{Layout, Template};
use crate::views::files::{FIRST_FILES, FileList, FilesView, MAX_FILES, TreeView};
use crate::views::submission::{FindingRow, SubmissionRow};
use crate::views::task::TaskFrame;
use crate::views::threads::{self, ThreadView};

/// A template's values take far more memory than its text.
const FILES_RENDERED_AT_ONCE: usize = 200;

#[derive(Serialize)]
struct ChangesPage {
    layout: Layout,
    #[serde(flatten)]
    surroundings: Surroundings,
    /// Whether the page leaves out nothing that the owner hasn't read.
    is_whole: bool,
    #[serde(flatten)]
    contents: Contents,
}

impl Template for ChangesPage {
    const FILE: &str = "changes.html";
}

/// All of the page that can change while it is open.
#[derive(Serialize)]
struct Surroundings {
    task: Option<TaskFrame>,
    submission: Option<SubmissionRow>,
    /// The commits that comments on each side are on.
    old: Option<Id>,
    new: Option<Id>,
    threads: Vec<ThreadView>,
}

/// The rest of the page. An update has none of it.
#[derive(Default, Serialize)]
struct Contents {
    scope: Option<ScopeView>,
    /// What the page reports as read, once it is on the screen.
    version: Option<WorkVersion>,
    change: Option<ChangeView>,
    /// Why there is no `change`.
    failure: Option<Failure>,
}

#[derive(Serialize)]
struct ChangeView {
    span: ChangeSpan,
    count: usize,
    has_more: bool,
    /// How many files the page can never show.
    left_out: usize,
    /// How many lines one comment can be on.
    max_range: usize,
    is_against_base: bool,
    has_conflicts: bool,
    findings_elsewhere: Vec<FindingRow>,
    #[serde(flatten)]
    first_files: FilesView,
    tree: TreeView,
    #[serde(skip)]
    sides: DiffSides,
}

#[derive(Deserialize)]
pub struct ChangesQuery {
    branch: Option<Branch>,
    serial: Option<i64>,
    number: Option<u64>,
    commit: Option<Id>,
    /// Only what is new since the last look.
    #[serde(default)]
    new: bool,
}

pub fn page(site: &Site, query: ChangesQuery) -> Result<Html<String>> {
    let layout = site.layout();
    let subject = ChangeSubject::open(site, query.branch, query.serial, query.number)?;
    let part = match query.commit {
        Some(commit) => WorkPart::Commit(commit),
        None if query.new => WorkPart::New,
        None => WorkPart::All,
    };

    // The conversation and the decisions are still of use where the files can't be shown.
    let mut contents = Contents::default();
    match subject.work() {
        Ok(work) => {
            contents.scope =
                Some(ScopeView::of(&work, part, &site.workspace.repository().objects())?);
            match subject.change(&work, part) {
                Ok(change) => contents.change = Some(change),
                Err(failure) => contents.failure = Some(failure),
            }
            contents.version = Some(work.version);
        }
        Err(failure) => contents.failure = Some(failure),
    }

    let change = contents.change.as_ref();
    let has_every_file = change.is_some_and(|change| change.left_out == 0);
    let is_whole = has_every_file && query.commit.is_none();
    let tip = subject.task.as_ref().and_then(|task| task.view.head);
    let surroundings = subject.surroundings(tip, change.map(|change| change.sides))?;
    let layout = Layout { task: subject.task_serial(), ..layout };
    site.templates.render(&ChangesPage { layout, surroundings, is_whole, contents }).map(Html)
}

/// What an open page was opened with.
#[derive(Deserialize)]
pub struct SurroundingsQuery {
    branch: Option<Branch>,
    serial: Option<i64>,
    number: Option<u64>,
    shown: Option<Id>,
    old: Option<Id>,
    new: Option<Id>,
    is_whole: bool,
}

pub fn surroundings(site: &Site, query: SurroundingsQuery) -> Result<Html<String>> {
    let layout = site.layout();
    let subject = ChangeSubject::open(site, query.branch, query.serial, query.number)?;
    let sides = query.new.map(|new| DiffSides { old: query.old, new });
    let page = ChangesPage {
        layout,
        surroundings: subject.surroundings(query.shown, sides)?,
        is_whole: query.is_whole,
        contents: Contents::default(),
    };
    site.templates.render(&page).map(Html)
}

#[derive(Deserialize)]
pub struct MoreFilesQuery {
    branch: Option<Branch>,
    serial: Option<i64>,
    number: Option<u64>,
    #[serde(flatten)]
    span: ChangeSpan,
}

#[derive(Serialize)]
struct MoreFilesFragment {
    /// It has only one of these two.
    tree: Option<TreeView>,
    change: Option<FilesView>,
    /// The submission, if the change is one.
    number: Option<u64>,
}

impl Template for MoreFilesFragment {
    const FILE: &str = "more-files.html";
}

pub fn more_files(site: &Site, query: MoreFilesQuery) -> Result<Html<String>> {
    let subject = ChangeSubject::open(site, query.branch, query.serial, query.number)?;
    let change = query.span.net_change(site.workspace.repository())?;
    let findings = match query.number {
        Some(_) => subject.work()?.findings,
        None => FindingsByPath::new(),
    };
    let files = FileList::new(&change, &findings, subject.viewed()?)?;
    let render = |tree, change| {
        site.templates.render(&MoreFilesFragment { tree, change, number: query.number })
    };
    let mut html = render(Some(files.tree(MAX_FILES)), None)?;
    let end = files.count().min(MAX_FILES);
    for start in (FIRST_FILES..end).step_by(FILES_RENDERED_AT_ONCE) {
        html += &render(None, Some(files.view(start..end.min(start + FILES_RENDERED_AT_ONCE))?))?;
    }
    Ok(Html(html))
}

/// The task or the submission whose change a request asks for.
struct ChangeSubject<'a> {
    site: &'a Site,
    /// The task itself, or the one that the submission belongs to.
    task: Option<TaskReader<'a>>,
    submission: Option<Submission>,
}

impl<'a> ChangeSubject<'a> {
    fn open(
        site: &'a Site,
        branch: Option<Branch>,
        serial: Option<i64>,
        number: Option<u64>,
    ) -> Result<Self> {
        if let Some(branch) = branch {
            return Ok(Self {
                site,
                task: Some(site.workspace.read_task(&branch, serial)?),
                submission: None,
            });
        }
        let (submission, task) = site.workspace.read_submission(number)?;
        Ok(Self { site, task, submission: Some(submission) })
    }

    fn work(&self) -> Result<Work> {
        match (&self.submission, &self.task) {
            (Some(submission), task) => {
                let task = task.as_ref().map(|task| &task.view);
                Ok(self.site.workspace.work_of_submission(submission, task)?)
            }
            (None, Some(task)) => Ok(task.work()?),
            (None, None) => Err(Failure::bad_request("no task or submission")),
        }
    }

    fn task_serial(&self) -> Option<i64> {
        self.task.as_ref()?.view.serial
    }

    fn viewed(&self) -> Result<HashSet<String>> {
        match &self.task {
            Some(task) => Ok(task.viewed()?),
            None => Ok(HashSet::new()),
        }
    }

    fn change(&self, work: &Work, part: WorkPart) -> Result<ChangeView> {
        let span = work.span_of(part)?;
        let change = span.net_change(self.site.workspace.repository())?;
        let files = FileList::new(&change, &work.findings, self.viewed()?)?;
        Ok(ChangeView {
            span,
            count: files.count(),
            has_more: files.count() > FIRST_FILES,
            left_out: files.count().saturating_sub(MAX_FILES),
            max_range: MAX_QUOTED_LINES,
            is_against_base: change.baseline == Baseline::Base,
            has_conflicts: matches!(change.baseline, Baseline::Earlier { has_conflicts: true, .. }),
            findings_elsewhere: match part {
                WorkPart::Commit(_) => Vec::new(),
                WorkPart::All | WorkPart::New => files.findings_elsewhere(),
            },
            first_files: files.view(0..FIRST_FILES)?,
            tree: files.tree(FIRST_FILES),
            sides: DiffSides { old: change.start, new: change.tip },
        })
    }

    /// `shown` is the task's tip when the page was opened.
    fn surroundings(&self, shown: Option<Id>, sides: Option<DiffSides>) -> Result<Surroundings> {
        let mut surroundings = Surroundings {
            task: None,
            submission: self.submission.as_ref().map(SubmissionRow::of),
            old: sides.and_then(|sides| sides.old),
            new: sides.map(|sides| sides.new),
            threads: Vec::new(),
        };
        if let Some(task) = &self.task {
            let review = task.review(sides)?;
            surroundings.task = Some(TaskFrame::of(self.site, task, shown)?);
            surroundings.threads = threads::on_lines(&review, task.read_up_to());
        }
        Ok(surroundings)
    }
}
