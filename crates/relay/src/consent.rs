//! Whether what is about to be merged, accepted or run is what the owner last read (invariants 10 and 11).
//!
//! Tasks and held work both ask [`consent`], from the commands and from the page.

use postern_git::{Branch, CommitSet, Id};
use serde::{Deserialize, Serialize};

/// All that decides which changes some work brings, and where to.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct WorkVersion {
    pub tip: Id,
    /// The commits that its change is measured from.
    pub forks: CommitSet,
    /// The branch that it goes into.
    pub base: Option<Branch>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Consent {
    /// The owner has never looked, as a script never does, and so isn't stopped.
    NeverLooked,
    Read,
    OtherTip,
    OtherForks,
    OtherBase,
}

pub fn consent(last_read: Option<&WorkVersion>, now: &WorkVersion) -> Consent {
    let Some(read) = last_read else {
        return Consent::NeverLooked;
    };
    if read.tip != now.tip {
        Consent::OtherTip
    } else if read.base != now.base {
        Consent::OtherBase
    } else if read.forks != now.forks {
        Consent::OtherForks
    } else {
        Consent::Read
    }
}

impl Consent {
    /// Why the work must be read again, in words that follow its name. `None` if it need not be.
    pub fn objection(self) -> Option<&'static str> {
        match self {
            Self::NeverLooked | Self::Read => None,
            Self::OtherTip => Some("has changed since you last looked at it"),
            Self::OtherForks => Some("would bring other commits than when you last looked at it"),
            Self::OtherBase => Some("has been given another base since you last looked at it"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn version(tip: u8, forks: &[u8], base: &str) -> WorkVersion {
        let id = |number: &u8| format!("{number:040}").parse().unwrap();
        WorkVersion {
            tip: id(&tip),
            forks: forks.iter().map(id).collect(),
            base: base.parse().ok(),
        }
    }

    #[test]
    fn owner_who_never_looked_is_not_stopped() {
        assert_eq!(consent(None, &version(1, &[2], "main")).objection(), None);
    }

    #[test]
    fn tip_forks_and_base_must_all_be_as_they_were_read() {
        let read = version(1, &[2, 3], "main");
        let given = |now| consent(Some(&read), &now);
        assert_eq!(given(version(1, &[3, 2], "main")), Consent::Read);
        assert_eq!(given(version(4, &[2, 3], "main")), Consent::OtherTip);
        assert_eq!(given(version(1, &[2], "main")), Consent::OtherForks);
        assert_eq!(given(version(1, &[2, 3], "release")), Consent::OtherBase);
    }
}
