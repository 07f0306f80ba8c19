//! Keeping the agent's clone and the task's branch in step, in both directions. Any of it can be done again.

use std::time::{Duration, Instant};

use postern_relay::{Code, Id, digest};
use postern_tasks::{RunActionKind, RunState, Task};
use postern_text::set_apart;

use super::{OpenSite, Runner};
use crate::error::Error;
use crate::running::clone_commands::{Attempt, CloneCommands, Complaint, Inspection, Leftovers};
use crate::running::halt::Halt;
use crate::running::memory::Feedback;

/// The owner may move the branch while a push is on its way.
const MAX_PUSHES: usize = 3;
/// Between pushes that something of the owner's has stopped. Nothing tells of a lock's going.
const FIRST_PAUSE: Duration = Duration::from_secs(1);
const MAX_PAUSE: Duration = Duration::from_secs(30);
/// How long a run that has been asked to stop may take to see whether its clone has unsent work.
const LAST_INSPECTION_TIMEOUT: Duration = Duration::from_secs(3);

/// How a clone's work stands with the gate.
pub(super) struct Pushed {
    pub task: Task,
    /// The branch or its held work has all of the clone's commits.
    pub is_complete: bool,
    pub leftovers: Option<Leftovers>,
}

pub(super) enum PushOutcome {
    Settled(Box<Pushed>),
    /// For a reason that only the owner can mend.
    Obstructed(Error),
}

