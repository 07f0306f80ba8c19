//! The repositories that one server shows. Each has a [`Site`], and several have an overview too.

use std::sync::Arc;

use postern_app::Workspace;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use crate::failure::Result;
use crate::jobs::Jobs;
use crate::site::Site;
use crate::stamp;
use crate::templates::Templates;

pub enum Subject {
    One(Workspace),
    /// Each has a name that is fit for a URL, and that no other has. Some may have failed to open.
    Several(Vec<(String, postern_app::error::Result<Workspace>)>),
}

pub struct Sites {
    pub all: Vec<(String, Result<Arc<Site>>)>,
    pub has_overview: bool,
    pub templates: Templates,
    pub stopping: CancellationToken,
    /// It is told whenever a stamp may have changed.
    pub changes: watch::Sender<()>,
}

impl Sites {
    /// `top` is the path that every page is under.
    pub fn new(subject: Subject, top: &str) -> Result<Self> {
        let templates = Templates::load(top)?;
        let stopping = CancellationToken::new();
        let changes = watch::Sender::new(());
        let has_overview = matches!(subject, Subject::Several(_));
        let workspaces = match subject {
            Subject::One(workspace) => vec![(workspace.repository().name(), Ok(workspace))],
            Subject::Several(workspaces) => workspaces,
        };
        let mut all = Vec::new();
        for (name, opened) in workspaces {
            let root = if has_overview { format!("{top}/in/{name}") } else { top.to_owned() };
            let site = match opened {
                Ok(workspace) => Ok(Arc::new(Site {
                    jobs: Jobs::new(changes.clone()),
                    stopping: stopping.clone(),
                    templates: templates.for_repository(&root, &name, &workspace),
                    workspace,
                    root,
                })),
                Err(error) => Err(error.into()),
            };
            all.push((name, site));
        }
        Ok(Self { all, has_overview, templates, stopping, changes })
    }

    /// Returns one stamp for every repository together.
    pub fn stamp(&self) -> String {
        stamp::combined(self.open().map(|site| site.stamp()))
    }

    /// Returns the sites whose repositories opened.
    pub fn open(&self) -> impl Iterator<Item = &Arc<Site>> {
        self.all.iter().filter_map(|(_, site)| site.as_ref().ok())
    }
}
