//! Who may use the page (invariant 12).
//!
//! Browsers send a cookie to every port of its host, so a cookie alone would give the key to any other server on this
//! machine. The page therefore lives under a random path, and the cookie is sent only for that path. Nobody else
//! learns the path: no other origin is sent a referrer, or can frame the page or read its replies.

use std::net::SocketAddr;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use axum::extract::{Request, State};
use axum::http::header::{CACHE_CONTROL, COOKIE, HOST, ORIGIN, SET_COOKIE};
use axum::http::{HeaderMap, HeaderValue, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Redirect, Response};
use postern_relay::random_hex;
use subtle::ConstantTimeEq;

use crate::failure::Result;

const COOKIE_PREFIX: &str = "postern_review=";
/// Long enough for a browser to start.
const TICKET_LIFETIME: Duration = Duration::from_secs(60);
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
    ticket: Mutex<Option<Ticket>>,
}

/// A secret that stands for the key, once.
struct Ticket {
    secret: String,
    expires_at: Instant,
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
        let secret = random_hex(24)?;
        let url = self.url_with(&secret);
        *self.lock_ticket() = Some(Ticket { secret, expires_at: Instant::now() + TICKET_LIFETIME });
        Ok(url)
    }

    fn lock_ticket(&self) -> MutexGuard<'_, Option<Ticket>> {
        self.ticket.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn url_with(&self, key: &str) -> String {
        format!("http://{}/?key={key}", self.address)
    }

    /// Returns the reply to a request that goes no further: a refusal, or the redirect that signs a browser in.
    fn intercept(&self, request: &Request) -> Option<Response> {
        // Any other name is one that somebody else has pointed at this machine.
        let Some(host) = header(request, HOST.as_str()).filter(|host| self.is_own_host(host))
        else {
            let reason = "This page answers only at the address that `postern review` printed.";
            return Some(refuse(reason));
        };
        let offered = request.uri().query().and_then(|query| query.strip_prefix("key="));
        if request.uri().path() == "/" && offered.is_some_and(|key| self.redeem(key)) {
            return Some(self.sign_in());
        }
        if !self.has_cookie(request.headers()) {
            return Some(refuse(
                "This page needs its key, which is new each time that Postern starts. \
                 Open the whole address that `postern review` printed.",
            ));
        }
        if !is_from_page(request, host) {
            return Some(refuse("Only the review page itself may ask for this."));
        }
        None
    }

    fn sign_in(&self) -> Response {
        let Self { key, root, .. } = self;
        let cookie = format!("{COOKIE_PREFIX}{key}; Path={root}/; HttpOnly; SameSite=Lax");
        ([(SET_COOKIE, cookie)], Redirect::to(&format!("{root}/inbox"))).into_response()
    }

    /// Browsers leave port 80 out.
    fn is_own_host(&self, host: &str) -> bool {
        let own = [self.address.to_string(), format!("localhost:{}", self.address.port())];
        own.iter().any(|own| own == host || own.strip_suffix(":80") == Some(host))
    }

    /// Whether this is the key or the ticket. The ticket is used up by it.
    fn redeem(&self, offered: &str) -> bool {
        if is_same(offered, &self.key) {
            return true;
        }
        let fits = |ticket: &mut Ticket| {
            is_same(offered, &ticket.secret) && Instant::now() < ticket.expires_at
        };
        self.lock_ticket().take_if(fits).is_some()
    }

    /// Other servers on this host may have set cookies too, under any name and with any bytes.
    fn has_cookie(&self, headers: &HeaderMap) -> bool {
        headers.get_all(COOKIE).iter().any(|header| {
            let all = String::from_utf8_lossy(header.as_bytes());
            let mut ours =
                all.split(';').filter_map(|cookie| cookie.trim().strip_prefix(COOKIE_PREFIX));
            ours.any(|key| is_same(key, &self.key))
        })
    }
}

fn header<'a>(request: &'a Request, name: &str) -> Option<&'a str> {
    request.headers().get(name)?.to_str().ok()
}

/// Whether the page itself sent the request. A link from elsewhere may open a page, since a GET changes nothing.
fn is_from_page(request: &Request, host: &str) -> bool {
    if !request.method().is_safe() {
        return header(request, ORIGIN.as_str()) == Some(&format!("http://{host}"));
    }
    matches!(header(request, "sec-fetch-site"), None | Some("same-origin"))
        || header(request, "sec-fetch-dest") == Some("document")
}

fn refuse(reason: &str) -> Response {
    (StatusCode::FORBIDDEN, format!("{reason}\n")).into_response()
}

fn is_same(offered: &str, secret: &str) -> bool {
    offered.as_bytes().ct_eq(secret.as_bytes()).into()
}

/// Every request passes through this, and every reply.
pub async fn guard(State(access): State<Arc<Access>>, request: Request, next: Next) -> Response {
    let mut response = match access.intercept(&request) {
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
        let access = Access::new(([127, 0, 0, 1], 1).into()).unwrap();
        for (life, opens) in [(Duration::ZERO, false), (TICKET_LIFETIME, true)] {
            let expires_at = Instant::now() + life;
            *access.lock_ticket() = Some(Ticket { secret: "ticket".to_owned(), expires_at });
            assert_eq!(access.redeem("ticket"), opens);
        }
    }
}
