//! What a connection reports of its link to the sandbox.

use std::process::ExitStatus;
use std::time::Duration;

use postern_server::transport::tunnel::{
    Caution, CloneReady, CloneState, LinkError, Listening, RemoteError, RemoteShell, SetupRequest,
};
use postern_text::quote;
use serde::Serialize;

use crate::error::Error;
use crate::invitation;

const MAX_PATH_LENGTH: usize = 4096;

pub enum LinkProgress<'a> {
    /// The sandbox has answered, and its clone is being prepared for the first time.
    Reached,
    /// The clone is ready, for the first time.
    Ready(&'a ReadyClone),
    /// A later link is up. `has_moved` says that its port or its token is not the last one's.
    Resumed { clone: &'a ReadyClone, has_moved: bool },
    /// The link is down, and will be tried again after the pause.
    Down { failure: Error, pause: Duration },
}

/// Why a link could not be made, or has ended.
pub struct LinkFailure {
    pub cause: LinkError,
    /// How the way in ended, if it did so by itself.
    pub status: Option<ExitStatus>,
}

/// The clone in the sandbox, and how its agent reaches Postern from there.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ReadyClone {
    pub git_url: String,
    pub mcp_url: String,
    #[serde(rename = "dir")]
    pub folder: String,
    /// It works only through this link.
    pub token: String,
    /// What to tell the agent.
    pub prompt: String,
    #[serde(skip)]
    pub mcp_entry: String,
    #[serde(skip)]
    pub found: CloneState,
    /// What is likely to trip an agent there.
    #[serde(skip)]
    pub cautions: Vec<(Caution, Error)>,
    /// As in `http://127.0.0.1:7878`.
    #[serde(skip)]
    pub(crate) site: String,
    #[serde(skip)]
    pub(crate) shell: RemoteShell,
}

impl ReadyClone {
    pub(super) fn new(
        setup: &SetupRequest,
        listening: &Listening,
        ready: CloneReady,
        shell: RemoteShell,
    ) -> Self {
        let site = format!("http://127.0.0.1:{}", listening.port);
        let address = invitation::address(&site, &setup.name);
        let folder = format!("{:.MAX_PATH_LENGTH$}", ready.folder);
        let curl_settings = quote(&format!("{folder}/.git/postern/curlrc"));
        let curl = format!("curl -K {curl_settings} {}/task", address.git_url);
        let prompt = format!(
            "Work in {}. {} If that address doesn't answer, keep your work and try again in a minute.",
            quote(&folder),
            invitation::prompt(&setup.purpose.branch, &curl)
        );
        let token = listening.token.as_str().to_owned();
        Self {
            mcp_entry: invitation::mcp_entry(&address.mcp_url, Some(&token)),
            git_url: address.git_url,
            mcp_url: address.mcp_url,
            folder,
            token,
            prompt,
            found: ready.clone,
            cautions: ready
                .cautions
                .into_iter()
                .map(|caution| (caution, describe_caution(caution)))
                .collect(),
            site,
            shell,
        }
    }
}

fn describe_caution(caution: Caution) -> Error {
    match caution {
        Caution::NoLfs => Error::failed(
            "this project uses Git LFS and the sandbox doesn't, so the clone has only pointers, and would commit large files whole",
        )
        .hint("install git-lfs there, and run `git lfs install && git lfs pull` in the clone"),
        Caution::Root => Error::failed("the clone is root's, so only an agent that runs as root can use it")
            .hint("for any other, have the way in log in as its user, as with `docker exec -u NAME`"),
        Caution::Proxy => Error::failed("the sandbox sets http_proxy, so an MCP client there would send its token to the proxy")
            .hint("add 127.0.0.1 to no_proxy there"),
    }
}

impl LinkFailure {
    /// Whether it may go away by itself, once a link has been up.
    pub(super) fn may_pass(&self) -> bool {
        match &self.cause {
            LinkError::Reported(reported) => matches!(
                reported,
                RemoteError::CannotListen { .. }
                    | RemoteError::Connected { .. }
                    | RemoteError::NoLoopback {}
                    | RemoteError::Failed { .. }
            ),
            LinkError::Closed | LinkError::Silent | LinkError::Garbled(_) => true,
        }
    }

    pub(super) fn is_dropped_link(&self) -> bool {
        matches!(self.cause, LinkError::Closed | LinkError::Silent)
    }
}
