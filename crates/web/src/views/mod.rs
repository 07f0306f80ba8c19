//! Tasks, comments, submissions and files as the templates see them. Several pages share each.

pub mod calls;
pub mod files;
pub mod rows;
pub mod run;
pub mod submission;
pub mod task;
pub mod threads;
mod viewed;
