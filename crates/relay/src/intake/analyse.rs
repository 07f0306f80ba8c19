//! From an offer to a candidate: which of its commits are new, what each changes, and what the branch would lose.

use bstr::ByteSlice;
use bytesize::ByteSize;
use postern_git::{Id, Node, Objects, base_commits};

use super::offer::Offer;
use super::request::{Request, Situation, stale};
use crate::error::{Code, Result};
use crate::policy::{self, NewCommit, secrets};
use crate::state;
use crate::submission::{State, Submission, Via};

const MAX_COMMITS: usize = 10_000;
/// The size of a commit's message with its headers, and of all of those in a submission.
const MAX_COMMIT_SIZE: ByteSize = ByteSize::mib(1);
const MAX_TOTAL_COMMIT_SIZE: ByteSize = ByteSize::mib(64);

/// An offer that would change the branch.
pub struct Candidate {
    pub offer: Offer,
    /// The commits that the share doesn't have, parents first.
    pub commits: Vec<NewCommit>,
    /// Every commit that the branch would gain, if some of them come from elsewhere in the share.
    pub gained: Vec<Id>,
    /// The commits that it would take off the branch.
    pub dropped: Vec<Id>,
    /// What to journal, once it has a number, a state and its findings.
    pub submission: Submission,
}

impl Candidate {
    /// Whether analysing the same delivery `now` would give this candidate, as it did `before`.
    pub fn still_stands(&self, before: &Situation, now: &Situation) -> Result<bool> {
        // If the owner has taken commits off any branch, the mirror has a new store.
        if before.view.store.folder != now.view.store.folder
            || (before.head, &before.held, &before.standing) != (now.head, &now.held, &now.standing)
        {
            return Ok(false);
        }
        // Some of its commits may have landed on another branch, and so be new no longer.
        let new_now = || self.offer.quarantine.objects.commits([self.offer.tip], now.shared_tips());
        let new_before = self.submission.commits.iter();
        Ok(before.view.tips == now.view.tips
            || new_now()?.iter().map(|node| &node.id).eq(new_before))
    }
}

/// `None` if the branch has the offered commits already.
pub fn analyse(
    offer: Offer,
    request: &Request,
    situation: &Situation,
) -> Result<Option<Candidate>> {
    let objects = &offer.quarantine.objects;
    let tip = offer.tip;
    let nodes = objects.commits([tip], situation.shared_tips())?;
    check_commit_count(nodes.len())?;
    let bases = if nodes.is_empty() { vec![tip] } else { base_commits(&nodes) };

    let mut gained = Vec::new();
    let mut dropped = Vec::new();
    if let Some(head) = situation.head.filter(|head| nodes.is_empty() || bases != [*head]) {
        // Only a push can ask for the branch to go back, or to be rewritten.
        let is_push = request.via == Via::Push;
        if tip == head || (!is_push && objects.contains(head, tip)?) {
            return Ok(None);
        } else if !objects.contains(tip, head)? {
            if !is_push {
                return Err(stale(&situation.branch, bases.first().copied(), head));
            }
            dropped = objects.commits([head], [tip])?.iter().map(|node| node.id).collect();
        }
        gained = objects.commits([tip], [head])?.iter().map(|node| node.id).collect();
    }
    check_commit_sizes(objects, &nodes)?;
    let commits = policy::read_commits(objects, nodes)?;
    let submission = Submission {
        old: situation.head,
        new: Some(tip),
        commits: commits.iter().map(|commit| commit.node.id).collect(),
        subject: secrets::redact(&format!("{:.200}", objects.commit(tip)?.subject())),
        original_ids: offer.original_ids.clone(),
        merged: offer.merged,
        base_tip: situation.base_tip,
        base_commits: bases,
        change_digests: commits.iter().map(change_digest).collect(),
        ..request.submission(State::Held)
    };
    Ok(Some(Candidate { offer, commits, gained, dropped, submission }))
}

pub fn check_commit_count(count: usize) -> Result<()> {
    if count > MAX_COMMITS {
        let message = format!("this submission has over {MAX_COMMITS} commits");
        return Err(Code::TooLarge.error(message, "send it in parts"));
    }
    Ok(())
}

fn check_commit_sizes(objects: &Objects, nodes: &[Node]) -> Result<()> {
    let too_large =
        |message| Code::TooLarge.error(message, "put long text in a file, and shorten the message");
    let mut total = 0;
    for Node { id, .. } in nodes {
        let size = objects.header(*id)?.map_or(0, |header| header.size);
        total += size;
        if size > MAX_COMMIT_SIZE.0 {
            return Err(too_large(format!(
                "the message of commit {} is over the limit of {MAX_COMMIT_SIZE}, with its headers",
                id.short()
            )));
        } else if total > MAX_TOTAL_COMMIT_SIZE.0 {
            return Err(too_large(format!(
                "the messages of this submission come to over {MAX_TOTAL_COMMIT_SIZE}"
            )));
        }
    }
    Ok(())
}

/// It is the same for a commit that has been rebased, unless that changed the content of its files. The journal keeps
/// these for held work, so the text that is hashed must not change.
fn change_digest(NewCommit { commit, changes, .. }: &NewCommit) -> String {
    let results = changes.iter().map(|change| {
        let result = change.new.map(|new| (new.kind as u16, new.id.to_string()));
        format!("{:?} {result:?}", change.path)
    });
    let subject = commit.message.split_str("\n").next().unwrap_or_default().to_str_lossy();
    state::digest(results.chain([subject.into_owned()]))[..16].to_owned()
}
