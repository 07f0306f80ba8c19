//! The user's machine: its folders, variables, disks, text files and child processes. What differs between systems in
//! any of these is settled here, once.

pub mod disk;
pub mod environment;
pub mod folders;
pub mod process;
pub mod shell;
pub mod text_file;
