//! Merging a task into its base.
//!
//! The commits are made first, with no lock held, since a signer may wait for the owner. They then go through a
//! landing, which moves the base only if it is still where they were made.

use std::collections::HashSet;

use postern_git::{Author, Branch, Id, Node, Objects};
use postern_relay::{Code, Problem, Quarantine, now};
use postern_text::{count, escape, escape_lines, list};
use serde::Deserialize;

use super::Tasks;
use super::replaying::{merged_tree, rebase};
use crate::check::CheckState;
use crate::compare::subject_of;
use crate::comparison::Comparison;
use crate::error::Result;
use crate::record::Merge;
use crate::task::{State, Task};

/// How many subjects, and how many other authors, a squash's message lists.
const MOST_LISTED: usize = 50;

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Method {
    /// A fast-forward where it can be, and else a merge commit.
    Merge,
    Squash,
    Rebase,
}

pub struct MergeRequest {
    pub branch: Branch,
    pub method: Method,
    /// For a squash or a merge commit, in place of the one that is made from the task.
    pub message: Option<String>,
    /// The tip that the owner was shown. If the branch is elsewhere, nothing is merged.
    pub expected_tip: Option<Id>,
    /// Go on in spite of a check that has failed or is running.
    pub ignores_checks: bool,
    /// Go on in spite of commits that came after the owner's last look.
    pub ignores_unread: bool,
}

pub struct Merged {
    /// As it stood before.
    pub task: Task,
    /// Where the base was, and where it is.
    pub old: Id,
    pub new: Id,
}

impl Merged {
    /// What was done, as a sentence.
    pub fn describe(&self, method: Method) -> String {
        let Self { task, old, new } = self;
        let (name, base) = (task.name(), task.base.as_ref().map_or("", Branch::as_str));
        let range = format!("{}..{}", old.short(), new.short());
        match method {
            _ if old == new => format!("{base} has all of {name} already."),
            _ if Some(*new) == task.tip => format!("Fast-forwarded {base} to {name}: {range}."),
            Method::Merge => format!("Merged {name} into {base}: {range}."),
            Method::Squash => format!("Squashed {name} into {base}: {range}."),
            Method::Rebase => format!("Rebased {name} onto {base}: {range}."),
        }
    }
}

