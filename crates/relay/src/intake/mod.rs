//! Intake: four ways in, and the one path that they all take from the quarantine to the owner's branch.

pub mod bundle;
mod draft;
mod files;
pub mod push;
mod series;
mod verdict;

use bytesize::ByteSize;
use draft::Draft;
pub use files::{Edit, FileChange, FileCommit};
pub use series::Series;

use crate::error::{Code, Error, Problem, Result};
use crate::git::{Commit, Node, Objects};
use crate::journal::Journal;
use crate::landing::Locked;
use crate::mirror::View;
use crate::names::{Branch, Id};
use crate::policy::Finding;
use crate::quarantine::Quarantine;
use crate::share::Agent;
use crate::submission::{State, Submission, Via, now};
use crate::{Event, Relay};

const MOST_COMMITS: usize = 10_000;
/// The size of a commit's message with its headers, and of all of those in a submission.
const LARGEST_COMMIT: ByteSize = ByteSize::mib(1);
const LARGEST_COMMITS: ByteSize = ByteSize::mib(64);

struct Request<'a> {
    agent: &'a Agent,
    /// The branch as it was asked for, which a push may not name validly.
    target: String,
    via: Via,
    /// Equal for a submission that is sent again.
    key: String,
    dry_run: bool,
}

/// How things stand, under the lock, when a way in makes its offer.
struct Scene<'a> {
    request: &'a Request<'a>,
    quarantine: &'a Quarantine,
    journal: &'a Journal,
    /// The branch's tip; `None` for a new branch.
    head: Option<Id>,
    /// The agent's own held submission for the branch, if the quarantine has it.
    held: Option<&'a Submission>,
}

impl Scene<'_> {
    fn held_tip(&self) -> Option<Id> {
        self.held?.new
    }

    /// Work on top of held commits must bring them along with their ids, so if the branch has moved it takes a merge.
    fn join_head(&self, draft: &mut Draft, on_held: Id, hint: &str) -> Result<Id> {
        let Some(head) = self.head else { return Ok(on_held) };
        draft.flush()?;
        if self.quarantine.git.contains(on_held, head)? {
            return Ok(on_held);
        }
        let branch = &self.request.target;
        let tree = draft.merge(
            (head, on_held),
            &format!("this and the held work under it conflict with {branch}"),
            hint,
        )?;
        draft.commit_as(
            self.request.agent,
            tree,
            &[head, on_held],
            &format!("Merge held work into {branch}"),
        )
    }
}

/// Commits in the quarantine, offered as the branch's new tip.
struct Offer {
    tip: Id,
    /// The ids of the agent's own commits, where they couldn't be kept.
    original_ids: Option<Vec<Id>>,
    merged: bool,
}

impl Offer {
    fn exactly(tip: Id) -> Self {
        Self { tip, original_ids: None, merged: false }
    }
}

/// Commits that are on the branch, or in a dry run would be. Any other outcome is a [`Problem`].
pub struct Receipt {
    /// `None` for a dry run, and when the branch had the commits already.
    pub number: Option<u64>,
    pub previous_head: Option<Id>,
    pub new_head: Id,
    pub commits: Vec<Id>,
    pub merged: bool,
    pub ids_preserved: bool,
}

impl Receipt {
    fn of(submission: &Submission) -> Result<Self> {
        match (submission.problem(), submission.new) {
            (None, Some(new_head)) => Ok(Self {
                number: Some(submission.number),
                previous_head: submission.old,
                new_head,
                commits: submission.commits.clone(),
                merged: submission.merged,
                ids_preserved: submission.original_ids.is_none(),
            }),
            (problem, _) => Err(problem.map_or(Error::unexpected("the journal"), Error::from)),
        }
    }
}

fn stale(branch: &Branch, expected: Option<Id>, found: Id) -> Error {
    let expected = expected.map(|id| format!("expected {}, ", id.short())).unwrap_or_default();
    Code::StaleHead.error(
        format!("{branch} has moved since you read its head\n  {expected}found {}", found.short()),
        "fetch it, or call get_bundle with the commits you have; rebase, and send again",
    )
}

