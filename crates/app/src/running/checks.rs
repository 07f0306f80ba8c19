//! The checks that follow a turn. They run on a thread, so that a comment needn't wait for them.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;

use postern_relay::{Branch, Id};
use postern_tasks::{Check, CheckReport, CheckWatcher};

use super::inbox::Bell;
use crate::error::Result;
use crate::signals;
use crate::workspace::Workspace;

/// Dropping it ends them, with no result.
pub struct RunningChecks {
    pub tip: Id,
    news: Receiver<CheckNews>,
    is_abandoned: Arc<AtomicBool>,
}

pub enum CheckNews {
    Started {
        name: String,
    },
    Ended {
        name: String,
        report: CheckReport,
    },
    /// It comes last.
    AllEnded(Result<()>),
}

struct Messenger {
    news: Sender<CheckNews>,
    bell: Bell,
    is_abandoned: Arc<AtomicBool>,
}

impl RunningChecks {
    pub fn start(workspace: &Workspace, branch: &Branch, tip: Id, bell: Bell) -> Self {
        let (sender, news) = mpsc::channel();
        let is_abandoned = Arc::default();
        let mut messenger =
            Messenger { news: sender, bell, is_abandoned: Arc::clone(&is_abandoned) };
        let workspace = workspace.clone();
        let branch = branch.clone();
        thread::spawn(move || {
            let outcome = workspace.run_missing_checks(&branch, &mut messenger);
            messenger.send(CheckNews::AllEnded(outcome));
        });
        Self { tip, news, is_abandoned }
    }

    pub fn take_news(&self) -> Vec<CheckNews> {
        self.news.try_iter().collect()
    }
}

impl Drop for RunningChecks {
    fn drop(&mut self) {
        self.is_abandoned.store(true, Ordering::Relaxed);
    }
}

impl Messenger {
    fn send(&self, news: CheckNews) {
        if self.news.send(news).is_ok() {
            self.bell.ring();
        }
    }
}

impl CheckWatcher for Messenger {
    fn started(&mut self, check: &Check) {
        self.send(CheckNews::Started { name: check.name.clone() });
    }

    fn ended(&mut self, check: &Check, report: &CheckReport) {
        self.send(CheckNews::Ended { name: check.name.clone(), report: report.clone() });
    }

    fn wants_to_stop(&self) -> bool {
        self.is_abandoned.load(Ordering::Relaxed) || signals::has_interrupted()
    }
}
