//! One file a screen. Each function reads what its address names, and renders a template.

pub mod activity;
pub mod changes;
pub mod conversation;
pub mod file;
pub mod inbox;
pub mod overview;
mod scope;
