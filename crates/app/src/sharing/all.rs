//! Sharing every saved repository on one port. It follows the list as that changes.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use postern_relay::{Fingerprint, Lease, Watch, Watched};
use postern_server::transport::http::HttpServer;
use serde::Serialize;
use tokio::net::TcpListener;
use tokio::sync::{Notify, mpsc, watch};
use tokio::time::timeout;

use super::serving;
use super::supervisor::{SETTLING_TIME, SharedPort, Supervisor};
use crate::endpoint::{BoundServer, Endpoint};
use crate::error::{Error, Result};
use crate::news::{News, Reporter};
use crate::settings::saved::{self, SavedList, SavedRepository};
use crate::{invitation, signals};

/// The start goes on without the repositories that are still opening, once none has finished for this long.
const OPENING_TIMEOUT: Duration = Duration::from_secs(5);

pub struct SavedShares {
    pub listing: SavedListing,
    server: HttpServer,
    listener: TcpListener,
    follower: ListFollower,
    /// It tells other processes that the saved repositories are being served.
    served_mark: Option<Lease>,
}

/// How the saved repositories stood at the start.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct SavedListing {
    pub mcp_url: String,
    pub listen: SocketAddr,
    pub repositories: Vec<ServedRepository>,
    pub unavailable: Vec<UnavailableRepository>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ServedRepository {
    pub name: String,
    pub path: String,
    pub git_url: String,
}

#[derive(Serialize)]
pub struct UnavailableRepository {
    pub name: String,
    pub path: String,
    pub error: String,
}

/// It keeps one supervisor for each repository on the list.
struct ListFollower {
    port: SharedPort,
    supervisors: Vec<Supervisor>,
    list_file: Watched,
    list_as_read: Fingerprint,
}

impl SavedShares {
    /// With `is_saving`, the endpoint is stored in the list.
    pub async fn start(given: Endpoint, is_saving: bool, reporter: Reporter) -> Result<Self> {
        let list_file = Watched::File(SavedList::path()?);
        let list_as_read = list_file.fingerprint();
        let list = SavedList::load()?;
        let repositories = list.at_least_one()?;
        let endpoint = given.clone().or(list.endpoint()?);
        let has_public_url = endpoint.public_url.is_some();
        let BoundServer { server, listener, address, base_url } = endpoint.bind()?;
        if is_saving {
            saved::save_endpoint(&given)?;
        }
        let served_mark = saved::mark_as_served();
        signals::listen()?;

        let port = SharedPort {
            roster: server.roster(),
            base_url,
            has_public_url,
            reporter,
            in_use: watch::Sender::new(()),
        };
        let mut follower = ListFollower { port, supervisors: Vec::new(), list_file, list_as_read };
        let listing = follower.open_all(repositories, address).await;
        Ok(Self { listing, server, listener, follower, served_mark })
    }

    /// Serves until it is interrupted.
    pub async fn serve(mut self) -> Result<()> {
        let reporter = self.follower.port.reporter.clone();
        tokio::select! {
            stopped = serving::until_stopped(self.server, self.listener, &reporter) => stopped?,
            () = self.follower.follow() => {}
        }
        self.follower.supervisors.clear();
        drop(self.served_mark);
        tokio::select! {
            () = self.follower.port.in_use.closed() => Ok(()),
            () = signals::insisted() => Err(Error::failed("interrupted before every notice was sent")),
        }
    }
}

impl ListFollower {
    async fn open_all(
        &mut self,
        repositories: Vec<SavedRepository>,
        listen: SocketAddr,
    ) -> SavedListing {
        let (sender, mut first_outcomes) = mpsc::unbounded_channel();
        for saved in &repositories {
            self.supervisors.push(Supervisor::start(
                self.port.clone(),
                saved.clone(),
                Some(sender.clone()),
            ));
        }
        drop(sender);
        let mut problems = BTreeMap::new();
        while let Ok(Some(outcome)) = timeout(OPENING_TIMEOUT, first_outcomes.recv()).await {
            problems.insert(outcome.name, outcome.problem);
        }

        let mcp_url = invitation::address(&self.port.base_url, "").mcp_url;
        let mut listing =
            SavedListing { mcp_url, listen, repositories: Vec::new(), unavailable: Vec::new() };
        for SavedRepository { name, path } in repositories {
            let path = path.to_string_lossy().into_owned();
            let problem = problems.remove(&name).unwrap_or_else(|| {
                let slow = "it is slow to open, and will be shared once it has opened";
                self.port.reporter.about(&name).warn(Error::failed(slow));
                Some(slow.to_owned())
            });
            match problem {
                Some(error) => {
                    listing.unavailable.push(UnavailableRepository { name, path, error })
                }
                None => {
                    let git_url = invitation::address(&self.port.base_url, &name).git_url;
                    listing.repositories.push(ServedRepository { name, path, git_url });
                }
            }
        }
        listing
    }

    /// It never returns. While the list is broken, the repositories that are being served stay.
    async fn follow(&mut self) {
        let changed = Arc::new(Notify::new());
        let on_change = Arc::clone(&changed);
        let _watch = Watch::start(vec![self.list_file.clone()], move || on_change.notify_one());
        loop {
            if self.list_file.fingerprint() == self.list_as_read {
                changed.notified().await;
                continue;
            }
            tokio::time::sleep(SETTLING_TIME).await;
            self.list_as_read = self.list_file.fingerprint();
            match SavedList::load() {
                Ok(list) => self.match_list(list.repositories()),
                Err(error) => self.port.reporter.warn(error),
            }
        }
    }

    fn match_list(&mut self, wanted: Vec<SavedRepository>) {
        for unwanted in
            self.supervisors.extract_if(.., |supervisor| !wanted.contains(&supervisor.saved))
        {
            let reporter = self.port.reporter.about(&unwanted.saved.name);
            unwanted.withdraw();
            reporter.tell(News::NoLongerShared);
        }
        for saved in wanted {
            match self.supervisors.iter().find(|supervisor| supervisor.saved == saved) {
                Some(supervisor) => supervisor.wake(),
                None => self.supervisors.push(Supervisor::start(self.port.clone(), saved, None)),
            }
        }
    }
}
