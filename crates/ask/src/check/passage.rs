//! One line of an answer as tokens, with each item that it names looked up in the evidence.
//!
//! An item can be named as `#12`, `owner/name#12` or `GH-12`, by its address, or with a word, as in "PR 12" and
//! "incidencias 12 y 13". One that a tool returned becomes a link. One that a returned text only mentions, or that the
//! tracker said doesn't exist, stays as text. Any other is a problem, and so is a bare number that two repositories have.

use std::collections::BTreeMap;
use std::ops::Range;

use postern_report::Language;

use super::context::Context;
use super::evidence::{Evidence, Item, LinkedItem, login};
use super::layout::{AnswerLine, LineRole};
use super::problem::{Findings, Problem};
use super::reading;
use super::reading::markers::GAP;
use super::reading::neighbours::{MAX_DISTANCE, Neighbours};
use super::reading::token::{ItemNumber, Token, TokenKind};
use super::titles::TitleFinder;

pub struct Passage<'a, 'context> {
    pub line: &'a AnswerLine,
    pub tokens: Vec<Token<'a>>,
    /// The items that the line names, by the index of the token that names each.
    pub subjects: BTreeMap<usize, Subject<'a>>,
    /// The returned items that the line names, each once.
    pub cited: Vec<&'a Item>,
    /// Those, and the items of its placeholders and of the lines that it goes on from.
    pub nearby: Vec<&'a Item>,
    pub context: &'context Context<'a>,
    pub evidence: &'a Evidence,
    /// The index of each token that ends a table's cell.
    cell_ends: Vec<usize>,
}

/// An item that an answer may name.
#[derive(Clone)]
pub enum Subject<'a> {
    Returned(LinkedItem<'a>),
    /// Holds the name, such as `#12`, of an item that a text mentions or that the tracker doesn't have.
    Mentioned(String),
}

impl<'a> Subject<'a> {
    /// Returns what is known of the item, if a tool returned it.
    pub fn item(&self) -> Option<&'a Item> {
        match self {
            Self::Returned(linked) => Some(linked.item),
            Self::Mentioned(_) => None,
        }
    }
}

impl<'a> Passage<'a, '_> {
    /// Returns the returned items that are named among these tokens, each once.
    pub fn items_in(&self, indices: Range<usize>) -> Vec<&'a Item> {
        distinct(self.subjects.range(indices).filter_map(|(_, subject)| subject.item()))
    }

    /// Returns the index of the last item before `index`, unless the line has turned to something else since.
    pub fn item_before(&self, index: usize) -> Option<usize> {
        let (&item_index, _) = self.subjects.range(..index).next_back()?;
        if index - item_index > MAX_DISTANCE {
            return None;
        }
        if (item_index + 1..index).any(|between| self.changes_subject(between)) {
            return None;
        }
        Some(item_index)
    }

    /// Recognises a link that was taken out, an unknown item, and the noun of a count such as "3 PRs".
    fn changes_subject(&self, index: usize) -> bool {
        let token = &self.tokens[index];
        matches!(token.kind, TokenKind::Sign(GAP))
            || token.is_item()
            || (token.is_item_noun() && self.tokens.previous_is(index, Token::is_figure))
    }

    /// Returns the one item that the lines above are about, if this line names none before `index`.
    pub fn item_above(&self, index: usize) -> Option<Subject<'a>> {
        if self.subjects.range(..index).next().is_some() {
            return None;
        }
        match self.context.items_above() {
            [item] => Some(Subject::Returned(LinkedItem::to_own_page(item))),
            _ => None,
        }
    }

    /// Returns whether `token` is the login of someone whom the tracker has named.
    pub fn is_known_person(&self, token: &Token) -> bool {
        token.is_unknown_word() && self.evidence.people.contains(&login(token.text))
    }

    /// Returns the head of the column that the token at `index` is in. It is empty outside a table's rows.
    pub fn column_head(&self, index: usize) -> &[Token<'a>] {
        let column = self.cell_ends.partition_point(|cell_end| *cell_end < index);
        self.context.column_head(column)
    }
}

