//! What the page needs from the program around it, which alone reads the settings and the environment.

use std::path::PathBuf;

use postern_relay::{Disturbed, Policy, Repository, Submission};
use postern_tasks::Task;
use serde::Serialize;

use crate::failure::Result;

#[derive(Default)]
pub struct Settings {
    pub tasks: postern_tasks::Settings,
    pub policy: Policy,
}

/// What the owner gives an agent for a new task.
#[derive(Serialize)]
pub struct Invitation {
    /// What the task lets agents read, and what is still to be done before one can start.
    pub notes: String,
    pub connect_command: String,
    pub clone_command: String,
    pub mcp_entry: String,
    pub prompt: String,
}

pub trait Host: Send + Sync {
    /// It is asked for each request, so that an edit takes effect at once.
    fn settings(&self, repository: &Repository) -> Result<Settings>;

    /// Where checks get their throwaway checkouts.
    fn checks_folder(&self, repository: &Repository) -> PathBuf;

    fn invitation(&self, repository: &Repository, task: &Task, token: &str) -> Result<Invitation>;

    /// What happened to the landing, and the commands that mend it.
    fn describe_disturbed(&self, landing: &Disturbed) -> String;

    /// The owner has accepted, rejected or undone this submission.
    fn decided(&self, repository: &Repository, submission: &Submission);
}
