//! Tasks, comments, submissions and files as values for the templates. Several pages share each.

pub mod files;
pub mod submission;
pub mod task;
pub mod threads;
