//! A run on a terminal: its record, and how it stands. Most of the text is an agent's, so all of it is escaped and marked.

use anstyle::Style;
use postern_app::views::{RunStanding, RunView, WAITING_NOTE};
use postern_tasks::{RunAction, RunActionKind};
use postern_text::{
    abbreviated, age, count, escape, escape_lines, excerpt, list, quote, time_of_day,
};

use crate::terminal::{BOLD, ERROR, WARNING};

const DIM: Style = Style::new().dimmed();
const MAX_EXCERPT_CHARS: usize = 80;

pub fn describe_action(action: &RunAction) -> String {
    let time = time_of_day(action.at);
    let text = escape_lines(&action.text);
    let marked = |first: &str, later: &str| {
        format!("{first}{}", text.replace('\n', &format!("\n{:10}{later}", "")))
    };
    let body = match action.kind {
        RunActionKind::Turn => {
            format!("{BOLD}Turn {}{BOLD:#}, for {}", action.turn, escape(&action.text))
        }
        RunActionKind::Said => marked("  | ", "  | "),
        RunActionKind::Ran => marked("  $ ", "  > "),
        RunActionKind::Plan => marked("  - ", "  - "),
        RunActionKind::Note => marked("", "  "),
        RunActionKind::Warning => marked(&format!("{WARNING}warning:{WARNING:#} "), "  "),
    };
    format!("{DIM}{time}{DIM:#}  {body}")
}

/// Returns the lines that go under a task which isn't over.
pub fn describe(run: &RunView, task_name: &str) -> Vec<String> {
    let name = quote(task_name);
    let state = match run.standing {
        RunStanding::Stuck => format!("is {ERROR}stuck{ERROR:#}"),
        RunStanding::Working => format!("is {BOLD}working{BOLD:#}"),
        RunStanding::NotBegun => "has yet to begin".to_owned(),
        RunStanding::Waiting => "is waiting for you".to_owned(),
        RunStanding::CutOff => format!("was {WARNING}cut off{WARNING:#}"),
        RunStanding::Stopped => "is stopped".to_owned(),
    };
    let mut facts =
        vec![format!("{} {state}", escape(&run.agent)), count(run.turns as usize, "turn")];
    if run.tokens.total() > 0 {
        facts.push(format!("{} tokens", abbreviated(run.tokens.total())));
    }
    // Only a live run's last step says how it stands. For any other, the lines below do.
    if let Some(action) = &run.last_action
        && run.is_live
        && run.problem.is_none()
    {
        let repeats_state = action.kind == RunActionKind::Note && action.text == WAITING_NOTE;
        if repeats_state {
            facts.push(format!("last step {}", age(action.at)));
        } else {
            facts.push(format!("{}: {}", age(action.at), summarize(action)));
        }
    }
    let mut lines = vec![facts.join("; ")];
    if !run.blocked.is_empty() {
        lines.push(format!(
            "it was refused {}: `allow` under [sandbox] lets it through",
            escape(&list(&run.blocked))
        ));
    }
    if let Some(problem) = &run.problem {
        lines.extend(escape_lines(&problem.message).lines().map(|line| format!("  {line}")));
        let hint = escape_lines(problem.hint.as_deref().unwrap_or_default());
        lines.extend(hint.lines().map(|line| format!("  {line}")));
    } else if !run.is_live {
        lines.push(format!("`postern run {name}` takes it up again"));
    }
    lines
}

fn summarize(action: &RunAction) -> String {
    let first_line = action.text.lines().next().unwrap_or_default();
    let line = escape(&excerpt(first_line, MAX_EXCERPT_CHARS));
    match action.kind {
        RunActionKind::Turn => format!("woken for {line}"),
        RunActionKind::Said => format!("said \"{line}\""),
        RunActionKind::Ran => format!("ran `{line}`"),
        RunActionKind::Plan => "changed its plan".to_owned(),
        RunActionKind::Note | RunActionKind::Warning => line,
    }
}
