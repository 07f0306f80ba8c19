//! The user's machine: its folders, variables, text files and child processes. What differs between systems in any of
//! these is settled here, once.

pub mod environment;
pub mod folders;
pub mod process;
pub mod text_file;
