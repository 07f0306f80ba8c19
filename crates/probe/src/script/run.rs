//! Runs a script. It stops at the first failure, since later steps build on earlier ones and may change things.

use std::sync::Arc;
use std::time::{Duration, Instant};

use serde_json::Value;
use tokio::sync::watch;

use super::answers::Answers;
use super::notifications::AwaitedNotifications;
use super::reply::Reply;
use super::variables::Variables;
use super::{Action, Failure, Script, Step};
use crate::faults::Faults;
use crate::{Connection, Error, Event, Feature, Object, Options, Output, Target, Tool, find_tool};

pub(super) struct Run {
    /// An outcome for each step that was tried. Only the last can be a failure.
    pub outcomes: Vec<StepOutcome>,
    pub output: Output,
}

#[derive(Default)]
pub(super) struct StepOutcome {
    pub elapsed: Duration,
    pub failure: Option<Failure>,
    /// Names that the step sent and the server doesn't know. That may be what it is testing.
    pub warnings: Vec<Error>,
}

/// What the step under way will answer, and what it waits for. The connection works on both as messages arrive.
#[derive(Default)]
struct StepState {
    answers: Answers,
    notifications: AwaitedNotifications,
    has_session_ended: bool,
}

/// What lasts from one step of a script to the next.
struct Runner {
    step_state: watch::Sender<StepState>,
    /// The time limit for a step that has none of its own.
    default_time_limit: Duration,
    needs_handshake: bool,
    /// A step has sent a line as it was written, which may be malformed on purpose.
    has_sent_raw_line: bool,
    tools: Vec<Tool>,
    variables: Variables,
    warnings: Vec<Error>,
}

impl Script {
    /// Runs the steps on a new connection. A server that can't be started, or fails the handshake, fails the first.
    pub(super) async fn run(&self, target: &Target, options: &Options) -> Run {
        let step_state = watch::Sender::default();
        let options = self.connection_options(options, &step_state);
        let mut runner = Runner {
            step_state,
            default_time_limit: options.time_limit,
            needs_handshake: self.handshake,
            has_sent_raw_line: false,
            tools: Vec::new(),
            variables: self.variables.clone(),
            warnings: Vec::new(),
        };
        let mut connection = match Connection::start(target, options) {
            Ok(connection) => connection,
            Err(error) => {
                let outcome = StepOutcome { failure: Some(error.into()), ..StepOutcome::default() };
                return Run { outcomes: vec![outcome], output: Output::default() };
            }
        };
        let mut outcomes = Vec::new();
        for step in &self.steps {
            let start = Instant::now();
            let failure = runner.run_step(&mut connection, step).await.err();
            let has_failed = failure.is_some();
            let warnings = std::mem::take(&mut runner.warnings);
            outcomes.push(StepOutcome { elapsed: start.elapsed(), failure, warnings });
            if has_failed {
                break;
            }
        }
        Run { outcomes, output: connection.close().await }
    }

    /// Returns the `given` options, changed so that questions and notifications go to the step under way.
    fn connection_options(
        &self,
        given: &Options,
        step_state: &watch::Sender<StepState>,
    ) -> Options {
        let mut options = given.clone();
        options.features = self.features();
        if let Some(time_limit) = self.time_limit {
            options.time_limit = time_limit;
        }
        if let Some(roots) = &self.roots {
            options.roots = roots.clone();
        }

        let given_observer = Arc::clone(&given.observer);
        let observed_state = step_state.clone();
        options.observer = Arc::new(move |event| {
            match event {
                Event::Notification(notification) => {
                    observed_state.send_modify(|state| state.notifications.receive(notification));
                }
                Event::SessionEnded => {
                    observed_state.send_modify(|state| state.has_session_ended = true);
                }
                _ => {}
            }
            given_observer(event);
        });

        let asked_state = step_state.clone();
        options.responder = Arc::new(move |question| {
            let mut answer = None;
            asked_state.send_modify(|state| answer = state.answers.answer(&question));
            Box::pin(async { answer })
        });
        options
    }

    /// Returns what some step answers. The server is offered no more, so a script can also test a plain client.
    fn features(&self) -> Vec<Feature> {
        let mut features = Vec::new();
        if self.steps.iter().any(|step| !step.elicitation.is_empty()) {
            features.push(Feature::Elicitation);
        }
        if self.steps.iter().any(|step| !step.sampling.is_empty()) {
            features.push(Feature::Sampling);
        }
        if self.roots.is_some() {
            features.push(Feature::Roots);
        }
        features
    }
}

