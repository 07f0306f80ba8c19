//! Deciding from the owner's looks whether a task is still what they read (invariants 10 and 11).
//!
//! Only the last look at the whole task counts, with the looks at submissions that have followed it. One of those stands
//! for its commit and all before it. So it counts only if it leaves no gap, or if it is the first: from then on, the
//! owner is someone who reads.

use std::collections::HashSet;

use postern_git::{Id, Objects};
use postern_relay::{Consent, WorkVersion, consent};

use crate::error::Result;
use crate::record::Landing;
use crate::span::ChangeSpan;
use crate::store::{Look, StoredLook};
use crate::task::Task;

/// Returns what merging the task would bring, if its branch were at `tip`.
pub fn version_at(objects: &Objects, task: &Task, tip: Id) -> Result<WorkVersion> {
    let span = match &task.comparison {
        Some(comparison) => comparison.span(),
        None => ChangeSpan::new(tip, task.base_tip),
    };
    let mut forks = span.forks(objects, tip)?;
    if span.is_shown_as_merged(&forks) {
        forks.extend(span.base);
        forks.extend(span.parent);
    }
    Ok(WorkVersion { tip, forks: forks.into_iter().collect(), base: task.base.clone() })
}

/// What the owner has been shown of a task, and what its agents have sent.
pub struct ReadingHistory<'a> {
    objects: &'a Objects,
    task: &'a Task,
    /// The looks that can give consent, newest first.
    looks: Vec<StoredLook>,
    landings: Vec<Landing>,
}

impl<'a> ReadingHistory<'a> {
    /// `looks` come newest first.
    pub fn new(
        objects: &'a Objects,
        task: &'a Task,
        mut looks: Vec<StoredLook>,
        landings: Vec<Landing>,
    ) -> Self {
        looks.retain(|look| look.kind != Look::Part);
        Self { objects, task, looks, landings }
    }

    /// Says whether the task, if its branch were at `tip`, would be what the owner last read.
    pub fn consent_at(&self, tip: Id) -> Result<Consent> {
        let Some(last_look) = self.last_look_at_branch(tip)? else {
            return Ok(Consent::NeverLooked);
        };
        let read = &last_look.version;
        // The owner's own commits on top, such as an undo, need no reading.
        let is_as_read = read.tip == tip
            || (self.objects.contains(tip, read.tip)? && !self.has_unread_landing(tip)?);
        let judged_tip = if is_as_read { read.tip } else { tip };
        Ok(consent(Some(read), &version_at(self.objects, self.task, judged_tip)?))
    }

    /// Returns the newest look at work that has been on the branch, which held and rejected work has not. If there is
    /// none, it returns the newest of all, so that an owner who has read anything is someone who reads.
    fn last_look_at_branch(&self, tip: Id) -> Result<Option<&StoredLook>> {
        for look in &self.looks {
            let shown = look.version.tip;
            if is_at_whole_task(look)
                || self.landings.iter().any(|landing| landing.tip == shown)
                || self.objects.contains(tip, shown)?
            {
                return Ok(Some(look));
            }
        }
        Ok(self.looks.first())
    }

    /// Whether `tip` has work of an agent's that none of the looks which still count has shown.
    fn has_unread_landing(&self, tip: Id) -> Result<bool> {
        let mut known = Vec::from_iter(self.task.base_tip);
        for look in &self.looks {
            if self.objects.has_commit(look.version.tip)? {
                known.push(look.version.tip);
            }
            if is_at_whole_task(look) {
                break;
            }
        }
        let mut sent_tips = HashSet::new();
        for landing in &self.landings {
            if !self.was_read_while_held(landing) {
                sent_tips.insert(landing.tip);
            }
        }
        let unseen = self.objects.commits([tip], known)?;
        Ok(unseen.iter().any(|node| sent_tips.contains(&node.id)))
    }

    /// Held work may have been read before the last look at the rest, and accepted after it.
    fn was_read_while_held(&self, landing: &Landing) -> bool {
        landing.was_accepted
            && self
                .looks
                .iter()
                .any(|look| !is_at_whole_task(look) && look.version.tip == landing.tip)
    }
}

