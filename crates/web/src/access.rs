//! Who may use the page (invariant 12).
//!
//! Browsers send a cookie to every port of its host, so a cookie alone would give the key to any other server on this
//! machine. The page therefore lives under a random path, and the cookie is sent only for that path. Nobody else
//! learns the path: no other origin is sent a referrer, or can frame the page or read its replies.

use std::net::SocketAddr;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use axum::extract::{Request, State};
use axum::http::header::{CACHE_CONTROL, COOKIE, HOST, ORIGIN, SET_COOKIE};
use axum::http::{HeaderMap, HeaderValue, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Redirect, Response};
use postern_relay::random_hex;
use subtle::ConstantTimeEq;

use crate::failure::Result;

const COOKIE_START: &str = "postern_review=";
/// Long enough for a browser to start.
const TICKET_LIFE: Duration = Duration::from_secs(60);
const HEADERS: [(&str, &str); 5] = [
    (
        "content-security-policy",
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
         form-action 'none'; base-uri 'none'; frame-ancestors 'none'",
    ),
    ("cross-origin-opener-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
    ("referrer-policy", "same-origin"),
    ("x-content-type-options", "nosniff"),
];

pub struct Access {
    address: SocketAddr,
    /// The path that every page is under.
    pub root: String,
    key: String,
    /// It stands for the key, once, until the time that goes with it.
    ticket: Mutex<Option<(String, Instant)>>,
}

impl Access {
    pub fn new(address: SocketAddr) -> Result<Self> {
        let root = format!("/{}", random_hex(12)?);
        Ok(Self { address, root, key: random_hex(24)?, ticket: Mutex::default() })
    }

    pub fn url(&self) -> String {
        self.url_with(&self.key)
    }

    pub fn url_for_one_use(&self) -> Result<String> {
        let mut ticket = self.ticket.lock().unwrap_or_else(PoisonError::into_inner);
        Ok(self.url_with(&ticket.insert((random_hex(24)?, Instant::now() + TICKET_LIFE)).0))
    }

    fn url_with(&self, key: &str) -> String {
        format!("http://{}/?key={key}", self.address)
    }

    /// The reply to a request that goes no further.
    fn stop(&self, request: &Request) -> Option<Response> {
        let refuse =
            |words: &str| Some((StatusCode::FORBIDDEN, format!("{words}\n")).into_response());
        let header = |name: &str| request.headers().get(name).and_then(|it| it.to_str().ok());
        // Any other name is one that somebody else has pointed at this machine.
        let Some(host) = header(HOST.as_str()).filter(|host| self.is_own(host)) else {
            return refuse("This page answers only at the address that `postern review` printed.");
        };
        let offered = request.uri().query().and_then(|query| query.strip_prefix("key="));
        if request.uri().path() == "/" && offered.is_some_and(|key| self.take(key)) {
            let (key, root) = (&self.key, &self.root);
            let cookie = format!("{COOKIE_START}{key}; Path={root}/; HttpOnly; SameSite=Lax");
            let inbox = Redirect::to(&format!("{root}/inbox"));
            return Some(([(SET_COOKIE, cookie)], inbox).into_response());
        } else if !self.has_cookie(request.headers()) {
            return refuse(
                "This page needs its key, which is new each time that Postern starts. \
                 Open the whole address that `postern review` printed.",
            );
        }
        let is_from_page = match request.method().is_safe() {
            true => {
                matches!(header("sec-fetch-site"), None | Some("same-origin"))
                    || header("sec-fetch-dest") == Some("document")
            }
            false => header(ORIGIN.as_str()) == Some(&format!("http://{host}")),
        };
        if is_from_page { None } else { refuse("Only the review page itself may ask for this.") }
    }

    /// Browsers leave port 80 out.
    fn is_own(&self, host: &str) -> bool {
        let own = [self.address.to_string(), format!("localhost:{}", self.address.port())];
        own.iter().any(|own| own == host || own.strip_suffix(":80") == Some(host))
    }

    /// Whether this is the key or the ticket. The ticket is used up by it.
    fn take(&self, offered: &str) -> bool {
        let mut ticket = self.ticket.lock().unwrap_or_else(PoisonError::into_inner);
        let fits = |(it, end): &mut (String, _)| is_same(offered, it) && Instant::now() < *end;
        is_same(offered, &self.key) || ticket.take_if(fits).is_some()
    }

    /// Other servers on this host may have set cookies too, under any name and with any bytes.
    fn has_cookie(&self, headers: &HeaderMap) -> bool {
        headers.get_all(COOKIE).iter().any(|header| {
            let all = String::from_utf8_lossy(header.as_bytes());
            let mut ours = all.split(';').filter_map(|it| it.trim().strip_prefix(COOKIE_START));
            ours.any(|key| is_same(key, &self.key))
        })
    }
}

fn is_same(offered: &str, secret: &str) -> bool {
    offered.as_bytes().ct_eq(secret.as_bytes()).into()
}

/// Every request passes through this, and every reply.
pub async fn guard(State(access): State<Arc<Access>>, request: Request, next: Next) -> Response {
    let mut response = match access.stop(&request) {
        Some(response) => response,
        None => next.run(request).await,
    };
    let headers = response.headers_mut();
    for (name, value) in HEADERS {
        headers.insert(name, HeaderValue::from_static(value));
    }
    headers.entry(CACHE_CONTROL).or_insert(HeaderValue::from_static("no-store"));
    response
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ticket_that_no_browser_has_used_in_time_opens_nothing() {
        let Ok(access) = Access::new(([127, 0, 0, 1], 1).into()) else { panic!() };
        for (life, opens) in [(Duration::ZERO, false), (TICKET_LIFE, true)] {
            *access.ticket.lock().unwrap() = Some(("ticket".to_owned(), Instant::now() + life));
            assert_eq!(access.take("ticket"), opens);
        }
    }
}
