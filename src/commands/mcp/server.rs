//! The flags that say which server to reach, and how.

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use postern_probe::{Endpoint, Event, Options, Program, Protocol, Target, parse_time_limit};
use postern_text::escape;

use crate::editors::{Client, find};
use crate::error::{Error, Result};
use crate::terminal;

/// Clap's own usage line leaves out the `--`, and puts the server's command before the other operands.
pub fn usage(command: &str) -> String {
    format!("postern mcp {command} [OPTIONS] (--url <URL> | --server <NAME> | -- <COMMAND>...)")
}

#[derive(clap::Args)]
#[command(next_help_heading = "Server", group = clap::ArgGroup::new("target").required(true))]
pub struct Flags {
    /// Reach a Streamable HTTP server
    #[arg(long, group = "target")]
    url: Option<String>,
    /// Send a header with every HTTP request; may be repeated
    #[arg(long, short = 'H', value_name = "NAME: VALUE", conflicts_with = "command")]
    header: Vec<String>,
    /// Set a variable in the environment of a server on stdio; may be repeated
    #[arg(long, short, value_name = "KEY=VALUE", conflicts_with = "url")]
    env: Vec<String>,
    /// Use the server of this name in an editor's configuration
    #[arg(long, value_name = "NAME", group = "target")]
    server: Option<String>,
    /// Look for --server in this editor's configuration only
    #[arg(long, conflicts_with_all = ["url", "command"])]
    client: Option<Client>,
    /// The global `--repo`, whose files `--server` looks in.
    #[arg(from_global, id = "path")]
    repo: Option<PathBuf>,
    /// auto, legacy (opens with `initialize`), modern (2026-07-28), or a revision such as 2024-11-05
    #[arg(long, value_name = "ERA", default_value = "auto")]
    protocol: Protocol,
    /// How long to wait for each answer
    #[arg(long, value_name = "TIME", default_value = "30s", value_parser = parse_time_limit)]
    timeout: Duration,
    /// Show the JSON-RPC on stderr: `>` sent, `<` received, `|` the server's stderr
    #[arg(long)]
    trace: bool,
    /// After `--`: a server to start on stdio, with no shell
    #[arg(last = true, group = "target")]
    command: Vec<OsString>,
}

impl Flags {
    pub fn target(&self) -> Result<Target> {
        let mut target = match (&self.url, &self.server, self.command.split_first()) {
            (Some(url), ..) => Target::Endpoint(Endpoint::new(url).map_err(|message| {
                Error::usage(message).hint("write it as --url http://127.0.0.1:7878/mcp")
            })?),
            (_, Some(name), _) => {
                find(name, self.client, self.repo.as_deref()).map_err(Error::at_start_up)?
            }
            (.., Some((program, args))) => Target::Program(Program::new(program, args)),
            (None, None, None) => return Err(Error::usage("give --url, --server or -- COMMAND")),
        };
        for header in &self.header {
            let Target::Endpoint(endpoint) = &mut target else {
                return Err(Error::usage("this server is on stdio, which has no headers")
                    .hint("leave out --header"));
            };
            let parts = header.split_once(':').ok_or("a header has no colon".to_owned());
            parts.and_then(|(name, value)| endpoint.set_header(name, value)).map_err(
                |message| {
                    Error::usage(message).hint("write it as --header 'Authorization: Bearer TOKEN'")
                },
            )?;
        }
        for setting in &self.env {
            let Target::Program(program) = &mut target else {
                return Err(Error::usage(
                    "this server is reached over HTTP, so Postern doesn't start it",
                )
                .hint("leave out --env"));
            };
            // The error doesn't quote it, since it may be a secret.
            let (name, value) =
                setting.split_once('=').filter(|(name, _)| !name.is_empty()).ok_or_else(|| {
                    Error::usage("a variable is not KEY=VALUE")
                        .hint(r#"write it as -e KEY=VALUE, or -e KEY="$KEY" to pass on your own"#)
                })?;
            program.env.push((name.into(), value.into()));
        }
        Ok(target)
    }

    pub fn options(&self) -> Options {
        let options =
            Options { protocol: self.protocol, time_limit: self.timeout, ..Options::default() };
        if self.trace { Options { observer: Arc::new(trace), ..options } } else { options }
    }
}

fn trace(event: Event) {
    let (mark, line) = match event {
        Event::Sent(line) => ('>', line),
        Event::Received(line) => ('<', line),
        Event::Stderr(line) => ('|', line),
        _ => return,
    };
    terminal::note(format_args!("{mark} {}", escape(line)));
}
