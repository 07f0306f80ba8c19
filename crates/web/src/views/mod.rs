//! Tasks, comments, submissions and files as the templates see them. Several pages share each.

pub mod files;
pub mod submission;
pub mod task;
pub mod threads;
