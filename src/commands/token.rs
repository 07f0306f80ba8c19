//! `postern token`: who may reach a share. Changes take effect at once, on a running server too.

use clap::Subcommand;
use jiff::{Span, Timestamp, ZonedDateTime};
use postern_relay::{Pattern, Token};
use postern_text::local_time;
use serde_json::{Value, json};

use super::RepoArg;
use crate::error::Result;
use crate::settings::Settings;
use crate::{invitation, terminal};

/// Make, list and revoke the tokens that agents present to `postern share`
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  postern token add night-shift --write 'agent/night/*' --expires 7d"
)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(Subcommand)]
enum Action {
    /// Make a token and print it, once
    #[command(after_help = "Example:\n  postern token add reviewer --read-only --expires 12h")]
    Add {
        /// The agent's name in the log
        name: String,
        /// Of the branches that the share lets agents write, only these
        #[arg(long, value_name = "PATTERN")]
        write: Vec<Pattern>,
        /// Let it write nothing
        #[arg(long, conflicts_with = "write")]
        read_only: bool,
        /// How long it lasts, as in 90m, 12h, 7d or 2w [default: until revoked]
        #[arg(long, value_name = "TIME", value_parser = expiry)]
        expires: Option<Timestamp>,
    },
    /// List the tokens, without their secrets
    #[command(after_help = "Example:\n  postern token list --json")]
    List {
        /// Print a JSON array
        #[arg(long)]
        json: bool,
    },
    /// Revoke a token
    #[command(after_help = "Example:\n  postern token revoke reviewer")]
    Revoke {
        /// Its name
        name: String,
    },
}

fn expiry(typed: &str) -> std::result::Result<Timestamp, &'static str> {
    let span = typed.trim().to_lowercase().parse::<Span>().ok().filter(|span| span.is_positive());
    let expiry = span.and_then(|span| {
        ZonedDateTime::now().checked_add(span).ok()?.timestamp().round(jiff::Unit::Second).ok()
    });
    expiry.ok_or("give a length of time with its unit, as in 90m, 12h, 7d or 2w")
}

pub fn run(repo: &RepoArg, args: Args) -> Result<()> {
    let repository = repo.open_at_once()?;
    let tokens = repository.tokens();
    match args.action {
        Action::Add { name, write, read_only, expires } => {
            terminal::print(tokens.add(
                &name,
                (read_only || !write.is_empty()).then(|| write.clone()),
                expires,
            )?)?;
            if write.is_empty() {
                return Ok(());
            }
            let expected =
                invitation::expected_share(&repository, &Settings::load_or_warn(&repository))?;
            invitation::warn_if_useless(&repository, &expected.share, [(&*name, &write[..])])
        }
        Action::List { json: true } => {
            terminal::print_json(&tokens.list()?.iter().map(as_json).collect::<Vec<_>>())
        }
        Action::List { json: false } => {
            let tokens = tokens.list()?;
            if tokens.is_empty() {
                terminal::note("There are no tokens. `postern token add NAME` makes one.");
            }
            let width = tokens.iter().map(|token| token.name.len()).max().unwrap_or_default();
            tokens.iter().try_for_each(|token| {
                terminal::print(format_args!("{:width$}  {}", token.name, describe(token)))
            })
        }
        Action::Revoke { name } => {
            tokens.revoke(&name)?;
            terminal::note(format_args!("Revoked {name}."));
            Ok(())
        }
    }
}

fn as_json(token: &Token) -> Value {
    let Token { name, write, created_at, expires_at, .. } = token;
    let read_only = write.as_ref().is_some_and(Vec::is_empty);
    json!({"name": name, "write": write, "readOnly": read_only, "createdAt": created_at, "expiresAt": expires_at})
}

fn describe(token: &Token) -> String {
    let access = token.access();
    match token.expires_at {
        None => access,
        Some(time) => format!(
            "{access}, {} {}",
            if token.is_expired() { "expired" } else { "expires" },
            local_time(time)
        ),
    }
}
