//! What a report needs of the current repository's journal and tasks.

use jiff::Timestamp;
use postern_relay::{Owner, Repository, State};
use postern_report::{Journal, Submission, Task};

use crate::error::Result;
use crate::settings::Settings;
use crate::terminal;

/// Nothing, if no agent has ever sent anything.
pub fn read(repository: &Repository, settings: &Settings) -> Result<Option<Journal>> {
    let all = Owner::of(repository).submissions()?;
    let entry = |it: &postern_relay::Submission, at, reason| Submission {
        number: it.number,
        agent: it.agent.clone(),
        branch: it.target.as_str().to_owned(),
        at,
        commits: it.commits.len(),
        subject: it.subject.clone(),
        reason,
    };
    let landed = all.iter().filter(|it| it.state == State::Landed);
    let held = all.iter().filter(|it| it.is_waiting());
    let reason = |it: &postern_relay::Submission| {
        let more = if it.findings.len() > 1 {
            format!(" (and {} more)", it.findings.len() - 1)
        } else {
            String::new()
        };
        it.findings.first().map(|first| format!("{first}{more}"))
    };
    if all.is_empty() {
        return Ok(None);
    }
    let (merged_tasks, waiting_tasks) =
        tasks(repository, settings).inspect_err(terminal::report_as_warning).unwrap_or_default();
    Ok(Some(Journal {
        merged_tasks,
        waiting_tasks,
        name: repository.name(),
        landed: landed.map(|it| entry(it, it.changed_at.unwrap_or(it.received_at), None)).collect(),
        held: held.map(|it| entry(it, it.received_at, reason(it))).collect(),
    }))
}

/// The agents' tasks that are merged, and those that wait for the owner.
fn tasks(repository: &Repository, settings: &Settings) -> Result<(Vec<Task>, Vec<Task>)> {
    let tasks = settings.tasks(repository)?;
    let listed = tasks.list()?;
    let entry = |it: &postern_tasks::Task, at: Option<Timestamp>| {
        Some(Task {
            name: it.name().to_owned(),
            title: it.title().to_owned(),
            agent: it.agent()?.to_owned(),
            at: at?,
        })
    };
    let gone = tasks.merged_and_gone(&listed)?;
    let merged = listed.iter().chain(&gone).filter_map(|it| entry(it, it.merged_at()));
    // Held work has a list of its own.
    let waiting =
        listed.iter().filter(|it| it.awaits_answer()).filter_map(|it| entry(it, it.active_at()));
    Ok((merged.collect(), waiting.collect()))
}
