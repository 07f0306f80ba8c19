//! Which repositories a request may read. It is settled before the model sees anything, and nothing widens it later.

use postern_tracker::{Error as Cause, Forge, Remote, RepoName};

use crate::commands::RepoArg;
use crate::error::{Error, Result};
use crate::forge::{self, Site};
use crate::terminal;

/// Each costs a request, and a pasted log can hold hundreds of paths.
const MAX_NAMED: usize = 20;

pub struct Scope {
    pub forge: Forge,
    /// Never empty, since to the tracker server that would mean any.
    pub repos: Vec<RepoName>,
    /// Names that they had before. The model may call with one, but is told only the new.
    pub former_names: Vec<RepoName>,
}

impl Scope {
    pub async fn find(
        request: &str,
        allowed: &[RepoName],
        choice: Option<Forge>,
        repo: &RepoArg,
    ) -> Result<Self> {
        let site = Site::configured(choice)?;
        if !allowed.is_empty() {
            return Self::all_of(&site, allowed).await;
        }
        let names = named(request, site.base_depth(), |remote| site.hosts(remote));
        if names.len() > MAX_NAMED {
            return Err(Error::usage(format!("the request names over {MAX_NAMED} repositories"))
                .hint("say which to read with --allow OWNER/NAME"));
        }
        let mut unknown = None;
        if !names.is_empty() {
            // "CI/CD" and "y/o" look like names too, so the tracker decides.
            let (scope, missing) = Self::look_up(&site, &names).await?;
            if !scope.repos.is_empty() {
                return Ok(scope);
            }
            unknown = missing;
        }
        match (origin(repo, choice)?, unknown) {
            (Some((site, name)), unknown) => {
                if let Some(unknown) = unknown {
                    terminal::warn(format_args!("{unknown}; reading origin instead"));
                }
                Self::all_of(&site, &[name]).await
            }
            (None, Some(unknown)) => Err(unknown),
            (None, None) => Err(Error::usage(
                "the request names no repository, and this folder has no origin on a known tracker",
            )
            .hint("name one in the request as owner/name, or pass --allow OWNER/NAME")),
        }
    }

    async fn all_of(site: &Site, names: &[RepoName]) -> Result<Self> {
        let (scope, missing) = Self::look_up(site, names).await?;
        missing.map_or(Ok(scope), Err)
    }

    /// Those of `names` that exist, under any new name too, and the error for the first that doesn't.
    async fn look_up(site: &Site, names: &[RepoName]) -> Result<(Self, Option<Error>)> {
        let tracker = site.connect(None).await?;
        let (mut repos, mut former_names, mut missing) = (Vec::new(), Vec::new(), None);
        for name in names {
            let failure = site.unreadable(&tracker, name);
            match tracker.repository(name).await {
                Ok(found) => {
                    former_names.extend((found.name != *name).then(|| name.clone()));
                    repos.push(found.name);
                }
                Err(cause @ Cause::NotFound(_)) => missing = missing.or(Some(failure(cause))),
                Err(cause) => return Err(failure(cause)),
            }
        }
        Ok((Self { forge: tracker.forge(), repos, former_names }, missing))
    }
}

/// The current repository on its tracker.
fn origin(repo: &RepoArg, choice: Option<Forge>) -> Result<Option<(Site, RepoName)>> {
    let Some(workspace) = repo.open_if_any()? else { return Ok(None) };
    let origin = forge::origin(workspace.repository())?;
    let Some(origin) = origin else { return Ok(None) };
    let site = Site::chosen_or_hosting(choice, &origin)?;
    Ok(site.map(|site| (site, origin.name)))
}

/// What looks like a repository: `owner/name`, or an address on a host that `is_tracker`.
fn named(request: &str, base_depth: usize, is_tracker: impl Fn(&Remote) -> bool) -> Vec<RepoName> {
    let mut names = Vec::new();
    for word in request.split(|it: char| !it.is_ascii_alphanumeric() && !"-_./:".contains(it)) {
        let word = word.trim_end_matches(['.', ':', '/']);
        let address = word.split_once("://").map_or(word, |(_, rest)| rest);
        let parts: Vec<_> = address.split('/').collect();
        let name = match parts[..] {
            [owner, name] if address == word => {
                let is_date = [owner, name].iter().all(|it| !it.contains(char::is_alphabetic));
                let owner = owner.rsplit(':').next().unwrap_or(owner);
                format!("{owner}/{}", name.trim_end_matches(".git"))
                    .parse()
                    .ok()
                    .filter(|_| !is_date)
            }
            [_, _, _, ..] => {
                Remote::of_page(word, base_depth).filter(&is_tracker).map(|remote| remote.name)
            }
            _ => None,
        };
        names.extend(name.filter(|name| !names.contains(name)));
    }
    names
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found(request: &str) -> Vec<String> {
        named(request, 0, |it| it.host == "github.com").iter().map(RepoName::to_string).collect()
    }

    #[test]
    fn a_name_is_found_in_any_script_and_in_an_address() {
        for request in [
            "¿qué pasó en acme/shop.js?",
            "acme/shop.jsの10月の進捗",
            "see acme/shop.js#12, and ACME/shop.js.",
            "repo:acme/shop.js de 10/2022",
            "why is https://github.com/acme/shop.js/pull/3/files stuck?",
            "https://github.com/acme/shop.js/commits/other/name",
            "https://github.com/acme/shop.js/actions",
            "(github.com/acme/shop.js.git)",
        ] {
            assert_eq!(found(request), ["acme/shop.js"], "{request}");
        }
    }

    #[test]
    fn dates_long_paths_and_other_hosts_name_nothing() {
        assert_eq!(found("01/10/2022 src/a/b.rs https://e.test/a/b https://e.test/a"), [""; 0]);
    }
}
