//! Figures. It is not enough that a tool returned the same digits: it must have returned them for the same thing.

use std::collections::BTreeSet;

use postern_text::excerpt;

use super::counts::Question;
use super::credits::could_be_name;
use super::implied;
use crate::check::evidence::{Evidence, Item, Text, login};
use crate::check::passage::Passage;
use crate::check::problem::{Findings, Problem};
use crate::check::reading::quantity::{Quantity, quantities};
use crate::check::reading::token::{Around, REACH, Token};
use crate::check::reading::vocabulary::Meaning::{self, *};

/// `asked` is the request. `is_understood` says that the vocabulary has the answer's language.
pub fn judge(passage: &Passage, asked: &Text, is_understood: bool, findings: &mut Findings) {
    let all = quantities(&passage.tokens);
    for place in (0..all.len()).filter(|it| all[*it].is_claim()) {
        let claim = Claim::new(passage, &all, place);
        let returned = claim.returned_counts(is_understood);
        let is_supported = passage.evidence.has_data
            && (returned.iter().any(|it| claim.is(*it))
                || claim.counts_what_is_cited()
                || claim.is_a_fact_of_an_item()
                || claim.repeats_a_caveat()
                || claim.is_quoted(asked));
        if !is_supported {
            let phrase = &passage.tokens[claim.quantity.phrase.clone()];
            let span = phrase[0].span.start..phrase[phrase.len() - 1].span.end;
            let names_list = !claim.quantity.events.is_empty();
            let returned = returned.into_iter().filter(|_| names_list).take(4).collect();
            findings.fail(Problem::WrongFigure {
                phrase: excerpt(&passage.line.text[span], 120),
                returned,
            });
        }
    }
}

struct Claim<'a> {
    passage: &'a Passage<'a, 'a>,
    evidence: &'a Evidence,
    /// With what its column, its sentence and its heading add to its own phrase.
    quantity: Quantity,
    /// The phrase itself names a list, and all of it. Then only that list's count is right.
    is_total: bool,
    /// An item stands before it in its sentence, and it has no unit: "#12 raises the limit to 45".
    is_about_item: bool,
    in_sentence: Vec<&'a Item>,
}

impl<'a> Claim<'a> {
    fn new(passage: &'a Passage, all: &[Quantity], place: usize) -> Self {
        let mut quantity = all[place].clone();
        let sentence = passage.tokens.sentence(quantity.at);
        let follows_item = passage.subjects.range(sentence.start..quantity.at).next().is_some();
        implied::unit_from_table(passage, &mut quantity);
        let is_about_item = follows_item && quantity.unit.is_none() && quantity.events.is_empty();
        if !is_about_item {
            implied::events_from_table(passage, &mut quantity);
        }
        // Any few items can be called a risk.
        let is_total = quantity.events.iter().any(|it| *it != AtRisk)
            && !quantity.is_partial
            && quantity.counts_items();
        if !is_about_item {
            implied::from_neighbours(passage, &all[..place], &all[place + 1..], &mut quantity);
        }
        let in_sentence = passage.items_in(sentence);
        Self { passage, evidence: passage.evidence, quantity, is_total, is_about_item, in_sentence }
    }

    fn is(&self, count: u64) -> bool {
        self.quantity.figure.value == count as f64
    }

    fn returned_counts(&self, is_understood: bool) -> BTreeSet<u64> {
        let (quantity, tokens) = (&self.quantity, &self.passage.tokens);
        let names = |it: &Token| login(it.text);
        let is_person = |it: &String| self.evidence.people.contains(it);
        let is_label = |it: &String| self.evidence.labels.contains(it.trim_end_matches('s'));
        let words = tokens[tokens.sentence(quantity.at)].iter().map(names);
        let words: Vec<_> = BTreeSet::from_iter(words.filter(|it| is_person(it) || is_label(it)))
            .into_iter()
            .collect();
        let is_named = |at: &usize| {
            let follows_by = tokens.has(tokens.before(*at, |it| it.is_sign("@")), |it| it.is(By));
            tokens[*at].is_word() && is_person(&names(&tokens[*at]))
                || follows_by && could_be_name(tokens, *at)
        };
        let question = Question {
            kind: quantity.unit.filter(|it| matches!(it, Pulls | Issues)),
            events: &quantity.events,
            words: &words,
            person: quantity.phrase.clone().find(is_named).map(|at| names(&tokens[at])),
        };
        // "15 improvements were merged" and "4 came from ana" count items, and so may any noun of an unknown language.
        let may_count_items = quantity.unit.is_none()
            && (!quantity.events.is_empty() || question.person.is_some() || !is_understood);
        match quantity.unit {
            Some(People) => question.author_counts(self.evidence),
            _ if self.is_about_item && is_understood => BTreeSet::new(),
            _ if quantity.counts_items() || may_count_items => question.item_counts(self.evidence),
            _ => BTreeSet::new(),
        }
    }

