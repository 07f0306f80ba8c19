//! Tasks as agents reach them, whether by a tool, a push or plain HTTP.

pub mod json;
pub mod markdown;
mod reading;
mod service;

pub(crate) use reading::warning_about;
pub use service::TaskService;
pub(crate) use service::{is_yes, parse_cursor};
