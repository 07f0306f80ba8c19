//! Reading the code, for an agent with no shell. Every reply is one bounded page.

use postern_relay::{FileKind, Page, Query, ReadTarget, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::context::{RelayCall, RelayContext, parse};
use super::tool::{Effect, Tool, ToolInfo};

pub fn tools(context: &RelayContext) -> [Tool; 5] {
    [
        context.tool(LIST_FILES, list_files),
        context.tool(READ_FILE, read_file),
        context.tool(SEARCH_CODE, search_code),
        context.tool(GET_LOG, get_log),
        context.tool(GET_DIFF, get_diff),
    ]
}

/// A tool's own arguments, and those that every tool in this file takes.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ReadRequest<Own> {
    #[serde(flatten)]
    own: Own,
    /// The full id of a commit. Leave it out for the branch's head.
    commit: Option<String>,
    /// The branch. Leave it out for your own.
    branch: Option<String>,
    /// The nextCursor of the page before. Keep the other arguments the same.
    cursor: Option<String>,
}

impl<Own> ReadRequest<Own> {
    fn target(&self, call: &RelayCall, path: Option<&str>) -> Result<ReadTarget> {
        Ok(ReadTarget {
            branch: call.branch(self.branch.clone())?,
            commit: parse(self.commit.clone())?,
            path: path.unwrap_or_default().to_owned(),
            cursor: parse(self.cursor.clone())?,
        })
    }
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Paged<Content> {
    /// The commit that was read. It is the baseCommit for changes to what you see here.
    commit: String,
    #[serde(flatten)]
    content: Content,
    /// Present when there is more.
    #[serde(skip_serializing_if = "Option::is_none")]
    next_cursor: Option<String>,
    /// How to go on.
    #[serde(skip_serializing_if = "Option::is_none")]
    hint: Option<&'static str>,
}

fn paged<Found, Content>(
    page: Page<Found>,
    encode: impl FnOnce(Found) -> Content,
) -> Paged<Content> {
    Paged {
        commit: page.commit.into(),
        content: encode(page.content),
        next_cursor: page.next.map(|cursor| cursor.to_string()),
        hint: page.next.map(|_| "there is more: repeat this call with nextCursor as cursor"),
    }
}

fn kind_name(kind: FileKind) -> &'static str {
    match kind {
        FileKind::File => "file",
        FileKind::Executable => "executable",
        FileKind::Link => "link",
        FileKind::Submodule => "submodule",
        FileKind::Folder => "folder",
    }
}

const LIST_FILES: ToolInfo = ToolInfo {
    name: "list_files",
    title: "List files",
    effect: Effect::Reads,
    description: "List the files of the repository, or of one folder. Start here to learn the layout. In a large \
        repository, pass recursive false to see one level at a time.",
};

#[derive(Deserialize, JsonSchema)]
struct ListFiles {
    /// A folder. Leave it out for the top.
    path: Option<String>,
    /// Include everything below the folder. True unless given.
    recursive: Option<bool>,
}

#[derive(Serialize, JsonSchema)]
struct Files {
    files: Vec<File>,
}

#[derive(Serialize, JsonSchema)]
struct File {
    path: String,
    /// file, executable, link, submodule or folder.
    kind: &'static str,
}

fn list_files(call: &RelayCall, input: ReadRequest<ListFiles>) -> Result<Paged<Files>> {
    let page = call.serving()?.list_files(
        &input.target(call, input.own.path.as_deref())?,
        input.own.recursive.unwrap_or(true),
    )?;
    Ok(paged(page, |found| Files {
        files: found
            .into_iter()
            .map(|file| File { path: file.path, kind: kind_name(file.kind) })
            .collect(),
    }))
}