fn check_commit_count(count: usize) -> Result<()> {
    if count > MOST_COMMITS {
        return Err(Code::TooLarge.error(
            format!("this submission has over {MOST_COMMITS} commits"),
            "send it in parts",
        ));
    }
    Ok(())
}

fn read_commits(objects: &mut Objects, nodes: &[Node]) -> Result<Vec<Commit>> {
    let too_large =
        |message| Code::TooLarge.error(message, "put long text in a file, and shorten the message");
    let (mut commits, mut total) = (Vec::new(), 0);
    for Node { id, .. } in nodes {
        let size = objects.header(id)?.map_or(0, |header| header.size);
        total += size;
        if size > LARGEST_COMMIT.0 {
            return Err(too_large(format!(
                "the message of commit {} is over the limit of {LARGEST_COMMIT}, with its headers",
                id.short()
            )));
        } else if total > LARGEST_COMMITS.0 {
            return Err(too_large(format!(
                "the messages of this submission come to over {LARGEST_COMMITS}"
            )));
        }
        commits.push(objects.commit(*id)?);
    }
    Ok(commits)
}

fn held_by<'a>(journal: &'a Journal, agent: &Agent, branch: &str) -> Option<&'a Submission> {
    journal
        .waiting()
        .rfind(|it| it.state == State::Held && it.agent == agent.name && it.branch == branch)
}

impl Relay {
    /// A quarantine that also has the objects of the agent's `held` submission.
    fn quarantine_with(&self, view: &View, held: Option<&Submission>) -> Result<Quarantine> {
        let quarantine = Quarantine::new(&self.repository, view)?;
        held.map(|held| quarantine.borrow_held(&self.repository, view, held)).transpose()?;
        Ok(quarantine)
    }

    /// The one path. A way in that has received a pack, before the lock is taken, brings its `filled` quarantine
    /// and the tip that it names.
    fn submit(
        &self,
        request: &Request,
        filled: Option<(&Quarantine, Id)>,
        offer: impl FnOnce(&Scene) -> Result<Offer>,
    ) -> Result<Receipt> {
        let mut locked = self.repository.lock()?;
        let number = locked.journal.next_number();
        let held = held_by(&locked.journal, request.agent, &request.target).map(|held| held.number);
        let outcome = self.submit_locked(&mut locked, request, filled, offer);
        let now = |number| locked.journal.submissions.get(&number).cloned();
        let events = [held.and_then(now).filter(|it| it.state == State::Superseded), now(number)];
        drop(locked);
        events
            .iter()
            .flatten()
            .for_each(|submission| (self.observer)(Event::Submission(submission)));
        outcome.map_err(|error| self.note_refusal(request, error))
    }

    fn submit_locked(
        &self,
        locked: &mut Locked,
        request: &Request,
        filled: Option<(&Quarantine, Id)>,
        offer: impl FnOnce(&Scene) -> Result<Offer>,
    ) -> Result<Receipt> {
        let (branch, view) = (request.branch()?, self.mirror.follow(locked, None)?);
        self.mirror.share.authorise(request.agent, &branch, &view.branches)?;
        let head = view.tips.get(&branch).copied();
        if let Some(earlier) =
            self.sent_before(&locked.journal, request, head, locked.journal.with_key(&request.key))?
        {
            return Receipt::of(earlier);
        }
        let held = held_by(&locked.journal, request.agent, &request.target).cloned();
        let fresh;
        let quarantine = match filled {
            Some((filled, tip)) => filled.catch_up(&view, tip).map(|()| filled)?,
            None => {
                fresh = self.quarantine_with(&view, held.as_ref())?;
                &fresh
            }
        };
        let held = match &held {
            Some(held @ Submission { new: Some(tip), .. })
                if quarantine.git.objects()?.has_commit(*tip)? =>
            {
                Some(held)
            }
            _ => None,
        };
        let offer = offer(&Scene { request, quarantine, journal: &locked.journal, head, held })?;
        let alike = locked.journal.naming([offer.tip]).filter(|it| it.offered() == Some(offer.tip));
        if let Some(earlier) = self.sent_before(&locked.journal, request, head, alike)? {
            return Receipt::of(earlier);
        }
        self.decide(locked, request, quarantine, &view, offer)
    }

