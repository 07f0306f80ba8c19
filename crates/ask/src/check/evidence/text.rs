//! What other people's words show: the items, addresses, names and figures that an answer may repeat from them.

use std::collections::HashSet;

use postern_report::Language;

use crate::check::reading::quantity::{Quantity, quantities};
use crate::check::reading::token::{Kind, Reference};
use crate::check::reading::{self, address};

#[derive(Default)]
pub struct Text {
    /// Each item's number, with any repository that is written before it.
    pub references: Vec<(Option<String>, u64)>,
    pub addresses: HashSet<String>,
    /// In lower case.
    pub words: HashSet<String>,
    pub quantities: Vec<Quantity>,
}

impl Text {
    pub fn add(&mut self, text: &str) {
        for line in text.lines().map(reading::plain) {
            self.addresses.extend(address::find(&line).map(str::to_owned));
            // The digits of an address are no figures.
            let line = address::replace(&line, |_| ";".to_owned());
            let tokens = reading::tokens(&line, Language::default());
            self.quantities.extend(quantities(&tokens));
            for token in &tokens {
                match token.kind {
                    Kind::Item(Reference::Number { repo, number }) => {
                        self.references.push((repo.map(str::to_owned), number));
                    }
                    Kind::Word => drop(self.words.insert(super::login(token.text))),
                    _ => {}
                }
            }
        }
    }
}
