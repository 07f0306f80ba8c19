//! Allowances for text that people type and save, and care with text that others wrote. The command line and the server
//! share them.

mod encoding;
mod escaping;
mod spelling;

pub use encoding::decode_marked;
pub use escaping::{escape, escape_lines, quote, replace_controls};
pub use spelling::nearest;
