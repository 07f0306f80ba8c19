//! After a turn: pushing the agent's commits through the gate, and telling the owner. Any of it can be done again.

use std::time::Duration;

use postern_relay::{Code, Id};
use postern_tasks::{Author, RunActionKind, RunState, Task, Update};
use postern_text::set_apart;

use super::{OpenSite, Runner};
use crate::error::Error;
use crate::running::clone_commands::{CloneCommands, Complaint, Inspection, Uncommitted};
use crate::running::halt::Halt;
use crate::running::memory::{EndedTurn, Feedback};

/// The owner may move the branch while a push is on its way.
const MAX_PUSHES: usize = 3;
/// Between pushes that a lock of the owner's has stopped. Nothing tells of a lock's going.
const FIRST_PAUSE: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);

/// How a clone's work stands with the gate.
pub(super) struct Pushed {
    task: Task,
    /// The branch or its held work has all of the clone's commits.
    is_complete: bool,
    uncommitted: Option<Uncommitted>,
}

/// The gate can't take a push just now, for a reason that only the owner can mend.
pub(super) struct Obstacle(Error);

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
        if pending.iter().any(|feedback| matches!(feedback, Feedback::Conflict { .. })) {
            let _ = self.in_clone(open, |clone| clone.fetch())?;
        }
        if let Some(tip) = task.tip {
            let _ = self.catch_up(open, tip)?;
        }
        Ok(())
    }

    fn catch_up(&self, open: &mut OpenSite, tip: Id) -> Result<Result<(), Complaint>, Halt> {
        if open.synced_tip != Some(tip) {
            if let Err(complaint) = self.in_clone(open, |clone| clone.catch_up(tip))? {
                return Ok(Err(complaint));
            }
            open.synced_tip = Some(tip);
        }
        Ok(Ok(()))
    }

    pub(super) fn deliver(&mut self, open: &mut OpenSite, ended: &EndedTurn) -> Result<(), Halt> {
        let Pushed { task, is_complete, uncommitted } = self.push_until_taken(open)?;
        if let Some(uncommitted) = uncommitted {
            self.remind_once(uncommitted, ended.was_reminder);
        }
        let memory = &self.ledger.memory;
        let is_reminded =
            memory.pending.iter().any(|feedback| matches!(feedback, Feedback::Uncommitted(_)));
        let has_owner_spoken = memory.unattended_turns == 0 && !memory.pending.is_empty();
        let is_ready = task.has_work()
            && is_complete
            && !is_reminded
            && !has_owner_spoken
            && ended.cut_short.is_none();

        let mut message = ended.last_message.clone();
        if let Some(reason) = &ended.cut_short {
            message += &format!("\n\n[the agent's turn was cut short: {reason}]");
        }
        if message.is_empty() && !is_ready {
            if !memory.pending.is_empty() {
                self.ledger.memory.ended_turn = None;
                return Ok(self.ledger.save()?);
            }
            message = "[the agent ended its turn with no message, and with nothing new to review]"
                .to_owned();
        }
        let waits_for_answer = !is_ready && memory.pending.is_empty();
        let update = Update { comment: Some(message), ready: is_ready, ..Update::default() };
        let author = Author::Agent(open.gate.agent.name.clone());
        let (task, added) = self.ledger.conclude_turn(&self.branch, &author, &update)?;
        open.gate.shared.tasks.tell_owner(&task, &added);
        if is_ready {
            self.ledger.note("The task is ready for review.");
        } else if waits_for_answer {
            self.ledger
                .note("The agent has no new work to show, so its message is a question for you.");
        }
        Ok(())
    }

    fn remind_once(&mut self, uncommitted: Uncommitted, was_reminder: bool) {
        let memory = &mut self.ledger.memory;
        let is_new = memory.told_uncommitted.replace(uncommitted.checksum.clone())
            != Some(uncommitted.checksum);
        if is_new && !was_reminder {
            memory.pending.push(Feedback::Uncommitted(uncommitted.listing));
        } else if was_reminder {
            let warning = format!("the agent has left this uncommitted:\n{}", uncommitted.listing);
            self.ledger.record(RunActionKind::Warning, &warning);
        }
    }

    fn push_until_taken(&mut self, open: &mut OpenSite) -> Result<Pushed, Halt> {
        let mut pause = FIRST_PAUSE;
        loop {
            match self.push_work(open)? {
                Ok(pushed) => {
                    self.ledger.set_state(RunState::Working, None);
                    return Ok(pushed);
                }
                Err(Obstacle(problem)) => self.wait_in_state(Some(problem)),
            }
            self.pause(open, pause)?;
            pause = LONGEST_PAUSE.min(pause * 2);
        }
    }

    /// Pushes what is committed. Whatever keeps that from working becomes feedback, if the agent could mend it.
    pub(super) fn push_work(
        &mut self,
        open: &mut OpenSite,
    ) -> Result<Result<Pushed, Obstacle>, Halt> {
        let mut pushes = 0;
        loop {
            // Once a push has followed it, a commit of the owner's no longer shows as one. So it is noticed and stored first.
            let task = self.collect_from_conversation(open)?;
            let Some(tip) = task.tip else {
                return Ok(Ok(Pushed { task, is_complete: false, uncommitted: None }));
            };
            let inspection = match self.catch_up(open, tip)? {
                Ok(()) => self.in_clone(open, |clone| clone.inspect())?,
                Err(complaint) => Err(complaint),
            };
            let Inspection { newest_work, uncommitted } = match inspection {
                Ok(inspection) => inspection,
                Err(complaint) => {
                    self.note_failed_push(complaint);
                    return Ok(Ok(Pushed { task, is_complete: false, uncommitted: None }));
                }
            };
            if has_arrived(&task, newest_work) || self.ledger.memory.sent == Some(newest_work) {
                let is_complete = has_arrived(&task, newest_work);
                return Ok(Ok(Pushed { task, is_complete, uncommitted }));
            }

            let outcome = self.in_clone(open, |clone| clone.push(tip, newest_work))?;
            pushes += 1;
            let task = self.collect_from_conversation(open)?;
            let is_complete = has_arrived(&task, newest_work);
            if is_complete {
                self.note_arrival(open, &task, newest_work);
            } else if task.tip != Some(tip) && pushes < MAX_PUSHES {
                continue;
            } else if let Err(complaint) = outcome {
                if open.site.has_lost_link() {
                    return Err(Halt::AgentLost(Error::failed("the link has dropped")));
                }
                if complaint.has_code(Code::Locked) || complaint.has_code(Code::Internal) {
                    return Ok(Err(Obstacle::of(&complaint)));
                }
                // The gate would only say the same again. Any other failure may pass.
                if complaint.has_code(Code::Refused) || complaint.has_code(Code::Rejected) {
                    self.ledger.memory.sent = Some(newest_work);
                }
                self.note_failed_push(complaint);
            }
            return Ok(Ok(Pushed { task, is_complete, uncommitted }));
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
        self.ledger.memory.sent = Some(work);
        match task.held.last() {
            Some(held) if task.tip != Some(work) => {
                self.ledger.note(&format!(
                    "Pushed {}, which is held as submission {}.",
                    work.short(),
                    held.number
                ));
            }
            _ => {
                open.synced_tip = Some(work);
                self.ledger.note(&format!("Pushed {} to {}.", work.short(), self.branch));
            }
        }
    }

    fn note_failed_push(&mut self, Complaint(output): Complaint) {
        self.ledger.record(
            RunActionKind::Warning,
            &format!("the agent's commits could not be pushed\n{output}"),
        );
        let pending = &mut self.ledger.memory.pending;
        pending.retain(|feedback| !matches!(feedback, Feedback::NotPushed(_)));
        pending.push(Feedback::NotPushed(output));
    }
}

impl Obstacle {
    fn of(Complaint(output): &Complaint) -> Self {
        let message = format!("the agent's commits can't land yet\n{}", set_apart('|', output));
        Self(Error::failed(message).hint("they are sent again by themselves, once that is mended"))
    }
}

fn has_arrived(task: &Task, work: Id) -> bool {
    task.tip == Some(work) || task.held.iter().any(|held| held.offered() == Some(work))
}