const READ_FILE: ToolInfo = ToolInfo {
    name: "read_file",
    title: "Read a file",
    effect: Effect::Reads,
    description: "Read a text file, or a range of its lines. Read a file before you change it with commit_files. A long \
        file comes in pages. A link's content is its target, and a binary file has none.",
};

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct ReadFile {
    /// From the top of the repository.
    path: String,
    /// The first line to read, counting from 1.
    #[schemars(range(min = 1))]
    start_line: Option<usize>,
    /// The last line to read.
    #[schemars(range(min = 1))]
    end_line: Option<usize>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Text {
    /// file, executable or link.
    kind: &'static str,
    /// The size of the whole file.
    bytes: usize,
    binary: bool,
    total_lines: usize,
    /// The line that this page starts in.
    start_line: usize,
    /// If false, some bytes show as U+FFFD: change the file only by oldText and newText that are ASCII.
    utf8: bool,
    /// Present if the file is in Git LFS, and so content is only its pointer.
    #[serde(skip_serializing_if = "Option::is_none")]
    lfs: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    content: Option<String>,
}

fn read_file(call: &RelayCall, input: ReadRequest<ReadFile>) -> Result<Paged<Text>> {
    let page = call.serving()?.read_file(
        &input.target(call, Some(&input.own.path))?,
        (input.own.start_line, input.own.end_line),
    )?;
    Ok(paged(page, |file| Text {
        kind: kind_name(file.kind),
        bytes: file.size,
        binary: file.text.is_none(),
        utf8: file.is_utf8,
        lfs: file.lfs_size.map(lfs_note),
        total_lines: file.total_lines,
        start_line: file.first_line,
        content: file.text,
    }))
}

fn lfs_note(size: u64) -> String {
    format!(
        "this file is in Git LFS, and this is only its pointer; a clone with git-lfs gets its {size} bytes"
    )
}

const SEARCH_CODE: ToolInfo = ToolInfo {
    name: "search_code",
    title: "Search the code",
    effect: Effect::Reads,
    description: "Find the lines that contain some text, in every text file or under one path. Use it to locate a name \
        before reading the file around it.",
};

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct SearchCode {
    /// The text to find, within one line.
    query: String,
    /// Search only this file or folder.
    path: Option<String>,
    /// Read the query as a POSIX extended regular expression, in which \d is a digit too.
    #[serde(default)]
    regex: bool,
    /// Match upper and lower case alike.
    #[serde(default)]
    ignore_case: bool,
}

#[derive(Serialize, JsonSchema)]
struct Matches {
    matches: Vec<Match>,
}

#[derive(Serialize, JsonSchema)]
struct Match {
    path: String,
    line: u64,
    /// The line or, if it is long, the part of it around the match.
    text: String,
}

fn search_code(call: &RelayCall, input: ReadRequest<SearchCode>) -> Result<Paged<Matches>> {
    let target = input.target(call, input.own.path.as_deref())?;
    let page = call.serving()?.search(
        &target,
        &Query {
            text: input.own.query,
            is_regex: input.own.regex,
            ignore_case: input.own.ignore_case,
        },
    )?;
    Ok(paged(page, |found| Matches {
        matches: found
            .into_iter()
            .map(|hit| Match { path: hit.path, line: hit.line, text: hit.text })
            .collect(),
    }))
}

const GET_LOG: ToolInfo = ToolInfo {
    name: "get_log",
    title: "List commits",
    effect: Effect::Reads,
    description: "List the shared commits, newest first. Use it to see what has changed lately, or with a path to see \
        why a file is as it is. Older history may not be shared.",
};

#[derive(Deserialize, JsonSchema)]
struct GetLog {
    /// List only commits that touch this file or folder.
    path: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct Commits {
    commits: Vec<Commit>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Commit {
    id: String,
    author_name: String,
    committed_at: String,
    subject: String,
    /// The rest of the message, clipped if it is long.
    body: String,
}

fn get_log(call: &RelayCall, input: ReadRequest<GetLog>) -> Result<Paged<Commits>> {
    let commit = |entry: postern_relay::LogEntry| Commit {
        id: entry.id.into(),
        author_name: entry.author_name,
        committed_at: entry.committed_at,
        subject: entry.subject,
        body: entry.body,
    };
    let page = call.serving()?.history(&input.target(call, input.own.path.as_deref())?)?;
    Ok(paged(page, |found| Commits { commits: found.into_iter().map(commit).collect() }))
}

const GET_DIFF: ToolInfo = ToolInfo {
    name: "get_diff",
    title: "Show changes",
    effect: Effect::Reads,
    description: "Get a unified diff: what one commit changed or, with baseCommit, all that has changed since then. Use it \
        to check your own commit, or after a conflict to see what others did.",
};

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct GetDiff {
    /// The full id of the commit to compare with. Leave it out for the first parent.
    base_commit: Option<String>,
    /// Show only this file or folder.
    path: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct Diff {
    diff: String,
}

fn get_diff(call: &RelayCall, input: ReadRequest<GetDiff>) -> Result<Paged<Diff>> {
    let target = input.target(call, input.own.path.as_deref())?;
    Ok(paged(call.serving()?.diff(&target, parse(input.own.base_commit)?)?, |diff| Diff { diff }))
}
