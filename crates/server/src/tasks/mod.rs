//! Tasks as agents reach them, whether by a tool, a push or plain HTTP.

pub mod json;
pub(crate) mod markdown;
mod reading;
mod service;

pub use service::TaskService;
pub(crate) use service::{is_yes, parse_cursor};