impl Runner {
    async fn run_step(&mut self, connection: &mut Connection, step: &Step) -> Result<(), Failure> {
        if self.needs_handshake {
            self.needs_handshake = false;
            connection.handshake().await?;
            if !step.notifications.is_empty() {
                // What a server sends as it starts must arrive before the step can take it for its own.
                self.tools = connection.tools().await.unwrap_or_default();
            }
        }
        connection.time_limit = step.time_limit.unwrap_or(self.default_time_limit);

        let answers = Answers::new(step, &self.variables).map_err(Failure::Template)?;
        let notifications = AwaitedNotifications::new(&step.notifications, &self.variables)
            .map_err(Failure::Template)?;
        let wanted = notifications.as_written();
        self.step_state.send_replace(StepState {
            answers,
            notifications,
            has_session_ended: false,
        });
        let outcome =
            connection.while_subscribed(&wanted, self.send_and_wait(connection, step)).await?;
        let StepState { mut answers, notifications, has_session_ended } =
            self.step_state.send_replace(StepState::default());
        self.warnings.append(&mut answers.warnings);

        // A step that follows a raw line tests that the server has survived it, which a new session would hide.
        if has_session_ended && self.has_sent_raw_line {
            return Err(Error::SessionEnded.into());
        }
        self.has_sent_raw_line |= matches!(step.action, Action::Raw(_) | Action::Notify(_));
        // If a question went unanswered, a bad reply is only the server's reaction to that.
        if let Some(failure) = answers.unanswered {
            return Err(failure);
        }
        outcome?;
        match answers.unused().or(notifications.missing()) {
            Some(failure) => Err(failure),
            None => Ok(()),
        }
    }

    /// Sends the step, checks its reply, and then gives its notifications time to arrive.
    async fn send_and_wait(&mut self, connection: &Connection, step: &Step) -> Result<(), Failure> {
        if let Some(reply) = self.send(connection, step).await? {
            reply.check_and_save(step, &mut self.variables)?;
        }
        let mut step_state = self.step_state.subscribe();
        let arrival = step_state.wait_for(|state| state.notifications.have_all_arrived());
        let _ = tokio::time::timeout(connection.time_limit, arrival).await;
        Ok(())
    }

    /// Sends the step, and returns its reply if one is owed.
    async fn send(
        &mut self,
        connection: &Connection,
        step: &Step,
    ) -> Result<Option<Reply>, Failure> {
        let arguments = self.variables.fill_object(&step.arguments).map_err(Failure::Template)?;
        let reply = match &step.action {
            Action::Call(tool) => {
                let outcome = self.call(connection, tool, arguments).await;
                take_refusal_as_reply("tools/call", outcome)?
            }
            Action::Request(method) => {
                let outcome = self.request(connection, method, arguments).await;
                take_refusal_as_reply(method, outcome)?
            }
            Action::Raw(template) => {
                let line = self.variables.fill_text(template).map_err(Failure::Template)?;
                Reply::from_message(connection.exchange_line(&line).await?)
            }
            Action::Notify(template) => {
                let line = self.variables.fill_text(template).map_err(Failure::Template)?;
                connection.send_line(&line).await?;
                return Ok(None);
            }
        };
        Ok(Some(reply))
    }

    /// Calls a tool, which must be listed. Otherwise a misspelt name would pass for the error that a step expects.
    async fn call(
        &mut self,
        connection: &Connection,
        name: &str,
        arguments: Object,
    ) -> crate::Result<Reply> {
        let tool = self.listed_tool(connection, name).await?.clone();
        self.warnings.extend(tool.unknown_names(&arguments));
        let result = connection.call(&tool, arguments).await?;
        connection.validate_result(&tool, &result).await?;
        Ok(Reply::from_tool_result(result))
    }

    async fn request(
        &mut self,
        connection: &Connection,
        method: &str,
        params: Object,
    ) -> crate::Result<Reply> {
        let name = params.get("name").cloned();
        let result = connection.request(method, params).await?;
        let mut faults = Faults::in_result(method, &result, connection.is_modern());
        // Unlike `call`, this may name a tool that isn't listed.
        if method == "tools/call"
            && let Some(Value::String(name)) = name
            && let Ok(tool) = self.listed_tool(connection, &name).await
        {
            faults.check_output_schema(tool, &result, connection.time_limit).await;
        }
        faults.into_result()?;
        Ok(Reply::from_result(result))
    }

    async fn listed_tool(&mut self, connection: &Connection, name: &str) -> crate::Result<&Tool> {
        // An earlier call may have added it.
        if !self.tools.iter().any(|tool| tool.name == name) {
            self.tools = connection.tools().await?;
        }
        find_tool(&self.tools, name)
    }
}

/// Turns the server's refusal of `step_method` into a reply that the step may expect. A refusal of anything else, such
/// as the listing before a call, stays an error.
fn take_refusal_as_reply(step_method: &str, outcome: crate::Result<Reply>) -> crate::Result<Reply> {
    match outcome {
        Err(Error::Refused { method, error }) if method == step_method => {
            Ok(Reply::from_refusal(error))
        }
        outcome => outcome,
    }
}
