//! A landing that a Git command of the owner's has worked against: what happened, and the command that mends it.

use postern_relay::{Disturbance, Disturbed};
use postern_text::{escape, quote};
use serde_json::{Value, json};

fn remedy(Disturbed { submission, reference, disturbance }: &Disturbed) -> String {
    match disturbance {
        Disturbance::SetBack => format!("git merge {reference}"),
        Disturbance::BranchDeleted => {
            format!("git branch {} {reference}", quote(submission.target.as_str()))
        }
        Disturbance::ReverseStaged { root, old, head } => {
            format!("git -C {} read-tree -um {old} {head}", quote(&root.to_string_lossy()))
        }
    }
}

pub fn describe(landing: &Disturbed) -> String {
    let (number, branch) = (landing.submission.number, escape(landing.submission.target.as_str()));
    let (what, cure) = match landing.disturbance {
        Disturbance::SetBack => {
            ("was then set back".to_owned(), format!("to bring it back, on {branch}"))
        }
        Disturbance::BranchDeleted => {
            ("was then deleted".to_owned(), "to bring it back".to_owned())
        }
        Disturbance::ReverseStaged { .. } => (
            "is checked out as it was before, so your next commit there would revert it".to_owned(),
            "to bring the files up to date".to_owned(),
        ),
    };
    format!(
        "submission {number} landed on {branch}, which {what}\n  {cure}: {}\n  if you meant that: git update-ref -d {}",
        remedy(landing),
        landing.reference
    )
}

pub fn as_json(landing: &Disturbed) -> Value {
    let kind = match landing.disturbance {
        Disturbance::SetBack => "set_back",
        Disturbance::BranchDeleted => "branch_deleted",
        Disturbance::ReverseStaged { .. } => "reverse_staged",
    };
    json!({
        "number": landing.submission.number,
        "branch": landing.submission.target.as_str(),
        "kind": kind,
        "ref": landing.reference,
        "remedy": remedy(landing),
    })
}
