//! `postern review`: the owner's page, on a loopback port of its own.

use std::path::PathBuf;
use std::sync::Arc;

use postern_relay::{Disturbed, Repository, Submission};
use postern_tasks::Task;
use postern_web::{Failure, Host, Invitation, ReviewServer, Subject};
use serde_json::json;

use super::RepoArg;
use crate::error::{Context, Error, Result};
use crate::label::Label;
use crate::settings::Settings;
use crate::settings::saved::{List, Saved};
use crate::terminal::{self, BOLD};
use crate::{disturbed, environment, invitation, listener, signals, submissions};

/// Read, comment on, check and merge tasks in your browser
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  postern review\n  postern review --all\n  postern review --listen 127.0.0.1:7879 --no-open"
)]
pub struct Args {
    /// Cover every repository that `postern share --save` has saved
    #[arg(long)]
    all: bool,
    /// Where to listen, on loopback only; port 0 picks a free one
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:0")]
    listen: String,
    /// Only print the address, and open no browser
    #[arg(long)]
    no_open: bool,
    /// Print url, which signs a browser in, as one line of JSON
    #[arg(long)]
    json: bool,
}

pub fn run(repo: &RepoArg, args: Args) -> Result<()> {
    super::block_on(async { start(repo, args).map_err(Error::at_start_up)?.await })
}

/// Everything up to printing the address. What it returns serves until it is interrupted.
fn start(repo: &RepoArg, args: Args) -> Result<impl Future<Output = Result<()>> + use<>> {
    let address = listener::resolve(&args.listen)?;
    if !address.ip().is_loopback() {
        return Err(Error::usage(format!("the review page acts as you, so it won't listen on {address}"))
            .hint("give an address on 127.0.0.1; from another machine, reach it with `ssh -L PORT:127.0.0.1:PORT`"));
    }
    let ((name, subject), listener) =
        (subject(repo, args.all)?, listener::bind(address, "review")?);
    let address = listener.local_addr().context("cannot tell which port was bound")?;
    let server = ReviewServer::new(subject, Arc::new(Program), address)?;
    signals::listen()?;
    match args.json {
        true => terminal::print_json(&json!({"url": server.url()})),
        false => terminal::print(format_args!(
            "Reviewing {BOLD}{}{BOLD:#} at\n  {}\nWhoever has this address can act as you. It works until Ctrl-C.",
            postern_text::escape(&name),
            server.url()
        )),
    }?;
    if !args.no_open {
        let url = server.url_for_one_use()?;
        // Some openers wait until the browser is closed.
        std::thread::spawn(|| {
            if open::that(url).is_err() {
                terminal::warn("no browser could be opened; open that address yourself");
            }
        });
    }
    Ok(async {
        server.serve(listener, signals::interrupted()).await;
        Ok(())
    })
}

/// What is to be reviewed, and what to call it.
fn subject(repo: &RepoArg, is_all: bool) -> Result<(String, Subject)> {
    if !is_all {
        let repository = repo.open()?;
        return Ok((repository.name(), Subject::One(Box::new(repository))));
    }
    repo.refuse_with_all()?;
    let open = |saved: Saved| {
        let opened = saved.open().inspect_err(|error| Label::of(&saved.name).warn(error));
        (saved.name, opened.map_err(Failure::from))
    };
    let repositories = List::load()?.at_least_one()?.into_iter().map(open).collect();
    Ok(("every saved repository".to_owned(), Subject::Several(repositories)))
}

/// What the page asks of the command line's side.
struct Program;

impl Host for Program {
    fn settings(
        &self,
        repository: &Repository,
    ) -> std::result::Result<postern_web::Settings, Failure> {
        let settings = Settings::load(repository)?;
        Ok(postern_web::Settings { tasks: settings.for_tasks(), policy: settings.policy })
    }

    fn checks_folder(&self, repository: &Repository) -> PathBuf {
        environment::checks_folder(repository)
    }

    fn invitation(
        &self,
        repository: &Repository,
        task: &Task,
        token: &str,
    ) -> std::result::Result<Invitation, Failure> {
        let settings = Settings::load(repository).unwrap_or_default();
        let expected = invitation::expected_share(repository, &settings)?;
        let branch = [task.branch.clone().into()];
        let useless =
            invitation::useless(repository, &expected.share, [(task.name(), &branch[..])])?;
        let warnings = useless
            .iter()
            .map(|it| format!("\nBut {it}: {}.", it.hint.as_deref().unwrap_or_default()));
        let address = &expected.address;
        Ok(Invitation {
            notes: expected.exposure(repository, task)? + &warnings.collect::<String>(),
            connect_command: invitation::connect_command(task, &settings),
            clone_command: invitation::clone_command(
                &address.git_url,
                Some(token),
                invitation::lfs_use(repository, task.tip),
            ),
            mcp_entry: invitation::mcp_entry(&address.mcp_url, Some(token)),
            prompt: expected.prompt(task, token),
        })
    }

    fn describe_disturbed(&self, landing: &Disturbed) -> String {
        disturbed::describe(landing)
    }

    fn decided(&self, repository: &Repository, submission: &Submission) {
        let notices = Settings::load_or_warn(repository).notices(repository, &Label::default());
        notices.inspect(|notices| notices.send(submissions::as_json(submission)));
    }
}
