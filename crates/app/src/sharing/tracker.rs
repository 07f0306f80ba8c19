//! The tracker tools for this repository's origin alone. The tracker's token stays in this process.

use postern_server::tools::tracker::Scope;
use postern_server::tools::{self, Tool};

use crate::error::{Error, Result};
use crate::forge;
use crate::news::News;
use crate::workspace::{self, Workspace};

pub async fn tools(workspace: &Workspace) -> Result<Vec<Tool>> {
    let reporter = workspace.reporter();
    let origin = forge::of_origin(workspace.repository(), "--tracker")?;
    let tracker = origin.site.connect(None).await?;
    let mut allowed = vec![origin.name.clone()];
    // Origin may still have a name that the repository has left behind. A tracker that is down stops no Git work.
    match tracker.repository(&origin.name).await {
        Ok(found) => {
            reporter.tell(News::TrackerShared(&found.name));
            if found.name != origin.name {
                allowed.push(found.name);
            }
        }
        Err(error) => {
            let advice = forge::advice(&error, tracker.forge(), tracker.has_token());
            reporter.warn(Error::failed(format!(
                "agents can't read the issues of {} yet: {error}; {advice}",
                origin.name
            )));
        }
    }
    let scope = Scope { default: allowed.last().cloned(), allowed };
    let labels = workspace::labels(Some(workspace), reporter);
    Ok(tools::tracker::tools(tracker, scope, labels, forge::advice))
}
