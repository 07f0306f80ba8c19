//! The morning view: what needs the owner, how each task stands, and what is shared.

use postern_relay::{Branches, Disturbed, Paused, Running, State, Submission};
use postern_tasks::SubmissionsTask;

use super::Workspace;
use crate::error::Result;
use crate::settings::Settings;
use crate::views::{
    BranchView, DisturbanceView, Inbox, MeasuredBranches, PausedView, ShareView, StatusView,
};

impl Workspace {
    pub fn inbox(&self) -> Result<Inbox> {
        let owner = self.owner();
        self.assemble_inbox(&owner.running_shares()?, owner.waiting()?, &owner.disturbed()?)
    }

    pub fn status(&self, measured: MeasuredBranches) -> Result<StatusView> {
        let status = self.owner().status()?;
        let inbox = self.assemble_inbox(&status.shares, status.waiting, &status.disturbed)?;
        let mut tips = status.branches;
        for task in &inbox.broken_tasks {
            tips.remove(&task.branch);
        }
        if measured == MeasuredBranches::WithoutActiveTask {
            for task in inbox.active_tasks() {
                tips.remove(&task.branch);
            }
        }
        let mut branches = Vec::new();
        for branch in self.owner().measure_branches(tips)? {
            branches.push(BranchView {
                name: branch.branch,
                head: branch.tip,
                ahead: branch.ahead,
                behind: branch.behind,
            });
        }
        Ok(StatusView { needs_you: inbox.needs_you(), inbox, branches })
    }

    pub fn running_shares(&self) -> Result<Vec<ShareView>> {
        Ok(self.owner().running_shares()?.iter().map(ShareView::of).collect())
    }

    /// Returns the newest submissions, newest first.
    pub fn log(&self, count: usize) -> Result<Vec<Submission>> {
        Ok(self.owner().newest_submissions(count)?)
    }

    /// Whether the submission has landed on a branch that is still there, and that is still the same task's.
    pub fn can_be_undone(&self, submission: &Submission, branches: &Branches) -> bool {
        let has_branch =
            submission.target.branch().is_some_and(|branch| branches.tips.contains_key(branch));
        if submission.state != State::Landed || !has_branch {
            return false;
        }
        // A submission can be undone whatever has become of the database.
        let task = self
            .tasks_for_records()
            .and_then(|tasks| Ok(tasks.task_of_submission(submission.number)?));
        !matches!(task, Ok(Some(SubmissionsTask { is_cleared_away: true, .. })))
    }

    fn assemble_inbox(
        &self,
        shares: &[Running],
        held: Vec<Submission>,
        disturbed: &[Disturbed],
    ) -> Result<Inbox> {
        let settings = self.settings_or_defaults();
        let mut inbox = Inbox {
            shares: shares.iter().map(ShareView::of).collect(),
            held,
            disturbed: disturbed.iter().map(DisturbanceView::of).collect(),
            paused: PausedView::of(&self.paused_in(shares, &settings)?),
            tasks: Vec::new(),
            broken_tasks: Vec::new(),
            tasks_error: None,
        };
        // A look at a repository that Postern has never been used in leaves nothing behind.
        if !self.repository.state_folder().exists() {
            return Ok(inbox);
        }
        // What is held must show whatever has become of the tasks.
        match self.readable_tasks(&settings) {
            Ok(listed) => {
                inbox.tasks = listed.tasks;
                inbox.broken_tasks = listed.broken;
            }
            Err(error) => inbox.tasks_error = Some(error),
        }
        Ok(inbox)
    }

    fn paused_in(&self, running: &[Running], settings: &Settings) -> Result<Paused> {
        let mut shares: Vec<_> = running.iter().map(|running| &running.share).collect();
        shares.dedup();
        let mut paused = Paused::default();
        for share in shares {
            paused.include(self.owner().paused_in(share, &settings.policy.exempt_paths)?);
        }
        Ok(paused)
    }
}
