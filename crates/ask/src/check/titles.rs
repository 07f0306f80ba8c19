//! Finds the titles that an answer quotes. A title is its author's words, so nothing in one is the model's claim.

use std::collections::HashSet;

use aho_corasick::{AhoCorasick, MatchKind};

use super::evidence::{Evidence, Item};
use super::reading::plain;
use super::reading::token::{Kind, Token, join};

pub struct Titles {
    /// `None` if they are too many to search for, and then each is checked as prose.
    finder: Option<AhoCorasick>,
}

impl Titles {
    pub fn new(evidence: &Evidence) -> Self {
        // A title of one word, such as "Merged", is more likely to be the model's own word.
        let is_distinct =
            |it: &&String| it.trim().contains(' ') || !it.is_ascii() && it.chars().count() > 5;
        let titles = evidence.items.values().map(|it| &it.title).filter(is_distinct);
        let spellings =
            titles.flat_map(|it| [plain(it.trim()), bare(it)]).filter(|it| !it.is_empty());
        let mut builder = AhoCorasick::builder();
        builder.ascii_case_insensitive(true).match_kind(MatchKind::LeftmostLongest);
        Self { finder: builder.build(spellings).ok() }
    }

    pub fn remove(&self, line: &str) -> String {
        let mut rest = String::new();
        match &self.finder {
            Some(finder) => finder.replace_all_with(line, &mut rest, |_, _, _| true),
            None => rest += line,
        }
        rest
    }

    /// Makes one token of each title of `items`. Anyone can write a title, so one is a quotation only near its item.
    pub fn join<'a>(&self, line: &'a str, tokens: &[Token<'a>], items: &[&Item]) -> Vec<Token<'a>> {
        let titles: HashSet<_> = items.iter().map(|it| bare(&it.title).to_lowercase()).collect();
        let found = self.finder.iter().flat_map(|finder| finder.find_iter(line));
        let runs = found
            .filter(|it| titles.contains(&bare(&line[it.range()]).to_lowercase()))
            .filter_map(|title| {
                let start = tokens.partition_point(|it| it.span.start < title.start());
                let end = tokens.partition_point(|it| it.span.end <= title.end());
                (start < end).then_some((start..end, Kind::Title))
            });
        join(line, tokens, runs)
    }
}

/// A title as a model writes it when it leaves out the backticks and the full stop.
fn bare(title: &str) -> String {
    plain(title).replace('`', "").trim().trim_end_matches('.').to_owned()
}
