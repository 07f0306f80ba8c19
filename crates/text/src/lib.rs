//! Small functions on text that several crates share: allowances for what people type and save, the wording of counts
//! and times, and care with what others wrote. It uses no other crate of Postern's.

mod diff;
mod encoding;
mod escaping;
mod scripts;
mod shell;
mod spelling;
mod tail;
mod visible;
mod wording;

pub use diff::{Labelled, diff};
pub use encoding::decode_marked;
pub use escaping::{escape, escape_indented, escape_lines, replace_controls, set_apart};
pub use scripts::is_unspaced;
pub use shell::{locate, quote};
pub use spelling::nearest;
pub use tail::Tail;
pub use visible::{excerpt, visible};
pub use wording::{abbreviated, age, count, list, local_time, some_of, time_of_day, with_commas};
