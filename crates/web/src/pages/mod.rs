//! One file for each screen. Each function reads what its address names, and renders a template. None of them records
//! a look or changes anything else that is the owner's: that is left to [`crate::actions`].

pub mod activity;
pub mod agent;
pub mod changes;
pub mod conversation;
pub mod failed;
pub mod file;
pub mod inbox;
pub mod methods;
mod new_task;
pub mod overview;
mod scope;
pub mod search;
