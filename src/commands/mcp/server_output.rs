//! What a server has printed beside its replies.

use postern_probe::Output;
use postern_text::{escape, escape_lines};

use crate::terminal::{self, BOLD};

/// Warns of noise on the server's stdout. Its stderr and stray replies are shown only to explain a failure.
pub fn show(output: &Output, has_failed: bool) {
    for line in &output.noise {
        terminal::warn(format_args!(
            "not JSON-RPC 2.0, but on the server's stdout: {}",
            escape(line)
        ));
    }
    if !has_failed {
        return;
    }
    for line in &output.strays {
        terminal::warn(format_args!("a reply matches no request's id: {}", escape(line)));
    }
    if !output.stderr.trim().is_empty() {
        terminal::note(format_args!("{BOLD}The server's stderr:{BOLD:#}"));
        for line in output.stderr.trim_end().lines() {
            terminal::note(format_args!("  | {}", escape_lines(line)));
        }
    }
}
