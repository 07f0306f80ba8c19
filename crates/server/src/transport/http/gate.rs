//! What every HTTP request passes first. The gate checks its Host and Origin, and finds the repository that its token
//! opens.

use std::sync::{Arc, PoisonError, RwLock};

use axum::http::uri::Authority;
use axum::http::{HeaderMap, StatusCode, Uri, header};
use axum::response::{IntoResponse, Response};
use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use postern_relay::{Agent, Relay, StandIn};

use super::address::Hosts;
use super::refusal::refusal;
use super::routes::Routes;

pub struct Gate {
    pub hosts: Hosts,
    /// Behind a tunnel, no other token is known.
    stand_in: Option<StandIn>,
    repositories: RwLock<Vec<Arc<Routes>>>,
}

/// Why a request was not let through.
pub enum Denial {
    ForeignHost,
    ForeignOrigin,
    NoLiveToken,
    /// Several repositories know the token, as happens when one is a copy of another.
    AmbiguousToken,
    /// The token could not be checked against a repository that it may belong to.
    Unavailable(Arc<Relay>, postern_relay::Error),
}

impl Gate {
    pub fn new(hosts: Hosts, stand_in: Option<StandIn>) -> Self {
        Self { hosts, stand_in, repositories: RwLock::default() }
    }

    pub fn repositories(&self) -> Vec<Arc<Routes>> {
        self.repositories.read().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// Puts `new` in the place of whatever is at `git_path`, and returns that.
    pub fn replace(&self, git_path: &str, new: Option<Routes>) -> Option<Arc<Routes>> {
        let mut all = self.repositories.write().unwrap_or_else(PoisonError::into_inner);
        let old = all.iter().position(|it| it.git_path == git_path).map(|at| all.remove(at));
        all.extend(new.map(Arc::new));
        old
    }

    /// The repository that may answer a request, and the agent who sent it.
    pub fn admit(&self, path: &str, headers: &HeaderMap) -> Result<(Arc<Routes>, Agent), Denial> {
        if !self.allows_host(headers) {
            return Err(Denial::ForeignHost);
        } else if !self.allows_origins(headers) {
            return Err(Denial::ForeignOrigin);
        }
        let secret = secret(headers).ok_or(Denial::NoLiveToken)?;
        let all = self.repositories();
        let named = all.iter().find(|routes| routes.is_named_by(path));
        self.authenticate(named.map_or(&all, std::slice::from_ref), &secret)
    }

    /// Finds the one candidate that knows `secret`. A candidate that has moved or is broken matters only when no other
    /// knows the secret, because the token may then be one of its own.
    fn authenticate(
        &self,
        candidates: &[Arc<Routes>],
        secret: &str,
    ) -> Result<(Arc<Routes>, Agent), Denial> {
        let (mut opened, mut denial) = (None, Denial::NoLiveToken);
        for routes in candidates {
            match routes.relay.authenticate(secret, self.stand_in.as_ref()) {
                Ok(Some(_)) if opened.is_some() => return Err(Denial::AmbiguousToken),
                Ok(Some(agent)) => opened = Some((Arc::clone(routes), agent)),
                Ok(None) => {}
                Err(error) => denial = Denial::Unavailable(Arc::clone(&routes.relay), error),
            }
        }
        opened.ok_or(denial)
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

impl IntoResponse for Denial {
    fn into_response(self) -> Response {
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
                let challenge = [(header::WWW_AUTHENTICATE, "Basic realm=\"Postern\"")];
                (StatusCode::UNAUTHORIZED, challenge, advice).into_response()
            }
            Self::AmbiguousToken => {
                let advice = "more than one repository knows this token; the owner makes a new one with `postern token add`\n";
                (StatusCode::CONFLICT, advice).into_response()
            }
            Self::Unavailable(relay, error) => refusal(&relay, error),
        }
    }
}

/// The token, sent either as a Bearer token or as the password of Basic authentication.
fn secret(headers: &HeaderMap) -> Option<String> {
    let (scheme, value) = headers.get(header::AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    match scheme.to_ascii_lowercase().as_str() {
        "bearer" => Some(value.trim().to_owned()),
        "basic" => Some(
            String::from_utf8(BASE64.decode(value.trim()).ok()?)
                .ok()?
                .split_once(':')?
                .1
                .to_owned(),
        ),
        _ => None,
    }
}
