//! A place in a search's results, which a caller gets and gives back as text such as `i30p12`.

use std::fmt;
use std::str::FromStr;

use crate::Kind;

/// How many results of each kind have been read.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Position {
    issues: u16,
    pulls: u16,
}

impl Position {
    pub(super) fn offset(self, kind: Kind) -> usize {
        match kind {
            Kind::Issue => self.issues.into(),
            Kind::PullRequest => self.pulls.into(),
        }
    }

    pub(super) fn advance(&mut self, kind: Kind) {
        match kind {
            Kind::Issue => self.issues += 1,
            Kind::PullRequest => self.pulls += 1,
        }
    }
}

impl fmt::Display for Position {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "i{}p{}", self.issues, self.pulls)
    }
}

impl FromStr for Position {
    type Err = ();

    fn from_str(text: &str) -> Result<Self, ()> {
        let numbers = text.strip_prefix('i').ok_or(())?;
        let (issues, pulls) = numbers.split_once('p').ok_or(())?;
        Ok(Self { issues: issues.parse().map_err(|_| ())?, pulls: pulls.parse().map_err(|_| ())? })
    }
}
