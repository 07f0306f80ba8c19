//! What every HTTP request passes first: its Host, its Origin, and its token.

use std::net::IpAddr;
use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, StatusCode, Uri, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;

use super::connections::Connection;
use super::http::Site;

/// Lets the request through with its [`postern_relay::Agent`] attached, or answers it.
pub async fn admit(State(site): State<Arc<Site>>, mut request: Request, next: Next) -> Response {
    let headers = request.headers();
    if !is_own_host(&site, headers) {
        let advice = "this Host is not one that Postern serves; behind a tunnel or a proxy, start it with --public-url\n";
        return (StatusCode::FORBIDDEN, advice).into_response();
    } else if !is_own_origin(&site, headers) {
        return (StatusCode::FORBIDDEN, "requests from other sites' pages are not served\n")
            .into_response();
    }
    match secret(headers).map_or(Ok(None), |secret| site.relay.authenticate(&secret)) {
        Ok(Some(agent)) => {
            if let Some(connection) = request.extensions_mut().remove::<Arc<Connection>>() {
                connection.note_request(&agent);
            }
            request.extensions_mut().insert(agent);
            next.run(request).await
        }
        Ok(None) => {
            let advice = "send a live token, as Bearer or as the Basic password; the owner makes one with `postern token add`\n";
            (
                StatusCode::UNAUTHORIZED,
                [(header::WWW_AUTHENTICATE, "Basic realm=\"Postern\"")],
                advice,
            )
                .into_response()
        }
        Err(error) => site.refusal(error),
    }
}

fn address_of(host: &str) -> Option<IpAddr> {
    host.trim_matches(['[', ']']).parse().ok()
}

fn is_known(site: &Site, host: &str) -> bool {
    let is_public =
        site.public_url.as_ref().is_some_and(|url| url.host().eq_ignore_ascii_case(host));
    is_public
        || host.eq_ignore_ascii_case("localhost")
        || address_of(host).is_some_and(|address| address.is_loopback())
}

/// A page can reach a local port by pointing a name of its own at it. That takes a name, so a bare address is safe.
fn is_own_host(site: &Site, headers: &HeaderMap) -> bool {
    let Some(authority) =
        headers.get(header::HOST).and_then(|host| Authority::try_from(host.as_bytes()).ok())
    else {
        return false;
    };
    let bound = site.address.ip();
    is_known(site, authority.host())
        || address_of(authority.host())
            .is_some_and(|address| address == bound || bound.is_unspecified())
}

fn is_own_origin(site: &Site, headers: &HeaderMap) -> bool {
    let is_own = |origin: Uri| {
        origin.scheme().is_some() && origin.host().is_some_and(|host| is_known(site, host))
    };
    headers
        .get_all(header::ORIGIN)
        .iter()
        .all(|origin| Uri::try_from(origin.as_bytes()).is_ok_and(is_own))
}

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
