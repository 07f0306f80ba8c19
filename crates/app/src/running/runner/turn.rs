//! One turn: the prompt, and all that the agent does until it ends.

use std::time::{Duration, Instant};

use jiff::SignedDuration;
use postern_driver::{Event, PlanStep};
use postern_sandbox::model::ModelReport;
use postern_tasks::{MAX_COMMENT_SIZE, RunActionKind, RunState, Task};

use super::{OpenAgent, OpenSite, Runner};
use crate::error::Error;
use crate::running::halt::{Halt, RunEnd};
use crate::running::ledger::Ledger;
use crate::running::memory::{EndedTurn, Feedback};
use crate::running::prompt;

const TICK: Duration = Duration::from_secs(1);
/// A line that has grown to this is recorded before it has ended.
const MAX_UNRECORDED_SIZE: usize = 2000;
/// Some room is left in a comment for Postern's own remarks.
const MAX_MESSAGE_SIZE: usize = MAX_COMMENT_SIZE.0 as usize - 400;

/// What the agent says, which comes in small pieces.
#[derive(Default)]
struct Speech {
    /// The start of its latest message.
    message: String,
    /// A tool has been called since then, so the next piece starts another.
    is_message_over: bool,
    unrecorded: String,
}

impl Speech {
    fn hear(&mut self, piece: &str, ledger: &mut Ledger) {
        if self.is_message_over && !piece.trim().is_empty() {
            self.message.clear();
            self.is_message_over = false;
        }
        if self.message.len() <= MAX_MESSAGE_SIZE {
            self.message += piece;
        }
        self.unrecorded += piece;
        if self.unrecorded.len() > MAX_UNRECORDED_SIZE {
            self.record_all(ledger);
        } else if let Some(end) = self.unrecorded.rfind("\n\n") {
            let rest = self.unrecorded.split_off(end);
            self.record_all(ledger);
            self.unrecorded = rest.trim_start_matches('\n').to_owned();
        }
    }

    fn record_all(&mut self, ledger: &mut Ledger) {
        ledger.record(RunActionKind::Said, &std::mem::take(&mut self.unrecorded));
    }

    fn into_last_message(mut self) -> String {
        if self.message.len() > MAX_MESSAGE_SIZE {
            self.message.truncate(self.message.floor_char_boundary(MAX_MESSAGE_SIZE));
            self.message += "\n\n[the rest is left out; `postern watch` has it]";
        }
        self.message.trim().to_owned()
    }
}

impl Runner<'_> {
    pub(super) fn take_turn(
        &mut self,
        open: &mut OpenSite,
        agent: &mut OpenAgent,
        task: &Task,
    ) -> Result<(), Halt> {
        self.take_model_report();
        self.model_report = ModelReport::default();
        if let Some(model) = &self.model {
            model.begin_turn();
        }
        if self.model.is_some()
            && self.ledger.status.tokens.total() >= self.settings.run.max_tokens()
        {
            return Err(self.spent_budget());
        }
        self.bring_clone_up_to_date(open, task)?;
        let prompt =
            prompt::compose(&self.tasks()?, task, &self.ledger.memory, self.is_in_own_sandbox())?;
        agent.conversation.prompt(&agent.session, &prompt.text);
        if !std::mem::replace(&mut self.ledger.memory.is_in_turn, true) {
            self.ledger.status.turns += 1;
        }
        self.ledger.set_state(RunState::Working, None);
        self.note_unsent_work(true);
        self.ledger.record(RunActionKind::Turn, &prompt.reasons);
        self.ledger.save()?;
        self.fill_mirror_once(open);

        let mut speech = Speech::default();
        let outcome = self.follow_turn(open, &mut speech);
        speech.record_all(&mut self.ledger);
        match outcome {
            Ok(cut_short) => self.end_turn(speech.into_last_message(), cut_short),
            Err(Halt::Failed(error)) => {
                agent.conversation.cancel(&agent.session);
                // The owner is about to be asked what to do, and should see how far the agent has got.
                let _ = self.push_work(open);
                Err(Halt::Failed(error))
            }
            Err(halt @ Halt::Ended(RunEnd::Over(_) | RunEnd::Stopped))
                if self.is_in_own_sandbox() =>
            {
                self.note_unsent_work(self.has_unsent_work(open));
                Err(halt)
            }
            Err(halt) => Err(halt),
        }
    }

    /// Returns the protocol's reason, if the turn was cut short.
    fn follow_turn(
        &mut self,
        open: &mut OpenSite,
        speech: &mut Speech,
    ) -> Result<Option<String>, Halt> {
        let started_at = Instant::now();
        let mut heard_at = started_at;
        while started_at.elapsed() < self.settings.run.turn_timeout() {
            let Some(event) = self.next_event(open, TICK)? else {
                if heard_at.elapsed() >= TICK {
                    speech.record_all(&mut self.ledger);
                }
                continue;
            };
            heard_at = Instant::now();
            match event {
                Event::Said(piece) => speech.hear(&piece, &mut self.ledger),
                Event::Ran(command) => {
                    speech.record_all(&mut self.ledger);
                    speech.is_message_over = true;
                    self.ledger.record(RunActionKind::Ran, &command);
                }
                Event::Planned(steps) => {
                    speech.record_all(&mut self.ledger);
                    self.ledger.record(RunActionKind::Plan, &describe_plan(&steps));
                }
                Event::TurnEnded { cut_short } => {
                    return self.require_answer_from_model().map(|()| cut_short);
                }
                Event::Opened { .. } | Event::Failed { .. } | Event::Gone { .. } => {}
            }
        }
        self.ledger.status.has_overrun = true;
        let limit = SignedDuration::try_from(self.settings.run.turn_timeout()).unwrap_or_default();
        let hint = format!(
            "`turn_timeout` under [run] in the settings allows more\n{}",
            self.how_to_go_on()
        );
        Err(Error::failed(format!("the agent's turn has lasted {limit:#}, and was stopped"))
            .hint(hint)
            .into())
    }

    /// Some agents end a turn as usual when their model has failed.
    fn require_answer_from_model(&mut self) -> Result<(), Halt> {
        match self.model_report.failure.take() {
            Some(failure) if self.model_report.is_unanswered == Some(true) => {
                Err(Halt::AgentLost(Error::failed(failure)))
            }
            _ => Ok(()),
        }
    }

    /// Once this is stored, nothing that the turn's prompt held is told again.
    fn end_turn(&mut self, last_message: String, cut_short: Option<String>) -> Result<(), Halt> {
        let memory = &mut self.ledger.memory;
        let told = std::mem::take(&mut memory.pending);
        let was_reminder = told.iter().any(|feedback| matches!(feedback, Feedback::Leftovers(_)));
        memory.ended_turn = Some(EndedTurn { last_message, cut_short, was_reminder });
        memory.answered_up_to = memory.collected_up_to;
        memory.is_in_turn = false;
        memory.is_briefed = true;
        memory.unattended_turns += 1;
        Ok(self.ledger.save()?)
    }
}

fn describe_plan(steps: &[PlanStep]) -> String {
    let line =
        |step: &PlanStep| format!("[{}] {}\n", if step.is_done { 'x' } else { ' ' }, step.text);
    steps.iter().map(line).collect()
}