impl Tasks<'_> {
    /// The task, if the request can go ahead or it is merged already.
    pub fn mergeable(&self, request: &MergeRequest) -> Result<Task> {
        // No landing is half done at this moment, so the conversation can know of every commit on the branch.
        let branches = self.owner().branches_at_rest()?;
        self.follow_journal()?;
        let task = self.one(&request.branch, self.store.record(&request.branch)?, branches)?;
        let (name, (base, comparison)) = (task.name(), task.against_base()?);
        let stop =
            |message: String, hint: String| Err(Code::Conflict.problem(message, hint).into());
        let anyway = "nothing was changed; give --force to merge it anyway";
        if task.is_branch_merged() {
            return Ok(task);
        } else if task.state() == State::Closed {
            return stop(
                format!("{name} is closed"),
                format!("reopen it with `postern task reopen {name}`"),
            );
        } else if comparison.commits == 0 {
            return Err(nothing_to_merge(&task, base).into());
        } else if request.expected_tip.is_some_and(|tip| tip != comparison.tip)
            || (!request.ignores_unread && self.has_unread_work(&task, comparison.tip)?)
        {
            let hint = format!(
                "nothing was changed; read what is new with `postern diff {name} --new`, then merge it"
            );
            return stop(format!("{name} has changed since you last looked at it"), hint);
        }
        let failed_before =
            task.checks.iter().filter(|it| it.failed_on_older_base).map(|it| &*it.check.name);
        let doubts = [
            (task.checks_in(CheckState::Failed), "has failed"),
            (task.checks_in(CheckState::Running), "is still running"),
            (failed_before.collect(), "failed before its base moved"),
        ];
        for (names, fault) in doubts {
            if !names.is_empty() && !request.ignores_checks {
                let hint = format!("{anyway}\n`postern check {name}` runs the checks again");
                return stop(format!("a check of {name} {fault}: {}", list(names)), hint);
            }
        }
        Ok(task)
    }

    pub fn merge(&self, request: &MergeRequest) -> Result<Merged> {
        let task = self.mergeable(request)?;
        let (base, comparison) = task.against_base()?;
        let &Comparison { base: old, tip, fork, .. } = comparison;
        if task.is_branch_merged() {
            return Ok(Merged { task, old, new: old });
        }
        let quarantine = Quarantine::for_owner(self.repository)?;
        let (tree, commits) =
            (merged_tree(&quarantine, &task)?, task.span()?.commits(&quarantine.objects)?);
        let committer = || quarantine.git().committer().signing_as_configured();
        let message =
            || request.message.clone().map_or_else(|| self.message_for(&task, request.method), Ok);
        let is_linear = commits.iter().all(|node| node.parents.len() == 1);
        let new = match request.method {
            Method::Merge if fork == Some(old) => tip,
            Method::Rebase if fork == Some(old) && is_linear => tip,
            Method::Merge => committer()?.commit(tree, &[old, tip], message()?.as_bytes())?,
            _ if tree == quarantine.objects.tree_of(old)? => {
                return Err(nothing_to_merge(&task, base).into());
            }
            Method::Rebase => rebase(&quarantine, &committer()?, &commits, old, tree)?,
            Method::Squash => {
                let authors = self.authors(&quarantine.objects, &task, &commits)?;
                let committer =
                    authors.iter().take(1).fold(committer()?, |it, author| it.on_behalf_of(author));
                committer.commit(tree, &[old], message()?.as_bytes())?
            }
        };
        self.owner().move_branch(&quarantine, base, (old, new))?;
        // The merge stands whatever happens here, and the next look at the task would recognise it.
        let _ = self
            .store
            .write(|| self.note_merge(&task.branch, Some(Merge { tip, commit: new, at: now() })));
        Ok(Merged { task, old, new })
    }

    /// The message of a squash or a merge commit. An issue's text stays out of it, since other people wrote that.
    pub fn message_for(&self, task: &Task, method: Method) -> Result<String> {
        let title = escape(task.title());
        if method != Method::Squash {
            return Ok(format!("Merge {}: {title}", task.branch));
        }
        let objects = self.repository.objects();
        let commits = task.span()?.commits(&objects)?;
        let own: Vec<&Node> = commits.iter().filter(|node| node.parents.len() < 2).collect();
        let subject =
            |node: &&Node| subject_of(&objects, node.id).map(|it| format!("* {}", escape(&it)));
        let mut subjects: Vec<String> =
            own.iter().take(MOST_LISTED).map(subject).collect::<Result<_>>()?;
        subjects.extend(
            (own.len() > MOST_LISTED)
                .then(|| format!("* and {}", count(own.len() - MOST_LISTED, "more commit"))),
        );
        subjects.retain(|line| own.len() > 1 || line[2..] != title);
        let others = self.authors(&objects, task, &commits)?.into_iter().skip(1).take(MOST_LISTED);
        let trailers = others
            .map(|it| escape(&format!("Co-authored-by: {:.200} <{:.200}>", it.name, it.email)));
        let issue = task.record.issue.iter().map(|issue| format!("Issue: {}", issue.name));
        let parts = [
            title,
            escape_lines(&task.record.body),
            subjects.join("\n"),
            issue.chain(trailers).collect::<Vec<_>>().join("\n"),
        ];
        Ok(parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n\n"))
    }

    /// Each once, with no date. The first is an agent's, where the owner has made commits on the branch too.
    fn authors(&self, objects: &Objects, task: &Task, commits: &[Node]) -> Result<Vec<Author>> {
        let landed: HashSet<Id> =
            task.record.id.map_or(Ok(HashSet::new()), |id| self.store.landed_tips(id))?;
        let mut own: Vec<&Node> = commits.iter().filter(|node| node.parents.len() < 2).collect();
        own.sort_by_key(|node| !landed.contains(&node.id));
        let (mut authors, mut seen) = (Vec::new(), HashSet::new());
        for node in own {
            let author = Author { date: None, ..objects.authorship(node.id)?.0 };
            authors.extend(seen.insert(author.email.to_lowercase()).then_some(author));
        }
        Ok(authors)
    }
}

fn nothing_to_merge(task: &Task, base: &Branch) -> Problem {
    let hint = match task.held.last() {
        Some(held) => format!(
            "its work is held: read it with `postern diff {0}`, then `postern accept {0}`",
            held.number
        ),
        None => format!("wait for the agent, or drop it with `postern task close {}`", task.name()),
    };
    Code::Conflict.problem(format!("{} has nothing that {base} lacks", task.name()), hint)
}
