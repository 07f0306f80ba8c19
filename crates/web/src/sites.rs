//! The repositories that one server shows. Each has a [`Site`], and several have an overview too.

use std::sync::Arc;

use postern_relay::Repository;
use tokio_util::sync::CancellationToken;

use crate::checks::Runs;
use crate::failure::Result;
use crate::host::Host;
use crate::site::Site;
use crate::stamp;
use crate::templates::Templates;

pub enum Subject {
    One(Box<Repository>),
    /// Each has a name that is fit for a URL, and that no other has. Some may have failed to open.
    Several(Vec<(String, Result<Repository>)>),
}

pub struct Sites {
    pub all: Vec<(String, Result<Arc<Site>>)>,
    pub has_overview: bool,
    pub templates: Templates,
    pub stopping: CancellationToken,
}

impl Sites {
    /// `top` is the path that every page is under.
    pub fn new(subject: Subject, host: Arc<dyn Host>, top: &str) -> Result<Self> {
        let templates = Templates::load(top)?;
        let stopping = CancellationToken::new();
        let (repositories, has_overview) = match subject {
            Subject::One(repository) => (vec![(repository.name(), Ok(*repository))], false),
            Subject::Several(repositories) => (repositories, true),
        };
        let site = |name: &str, repository| {
            let root = if has_overview { format!("{top}/in/{name}") } else { top.to_owned() };
            Arc::new(Site {
                repository,
                host: Arc::clone(&host),
                runs: Runs::default(),
                stopping: stopping.clone(),
                templates: templates.for_repository(&root, name),
                root,
            })
        };
        let named = |(name, opened): (String, Result<_>)| {
            let site = opened.map(|repository| site(&name, repository));
            (name, site)
        };
        let all = repositories.into_iter().map(named).collect();
        Ok(Self { all, has_overview, templates, stopping })
    }

    /// Returns one stamp for every repository together.
    pub fn stamp(&self) -> String {
        stamp::combined(self.open().map(|site| stamp::of(&site.repository, &site.runs)))
    }

    /// Returns the sites whose repositories opened.
    pub fn open(&self) -> impl Iterator<Item = &Arc<Site>> {
        self.all.iter().filter_map(|(_, site)| site.as_ref().ok())
    }
}
