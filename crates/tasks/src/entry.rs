//! An entry in a task's conversation: a comment, or something that happened.

use std::fmt;
use std::ops::RangeInclusive;
use std::str::FromStr;

use jiff::Timestamp;
use postern_git::Id;
use postern_relay::now;
use serde::de::IntoDeserializer;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq)]
pub enum Author {
    Owner,
    /// An agent, by its token's name.
    Agent(String),
}

impl Author {
    pub fn agent(&self) -> Option<&str> {
        match self {
            Self::Owner => None,
            Self::Agent(name) => Some(name),
        }
    }
}

/// A token may have been named `owner`. No token's name has a colon.
impl fmt::Display for Author {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Owner => formatter.write_str("owner"),
            Self::Agent(name) if name.eq_ignore_ascii_case("owner") => {
                write!(formatter, "token:{name}")
            }
            Self::Agent(name) => formatter.write_str(name),
        }
    }
}

/// What an entry records. The names of the variants are stored.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TaskEntryKind {
    Comment,
    Ready,
    Landed,
    Held,
    Refused,
    Superseded,
    Accepted,
    Rejected,
    Undone,
    CheckPassed,
    CheckFailed,
    Merged,
    Closed,
    Reopened,
    Edited,
    Retargeted,
    /// The owner has moved the branch with Git.
    BranchChanged,
    /// The owner has taken the task's merge back.
    Reverted,
    ParentRevised,
    ParentMerged,
    ParentDropped,
}

impl fmt::Display for TaskEntryKind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}

impl FromStr for TaskEntryKind {
    type Err = serde::de::value::Error;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        Self::deserialize(name.into_deserializer())
    }
}

/// One item in a task's conversation.
#[derive(Clone)]
pub struct TaskEntry {
    /// Later entries have higher ids.
    pub id: u64,
    pub at: Timestamp,
    pub author: Author,
    pub kind: TaskEntryKind,
    /// A comment's words; or a subject with its findings, a reason, or a check's name.
    pub text: String,
    pub reply_to: Option<u64>,
    pub submission: Option<u64>,
    /// The commit that a submission offered, that is ready or was checked, or that the lines were quoted from.
    pub commit: Option<Id>,
    pub place: Option<CommentLocation>,
    /// The owner is done with this comment.
    pub is_resolved: bool,
}

impl TaskEntry {
    /// Makes an entry for something that happens now. It has no id yet.
    pub(crate) fn new(author: Author, kind: TaskEntryKind, text: impl Into<String>) -> Self {
        Self {
            id: 0,
            at: now(),
            author,
            kind,
            text: text.into(),
            reply_to: None,
            submission: None,
            commit: None,
            place: None,
            is_resolved: false,
        }
    }

    pub fn is_on_removed_lines(&self) -> bool {
        self.place.as_ref().is_some_and(|place| place.is_removed)
    }

    /// Says what happened, in Postern's own words: to follow the author's name, and lead into the text.
    pub fn action(&self) -> String {
        let number = self.submission.unwrap_or_default();
        let commit = self.commit.map(Id::short).unwrap_or_default();
        match (self.kind, self.reply_to) {
            (TaskEntryKind::Comment, None) => format!("wrote comment {}", self.id),
            (TaskEntryKind::Comment, Some(earlier)) => {
                format!("wrote comment {}, in reply to {earlier}", self.id)
            }
            (TaskEntryKind::Ready, _) => format!("marked {commit} ready for review"),
            (TaskEntryKind::Landed, _) => format!("landed submission {number}, at {commit}"),
            (TaskEntryKind::Held, _) => {
                format!("sent submission {number}, at {commit}, which was held")
            }
            (TaskEntryKind::Refused, _) => format!("sent submission {number}, which was refused"),
            (TaskEntryKind::Superseded, _) => {
                format!("sent later work in place of submission {number}")
            }
            (TaskEntryKind::Accepted, _) => format!("accepted submission {number}"),
            (TaskEntryKind::Rejected, _) => format!("rejected submission {number}"),
            (TaskEntryKind::Undone, _) => format!("undid submission {number} with a revert"),
            (TaskEntryKind::CheckPassed, _) => format!("had a check run on {commit}, which passed"),
            (TaskEntryKind::CheckFailed, _) => format!("had a check run on {commit}, which failed"),
            (TaskEntryKind::Merged, _) => format!("merged the task, at {commit}"),
            (TaskEntryKind::Closed, _) => "closed the task".to_owned(),
            (TaskEntryKind::Reopened, _) => "reopened the task".to_owned(),
            (TaskEntryKind::Edited, _) => "edited the task".to_owned(),
            (TaskEntryKind::Retargeted, _) => "changed what the task builds on".to_owned(),
            (TaskEntryKind::BranchChanged, _) => format!("changed the branch by hand, to {commit}"),
            (TaskEntryKind::Reverted, _) => format!("reverted the task's merge, with {commit}"),
            (TaskEntryKind::ParentRevised, _) => "revised the task before this one".to_owned(),
            (TaskEntryKind::ParentMerged, _) => "merged the task before this one".to_owned(),
            (TaskEntryKind::ParentDropped, _) => "dropped the task before this one".to_owned(),
        }
    }
}

/// Returns typed text as it is stored: with one kind of line end, and no empty lines around it.
pub fn tidy(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n").trim_end().trim_start_matches('\n').to_owned()
}

/// Some lines of a file, counted from 1.
#[derive(Clone, Debug, PartialEq)]
pub struct FileLines {
    pub path: String,
    pub range: RangeInclusive<usize>,
}

impl FromStr for FileLines {
    type Err = &'static str;

    fn from_str(typed: &str) -> Result<Self, Self::Err> {
        parse_file_lines(typed).ok_or(
            "give a path and a line, or a range of lines, as in src/cart.rs:20 or src/cart.rs:20-24",
        )
    }
}

fn parse_file_lines(typed: &str) -> Option<FileLines> {
    let (path, numbers) = typed.trim().trim_end_matches(':').rsplit_once(':')?;
    let (first, last) = numbers.split_once('-').unwrap_or((numbers, numbers));
    let first: usize = first.trim().parse().ok()?;
    let last: usize = last.trim().parse().ok()?;
    if first == 0 || last < first {
        return None;
    }
    Some(FileLines { path: path.to_owned(), range: first..=last })
}

impl fmt::Display for FileLines {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let path = &self.path;
        let first = self.range.start();
        let last = self.range.end();
        if first == last {
            write!(formatter, "{path}:{first}")
        } else {
            write!(formatter, "{path}:{first}-{last}")
        }
    }
}

/// The lines that a comment is on.
#[derive(Clone, Debug, PartialEq)]
pub struct CommentLocation {
    /// Where the lines are in the task's newest work or, if they are gone, where they would be.
    pub lines: FileLines,
    pub is_outdated: bool,
    /// The lines as they were when the comment was made.
    pub quote: String,
    /// Whether the task removes these lines.
    pub is_removed: bool,
}

/// The lines that a new comment is to be on.
#[derive(Clone)]
pub struct CommentAnchor {
    pub lines: FileLines,
    /// The commit in which the lines are counted. `None` for what the owner last read, or else the task's newest work.
    pub commit: Option<Id>,
    /// The path that is meant if the commit has no file at that of `lines`.
    pub other_path: Option<String>,
    /// That commit is from before the task's work, which removes them.
    pub is_removed: bool,
}
