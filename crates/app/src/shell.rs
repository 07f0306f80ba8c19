//! Running a command line of the owner's own, such as their pager.

use std::process::Command;

#[expect(
    clippy::disallowed_methods,
    reason = "this is not Git, and holds nothing that an agent wrote"
)]
pub fn command(line: &str) -> Command {
    let mut command = Command::new(if cfg!(windows) { "cmd" } else { "/bin/sh" });
    command.arg(if cfg!(windows) { "/C" } else { "-c" }).arg(line);
    command
}
