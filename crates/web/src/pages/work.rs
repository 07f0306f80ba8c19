//! All that there is to read of a task or a submission, and the parts into which it can be cut.

use bstr::BString;
use postern_git::{Id, Node};
use postern_relay::{Cause, Code, Extent, Finding, Submission, SubmissionContext, WorkVersion};
use postern_tasks::{ChangeSpan, Task, Tasks};

use crate::failure::Result;
use crate::site::Site;
use crate::views::files::FindingsByPath;

#[derive(Clone, Copy, PartialEq)]
pub enum WorkPart {
    All,
    /// What has come since the owner last read it.
    New,
    Commit(Id),
}

pub struct Work {
    span: ChangeSpan,
    /// Parents first.
    pub commits: Vec<Node>,
    /// The commits that it would take off its branch.
    pub dropped: Vec<Node>,
    /// What the owner will have read, once they have been shown all of it.
    pub version: WorkVersion,
    /// The last other version that the owner has read.
    pub last_read: Option<WorkVersion>,
    /// What the change itself doesn't show.
    pub remarks: Vec<String>,
    pub findings: FindingsByPath,
}

impl Work {
    pub fn of_task(site: &Site, tasks: &Tasks, task: &Task) -> Result<Self> {
        let span = tasks.span_before_merge(task)?;
        let version = tasks.version_at(task, span.tip)?;
        // An open page reports a look at this version, and a reload must not change what is new.
        let last_read = tasks.last_read(task, span.tip, Some(&version))?;
        Ok(Self {
            remarks: tasks.remarks_on(task, last_read.as_ref())?,
            commits: span.commits(&site.workspace.repository().objects())?,
            dropped: Vec::new(),
            version,
            last_read,
            findings: FindingsByPath::new(),
            span,
        })
    }

    pub fn of_submission(
        site: &Site,
        submission: &Submission,
        task: Option<&Task>,
    ) -> Result<Self> {
        let version = site.workspace.owner().version_of(submission)?;
        let tips = site.workspace.repository().branches()?.tips;
        let base = task.and_then(|task| tips.get(task.base.as_ref()?).copied());
        let policy = site.workspace.settings_or_defaults().policy;
        let context = SubmissionContext { base, ..SubmissionContext::default() };
        let extent = site.workspace.owner().extent(submission, context, &policy)?;
        Ok(Self {
            span: span_of_submission(site, submission, &extent, base)?,
            commits: extent.commits,
            dropped: extent.dropped,
            version,
            last_read: None,
            remarks: Vec::new(),
            findings: findings_by_path(submission, extent.flagged),
        })
    }

    pub fn span_of(&self, part: WorkPart) -> Result<ChangeSpan> {
        match (part, &self.last_read) {
            (WorkPart::New, Some(read)) => Ok(self.span.after(read)),
            (WorkPart::All | WorkPart::New, _) => Ok(self.span.clone()),
            (WorkPart::Commit(id), _) => {
                let Some(node) = self.commits.iter().find(|node| node.id == id) else {
                    let message =
                        format!("commit {} is not part of this work any more", id.short());
                    let hint = "choose all changes, or another commit";
                    return Err(Code::NotFound.problem(message, hint).into());
                };
                Ok(self.span.of_commit(node))
            }
        }
    }
}

/// `base` is the tip of the base of the submission's task.
fn span_of_submission(
    site: &Site,
    submission: &Submission,
    extent: &Extent,
    base: Option<Id>,
) -> Result<ChangeSpan> {
    // Accepting merges it into a branch that has moved, which can undo what has landed there meanwhile.
    if let Some(head) = extent.moved_head {
        return Ok(ChangeSpan::new(extent.tip, Some(head)));
    }
    let objects = site.workspace.repository().objects();
    let old_tip = submission.old.filter(|old| objects.has_commit(*old).unwrap_or(false));
    let Some(base) = base else {
        let first_parent = extent.commits.first().and_then(|node| node.parents.first().copied());
        return Ok(ChangeSpan {
            since: old_tip.or(first_parent),
            ..ChangeSpan::new(extent.tip, None)
        });
    };
    let is_merged = objects.contains(base, extent.tip)?;
    let base = if is_merged { extent.fork } else { Some(base) };
    Ok(ChangeSpan { since: old_tip, ..ChangeSpan::new(extent.tip, base) })
}

/// A submission stores only its first few findings for each rule. `flagged` has every path that meets a rule now.
fn findings_by_path(submission: &Submission, flagged: Vec<(Cause, BString)>) -> FindingsByPath {
    let mut findings = FindingsByPath::new();
    for finding in &submission.findings {
        if let Some(path) = &finding.path {
            findings.entry(path.as_str().into()).or_default().push(finding.clone());
        }
    }
    for (cause, path) in flagged {
        let has_cause = |findings: &[Finding]| findings.iter().any(|found| found.cause == cause);
        if !has_cause(&submission.findings) {
            continue;
        }
        let of_path = findings.entry(path.clone()).or_default();
        if !has_cause(of_path) {
            let detail = "this file meets the same rule".to_owned();
            of_path.push(Finding { cause, path: Some(path.to_string()), commit: None, detail });
        }
    }
    findings
}
