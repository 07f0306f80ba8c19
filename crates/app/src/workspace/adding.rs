//! Handing out a task.

use std::thread;

use postern_relay::Branch;
use postern_tasks::{Issue, MAX_BODY_SIZE, NewTask};
use postern_text::quote;

use super::Workspace;
use crate::connecting::task_gate::find_workable_task;
use crate::error::{Error, Result};
use crate::forge::{self, OnProgress};
use crate::invitation::{ExpectedShare, Invitation, lfs_use};
use crate::settings::Settings;

impl Workspace {
    /// Returns the branches that a new task can be based on, the default one first.
    pub fn possible_bases(&self) -> Result<Vec<Branch>> {
        Ok(self.tasks()?.bases()?)
    }

    /// Makes the task's branch and token. It fails at a likely secret: see [`Self::asking_about_secrets`].
    pub fn add_task(&self, new: NewTask) -> Result<Invitation> {
        let settings = self.settings_or_defaults();
        let expected = self.expected_share(&settings)?;
        let tasks = self.tasks_under(&settings)?;
        let start = tasks.start_of(&new);
        // Looking for LFS reads every folder of the base, so it is done while the task is being synced to disk.
        let (added, lfs) = thread::scope(|scope| {
            let looking = scope.spawn(|| lfs_use(&self.repository, start));
            let added = tasks.add(new);
            (added, looking.join().unwrap_or_default())
        });
        let (task, token) = added?;
        Invitation::new(&self.repository, &settings, &expected, &task, token, lfs)
    }

    /// Returns the branch of a task that is just what `new` describes, and whose agent failed to start.
    pub fn failed_start_like(&self, new: &NewTask) -> Result<Option<Branch>> {
        Ok(self.tasks()?.failed_start_like(new)?.map(|task| task.branch))
    }

    /// Returns the branch that the owner has checked out, if a task could have it as its base, and `base` is another.
    pub fn other_base_checked_out(&self, base: &Branch) -> Result<Option<Branch>> {
        match self.repository.current_branch()? {
            Some(current) if current != *base && self.possible_bases()?.contains(&current) => {
                Ok(Some(current))
            }
            _ => Ok(None),
        }
    }

    /// Makes another token for a task, as when its first is lost or revoked.
    pub fn invite_again(&self, branch: &Branch) -> Result<Invitation> {
        let settings = self.settings_or_defaults();
        let expected = self.expected_share(&settings)?;
        let task = find_workable_task(self, &settings, branch)?;
        // Pruning revokes the tokens of only those tasks that the owner handed out, so this one would outlive its task.
        if !task.is_assigned() {
            let command = format!("postern token add NAME --write {}", quote(branch.as_str()));
            return Err(Error::failed(format!("{branch} wasn't made by `task add` or `run`"))
                .hint(format!(
                    "`{command}` makes a token for it, which lasts until you revoke it"
                )));
        }
        let tokens = self.repository.tokens();
        let name = tokens.free_name(task.name())?;
        let token = tokens.add(&name, Some(vec![branch.clone().into()]), None)?;
        let lfs = lfs_use(&self.repository, task.tip);
        let invitation =
            Invitation::new(&self.repository, &settings, &expected, &task, token, lfs)?;
        Ok(Invitation {
            exposure: format!("The new token, {name}, writes only {branch}."),
            ..invitation
        })
    }

    pub(super) fn expected_share(&self, settings: &Settings) -> Result<ExpectedShare> {
        ExpectedShare::find(&self.repository, settings, self.is_one_of_saved)
    }

    /// Returns the title of one of origin's issues, and its text cut to what a task may hold.
    pub async fn fetch_issue(
        &self,
        number: u64,
        on_progress: Option<OnProgress>,
    ) -> Result<(String, Issue)> {
        let origin = forge::of_origin(&self.repository, "a task from an issue")?;
        let tracker = origin.site.connect(on_progress).await?;
        let found = tracker.issue(&origin.name, number).await.map_err(|cause| {
            forge::failure(
                &tracker,
                format!("cannot read issue {number} of {}", origin.name),
                &cause,
            )
        })?;

        let title = found.item.title.split_whitespace().collect::<Vec<_>>().join(" ");
        let mut text = format!("{title}\n\n{}", found.body).trim_end().to_owned();
        if text.len() as u64 > MAX_BODY_SIZE.0 {
            text.truncate(text.floor_char_boundary(MAX_BODY_SIZE.0 as usize));
            text += "\n[the rest is left out]";
        }
        let issue = Issue { name: format!("{}#{number}", found.repo), text };
        Ok((format!("{title:.300}"), issue))
    }
}
