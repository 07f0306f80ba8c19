//! A likely secret that agents have never had: asking the owner about it, and saying what waits for it.

use postern_app::error::Error;
use postern_app::views::PausedView;
use postern_relay::Paused;

use crate::{hints, terminal};

/// Asks whether agents may have the secrets. `None` if the owner is not at a terminal.
pub fn ask(paused: &Paused) -> Option<bool> {
    if !terminal::is_attended() {
        return None;
    }
    terminal::report_as_warning(&Error::failed(paused));
    Some(terminal::confirm("Let agents read it, now and from here on?"))
}

/// Words the pause for a server that goes on without those commits.
pub fn as_warning(paused: &Paused) -> Error {
    let lines = PausedView::of(paused).lines.join("\n");
    Error::failed(format!("a likely secret is being kept from agents\n{lines}"))
        .hint(hints::REMOVE_OR_ALLOW_SECRET)
}
