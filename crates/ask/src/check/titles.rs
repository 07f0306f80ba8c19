//! Finds the titles that an answer quotes. A title is its author's words, so nothing in one is the model's claim.
//!
//! Anyone can write a title, and so could plant one that excuses a false claim. A title therefore counts as a quotation
//! only if it is exact, and is on the same line as its item or on one that goes on about it.

use std::collections::HashSet;

use aho_corasick::{AhoCorasick, MatchKind};

use super::evidence::{Evidence, Item};
use super::reading::plain_line;
use super::reading::token::{Token, TokenKind, TokenRun, join_runs};

/// How many characters a title with no spaces needs, in a script that has none, to be more than one word.
const MIN_UNSPACED_TITLE_LENGTH: usize = 6;

pub struct TitleFinder {
    /// This is `None` if the titles are too many to search for, and then each is checked as prose.
    searcher: Option<AhoCorasick>,
}

impl TitleFinder {
    pub fn new(evidence: &Evidence) -> Self {
        let mut spellings = Vec::new();
        for item in evidence.items() {
            if has_several_words(&item.title) {
                spellings.push(plain_line(item.title.trim()));
                spellings.push(without_decoration(&item.title));
            }
        }
        spellings.retain(|spelling| !spelling.is_empty());
        let searcher = AhoCorasick::builder()
            .ascii_case_insensitive(true)
            .match_kind(MatchKind::LeftmostLongest)
            .build(spellings);
        Self { searcher: searcher.ok() }
    }

    /// Returns `line` without any item's title.
    pub fn remove_from(&self, line: &str) -> String {
        let Some(searcher) = &self.searcher else {
            return line.to_owned();
        };
        let mut rest = String::new();
        let mut copied_up_to = 0;
        for title in searcher.find_iter(line) {
            rest += &line[copied_up_to..title.start()];
            copied_up_to = title.end();
        }
        rest + &line[copied_up_to..]
    }

    /// Makes one token of each title in `line` that belongs to one of `items`.
    pub fn join_titles<'a>(
        &self,
        line: &'a str,
        tokens: &[Token<'a>],
        items: &[&Item],
    ) -> Vec<Token<'a>> {
        let Some(searcher) = &self.searcher else {
            return tokens.to_vec();
        };
        let comparable = |title: &str| without_decoration(title).to_lowercase();
        let quotable: HashSet<String> = items.iter().map(|item| comparable(&item.title)).collect();

        let mut runs = Vec::new();
        for title in searcher.find_iter(line) {
            if !quotable.contains(&comparable(&line[title.range()])) {
                continue;
            }
            let start = tokens.partition_point(|token| token.span.start < title.start());
            let end = tokens.partition_point(|token| token.span.end <= title.end());
            if start < end {
                runs.push(TokenRun { indices: start..end, kind: TokenKind::Title });
            }
        }
        join_runs(line, tokens, runs)
    }
}

/// A title of one word, such as "Merged", is more likely to be the model's own word.
fn has_several_words(title: &str) -> bool {
    title.trim().contains(' ')
        || (!title.is_ascii() && title.chars().count() >= MIN_UNSPACED_TITLE_LENGTH)
}

/// Returns a title as a model writes it when it leaves out the backticks and the full stop.
fn without_decoration(title: &str) -> String {
    plain_line(title).replace('`', "").trim().trim_end_matches('.').to_owned()
}
