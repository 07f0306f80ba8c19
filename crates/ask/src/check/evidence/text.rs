//! What free text shows: the items, addresses, names and figures that an answer may repeat from it.
//!
//! Anyone can write an issue, so none of this is taken to be true. It shows only that the model didn't make it up.

use std::collections::HashSet;

use postern_report::Language;

use super::names::login;
use crate::check::reading::quantity::{Quantity, quantities};
use crate::check::reading::{self, address};

/// The contents of any number of texts.
#[derive(Default)]
pub struct TextContents {
    pub mentions: Vec<Mention>,
    pub addresses: HashSet<String>,
    /// The [`login`] form of each word that isn't in the vocabulary, since any of those could be a name.
    pub words: HashSet<String>,
    pub quantities: Vec<Quantity>,
}

/// An item that a text names by its number.
pub struct Mention {
    /// The repository that is written before the number, if one is.
    pub repo: Option<String>,
    pub number: u64,
}

impl TextContents {
    pub fn add(&mut self, text: &str) {
        for line in text.lines() {
            self.add_line(&reading::plain_line(line));
        }
    }

    fn add_line(&mut self, line: &str) {
        self.addresses.extend(address::find_all(line).map(str::to_owned));
        // The digits of an address are no figures.
        let line = address::replace_all(line, |_| ";".to_owned());
        let tokens = reading::tokenize(&line, Language::default());
        self.quantities.extend(quantities(&tokens));
        for token in &tokens {
            if let Some(item) = token.item_number() {
                let repo = item.repo.map(str::to_owned);
                self.mentions.push(Mention { repo, number: item.number });
            } else if token.is_unknown_word() {
                self.words.insert(login(token.text));
            }
        }
    }
}
