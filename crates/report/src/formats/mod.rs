//! Laying an outline out. Other people's text stays text in each format, and pings nobody.

mod code;
pub mod html;
mod lines;
mod live;
pub mod markdown;
pub mod slack;
pub mod text;

pub use lines::lay_out;
