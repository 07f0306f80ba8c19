//! What every HTTP request passes first. The gate checks its Host and Origin, and finds the repository that its token
//! opens.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use axum::http::uri::Authority;
use axum::http::{HeaderMap, StatusCode, Uri, header};
use axum::response::{IntoResponse, Response};
use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use futures_util::future::join_all;
use postern_relay::{Agent, Code, Relay, StandIn};
use tokio::time::timeout;

use super::address::Hosts;
use super::refusal::refusal;
use super::routes::Routes;

/// How long the search for a token's repository waits for one that doesn't answer.
const SEARCH_TIMEOUT: Duration = Duration::from_secs(2);

pub struct Gate {
    pub hosts: Hosts,
    /// Behind a tunnel, no other token is known.
    stand_in: Option<StandIn>,
    table: Mutex<RepositoryTable>,
    pub side_route: Option<SideRoute>,
}

/// Routes that are no repository's, and that decide for themselves whom they let in.
#[derive(Clone)]
pub struct SideRoute {
    /// They get all that is under this.
    pub path: &'static str,
    pub router: axum::Router,
}

#[derive(Default)]
struct RepositoryTable {
    repositories: Vec<Arc<Routes>>,
    /// The repository that each secret has been found to open, so that its next request reads no other.
    opened_by: HashMap<String, Arc<Routes>>,
}

/// Why a request was not let through.
pub enum Denial {
    ForeignHost,
    ForeignOrigin,
    NoLiveToken,
    /// The token went with a task that has been pruned, and this says so.
    TaskOver(String),
    /// Several repositories know the token, as happens when one is a copy of another.
    AmbiguousToken,
    /// The token could not be checked against a repository that it may belong to.
    Unavailable(Arc<Relay>, postern_relay::Error),
}

impl Gate {
    pub fn new(hosts: Hosts, stand_in: Option<StandIn>) -> Self {
        Self { hosts, stand_in, table: Mutex::default(), side_route: None }
    }

    fn table(&self) -> MutexGuard<'_, RepositoryTable> {
        self.table.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn repositories(&self) -> Vec<Arc<Routes>> {
        self.table().repositories.clone()
    }

    /// Puts `new` in the place of whatever is at `git_path`, and returns that.
    pub fn replace(&self, git_path: &str, new: Option<Routes>) -> Option<Arc<Routes>> {
        let RepositoryTable { repositories, opened_by } = &mut *self.table();
        let index = repositories.iter().position(|routes| routes.git_path == git_path);
        let old = index.map(|index| repositories.remove(index));
        repositories.extend(new.map(Arc::new));
        opened_by.clear();
        old
    }

    /// Finds the repository that may answer a request, and the agent who sent it.
    pub async fn admit(
        &self,
        path: &str,
        headers: &HeaderMap,
    ) -> Result<(Arc<Routes>, Agent), Denial> {
        if !self.allows_host(headers) {
            return Err(Denial::ForeignHost);
        }
        if !self.allows_origins(headers) {
            return Err(Denial::ForeignOrigin);
        }
        let secret = secret(headers).ok_or(Denial::NoLiveToken)?;
        let all = self.repositories();
        match self.find_caller(&all, path, &secret).await {
            Err(Denial::NoLiveToken) => Err(denial_of_dead_token(&all, secret).await),
            outcome => outcome,
        }
    }

    async fn find_caller(
        &self,
        all: &[Arc<Routes>],
        path: &str,
        secret: &str,
    ) -> Result<(Arc<Routes>, Agent), Denial> {
        if let [only] = all {
            return verdict(only, only.relay.authenticate(secret, self.stand_in.as_ref()));
        }
        let named = all.iter().find(|routes| routes.is_named_by(path)).cloned();
        let known = named.or_else(|| self.table().opened_by.get(secret).cloned());
        match known {
            Some(routes) => verdict(&routes, self.authenticate(&routes, secret).await),
            None => self.search(all, secret.to_owned()).await,
        }
    }

    async fn authenticate(
        &self,
        routes: &Routes,
        secret: &str,
    ) -> postern_relay::Result<Option<Agent>> {
        let secret = secret.to_owned();
        let stand_in = self.stand_in.clone();
        routes.read_apart(move |relay| relay.authenticate(&secret, stand_in.as_ref())).await?
    }