fn is_at_whole_task(look: &StoredLook) -> bool {
    matches!(look.kind, Look::Whole | Look::Summary)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::record::TaskRecord;
    use crate::test_repository::{TestRepository, landing_of};

    /// A task on `main`, with what has been sent to it and what the owner has read.
    struct Scene {
        repo: TestRepository,
        base: &'static str,
        looks: Vec<StoredLook>,
        landings: Vec<Landing>,
    }

    impl Scene {
        fn new() -> Self {
            Self {
                repo: TestRepository::new(),
                base: "main",
                looks: Vec::new(),
                landings: Vec::new(),
            }
        }

        fn task(&self) -> Task {
            let mut task = Task::from_record("task".parse().unwrap(), TaskRecord::default());
            task.base = self.base.parse().ok();
            task.base_tip = Some(self.repo.id(self.base));
            task
        }

        /// An agent's commit lands on the task.
        fn land(&mut self, path: &str) -> Id {
            let tip = self.repo.commit("task", path, "sent\n");
            self.landings.insert(0, landing_of(tip));
            tip
        }

        /// An agent's commit is held, and so is not on the task's branch.
        fn hold(&self, path: &str) -> Id {
            self.repo.git(&["branch", "held", "task"]);
            self.repo.commit("held", path, "held\n")
        }

        fn accept(&mut self, held: Id) {
            self.repo.run_on("task", &["merge", "--ff-only", &held.to_string()]);
            self.landings.insert(0, Landing { was_accepted: true, ..landing_of(held) });
        }

        fn look(&mut self, kind: Look, tip: Id) {
            let version = version_at(&self.repo.objects(), &self.task(), tip).unwrap();
            self.looks.insert(0, StoredLook { kind, version });
        }

        fn consent(self) -> Consent {
            let objects = self.repo.objects();
            let task = self.task();
            let history = ReadingHistory::new(&objects, &task, self.looks, self.landings);
            history.consent_at(self.repo.id("task")).unwrap()
        }
    }

    /// One commit has landed, and the owner has read it.
    fn read_task() -> Scene {
        let mut scene = Scene::new();
        let tip = scene.land("first");
        scene.look(Look::Whole, tip);
        scene
    }

    #[test]
    fn owner_who_never_looked_is_not_stopped() {
        let mut scene = Scene::new();
        scene.land("first");
        assert_eq!(scene.consent(), Consent::NeverLooked);
    }

    #[test]
    fn task_that_has_not_changed_since_the_look_is_read() {
        assert_eq!(read_task().consent(), Consent::Read);
    }

    #[test]
    fn later_landing_must_be_read() {
        let mut scene = read_task();
        scene.land("second");
        assert_eq!(scene.consent(), Consent::OtherTip);
    }

    #[test]
    fn owners_own_commit_needs_no_reading() {
        let scene = read_task();
        scene.repo.commit("task", "own", "by the owner\n");
        assert_eq!(scene.consent(), Consent::Read);
    }

    #[test]
    fn owners_own_commit_does_not_hide_an_unread_landing() {
        let mut scene = read_task();
        scene.land("second");
        scene.repo.commit("task", "own", "by the owner\n");
        assert_eq!(scene.consent(), Consent::OtherTip);
    }

    #[test]
    fn going_back_to_a_version_that_was_read_earlier_is_a_change() {
        let mut scene = read_task();
        let second = scene.land("second");
        scene.look(Look::Whole, second);
        scene.repo.run_on("task", &["reset", "--hard", "HEAD^"]);
        assert_eq!(scene.consent(), Consent::OtherTip);
    }

    #[test]
    fn base_that_only_moves_on_changes_nothing() {
        let scene = read_task();
        scene.repo.commit("main", "later", "by the owner\n");
        assert_eq!(scene.consent(), Consent::Read);
    }

    #[test]
    fn base_that_is_reset_makes_the_task_bring_other_commits() {
        let mut scene = Scene::new();
        scene.repo.commit("main", "mistake", "taken back later\n");
        scene.repo.run_on("task", &["merge", "--ff-only", "main"]);
        let tip = scene.land("first");
        scene.look(Look::Whole, tip);
        scene.repo.run_on("main", &["reset", "--hard", "HEAD^"]);
        assert_eq!(scene.consent(), Consent::OtherForks);
    }

    #[test]
    fn another_base_at_the_same_commit_must_be_read() {
        let mut scene = read_task();
        scene.repo.git(&["branch", "release", "main"]);
        scene.base = "release";
        assert_eq!(scene.consent(), Consent::OtherBase);
    }

    #[test]
    fn look_at_the_next_submission_extends_a_look_at_the_task() {
        let mut scene = read_task();
        let second = scene.land("second");
        scene.look(Look::Submission, second);
        assert_eq!(scene.consent(), Consent::Read);
    }

    #[test]
    fn look_that_skips_a_submission_does_not_count() {
        let mut scene = read_task();
        scene.land("second");
        let third = scene.land("third");
        scene.look(Look::Part, third);
        assert_eq!(scene.consent(), Consent::OtherTip);
    }

    #[test]
    fn look_at_held_work_leaves_the_branch_read() {
        let mut scene = read_task();
        let held = scene.hold("second");
        scene.look(Look::Held, held);
        assert_eq!(scene.consent(), Consent::Read);
    }

    #[test]
    fn look_at_only_held_work_does_not_cover_the_branch() {
        let mut scene = Scene::new();
        scene.land("first");
        let held = scene.hold("second");
        scene.look(Look::Submission, held);
        assert_eq!(scene.consent(), Consent::OtherTip);
    }

    #[test]
    fn held_work_that_was_read_before_the_last_look_is_read_once_accepted() {
        let mut scene = Scene::new();
        let first = scene.land("first");
        let held = scene.hold("second");
        scene.look(Look::Held, held);
        scene.look(Look::Whole, first);
        scene.accept(held);
        assert_eq!(scene.consent(), Consent::Read);
    }

    #[test]
    fn held_work_that_was_accepted_unread_must_be_read() {
        let mut scene = read_task();
        let held = scene.hold("second");
        scene.accept(held);
        assert_eq!(scene.consent(), Consent::OtherTip);
    }
}
