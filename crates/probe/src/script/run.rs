//! Runs a script. It stops at the first failure, since later steps build on earlier ones and may change things.

use std::sync::Arc;
use std::time::{Duration, Instant};

use serde_json::Value;
use tokio::sync::watch;

use super::answers::Answers;
use super::notifications::Awaited;
use super::reply::Reply;
use super::saved::Saved;
use super::{Action, Failure, Script, Step};
use crate::faults::Faults;
use crate::{Connection, Error, Event, Feature, Object, Options, Output, Target, Tool, find_tool};

pub struct Run {
    /// One for each step that was tried. Only the last can be a failure.
    pub outcomes: Vec<Outcome>,
    pub output: Output,
}

pub struct Outcome {
    pub elapsed: Duration,
    pub failure: Option<Failure>,
    /// Names that the step sent and the server doesn't know. That may be what it is testing.
    pub warnings: Vec<Error>,
}

/// What the step under way will answer, and what it waits for. The connection works on both as messages arrive.
#[derive(Default)]
struct Exchange {
    answers: Answers,
    awaited: Awaited,
}

struct Session {
    exchange: watch::Sender<Exchange>,
    tools: Vec<Tool>,
    saved: Saved,
    warnings: Vec<Error>,
}

impl Script {
    /// A server that can't be started, or fails the handshake, fails the first step.
    pub async fn run(&self, target: &Target, options: &Options) -> Run {
        let mut session = Session {
            exchange: watch::Sender::default(),
            tools: Vec::new(),
            saved: self.variables.clone(),
            warnings: Vec::new(),
        };
        let options = self.options(options, &session.exchange);
        let time_limit = options.time_limit;
        let mut connection = match Connection::start(target, options) {
            Ok(connection) => connection,
            Err(error) => {
                let failure = Some(error.into());
                let outcome = Outcome { elapsed: Duration::ZERO, failure, warnings: Vec::new() };
                return Run { outcomes: vec![outcome], output: Output::default() };
            }
        };
        let mut outcomes: Vec<Outcome> = Vec::new();
        for step in &self.steps {
            let start = Instant::now();
            let attempt = async {
                if self.handshake && outcomes.is_empty() {
                    connection.handshake().await?;
                    if !step.notifications.is_empty() {
                        // What a server sends as it starts must arrive before the step can take it for its own.
                        session.tools = connection.tools().await.unwrap_or_default();
                    }
                }
                connection.time_limit = step.time_limit.unwrap_or(time_limit);
                session.take(&connection, step).await
            };
            let failure = attempt.await.err();
            let failed = failure.is_some();
            let warnings = std::mem::take(&mut session.warnings);
            outcomes.push(Outcome { elapsed: start.elapsed(), failure, warnings });
            if failed {
                break;
            }
        }
        Run { outcomes, output: connection.close().await }
    }

    /// The server is offered only what some step answers, so a script can also test a client that offers nothing.
    fn options(&self, given: &Options, exchange: &watch::Sender<Exchange>) -> Options {
        let any = |test: fn(&Step) -> bool| self.steps.iter().any(test);
        let features = [
            any(|step| !step.elicitation.is_empty()).then_some(Feature::Elicitation),
            any(|step| !step.sampling.is_empty()).then_some(Feature::Sampling),
            self.roots.is_some().then_some(Feature::Roots),
        ];
        let (observer, notified, asked) =
            (Arc::clone(&given.observer), exchange.clone(), exchange.clone());
        Options {
            time_limit: self.time_limit.unwrap_or(given.time_limit),
            features: features.into_iter().flatten().collect(),
            roots: self.roots.as_ref().unwrap_or(&given.roots).clone(),
            observer: Arc::new(move |event| {
                if let Event::Notification(notification) = event {
                    notified.send_modify(|it| it.awaited.receive(notification));
                }
                observer(event);
            }),
            responder: Arc::new(move |question| {
                let mut answer = None;
                asked.send_modify(|it| answer = it.answers.answer(&question));
                Box::pin(async { answer })
            }),
            ..given.clone()
        }
    }
}

