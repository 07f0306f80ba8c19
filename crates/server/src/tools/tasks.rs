//! The tools for tasks. Their descriptions teach the loop: read, work, mark ready, wait, revise.

use std::sync::Arc;

use postern_relay::{Branch, Result};
use postern_tasks::{TaskEntryKind, Update};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::catch_up;
use super::context::{RelayCall, RelayContext, attached, parse};
use super::error::ToolError;
use super::tool::{Effect, Tool, ToolInfo};
use crate::tasks::json::{Details, Summary};
use crate::tasks::{parse_cursor, warning_about};

/// The tools that an agent needs if it has a clone. It does the rest with Git.
pub const FOR_A_CLONE: [&str; 2] = [GET_TASK.name, UPDATE_TASK.name];

pub fn tools(context: &RelayContext) -> [Tool; 4] {
    [
        context.tool(LIST_TASKS, list_tasks),
        get_task(context.clone()),
        context.tool(UPDATE_TASK, update_task),
        catch_up::tool(context),
    ]
}

const LIST_TASKS: ToolInfo = ToolInfo {
    name: "list_tasks",
    title: "List your tasks",
    effect: Effect::Reads,
    description: "List the tasks on the branches that you may write. If you were given one task, skip this and call get_task.",
};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ListTasks {
    /// Only the task on this branch.
    branch: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct TaskList {
    tasks: Vec<Summary>,
}

fn list_tasks(call: &RelayCall, input: ListTasks) -> Result<TaskList> {
    let only: Option<Branch> = parse(input.branch)?;
    let mut tasks = call.tasks.list(call.agent)?;
    tasks.retain(|task| only.as_ref().is_none_or(|only| *only == task.branch));
    Ok(TaskList { tasks: tasks.iter().map(|task| call.tasks.summary(task)).collect() })
}

const GET_TASK: ToolInfo = ToolInfo {
    name: "get_task",
    title: "Read your task, or wait for the owner",
    effect: Effect::Reads,
    description: "Call this first. It gives what to do, the owner's comments with the lines that they are on, checks, and \
        all that has happened. Do the work, commit it, and call update_task with ready. Then call this with the last \
        cursor as after, and wait 50: it returns as soon as the owner acts. If nothing is new, call it again with the next round. Revise, reply \
        and mark ready again, until the state is merged or closed. Reading uses nothing up.",
};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct GetTask {
    /// The cursor of an earlier reply, to get only the comments and events since. Leave it out for all of them.
    after: Option<String>,
    /// If nobody else has added anything, wait this many seconds for them to, up to 50.
    wait: Option<f64>,
    /// Count up from 1 while you wait again, since some hosts stop at a call that is repeated unchanged.
    #[serde(rename = "round")]
    _round: Option<u64>,
    /// The task's branch. Leave it out for your own.
    branch: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct TaskReply {
    #[serde(flatten)]
    details: Details,
    /// Pass it as after next time.
    cursor: String,
    /// True if the conversation is too long for one reply. Call again with the cursor.
    more: bool,
    /// What to do next.
    next: String,
}

fn get_task(context: RelayContext) -> Tool {
    Tool::new(GET_TASK, move |input: GetTask, extensions| {
        let agent = context.caller(&extensions);
        let tasks = Arc::clone(&context.tasks);
        async move {
            let agent = agent?;
            let waiting = attached(&extensions)
                .ok_or_else(|| ToolError::internal("the call has no way to wait"))?;
            let reading = async {
                let from = (parse(input.branch)?, parse_cursor(input.after.as_deref())?);
                tasks.wait(&agent, from, input.wait.unwrap_or_default(), &waiting).await
            };
            let reading = reading.await.map_err(|error| tasks.relay.disclose(error))?;
            let cursor = reading.conversation.cursor.to_string();
            let more = reading.conversation.has_more;
            Ok(TaskReply { next: reading.next_step(), details: reading.details, cursor, more })
        }
    })
}

const UPDATE_TASK: ToolInfo = ToolInfo {
    name: "update_task",
    title: "Comment on your task, or ask for review",
    effect: Effect::Adds,
    description: "Write to the owner: ask a question, answer a comment, or say what you did. Set ready once all of your \
        commits are sent, to ask for review; a later commit, or a comment of the owner's, clears it. Then wait for the \
        answer with get_task.",
};

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct UpdateTask {
    /// Up to 16 KiB of text.
    comment: Option<String>,
    /// The id of the comment that this one answers.
    #[schemars(range(min = 1))]
    reply_to: Option<u64>,
    /// Ask the owner to review your work.
    #[serde(default)]
    ready: bool,
    /// The task's branch. Leave it out for your own.
    branch: Option<String>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Updated {
    #[serde(flatten)]
    summary: Summary,
    /// The id of the comment, if one was added. Sending the last one again adds nothing.
    #[serde(skip_serializing_if = "Option::is_none")]
    comment_id: Option<u64>,
    /// Something that you may have overlooked.
    #[serde(skip_serializing_if = "Option::is_none")]
    warning: Option<&'static str>,
}

fn update_task(
    call: &RelayCall,
    UpdateTask { comment, reply_to, ready, branch }: UpdateTask,
) -> Result<Updated> {
    // No comment has the id 0, which models send for a number that they mean to leave out.
    let update = Update { comment, reply_to: reply_to.filter(|id| *id > 0), at: None, ready };
    let (task, added) = call.tasks.update(call.agent, parse(branch)?, &update)?;
    let comment_id =
        added.iter().find(|entry| entry.kind == TaskEntryKind::Comment).map(|entry| entry.id);
    Ok(Updated { summary: call.tasks.summary(&task), comment_id, warning: warning_about(&task) })
}
