//! States, whether marked as in "#12 (merged)", said as in "#12 was merged", or put first as in "Merged: #12, #13".

use std::collections::BTreeMap;

use postern_report::Language;
use postern_tracker::State;

use crate::check::passage::{Passage, Subject};
use crate::check::problem::{Findings, Problem};
use crate::check::reading::quantity::is_denied;
use crate::check::reading::token::{Around, REACH, Token};
use crate::check::reading::vocabulary::Meaning::{self, *};
use crate::check::reading::vocabulary::STATES;

/// For each item whose state the line gives, the places of the item and of the word that gives it.
pub type Stated = BTreeMap<usize, usize>;

pub fn judge(passage: &Passage, findings: &mut Findings) -> Stated {
    let (tokens, mut stated) = (&passage.tokens[..], Stated::new());
    for (at, word) in tokens.iter().enumerate() {
        let Some(state) = state(word) else { continue };
        let denied = word.is(Unmerged) || is_denied(tokens, at);
        let is_mark = is_mark(tokens, at);
        let items = if is_mark {
            // A second mark, with words before it, is about something that those words name.
            let is_own = |it: &usize| {
                stated.get(it).is_none_or(|word| word < it) || at < past_details(tokens, *it)
            };
            Vec::from_iter(passage.item_before(at).filter(is_own))
        } else if is_claim(tokens, at) {
            objects(tokens, at).or_else(|| subjects(passage, at, &stated)).unwrap_or_default()
        } else {
            continue;
        };
        let only_item =
            || passage.subjects.range(..at).next().filter(|_| passage.subjects.len() == 1);
        let above = passage.item_above(at).or_else(|| only_item().map(|(_, it)| it.clone()));
        let above = above.filter(|_| items.is_empty() && goes_on(tokens, at));
        let named = items.iter().filter_map(|it| Some((Some(*it), passage.subjects.get(it)?)));
        for (place, subject) in named.chain(above.iter().map(|it| (None, it))) {
            let item = match subject {
                Subject::Returned(item, _) => item,
                Subject::HeardOf(_) if denied => continue,
                Subject::HeardOf(name) => {
                    findings.fail(Problem::UnknownState(name.clone()));
                    continue;
                }
            };
            let actual = item.citation.state;
            // A report on a past period may speak as of its end, and a list of what is closed may hold what was merged.
            let is_of_period =
                !is_mark && (denied || state == State::Open) && passage.evidence.ended_later(item);
            let is_grouped = (state, actual) == (State::Closed, State::Merged) && place > Some(at);
            if (actual == state) == denied && !is_of_period && !is_grouped {
                let name = |state| Language::default().state(state);
                let claimed = format!("{}{}", if denied { "not " } else { "" }, name(state));
                findings.fail(Problem::WrongState {
                    item: passage.evidence.name(item),
                    claimed,
                    actual: name(actual),
                });
            }
            // The item's own mark is where its day goes, whatever the prose says next.
            let has_mark = |place: &usize| {
                stated.get(place).is_some_and(|word| word > place && self::is_mark(tokens, *word))
            };
            if actual == state || is_mark && !denied {
                let place = place.filter(|place| !has_mark(place));
                stated.extend(place.map(|place| (place, at)));
            }
        }
    }
    stated
}

pub fn state(word: &Token) -> Option<State> {
    let named = STATES.iter().find(|(meaning, _)| word.is(*meaning)).map(|it| it.1);
    named.or(word.is(Unmerged).then_some(State::Merged))
}

/// A state that opens a parenthesis. "(open questions)" has none, and "(abierto por ana)" says who opened it.
pub fn is_mark(tokens: &[Token], at: usize) -> bool {
    let opens =
        tokens.has(tokens.before(at, |it| it.is_filler() && !it.is(Past)), |it| it.is_sign("("));
    let next = Some(at + 1);
    let is_adjective = tokens[at].is(Open) && tokens.has(next, |it| it.is_word() || it.is_noun());
    let is_verb =
        tokens[at].is(Opened) && tokens.has(next, |it| it.is(By) || it.is_date() || it.is(Filler));
    opens && !is_adjective && !is_verb && !tokens.has(next, Token::is_item)
}

