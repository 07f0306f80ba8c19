//! The relay as an MCP server, and its tools for getting code out.

use std::io::Read;
use std::sync::Arc;

use base64::Engine;
use bytesize::ByteSize;
use postern_relay::{Agent, Code, Id, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::context::{RelayCall, RelayContext, parse};
use super::server::McpServer;
use super::tool::{Effect, Reply, Tool, ToolInfo};
use crate::tasks::TaskService;

const MAX_HAVES: usize = 1000;

const INSTRUCTIONS: &str = "This server is a gate to one Git repository on its owner's machine. \
    Start with get_task. When your commits are sent, mark the task ready with update_task, and wait for the owner's \
    answer with get_task. To read and change code from here, use list_files, read_file and search_code, then commit_files. \
    From a script with a shell, use clone_tar, commit in the clone, and send the commits with apply_patch_series or \
    apply_bundle. A submission lands whole, or not at all. One that fails with the code `held` is saved and waits for \
    the owner: do not send it again.";

const INSTRUCTIONS_FOR_A_CLONE: &str = "Start with get_task. Commit in your clone and push with Git. Then mark the task \
    ready with update_task, and wait for the owner's answer with get_task. A push that is held is saved and waits for the \
    owner: do not send it again.";

pub fn server(tools: Vec<Tool>) -> McpServer {
    McpServer::new("postern", INSTRUCTIONS, tools)
}

/// As [`server`], for an agent that has a clone. Of `own` tools it lists only those that Git can't stand for.
pub fn server_for_clone(mut own: Vec<Tool>, others: Vec<Tool>) -> McpServer {
    for tool in &mut own {
        tool.is_listed = super::tasks::FOR_A_CLONE.contains(&&*tool.definition.name);
    }
    own.extend(others);
    McpServer::new("postern", INSTRUCTIONS_FOR_A_CLONE, own)
}

/// A server of tools that have nothing to do with the repository, for an agent that is given its task in prompts.
pub fn server_for_run(tools: Vec<Tool>) -> McpServer {
    McpServer::new("postern", "These tools read the project's issues and pull requests.", tools)
}

/// `agent` is the caller on stdio. Pass `None` for HTTP, where each request's token names its caller.
pub fn tools(tasks: &Arc<TaskService>, agent: Option<Agent>, reply_limit: ByteSize) -> Vec<Tool> {
    let context = RelayContext { tasks: Arc::clone(tasks), agent, reply_limit };
    let own = [
        context.tool(CLONE_TAR, clone_tar),
        context.tool(GET_HEAD, get_head),
        context.tool(GET_BUNDLE, get_bundle),
    ];
    own.into_iter()
        .chain(super::submit::tools(&context))
        .chain([super::commit::tool(&context)])
        .chain(super::files::tools(&context))
        .chain(super::tasks::tools(&context))
        .collect()
}

const CLONE_TAR: ToolInfo = ToolInfo {
    name: "clone_tar",
    title: "Download a clone",
    effect: Effect::Reads,
    description: "Get the branch as a base64 tar of one folder: a Git clone of depth 1 with no remote, ready to commit \
        in. Call it from a script that decodes archiveData into a file. The reply is far too large for a model to read; \
        to look at code yourself, use list_files and read_file. If it fails with too_large, add compression, or pass \
        offset 0 and then each reply's headCommit as commit and nextOffset as offset, and join the decoded parts.",
};

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct CloneTar {
    /// The branch. Leave it out for your own.
    branch: Option<String>,
    /// Compress the tar. zstd is much the smaller.
    compression: Option<Compression>,
    /// The full id of the commit, to keep the parts of one archive together. Leave it out for the head.
    commit: Option<String>,
    /// Send one part, starting at this byte of the archive.
    offset: Option<u64>,
}

#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Compression {
    None,
    Zstd,
    Gzip,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Archive {
    repo_name: String,
    branch: String,
    /// The commit that is checked out.
    head_commit: String,
    archive_format: &'static str,
    compression: Compression,
    media_type: &'static str,
    encoding: &'static str,
    shallow: bool,
    depth: u32,
    includes_git_dir: bool,
    origin_policy: &'static str,
    /// The folder that the tar holds.
    suggested_directory_name: String,
    /// The size of the whole archive.
    total_bytes: u64,
    /// The SHA-256 of the whole archive.
    sha256: String,
    /// Where the next part starts. Absent from the last.
    #[serde(skip_serializing_if = "Option::is_none")]
    next_offset: Option<u64>,
    /// The archive, or this part of it, in base64.
    archive_data: String,
}

/// An archive whose data is moved into the reply, because serializing it would make a copy of many megabytes.
#[derive(JsonSchema)]
struct ArchiveReply(Archive);

impl Reply for ArchiveReply {
    fn into_value(mut self) -> serde_json::Result<Value> {
        let data = std::mem::take(&mut self.0.archive_data);
        let mut value = self.0.into_value()?;
        value["archiveData"] = data.into();
        Ok(value)
    }
}

fn clone_tar(call: &RelayCall, input: CloneTar) -> Result<ArchiveReply> {
    let branch = call.branch(input.branch)?;
    let compression = input.compression.unwrap_or(Compression::None);
    let (method, media_type) = match compression {
        Compression::None => (postern_relay::Compression::None, "application/x-tar"),
        Compression::Zstd => (postern_relay::Compression::Zstd, "application/zstd"),
        Compression::Gzip => (postern_relay::Compression::Gzip, "application/gzip"),
    };
    let offset = input.offset.unwrap_or(0);
    let snapshot = call.serving()?.snapshot(&branch, parse(input.commit)?, method, offset == 0)?;
    let size = snapshot.size;
    let commit = snapshot.commit;
    if offset >= size {
        return Err(Code::InvalidInput
            .problem(
                format!("the archive has only {size} bytes"),
                "use nextOffset from the last part",
            )
            .into());
    }
    if input.offset.is_none() && size > call.payload_limit() {
        let message = format!(
            "the archive is {} in base64, and a reply is limited to {}",
            ByteSize(size / 3 * 4),
            call.reply_limit
        );
        let hint = format!(
            "ask for compression \"zstd\" or \"gzip\"; or fetch it in parts, with commit \"{commit}\" and offset 0, \
             then each reply's nextOffset, and join the decoded parts"
        );
        return Err(Code::TooLarge.problem(message, hint).into());
    }
    Ok(ArchiveReply(Archive {
        repo_name: call.repo_name(),
        branch: branch.into(),
        head_commit: commit.into(),
        archive_format: "tar",
        compression,
        media_type,
        encoding: "base64",
        shallow: true,
        depth: 1,
        includes_git_dir: true,
        origin_policy: "removed",
        suggested_directory_name: snapshot.folder_name.clone(),
        total_bytes: size,
        sha256: snapshot.sha256.clone(),
        next_offset: Some(offset + call.payload_limit()).filter(|next| *next < size),
        archive_data: base64_of(snapshot.part(offset, call.payload_limit())?)?,
    }))
}

/// Encodes block by block, so that the whole input and its base64 are never in memory together.
fn base64_of(mut input: impl Read) -> std::io::Result<String> {
    let engine = cfg_select! {
        any(target_arch = "x86_64", target_arch = "aarch64") => {
            base64::engine::Simd::standard(base64::engine::general_purpose::PAD)
        }
        _ => base64::engine::general_purpose::STANDARD,
    };
    let mut text = String::new();
    let mut block = Vec::new();
    while input.by_ref().take(3 << 16).read_to_end(&mut block)? > 0 {
        engine.encode_string(&block, &mut text);
        block.clear();
    }
    Ok(text)
}

const GET_HEAD: ToolInfo = ToolInfo {
    name: "get_head",
    title: "Read the branch's head",
    effect: Effect::Reads,
    description: "Get the newest commit of the branch. Call it just before apply_patch_series and pass its headCommit as \
        expectedHead, or to see whether the branch has moved.",
};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct GetHead {
    /// The branch. Leave it out for your own.
    branch: Option<String>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Head {
    repo_name: String,
    branch: String,
    head_commit: String,
    head_short_commit: String,
    head_author_name: String,
    head_author_email: String,
    /// In ISO 8601, with the committer's offset.
    head_committed_at: String,
    head_subject: String,
}

fn get_head(call: &RelayCall, input: GetHead) -> Result<Head> {
    let branch = call.branch(input.branch)?;
    let head = call.serving()?.head(&branch)?;
    Ok(Head {
        repo_name: call.repo_name(),
        branch: branch.into(),
        head_commit: head.id.into(),
        head_short_commit: head.short,
        head_author_name: head.author_name,
        head_author_email: head.author_email,
        head_committed_at: head.committed_at,
        head_subject: head.subject,
    })
}

const GET_BUNDLE: ToolInfo = ToolInfo {
    name: "get_bundle",
    title: "Download new commits",
    effect: Effect::Reads,
    description: "Bring a clone up to date: get the branch's new commits as a base64 Git bundle. Use it after stale_head, \
        conflict or idsPreserved false. From a script, decode bundleData into FILE and run `git pull --rebase FILE BRANCH`. \
        With nothing new, there is no bundleData. If Git says that it lacks prerequisite commits, clone again.",
};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct GetBundle {
    /// Full ids of commits that the clone has, such as `git rev-list -100 HEAD`. Ones that aren't shared are ignored.
    #[serde(default)]
    have: Vec<String>,
    /// The branch. Leave it out for your own.
    branch: Option<String>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Bundle {
    branch: String,
    head_commit: String,
    /// True when the clone has the head already.
    up_to_date: bool,
    /// The bundle, in base64.
    #[serde(skip_serializing_if = "Option::is_none")]
    bundle_data: Option<String>,
}

fn get_bundle(call: &RelayCall, input: GetBundle) -> Result<Bundle> {
    if input.have.len() > MAX_HAVES {
        return Err(Code::TooLarge
            .problem(format!("`have` is limited to {MAX_HAVES} commits"), "name only the newest")
            .into());
    }
    let have: Vec<Id> = input.have.iter().map(|id| id.parse()).collect::<Result<_, _>>()?;
    let branch = call.branch(input.branch)?;
    let (head, bundle) = call.serving()?.bundle(&branch, &have, ByteSize(call.payload_limit()))?;
    Ok(Bundle {
        branch: branch.into(),
        head_commit: head.into(),
        up_to_date: bundle.is_none(),
        bundle_data: bundle.map(|data| base64_of(data.as_slice())).transpose()?,
    })
}
