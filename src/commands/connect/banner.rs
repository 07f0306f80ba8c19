//! What `postern connect` says once the clone is ready.

use postern_relay::{Address, Relay};
use postern_server::transport::tunnel::{
    CloneReady, CloneState, KeptClone, Listening, SetupRequest,
};
use postern_tasks::Task;
use postern_text::{count, escape, list, quote};
use serde_json::json;

use crate::error::Result;
use crate::invitation;
use crate::terminal::{self, BOLD};

const LONGEST_PATH: usize = 4096;

pub struct Banner {
    urls: Address,
    token: String,
    folder: String,
    prompt: String,
    found: CloneState,
}

impl Banner {
    pub fn new(
        order: &SetupRequest,
        listening: &Listening,
        CloneReady { folder, clone: found }: CloneReady,
    ) -> Self {
        let urls =
            invitation::address(&format!("http://127.0.0.1:{}", listening.port), &order.name);
        let folder = format!("{folder:.LONGEST_PATH$}");
        let curl = format!(
            "curl -K {} {}/task",
            quote(&format!("{folder}/.git/postern/curlrc")),
            urls.git_url
        );
        let prompt = format!(
            "Work in {}. {} If that address doesn't answer, keep your work and try again in a minute.",
            quote(&folder),
            invitation::prompt(&order.purpose.branch, &curl)
        );
        Self { urls, token: listening.token.as_str().to_owned(), folder, prompt, found }
    }

    /// For a link after the first. `has_moved` if its port or its token is not the last one's.
    pub fn note_return(&self, has_moved: bool) {
        terminal::note(match self.found {
            CloneState::Cloned => "Reconnected. The clone was gone, and has been made again.",
            _ => "Reconnected.",
        });
        if has_moved {
            terminal::warn(format_args!(
                "the agent's MCP entry has changed; it is at {} now, and the clone's .git/postern/mcp.json has all of it",
                self.urls.mcp_url
            ));
        }
    }

    pub fn print_json(&self) -> Result<()> {
        let Self { urls: Address { git_url, mcp_url }, token, folder, prompt, .. } = self;
        terminal::print_json(
            &json!({"gitUrl": git_url, "mcpUrl": mcp_url, "dir": folder, "token": token, "prompt": prompt}),
        )
    }

    pub fn print(&self, relay: &Relay, task: &Task) -> Result<()> {
        let (share, folder, branch) =
            (relay.scope(), escape(&self.folder), escape(task.branch.as_str()));
        let mut lines = vec![
            format!("{BOLD}Connected {}{BOLD:#}", escape(task.name())),
            match &self.found {
                CloneState::Kept(kept) => {
                    format!("Kept the clone in {folder}, {}.", describe(kept, &branch))
                }
                CloneState::Cloned | CloneState::LeftAlone => {
                    format!("Cloned {branch} into {folder}.")
                }
            },
        ];
        let readable = share
            .write
            .iter()
            .map(ToString::to_string)
            .chain(share.read.iter().map(ToString::to_string));
        lines.push(escape(&format!(
            "The agent can write only {}, and read {} with their history.",
            task.branch,
            list(readable)
        )));
        if let Some(base) = task.base.as_ref().filter(|base| !share.read.contains(base)) {
            lines
                .push(format!("To let it follow {0} too, add `--read {0}`.", quote(base.as_str())));
        }
        if share.tags {
            lines.push("It also has the tags that point into that history.".to_owned());
        }
        if relay.holds_everything() {
            lines.push("Every submission is held for your review.".to_owned());
        }
        terminal::print(format_args!(
            "{}\n\n{BOLD}MCP entry{BOLD:#}, which is also in the clone's .git/postern/mcp.json\n  {}\n\
             {BOLD}Tell the agent{BOLD:#}\n  {}\n\nWaiting for submissions. Ctrl-C stops, and leaves the clone.",
            lines.join("\n"),
            invitation::mcp_entry(&self.urls.mcp_url, Some(&self.token)),
            self.prompt
        ))
    }
}

fn describe(
    KeptClone { switched_from, is_on_branch, uncommitted, ahead, behind }: &KeptClone,
    branch: &str,
) -> String {
    let facts = [
        (*uncommitted, "uncommitted file", ""),
        (*ahead, "commit", " to push"),
        (*behind, "commit", " to pull"),
    ];
    let facts = facts.iter().filter(|(number, ..)| *number > 0);
    let facts = list(facts.map(|(number, noun, rest)| count(*number, noun) + rest));
    let facts = if facts.is_empty() { "nothing to push or pull" } else { &facts };
    match (switched_from, is_on_branch) {
        (Some(earlier), _) => {
            let earlier = escape(&format!("{earlier:.240}"));
            format!(
                "and switched it to {branch}, which has {facts}. Its earlier work is on {earlier}"
            )
        }
        (None, true) => format!("which is on {branch} and has {facts}"),
        (None, false) => format!("which is not on {branch} and has {facts}"),
    }
}
