//! Where this Postern is installed, for the commands that write its path into another program's file.

use postern_app::error::Error;
use postern_system::environment::ThisProgram;

use crate::terminal;

/// Warns if that file will stop working once a cache is cleaned.
pub fn warn_if_in_cache() {
    if ThisProgram::find().is_ok_and(|program| program.is_in_cache()) {
        let warning = Error::failed(
            "this Postern is in a cache, and won't be found once that is cleaned",
        )
        .hint("install it with `uv tool install` or `pipx install`, and run this command again");
        terminal::report_as_warning(&warning);
    }
}
