//! The owner's side: seeing submissions and branches. All of it works while a server runs.

mod decide;

use std::collections::BTreeSet;
use std::io::{self, Write};

use bstr::ByteSlice;

use crate::error::{Code, Result};
use crate::journal::Journal;
use crate::mirror::Served;
use crate::names::{Branch, Id};
use crate::repository::Repository;
use crate::submission::{State, Submission};
use crate::wording::list;

/// A branch that has been shared, measured against the owner's HEAD.
pub struct BranchStatus {
    pub branch: Branch,
    pub tip: Id,
    pub ahead: usize,
    pub behind: usize,
}

/// The submission with this number or, with none, the only held one.
fn choose(journal: &Journal, number: Option<u64>) -> Result<&Submission> {
    if let Some(number) = number {
        let unknown = || {
            Code::NotFound
                .error(format!("there is no submission {number}"), "`postern log` lists them")
        };
        return journal.submissions.get(&number).ok_or_else(unknown);
    }
    match journal.waiting().filter(|it| it.state == State::Held).collect::<Vec<_>>()[..] {
        [only] => Ok(only),
        [] => Err(Code::NotFound
            .error("nothing is held", "name a submission by its number; `postern log` lists them")),
        ref several => {
            let numbers = list(several.iter().map(|it| it.number));
            Err(Code::InvalidInput.error(
                format!("several submissions are held: {numbers}"),
                "name one by its number",
            ))
        }
    }
}

/// Its branch and tip, if it is waiting for the owner.
fn waiting(submission: &Submission) -> Result<(Branch, Id)> {
    let Submission { number, state, .. } = submission;
    match submission.new.filter(|_| submission.is_waiting()) {
        Some(tip) => Ok((submission.branch.parse()?, tip)),
        None => Err(Code::Conflict.error(
            format!("submission {number} is {state}, not held"),
            "`postern status` shows what is held",
        )),
    }
}

impl Repository {
    /// Every submission, oldest first.
    pub fn submissions(&self) -> Result<Vec<Submission>> {
        Ok(self.read_journal()?.submissions.values().cloned().collect())
    }

    /// The last `count` submissions, newest first, without reading the rest.
    pub fn newest_submissions(&self, count: usize) -> Result<Vec<Submission>> {
        self.journal.lock().unwrap_or_else(std::sync::PoisonError::into_inner).newest(count)
    }

    /// The submission with this number or, with none, the only held one.
    pub fn submission(&self, number: Option<u64>) -> Result<Submission> {
        choose(&*self.read_journal()?, number).cloned()
    }

    /// The branches that agents have been served or have written, and that still exist.
    pub fn branch_statuses(&self) -> Result<Vec<BranchStatus>> {
        let (served, journal, head) =
            (Served::load(self)?.tips, self.read_journal()?, self.resolve("HEAD")?);
        let was_written = |branch: &Branch| {
            journal
                .submissions
                .values()
                .any(|it| it.state == State::Landed && it.branch == branch.as_str())
        };
        let shared = self
            .branches()?
            .tips
            .into_iter()
            .filter(|(branch, _)| served.contains_key(branch) || was_written(branch));
        let status = |(branch, tip)| {
            let behind = head.map_or(Ok(0), |head| self.git.count_commits(head, [tip]))?;
            Ok(BranchStatus { branch, tip, ahead: self.git.count_commits(tip, head)?, behind })
        };
        shared.map(status).collect()
    }

    /// Writes each commit with its diff, oldest first: for a waiting submission, all that accepting it would bring.
    /// A rewrite ends with the commits that it would drop.
    pub fn write_diff(&self, submission: &Submission, output: &mut dyn Write) -> Result<()> {
        let number = submission.number;
        let mut objects = self.git.objects()?;
        let tip = match submission.offered() {
            Some(tip) if objects.has_commit(tip)? => tip,
            _ => {
                return Err(Code::NotFound.error(
                    format!("the commits of submission {number} are not kept"),
                    "`postern log` says what became of it",
                ));
            }
        };
        let mut from = submission.old.or(submission.foundations.first().copied());
        if submission.is_waiting() {
            from = self.resolve(&waiting(submission)?.0.reference())?.or(from);
        }
        let mut log =
            |tip: Id, known: Option<Id>, flags: &[&str], output: &mut dyn Write| -> Result<()> {
                let known = known.filter(|known| objects.has_commit(*known).unwrap_or_default());
                let plain = [
                    "--no-color",
                    "--no-ext-diff",
                    "--no-textconv",
                    "--no-show-signature",
                    "--no-decorate",
                    "--no-notes",
                    "--stdin",
                ];
                let command = self
                    .git
                    .command("log")
                    .args(plain)
                    .args(flags)
                    .input(crate::git::revisions([tip], known));
                let mut process = command.long_running().spawn()?;
                io::copy(&mut process.stdout, output)?;
                process.finish()?.success().map(drop)
            };
        let whole = [
            "--pretty=medium",
            "--reverse",
            "--topo-order",
            "--root",
            "--stat",
            "--patch",
            "--diff-merges=first-parent",
            "--ignore-submodules=none",
        ];
        log(tip, from, &whole, output)?;
        // One NUL makes Git call a script binary, and hide just what the submission was held for.
        let named = submission
            .findings
            .iter()
            .filter(|it| !matches!(&*it.rule, "large_files" | "work_tree" | "mass_deletion"));
        for path in named.filter_map(|finding| finding.path.as_deref()).collect::<BTreeSet<_>>() {
            let mut counts = Vec::new();
            log(
                tip,
                from,
                &["--format=", "--numstat", "--diff-merges=first-parent", "--", path],
                &mut counts,
            )?;
            if counts.contains_str("-\t-\t") {
                log(
                    tip,
                    from,
                    &[&whole[..], &["--format=%nas text, in %h:", "--text", "--", path]].concat(),
                    output,
                )?;
            }
        }
        match submission.old.filter(|old| from == Some(*old)) {
            Some(old) if self.git.objects()?.has_commit(old)? => {
                log(old, Some(tip), &["--format=drops %h %s"], output)
            }
            _ => Ok(()),
        }
    }
}
