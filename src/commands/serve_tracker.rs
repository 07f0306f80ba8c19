//! `postern serve tracker`: the tracker tools on stdio.

use postern_app::error::Result;
use postern_app::forge::{self, TrackerSite};
use postern_app::sharing::serve_stdio;
use postern_app::workspace::{self, Workspace};
use postern_server::tools::tracker::{self, Scope};
use postern_server::transport::stdio;
use postern_tracker::RepoName;

use super::RepoArg;
use crate::flags::ForgeFlag;
use crate::front_end;

const EXAMPLE: &str = "Example:\n  postern serve tracker --allow acme/shop";
const DETAILS: &str = include_str!("serve_tracker_help.txt");

/// Serve `search_issues`, `get_issue` and `get_activity`, which read GitHub or Gitea
///
/// The tools never write. A call that names no repository is about the only allowed one, or else the current
/// repository's origin. The tracker and its token come from the environment, as for `postern report`.
#[derive(clap::Args)]
#[command(after_help = EXAMPLE, after_long_help = format!("{DETAILS}\n{EXAMPLE}"))]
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
    let current;
    let default;
    if let [only] = args.allow.as_slice() {
        // The tools then need nothing of the folder that they are started in, so it may be broken.
        current = repo.open().ok();
        default = Some(only.clone());
    } else {
        current = repo.open_if_any()?;
        default = origin_on(&site, current.as_ref())?;
    }
    let scope = Scope { allowed: args.allow, default };
    let labels = workspace::labels(current.as_ref(), &front_end::reporter());
    super::block_on(async {
        let client = site.connect(None).await?;
        let server = tracker::server(client, scope, labels, forge::advice);
        serve_stdio(server, stdio::MAX_MESSAGE_SIZE).await
    })
}

/// Returns the name of the current repository's origin, if `site` hosts it.
fn origin_on(site: &TrackerSite, current: Option<&Workspace>) -> Result<Option<RepoName>> {
    let Some(workspace) = current else { return Ok(None) };
    match forge::origin(workspace.repository())? {
        Some(origin) if site.hosts(&origin) => Ok(Some(origin.name)),
        _ => Ok(None),
    }
}