impl Runner<'_> {
    fn in_clone<T>(
        &self,
        open: &OpenSite,
        work: impl FnOnce(&CloneCommands) -> Result<T, Halt>,
    ) -> Result<T, Halt> {
        work(&CloneCommands {
            site: &*open.site,
            branch: &self.branch,
            require_wanted: &|| self.require_wanted(),
        })
    }

    /// Gives the clone what the next prompt will speak of. If that fails, the prompt says how to do it by hand.
    pub(super) fn bring_clone_up_to_date(
        &mut self,
        open: &mut OpenSite,
        task: &Task,
    ) -> Result<(), Halt> {
        let pending = &self.ledger.memory.pending;
        if pending
            .iter()
            .any(|feedback| matches!(feedback, Feedback::Conflict { .. } | Feedback::ParentMoved))
        {
            let _ = self.in_clone(open, |clone| clone.fetch())?;
        }
        if let Some(tip) = task.tip
            && let Err(complaint) = self.catch_up(open, tip)?
        {
            let task = self.collect_from_conversation(open)?;
            if task.tip != Some(tip) {
                return self.bring_clone_up_to_date(open, &task);
            }
            self.tell_of_failure_once(digest([&complaint.0]), complaint);
        }
        Ok(())
    }

    fn catch_up(&mut self, open: &mut OpenSite, tip: Id) -> Result<Attempt<()>, Halt> {
        let landings = &self.ledger.memory.landings;
        // An agent's own push may have landed and been taken back since the clone was last in step.
        let now = Some((tip, landings.first().copied()));
        if open.in_step_with != now
            && let Err(complaint) = self.in_clone(open, |clone| clone.catch_up(tip, landings))?
        {
            return Ok(Err(complaint));
        }
        open.in_step_with = now;
        Ok(Ok(()))
    }

    /// Whether the clone has work that a turn which was cut off has not sent. In doubt, it has.
    pub(super) fn has_unsent_work(&self, open: &OpenSite) -> bool {
        let asked_at = Instant::now();
        let clone = CloneCommands {
            site: &*open.site,
            branch: &self.branch,
            require_wanted: &|| {
                if asked_at.elapsed() < LAST_INSPECTION_TIMEOUT {
                    Ok(())
                } else {
                    self.require_wanted()
                }
            },
        };
        let Ok(Ok(inspection)) = clone.inspect() else {
            return true;
        };
        let task = self.tasks().and_then(|tasks| Ok(tasks.on(&self.branch)?));
        inspection.leftovers.is_some()
            || !task.is_ok_and(|task| has_arrived(&task, inspection.newest_work))
    }

    /// Only Postern's own clone is ever removed, so only its work is noted.
    pub(super) fn note_unsent_work(&mut self, has_any: bool) {
        if self.is_in_own_sandbox() {
            self.ledger.status.has_unsent_work = has_any;
        }
    }

    pub(super) fn push_until_settled(&mut self, open: &mut OpenSite) -> Result<Pushed, Halt> {
        let mut pause = FIRST_PAUSE;
        loop {
            match self.push_work(open)? {
                PushOutcome::Settled(pushed) => {
                    self.ledger.set_state(RunState::Working, None);
                    return Ok(*pushed);
                }
                PushOutcome::Obstructed(problem) => self.wait_in_state(Some(problem)),
            }
            self.pause(open, pause)?;
            pause = MAX_PAUSE.min(pause * 2);
        }
    }

    /// Pushes what is committed. Whatever keeps that from working becomes feedback, if the agent could mend it.
    pub(super) fn push_work(&mut self, open: &mut OpenSite) -> Result<PushOutcome, Halt> {
        if let Err(problem) = self.reload_settings(open) {
            return Ok(PushOutcome::Obstructed(problem));
        }
        let mut pushes = 0;
        loop {
            // Once a push has followed it, a commit of the owner's no longer shows as one. So it is noticed and stored first.
            let task = self.collect_from_conversation(open)?;
            let Some(tip) = task.tip else {
                return Ok(settled(task, false, None));
            };
            let inspection = match self.catch_up(open, tip)? {
                Ok(()) => self.in_clone(open, |clone| clone.inspect())?,
                Err(complaint) => Err(complaint),
            };
            let Inspection { newest_work, leftovers } = match inspection {
                Ok(inspection) => inspection,
                Err(_) if self.read_task(Some(open))?.tip != Some(tip) => continue,
                Err(complaint) => {
                    self.note_failed_push(digest([&complaint.0]), complaint);
                    return Ok(settled(task, false, None));
                }
            };
            let is_complete = has_arrived(&task, newest_work);
            if is_complete || self.ledger.memory.sent == Some(newest_work) {
                return Ok(settled(task, is_complete, leftovers));
            }

            let attempt = self.in_clone(open, |clone| clone.push(tip, newest_work))?;
            pushes += 1;
            let task = self.collect_from_conversation(open)?;
            let is_complete = has_arrived(&task, newest_work);
            if is_complete {
                self.note_arrival(open, &task, newest_work);
            } else if task.tip != Some(tip) && pushes < MAX_PUSHES {
                continue;
            } else if let Err(complaint) = attempt {
                if open.site.has_lost_link() {
                    return Err(Halt::AgentLost(Error::failed("the link has dropped")));
                }
                if complaint.has_code(&[Code::Locked, Code::Internal]) {
                    return Ok(obstructed(&complaint));
                }
                // The gate would only say the same again. Any other failure may pass.
                if complaint.has_code(&[Code::Refused, Code::Rejected, Code::TooLarge]) {
                    self.ledger.memory.sent = Some(newest_work);
                }
                self.note_failed_push(newest_work.to_string(), complaint);
            }
            return Ok(settled(task, is_complete, leftovers));
        }
    }

    fn collect_from_conversation(&mut self, open: &OpenSite) -> Result<Task, Halt> {
        let tasks = self.tasks()?;
        let mut memory = self.ledger.memory.clone();
        let task =
            self.feedback_search(&tasks).collect_from_conversation(&self.branch, &mut memory)?;
        self.require_workable(&task, Some(open))?;
        self.ledger.memory = memory;
        self.ledger.save()?;
        Ok(task)
    }

    fn note_arrival(&mut self, open: &mut OpenSite, task: &Task, work: Id) {
        match task.held.last() {
            Some(held) if task.tip != Some(work) => {
                self.ledger.memory.sent = Some(work);
                self.ledger.note(&format!(
                    "Pushed {}, which is held as submission {}.",
                    work.short(),
                    held.number
                ));
            }
            _ => {
                open.in_step_with = Some((work, self.ledger.memory.landings.first().copied()));
                self.ledger.note(&format!("Pushed {} to {}.", work.short(), self.branch));
            }
        }
    }

    fn note_failed_push(&mut self, key: String, complaint: Complaint) {
        let warning = format!("the agent's commits could not be pushed\n{}", complaint.0);
        self.ledger.record(RunActionKind::Warning, &warning);
        self.tell_of_failure_once(key, complaint);
    }

    /// `key` is the same for a failure about which the agent has done nothing.
    fn tell_of_failure_once(&mut self, key: String, Complaint(output): Complaint) {
        let memory = &mut self.ledger.memory;
        if memory.told_push_failure.replace(key.clone()) == Some(key) {
            return;
        }
        memory.pending.retain(|feedback| !matches!(feedback, Feedback::NotPushed(_)));
        memory.pending.push(Feedback::NotPushed(output));
    }
}

fn settled(task: Task, is_complete: bool, leftovers: Option<Leftovers>) -> PushOutcome {
    PushOutcome::Settled(Box::new(Pushed { task, is_complete, leftovers }))
}

fn obstructed(Complaint(output): &Complaint) -> PushOutcome {
    let message = format!("the agent's commits can't land yet\n{}", set_apart('|', output));
    let hint = "they are sent again by themselves, once that is mended";
    PushOutcome::Obstructed(Error::failed(message).hint(hint))
}

fn has_arrived(task: &Task, work: Id) -> bool {
    task.tip == Some(work) || task.held.iter().any(|held| held.offered() == Some(work))
}
