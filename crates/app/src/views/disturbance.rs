//! A landing that a Git command of the owner's has worked against: what happened, and the Git command that mends it.

use std::fmt;

use postern_relay::{Disturbance, Disturbed};
use postern_text::{escape, quote};
use serde::Serialize;

#[derive(Serialize)]
pub struct DisturbanceView {
    number: u64,
    branch: String,
    kind: DisturbanceKind,
    /// The ref that keeps the submission's commits.
    #[serde(rename = "ref")]
    reference: String,
    remedy: String,
}

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
enum DisturbanceKind {
    SetBack,
    BranchDeleted,
    ReverseStaged,
}

impl DisturbanceView {
    pub fn of(landing: &Disturbed) -> Self {
        let branch = landing.submission.target.as_str();
        let reference = &landing.reference;
        let (kind, remedy) = match &landing.disturbance {
            Disturbance::SetBack => (DisturbanceKind::SetBack, format!("git merge {reference}")),
            Disturbance::BranchDeleted => (
                DisturbanceKind::BranchDeleted,
                format!("git branch {} {reference}", quote(branch)),
            ),
            Disturbance::ReverseStaged { root, old, head } => {
                let root = quote(&root.to_string_lossy());
                (
                    DisturbanceKind::ReverseStaged,
                    format!("git -C {root} read-tree -um {old} {head}"),
                )
            }
        };
        Self {
            number: landing.submission.number,
            branch: branch.to_owned(),
            kind,
            reference: reference.to_string(),
            remedy,
        }
    }
}

/// The page has no button for any of this, so every reader gets the same words.
impl fmt::Display for DisturbanceView {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let branch = escape(&self.branch);
        write!(formatter, "submission {} landed on {branch}, which ", self.number)?;
        match self.kind {
            DisturbanceKind::SetBack => {
                write!(formatter, "was then set back\n  to bring it back, on {branch}")?;
            }
            DisturbanceKind::BranchDeleted => {
                write!(formatter, "was then deleted\n  to bring it back")?;
            }
            DisturbanceKind::ReverseStaged => {
                writeln!(
                    formatter,
                    "is checked out as it was before, so your next commit there would revert it"
                )?;
                write!(formatter, "  to bring the files up to date")?;
            }
        }
        writeln!(formatter, ": {}", self.remedy)?;
        write!(formatter, "  if you meant that: git update-ref -d {}", self.reference)
    }
}
