//! All that there is to read of a task or a submission, and the parts into which it can be cut.

use std::collections::BTreeMap;

use bstr::BString;
use postern_git::{Id, Node};
use postern_relay::{Code, Finding, WorkVersion};
use postern_tasks::ChangeSpan;

use crate::error::Result;

pub type FindingsByPath = BTreeMap<BString, Vec<Finding>>;

#[derive(Clone, Copy, PartialEq)]
pub enum WorkPart {
    All,
    /// What has come since the owner last read it.
    New,
    Commit(Id),
}

pub struct Work {
    pub(crate) span: ChangeSpan,
    /// Parents first.
    pub commits: Vec<Node>,
    /// The commits that it would take off its branch.
    pub dropped: Vec<Node>,
    /// What the owner will have read, once they have been shown all of it.
    pub version: WorkVersion,
    /// The last other version that the owner has read.
    pub last_read: Option<WorkVersion>,
    /// What the change itself doesn't show.
    pub remarks: Vec<String>,
    pub findings: FindingsByPath,
}

impl Work {
    pub fn span_of(&self, part: WorkPart) -> Result<ChangeSpan> {
        match (part, &self.last_read) {
            (WorkPart::New, Some(read)) => Ok(self.span.after(read)),
            (WorkPart::All | WorkPart::New, _) => Ok(self.span.clone()),
            (WorkPart::Commit(id), _) => {
                let Some(node) = self.commits.iter().find(|node| node.id == id) else {
                    let message =
                        format!("commit {} is not part of this work any more", id.short());
                    let hint = "choose all changes, or another commit";
                    return Err(Code::NotFound.error(message, hint).into());
                };
                Ok(self.span.of_commit(node))
            }
        }
    }
}
