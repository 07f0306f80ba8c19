//! What a run keeps an eye on whenever it waits: its agent, its model, its site, and whether it is still wanted.

use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use postern_driver::Event;
use postern_tasks::{RunActionKind, Task};
use postern_text::{set_apart, with_commas};

use super::opening::advice_on;
use super::{OpenSite, Runner};
use crate::error::Error;
use crate::news::News;
use crate::running::halt::{Halt, RunEnd};
use crate::signals;

const MAX_BLOCKED_HOSTS: usize = 20;

impl Runner<'_> {
    /// Returns the agent's next event. It returns `None` when the time is up, or anything else may have changed.
    pub(super) fn next_event(
        &mut self,
        open: &mut OpenSite,
        time: Duration,
    ) -> Result<Option<Event>, Halt> {
        let event = self.next_message(open, time)?;
        if self.has_news.swap(false, Ordering::SeqCst) {
            self.read_task(Some(open))?;
            // A mistake in them is reported when the turn has ended.
            let _ = self.reload_settings(open);
        }
        self.require_agent(open, event)
    }

    /// As [`Self::next_event`], but it leaves the task's news for the caller, and takes the agent's death as any other event.
    pub(super) fn next_message(
        &mut self,
        open: &mut OpenSite,
        time: Duration,
    ) -> Result<Option<Event>, Halt> {
        let waiting = self.inbox.try_next();
        if waiting.is_none() || self.ledger.has_much_to_save() {
            self.ledger.save()?;
        }
        let event = waiting.unwrap_or_else(|| self.inbox.wait(time));
        require_no_signal()?;
        self.follow_model()?;
        self.follow_site(open)?;
        Ok(event)
    }

    /// Passes an event on, unless it says that the agent has died or given up.
    pub(super) fn require_agent(
        &mut self,
        open: &OpenSite,
        event: Option<Event>,
    ) -> Result<Option<Event>, Halt> {
        match event {
            Some(Event::Gone { last_words }) => {
                let mut error = Error::failed("its program has ended");
                if !last_words.is_empty() {
                    error.message += &format!(", after printing\n{}", set_apart('|', &last_words));
                }
                error.hint = advice_on(&open.site.lacks(&last_words));
                Err(Halt::AgentLost(error))
            }
            Some(Event::Failed { message, needs_sign_in: true }) if self.agent.key.is_none() => {
                let error =
                    Error::failed(format!("{} can't reach a model: {message}", self.plan.agent));
                let advice = match self.plan.way_in {
                    Some(_) => "sign in to it in that sandbox, or give Postern the key of its API"
                        .to_owned(),
                    None => self.agent.how_to_get_access(),
                };
                Err(Halt::Failed(error.hint(format!("{advice}\n{}", self.how_to_go_on()))))
            }
            Some(Event::Failed { message, .. }) => Err(Halt::AgentLost(Error::failed(
                self.model_report.failure.take().unwrap_or(message),
            ))),
            event => Ok(event),
        }
    }

    /// Lets some time pass, with no ear for the agent.
    pub(super) fn pause(&mut self, open: &mut OpenSite, time: Duration) -> Result<(), Halt> {
        let deadline = Instant::now() + time;
        while let Some(time_left) = deadline.checked_duration_since(Instant::now()) {
            self.next_message(open, time_left)?;
            if self.has_news.swap(false, Ordering::SeqCst) {
                self.read_task(Some(open))?;
            }
        }
        Ok(())
    }

    pub(super) fn read_task(&self, open: Option<&OpenSite>) -> Result<Task, Halt> {
        let task = self.tasks()?.on(&self.branch)?;
        self.require_workable(&task, open)?;
        Ok(task)
    }

    /// Fails if the run must end, for what has become of its task.
    pub(super) fn require_workable(
        &self,
        task: &Task,
        open: Option<&OpenSite>,
    ) -> Result<(), Halt> {
        require_no_signal()?;
        if task.is_over() {
            return Err(Halt::Ended(RunEnd::Over(task.state())));
        }
        if task.serial() != Some(self.ledger.task_serial()) || task.tip.is_none() {
            let message = format!("{} has been deleted, so the run has ended", self.branch);
            return Err(Error::failed(message)
                .hint(format!(
                    "its clone is kept, so you can make the branch again\n{}",
                    self.how_to_go_on()
                ))
                .into());
        }
        if task.run.as_ref().is_none_or(|run| run.is_stopped) {
            return Err(Halt::Ended(RunEnd::Stopped));
        }
        if let Some(open) = open
            && open.gate.is_revoked()
        {
            self.workspace.reporter().tell(News::TokenEnded(&open.gate.agent.name));
            return Err(Halt::Ended(RunEnd::Stopped));
        }
        Ok(())
    }

    /// As [`Self::read_task`], for a caller that asks often and leaves the news for later.
    pub(super) fn require_wanted(&self) -> Result<(), Halt> {
        require_no_signal()?;
        if self.has_news.load(Ordering::SeqCst)
            && self.tasks()?.run_of(self.ledger.task_serial())?.is_none_or(|run| run.is_stopped)
        {
            return Err(Halt::Ended(RunEnd::Stopped));
        }
        Ok(())
    }

    pub(super) fn take_model_report(&mut self) {
        let Some(model) = &self.model else {
            return;
        };
        let report = model.take_report();
        self.ledger.status.tokens += report.tokens;
        model.set_budget(
            self.settings.run.max_tokens().saturating_sub(self.ledger.status.tokens.total()),
        );
        self.model_report.is_unanswered = report.is_unanswered.or(self.model_report.is_unanswered);
        self.model_report.retry_after = report.retry_after.or(self.model_report.retry_after);
        self.model_report.is_key_refused |= report.is_key_refused;
        self.model_report.is_budget_spent |= report.is_budget_spent;
        if let Some(failure) = report.failure {
            if self.model_report.failure.as_ref() != Some(&failure) {
                self.ledger.record(RunActionKind::Warning, &failure);
            }
            self.model_report.failure = Some(failure);
        }
    }

    fn follow_model(&mut self) -> Result<(), Halt> {
        self.take_model_report();
        if self.model_report.is_budget_spent {
            return Err(self.spent_budget());
        }
        if self.model_report.is_key_refused
            && let Some(key) = &self.agent.key
        {
            let hint = format!(
                "set {} to a key that works\n{}",
                key.setup.api.key_variable(),
                self.how_to_go_on()
            );
            return Err(Error::failed("the model's server has refused the key").hint(hint).into());
        }
        Ok(())
    }

    pub(super) fn spent_budget(&self) -> Halt {
        let message = format!(
            "a budget of {} tokens ran out, with {} used",
            with_commas(self.settings.run.max_tokens()),
            with_commas(self.ledger.status.tokens.total())
        );
        let hint =
            format!("raise `max_tokens` under [run] in the settings\n{}", self.how_to_go_on());
        Error::failed(message).hint(hint).into()
    }

    fn follow_site(&mut self, open: &mut OpenSite) -> Result<(), Halt> {
        for warning in open.site.take_warnings()? {
            self.ledger.warn(&warning);
        }
        for host in open.site.refused_hosts() {
            let blocked = &mut self.ledger.status.blocked;
            if blocked.len() < MAX_BLOCKED_HOSTS && !blocked.contains(&host) {
                let setting = self.settings.sandbox.line_to_allow(std::slice::from_ref(&host));
                let warning = Error::failed(format!("the agent was refused {host}"))
                    .hint(format!("to allow it from the next turn on, put under [sandbox] in the settings: {setting}"));
                blocked.push(host);
                self.ledger.warn(&warning);
            }
        }
        Ok(())
    }
}

fn require_no_signal() -> Result<(), Halt> {
    if !signals::has_interrupted() {
        return Ok(());
    }
    Err(Halt::Ended(if signals::was_ctrl_c() { RunEnd::Stopped } else { RunEnd::Interrupted }))
}
