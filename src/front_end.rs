//! The terminal as a front end: the words for all that happens while a command runs. They go to stderr, but for a run's
//! record.

use std::collections::BTreeSet;
use std::fmt::Display;

use postern_app::error::Error;
use postern_app::views::{DisturbanceView, TaskView};
use postern_app::{FrontEnd, News, Reporter};
use postern_relay::{Event, Paused, Running, Submission, Weakening};
use postern_tasks::{TaskEntry, TaskEntryKind};
use postern_text::{escape, list, local_time, quote};

use crate::survey::{self, MirrorBar};
use crate::terminal::{self, GOOD, WARNING};
use crate::{runs, secrets, submissions, tasks};

pub fn reporter() -> Reporter {
    Reporter::new(Terminal { mirror_bar: MirrorBar::default() })
}

/// A run's record has all that its agent sends and writes, so that isn't told twice.
pub fn reporter_for_run(shows_record: bool) -> Reporter {
    Reporter::new(RunTerminal {
        terminal: Terminal { mirror_bar: MirrorBar::default() },
        shows_record,
    })
}

struct RunTerminal {
    terminal: Terminal,
    shows_record: bool,
}

impl FrontEnd for RunTerminal {
    fn tell(&self, repository: Option<&str>, news: News) {
        match news {
            News::Relay(Event::Submission(_)) | News::AgentWrote { .. } => {}
            News::RunAction(_) if !self.shows_record => {}
            news => self.terminal.tell(repository, news),
        }
    }

    fn allows_secrets(&self, paused: &Paused) -> Option<bool> {
        self.terminal.allows_secrets(paused)
    }
}

struct Terminal {
    mirror_bar: MirrorBar,
}

impl FrontEnd for Terminal {
    fn tell(&self, repository: Option<&str>, news: News) {
        let lines = Lines { repository };
        match news {
            News::Warning(error) => lines.warn(error),
            News::StateLost => lines.warn(
                Error::failed("some of Postern's stored state was lost: lost tokens are revoked, and shares hold everything for review")
                    .hint("Postern's docs/security.md says what to do, under \"A damaged or lost database\""),
            ),
            News::Relay(event) => lines.tell_of_relay(event),
            News::AgentWrote { task, entry } => lines.note(describe_entry(task, entry)),
            News::AutoCheckEnded { task_name, check, report } => {
                let verdict = tasks::check_verdict(check, report.failure.as_deref());
                lines.note(format_args!("      task {}: {verdict}", escape(task_name)));
                tasks::note_lacks(&report.lacks);
            }
            News::Mirror(progress) => self.mirror_bar.show(progress),
            News::Surveyed(found) => {
                for warning in survey::warnings(found) {
                    lines.warn(warning);
                }
            }
            News::TrackerShared(name) => {
                lines.note(format_args!("Agents can read the issues and pull requests of {name}."));
            }
            News::Saved { name, folder_name } => {
                lines.note(format_args!("Saved as {name}, for `postern share --all`."));
                if name != folder_name {
                    lines.note(format_args!(
                        "That is not its folder's name, so a clone from /{folder_name}.git needs the new address."
                    ));
                }
            }
            News::RunningWithOldFlags(running) => lines.warn(Error::failed(format!(
                "{} is running without the saved flags; start it again to give it them",
                name_share(running)
            ))),
            News::NowShared { git_url } => {
                lines
                    .note(format_args!("sharing at {git_url}, under its settings as they are now"));
            }
            News::NoLongerShared => lines.note("it is off the list, and no longer shared"),
            News::TokenMade(name) => {
                lines.note(format_args!("Made the token {name}, which writes only this task."));
            }
            News::TokenEnded(name) => lines.note(format_args!(
                "The token {name} has been revoked or has expired, so the connection ends."
            )),
            News::WayInPrinted(line) => {
                let line = line.trim_end().replace('\t', "    ");
                lines.note(format_args!("  | {}", escape(&line)));
            }
            // The run goes on even if nobody reads this any more.
            News::RunAction(action) => _ = terminal::print(runs::describe_action(action)),
            News::Stopping => lines.note("Stopping, once anything that is landing has landed."),
        }
    }

