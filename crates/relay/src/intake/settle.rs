//! From a verdict to an outcome: landing, holding or refusing, under the lock.

use std::collections::HashSet;

use postern_text::count;

use super::analyse::Candidate;
use super::judge::Judged;
use super::outcome::Outcome;
use super::request::{Request, Situation};
use crate::error::{Problem, Result};
use crate::finding::{Cause, Finding};
use crate::landing::{Actor, Import, Landing, Locked};
use crate::lfs::{Uploads, kept};
use crate::mirror::{Arrival, Mirror};
use crate::policy::{Action, Verdict, finding};
use crate::standing::Standing;
use crate::submission::{State, Submission};

pub fn settle(
    locked: &Locked,
    mirror: &Mirror,
    uploads: Option<&Uploads>,
    request: &Request,
    situation: &Situation,
    Judged { candidate: Candidate { offer, submission, dropped, .. }, verdict, content }: Judged,
    most_held: usize,
) -> Result<Outcome> {
    let repository = locked.repository;
    let mut held =
        Submission { number: locked.next_number()?, findings: verdict.findings, ..submission };
    if verdict.action == Action::Refuse {
        return refuse(locked, held);
    }
    let superseded = situation.held.as_ref().map(|earlier| supersede(earlier, &held));
    let recorded = |submission| {
        uploads.inspect(|uploads| content.clear_from(uploads, request.agent));
        Outcome::Recorded { submission, superseded: superseded.clone().map(Box::new) }
    };
    let number = held.number;
    let copy_in = || {
        repository.tokens().check_live(request.agent)?;
        content.take_in(repository, number)?;
        Import::new(repository, &offer.quarantine, offer.tip, situation.view.tips.clone())
    };

    let mut imported = None;
    if verdict.action == Action::Land {
        let landed =
            Submission { state: State::Landed, change_digests: Vec::new(), ..held.clone() };
        let landing = Landing {
            branch: &situation.branch,
            old: situation.head,
            submissions: &superseded.iter().chain([&landed]).cloned().collect::<Vec<_>>(),
            actor: Actor::Agent(request.agent),
        };
        let is_own_rewrite =
            matches!(situation.standing, Standing::Assigned { .. }) && !dropped.is_empty();
        if is_own_rewrite && let Some(replaced) = situation.head {
            locked.keep_replaced(landed.number, replaced)?;
        }
        let mut import = copy_in()?;
        kept::update_withheld(repository, number)?;
        let Err(obstacle) = locked.land(&landing, &mut import)? else {
            let store = &situation.view.store;
            let packs = &import.into_packs();
            mirror.keep(locked, Arrival { store, tip: offer.tip, packs });
            return Ok(recorded(landed));
        };
        held.findings.push(finding(
            Cause::WorkTree,
            obstacle.path,
            Some(offer.tip),
            obstacle.detail,
        ));
        imported = Some(import);
    }

    let waiting =
        repository.journal.read()?.waiting().filter(|other| other.agent == held.agent).count();
    if let Some(finding) = over_quota(waiting, superseded.as_ref(), most_held) {
        held.findings.push(finding);
        return refuse(locked, held);
    }
    locked.hold(&mut imported.map_or_else(copy_in, Ok)?, held.clone(), superseded.clone())?;
    Ok(recorded(held))
}

/// What [`settle`] would do, but for the owner's work tree and the limit on held work.
pub fn rehearse(
    Judged { candidate, verdict: Verdict { action, findings }, .. }: Judged,
) -> Outcome {
    let state = match action {
        Action::Land => State::Landed,
        Action::Hold => State::Held,
        Action::Refuse => State::Refused,
    };
    Outcome::DryRun(Submission { state, findings, ..candidate.submission })
}

/// Journals a refusal that came before policy, so that the owner sees what was tried.
pub fn forbid(locked: &Locked, request: &Request, problem: Problem) -> Result<Outcome> {
    let findings = vec![finding(Cause::NotAllowed, None, None, &problem.message)];
    let refusal = Submission {
        number: locked.next_number()?,
        findings,
        ..request.submission(State::Refused)
    };
    let (refusal, is_new) = record_refusal(locked, refusal)?;
    let problem = Problem { number: Some(refusal.number), ..problem };
    Ok(Outcome::Forbidden { problem, refusal: is_new.then_some(refusal) })
}

fn refuse(locked: &Locked, submission: Submission) -> Result<Outcome> {
    let refusal = Submission {
        state: State::Refused,
        commits: Vec::new(),
        change_digests: Vec::new(),
        ..submission
    };
    Ok(match record_refusal(locked, refusal)? {
        (submission, true) => Outcome::Recorded { submission, superseded: None },
        (earlier, false) => Outcome::Repeated(earlier),
    })
}

/// Journals a refusal unless the same one is there already. Returns the record, and whether it is new.
fn record_refusal(locked: &Locked, refusal: Submission) -> Result<(Submission, bool)> {
    let is_same = |other: &&Submission| {
        (other.state, &other.agent, &other.target, &other.findings)
            == (refusal.state, &refusal.agent, &refusal.target, &refusal.findings)
    };
    let earlier = locked.repository.journal.read()?.with_key(&refusal.key).rfind(is_same).cloned();
    match earlier {
        Some(earlier) => Ok((earlier, false)),
        None => locked.record(vec![refusal.clone()]).map(|()| (refusal, true)),
    }
}

/// Held work that `later` doesn't include, as it is or rebased, is set aside rather than dropped.
fn supersede(held: &Submission, later: &Submission) -> Submission {
    let included: HashSet<&String> = later.change_digests.iter().collect();
    let is_built_on = held.new.is_some_and(|tip| later.base_commits.contains(&tip));
    let set_aside =
        !is_built_on && !held.change_digests.iter().all(|digest| included.contains(digest));
    Submission { superseded_by: Some(later.number), set_aside, ..held.becomes(State::Superseded) }
}

/// Why an agent with this many submissions waiting may not have another held.
fn over_quota(waiting: usize, superseded: Option<&Submission>, most: usize) -> Option<Finding> {
    let replaced = usize::from(superseded.is_some_and(|earlier| !earlier.set_aside));
    let detail = format!(
        "it would be held, and this agent has {} waiting for the owner, which is the limit",
        count(waiting, "submission")
    );
    (waiting >= most + replaced).then(|| finding(Cause::HeldLimit, None, None, &detail))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn held(number: u64, changes: &[&str]) -> Submission {
        let change_digests = changes.iter().map(ToString::to_string).collect();
        Submission { change_digests, ..Submission::example(number, State::Held) }
    }

    #[test]
    fn held_work_stops_waiting_only_if_later_work_includes_it() {
        let earlier = held(1, &["a", "b"]);
        let on_top = Submission { base_commits: earlier.commits.clone(), ..held(2, &["c"]) };
        assert!(!supersede(&earlier, &on_top).is_waiting());
        assert!(!supersede(&earlier, &held(2, &["b", "c", "a"])).is_waiting());
        assert!(supersede(&earlier, &held(2, &["a", "c"])).is_waiting());
    }

    #[test]
    fn work_that_replaces_a_held_submission_takes_its_place_in_the_quota() {
        let [replaced, set_aside] =
            ["a", "b"].map(|digest| supersede(&held(1, &["a"]), &held(2, &[digest])));
        let is_over = |waiting, superseded| over_quota(waiting, superseded, 3).is_some();
        assert_eq!([is_over(2, None), is_over(3, None)], [false, true]);
        assert_eq!([is_over(3, Some(&replaced)), is_over(3, Some(&set_aside))], [false, true]);
    }
}
