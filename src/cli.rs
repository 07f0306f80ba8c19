//! The command line. Help and docs/reference.md both come from these definitions.

use clap::{ArgAction, CommandFactory, FromArgMatches, Parser, Subcommand};
use postern_app::error::{Error, Result};
use postern_relay::Branch;
use tracing::level_filters::LevelFilter;

use crate::commands::{self, GLOBAL_OPTIONS, RepoArg};
use crate::{help, logging};

/// Let AI agents work on a Git repository without trusting them
#[derive(Parser)]
#[command(name = "postern", version, max_term_width = 100, arg_required_else_help = true)]
#[command(override_usage = "postern <COMMAND>\n       postern [--repo <PATH>] --branch <NAME>")]
#[command(disable_help_flag = true)]
#[command(after_help = "Example:\n  postern run fix 'Round prices half up' --agent codex\n\n\
    `postern help COMMAND` says more about a command.")]
pub struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    repo: RepoArg,
    /// With no command: the same as `postern serve relay --branch NAME`
    #[arg(long, value_name = "NAME")]
    branch: Option<Branch>,
    /// Log each request on stderr. With -vv, log each Git process too
    #[arg(short, long, action = ArgAction::Count, global = true)]
    #[arg(help_heading = GLOBAL_OPTIONS, display_order = 101)]
    verbose: u8,
    /// Print help; -h is shorter than --help
    #[arg(short, long, action = ArgAction::Help, global = true)]
    #[arg(help_heading = GLOBAL_OPTIONS, display_order = 102)]
    help: Option<bool>,
}

// The help lists these in this order, under the headings in help.rs. Each is defined only once it is used, since
// defining them all would be a good part of the time that Postern takes to start.
#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    Run(commands::run::Args),
    Status(commands::status::Args),
    Review(commands::review::Args),
    Diff(commands::diff::Args),
    Comment(commands::comment::Args),
    Merge(commands::merge::Args),

    Task(commands::task::Args),
    Watch(commands::watch::Args),
    Stop(commands::stop::Args),
    Check(commands::check::Args),
    Shell(commands::shell::Args),
    Prune(commands::prune::Args),

    Log(commands::log::Args),
    Accept(commands::decide::Accept),
    Reject(commands::decide::Reject),
    Undo(commands::decide::Undo),

    Connect(commands::connect::Args),
    Share(commands::share::Args),
    Token(commands::token::Args),
    Serve(commands::serve::Args),

    Report(commands::report::Args),
    Ask(commands::ask::Args),

    Mcp(commands::mcp::Args),
    Install(commands::install::Args),

    Doctor(commands::doctor::Args),
    Service(commands::service::Args),
    Completions(commands::completions::Args),
    Man(commands::man::Args),
}

impl Cli {
    /// Parses this process's arguments. A request for help comes back as an error that prints it.
    pub fn from_arguments() -> clap::error::Result<Self> {
        let mut matches = match Self::command().try_get_matches() {
            Err(error) if help::is_request(&error) => {
                help::with_groups(Self::command()).try_get_matches()?
            }
            Err(error) => return Err(help::pointing_to_task_command(error, Self::command())),
            Ok(matches) => matches,
        };
        Self::from_arg_matches_mut(&mut matches)
    }

    pub fn run(self) -> Result<()> {
        // Nobody is waiting for the result of a command that keeps running, so it has to say what goes wrong.
        let usual_level = match self.command {
            Some(
                Command::Run(_) | Command::Share(_) | Command::Connect(_) | Command::Review(_),
            ) => LevelFilter::WARN,
            _ => LevelFilter::OFF,
        };
        logging::start(self.verbose, usual_level)?;
        let repo = &self.repo;
        let command = match (self.command, self.branch) {
            (Some(command), None) => command,
            (None, Some(branch)) => return commands::serve::relay(repo, branch, None),
            (None, None) => {
                return Err(Error::usage("there is no command and no --branch")
                    .hint("see `postern --help`"));
            }
            (Some(_), Some(_)) => {
                return Err(Error::usage("--branch comes before a command")
                    .hint("put it after `serve relay`"));
            }
        };
        match command {
            Command::Run(args) => commands::run::run(repo, args),
            Command::Status(args) => commands::status::run(repo, args),
            Command::Review(args) => commands::review::run(repo, args),
            Command::Diff(args) => commands::diff::run(repo, args),
            Command::Comment(args) => commands::comment::run(repo, args),
            Command::Merge(args) => commands::merge::run(repo, args),
            Command::Task(args) => commands::task::run(repo, args),
            Command::Watch(args) => commands::watch::run(repo, args),
            Command::Stop(args) => commands::stop::run(repo, args),
            Command::Check(args) => commands::check::run(repo, args),
            Command::Shell(args) => commands::shell::run(repo, args),
            Command::Prune(args) => commands::prune::run(repo, args),
            Command::Log(args) => commands::log::run(repo, args),
            Command::Accept(args) => commands::decide::accept(repo, args),
            Command::Reject(args) => commands::decide::reject(repo, args),
            Command::Undo(args) => commands::decide::undo(repo, args),
            Command::Connect(args) => commands::connect::run(repo, args),
            Command::Share(args) => commands::share::run(repo, args),
            Command::Token(args) => commands::token::run(repo, args),
            Command::Serve(args) => commands::serve::run(repo, args),
            Command::Report(args) => commands::report::run(repo, args),
            Command::Ask(args) => commands::ask::run(repo, args),
            Command::Mcp(args) => commands::mcp::run(args),
            Command::Install(args) => commands::install::run(repo, args),
            Command::Doctor(args) => commands::doctor::run(repo, args),
            Command::Service(args) => commands::service::run(args),
            Command::Completions(args) => commands::completions::run(Self::command(), args),
            Command::Man(args) => commands::man::run(Self::command(), args),
        }
    }
}
