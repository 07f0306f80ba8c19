//! From an offer to its outcome: which commits are new, what policy says of them, and landing or holding them.

use std::collections::HashSet;

use super::{Offer, Receipt, Request, held_by};
use crate::Relay;
use crate::error::{Code, Result};
use crate::git::{Change, Commit, Node};
use crate::journal::Journal;
use crate::landing::{Actor, Import, Landing, Locked};
use crate::mirror::{Served, View};
use crate::names::Id;
use crate::policy::{self, Action, Finding, Findings, Rule};
use crate::quarantine::Quarantine;
use crate::state;
use crate::submission::{State, Submission, Via};
use crate::wording::count;

impl Relay {
    pub(super) fn decide(
        &self,
        locked: &mut Locked,
        request: &Request,
        quarantine: &Quarantine,
        view: &View,
        offer: Offer,
    ) -> Result<Receipt> {
        let branch = request.branch()?;
        let (git, tip, head) = (&quarantine.git, offer.tip, view.tips.get(&branch).copied());
        let nodes = git.commits(tip, view.tips.values().copied())?;
        super::check_commit_count(nodes.len())?;
        let foundations = if nodes.is_empty() { vec![tip] } else { Node::foundations(&nodes) };
        let mut findings = Findings::new(&self.policy);

        // What the branch gains from elsewhere in the share, beyond the new commits.
        let mut gained = Vec::new();
        if let Some(head) = head.filter(|head| nodes.is_empty() || foundations != [*head]) {
            let is_push = request.via == Via::Push;
            if tip == head || (!is_push && git.contains(head, tip)?) {
                return Ok(Receipt {
                    number: None,
                    previous_head: Some(head),
                    new_head: head,
                    commits: Vec::new(),
                    merged: false,
                    ids_preserved: offer.original_ids.is_none(),
                });
            } else if !git.contains(tip, head)? {
                if !is_push {
                    return Err(super::stale(&branch, foundations.first().copied(), head));
                }
                let dropped = git.count_commits(head, [tip])?;
                findings.add(
                    Rule::Rewrites,
                    None,
                    Some(tip),
                    format!("it would take {} off the branch", count(dropped, "commit")),
                );
            }
            gained = git.commits(tip, [head])?.into_iter().map(|node| node.id).collect();
        }
        let mut objects = git.objects()?;
        let commits = super::read_commits(&mut objects, &nodes)?;
        let changes = policy::own_changes(git, &nodes)?;
        let submission = Submission {
            old: head,
            new: Some(tip),
            commits: nodes.iter().map(|node| node.id).collect(),
            subject: policy::redact(&format!("{:.200}", objects.commit(tip)?.subject())),
            original_ids: offer.original_ids,
            merged: offer.merged,
            foundations,
            marks: commits.iter().zip(&changes).map(mark).collect(),
            ..request.arrival(&locked.journal, State::Landed)
        };
        self.find_returning(&mut findings, &locked.journal, view, &submission, &gained)?;
        policy::inspect(
            &mut findings,
            &self.repository,
            git,
            &mut objects,
            &nodes,
            &commits,
            &changes,
        )?;
        let (action, findings) = findings.verdict();

        if request.dry_run {
            return dry_run(action, Submission { findings, ..submission });
        }
        let mut submission = Submission { findings, ..submission };
        let superseded = held_by(&locked.journal, request.agent, &request.target)
            .map(|held| supersede(held, &submission));
        if action == Action::Refuse {
            return refuse(locked, submission);
        }
        let with_superseded = |submission: &Submission| {
            superseded.iter().chain([submission]).cloned().collect::<Vec<_>>()
        };
        let check_allowed = || self.repository.tokens().check_live(request.agent);
        let copy_in = || {
            check_allowed()?;
            Import::new(&self.repository, (git, quarantine.path()), tip, view.tips.clone())
        };
        let mut import = None;
        if action == Action::Land {
            let landed = Submission { marks: Vec::new(), ..submission.clone() };
            let landing = Landing {
                branch: &branch,
                old: head,
                submissions: &with_superseded(&landed),
                actor: Actor::Agent,
                check_allowed: &check_allowed,
            };
            let import = import.insert(copy_in()?);
            match locked.land(&landing, import)? {
                Ok(()) => return Receipt::of(&landed),
                Err(obstacle) => submission.findings.push(Finding::new(
                    "work_tree",
                    obstacle.path,
                    Some(tip),
                    obstacle.detail,
                )),
            }
        }
        let waiting = locked.journal.waiting().filter(|it| it.agent == request.agent.name).count();
        if waiting - usize::from(superseded.as_ref().is_some_and(|it| !it.set_aside))
            >= self.limits.held
        {
            let detail = format!(
                "it would be held, and this agent has {} waiting for the owner, which is the limit",
                count(waiting, "submission")
            );
            submission.findings.push(Finding::new("held_limit", None, None, detail));
            return refuse(locked, submission);
        }
        let mut import = import.map_or_else(copy_in, Ok)?;
        submission.state = State::Held;
        locked.hold(&mut import, &with_superseded(&submission))?;
        Receipt::of(&submission)
    }

