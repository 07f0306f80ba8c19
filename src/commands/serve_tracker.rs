//! `postern serve tracker`: the tracker tools on stdio.

use postern_app::error::Result;
use postern_app::forge::{self, TrackerSite};
use postern_app::sharing::serve_stdio;
use postern_app::workspace;
use postern_server::tools::tracker::{self, Scope};
use postern_server::transport::stdio;
use postern_tracker::RepoName;

use super::RepoArg;
use crate::flags::ForgeFlag;
use crate::front_end;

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
    forge: Option<ForgeFlag>,
}

pub fn run(repo: &RepoArg, args: Args) -> Result<()> {
    let site = TrackerSite::configured(args.forge.map(Into::into))?;
    let here;
    let mut default = None;
    if let [only] = &args.allow[..] {
        // The tools then need nothing of the folder that they are started in, so it may be broken.
        here = repo.open().ok();
        default = Some(only.clone());
    } else {
        here = repo.open_if_any()?;
        if let Some(workspace) = &here
            && let Some(origin) = forge::origin(workspace.repository())?
            && site.hosts(&origin)
        {
            default = Some(origin.name);
        }
    }
    let labels = workspace::labels(here.as_ref(), &front_end::reporter());
    super::block_on(async {
        let scope = Scope { allowed: args.allow, default };
        let server = tracker::server(site.connect(None).await?, scope, labels, forge::advice);
        serve_stdio(server, stdio::MAX_MESSAGE_SIZE).await
    })
}