impl Session {
    async fn take(&mut self, connection: &Connection, step: &Step) -> Result<(), Failure> {
        let answers = Answers::new(step, &self.saved).map_err(Failure::Template)?;
        let awaited = Awaited::new(&step.notifications, &self.saved).map_err(Failure::Template)?;
        let wanted = awaited.written();
        self.exchange.send_replace(Exchange { answers, awaited });
        let work = async {
            if let Some(reply) = self.send(connection, step).await? {
                reply.judge(step, &mut self.saved)?;
            }
            let mut exchange = self.exchange.subscribe();
            let all_came = exchange.wait_for(|it| it.awaited.failure().is_none());
            drop(tokio::time::timeout(connection.time_limit, all_came).await);
            Ok(())
        };
        let outcome: Result<(), Failure> = connection.subscribed(&wanted, work).await?;
        let Exchange { mut answers, awaited } = self.exchange.send_replace(Exchange::default());
        self.warnings.append(&mut answers.warnings);
        let failure =
            answers.unanswered().or(outcome.err()).or(answers.unused()).or(awaited.failure());
        failure.map_or(Ok(()), Err)
    }

    /// `None` if no reply is owed.
    async fn send(
        &mut self,
        connection: &Connection,
        step: &Step,
    ) -> Result<Option<Reply>, Failure> {
        let arguments = match self.saved.fill(&step.arguments).map_err(Failure::Template)? {
            Value::Object(arguments) => arguments,
            _ => Object::new(),
        };
        let fill = |line| self.saved.fill_text(line).map_err(Failure::Template);
        let reply = match &step.action {
            Action::Call(tool) => self.call(connection, tool, arguments).await,
            Action::Request(method) => self.request(connection, method, arguments).await,
            Action::Raw(line) => connection.raw(fill(line)?).await.map(|reply| {
                Reply::json(reply["error"].is_object() || reply["result"]["isError"] == true, reply)
            }),
            Action::Notify(line) => {
                return Ok(connection.send(fill(line)?).await.map(|()| None)?);
            }
        };
        match (reply, &step.action) {
            // A refusal of the listing that comes before a call is not the tool's answer.
            (Err(Error::Refused { method, error }), action)
                if method == "tools/call" || matches!(action, Action::Request(_)) =>
            {
                Ok(Some(Reply::json(true, error)))
            }
            (reply, _) => Ok(Some(reply?)),
        }
    }

    /// The tool must be listed, or a misspelt name would pass for the error that a step expects.
    async fn call(
        &mut self,
        connection: &Connection,
        name: &str,
        arguments: Object,
    ) -> crate::Result<Reply> {
        let tool = self.tool(connection, name).await?.clone();
        self.warnings.extend(tool.unknown_names(&arguments));
        let result = connection.call(&tool, arguments).await?;
        connection.verdict(&tool, &result).await?;
        Ok(Reply::of_tool(result))
    }

    async fn request(
        &mut self,
        connection: &Connection,
        method: &str,
        params: Object,
    ) -> crate::Result<Reply> {
        let called = params
            .get("name")
            .filter(|_| method == "tools/call")
            .and_then(Value::as_str)
            .map(str::to_owned);
        let result = connection.request(method, params).await?;
        let mut faults = Faults::in_result(method, &result, connection.is_modern());
        // Unlike `call`, this may name a tool that isn't listed.
        if let Some(name) = called
            && let Ok(tool) = self.tool(connection, &name).await
        {
            faults = faults.against_schema(tool, &result, connection.time_limit).await;
        }
        faults.verdict()?;
        Ok(Reply::json(result["isError"] == true, result))
    }

    async fn tool(&mut self, connection: &Connection, name: &str) -> crate::Result<&Tool> {
        // An earlier call may have added it.
        if !self.tools.iter().any(|tool| tool.name == name) {
            self.tools = connection.tools().await?;
        }
        find_tool(&self.tools, name)
    }
}
