//! Which repositories a model may read for a request. It is settled before the model sees anything, and nothing widens it.

use postern_tracker::{Forge, RepoName, mentioned_repositories};

use crate::error::{Error, Result};
use crate::forge::{HostedRepository, TrackerSite, not_hosted, origin};
use crate::news::Reporter;
use crate::workspace::Workspace;

/// Each costs a request, and a pasted log can hold hundreds of paths.
const MAX_MENTIONED: usize = 20;

pub struct ReadScope {
    pub forge: Forge,
    /// Never empty, since to the tracker server that would mean any.
    pub repositories: Vec<RepoName>,
    /// Names that they had before. The model may call with one, but is told only the new.
    pub former_names: Vec<RepoName>,
}

struct LookUp {
    /// Those of the names that exist, which may be none.
    found: ReadScope,
    first_missing: Option<Error>,
}

impl ReadScope {
    /// Fails if the user is in a repository that is on no tracker, and names no other. This makes no request, so it can
    /// come before the model is chosen: setting one up would not help.
    pub fn require_tracker(
        request: &str,
        allowed: &[RepoName],
        chosen: Option<Forge>,
        open_current: impl FnOnce() -> Result<Option<Workspace>>,
    ) -> Result<()> {
        let site = TrackerSite::configured(chosen)?;
        if !allowed.is_empty() || !mentioned_in(request, &site).is_empty() {
            return Ok(());
        }
        let Some(current) = open_current()? else { return Ok(()) };
        let origin = origin(current.repository())?;
        if let Some(origin) = &origin
            && HostedRepository::of_remote(origin, chosen)?.is_some()
        {
            return Ok(());
        }
        let why = not_hosted(origin.as_ref());
        Err(Error::usage(format!("there is no tracker to ask about: {why}")).hint(
            "`postern report` says what agents did here; to ask about a repository on a tracker, name it as owner/name",
        ))
    }

    /// Takes those that are `allowed`, or else those that the `request` mentions, or else the current repository's origin.
    pub async fn find(
        request: &str,
        allowed: &[RepoName],
        chosen: Option<Forge>,
        open_current: impl FnOnce() -> Result<Option<Workspace>>,
        reporter: &Reporter,
    ) -> Result<Self> {
        let site = TrackerSite::configured(chosen)?;
        if !allowed.is_empty() {
            return Self::all_of(&site, allowed).await;
        }
        let mentioned = mentioned_in(request, &site);
        if mentioned.len() > MAX_MENTIONED {
            return Err(Error::usage(format!(
                "the request names over {MAX_MENTIONED} repositories"
            ))
            .hint("say which to read with --allow OWNER/NAME"));
        }
        let mut first_missing = None;
        if !mentioned.is_empty() {
            // "CI/CD" and "y/o" look like names too, so the tracker decides.
            let looked_up = look_up(&site, &mentioned).await?;
            if !looked_up.found.repositories.is_empty() {
                return Ok(looked_up.found);
            }
            first_missing = looked_up.first_missing;
        }

        if let Some(current) = open_current()?
            && let Some(origin) = origin(current.repository())?
            && let Some(hosted) = HostedRepository::of_remote(&origin, chosen)?
        {
            if let Some(missing) = first_missing {
                reporter.warn(Error::failed(format!("{missing}; reading origin instead")));
            }
            return Self::all_of(&hosted.site, &[hosted.name]).await;
        }
        Err(first_missing.unwrap_or_else(|| {
            Error::usage(
                "the request names no repository, and this folder has no origin on a known tracker",
            )
            .hint("name one in the request as owner/name, or pass --allow OWNER/NAME")
        }))
    }

    async fn all_of(site: &TrackerSite, names: &[RepoName]) -> Result<Self> {
        let looked_up = look_up(site, names).await?;
        match looked_up.first_missing {
            Some(error) => Err(error),
            None => Ok(looked_up.found),
        }
    }
}

fn mentioned_in(request: &str, site: &TrackerSite) -> Vec<RepoName> {
    mentioned_repositories(request, site.base_depth(), |remote| site.hosts(remote))
}

async fn look_up(site: &TrackerSite, names: &[RepoName]) -> Result<LookUp> {
    let tracker = site.connect(None).await?;
    let mut found =
        ReadScope { forge: tracker.forge(), repositories: Vec::new(), former_names: Vec::new() };
    let mut first_missing = None;
    for name in names {
        match tracker.repository(name).await {
            Ok(repository) => {
                if repository.name != *name {
                    found.former_names.push(name.clone());
                }
                found.repositories.push(repository.name);
            }
            Err(cause @ postern_tracker::Error::NotFound(_)) => {
                first_missing.get_or_insert_with(|| site.unreadable(&tracker, name, &cause));
            }
            Err(cause) => return Err(site.unreadable(&tracker, name, &cause)),
        }
    }
    Ok(LookUp { found, first_missing })
}
