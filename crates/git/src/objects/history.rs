//! Questions about commits: what is new, and what descends from what.
//!
//! Both walks go newest first, as Git's do, so that they can stop soon after the histories meet.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap, HashSet};
use std::rc::Rc;

use gix_object::{Kind, TagRefIter};

use super::Objects;
use crate::error::Result;
use crate::names::Id;

/// How many more known commits a walk looks at when their dates say that it is done, in case a clock was wrong.
const EXTRA_STEPS: usize = 5;

/// A commit's place in history.
#[derive(Clone)]
pub struct Node {
    pub id: Id,
    /// Empty where a shallow repository's history stops.
    pub parents: Vec<Id>,
    pub tree: Id,
    committed_at: i64,
}

/// The parents of `nodes` that are not among them: the commits that they build on.
pub fn base_commits(nodes: &[Node]) -> Vec<Id> {
    let mut seen: HashSet<Id> = nodes.iter().map(|node| node.id).collect();
    let parents = nodes.iter().flat_map(|node| &node.parents);
    parents.copied().filter(|parent| seen.insert(*parent)).collect()
}

/// The places of some commits in a list that has parents first. Dates alone are a poor guide to that order where many
/// commits were made in one second, and a walk may then go through all of them.
#[derive(Default)]
pub struct AncestryOrder(HashMap<Id, usize>);

impl AncestryOrder {
    pub fn of(nodes: &[Node]) -> Self {
        Self(nodes.iter().map(|node| node.id).zip(1..).collect())
    }
}

/// Commits to visit, the newest first: by their place in an [`AncestryOrder`], then by date, then as they were added.
#[derive(Default)]
struct Queue {
    heap: BinaryHeap<(usize, i64, Reverse<usize>, Id)>,
    added: usize,
}

impl Queue {
    fn push(&mut self, node: &Node) {
        self.push_in(&AncestryOrder::default(), node);
    }

    fn push_in(&mut self, order: &AncestryOrder, node: &Node) {
        self.added += 1;
        let place = order.0.get(&node.id).copied().unwrap_or_default();
        self.heap.push((place, node.committed_at, Reverse(self.added), node.id));
    }

    fn pop(&mut self) -> Option<Id> {
        self.heap.pop().map(|(.., id)| id)
    }
}

/// A walk that tells new commits from known ones.
struct NewCommits<'a> {
    objects: &'a Objects,
    queue: Queue,
    seen: HashMap<Id, Seen>,
    new_in_queue: usize,
}

struct Seen {
    node: Rc<Node>,
    is_known: bool,
    is_queued: bool,
}

impl NewCommits<'_> {
    /// A commit that turns out to be known after it was visited passes that on to its ancestors at once.
    fn reach(&mut self, id: Id, is_known: bool) -> Result<()> {
        let mut reached = vec![id];
        while let Some(id) = reached.pop() {
            match self.seen.get_mut(&id) {
                None => {
                    let node = self.objects.node(id)?;
                    self.queue.push(&node);
                    self.new_in_queue += usize::from(!is_known);
                    self.seen.insert(id, Seen { node, is_known, is_queued: true });
                }
                Some(seen) if is_known && !seen.is_known => {
                    seen.is_known = true;
                    match seen.is_queued {
                        true => self.new_in_queue -= 1,
                        false => reached.extend(&seen.node.parents),
                    }
                }
                Some(_) => {}
            }
        }
        Ok(())
    }

    fn run(&mut self) -> Result<()> {
        let mut oldest_new = i64::MAX;
        let mut steps_left = EXTRA_STEPS;
        while steps_left > 0
            && let Some(seen) = self.queue.pop().and_then(|id| self.seen.get_mut(&id))
        {
            seen.is_queued = false;
            let node = Rc::clone(&seen.node);
            let is_known = seen.is_known;
            if !is_known {
                self.new_in_queue -= 1;
                oldest_new = oldest_new.min(node.committed_at);
            }
            node.parents.iter().try_for_each(|parent| self.reach(*parent, is_known))?;
            let may_reach_new =
                self.queue.heap.peek().is_some_and(|(_, time, ..)| *time >= oldest_new);
            let is_done = is_known && self.new_in_queue == 0 && !may_reach_new;
            steps_left = if is_done { steps_left - 1 } else { EXTRA_STEPS };
        }
        Ok(())
    }
}