    /// Looks for commits that the owner has turned down or taken back.
    fn find_returning(
        &self,
        findings: &mut Findings,
        journal: &Journal,
        view: &View,
        submission: &Submission,
        gained: &[Id],
    ) -> Result<()> {
        let new: HashSet<&Id> =
            submission.commits.iter().chain(submission.original_ids.iter().flatten()).collect();
        let gained: HashSet<&Id> = gained.iter().collect();
        let returns = |branch: &str, id: &Id| {
            new.contains(id) || (branch == submission.branch && gained.contains(id))
        };
        const REWOUND: &str = "the owner took this commit off a shared branch";

        for (branch, ids) in Served::load(&self.repository)?.rewound {
            for id in ids.into_iter().filter(|id| returns(branch.as_str(), id)) {
                findings.add(Rule::ReturningCommits, None, Some(id), REWOUND);
            }
        }
        for earlier in journal.naming(new.iter().chain(&gained).map(|id| **id)) {
            let mut ids = earlier.commits.iter().chain(earlier.original_ids.iter().flatten());
            let Some(&id) = ids.find(|id| returns(&earlier.branch, id)) else { continue };
            match (earlier.state, earlier.new) {
                (State::Rejected, _) => {
                    let detail =
                        format!("the owner rejected this commit in submission {}", earlier.number);
                    findings.add(Rule::ReturningCommits, None, Some(id), detail);
                }
                // It landed, yet is new again: it went before the mirror had seen it.
                (State::Landed | State::Undone, Some(landed)) => {
                    let Ok(branch) = earlier.branch.parse() else { continue };
                    let keepers = view
                        .tips
                        .get(&branch)
                        .map_or_else(|| view.branches.tips.values().collect(), |tip| vec![tip]);
                    let git = &self.repository.git;
                    let is_there = git.objects()?.has_commit(landed)?
                        && git.count_commits(landed, keepers.into_iter().copied())? == 0;
                    if !is_there && self.mirror.share.is_readable(&branch, &view.branches) {
                        findings.add(Rule::ReturningCommits, None, Some(id), REWOUND);
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }
}

/// The same for a commit that has been rebased, unless that changed the content of its files.
fn mark((commit, changes): (&Commit, &Vec<Change>)) -> String {
    let results = changes.iter().map(|change| {
        format!(
            "{:?} {:?}",
            change.path,
            change.new.map(|new| (new.kind as u16, new.id.to_string()))
        )
    });
    state::digest(results.chain([commit.subject()]))[..16].to_owned()
}

/// Held work that `later` doesn't include, as it is or rebased, is set aside rather than dropped.
fn supersede(held: &Submission, later: &Submission) -> Submission {
    let marks: HashSet<&String> = later.marks.iter().collect();
    let is_built_on = held.new.is_some_and(|tip| later.foundations.contains(&tip));
    let set_aside = !is_built_on && !held.marks.iter().all(|mark| marks.contains(mark));
    Submission { superseded_by: Some(later.number), set_aside, ..held.becomes(State::Superseded) }
}

fn refuse(locked: &mut Locked, submission: Submission) -> Result<Receipt> {
    let refusal =
        Submission { state: State::Refused, commits: Vec::new(), marks: Vec::new(), ..submission };
    Receipt::of(&locked.record_refusal(refusal)?.0)
}

fn dry_run(action: Action, submission: Submission) -> Result<Receipt> {
    let (code, verdict) = match action {
        Action::Land => return Ok(Receipt { number: None, ..Receipt::of(&submission)? }),
        Action::Hold => (Code::Held, "held for the owner's review"),
        Action::Refuse => (Code::Refused, "refused"),
    };
    let problem = code.problem(
        format!("this would be {verdict}{}", submission.findings_text()),
        "this was a dry run, so nothing was saved",
    );
    Err(problem.into())
}