/// Whether the word says how something is, and not how it should be, or once was.
fn is_claim(tokens: &[Token], at: usize) -> bool {
    let (word, clause) =
        (&tokens[at], tokens.stretch(at, |it| it.is_sign(".,;:|(") || it.is(Break)));
    let lead = tokens.before(at, Token::is_filler).map_or(0, |it| it + 1);
    let has_lead =
        |meaning: Meaning| tokens[lead.max(clause.start)..at].iter().any(|it| it.is(meaning));
    let is_alone = clause.len() == 1 && !tokens.has(Some(at + 1), |it| it.is_sign(":"));
    // Spanish and Chinese have one word for "open" and "opened".
    let is_present = has_lead(Present) || is_alone || tokens.has(Some(at + 1), |it| it.is(Present));
    let was_open = word.is(Open) && (has_lead(Past) || word.is(Opened) && !is_present);
    let is_for_a_time =
        is_denied(tokens, at) && tokens.has(Some(at + 1), |it| it.is_any(&[Preposition, If, By]));
    !was_open && !is_for_a_time && !tokens[clause.start..at].iter().any(|it| it.is(If))
}

/// The items after the word, as in "we merged #1 and #2" or "Closed issues: #3".
fn objects(tokens: &[Token], at: usize) -> Option<Vec<usize>> {
    let is_link =
        |it: &Token| it.is_filler() || it.is_noun() || it.is_sign(":,") || it.is(Including);
    let first = tokens.after(at, is_link).filter(|it| tokens[*it].is_item())?;
    let has = |test: &dyn Fn(&Token) -> bool| tokens[at + 1..first].iter().any(test);
    let has_subject =
        tokens.has(tokens.before(at, Token::is_filler), |it| it.is_item() || it.is_sign(")"));
    let is_label = has(&|it| it.is_sign(":")) && !has_subject;
    let is_next_clause =
        has(&|it| it.is_sign(",:") || it.is(Singular)) && !is_label && !has(&|it| it.is(Including));
    // With nothing to show its tense, "open #3" or "合并 #3" may be advice.
    let is_bare = first == at + 1
        && (tokens[at].is(Open) || tokens[at].is_unspaced() && tokens[at].text.chars().count() < 3);
    if is_next_clause || is_bare || tokens[at].is(Unmerged) || is_denied(tokens, at) {
        return None;
    }
    let mut items = vec![first];
    while let Some(next) =
        items.last().and_then(|it| joined_item(tokens, *it)).filter(|_| items.len() < REACH)
    {
        // In "we merged #1, and #2 is next", the second starts a clause of its own.
        let is_clause = |it: &Token| it.is_word() || it.is_filler() || state(it).is_some();
        let after = past_details(tokens, next);
        if tokens.has(Some(after), is_clause)
            && !tokens.has(Some(after), |it| it.is(Filler) && !it.is_unspaced())
        {
            break;
        }
        items.push(next);
    }
    Some(items)
}

