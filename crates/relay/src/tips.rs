//! Branches, each with the commit that it is at.

use std::collections::BTreeMap;

use postern_git::{Branch, Id};

pub type Tips = BTreeMap<Branch, Id>;
