//! What a server has printed beside its replies.

use postern_probe::Output;
use postern_text::{escape, escape_lines};

use crate::terminal::{self, BOLD};

/// Noise is always worth a warning. The rest is shown only to explain a failure.
pub fn show_output(output: &Output, failed: bool) {
    for line in &output.noise {
        terminal::warn(format_args!(
            "not JSON-RPC 2.0, but on the server's stdout: {}",
            escape(line)
        ));
    }
    if !failed {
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
