//! Turning a session's updates into events.

use std::collections::VecDeque;

use serde_json::Value;

use crate::event::{Event, PlanStep};

const MAX_TEXT_CHARS: usize = 2000;
const MAX_PIECE_CHARS: usize = 64_000;
const MAX_PLAN_STEPS: usize = 50;
const MAX_CALLS_WAITING: usize = 64;

#[derive(Default)]
pub struct UpdateReader {
    /// The calls that have been announced before their input was known, each with its id and its title.
    waiting: VecDeque<(String, String)>,
}

impl UpdateReader {
    pub fn read(&mut self, update: &Value) -> Option<Event> {
        match update["sessionUpdate"].as_str()? {
            "agent_message_chunk" => {
                let text = update["content"]["text"].as_str()?;
                Some(Event::Said(format!("{text:.MAX_PIECE_CHARS$}")))
            }
            "tool_call" => self.read_call(update, String::new()),
            "tool_call_update" => {
                let id = shortened(&update["toolCallId"])?;
                let index = self.waiting.iter().position(|(waiting, _)| *waiting == id)?;
                let (_, title) = self.waiting.remove(index)?;
                self.read_call(update, title)
            }
            "plan" => {
                let entries = update["entries"].as_array()?.iter().take(MAX_PLAN_STEPS);
                Some(Event::Planned(entries.filter_map(plan_step).collect()))
            }
            _ => None,
        }
    }

    /// Some agents have the command in the title. Others announce a call by the tool's name, and give its input next.
    fn read_call(&mut self, call: &Value, earlier_title: String) -> Option<Event> {
        let input = &call["rawInput"];
        if let Some(command) = shortened(&input["command"]) {
            return Some(Event::Ran(command));
        }
        let title = shortened(&call["title"]).unwrap_or(earlier_title);
        // OpenCode fills in the folder before the model has written the command.
        let lacks_input =
            input.as_object().is_none_or(|fields| fields.keys().all(|name| name == "cwd"));
        // Gemini gives no input, and says no more of a command until it has ended. A tool's name is one word.
        let is_described = call["kind"] == "execute" && input.is_null() && title.contains(' ');
        let is_awaited = call["status"] == "pending" && lacks_input && !is_described;
        if is_awaited && self.waiting.len() < MAX_CALLS_WAITING {
            self.waiting.push_back((shortened(&call["toolCallId"])?, title));
            return None;
        }
        Some(Event::Ran(title))
    }
}

fn plan_step(entry: &Value) -> Option<PlanStep> {
    Some(PlanStep { text: shortened(&entry["content"])?, is_done: entry["status"] == "completed" })
}

fn shortened(text: &Value) -> Option<String> {
    Some(format!("{:.MAX_TEXT_CHARS$}", text.as_str()?))
}
