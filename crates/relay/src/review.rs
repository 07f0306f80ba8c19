//! The owner's side: seeing submissions, and accepting, rejecting or undoing them. These work while a server runs.

use std::io::{self, Write};

use crate::error::{self, Code, Error, Result};
use crate::git::Merge;
use crate::journal::Journal;
use crate::landing::{Actor, Locked};
use crate::mirror::Served;
use crate::names::{Branch, Id, list};
use crate::repository::Repository;
use crate::submission::{State, Submission};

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
    match journal.submissions.values().filter(|it| it.state == State::Held).collect::<Vec<_>>()[..]
    {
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
        let mut from = submission.old.or(submission.base);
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
        match submission.old.filter(|old| from == Some(*old)) {
            Some(old) if self.git.objects()?.has_commit(old)? => {
                log(old, Some(tip), &["--format=drops %h %s"], output)
            }
            _ => Ok(()),
        }
    }

    /// Lands a held submission. If the branch has moved since, that takes a merge.
    pub fn accept(&self, number: Option<u64>) -> Result<Submission> {
        let mut locked = self.lock()?;
        let held = choose(&locked.journal, number)?.clone();
        let (branch, tip) = waiting(&held)?;
        let landed = held.becomes(State::Landed);
        let old = self.resolve(&branch.reference())?;
        let new = match old.filter(|_| old != held.old) {
            // The owner has merged it by hand.
            Some(head) if self.git.contains(head, tip)? => {
                return locked.record(vec![landed.clone()]).map(|()| landed);
            }
            Some(head) if !self.git.contains(tip, head)? => {
                let hint = format!(
                    "nothing was changed; on {branch}, run `git merge {}`, then accept it again",
                    held.held_ref()
                );
                let tree = self.merge(
                    head,
                    tip,
                    &format!("submission {} conflicts with {branch}", held.number),
                    &hint,
                )?;
                self.commit(
                    tree,
                    &[head, tip],
                    &format!(
                        "Merge submission {} from {}\n\n{}",
                        held.number, held.agent, held.subject
                    ),
                )?
            }
            _ => tip,
        };
        let landed =
            Submission { old, new: Some(new), merged: held.merged || new != tip, ..landed };
        locked.land_as_owner(&branch, (old, new), landed)
    }

    pub fn reject(&self, number: Option<u64>, reason: Option<String>) -> Result<Submission> {
        let mut locked = self.lock()?;
        let held = choose(&locked.journal, number)?;
        waiting(held)?;
        let rejected = Submission { reason, ..held.becomes(State::Rejected) };
        locked.record(vec![rejected.clone()]).map(|()| rejected)
    }

    /// Adds one commit that reverts a landed submission. Rewinding instead would strand every clone.
    pub fn undo(&self, number: u64) -> Result<Submission> {
        let mut locked = self.lock()?;
        let landed = choose(&locked.journal, Some(number))?.clone();
        let (State::Landed, Some(new)) = (landed.state, landed.new) else {
            return Err(Code::Conflict.error(
                format!("submission {number} is {}, not landed", landed.state),
                "only what has landed can be undone",
            ));
        };
        let branch: Branch = landed.branch.parse()?;
        let head = match self.resolve(&branch.reference())? {
            Some(head) if self.git.contains(head, new)? => head,
            _ => {
                return Err(Code::Conflict.error(
                    format!("submission {number} is not on {branch} any more"),
                    "there is nothing to undo",
                ));
            }
        };
        let before = match landed.old.or(landed.base) {
            Some(commit) => self.git.objects()?.commit(commit)?.tree,
            None => Id(self.hash.empty_tree()),
        };
        let hint = format!(
            "nothing was changed; undo the later work first, or revert by hand on {branch}"
        );
        let tree = self.merge(
            head,
            self.commit(before, &[new], "Undo")?,
            &format!("undoing submission {number} conflicts with later work"),
            &hint,
        )?;
        let reverted: String = landed
            .commits
            .iter()
            .rev()
            .take(100)
            .map(|id| format!("\nThis reverts commit {id}."))
            .collect();
        let revert = self.commit(
            tree,
            &[head],
            &format!("Revert submission {number} from {}\n{reverted}", landed.agent),
        )?;
        locked.land_as_owner(
            &branch,
            (Some(head), revert),
            Submission { revert: Some(revert), ..landed.becomes(State::Undone) },
        )
    }

    fn merge(&self, ours: Id, theirs: Id, subject: &str, hint: &str) -> Result<Id> {
        match self.git.merge(ours, theirs)? {
            Merge::Clean { tree } => Ok(tree),
            Merge::Conflicts(paths) => Err(error::conflict(subject, paths, hint)),
        }
    }

    /// A commit in the owner's name or, where they have set none, in Postern's.
    fn commit(&self, tree: Id, parents: &[Id], message: &str) -> Result<Id> {
        let mut git = self.git.clone().with_setting("user.useConfigOnly", "true");
        for role in ["GIT_AUTHOR_IDENT", "GIT_COMMITTER_IDENT"] {
            if git.command("var").arg(role).run().is_err() {
                git = git
                    .with_setting("user.name", "Postern")
                    .with_setting("user.email", "postern@postern.invalid");
            }
        }
        let parents = parents.iter().flat_map(|parent| ["-p".to_owned(), parent.to_string()]);
        git.command("commit-tree")
            .args(parents)
            .ids([tree])
            .input(format!("{}\n", message.trim_end()))
            .id()
    }
}

impl Locked<'_> {
    fn land_as_owner(
        &mut self,
        branch: &Branch,
        ids: (Option<Id>, Id),
        outcome: Submission,
    ) -> Result<Submission> {
        let blocked = |obstacle| {
            let hint = "nothing was changed; commit, stash or move what is in the way, or switch to another branch, and try again";
            Error::setup(format!("{branch} can't move now\n{obstacle}"), hint)
        };
        self.land(branch, ids, std::slice::from_ref(&outcome), Actor::Owner)?.map_err(blocked)?;
        Ok(outcome)
    }
}
