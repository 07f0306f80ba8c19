//! `merge_base_branch`, the tool by which an agent with no shell catches up and resolves conflicts.

use postern_relay::{CatchUp, Code, Resolution, ResolvedAs, ResolvedFile, Result};
use schemars::JsonSchema;
use serde::Deserialize;

use super::context::{RelayCall, RelayContext, parse};
use super::submit::{Applied, applied};
use super::tool::{Effect, Tool, ToolInfo};

pub fn tool(context: &RelayContext) -> Tool {
    context.tool(MERGE_BASE_BRANCH, merge_base_branch)
}

const MERGE_BASE_BRANCH: ToolInfo = ToolInfo {
    name: "merge_base_branch",
    title: "Catch up with the base branch",
    effect: Effect::Adds,
    description: "Merge your task's base branch into your own, with no shell and no clone. While your task comes after another, \
        it merges that task's branch instead. Use it when you are asked to catch up, or need the newer code. It never changes \
        the base. A conflict fails with the paths and the hunks: call it again with theirCommit and resolved. It also fails if \
        the owner doesn't share the base. Use the reply's newHead as the next baseCommit.",
};

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct MergeBaseBranch {
    /// After a conflict: every path that it named.
    #[serde(default)]
    resolved: Vec<ResolvedPath>,
    /// With resolved: the commit that the conflict's hint named.
    their_commit: Option<String>,
    /// Check everything and save nothing.
    #[serde(default)]
    dry_run: bool,
    /// The task's branch. Leave it out for your own.
    branch: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct ResolvedPath {
    /// As the conflict named it.
    path: String,
    /// For each of the file's hunks in order, the lines that take its place. The rest of the file is merged for you.
    #[serde(default)]
    hunks: Vec<String>,
    /// Or the whole new content, with both sides' other changes.
    content: Option<String>,
    /// Or which side's whole file to keep. With neither, it is deleted.
    keep: Option<Side>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Side {
    Yours,
    Theirs,
    Neither,
}

impl ResolvedPath {
    fn into_resolved_file(self) -> Result<ResolvedFile> {
        let Self { path, hunks, content, keep } = self;
        let resolved_as = match (hunks.is_empty(), content, keep) {
            (false, None, None) => ResolvedAs::Hunks(hunks),
            (true, Some(content), None) => ResolvedAs::Content(content),
            (true, None, Some(Side::Yours)) => ResolvedAs::Yours,
            (true, None, Some(Side::Theirs)) => ResolvedAs::Theirs,
            (true, None, Some(Side::Neither)) => ResolvedAs::Deleted,
            _ => {
                let message = format!("how to resolve {path:.200} is unclear");
                return Err(Code::InvalidInput
                    .error(message, "give exactly one of hunks, content and keep"));
            }
        };
        Ok(ResolvedFile { path, resolved_as })
    }
}

fn resolution_of(
    resolved: Vec<ResolvedPath>,
    their_commit: Option<String>,
) -> Result<Option<Resolution>> {
    if resolved.is_empty() {
        return Ok(None);
    }
    let Some(their_commit) = their_commit else {
        let hint =
            "give the one that the conflict's hint named, so that no newer change is overwritten";
        return Err(Code::InvalidInput.error("resolved needs theirCommit", hint));
    };
    let files =
        resolved.into_iter().map(ResolvedPath::into_resolved_file).collect::<Result<_>>()?;
    Ok(Some(Resolution { their_commit: their_commit.parse()?, files }))
}

fn merge_base_branch(call: &RelayCall, input: MergeBaseBranch) -> Result<Applied> {
    let task = call.tasks.task(call.agent, parse(input.branch)?)?;
    let upstream = match (task.awaited_parent(), &task.base) {
        (Some(parent), _) if task.is_parent_dropped() => {
            let message =
                format!("{} has been dropped, so there is nothing to catch up with", parent.name);
            return Err(Code::Conflict
                .error(message, "wait until the owner says what your task is to build on"));
        }
        (Some(parent), _) => &parent.branch,
        (None, Some(base)) if call.relay.scope().read.contains(base) => base,
        (None, _) => {
            let hint = "ask the owner in a comment to share it, with `postern share --read BRANCH`";
            return Err(
                Code::NotFound.error(format!("the base of {} is not shared", task.branch), hint)
            );
        }
    };
    let resolution = resolution_of(input.resolved, input.their_commit)?;
    let catch_up = CatchUp {
        branch: &task.branch,
        base: upstream,
        left_out: &task
            .comparison
            .as_ref()
            .map(|comparison| comparison.left_out())
            .unwrap_or_default(),
        resolution: resolution.as_ref(),
        dry_run: input.dry_run,
    };
    let outcome = call.relay.catch_up(call.agent, &catch_up)?;
    applied(call, task.branch, None, outcome)
}
