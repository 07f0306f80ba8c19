//! Showing a diff as Git would: in colour and through a pager.
//!
//! Postern colours the lines itself. In Git's colours, an agent's escape sequences couldn't be told from Git's own.

use std::collections::HashMap;
use std::io::{self, BufWriter, ErrorKind, IsTerminal, Write};
use std::process::{Child, Stdio};

use anstyle::{AnsiColor, Style};
use clap::ColorChoice;
use postern_app::error::{Context, Error, Result};
use postern_relay::{ReadingConfig, Repository};
use postern_system::process::start_in_turn;
use postern_system::shell;
use postern_text::escape_lines;

use crate::terminal::BOLD;

const CONFIG_KEYS: [&str; 4] = ["color.diff", "color.ui", "pager.diff", "core.pager"];
/// How Git's configuration spells a boolean.
const YES: [&str; 4] = ["true", "yes", "on", "1"];
const NO: [&str; 4] = ["false", "no", "off", "0"];

#[derive(clap::Args)]
#[group(id = "paging")]
pub struct Args {
    /// When to use colour [default: as Git's color.diff and color.ui say]
    #[arg(long, value_name = "WHEN", num_args = 0..=1, require_equals = true, default_missing_value = "always")]
    color: Option<ColorChoice>,
    /// Print straight to the terminal
    #[arg(long)]
    no_pager: bool,
}

/// Where a diff is to go.
pub struct Pager<'a> {
    args: &'a Args,
    config: ReadingConfig,
}

impl<'a> Pager<'a> {
    /// Starts reading Git's configuration, which is then ready by the time that there is something to show.
    pub fn prepare(repository: &Repository, args: &'a Args) -> Result<Self> {
        Ok(Self { args, config: repository.start_reading_config(&CONFIG_KEYS)? })
    }

    /// Shows what `write` writes. A reader who leaves before the end is no error.
    pub fn show(self, write: impl FnOnce(&mut Painter) -> postern_relay::Result<()>) -> Result<()> {
        let config = self.config.wait().map_err(postern_relay::Error::from)?;
        let is_coloured = match self.args.color.unwrap_or_else(|| configured_colour(&config)) {
            ColorChoice::Auto => {
                anstream::AutoStream::choice(&io::stdout()) != anstream::ColorChoice::Never
            }
            choice => choice == ColorChoice::Always,
        };
        let is_paged = io::stdout().is_terminal() && !self.args.no_pager;
        let mut pager = if is_paged { start_pager(&config)? } else { None };
        let output: Box<dyn Write> = match pager.as_mut().and_then(|pager| pager.stdin.take()) {
            Some(pipe) => Box::new(pipe),
            None => Box::new(io::stdout().lock()),
        };
        let mut painter = Painter {
            output: BufWriter::new(output),
            line: Vec::new(),
            is_coloured,
            in_hunk: false,
        };
        let written = write(&mut painter).and_then(|()| Ok(painter.flush()?));
        drop(painter);
        let ended = pager.map(|mut pager| pager.wait()).transpose().context("the pager failed")?;
        if let Some(status) = ended.filter(|status| status.code().is_some_and(|code| code != 0)) {
            return Err(Error::failed(format!("the pager failed with {status}"))
                .hint("check core.pager, or give --no-pager"));
        }
        match written {
            Err(postern_relay::Error::Stream(error)) if error.kind() == ErrorKind::BrokenPipe => {
                Ok(())
            }
            written => Ok(written?),
        }
    }
}

fn configured_colour(config: &HashMap<String, String>) -> ColorChoice {
    match config.get("color.diff").or(config.get("color.ui")).map(String::as_str) {
        Some("always") => ColorChoice::Always,
        Some(value) if value == "never" || NO.contains(&value) => ColorChoice::Never,
        _ => ColorChoice::Auto,
    }
}

/// Starts the pager that Git would choose for a diff.
fn start_pager(config: &HashMap<String, String>) -> Result<Option<Child>> {
    let variable = |name| std::env::var(name).ok();
    let for_diff = config.get("pager.diff").filter(|value| !YES.contains(&value.as_str()));
    let configured = for_diff.or(config.get("core.pager")).cloned();
    let chosen = variable("GIT_PAGER").or(configured).or(variable("PAGER"));
    let line =
        chosen.unwrap_or("if command -v less >/dev/null; then less; else cat; fi".to_owned());
    if line.is_empty() || NO.contains(&line.as_str()) {
        return Ok(None);
    }
    let mut pager = shell::command_as_git_would(&line);
    pager.env("LESS", variable("LESS").unwrap_or("FRX".to_owned())).stdin(Stdio::piped());
    start_in_turn(|| pager.spawn()).map(Some).context(format!("cannot start the pager `{line}`"))
}

/// Escapes and colours Git's output, a line at a time.
pub struct Painter {
    output: BufWriter<Box<dyn Write>>,
    line: Vec<u8>,
    is_coloured: bool,
    in_hunk: bool,
}

impl Painter {
    /// Writes Postern's own words, which are escaped and styled already, and an empty line.
    pub fn heading(&mut self, text: &str) -> io::Result<()> {
        match self.is_coloured {
            true => writeln!(self.output, "{text}\n"),
            false => writeln!(self.output, "{}\n", anstream::adapter::strip_str(text)),
        }
    }

    fn paint_line(&mut self) -> io::Result<()> {
        let line = escape_lines(String::from_utf8_lossy(&self.line).trim_end_matches('\n'));
        self.line.clear();
        self.in_hunk =
            line.starts_with("@@") || (self.in_hunk && line.starts_with([' ', '+', '-', '\\']));
        let style = match line.split(' ').next().unwrap_or_default() {
            _ if !self.is_coloured => Style::new(),
            "@@" => AnsiColor::Cyan.on_default(),
            word if self.in_hunk && word.starts_with('+') => AnsiColor::Green.on_default(),
            word if self.in_hunk && word.starts_with('-') => AnsiColor::Red.on_default(),
            "commit" | "in" => AnsiColor::Yellow.on_default(),
            "drops" => AnsiColor::Red.on_default(),
            "diff" | "index" | "---" | "+++" | "new" | "old" | "deleted" | "rename"
            | "similarity" => BOLD,
            _ => Style::new(),
        };
        writeln!(self.output, "{style}{line}{style:#}")
    }
}

impl Write for Painter {
    fn write(&mut self, data: &[u8]) -> io::Result<usize> {
        for piece in data.split_inclusive(|byte| *byte == b'\n') {
            self.line.extend_from_slice(piece);
            if piece.ends_with(b"\n") {
                self.paint_line()?;
            }
        }
        Ok(data.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.output.flush()
    }
}
