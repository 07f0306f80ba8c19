//! A change laid out for reading: which files, and in each which lines, words and colours.
//!
//! The lines are compared here and not by Git, so no attribute or diff driver can hide any of them.

mod blocks;
mod body;
mod colours;
mod drawer;
mod line;
mod listing;
mod stretches;
mod tree;
mod words;

pub use blocks::Blocks;
pub use body::{Body, MAX_FILE_SIZE, Versions, image_type};
pub use listing::{ChangedFile, changed_files};
pub use stretches::{Expansion, Gap};
pub use tree::{TreeStep, tree};
