//! Allowances for text that people type and save. The command line and the server make the same ones.

mod spelling;

pub use spelling::nearest;
