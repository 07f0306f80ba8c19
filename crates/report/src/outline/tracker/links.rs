//! Addresses of the tracker's own lists, for the items that a report folds away.
//!
//! On GitHub each is a search, which is narrowed as the report is. Gitea's lists can be narrowed only to open or closed.

use postern_tracker::{Forge, Kind, Repository, Url};

use crate::request::Request;

pub struct ListLinks<'a> {
    pub repository: &'a Repository,
    pub request: &'a Request,
}

impl ListLinks<'_> {
    /// Links to the open items of one kind that match `qualifiers`.
    pub fn open(&self, kind: Kind, qualifiers: &str) -> String {
        self.list(kind, "open", qualifiers)
    }

    /// Links to the closed items of one kind that match `qualifiers`.
    pub fn closed(&self, kind: Kind, qualifiers: &str) -> String {
        self.list(kind, "closed", qualifiers)
    }

    fn list(&self, kind: Kind, state: &str, qualifiers: &str) -> String {
        let (path, kind_qualifier) = match kind {
            Kind::Issue => ("issues", "is:issue"),
            Kind::PullRequest => ("pulls", "is:pr"),
        };
        let page = format!("{}/{path}", self.repository.url.trim_end_matches('/'));
        let parameter = match self.repository.forge {
            Forge::GitHub => {
                let mut terms = vec![kind_qualifier.to_owned(), qualifiers.to_owned()];
                terms.extend(self.request.filter.search_qualifiers());
                ("q", terms.join(" "))
            }
            Forge::Gitea => ("state", state.to_owned()),
        };
        match Url::parse_with_params(&page, [parameter]) {
            Ok(url) => url.into(),
            Err(_) => page,
        }
    }
}
