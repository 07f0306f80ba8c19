//! Reads a list to its last page.

use std::collections::HashSet;

use reqwest::Url;

use super::{Caching, Client, parse};
use crate::wire::ListPage;
use crate::{Error, Forge, Result};

const MAX_PAGES: usize = 10_000;

/// The pages of a list, each of which links to the next.
pub struct Pages<'a> {
    client: &'a Client,
    caching: Caching,
    next_url: Option<Url>,
    visited: HashSet<Url>,
}

impl Pages<'_> {
    /// Returns the rows of the next page, or `None` after the last.
    pub async fn next<P: ListPage>(&mut self) -> Result<Option<Vec<P::Row>>> {
        let Some(url) = self.next_url.take() else { return Ok(None) };
        let is_new = self.visited.insert(url.clone());
        if !is_new || self.visited.len() > MAX_PAGES {
            return Err(endless_pages());
        }

        let mut fetched = self.client.fetch(&url, self.caching).await?;
        let mut rows = parse::<P>(&fetched.page.body)?.into_rows();
        // An ETag covers only the body, so a full last page stays "unchanged" when another follows it.
        let is_full = rows.len() == self.client.max_page_size();
        if fetched.is_from_disk && is_full && fetched.page.next.is_none() {
            fetched = self.client.fetch(&url, Caching::Off).await?;
            rows = parse::<P>(&fetched.page.body)?.into_rows();
        }

        if let Some(link) = &fetched.page.next {
            self.next_url = Some(self.client.resolve_link(&url, link)?);
        }
        Ok(Some(rows))
    }

    pub fn has_more(&self) -> bool {
        self.next_url.is_some()
    }
}

impl Client {
    fn max_page_size(&self) -> usize {
        match self.config.forge {
            Forge::GitHub => 100,
            Forge::Gitea => 50,
        }
    }

    /// Returns the address of a list, as [`Self::url`] does, and asks for the largest pages.
    pub fn list_url(&self, path: &str, query: &[(&str, &str)]) -> Url {
        let size_parameter = match self.config.forge {
            Forge::GitHub => "per_page",
            Forge::Gitea => "limit",
        };
        let mut url = self.url(path, query);
        url.query_pairs_mut().append_pair(size_parameter, &self.max_page_size().to_string());
        url
    }

    pub fn pages(&self, first: Url, caching: Caching) -> Pages<'_> {
        Pages { client: self, caching, next_url: Some(first), visited: HashSet::new() }
    }

    /// Reads every row of a list.
    pub async fn list<P: ListPage>(
        &self,
        path: &str,
        query: &[(&str, &str)],
    ) -> Result<Vec<P::Row>> {
        let mut all_rows = Vec::new();
        let mut pages = self.pages(self.list_url(path, query), Caching::Revalidate);
        while let Some(rows) = pages.next::<P>().await? {
            all_rows.extend(rows);
        }
        Ok(all_rows)
    }

    /// Reads every row of a list that Gitea cuts into pages without a link to the next.
    pub async fn unlinked_list<P: ListPage>(
        &self,
        path: &str,
        query: &[(&str, &str)],
    ) -> Result<Vec<P::Row>> {
        if self.config.forge == Forge::GitHub {
            return self.list::<P>(path, query).await;
        }
        let mut all_rows = Vec::new();
        for page_number in 1..=MAX_PAGES {
            let mut url = self.list_url(path, query);
            url.query_pairs_mut().append_pair("page", &page_number.to_string());
            let rows = self.get::<P>(url, Caching::Revalidate).await?.into_rows();
            // A short page isn't the last, since a site may lower the page size.
            if rows.is_empty() {
                return Ok(all_rows);
            }
            all_rows.extend(rows);
        }
        Err(endless_pages())
    }
}

fn endless_pages() -> Error {
    Error::Malformed("its pages never end".into())
}
