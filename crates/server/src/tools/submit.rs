//! The tools that send commits, and the one that asks what became of them.

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use postern_relay::{Branch, Code, Id, Outcome, Result, Series};
use postern_text::decode_marked;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::context::{RelayCall, RelayContext, parse};
use super::tool::{Effect, Tool, ToolInfo};
use crate::messages::{self, Reader};

pub fn tools(context: &RelayContext) -> [Tool; 3] {
    [
        context.tool(APPLY_PATCH_SERIES, apply_patch_series),
        context.tool(APPLY_BUNDLE, apply_bundle),
        context.tool(GET_SUBMISSION, get_submission),
    ]
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Applied {
    repo_name: String,
    branch: String,
    /// Absent for a new branch.
    #[serde(skip_serializing_if = "Option::is_none")]
    previous_head: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    expected_head: Option<String>,
    new_head: String,
    applied_commit_count: usize,
    /// Oldest first.
    applied_commit_ids: Vec<String>,
    used_three_way_merge: bool,
    /// True too where no work tree has the branch.
    working_tree_clean_after_apply: bool,
    /// Whether the commits have the ids that they have in your clone.
    ids_preserved: bool,
    /// How to bring your clone into line, when they don't.
    #[serde(skip_serializing_if = "Option::is_none")]
    resync: Option<String>,
    /// The submission's number. Absent for a dry run, and when the branch had the commits already.
    #[serde(skip_serializing_if = "Option::is_none")]
    number: Option<u64>,
}

pub fn applied(
    call: &RelayCall,
    branch: Branch,
    expected: Option<Id>,
    outcome: Outcome,
) -> Result<Applied> {
    let receipt = messages::receipt(outcome, Reader::Tools)?;
    let resync = format!(
        "call get_bundle with the commits you have, save it as FILE, and run `git pull --rebase FILE {branch}`; \
         unless you sent expectedTree, also check that nothing of yours is missing, as the changes of a merge would be"
    );
    Ok(Applied {
        repo_name: call.repo_name(),
        // The commits have landed, so failing to look must not fail the call.
        working_tree_clean_after_apply: call.relay.is_worktree_clean(&branch).unwrap_or(false),
        branch: branch.into(),
        previous_head: receipt.previous_head.map(Into::into),
        expected_head: expected.or(receipt.previous_head).map(Into::into),
        new_head: receipt.new_head.into(),
        applied_commit_count: receipt.commits.len(),
        applied_commit_ids: receipt.commits.into_iter().map(Into::into).collect(),
        used_three_way_merge: receipt.merged,
        ids_preserved: receipt.ids_preserved,
        resync: if receipt.ids_preserved { None } else { Some(resync) },
        number: receipt.number,
    })
}

/// Decodes base64 as programs write it, which may be in wrapped lines and after a byte order mark.
fn decode(name: &str, mut text: String) -> Result<Vec<u8>> {
    text.retain(|character| !character.is_ascii_whitespace());
    let damaged = |error| {
        Code::Damaged.problem(
            format!("{name} is not base64: {error}"),
            "encode it again, and send all of it",
        )
    };
    Ok(BASE64.decode(decode_marked(text.as_bytes())).map_err(damaged)?)
}

const APPLY_PATCH_SERIES: ToolInfo = ToolInfo {
    name: "apply_patch_series",
    title: "Send commits as patches",
    effect: Effect::Adds,
    description: "Land commits from a clone on the branch, all or none. From a script, pass the unedited output of \
        `git format-patch --stdout --always --no-relative BASE..HEAD`, and always expectedTree. Patch text that was retyped \
        or written by hand is refused as damaged, so for your own edits use commit_files. A series made on an older commit \
        is merged, or fails with conflict and the paths. Patches can't carry merges or signatures: if the range has any, \
        use apply_bundle. Sending it again is safe.",
};

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct ApplyPatchSeries {
    /// The headCommit that get_head gives now. For a new branch, the commit to start it from.
    expected_head: String,
    /// The output of `git format-patch --stdout`.
    patch_content: String,
    /// Use base64 whenever the files may not be UTF-8.
    patch_encoding: Option<PatchEncoding>,
    /// Your `git rev-parse HEAD^{tree}`. If the series gives another tree, nothing lands.
    expected_tree: Option<String>,
    /// Check everything and save nothing.
    #[serde(default)]
    dry_run: bool,
    /// The branch. Leave it out for your own.
    branch: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum PatchEncoding {
    #[serde(alias = "utf-8", alias = "text")]
    Utf8,
    Base64,
}

fn apply_patch_series(call: &RelayCall, input: ApplyPatchSeries) -> Result<Applied> {
    let branch = call.target(input.branch)?;
    let expected_head = input.expected_head.parse()?;
    let text = match input.patch_encoding {
        Some(PatchEncoding::Base64) => decode("patchContent", input.patch_content)?,
        Some(PatchEncoding::Utf8) | None => input.patch_content.into_bytes(),
    };
    let series = Series {
        branch: branch.clone(),
        expected_head,
        text: &decode_marked(&text),
        expected_tree: parse(input.expected_tree)?,
        dry_run: input.dry_run,
    };
    applied(call, branch, Some(expected_head), call.relay.apply_series(call.agent, &series)?)
}

const APPLY_BUNDLE: ToolInfo = ToolInfo {
    name: "apply_bundle",
    title: "Send commits as a bundle",
    effect: Effect::Adds,
    description: "Land commits from a clone on the branch exactly as they are, with their ids, merges and signatures. \
        From a script, pass `git bundle create - BASE..HEAD` in base64. The commits must descend from the branch's head; \
        on stale_head, call get_bundle and rebase or merge. Sending it again is safe.",
};

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct ApplyBundle {
    /// The bundle, in base64.
    bundle_data: String,
    /// Check everything and save nothing.
    #[serde(default)]
    dry_run: bool,
    /// The branch. Leave it out for your own.
    branch: Option<String>,
}

fn apply_bundle(call: &RelayCall, input: ApplyBundle) -> Result<Applied> {
    let branch = call.target(input.branch)?;
    let outcome = call.relay.apply_bundle(
        call.agent,
        &branch,
        &decode("bundleData", input.bundle_data)?,
        input.dry_run,
    )?;
    applied(call, branch, None, outcome)
}

const GET_SUBMISSION: ToolInfo = ToolInfo {
    name: "get_submission",
    title: "See what became of a submission",
    effect: Effect::Reads,
    description: "Get the state of one of your submissions, and the owner's reason if they rejected it. Use it to learn \
        the decision on a held one. The owner may take hours, so go on with other work, or wait with get_task, rather than polling.",
};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct GetSubmission {
    /// The number from the reply to a submission or a push.
    number: u64,
    /// Not needed: the number is enough.
    #[serde(rename = "branch")]
    _branch: Option<String>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct SubmissionState {
    number: u64,
    /// landed, held, refused, rejected, superseded or undone.
    state: String,
    branch: String,
    /// Its tip. While it is held, you may build on this.
    #[serde(skip_serializing_if = "Option::is_none")]
    commit: Option<String>,
    /// Why it was held or refused: each names a rule, a path and a commit.
    findings: Vec<String>,
    /// The owner's reason for rejecting or undoing it.
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    superseded_by: Option<u64>,
    /// What to do next.
    #[serde(skip_serializing_if = "Option::is_none")]
    hint: Option<String>,
}

fn get_submission(call: &RelayCall, input: GetSubmission) -> Result<SubmissionState> {
    let submission = call.relay.submission(call.agent, input.number)?;
    let problem = messages::problem(&submission, Reader::Tools);
    Ok(SubmissionState {
        hint: problem.map(|problem| messages::hint(&problem.hint, Reader::Tools)),
        number: submission.number,
        state: submission.state.to_string(),
        branch: submission.target.as_str().to_owned(),
        commit: submission.new.map(Into::into),
        findings: submission.findings.iter().map(ToString::to_string).collect(),
        reason: submission.reason,
        superseded_by: submission.superseded_by,
    })
}
