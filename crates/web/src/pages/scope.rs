//! Which part of a task or a submission is being read: all of it, what is new, or one commit.

use minijinja::value::Serde;
use minijinja::{Value, context};
use postern_git::{Id, Node, Objects};
use postern_relay::{Code, Context, Extent, Finding, Submission, WorkVersion};
use postern_tasks::{ChangeSpan, Task, Tasks};

use crate::failure::Result;
use crate::site::Site;
use crate::views::files::Findings;

/// How many commits can be chosen from.
const MOST_COMMITS: usize = 250;

#[derive(Clone, Copy, PartialEq)]
pub enum Part {
    All,
    New,
    Commit(Id),
}

/// All that there is to read of a task or a submission.
pub struct Work {
    span: ChangeSpan,
    /// Parents first.
    commits: Vec<Node>,
    /// The commits that it would take off its branch.
    dropped: Vec<Node>,
    /// What the owner will have read, once they have been shown all of it.
    pub version: WorkVersion,
    /// The last other version that the owner has read.
    last_read: Option<WorkVersion>,
    /// What the change itself doesn't show.
    remarks: Vec<String>,
    pub findings: Findings,
}

impl Work {
    pub fn of_task(site: &Site, tasks: &Tasks, task: &Task) -> Result<Self> {
        let span = tasks.span_before_merge(task)?;
        let version = tasks.version_at(task, span.tip)?;
        // Opening the page is a look, and a reload must not change what is new.
        let last_read = tasks.last_read(task, span.tip, Some(&version))?;
        Ok(Self {
            remarks: tasks.remarks_on(task, last_read.as_ref())?,
            commits: span.commits(&site.repository.objects())?,
            dropped: Vec::new(),
            version,
            last_read,
            findings: Findings::new(),
            span,
        })
    }

    pub fn of_submission(
        site: &Site,
        submission: &Submission,
        task: Option<&Task>,
    ) -> Result<Self> {
        let version = site.owner().version_of(submission)?;
        let tips = site.repository.branches()?.tips;
        let base = task.and_then(|task| tips.get(task.base.as_ref()?).copied());
        let policy = site.host.settings(&site.repository).unwrap_or_default().policy;
        let context = Context { base, ..Context::default() };
        let Extent { tip, commits, dropped, moved_head, fork, flagged } =
            site.owner().extent(submission, context, &policy)?;

        let objects = site.repository.objects();
        let is_in_base = base.map_or(Ok(false), |base| objects.contains(base, tip))?;
        let start = || commits.first()?.parents.first().copied().filter(|_| base.is_none());
        let old = submission.old.filter(|old| objects.has_commit(*old).unwrap_or(false));
        // Accepting merges it into a branch that has moved, which can undo what has landed there meanwhile.
        let (base, since) = match moved_head {
            Some(head) => (Some(head), None),
            None => (if is_in_base { fork } else { base }, old.or_else(start)),
        };
        let span = ChangeSpan { since, ..ChangeSpan::new(tip, base) };

        let mut findings = Findings::new();
        for finding in &submission.findings {
            if let Some(path) = &finding.path {
                findings.entry(path.as_str().into()).or_default().push(finding.clone());
            }
        }
        for (cause, path) in flagged {
            if submission.findings.iter().any(|it| it.cause == cause) {
                let (named, detail) =
                    (Some(path.to_string()), "this file meets the same rule".to_owned());
                let of_path = findings.entry(path).or_default();
                if of_path.iter().all(|it| it.cause != cause) {
                    of_path.push(Finding { cause, path: named, commit: None, detail });
                }
            }
        }
        Ok(Self { span, commits, dropped, version, last_read: None, remarks: Vec::new(), findings })
    }

    pub fn span_of(&self, part: Part) -> Result<ChangeSpan> {
        match (part, &self.last_read) {
            (Part::New, Some(read)) => Ok(self.span.after(read)),
            (Part::All | Part::New, _) => Ok(self.span.clone()),
            (Part::Commit(id), _) => {
                let node = self.commits.iter().find(|node| node.id == id).ok_or_else(|| {
                    let message =
                        format!("commit {} is not part of this work any more", id.short());
                    Code::NotFound.problem(message, "choose all changes, or another commit")
                })?;
                Ok(self.span.of_commit(node))
            }
        }
    }

    /// The choices above the files.
    pub fn view(&self, objects: &Objects, part: Part) -> Result<Value> {
        let line = |node: &Node| -> Result<Value> {
            let subject = format!("{:.200}", objects.commit(node.id)?.subject());
            Ok(context! { id => Serde(node.id), subject })
        };
        let newest = |nodes: &[Node]| -> Result<Value> {
            nodes[nodes.len().saturating_sub(MOST_COMMITS)..].iter().map(line).collect()
        };
        let chosen = self.commits.iter().position(|node| part == Part::Commit(node.id));
        Ok(context! {
            part => match part {
                Part::Commit(_) => "commit",
                Part::New if self.last_read.is_some() => "new",
                Part::New | Part::All => "all",
            },
            last_read => Serde(self.last_read.as_ref().map(|read| read.tip)),
            remarks => Serde(&self.remarks),
            commit_count => self.commits.len(),
            commits => newest(&self.commits)?,
            dropped_count => self.dropped.len(),
            dropped => newest(&self.dropped)?,
            commit => chosen.map(|index| self.commit(objects, index)).transpose()?,
        })
    }

    fn commit(&self, objects: &Objects, index: usize) -> Result<Value> {
        let id_at =
            |index: Option<usize>| Serde(index.and_then(|it| self.commits.get(it)).map(|it| it.id));
        let Node { id, parents, .. } = &self.commits[index];
        let message = objects.commit(*id)?.text();
        let author = objects.author(*id)?;
        let (subject, body) = message.split_once('\n').unwrap_or((&message, ""));
        Ok(context! {
            id => Serde(id),
            subject => format!("{subject:.1000}"),
            body => format!("{:.50000}", body.trim_matches('\n')),
            author => format!("{:.200} <{:.200}>", author.name, author.email),
            is_merge => parents.len() > 1,
            place => index + 1,
            previous => id_at(index.checked_sub(1)),
            next => id_at(Some(index + 1)),
        })
    }
}