/// Which of two commits reach a third.
#[derive(Clone, Copy, Default, PartialEq)]
struct Reached {
    from_one: bool,
    from_other: bool,
    /// It is an ancestor of a commit that both reach.
    is_below_common: bool,
}

impl Reached {
    fn or(self, more: Self) -> Self {
        Self {
            from_one: self.from_one || more.from_one,
            from_other: self.from_other || more.from_other,
            is_below_common: self.is_below_common || more.is_below_common,
        }
    }
}

impl Objects {
    /// A branch can be made to point at a tag, which then stands for its commit.
    fn node(&self, id: Id) -> Result<Rc<Node>> {
        if let Some(node) = self.nodes.borrow().get(&id) {
            return Ok(Rc::clone(node));
        }
        let shallow = match self.shallow.get() {
            Some(shallow) => shallow,
            None => {
                let listed = self.store.shallow_commits()?;
                self.shallow.get_or_init(|| listed.into_iter().collect())
            }
        };
        let (commit_id, commit) = self.peel_to_commit(id)?;
        let parents = if shallow.contains(&commit_id) { Vec::new() } else { commit.parents };
        let node = Rc::new(Node {
            id: commit_id,
            parents,
            tree: commit.tree,
            committed_at: commit.committed_at,
        });
        self.nodes.borrow_mut().insert(id, Rc::clone(&node));
        Ok(node)
    }

    /// The commit that a tag names, through any other tags. `None` if it names something else.
    /// `inspect` is given each annotated tag on the way, as it is stored.
    pub fn tagged_commit(&self, mut id: Id, mut inspect: impl FnMut(&[u8])) -> Result<Option<Id>> {
        loop {
            match self.header(id)?.map(|header| header.kind) {
                Some(Kind::Commit) => return Ok(Some(id)),
                Some(Kind::Tag) => {
                    let tag = self.read(id)?;
                    inspect(&tag);
                    match TagRefIter::from_bytes(&tag, self.hash()).target_id() {
                        Ok(target) => id = Id(target),
                        Err(_) => return Ok(None),
                    }
                }
                _ => return Ok(None),
            }
        }
    }

    /// A commit's tree. It is quicker than [`Self::commit`] for one that a walk has passed.
    pub fn tree_of(&self, commit: Id) -> Result<Id> {
        Ok(self.node(commit)?.tree)
    }

    /// The commits that `tips` reach and `known` don't, parents first. Like `git rev-list`, it may take a known commit
    /// for a new one where dates run backwards, but it never leaves a new one out.
    pub fn commits(
        &self,
        tips: impl IntoIterator<Item = Id>,
        known: impl IntoIterator<Item = Id>,
    ) -> Result<Vec<Node>> {
        let commit = |id| self.node(id).map(|node| node.id);
        let tips: Vec<Id> = tips.into_iter().map(commit).collect::<Result<_>>()?;
        let mut walk = NewCommits {
            objects: self,
            queue: Queue::default(),
            seen: HashMap::new(),
            new_in_queue: 0,
        };
        known.into_iter().try_for_each(|id| walk.reach(commit(id)?, true))?;
        tips.iter().try_for_each(|id| walk.reach(*id, false))?;
        walk.run()?;

        enum Step {
            Enter(Id),
            Leave(Rc<Node>),
        }
        let mut steps: Vec<_> = tips.into_iter().rev().map(Step::Enter).collect();
        let mut ordered = Vec::new();
        while let Some(step) = steps.pop() {
            match step {
                Step::Leave(node) => ordered.push(Node::clone(&node)),
                Step::Enter(id) => {
                    if let Some(Seen { node, is_known: false, .. }) = walk.seen.remove(&id) {
                        steps.push(Step::Leave(Rc::clone(&node)));
                        steps.extend(node.parents.iter().rev().copied().map(Step::Enter));
                    }
                }
            }
        }
        Ok(ordered)
    }