/// The items before the word, as in "#1 and #2 were merged" or "#3: still open".
fn subjects(passage: &Passage, at: usize, stated: &Stated) -> Option<Vec<usize>> {
    let tokens = &passage.tokens[..];
    let item = passage.item_before(at).filter(|it| tokens.sentence(at).contains(it))?;
    let is_verb = |it: &Token| it.is_filler() || it.is(Not) || it.is_date() || it.is(Preposition);
    let lead = tokens.before(at, is_verb)?;
    let between = &tokens[lead + 1..at];
    let has_verb = between.iter().any(|it| it.is_any(&[Singular, Past, Present]));
    // With no "was", an article may start what it acted on: "#1 closed the discussion".
    let next = tokens.after(at, |it| match it.is_unspaced() {
        true => it.is_filler() || it.is(Not),
        false => !has_verb && it.is(Filler),
    });
    let has_object =
        tokens.has(next, |it| it.is_word() || it.is_noun() || it.is_sign(":") || it.is(Items));
    if has_object && (tokens[at].is_unspaced() || !has_verb) {
        return None;
    }
    if lead >= past_details(tokens, item) {
        let is_relative = between.first().is_some_and(|it| it.is(Relative));
        let is_apart = tokens[lead].is_sign(",:;-|")
            || tokens[lead].is_any(&[And, Break]) && is_subject(tokens, item);
        let is_its_cell = passage.column(at).iter().any(|it| it.is(Status));
        return (is_apart && (is_relative || is_its_cell || !stated.contains_key(&item)))
            .then(|| vec![item]);
    }
    let mut items = vec![item];
    if !between.iter().any(|it| it.is(Singular)) {
        for (&earlier, _) in passage.subjects.range(..item).rev().take(REACH) {
            if joined_item(tokens, earlier) != items.last().copied()
                || stated.contains_key(&earlier)
            {
                break;
            }
            items.push(earlier);
        }
    }
    let is_relative = between.first().is_some_and(|it| it.is(Relative));
    // A comma alone doesn't join them: "after #1, #2 merged".
    let is_list = tokens[*items.last()?..item].iter().any(|it| it.is(And) || it.is_sign("&"));
    items.truncate(if is_list { items.len() } else { 1 });
    (is_relative || is_subject(tokens, *items.last()?)).then_some(items)
}

/// Whether the verb that follows is about the item. In "the fix for #3 was merged", it isn't.
fn is_subject(tokens: &[Token], item: usize) -> bool {
    let before = tokens.before(item, |it| it.is_noun() || it.is(Filler));
    !tokens.has(before, |it| {
        !it.is_unspaced() && (it.is_word() || it.is_any(&[Preposition, By, Items, Done]))
    })
}

/// Whether the word goes on about an item on the line above or in the sentence before, as "Status: merged" and "It was merged" do.
fn goes_on(tokens: &[Token], at: usize) -> bool {
    let lead = &tokens[tokens.sentence(at).start..at];
    lead.iter().all(|it| it.is_filler() || it.is_title() || it.is_sign(":("))
        && (lead.iter().any(|it| it.is_any(&[Status, Singular]) || it.is_sign("("))
            // Japanese leaves the subject out, and puts the verb last.
            || tokens[at].is_unspaced() && tokens.has(Some(at + 1), |it| it.is(Present)))
        && !tokens.has(Some(at + 1), |it| it.is_noun() || it.is_word() || it.figure().is_some())
}

/// The place after an item and what belongs to it: its title, a parenthesis, and "by" with a name.
fn past_details(tokens: &[Token], item: usize) -> usize {
    let mut at = item + 1;
    while let Some(token) = tokens.get(at).filter(|_| at < item + REACH) {
        let end = match token {
            it if it.is_title() => Some(at),
            it if it.is_sign("(") => tokens.after(at, |it| !it.is_sign(")")),
            it if it.is(By) => tokens.after(at, |it| it.is_sign("@")),
            it if it.is_sign(":-") => {
                Some(at + 1).filter(|it| tokens.has(Some(*it), Token::is_title))
            }
            _ => None,
        };
        let Some(end) = end else { break };
        at = end + 1;
    }
    at
}

/// The next item in a list such as "#1 (merged), #2 and PR #3".
pub fn joined_item(tokens: &[Token], item: usize) -> Option<usize> {
    let joint =
        Some(past_details(tokens, item)).filter(|it| tokens.has(Some(*it), Token::is_joint))?;
    tokens
        .after(joint, |it| it.is_joint() || it.is_noun() || it.is(Filler))
        .filter(|it| tokens[*it].is_item())
}
