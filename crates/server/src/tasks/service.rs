//! One share's tasks. A token opens only the conversations of the branches that it may write (invariant 12).

use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use postern_relay::{Agent, Branch, Code, Error, Relay, Result, Watch};
use postern_tasks::{Author, Conversation, Settings, Task, TaskEntry, Tasks, Update};
use postern_text::list;
use tokio::sync::watch;

use super::json::{Details, Summary};
use super::reading::Reading;
use crate::turns::Turns;
use crate::waiting::Waiting;

/// Clients commonly give up on a call after a minute.
pub const MAX_WAIT: Duration = Duration::from_secs(50);
/// A writer that is killed just after its commit wakes nobody, so a wait also reads the task this often.
const REREAD_INTERVAL: Duration = Duration::from_secs(10);
/// Any task's news wakes every wait. So after a change that wasn't for it, a wait rests this many times as long as its
/// reading took, which grows with the load.
const REST_FACTOR: u32 = 4;
const MAX_REST: Duration = Duration::from_millis(200);
/// About how much of a conversation one reply holds.
const PAGE_SIZE: usize = 256 << 10;
const MAX_CONCURRENT_READS: usize = 16;

/// Told of each comment and each `ready` of an agent's.
type Observer = Box<dyn Fn(&Task, &TaskEntry) + Send + Sync>;

pub struct TaskService {
    pub relay: Arc<Relay>,
    settings: Box<dyn Fn() -> Settings + Send + Sync>,
    observer: Observer,
    turns: Turns,
    /// The first wait starts it.
    watch: OnceLock<(Watch, watch::Receiver<()>)>,
}

/// Whether the value that comes with `ready`, in a form or a push, asks for review. An empty one does.
pub fn is_yes(value: &str) -> bool {
    !["false", "no", "off", "0"].iter().any(|no| value.trim().eq_ignore_ascii_case(no))
}

/// No cursor stands for the start.
pub fn parse_cursor(text: Option<&str>) -> Result<u64> {
    let text = text.unwrap_or_default().trim();
    if text.is_empty() {
        return Ok(0);
    }
    let hint = "give the cursor of an earlier reply, or none";
    text.parse().map_err(|_| Code::InvalidInput.error("that is not a cursor", hint))
}

impl TaskService {
    /// `settings` is asked at each request, so that agents see the same checks as the owner.
    pub fn new(
        relay: Arc<Relay>,
        settings: impl Fn() -> Settings + Send + Sync + 'static,
        observer: Observer,
    ) -> Self {
        Self {
            relay,
            settings: Box::new(settings),
            observer,
            turns: Turns::new(MAX_CONCURRENT_READS),
            watch: OnceLock::new(),
        }
    }