    /// "Two fixes stand out: #1 and #2", or a line that says how many entries follow it.
    fn counts_what_is_cited(&self) -> bool {
        let is_countable = self.quantity.counts_items() || self.quantity.unit.is_none();
        let (at, end) = (self.quantity.at, self.passage.tokens.sentence(self.quantity.at).end);
        let following = self.passage.subjects.range(at..end).count();
        let counts = [
            following,
            self.in_sentence.len(),
            self.passage.cited.len(),
            self.passage.line.entries,
        ];
        is_countable && !self.is_total && counts.iter().any(|it| *it > 0 && self.is(*it as u64))
    }

    /// The items that the figure may be about.
    fn items(&self) -> Vec<&'a Item> {
        let read = self.evidence.items.values().filter(|it| it.was_read);
        match (&self.in_sentence[..], &self.passage.nearby[..]) {
            ([], []) => read.collect(),
            ([], nearby) => nearby.iter().copied().take(REACH).collect(),
            (cited, _) => {
                cited.iter().chain(self.passage.context.items()).copied().take(REACH).collect()
            }
        }
    }

    /// How many comments or reviews an item has, or how long it has waited.
    fn is_a_fact_of_an_item(&self) -> bool {
        let unit = self.quantity.unit;
        let fits = |(own, count): &(Meaning, u64)| {
            (unit == Some(*own) || self.is_about_item && self.quantity.noun.is_none())
                && self.is(*count)
        };
        let items = self.items();
        let days_in_unit = match unit {
            Some(Days) => 1.0,
            Some(Weeks) => 7.0,
            Some(Months) => 30.44,
            Some(Years) => 365.25,
            _ => return items.iter().any(|item| item.counts.iter().any(fits)),
        };
        let now = Some(self.evidence.now);
        let ages = items.iter().flat_map(|it| {
            [
                (it.created_at, now),
                (it.updated_at, now),
                (it.ended_at, now),
                (it.due_at, now),
                (it.created_at, it.ended_at),
            ]
        });
        let periods = self.evidence.periods.iter().map(|it| (Some(it.start), Some(it.end)));
        // People round a length of time either way.
        ages.chain(periods).filter_map(|(start, end)| start.zip(end)).any(|(start, end)| {
            let length = end.duration_since(start).as_secs_f64().abs() / 86_400.0 / days_in_unit;
            (length - self.quantity.figure.value).abs() < 0.95
        })
    }

    /// "Only 10 of 63 open items were looked up" can be put in any words, so it is known by its figures: they stand
    /// together, or this one names no list.
    fn repeats_a_caveat(&self) -> bool {
        let (own, tokens) = (self.quantity.figure.value, &self.passage.tokens);
        let beside = tokens[tokens.sentence(self.quantity.at)].iter().filter_map(Token::figure);
        let names_no_list =
            self.quantity.counts_items() && self.quantity.events.iter().all(|it| *it == AtRisk);
        self.evidence.caveats.iter().filter(|figures| figures.contains(&own)).any(|figures| {
            names_no_list || beside.clone().any(|it| it.value != own && figures.contains(&it.value))
        })
    }

    /// Whether a text has the figure. The further that text is from the claim, the more of its wording must match.
    fn is_quoted(&self, asked: &Text) -> bool {
        let own = &self.quantity;
        let has = |text: &Text, is_alike: &dyn Fn(&Quantity) -> bool| {
            text.quantities.iter().any(|it| it.figure.value == own.figure.value && is_alike(it))
        };
        let has_same_unit = |it: &Quantity| it.unit == own.unit;
        let has_same_noun = |it: &Quantity| it.unit == own.unit && it.noun == own.noun;
        let is_same_note = |it: &Quantity| {
            has_same_noun(it)
                && (it.is_partial || !own.is_partial)
                && (it.events == own.events || own.events.is_empty() && !own.counts_items())
        };
        if has(&self.evidence.notes, &is_same_note) {
            return true;
        }
        if !own.events.is_empty() && own.counts_items() {
            return self
                .in_sentence
                .iter()
                .any(|item| has(&item.text, &|it| has_same_unit(it) && it.events == own.events));
        }
        // An answer may put an English text's "files" into Spanish, so an unknown noun fits any other.
        let is_near_alike = |it: &Quantity| match own.unit {
            None | Some(Items) => {
                it.unit != Some(Percent) || own.unit.is_none() && own.noun.is_none()
            }
            _ => has_same_unit(it),
        };
        let is_specific = !own.counts_items() && self.in_sentence.is_empty();
        self.items().iter().any(|item| has(&item.text, &is_near_alike))
            || !own.counts_items() && has(asked, &has_same_noun)
            || is_specific
                && self.evidence.items.values().any(|item| has(&item.text, &has_same_noun))
    }
}
