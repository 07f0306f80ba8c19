//! The log on stderr, which `-v` and `POSTERN_LOG` turn up.
//!
//! Only Postern's own crates can write to it: the libraries that carry requests would log their headers and bodies.
//! Postern's own lines name a request by its route and its token's name, and quote nothing that it holds. An error may
//! still quote anything, so each line is searched for secrets, and escaped, on its way out.

use std::io;

use postern_app::error::{Error, Result};
use postern_text::escape;
use tracing::Metadata;
use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::{Targets, filter_fn};
use tracing_subscriber::layer::SubscriberExt;
use tracing_subscriber::util::SubscriberInitExt;

use crate::terminal;

const VARIABLE: &str = "POSTERN_LOG";
/// What the name of each of Postern's crates starts with.
const OWN_CRATES: &str = "postern";

/// Starts the log. `verbosity` counts the `-v` flags, and `usual_level` applies where nothing else sets one.
pub fn start(verbosity: u8, usual_level: LevelFilter) -> Result<()> {
    let setting = std::env::var_os(VARIABLE).unwrap_or_default();
    let targets = choose_targets(&setting.to_string_lossy(), verbosity, usual_level)?;
    if targets.iter().all(|(_, level)| level == LevelFilter::OFF) {
        return Ok(());
    }
    // Spans stay on at every level, so that even a lone warning says which repository and request it is about.
    let is_logged = move |metadata: &Metadata| {
        if metadata.is_span() {
            return metadata.target().starts_with(OWN_CRATES);
        }
        targets.would_enable(metadata.target(), metadata.level())
    };
    let lines = tracing_subscriber::fmt::layer().with_writer(|| LineWriter);
    tracing_subscriber::registry().with(filter_fn(is_logged)).with(lines).init();
    Ok(())
}

fn choose_targets(setting: &str, verbosity: u8, usual_level: LevelFilter) -> Result<Targets> {
    let mut general_level = usual_level;
    let mut crate_levels = Vec::new();
    for directive in setting.split(',').map(str::trim).filter(|directive| !directive.is_empty()) {
        match directive.split_once('=') {
            None => general_level = parse_level(directive)?,
            Some((target, level)) if target.starts_with(OWN_CRATES) => {
                crate_levels.push((target, parse_level(level)?));
            }
            Some((target, _)) => return Err(bad_setting(target, "none of Postern's own crates")),
        }
    }
    match verbosity {
        0 => {}
        1 => general_level = general_level.max(LevelFilter::INFO),
        _ => general_level = general_level.max(LevelFilter::DEBUG),
    }
    Ok(Targets::new().with_target(OWN_CRATES, general_level).with_targets(crate_levels))
}

fn parse_level(word: &str) -> Result<LevelFilter> {
    match word.parse() {
        Ok(level) if !word.is_empty() => Ok(level),
        _ => Err(bad_setting(word, "not a level")),
    }
}

fn bad_setting(word: &str, fault: &str) -> Error {
    let word = postern_relay::redact(word);
    Error::usage(format!("{VARIABLE} has `{word:.80}`, which is {fault}")).hint(
        "give off, error, warn, info or debug, and any crate's own level after it, as in warn,postern_git=debug",
    )
}

/// Takes one whole line for each write, as `tracing_subscriber` gives them.
struct LineWriter;

impl io::Write for LineWriter {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        terminal::note(make_safe(String::from_utf8_lossy(line).trim_end()));
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn make_safe(line: &str) -> String {
    let line: String = line.split_inclusive(char::is_whitespace).map(shorten_url).collect();
    escape(&postern_relay::redact(&line))
}

/// If `word` holds a URL, cuts it down to its scheme and host. Credentials, a query and a webhook's path are all secret.
fn shorten_url(word: &str) -> String {
    let Some((scheme, rest)) = word.split_once("://") else { return word.to_owned() };
    let after_credentials = rest.rsplit_once('@').map_or(rest, |(_, after)| after);
    let before_query = rest.split(['?', '#']).next().unwrap_or_default();
    let space = &word[word.trim_end().len()..];
    // With an `@` after a `?`, there is no telling where the host is.
    if rest[before_query.len()..].contains('@') {
        return format!("{scheme}://...{space}");
    }
    match after_credentials.split_once(['/', '?', '#']) {
        Some((host, _)) => format!("{scheme}://{host}/...{space}"),
        None => format!("{scheme}://{after_credentials}"),
    }
}

#[cfg(test)]
mod tests {
    use tracing::Level;

    use super::*;

    #[test]
    fn url_keeps_only_its_scheme_and_host() {
        let cases = [
            ("at http://me:secret@host:1/a.git now", "at http://host:1/... now"),
            ("at https://me:se/cret@host", "at https://host"),
            ("(http://host?key=secret) now", "(http://host/... now"),
            ("http://host/?to=me@secret now", "http://... now"),
        ];
        for (line, expected) in cases {
            assert_eq!(make_safe(line), expected);
        }
    }

    #[test]
    fn token_in_an_error_is_cut_short() {
        let token = format!("pstn_{}", "9f3a7c1e5b82d604".repeat(3));
        assert_eq!(make_safe(&format!("error=no branch {token}")), "error=no branch pstn...");
    }

    #[test]
    fn text_can_neither_start_a_line_nor_control_the_terminal() {
        assert_eq!(make_safe("a\n WARN \x1b[2J\u{202e}"), r"a\n WARN \u{1b}[2J\u{202e}");
    }

    #[test]
    fn crate_level_wins_over_the_general_one() {
        let Ok(targets) = choose_targets("postern_git=off", 2, LevelFilter::WARN) else { panic!() };
        assert!(!targets.would_enable("postern_git::program", &Level::ERROR));
        assert!(targets.would_enable("postern_web", &Level::DEBUG));
    }
}
