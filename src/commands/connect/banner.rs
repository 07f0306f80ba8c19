//! What `postern connect` says once the clone is ready.

use postern_app::connecting::{ConnectionScope, ReadyClone};
use postern_server::transport::tunnel::{CloneState, KeptClone};
use postern_text::{count, escape, list, quote};

use crate::terminal::{self, BOLD};

pub fn describe(clone: &ReadyClone, scope: &ConnectionScope, is_in_background: bool) -> String {
    let folder = escape(&clone.folder);
    let branch = escape(scope.task.branch.as_str());
    let mut lines = vec![format!("{BOLD}Connected {}{BOLD:#}", escape(&scope.task.name))];
    lines.push(match &clone.found {
        CloneState::Kept(kept) => {
            format!("Kept the clone in {folder}, {}.", describe_kept(kept, &branch))
        }
        CloneState::Cloned | CloneState::LeftAlone => format!("Cloned {branch} into {folder}."),
    });
    let mut readable: Vec<_> = scope.share.write.iter().map(ToString::to_string).collect();
    readable.extend(scope.share.read.iter().map(ToString::to_string));
    lines.push(format!(
        "The agent can write only {branch}, and read {} with their history.",
        escape(&list(readable))
    ));
    if let Some(base) = scope.unshared_base() {
        lines.push(format!("To let it follow {0} too, add `--read {0}`.", quote(base.as_str())));
    }
    if scope.share.tags {
        lines.push("It also has the tags that point into that history.".to_owned());
    }
    if scope.holds_everything {
        lines.push("Every submission is held for your review.".to_owned());
    }
    let stop = if is_in_background {
        format!("`postern stop {}`", quote(&scope.task.name))
    } else {
        "Ctrl-C".to_owned()
    };
    format!(
        "{}\n\n{BOLD}MCP entry{BOLD:#}, which is also in the clone's .git/postern/mcp.json\n  {}\n\
         {BOLD}Tell the agent{BOLD:#}\n  {}\n\nWaiting for submissions. {stop} stops, and leaves the clone.",
        lines.join("\n"),
        clone.mcp_entry,
        clone.prompt
    )
}

/// Tells of a link after the first.
pub fn note_return(clone: &ReadyClone, has_moved: bool) {
    terminal::note(match clone.found {
        CloneState::Cloned => "Reconnected. The clone was gone, and has been made again.",
        _ => "Reconnected.",
    });
    if has_moved {
        terminal::warn(format_args!(
            "the agent's MCP entry has changed; it is at {} now, and the clone's .git/postern/mcp.json has all of it",
            clone.mcp_url
        ));
    }
}

fn describe_kept(kept: &KeptClone, branch: &str) -> String {
    let mut facts = Vec::new();
    if kept.uncommitted > 0 {
        facts.push(count(kept.uncommitted, "uncommitted file"));
    }
    if kept.ahead > 0 {
        facts.push(format!("{} to push", count(kept.ahead, "commit")));
    }
    if kept.behind > 0 {
        facts.push(format!("{} to pull", count(kept.behind, "commit")));
    }
    let facts = if facts.is_empty() { "nothing to push or pull".to_owned() } else { list(facts) };
    match &kept.switched_from {
        Some(earlier) => {
            let earlier = escape(&format!("{earlier:.240}"));
            format!(
                "and switched it to {branch}, which has {facts}. Its earlier work is on {earlier}"
            )
        }
        None if kept.is_on_branch => format!("which is on {branch} and has {facts}"),
        None => format!("which is not on {branch} and has {facts}"),
    }
}