    /// Finds the one repository that knows `secret`. One that has moved, is broken or hangs matters only when no other
    /// knows the secret, because the token may then be one of its own.
    async fn search(
        &self,
        all: &[Arc<Routes>],
        secret: String,
    ) -> Result<(Arc<Routes>, Agent), Denial> {
        let hung = |_| Err(Code::Locked.error("a repository isn't answering", "try again soon"));
        let answers = join_all(
            all.iter().map(|routes| timeout(SEARCH_TIMEOUT, self.authenticate(routes, &secret))),
        )
        .await;
        let mut opened = None;
        let mut denial = Denial::NoLiveToken;
        for (routes, answer) in all.iter().zip(answers) {
            match verdict(routes, answer.unwrap_or_else(hung)) {
                Ok(_) if opened.is_some() => return Err(Denial::AmbiguousToken),
                Ok(found) => opened = Some(found),
                Err(Denial::NoLiveToken) => {}
                Err(unavailable) => denial = unavailable,
            }
        }
        let (routes, agent) = opened.ok_or(denial)?;
        let RepositoryTable { repositories, opened_by } = &mut *self.table();
        // It may have been replaced or removed meanwhile.
        if repositories.iter().any(|served| Arc::ptr_eq(served, &routes)) {
            opened_by.insert(secret, Arc::clone(&routes));
        }
        Ok((routes, agent))
    }

    fn allows_host(&self, headers: &HeaderMap) -> bool {
        let authority =
            headers.get(header::HOST).and_then(|host| Authority::try_from(host.as_bytes()).ok());
        authority.is_some_and(|authority| self.hosts.allows_host(authority.host()))
    }

    fn allows_origins(&self, headers: &HeaderMap) -> bool {
        let is_allowed = |origin: Uri| {
            origin.scheme().is_some()
                && origin.host().is_some_and(|host| self.hosts.allows_origin(host))
        };
        headers
            .get_all(header::ORIGIN)
            .iter()
            .all(|origin| Uri::try_from(origin.as_bytes()).is_ok_and(is_allowed))
    }
}

async fn denial_of_dead_token(all: &[Arc<Routes>], secret: String) -> Denial {
    let searches = all.iter().map(|routes| {
        let secret = secret.clone();
        let search =
            routes.read_apart(move |relay| relay.repository().tokens().farewell_for(&secret));
        timeout(SEARCH_TIMEOUT, search)
    });
    for answer in join_all(searches).await {
        if let Ok(Ok(Ok(Some(farewell)))) = answer {
            return Denial::TaskOver(farewell);
        }
    }
    Denial::NoLiveToken
}

fn verdict(
    routes: &Arc<Routes>,
    answer: postern_relay::Result<Option<Agent>>,
) -> Result<(Arc<Routes>, Agent), Denial> {
    let agent = answer.map_err(|error| Denial::Unavailable(Arc::clone(&routes.relay), error))?;
    Ok((Arc::clone(routes), agent.ok_or(Denial::NoLiveToken)?))
}

impl Denial {
    /// Returns a few words for the log.
    pub fn reason(&self) -> &'static str {
        match self {
            Self::ForeignHost => "foreign Host",
            Self::ForeignOrigin => "foreign Origin",
            Self::NoLiveToken => "no live token",
            Self::TaskOver(_) => "its task is over",
            Self::AmbiguousToken => "several repositories know the token",
            Self::Unavailable(..) => "the token can't be checked",
        }
    }
}

impl IntoResponse for Denial {
    fn into_response(self) -> Response {
        let challenge = [(header::WWW_AUTHENTICATE, "Basic realm=\"Postern\"")];
        match self {
            Self::ForeignHost => {
                let advice = "this Host is not one that Postern serves; behind a tunnel or a proxy, start it with --public-url\n";
                (StatusCode::FORBIDDEN, advice).into_response()
            }
            Self::ForeignOrigin => {
                let advice = "requests from other sites' pages are not served\n";
                (StatusCode::FORBIDDEN, advice).into_response()
            }
            Self::NoLiveToken => {
                let advice = "send a live token, as Bearer or as the Basic password; the owner makes one with `postern token add`\n";
                (StatusCode::UNAUTHORIZED, challenge, advice).into_response()
            }
            Self::TaskOver(farewell) => {
                (StatusCode::UNAUTHORIZED, challenge, farewell + "\n").into_response()
            }
            Self::AmbiguousToken => {
                let advice = "more than one repository knows this token; the owner makes a new one with `postern token add`\n";
                (StatusCode::CONFLICT, advice).into_response()
            }
            Self::Unavailable(relay, error) => refusal(&relay, error),
        }
    }
}

/// Returns the token, sent either as a Bearer token or as the password of Basic authentication.
fn secret(headers: &HeaderMap) -> Option<String> {
    let (scheme, value) = headers.get(header::AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    match scheme.to_ascii_lowercase().as_str() {
        "bearer" => Some(value.trim().to_owned()),
        "basic" => {
            let credentials = String::from_utf8(BASE64.decode(value.trim()).ok()?).ok()?;
            let (_user, password) = credentials.split_once(':')?;
            Some(password.to_owned())
        }
        _ => None,
    }
}