    fn open(&self) -> Result<Tasks<'_>> {
        Ok(Tasks::open(self.relay.repository(), (self.settings)())?)
    }

    pub(crate) fn summary(&self, task: &Task) -> Summary {
        Summary::of(task, self.relay.scope())
    }

    /// The branch that a request names, or else the agent's own. The error is the same whether or not it exists.
    fn branch(&self, agent: &Agent, named: Option<Branch>) -> Result<Branch> {
        let share = self.relay.scope();
        let branches = self.relay.repository().branches()?;
        let branch = match named {
            Some(branch) => branch,
            None => self.relay.serving(agent)?.own_branch(agent)?,
        };
        if share.lets_write(agent, &branch, &branches) {
            return Ok(branch);
        }
        let hint = match agent.write.as_deref().unwrap_or(&share.write) {
            [] => "this token may write no branch, so it has no tasks".to_owned(),
            own => format!("your tasks are on the branches that match {}", list(own)),
        };
        Err(Code::NotFound.error(format!("you have no task on {branch}"), hint))
    }

    pub(crate) fn list(&self, agent: &Agent) -> Result<Vec<Task>> {
        let share = self.relay.scope();
        Ok(self.open()?.list_where(|branch, branches| share.lets_write(agent, branch, branches))?)
    }

    pub(crate) fn task(&self, agent: &Agent, named: Option<Branch>) -> Result<Task> {
        Ok(self.open()?.on(&self.branch(agent, named)?)?)
    }

    /// Returns the task, and the entries that were added.
    pub(crate) fn update(
        &self,
        agent: &Agent,
        named: Option<Branch>,
        update: &Update,
    ) -> Result<(Task, Vec<TaskEntry>)> {
        let branch = self.branch(agent, named)?;
        let author = Author::Agent(agent.name.clone());
        let (task, added) = self.open()?.update(&branch, &author, update)?;
        self.tell_owner(&task, &added);
        Ok((task, added))
    }

    /// Passes on what an agent has added to a task.
    pub fn tell_owner(&self, task: &Task, added: &[TaskEntry]) {
        for entry in added {
            (self.observer)(task, entry);
        }
    }

    /// The comments that no push has shown to the agent yet.
    pub(crate) fn take_for_push(&self, agent: &Agent, branch: Branch) -> Result<Vec<TaskEntry>> {
        // It reads no check, and so needs no settings.
        let tasks = Tasks::open(self.relay.repository(), Settings::default())?;
        let Ok(branch) = self.branch(agent, Some(branch)) else { return Ok(Vec::new()) };
        Ok(tasks.take_for_push(&branch, &agent.name)?)
    }

    fn read(&self, agent: &Agent, named: Option<Branch>, after: u64) -> Result<Reading> {
        let branch = self.branch(agent, named)?;
        let tasks = self.open()?;
        let conversation = tasks.read(&branch, after, PAGE_SIZE)?;
        tasks.note_read_by_agent(&conversation, &agent.name)?;
        let details = Details::of(&conversation, self.relay.scope(), &tasks)?;
        Ok(Reading { conversation, details })
    }

    /// Reads the task after a cursor. If only the agent itself has added to it, this first waits up to `seconds` for
    /// someone else to. It holds no thread and no turn meanwhile.
    pub(crate) async fn wait(
        self: &Arc<Self>,
        agent: &Agent,
        (named, after): (Option<Branch>, u64),
        seconds: f64,
        waiting: &Waiting,
    ) -> Result<Reading> {
        let timeout =
            Duration::try_from_secs_f64(seconds.min(MAX_WAIT.as_secs_f64())).unwrap_or_default();
        let deadline = Instant::now() + timeout;
        let mut changes = None;
        if !timeout.is_zero() {
            changes = Some(self.in_turn(agent, |service, _| Ok(service.changes())).await?);
        }
        let mut rest_factor = 0;
        loop {
            let started = Instant::now();
            let named = named.clone();
            let reading = self
                .in_turn(agent, move |service, agent| service.read(agent, named, after))
                .await?;
            let Conversation { entries, has_more, .. } = &reading.conversation;
            let has_news =
                *has_more || entries.iter().any(|entry| entry.author.agent() != Some(&agent.name));
            let Some(changes) = &mut changes else {
                return Ok(reading);
            };
            if has_news || Instant::now() >= deadline {
                return Ok(reading);
            }
            (waiting.step_aside)();

            let rest = MAX_REST.min(started.elapsed() * rest_factor);
            rest_factor = REST_FACTOR;
            let next_change = async {
                tokio::time::sleep(rest).await;
                changes.changed().await
            };
            let next_read = deadline.min(Instant::now() + REREAD_INTERVAL);
            let pause = tokio::time::timeout_at(next_read.into(), next_change);
            if waiting.ended.run_until_cancelled(pause).await.is_none() {
                return Ok(reading);
            }
        }
    }

    /// Returns a receiver of each change from now on to a task or, as by a merge with plain Git, to a branch.
    fn changes(&self) -> watch::Receiver<()> {
        let (_, receiver) = self.watch.get_or_init(|| {
            let repository = self.relay.repository();
            let watched = [repository.watched_state(), repository.watched_branches()].concat();
            let (sender, receiver) = watch::channel(());
            (Watch::start(watched, move || sender.send_replace(())), receiver)
        });
        let mut receiver = receiver.clone();
        receiver.mark_unchanged();
        receiver
    }

    /// Runs `work` on a thread that may block.
    pub(crate) async fn in_turn<T: Send + 'static>(
        self: &Arc<Self>,
        agent: &Agent,
        work: impl FnOnce(&Self, &Agent) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let turn = self.turns.take(agent).await;
        let service = Arc::clone(self);
        let agent = agent.clone();
        let work = crate::blocking::spawn(move || {
            let _turn = turn;
            work(&service, &agent)
        });
        work.await.map_err(|error| Error::Stream(error.into()))?
    }
}
