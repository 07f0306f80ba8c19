//! One line of an answer, with each item that it names looked up in the evidence.

use std::collections::BTreeMap;
use std::ops::Range;

use postern_report::Language;

use super::context::Context;
use super::evidence::{Evidence, Item};
use super::layout::{Line, Role};
use super::problem::{Findings, Problem};
use super::reading;
use super::reading::token::{Around, Figure, Form, GAP, Kind, Reference, Token};
use super::titles::Titles;

pub struct Passage<'a, 'c> {
    pub line: &'a Line,
    pub tokens: Vec<Token<'a>>,
    /// By the place of the token that names each.
    pub subjects: BTreeMap<usize, Subject<'a>>,
    /// The items that it cites, each once.
    pub cited: Vec<&'a Item>,
    /// Those, and the items of its marks and of the lines that it goes on from.
    pub nearby: Vec<&'a Item>,
    pub context: &'c Context<'a>,
    pub evidence: &'a Evidence,
    /// The place of each bar between a table's cells.
    bars: Vec<usize>,
}

#[derive(Clone)]
pub enum Subject<'a> {
    /// With the address to link to.
    Returned(&'a Item, &'a str),
    /// A text mentions it, or the tracker doesn't have it. So it may be named, but nothing is known of it.
    HeardOf(String),
}

/// What reading any line of one answer takes.
pub struct Reader<'a> {
    pub evidence: &'a Evidence,
    pub titles: Titles,
    pub language: Language,
}

impl<'a> Reader<'a> {
    /// `marked` are the items that the line's marks were about.
    pub fn read<'c>(
        &self,
        line: &'a Line,
        marked: &[&'a Item],
        context: &'c Context<'a>,
        findings: &mut Findings,
    ) -> Passage<'a, 'c> {
        let mut tokens = reading::tokens(&line.text, self.language);
        if line.role == Role::Code {
            as_code(&line.text, &mut tokens);
        }
        let named = tokens.iter().filter_map(|it| self.subject(it)?.ok()?.item());
        let nearby = distinct(named.chain(marked.iter().chain(context.items()).copied()));
        let tokens = self.titles.join(&line.text, &tokens, &nearby);
        let mut subjects = BTreeMap::new();
        for (at, token) in tokens.iter().enumerate() {
            match self.subject(token) {
                Some(Ok(subject)) => drop(subjects.insert(at, subject)),
                Some(Err(problem)) => findings.fail(problem),
                None => {}
            }
        }
        let cited = distinct(subjects.values().filter_map(Subject::item));
        let bars = (0..tokens.len()).filter(|at| tokens[*at].is_sign("|")).collect();
        Passage { line, tokens, subjects, cited, nearby, context, evidence: self.evidence, bars }
    }

    fn subject(&self, token: &Token) -> Option<Result<Subject<'a>, Problem>> {
        let (repo, number) = match token.kind {
            Kind::Item(Reference::Number { repo, number }) => (repo, number),
            Kind::Item(Reference::Link(url)) => {
                return self.evidence.at(url).map(|(item, url)| Ok(Subject::Returned(item, url)));
            }
            _ => return None,
        };
        let written = format!("{}#{number}", repo.unwrap_or_default());
        Some(match self.evidence.numbered(repo, number)[..] {
            [item] => Ok(Subject::Returned(item, &item.citation.url)),
            [] if self.evidence.has_heard_of(repo, number) => Ok(Subject::HeardOf(written)),
            [] => Err(Problem::UnknownItem(written)),
            _ => Err(Problem::Ambiguous(number)),
        })
    }
}

impl<'a> Subject<'a> {
    pub fn item(&self) -> Option<&'a Item> {
        match self {
            Self::Returned(item, _) => Some(item),
            Self::HeardOf(_) => None,
        }
    }
}

impl<'a> Passage<'a, '_> {
    pub fn items_in(&self, places: Range<usize>) -> Vec<&'a Item> {
        distinct(self.subjects.range(places).filter_map(|(_, it)| it.item()))
    }

    /// The place of the last item before `at`, unless a count or a removed link has changed the subject since.
    pub fn item_before(&self, at: usize) -> Option<usize> {
        let tokens = &self.tokens;
        let (&item, _) = self.subjects.range(..at).next_back()?;
        let changes_subject = |it: usize| {
            tokens[it].is_sign(&GAP.to_string())
                || tokens[it].is_item()
                || tokens[it].is_noun() && tokens[it - 1].figure().is_some()
        };
        tokens.before(at, |it| it.span != tokens[item].span)?;
        (!(item + 1..at).any(changes_subject)).then_some(item)
    }

    /// The one item that the lines above are about, for a line that has cited none before `at`.
    pub fn item_above(&self, at: usize) -> Option<Subject<'a>> {
        match self.context.items() {
            [item] if self.subjects.range(..at).next().is_none() => {
                Some(Subject::Returned(item, &item.citation.url))
            }
            _ => None,
        }
    }

    /// The head of the column that the token at `at` is in.
    pub fn column(&self, at: usize) -> &[Token<'a>] {
        self.context.column(self.bars.partition_point(|bar| *bar < at))
    }
}

/// In code most numbers are constants, and `: #333` is a colour.
fn as_code(line: &str, tokens: &mut [Token]) {
    for token in tokens {
        let is_value = line[token.span.end..].starts_with([';', '"', '\''])
            && matches!(token.text.len(), 4 | 7);
        token.kind = match token.kind {
            Kind::Figure(figure) => Kind::Figure(Figure { form: Form::Technical, ..figure }),
            Kind::Item(_) if is_value => Kind::Word,
            kind => kind,
        };
    }
}

fn distinct<'a>(items: impl Iterator<Item = &'a Item>) -> Vec<&'a Item> {
    let by_address: BTreeMap<_, _> = items.map(|it| (&it.citation.url, it)).collect();
    by_address.into_values().collect()
}
