//! The owner's side: seeing submissions, and accepting, rejecting or undoing them. These work while a server runs.

use std::collections::BTreeSet;
use std::io::{self, Write};

use bstr::ByteSlice;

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

    /// Lands a held submission. If the branch has moved since, that takes a merge.
    pub fn accept(&self, number: Option<u64>) -> Result<Submission> {
        let mut locked = self.lock()?;
        let held = choose(&locked.journal, number)?.clone();
        let (branch, tip) = waiting(&held)?;
        let landed = held.becomes(State::Landed);
        let old = self.resolve(&branch.reference())?;
        self.check_still_fits(&held, (&branch, tip), old)?;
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

    /// A merge can't help where the owner has since taken back what the submission was built on.
    fn check_still_fits(
        &self,
        held: &Submission,
        (branch, tip): (&Branch, Id),
        head: Option<Id>,
    ) -> Result<()> {
        let Some(then) = held.old.filter(|then| head != Some(*then)) else { return Ok(()) };
        let number = held.number;
        if held.commits.is_empty() && !self.git.contains(tip, then)? {
            let message =
                format!("submission {number} only rewinds {branch}, which has moved since");
            return Err(Code::Conflict
                .error(message, "nothing was changed; reject it, or rewind the branch yourself"));
        }
        let kept = head.map_or_else(
            || self.branches().map(|it| it.tips.into_values().collect()),
            |head| Ok(vec![head]),
        )?;
        for node in held
            .foundations
            .iter()
            .map(|it| self.git.commits(*it, kept.iter().copied()))
            .collect::<Result<Vec<_>>>()?
            .iter()
            .flatten()
        {
            if self.git.contains(then, node.id)? {
                let (own, reference) = (held.commits.len(), held.held_ref());
                let message = format!(
                    "submission {number} would bring back {}, which you have since taken off {branch}",
                    node.id.short()
                );
                let hint = format!(
                    "nothing was changed; on {branch}, take its own commits with `git cherry-pick {reference}~{own}..{reference}` \
                     and reject it, or take everything with `git merge {reference}` and accept it"
                );
                return Err(Code::Conflict.error(message, hint));
            }
        }
        Ok(())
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
        let before = self.tree_without(&landed)?;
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

    /// What the branch would have held without the submission's own commits. Shared ones that it merged in stay:
    /// reverting those would take them off `main` too, once the owner had merged the branch.
    fn tree_without(&self, landed: &Submission) -> Result<Id> {
        let mut shared = landed.old.iter().chain(&landed.foundations).copied();
        let Some(mut merged) = shared.next() else { return Ok(Id(self.hash.empty_tree())) };
        for commit in shared {
            if !self.git.contains(merged, commit)? {
                let subject =
                    format!("submission {} holds a merge that resolved conflicts", landed.number);
                let tree = self.merge(
                    merged,
                    commit,
                    &subject,
                    "nothing was changed; revert its other commits by hand",
                )?;
                merged = self.commit(tree, &[merged, commit], "Undo")?;
            }
        }
        Ok(self.git.objects()?.commit(merged)?.tree)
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