/// Reads the lines of one answer.
pub struct PassageReader<'a> {
    pub evidence: &'a Evidence,
    pub titles: TitleFinder,
    pub language: Language,
}

impl<'a> PassageReader<'a> {
    /// Reads `line`, and reports each item in it that an answer may not name.
    pub fn read<'context>(
        &self,
        line: &'a AnswerLine,
        placeholder_items: &[&'a Item],
        context: &'context Context<'a>,
        findings: &mut Findings,
    ) -> Passage<'a, 'context> {
        let mut tokens = reading::tokenize(&line.text, self.language);
        if line.role == LineRole::Code {
            reread_as_code(&line.text, &mut tokens);
        }

        // Titles are found before any item is reported, since a title may itself name one that is unknown.
        let mut nearby = Vec::new();
        for token in &tokens {
            if let Ok(Some(subject)) = self.look_up(token) {
                nearby.extend(subject.item());
            }
        }
        nearby.extend(placeholder_items);
        nearby.extend(context.items_above());
        let nearby = distinct(nearby);
        let tokens = self.titles.join_titles(&line.text, &tokens, &nearby);

        let mut subjects = BTreeMap::new();
        let mut cell_ends = Vec::new();
        for (index, token) in tokens.iter().enumerate() {
            match self.look_up(token) {
                Ok(Some(subject)) => {
                    subjects.insert(index, subject);
                }
                Ok(None) => {}
                Err(problem) => findings.fail(problem),
            }
            if token.is_sign("|") {
                cell_ends.push(index);
            }
        }
        let cited = distinct(subjects.values().filter_map(Subject::item));
        Passage {
            line,
            tokens,
            subjects,
            cited,
            nearby,
            context,
            evidence: self.evidence,
            cell_ends,
        }
    }

    /// Looks up the item that `token` names, if it names one.
    fn look_up(&self, token: &Token) -> Result<Option<Subject<'a>>, Problem> {
        match token.kind {
            TokenKind::ItemNumber(number) => self.look_up_number(number).map(Some),
            TokenKind::ItemLink(url) => Ok(self.evidence.item_at(url).map(Subject::Returned)),
            _ => Ok(None),
        }
    }

    fn look_up_number(&self, wanted: ItemNumber) -> Result<Subject<'a>, Problem> {
        let name = format!("{}#{}", wanted.repo.unwrap_or_default(), wanted.number);
        match self.evidence.items_numbered(wanted)[..] {
            [item] => Ok(Subject::Returned(LinkedItem::to_own_page(item))),
            [] if self.evidence.is_mentioned(wanted) => Ok(Subject::Mentioned(name)),
            [] => Err(Problem::UnknownItem(name)),
            _ => Err(Problem::Ambiguous(wanted.number)),
        }
    }
}

/// Corrects the tokens of a line of code, where most numbers are constants and `color: #333;` names no item.
fn reread_as_code(line: &str, tokens: &mut [Token]) {
    for token in tokens {
        if let Some(figure) = token.figure() {
            token.kind = TokenKind::Figure(figure.into_technical());
        } else if token.is_item() && is_colour(line, token) {
            token.kind = TokenKind::UnknownWord;
        }
    }
}

fn is_colour(line: &str, token: &Token) -> bool {
    let has_length_of_colour = ["#rgb".len(), "#rrggbb".len()].contains(&token.text.len());
    has_length_of_colour && line[token.span.end..].starts_with([';', '"', '\''])
}

fn distinct<'a>(items: impl IntoIterator<Item = &'a Item>) -> Vec<&'a Item> {
    let items_by_url: BTreeMap<&String, &Item> =
        items.into_iter().map(|item| (&item.citation.url, item)).collect();
    items_by_url.into_values().collect()
}
