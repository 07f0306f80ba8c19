//! The task that another comes after.

use postern_git::{Branch, Id};

#[derive(Clone)]
pub struct Parent {
    pub name: String,
    pub branch: Branch,
    pub tip: Option<Id>,
    pub state: ParentState,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ParentState {
    /// Its run is at work, so its branch may move again at any moment.
    Changing,
    Open,
    /// It asks for review, and all of its work is on its branch.
    Ready,
    /// The base has all that is on its branch.
    Merged,
    /// It is closed, or its branch is gone, and its work is not in the base.
    Dropped,
}
