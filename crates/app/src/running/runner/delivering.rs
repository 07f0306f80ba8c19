//! After a turn: passing on the agent's commits and its last message. Any of it can be done again.

use postern_tasks::{Author, RunActionKind, Update};

use super::pushing::Pushed;
use super::{OpenSite, Runner};
use crate::running::clone_commands::Leftovers;
use crate::running::halt::Halt;
use crate::running::memory::{EndedTurn, Feedback};

impl Runner<'_> {
    pub(super) fn deliver(&mut self, open: &mut OpenSite, ended: &EndedTurn) -> Result<(), Halt> {
        let Pushed { task, is_complete, leftovers } = self.push_until_settled(open)?;
        let mut remarks = Vec::new();
        if let Some(reason) = &ended.cut_short {
            remarks.push(format!("the agent's turn was cut short: {reason:.60}"));
        }
        if let Some(leftovers) = leftovers {
            self.remind_once(leftovers, ended.was_reminder);
            if ended.was_reminder {
                remarks.push(
                    "the agent has left work out of its commits; `postern watch` lists it"
                        .to_owned(),
                );
            }
        }
        let memory = &self.ledger.memory;
        if !is_complete && memory.pending.is_empty() {
            remarks.push(
                "the agent has commits that could not be pushed; `postern watch` says why"
                    .to_owned(),
            );
        }
        let is_reminded =
            memory.pending.iter().any(|feedback| matches!(feedback, Feedback::Leftovers(_)));
        let has_owner_spoken = memory.unattended_turns == 0 && !memory.pending.is_empty();
        let has_sent_all = is_complete && !is_reminded;
        let is_ready =
            task.has_work() && has_sent_all && !has_owner_spoken && ended.cut_short.is_none();
        let waits_for_answer = !is_ready && memory.pending.is_empty();
        if waits_for_answer && ended.last_message.is_empty() && remarks.is_empty() {
            remarks.push(
                "the agent ended its turn with no message, and with nothing new to review"
                    .to_owned(),
            );
        }
        self.note_unsent_work(!has_sent_all);

        let message = with_remarks(&ended.last_message, &remarks);
        if message.is_empty() && !is_ready {
            self.ledger.memory.ended_turn = None;
            return Ok(self.ledger.save()?);
        }
        let update = Update { comment: Some(message), ready: is_ready, ..Update::default() };
        let author = Author::Agent(open.gate.agent.name.clone());
        let (task, added) = self.ledger.conclude_turn(&self.branch, &author, &update)?;
        open.gate.shared().tasks.tell_owner(&task, &added);
        if is_ready {
            self.ledger.note("The task is ready for review.");
        } else if waits_for_answer {
            self.ledger.note(
                "There is nothing to review yet, so the agent's message is a question for you.",
            );
        }
        Ok(())
    }

    fn remind_once(&mut self, leftovers: Leftovers, was_reminder: bool) {
        let memory = &mut self.ledger.memory;
        let is_new =
            memory.told_leftovers.replace(leftovers.checksum.clone()) != Some(leftovers.checksum);
        if was_reminder {
            let warning =
                format!("the agent has left this out of its commits:\n{}", leftovers.listing);
            self.ledger.record(RunActionKind::Warning, &warning);
        } else if is_new {
            memory.pending.push(Feedback::Leftovers(leftovers.listing));
        }
    }
}

fn with_remarks(message: &str, remarks: &[String]) -> String {
    let mut text = message.to_owned();
    for remark in remarks {
        text += &format!("\n\n[{remark}]");
    }
    text.trim_start().to_owned()
}
