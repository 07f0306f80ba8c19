//! What the owner is told while a use case is under way. The front end chooses the words.

use std::sync::Arc;

use postern_relay::{Event, Paused, Running, Survey};
use postern_tasks::{Check, CheckReport, RunAction, TaskEntry};
use postern_tracker::RepoName;

use crate::error::Error;
use crate::views::TaskView;

pub enum News<'a> {
    /// Something is wrong, and the work goes on in spite of it.
    Warning(Error),
    /// The database, or a part of what an earlier release stored, is gone. What guarded against agents is now stricter.
    StateLost,
    /// Something has happened at the gate.
    Relay(Event<'a>),
    /// An agent has written a comment, or marked its task ready.
    AgentWrote {
        task: &'a TaskView,
        entry: &'a TaskEntry,
    },
    /// A check that is marked `auto` has a result.
    AutoCheckEnded {
        task_name: &'a str,
        check: &'a Check,
        report: &'a CheckReport,
    },
    Mirror(MirrorProgress<'a>),
    /// What agents will get that the owner may not expect, and what they will lack.
    Surveyed(&'a Survey),
    /// Agents can read this repository's issues and pull requests.
    TrackerShared(&'a RepoName),
    /// The repository is on the saved list. Its address had `folder_name` in it until now.
    Saved {
        name: &'a str,
        folder_name: &'a str,
    },
    /// This share goes on under other flags than those that have just been saved.
    RunningWithOldFlags(&'a Running),
    /// A saved repository has been opened since the start, or opened again under new settings.
    NowShared {
        git_url: &'a str,
    },
    /// A repository has left the saved list.
    NoLongerShared,
    /// A connection's task had no token, and has this one now.
    TokenMade(&'a str),
    /// A connection ends, since this token has been revoked or has expired.
    TokenEnded(&'a str),
    /// A line from the command that reaches a sandbox. The sandbox may have written it.
    WayInPrinted(&'a str),
    /// A line has been added to the record of the run that this process is carrying out.
    RunAction(&'a RunAction),
    /// A server takes no more requests, and is finishing those that it has.
    Stopping,
}

/// How far a share has got with preparing its mirror.
pub enum MirrorProgress<'a> {
    Started,
    Filling {
        phase: &'a str,
        done: u64,
        total: u64,
    },
    Surveying,
    /// It follows every `Started`, even after a failure.
    Ended,
}

/// The owner's end of a use case.
pub trait FrontEnd: Send + Sync {
    /// `repository` is its name on the saved list, where one process works on several.
    fn tell(&self, repository: Option<&str>, news: News);

    /// Whether agents may have these likely secrets. `None` if nobody is there to ask.
    fn allows_secrets(&self, paused: &Paused) -> Option<bool>;
}

/// A front end, and the repository that its news is about.
#[derive(Clone)]
pub struct Reporter {
    front_end: Arc<dyn FrontEnd>,
    repository: Option<String>,
}

impl Reporter {
    pub fn new(front_end: impl FrontEnd + 'static) -> Self {
        Self { front_end: Arc::new(front_end), repository: None }
    }

    /// A reporter for one of several repositories.
    pub fn about(&self, repository: &str) -> Self {
        Self { front_end: Arc::clone(&self.front_end), repository: Some(repository.to_owned()) }
    }

    pub fn tell(&self, news: News) {
        self.front_end.tell(self.repository.as_deref(), news);
    }

    pub fn warn(&self, error: Error) {
        self.tell(News::Warning(error));
    }

    pub(crate) fn allows_secrets(&self, paused: &Paused) -> Option<bool> {
        self.front_end.allows_secrets(paused)
    }
}
