//! The way in for an agent with no shell: one commit, from edits to files.

use std::collections::BTreeMap;

use postern_git::{Branch, Change, Id};
use serde::Serialize;

use super::draft::{Draft, Step};
use super::editing::Reading;
use super::filters::Filters;
use super::offer::Offer;
use super::storing::{FileChange, Storing};
use crate::error::{Code, Result};
use crate::hint::Hint;

/// Its JSON is hashed into the key that the journal keeps, so its fields must not be renamed.
#[derive(Serialize)]
pub struct FileCommit {
    pub branch: Branch,
    /// The commit at which the agent read the files.
    pub base: Id,
    pub message: String,
    pub changes: Vec<FileChange>,
    #[serde(skip)]
    pub dry_run: bool,
}

pub fn offer(draft: Draft, commit: &FileCommit, filters: &Filters) -> Result<Offer> {
    let FileCommit { branch, base, message, .. } = commit;
    if !draft.objects().has_commit(*base)? {
        let message = format!("commit {base} is not in what is shared");
        return Err(Code::StaleHead.error(message, Hint::ReadFilesAgain));
    }
    let nothing = || {
        Code::InvalidInput
            .error("the changes leave every file as it is", "there is nothing to commit")
    };
    // Changes that differ from the files only in their line ends can mean nothing but to change those.
    let step = match make_step(&draft, commit, filters, Reading::AsModelsType)? {
        Some(step) => step,
        None => make_step(&draft, commit, filters, Reading::Literal)?.ok_or_else(nothing)?,
    };
    let (tip, merged) = match draft.situation.head.filter(|head| head != base) {
        None => (draft.commit(step.after, &[*base], message)?, false),
        Some(_) if draft.held_tip() == Some(*base) => {
            let on_held = draft.commit(step.after, &[*base], message)?;
            let tip = draft.join_head(on_held, Hint::ReadFilesAgain)?;
            (tip, tip != on_held)
        }
        Some(head) => {
            let onto = draft.objects().commit(head)?.tree;
            let subject = format!("the changes conflict with {branch}");
            let tree = draft.replay(&step, onto, &subject, Hint::ReadFilesAgain)?;
            (if tree == onto { head } else { draft.commit(tree, &[head], message)? }, true)
        }
    };
    Ok(Offer { merged, ..draft.into_offer(tip)? })
}

/// `None` if every file stays as it is. Later changes to a path see the earlier ones.
fn make_step(
    draft: &Draft,
    commit: &FileCommit,
    filters: &Filters,
    reading: Reading,
) -> Result<Option<Step>> {
    let objects = draft.objects();
    let mut by_path = BTreeMap::<String, Vec<_>>::new();
    let before = objects.commit(commit.base)?.tree;
    let mut speller = objects.speller(before);
    for wish in &commit.changes {
        by_path.entry(speller.spell(wish.path.trim_start_matches("./"))?).or_default().push(wish);
    }
    let changes_under =
        |attributes_in: Option<Id>, is_wanted: fn(&str) -> bool| -> Result<Vec<Change>> {
            let mut storing = Storing::new(draft, filters, attributes_in);
            let mut changes = Vec::new();
            for (path, wishes) in by_path.iter().filter(|(path, _)| is_wanted(path)) {
                let old = objects.leaf(before, path.as_bytes())?;
                let new = storing.change(path, old, wishes, reading)?;
                if old != new {
                    changes.push(Change { path: path.as_str().into(), old, new });
                }
            }
            Ok(changes)
        };
    // Attributes that this commit changes hold for all of its files already.
    let with_attributes =
        match &changes_under(None, |path| path.rsplit('/').next() == Some(".gitattributes"))?[..] {
            [] => before,
            changes => draft.edit(before, changes)?.unwrap_or(before),
        };
    let changes = changes_under(Some(with_attributes), |_| true)?;
    if changes.is_empty() {
        return Ok(None);
    }
    let clash = || {
        Code::InvalidInput.error(
            "a path would be both a file and a folder",
            "delete what is in the way in the same call",
        )
    };
    Ok(Some(Step { before, after: draft.edit(before, &changes)?.ok_or_else(clash)?, changes }))
}
