//! What a run remembers of its agent and of what that has been told. It is stored as JSON.

use postern_relay::Id;
use serde::{Deserialize, Serialize};

const MAX_LANDINGS_REMEMBERED: usize = 8;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Memory {
    /// The agent's own name for the conversation.
    pub session: Option<String>,
    /// The run has got past waiting for the task that its own comes after.
    pub has_begun: bool,
    /// A turn has ended in that session, so the agent knows its task.
    pub is_briefed: bool,
    /// What the next prompt is to hold. It stays here until the turn that it began has ended.
    pub pending: Vec<Feedback>,
    /// A prompt has been sent, and its turn has not ended.
    pub is_in_turn: bool,
    /// A turn has ended, and its work has yet to be passed on.
    pub ended_turn: Option<EndedTurn>,
    /// How many turns have ended since the owner's last word.
    pub unattended_turns: u64,

    /// The last entry of the conversation that has been searched for feedback.
    pub collected_up_to: u64,
    /// The last one that came before a turn which has ended.
    pub answered_up_to: u64,
    /// The branch's tip, as far as the agent has made it or has been told of it.
    pub known_tip: Option<Id>,
    /// These stand for things that the agent has been told of, so that it is told only once.
    pub told_conflict: Option<String>,
    pub told_failures: Vec<String>,
    pub told_hold: Option<String>,
    pub told_leftovers: Option<String>,
    pub told_parent: Option<String>,
    pub told_push_failure: Option<String>,

    /// The latest, newest first. What the owner does to the branch is measured from there, so that a commit which they
    /// amend or drop isn't taken for new work.
    pub landings: Vec<Landing>,
    /// The last commit that the gate has held or turned down.
    pub sent: Option<Id>,
    /// The last tip on which the checks have been run.
    pub checked_tip: Option<Id>,
}

impl Default for Memory {
    fn default() -> Self {
        Self {
            session: None,
            has_begun: false,
            is_briefed: false,
            pending: vec![Feedback::Task],
            is_in_turn: false,
            ended_turn: None,
            unattended_turns: 0,
            collected_up_to: 0,
            answered_up_to: 0,
            known_tip: None,
            told_conflict: None,
            told_failures: Vec::new(),
            told_hold: None,
            told_leftovers: None,
            told_parent: None,
            told_push_failure: None,
            landings: Vec::new(),
            sent: None,
            checked_tip: None,
        }
    }
}

impl Memory {
    pub fn note_landing(&mut self, landing: Landing) {
        self.known_tip = Some(landing.commit);
        self.landings.insert(0, landing);
        self.landings.truncate(MAX_LANDINGS_REMEMBERED);
    }
}

/// An agent's commit has become the branch's tip.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Landing {
    /// Its id in the conversation.
    pub entry: u64,
    pub commit: Id,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct EndedTurn {
    pub last_message: String,
    /// The protocol's reason, if the agent didn't end it as usual.
    pub cut_short: Option<String>,
    pub was_reminder: bool,
}

/// A reason to wake the agent.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Feedback {
    /// It has yet to begin.
    Task,
    /// An entry of the conversation, by its id. A comment's lines are looked up when the prompt is written.
    Entry(u64),
    Hold {
        entry: u64,
        submission: u64,
    },
    BranchMoved {
        from: Id,
        to: Id,
    },
    Conflict {
        paths: Vec<String>,
    },
    /// The task before it has been revised or merged.
    ParentMoved,
    FailedCheck {
        name: String,
        output: Option<String>,
    },
    /// It holds their list.
    Leftovers(String),
    /// It holds what Git printed.
    NotPushed(String),
}