    /// The submission that this one repeats, if what was said of it still holds (invariant 8).
    fn sent_before<'a>(
        &self,
        journal: &'a Journal,
        request: &Request,
        head: Option<Id>,
        mut alike: impl DoubleEndedIterator<Item = &'a Submission>,
    ) -> Result<Option<&'a Submission>> {
        let is_own =
            |it: &Submission| it.agent == request.agent.name && it.branch == request.target;
        let Some(earlier) = alike.rfind(|it| is_own(it)) else {
            return Ok(None);
        };
        let still_holds = match (earlier.state, head.zip(earlier.new)) {
            (State::Held | State::Rejected, _) => true,
            // Once the later work has been turned down, this may be offered by itself.
            (State::Superseded, _) => {
                let mut later = std::iter::successors(Some(earlier), |it| {
                    journal.submissions.get(&it.superseded_by?)
                });
                earlier.set_aside || !later.any(|it| it.state == State::Rejected)
            }
            // A push of an older commit asks for the branch to go back to it.
            (State::Landed | State::Undone, Some((head, new))) => {
                request.via != Via::Push && self.repository.git.contains(head, new)?
            }
            (State::Landed | State::Undone, None) | (State::Refused, _) => false,
        };
        Ok(still_holds.then_some(earlier))
    }

    /// Journals a refusal that came before policy, so that the owner sees what was tried. Other errors pass through.
    fn note_refusal(&self, request: &Request, error: Error) -> Error {
        let Error::Problem(problem @ Problem { code: Code::Refused, number: None, .. }) = &error
        else {
            return error;
        };
        if request.dry_run {
            return error;
        }
        let recorded = self.repository.lock().and_then(|mut locked| {
            let findings = vec![Finding::new("not_allowed", None, None, &problem.message)];
            let refusal =
                Submission { findings, ..request.arrival(&locked.journal, State::Refused) };
            locked.record_refusal(refusal)
        });
        match recorded {
            Ok((refusal, is_new)) => {
                is_new.then(|| (self.observer)(Event::Submission(&refusal)));
                Problem { number: Some(refusal.number), ..problem.clone() }.into()
            }
            Err(error) => error,
        }
    }
}

impl Request<'_> {
    fn branch(&self) -> Result<Branch> {
        let hint = "agents can write only branches: no tags, notes or other refs";
        self.target
            .parse()
            .map_err(|_| Code::Refused.error(format!("{} is not a branch", self.target), hint))
    }

    /// A new submission, with nothing yet known of its commits.
    fn arrival(&self, journal: &Journal, state: State) -> Submission {
        Submission {
            number: journal.next_number(),
            state,
            branch: self.target.clone(),
            agent: self.agent.name.clone(),
            via: self.via,
            received_at: now(),
            changed_at: None,
            old: None,
            new: None,
            commits: Vec::new(),
            subject: String::new(),
            findings: Vec::new(),
            reason: None,
            superseded_by: None,
            set_aside: false,
            revert: None,
            original_ids: None,
            merged: false,
            foundations: Vec::new(),
            key: self.key.clone(),
            marks: Vec::new(),
        }
    }
}

impl Locked<'_> {
    /// Journals a refusal unless the same one is there already. Returns it, and whether it is new.
    fn record_refusal(&mut self, refusal: Submission) -> Result<(Submission, bool)> {
        let identity =
            |it: &Submission| (it.state, it.agent.clone(), it.branch.clone(), it.findings.clone());
        let earlier = self
            .journal
            .with_key(&refusal.key)
            .rfind(|it| identity(it) == identity(&refusal))
            .cloned();
        match earlier {
            Some(earlier) => Ok((earlier, false)),
            None => self.record(vec![refusal.clone()]).map(|()| (refusal, true)),
        }
    }
}
