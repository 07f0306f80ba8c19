//! One repository, with a method for each thing that its owner does there. The methods block.

mod adding;
mod checking;
mod closing;
mod completing;
mod conversation;
mod deciding;
mod looking;
mod merging;
mod merging_later;
mod overview;
mod pruning;
mod reporting;
mod reviewing;
mod secrets;
mod tasks;
mod tokens;

use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

pub use checking::{CheckOutcome, CheckPlan};
pub use closing::{ClosedTask, Deleted};
pub use completing::{base_names, branch_names, task_names};
pub use deciding::{Decision, RevertOutcome, Undone};
pub use looking::{DiffOptions, SubmissionDiff, TaskDiff};
pub use merging::{ConflictOutcome, MergeDoubt, MergeDraft, MergeOutcome};
pub use merging_later::WaitingMerge;
use postern_relay::{Owner, Repository};
use postern_tasks::Tasks;
use postern_text::quote;
pub use pruning::{PrunePlan, PrunedTask, StayingTask, WhyStaying};
pub use reporting::labels;
pub use reviewing::TaskReader;
pub use tasks::TaskList;
pub use tokens::NewToken;

use crate::error::{Error, Result};
use crate::news::{News, Reporter};
use crate::settings::Settings;
use crate::settings::saved::SavedRepository;

/// Clones share the one open repository.
#[derive(Clone)]
pub struct Workspace {
    repository: Arc<Repository>,
    reporter: Reporter,
    /// It was opened from the saved list, so the owner is not in its folder, and shares it with the others.
    is_one_of_saved: bool,
    /// What the owner was last told is wrong with the settings, so that a server doesn't repeat it at each request.
    reported_settings_problem: Arc<Mutex<Option<String>>>,
}

/// What to do about a landing that another process has under way.
#[derive(Clone, Copy)]
pub enum IfBusy {
    Wait,
    GoOn,
}

impl Workspace {
    /// Opens the repository at or above `path`, and settles any landing that a crash cut short.
    pub fn open(path: &Path, if_busy: IfBusy, reporter: Reporter) -> Result<Self> {
        let repository =
            Repository::open(path).map_err(|error| Error::from(error).at_start_up())?;
        Ok(Self::recovered(repository, if_busy, reporter))
    }

    /// Opens one of the saved repositories. Its news carries its name.
    pub fn open_saved(saved: &SavedRepository, reporter: &Reporter) -> Result<Self> {
        let workspace = Self::recovered(saved.open()?, IfBusy::GoOn, reporter.about(&saved.name));
        Ok(Self { is_one_of_saved: true, ..workspace })
    }

    /// If recovery fails, the owner must still be able to look around and revoke tokens. Nothing lands until it succeeds.
    fn recovered(mut repository: Repository, if_busy: IfBusy, reporter: Reporter) -> Self {
        let loss_reporter = reporter.clone();
        repository.on_loss(move || loss_reporter.tell(News::StateLost));
        let recovery = match if_busy {
            IfBusy::Wait => Owner::of(&repository).recover(),
            IfBusy::GoOn => Owner::of(&repository).recover_unless_busy(),
        };
        if let Err(error) = recovery {
            reporter.warn(
                Error::from(error).prefixed("a landing that was cut short can't be settled yet"),
            );
        }
        Self {
            repository: Arc::new(repository),
            reporter,
            is_one_of_saved: false,
            reported_settings_problem: Arc::default(),
        }
    }

    pub fn repository(&self) -> &Arc<Repository> {
        &self.repository
    }

    /// Returns how a command about this repository starts, wherever the owner is.
    pub fn command_start(&self) -> String {
        if !self.is_one_of_saved {
            return "postern".to_owned();
        }
        format!("postern --repo {}", quote(&self.repository.root().to_string_lossy()))
    }

    pub fn reporter(&self) -> &Reporter {
        &self.reporter
    }

    pub fn owner(&self) -> Owner<'_> {
        Owner::of(&self.repository)
    }

    /// Reads the settings as they are now. Whatever moves a base, deletes a branch, runs code or starts to serve needs
    /// them whole, since a setting that was left out might have stopped it.
    pub fn settings(&self) -> Result<Settings> {
        Settings::load(&self.repository)
    }

    /// Broken settings must not keep anyone from reading or talking. The owner is warned, and the defaults apply.
    pub fn settings_or_defaults(&self) -> Settings {
        let loaded = self.settings();
        let mut reported =
            self.reported_settings_problem.lock().unwrap_or_else(PoisonError::into_inner);
        match loaded {
            Ok(settings) => {
                *reported = None;
                settings
            }
            Err(error) => {
                if reported.as_ref() != Some(&error.message) {
                    *reported = Some(error.message.clone());
                    self.reporter.warn(error);
                }
                Settings::default()
            }
        }
    }

    /// Opens the tasks for reading or talking, under [`Self::settings_or_defaults`].
    pub(crate) fn tasks(&self) -> Result<Tasks<'_>> {
        self.tasks_under(&self.settings_or_defaults())
    }

    /// Opens the tasks for what is stored of runs and connections, which depends on no settings.
    pub(crate) fn tasks_for_records(&self) -> Result<Tasks<'_>> {
        self.tasks_under(&Settings::default())
    }

    pub(crate) fn tasks_under(&self, settings: &Settings) -> Result<Tasks<'_>> {
        Ok(Tasks::open(&self.repository, settings.for_tasks())?)
    }
}
