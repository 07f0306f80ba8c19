//! `postern serve tracker`: the tracker tools on stdio.

use postern_server::tools::tracker::{self, Scope};
use postern_server::transport::stdio;
use postern_tracker::RepoName;

use super::RepoArg;
use crate::error::Result;
use crate::forge::{self, Choice, Site};
use crate::settings::Settings;

/// Serve `search_issues`, `get_issue` and `get_activity`, which read GitHub or Gitea
///
/// The tools never write. A call that names no repository is about the only allowed one, or else the current
/// repository's origin. The tracker and its token come from the environment, as for `postern report`.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  postern serve tracker --allow acme/shop")]
pub struct Args {
    /// A repository that the tools may read. With none, they may read any that the token can
    #[arg(long, value_name = "OWNER/NAME")]
    allow: Vec<RepoName>,
    /// The tracker to use [default: gitea if GITEA_URL is set, else github]
    #[arg(long)]
    forge: Option<Choice>,
}

pub fn run(repo: &RepoArg, args: Args) -> Result<()> {
    let site = Site::configured(args.forge)?;
    // With one allowed repository the tools need nothing of the folder that they are started in, so it may be broken.
    let here = match &args.allow[..] {
        [_] => repo.open_if_any().ok().flatten(),
        _ => repo.open_if_any()?,
    };
    let labels = here.as_ref().map(Settings::load_or_warn).unwrap_or_default().labels();
    let default = match &args.allow[..] {
        [only] => Some(only.clone()),
        _ => {
            let origin = here.as_ref().map(forge::origin).transpose()?.flatten();
            origin.filter(|origin| site.hosts(origin)).map(|origin| origin.name)
        }
    };
    super::block_on(async {
        let scope = Scope { allowed: args.allow, default };
        let server = tracker::server(site.connect(None).await?, scope, labels, forge::advice);
        super::serve_stdio(server, stdio::MAX_MESSAGE_SIZE).await
    })
}
