//! `--tracker`: the tracker tools for this repository's origin alone. The token stays in this process.

use postern_relay::Repository;
use postern_server::tools::tracker::Scope;
use postern_server::tools::{self, Tool};

use crate::error::Result;
use crate::forge;
use crate::label::Label;
use crate::settings::Settings;

pub async fn tools(
    repository: &Repository,
    settings: &Settings,
    label: &Label,
) -> Result<Vec<Tool>> {
    let (site, origin) = forge::of_origin(repository, "--tracker")?;
    let tracker = site.connect(None).await?;
    let mut allowed = vec![origin.name.clone()];
    // Origin may still have a name that the repository has left behind. A tracker that is down stops no Git work.
    match tracker.repository(&origin.name).await {
        Ok(found) => {
            label.note(format_args!(
                "Agents can read the issues and pull requests of {}.",
                found.name
            ));
            allowed.extend(Some(found.name).filter(|name| *name != origin.name));
        }
        Err(error) => {
            let advice = forge::advice(&error, tracker.forge(), tracker.has_token());
            label.warn(format_args!(
                "agents can't read the issues of {} yet: {error}; {advice}",
                origin.name
            ));
        }
    }
    let scope = Scope { default: allowed.last().cloned(), allowed };
    Ok(tools::tracker::tools(tracker, scope, settings.labels(), forge::advice))
}
