//! The choices above a change's files: all of the work, what is new, or one commit.

use postern_app::views::{Work, WorkPart};
use postern_git::{Id, Node, Objects};
use serde::Serialize;

use crate::failure::Result;

/// How many commits can be chosen from.
const MAX_LISTED_COMMITS: usize = 250;

/// What `scope.html` shows.
#[derive(Serialize)]
pub struct ScopeView {
    part: PartName,
    last_read: Option<Id>,
    remarks: Vec<String>,
    commit_count: usize,
    commits: Vec<CommitRow>,
    dropped_count: usize,
    dropped: Vec<CommitRow>,
    commit: Option<ChosenCommit>,
}

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
enum PartName {
    All,
    New,
    Commit,
}

#[derive(Serialize)]
struct CommitRow {
    id: Id,
    subject: String,
}

#[derive(Serialize)]
struct ChosenCommit {
    id: Id,
    subject: String,
    body: String,
    author: String,
    is_merge: bool,
    /// Its place among the work's commits, counted from 1.
    position: usize,
    previous: Option<Id>,
    next: Option<Id>,
}

impl ScopeView {
    pub fn of(work: &Work, part: WorkPart, objects: &Objects) -> Result<Self> {
        let chosen = work.commits.iter().position(|node| part == WorkPart::Commit(node.id));
        let commit = match chosen {
            Some(index) => Some(ChosenCommit::of(&work.commits, index, objects)?),
            None => None,
        };
        Ok(Self {
            part: match part {
                WorkPart::Commit(_) => PartName::Commit,
                WorkPart::New if work.last_read.is_some() => PartName::New,
                WorkPart::New | WorkPart::All => PartName::All,
            },
            last_read: work.last_read.as_ref().map(|read| read.tip),
            remarks: work.remarks.clone(),
            commit_count: work.commits.len(),
            commits: newest_rows(&work.commits, objects)?,
            dropped_count: work.dropped.len(),
            dropped: newest_rows(&work.dropped, objects)?,
            commit,
        })
    }
}

fn newest_rows(commits: &[Node], objects: &Objects) -> Result<Vec<CommitRow>> {
    let mut rows = Vec::new();
    for node in &commits[commits.len().saturating_sub(MAX_LISTED_COMMITS)..] {
        let subject = format!("{:.200}", objects.commit(node.id)?.subject());
        rows.push(CommitRow { id: node.id, subject });
    }
    Ok(rows)
}

impl ChosenCommit {
    fn of(commits: &[Node], index: usize, objects: &Objects) -> Result<Self> {
        let node = &commits[index];
        let message = objects.commit(node.id)?.text();
        let author = objects.author(node.id)?;
        let (subject, body) = message.split_once('\n').unwrap_or((&message, ""));
        Ok(Self {
            id: node.id,
            subject: format!("{subject:.1000}"),
            body: format!("{:.50000}", body.trim_matches('\n')),
            author: format!("{:.200} <{:.200}>", author.name, author.email),
            is_merge: node.parents.len() > 1,
            position: index + 1,
            previous: commits[..index].last().map(|previous| previous.id),
            next: commits.get(index + 1).map(|next| next.id),
        })
    }
}
