//! `postern token`: who may reach a share.

use clap::Subcommand;
use jiff::{Span, Timestamp, ZonedDateTime};
use postern_app::error::Result;
use postern_app::views::TokenView;
use postern_relay::Pattern;
use postern_text::local_time;

use super::RepoArg;
use crate::terminal;

/// Make, list and revoke the tokens for `postern share`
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
        /// A name for the token, by which the log will know its agent
        name: String,
        /// Let it write only these branches, among those that the share lets agents write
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
        /// The token's name, as `postern token list` shows it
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
    let workspace = repo.open_at_once()?;
    match args.action {
        Action::Add { name, write, read_only, expires } => {
            let is_narrowed = read_only || !write.is_empty();
            let token = workspace.add_token(&name, is_narrowed.then_some(write), expires)?;
            terminal::print(&token.secret)?;
            token.warnings.iter().for_each(terminal::report_as_warning);
            Ok(())
        }
        Action::List { json: true } => terminal::print_json(&workspace.list_tokens()?),
        Action::List { json: false } => print_list(&workspace.list_tokens()?),
        Action::Revoke { name } => {
            workspace.revoke_token(&name)?;
            terminal::note(format_args!("Revoked {name}."));
            Ok(())
        }
    }
}

fn print_list(tokens: &[TokenView]) -> Result<()> {
    if tokens.is_empty() {
        terminal::note("There are no tokens. `postern token add NAME` makes one.");
    }
    let width = tokens.iter().map(|token| token.name.len()).max().unwrap_or_default();
    for token in tokens {
        let mut line = format!("{:width$}  {}", token.name, token.access);
        if let Some(time) = token.expires_at {
            let verb = if token.is_expired { "expired" } else { "expires" };
            line += &format!(", {verb} {}", local_time(time));
        }
        terminal::print(line)?;
    }
    Ok(())
}
