//! Allowances for text that people type and save. The command line and the server make the same ones.

mod encoding;
mod spelling;

pub use encoding::decode_marked;
pub use spelling::nearest;
