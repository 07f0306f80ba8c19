//! The flags that say which server to reach, and how.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use postern_app::error::{Error, Result};
use postern_editors::{Host, find_server};
use postern_probe::{Endpoint, Event, Options, Program, Protocol, Target, parse_time_limit};
use postern_text::escape;

use crate::{hosts, terminal};

/// Returns a command's usage line. Clap's own leaves out the `--`, and puts the server's command before the other operands.
pub fn usage(command: &str) -> String {
    format!("postern mcp {command} [OPTIONS] (--url <URL> | --server <NAME> | -- <COMMAND>...)")
}

#[derive(clap::Args)]
#[command(next_help_heading = "Server", group = clap::ArgGroup::new("target").required(true))]
pub struct ServerFlags {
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
    #[arg(long, conflicts_with_all = ["url", "command"], value_parser = hosts::parser())]
    client: Option<&'static Host>,
    /// The global `--repo`, whose files `--server` looks in.
    #[arg(from_global, id = "path")]
    repo: Option<PathBuf>,
    /// legacy (opens with `initialize`), modern (2026-07-28), auto (tries them in that order), or a revision such as 2024-11-05
    #[arg(long, value_name = "ERA", default_value = "auto")]
    protocol: Protocol,
    /// How long to wait for each answer before cancelling the request, as in 500ms or 2m
    #[arg(long, value_name = "TIME", default_value = "30s", value_parser = parse_time_limit)]
    timeout: Duration,
    /// Show the JSON-RPC on stderr: `>` sent, `<` received, `|` the server's stderr
    #[arg(long)]
    trace: bool,
    /// After `--`: a server to start on stdio, with no shell
    #[arg(last = true, group = "target")]
    command: Vec<OsString>,
}

impl ServerFlags {
    pub fn target(&self) -> Result<Target> {
        let mut target = self.chosen_server()?;
        for header in &self.header {
            set_header(&mut target, header)?;
        }
        for setting in &self.env {
            set_variable(&mut target, setting)?;
        }
        Ok(target)
    }

    fn chosen_server(&self) -> Result<Target> {
        if let Some(url) = &self.url {
            return Endpoint::new(url).map(Target::Endpoint).map_err(|message| {
                Error::usage(message).hint("write it as --url http://127.0.0.1:7878/mcp")
            });
        }
        if let Some(name) = &self.server {
            let folder = self.repo.as_deref().unwrap_or(Path::new("."));
            let found =
                hosts::with_warnings(|warnings| find_server(name, self.client, folder, warnings))
                    .map_err(Error::at_start_up)?;
            terminal::note(escape(&format!("Using {name} from {}", found.path.display())));
            return Ok(found.target);
        }
        match self.command.split_first() {
            Some((program, args)) => Ok(Target::Program(Program::new(program, args))),
            None => Err(Error::usage("give --url, --server or -- COMMAND")),
        }
    }

    pub fn options(&self) -> Options {
        let is_tracing = self.trace;
        let observer = Arc::new(move |event: Event| {
            if let Event::SessionEnded = event {
                terminal::warn(
                    "the server has ended its session, so a new one is started; what the old one held is lost",
                );
            }
            if is_tracing {
                trace(event);
            }
        });
        Options {
            protocol: self.protocol,
            time_limit: self.timeout,
            observer,
            ..Options::default()
        }
    }
}

fn set_header(target: &mut Target, header: &str) -> Result<()> {
    let Target::Endpoint(endpoint) = target else {
        return Err(Error::usage("this server is on stdio, which has no headers")
            .hint("leave out --header"));
    };
    let hint = "write it as --header 'Authorization: Bearer TOKEN'";
    let Some((name, value)) = header.split_once(':') else {
        return Err(Error::usage("a header has no colon").hint(hint));
    };
    endpoint.set_header(name, value).map_err(|message| Error::usage(message).hint(hint))
}

fn set_variable(target: &mut Target, setting: &str) -> Result<()> {
    let Target::Program(program) = target else {
        return Err(Error::usage("this server is reached over HTTP, so Postern doesn't start it")
            .hint("leave out --env"));
    };
    match setting.split_once('=') {
        Some((name, value)) if !name.is_empty() => {
            program.env.push((name.into(), value.into()));
            Ok(())
        }
        // The error doesn't quote it, since it may be a secret.
        _ => Err(Error::usage("a variable is not KEY=VALUE")
            .hint(r#"write it as -e KEY=VALUE, or -e KEY="$KEY" to pass on your own"#)),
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
