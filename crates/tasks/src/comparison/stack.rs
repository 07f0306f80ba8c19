//! Merging tasks that Git can't simply merge: each goes on top of the tasks below it, without its inherited commits.
//!
//! The stacks are merged a level at a time, so that all of them together start Git at most twice for each level.

use std::collections::HashMap;

use postern_git::{Id, Merge, RenamedFolders};
use postern_relay::Quarantine;

use crate::error::Result;
use crate::span::ChangeSpan;

#[derive(Clone)]
pub struct StackedMerge {
    /// The base with the tasks below, which is a commit in the quarantine if there are any.
    pub onto: Id,
    pub merge: Merge,
    /// What a task above it is merged onto. `None` if it conflicts.
    pub result: Option<Id>,
}

/// One task's work, and the commit that it is to be merged onto.
type Step<'a> = (Id, &'a ChangeSpan);

/// Returns the merge of the last task of each stack, or `None` if a task below that conflicts. Some of the objects are
/// left in the quarantine's memory.
pub fn merge_stacks(
    quarantine: &Quarantine,
    base: Id,
    stacks: &[Vec<ChangeSpan>],
) -> Result<Vec<Option<StackedMerge>>> {
    let mut tops: Vec<Option<StackedMerge>> = vec![None; stacks.len()];
    let height = stacks.iter().map(Vec::len).max().unwrap_or_default();
    for level in 0..height {
        let mut stacks_by_step: HashMap<Step, Vec<usize>> = HashMap::new();
        for (index, stack) in stacks.iter().enumerate() {
            let Some(span) = stack.get(level) else { continue };
            let below = tops[index].take().and_then(|below| below.result);
            let onto = if level == 0 { Some(base) } else { below };
            if let Some(onto) = onto {
                stacks_by_step.entry((onto, span)).or_default().push(index);
            }
        }
        let steps = stacks_by_step.keys().copied().collect();
        for (step, merge) in merge_each(quarantine, base, steps)? {
            let (onto, span) = step;
            let mut result = None;
            if merge.is_clean {
                result = Some(quarantine.add_placeholder(merge.tree, &[onto, span.tip])?);
            }
            for &index in &stacks_by_step[&step] {
                tops[index] = Some(StackedMerge { onto, merge: merge.clone(), result });
            }
        }
    }
    Ok(tops)
}

fn merge_each<'a>(
    quarantine: &Quarantine,
    base: Id,
    steps: Vec<Step<'a>>,
) -> Result<Vec<(Step<'a>, Merge)>> {
    let objects = &quarantine.objects;
    let mut merges = Vec::new();
    let mut left_for_git = Vec::new();
    let mut pairs = Vec::new();
    for (onto, span) in steps {
        if let [fork] = span.forks(objects, span.tip)?[..]
            && let Ok(Some(tree)) = objects.merge_without_git(fork, onto, span.tip)
        {
            merges.push(((onto, span), Merge::clean(tree)));
        } else if span.redo_from.is_some() {
            merges.push(((onto, span), span.merge_into(quarantine, onto)?));
        } else {
            pairs.push((quarantine.as_if_merged(onto, &span.left_out)?, span.tip));
            left_for_git.push((onto, span));
        }
    }
    if !pairs.is_empty() {
        quarantine.store_placeholders()?;
        let made_by_git = objects.merge_all(&pairs, Some(base), RenamedFolders::AsConfigured)?;
        merges.extend(left_for_git.into_iter().zip(made_by_git));
    }
    Ok(merges)
}