    /// The commits that lead from `old` to `tip`, parents first. `None` unless they build on `old` and nothing else.
    pub fn added_on(&self, old: Id, tip: Id) -> Result<Option<Vec<Node>>> {
        let added = self.commits([tip], [old])?;
        let is_growth =
            base_commits(&added) == [old] && added.iter().all(|node| !node.parents.is_empty());
        Ok(is_growth.then_some(added))
    }

    /// The first `most` of `tips` and their ancestors, newest first.
    pub fn newest_commits(&self, tips: &[Id], most: usize) -> Result<Vec<Node>> {
        let mut queue = Queue::default();
        let mut seen = HashSet::new();
        let mut newest = Vec::new();
        let mut reached = tips.to_vec();
        while newest.len() < most {
            for id in reached.into_iter().filter(|id| seen.insert(*id)) {
                queue.push(&*self.node(id)?);
            }
            let Some(id) = queue.pop() else { break };
            let node = Node::clone(&*self.node(id)?);
            reached = node.parents.clone();
            newest.push(node);
        }
        Ok(newest)
    }

    /// Whether `tip` is `commit` or descends from it. A commit that isn't in the repository is in no history.
    pub fn contains(&self, tip: Id, commit: Id) -> Result<bool> {
        let common = || self.common_ancestors(tip, commit, &AncestryOrder::default());
        Ok(tip == commit || (self.has_commit(commit)? && common()?.contains(&commit)))
    }

    /// The common ancestors that no other common ancestor descends from. `order` only makes it quicker.
    pub fn merge_bases(&self, one: Id, other: Id, order: &AncestryOrder) -> Result<Vec<Id>> {
        let mut bases: Vec<Id> = Vec::new();
        let common = self.common_ancestors(one, other, order)?;
        for &commit in &common {
            let mut is_best = true;
            for &rival in common.iter().filter(|rival| **rival != commit) {
                is_best =
                    is_best && !self.common_ancestors(rival, commit, order)?.contains(&commit);
            }
            if is_best {
                bases.push(commit);
            }
        }
        Ok(bases)
    }

    /// Every merge base, whatever the dates say, and perhaps some of their ancestors.
    fn common_ancestors(&self, one: Id, other: Id, order: &AncestryOrder) -> Result<Vec<Id>> {
        let mut queue = Queue::default();
        let mut common = Vec::new();
        let mut marked: HashMap<Id, Reached> = HashMap::new();
        let mut arrivals = vec![
            (self.node(one)?.id, Reached { from_one: true, ..Reached::default() }),
            (self.node(other)?.id, Reached { from_other: true, ..Reached::default() }),
        ];
        loop {
            for (id, more) in arrivals.drain(..) {
                let reached = marked.entry(id).or_default();
                if reached.or(more) != *reached {
                    *reached = reached.or(more);
                    queue.push_in(order, &*self.node(id)?);
                }
            }
            let is_open = queue.heap.iter().any(|(.., id)| !marked[id].is_below_common);
            if !is_open {
                break;
            }
            let Some(id) = queue.pop() else { break };
            let mut reached = marked[&id];
            if reached.from_one && reached.from_other && !reached.is_below_common {
                if !common.contains(&id) {
                    common.push(id);
                }
                reached.is_below_common = true;
            }
            arrivals.extend(self.node(id)?.parents.iter().map(|parent| (*parent, reached)));
        }
        common.retain(|id| !marked[id].is_below_common);
        Ok(common)
    }
}