    fn allows_secrets(&self, paused: &Paused) -> Option<bool> {
        secrets::ask(paused)
    }
}

/// It puts the repository's name in front of each line, where one process works on several.
struct Lines<'a> {
    repository: Option<&'a str>,
}

impl Lines<'_> {
    fn note(&self, text: impl Display) {
        match self.repository {
            Some(name) => terminal::note(format_args!("{name}: {text}")),
            None => terminal::note(text),
        }
    }

    fn warn(&self, error: Error) {
        match self.repository {
            Some(name) => terminal::report_as_warning(&error.prefixed(name)),
            None => terminal::report_as_warning(&error),
        }
    }

    fn tell_of_relay(&self, event: Event) {
        match event {
            Event::Submission(submission) => self.note(describe_arrival(submission)),
            Event::Fault(error @ postern_relay::Error::Moved { .. }) => self.warn(error.into()),
            Event::Fault(error) => {
                self.warn(Error::failed(format!("a request failed: {}", Error::from(error))));
            }
            Event::Created { branch, origin } => {
                self.note(escape(&format!("Created {branch} from {origin}.")));
            }
            Event::Weakened(weakening) => self.warn(describe_weakening(&weakening)),
            Event::KeptReview => self.note(
                "Every submission is held for your review, as last time. Start once with --no-review to end that.",
            ),
            Event::Paused(paused) => self.warn(secrets::as_warning(paused)),
            Event::Disturbed(landing) => self.warn(Error::failed(DisturbanceView::of(landing))),
        }
    }
}

fn describe_arrival(submission: &Submission) -> String {
    let line = submissions::one_line(submission);
    let rules: BTreeSet<_> =
        submission.findings.iter().map(|finding| finding.cause.to_string()).collect();
    if rules.is_empty() {
        return line;
    }
    format!("{line}  [{}]", list(rules))
}

fn describe_entry(task: &TaskView, entry: &TaskEntry) -> String {
    let is_ready = entry.kind == TaskEntryKind::Ready;
    let style = if is_ready { GOOD } else { WARNING };
    let words = if is_ready { &task.title } else { &entry.text };
    format!(
        "      {style}{:10}{style:#}  {}  {}  task {}  {}",
        entry.kind.to_string(),
        local_time(entry.at),
        entry.author,
        escape(&task.name),
        escape(&format!("{words:.200}"))
    )
}

fn name_share(running: &Running) -> String {
    if let Some(branch) = &running.reach.tunnel_for {
        return format!("the run or connection of {branch}");
    }
    match &running.reach.address {
        Some(address) => format!("the share at {}", address.git_url),
        None => "a relay on stdio".to_owned(),
    }
}

fn describe_weakening(weakening: &Weakening) -> Error {
    let mut message = "this share's flags are weaker than last time's".to_owned();
    let mut flags = Vec::new();
    if weakening.drops_review {
        message += "\nthe settings have stopped asking for review, so submissions land unread";
        flags.push("--review".to_owned());
    }
    if !weakening.dropped_read.is_empty() {
        let branches = list(&weakening.dropped_read);
        message += &format!(
            "\nwithout --read, {branches} will be unshared, or writable if --write matches it"
        );
        for branch in &weakening.dropped_read {
            flags.push(format!("--read {}", quote(branch.as_str())));
        }
    }
    if !weakening.wider_write.is_empty() {
        message += &format!("\nagents may now write {}", list(&weakening.wider_write));
        for pattern in &weakening.last_write {
            flags.push(format!("--write {}", quote(&pattern.to_string())));
        }
    }
    let mut hint = "`postern share --save` makes flags last".to_owned();
    if !flags.is_empty() {
        hint = format!("if you didn't mean that, start again with {}\n{hint}", flags.join(" "));
    }
    Error::failed(message).hint(hint)
}
