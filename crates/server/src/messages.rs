//! What agents are told. The relay says what happened, and the next step is worded here, for whoever will read it.

use postern_relay::{Code, Hint, Id, Outcome, Problem, State, Submission};

/// How an agent reaches Postern, and so what it can be asked to do.
#[derive(Clone, Copy, PartialEq)]
pub enum Reader {
    Git,
    Tools,
}

/// Commits that are on the branch, or in a dry run would be.
pub struct Receipt {
    /// `None` for a dry run, and when the branch had the commits already.
    pub number: Option<u64>,
    pub previous_head: Option<Id>,
    pub new_head: Id,
    pub commits: Vec<Id>,
    pub merged: bool,
    pub ids_preserved: bool,
}

/// Anything but a landing reaches the agent as a failure, so that it can't believe that its work is on the branch.
pub fn receipt(outcome: Outcome, reader: Reader) -> Result<Receipt, Problem> {
    let (submission, number) = match outcome {
        Outcome::Forbidden { problem, .. } => return Err(problem),
        Outcome::AlreadyThere { head, ids_preserved } => {
            return Ok(Receipt {
                number: None,
                previous_head: Some(head),
                new_head: head,
                commits: Vec::new(),
                merged: false,
                ids_preserved,
            });
        }
        Outcome::DryRun(submission) => match dry_run_problem(&submission) {
            Some(problem) => return Err(problem),
            None => (submission, None),
        },
        Outcome::Recorded { submission, .. } | Outcome::Repeated(submission) => {
            if let Some(problem) = problem(&submission, reader) {
                return Err(problem);
            }
            let number = submission.number;
            (submission, Some(number))
        }
    };
    let damaged = || {
        Code::Internal.problem("the journal has no commit for this submission", "tell the owner")
    };
    Ok(Receipt {
        number,
        previous_head: submission.old,
        new_head: submission.new.ok_or_else(damaged)?,
        commits: submission.commits,
        merged: submission.merged,
        ids_preserved: submission.original_ids.is_none(),
    })
}

/// Says what became of a submission, unless it has landed.
pub fn problem(submission: &Submission, reader: Reader) -> Option<Problem> {
    let number = submission.number;
    let findings = findings(submission);
    let (decision, later_one) = match reader {
        Reader::Git => (
            "later, the same push shows the owner's decision",
            "pushing your newest commit shows what became of the later one",
        ),
        Reader::Tools => (
            "get_submission shows the owner's decision",
            "get_submission shows what became of the later one",
        ),
    };
    let problem = match submission.state {
        State::Landed => return None,
        State::Held => Code::Held.problem(
            format!("submission {number} is held for the owner's review{findings}"),
            format!(
                "your work is saved, so do not retry; {decision}\n  you may build on it, as commit {}",
                submission.new.map(String::from).unwrap_or_default()
            ),
        ),
        State::Refused => Code::Refused.problem(
            format!("submission {number} was refused{findings}"),
            "nothing was saved; take out what is named here, and send the rest",
        ),
        State::Rejected => {
            let reason = submission.reason.as_deref().unwrap_or("no reason given");
            Code::Rejected.problem(
                format!("the owner rejected submission {number}: {reason}"),
                "do not send these commits again; start from the branch's head",
            )
        }
        State::Superseded => {
            let later = submission.superseded_by.unwrap_or_default();
            Code::Superseded.problem(
                format!("submission {number} was superseded by submission {later}"),
                format!("do not retry; {later_one}"),
            )
        }
        State::Undone => Code::Undone.problem(
            format!(
                "submission {number} landed, and the owner has undone it with a revert{}",
                submission.reason.as_ref().map(|reason| format!(": {reason}")).unwrap_or_default()
            ),
            "do not send these commits again; fetch the branch and go on from its head",
        ),
    };
    Some(Problem { number: Some(number), ..problem })
}

fn dry_run_problem(submission: &Submission) -> Option<Problem> {
    let (code, verdict) = match submission.state {
        State::Landed => return None,
        State::Held => (Code::Held, "held for the owner's review"),
        _ => (Code::Refused, "refused"),
    };
    let message = format!("this would be {verdict}{}", findings(submission));
    Some(code.problem(message, "this was a dry run, so nothing was saved"))
}

/// Lists each finding on a new, indented line.
fn findings(submission: &Submission) -> String {
    submission.findings.iter().map(|finding| format!("\n  {finding}")).collect()
}

/// Words the next step for an agent. Only a rebase can be asked of both kinds of reader, and in different ways.
pub fn hint(hint: &Hint, reader: Reader) -> String {
    let words = match hint {
        Hint::Text(text) => text,
        Hint::Owner(_) => "only the owner can mend this, so keep your work and tell them",
        Hint::Rebase if reader == Reader::Git => "run `git pull --rebase`, and push again",
        Hint::Rebase => {
            "call get_bundle with the commits you have, rebase onto the head, and send again"
        }
        Hint::ReadFilesAgain => {
            "read those files again at the commit that get_head gives, and send it as baseCommit"
        }
        Hint::SendResolution { their_commit } => {
            return format!(
                "nothing was saved; call this again with theirCommit {their_commit}, and with each of these paths in resolved"
            );
        }
        Hint::AskForConflicts => {
            "nothing was saved; call this with no arguments, to get the conflicts as they are now"
        }
        Hint::FindPath => "find the path with list_files or search_code",
        Hint::ListFolder => "list a folder with list_files; a submodule's content isn't shared",
        Hint::ReadHead => {
            "a held commit can be built on but not read, and the owner may have taken others back; get_head gives the head"
        }
        Hint::NameClonedCommit => {
            "add the commit that you cloned to `have`; if it is there, or you have none, clone again with clone_tar"
        }
        Hint::NameNewerCommits => {
            "name newer commits in `have`, or start afresh with clone_tar, which can send in parts"
        }
        Hint::SendWholeSeries => {
            "nothing landed; send the whole, unedited output of `git format-patch --stdout --always --no-relative BASE..HEAD`, \
             in base64 if it may be changed on the way, or use apply_bundle"
        }
        Hint::SendAsBundle => {
            "patches can't carry a merge: send these commits with apply_bundle, or rebase them first"
        }
        Hint::CheckLfsContent => {
            "nothing was kept; `git lfs fsck` finds damaged content in your clone"
        }
        Hint::AskOwnerForLfsContent => {
            "ask them to run `git lfs fetch --all`; to go on with only the pointer, give Git `-c lfs.skipdownloaderrors=true`"
        }
        Hint::SendWholeBundle => "send the output of `git bundle create - BASE..HEAD`, in base64",
        Hint::AskOwnerToShare => {
            "keep your work, ask the owner to run `postern status`, and send it again later"
        }
        Hint::UseGitForLargeFile => "use git fetch and git push for files of this size",
        Hint::DoWithoutLfs => {
            "leave LFS files out of your commits; to check out only their pointers, set GIT_LFS_SKIP_SMUDGE=1"
        }
        Hint::NameExpectedTree => "send it with expectedTree, or make it with --no-renames",
    };
    words.to_owned()
}
