//! Building a client whose secrets go only to the server that they are meant for.

use std::net::IpAddr;
use std::time::Duration;

use reqwest::header::{HeaderMap, HeaderValue, InvalidHeaderValue};
use reqwest::redirect::Policy;
use reqwest::{Client, Url};

const USER_AGENT: &str = concat!("postern/", env!("CARGO_PKG_VERSION"));
const MAX_REDIRECTS: usize = 3;

pub struct ClientOptions {
    /// These go with every request. Make those that hold a secret with [`secret_header`].
    pub headers: HeaderMap,
    pub redirects: Redirects,
    /// How long one request may take, up to the end of its reply.
    pub time_limit: Option<Duration>,
}

/// Which redirects are followed. One to another origin never is, because the headers would go with it.
pub enum Redirects {
    Never,
    WithinOrigin,
}

/// A client for requests to the origin of `url`, and to no other.
pub fn client(url: &Url, options: ClientOptions) -> reqwest::Result<Client> {
    let redirects = match options.redirects {
        Redirects::Never => Policy::none(),
        Redirects::WithinOrigin => within_origin(url),
    };
    let mut builder = Client::builder()
        .user_agent(USER_AGENT)
        .default_headers(options.headers)
        .redirect(redirects);
    if let Some(limit) = options.time_limit {
        builder = builder.timeout(limit);
    }
    // A proxy would take loopback to mean its own machine, and it would see the secrets.
    if is_loopback(url) {
        builder = builder.no_proxy();
    }
    // Loading the system's certificates can take longer than the request, so it is skipped when nothing needs them.
    if url.scheme() == "http" && (is_loopback(url) || !has_tls_proxy()) {
        builder = builder.tls_certs_only([]);
    }
    builder.build()
}

/// A header value that is kept out of debug output.
pub fn secret_header(value: &str) -> Result<HeaderValue, InvalidHeaderValue> {
    let mut value = HeaderValue::from_str(value)?;
    value.set_sensitive(true);
    Ok(value)
}

fn within_origin(url: &Url) -> Policy {
    let origin = url.origin();
    Policy::custom(move |attempt| {
        if attempt.url().origin() == origin && attempt.previous().len() <= MAX_REDIRECTS {
            attempt.follow()
        } else {
            attempt.stop()
        }
    })
}

pub fn is_loopback(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    host == "localhost" || host.parse().is_ok_and(|address: IpAddr| address.is_loopback())
}

/// Whether plain HTTP may be sent through a proxy that is itself reached over TLS. reqwest reads these variables too.
fn has_tls_proxy() -> bool {
    let mut proxies =
        ["HTTP_PROXY", "http_proxy", "ALL_PROXY", "all_proxy"].into_iter().flat_map(std::env::var);
    proxies.any(|proxy| proxy.to_ascii_lowercase().starts_with("https://"))
}

#[cfg(test)]
mod tests {
    use axum::Router;
    use axum::response::Redirect;
    use axum::routing::get;
    use reqwest::StatusCode;

    use super::*;

    /// Starts a server that answers `/target` with the user agent, and redirects `/` to `location`.
    async fn redirecting_to(location: &str) -> Url {
        let redirect = Redirect::temporary(location);
        let user_agent = async |headers: HeaderMap| headers["user-agent"].as_bytes().to_vec();
        let routes = Router::new().route("/", get(redirect)).route("/target", get(user_agent));
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        tokio::spawn(axum::serve(listener, routes).into_future());
        url.parse().unwrap()
    }

    async fn fetch(url: Url, redirects: Redirects) -> reqwest::Response {
        let options = ClientOptions { headers: HeaderMap::new(), redirects, time_limit: None };
        client(&url, options).unwrap().get(url).send().await.unwrap()
    }

    #[tokio::test]
    async fn redirect_within_the_origin_is_followed_only_when_asked_for() {
        let url = redirecting_to("/target").await;
        assert_eq!(
            fetch(url.clone(), Redirects::Never).await.status(),
            StatusCode::TEMPORARY_REDIRECT
        );
        assert_eq!(fetch(url, Redirects::WithinOrigin).await.text().await.unwrap(), USER_AGENT);
    }

    #[tokio::test]
    async fn redirect_to_another_origin_is_not_followed() {
        let other = redirecting_to("/target").await;
        let response =
            fetch(redirecting_to(&format!("{other}target")).await, Redirects::WithinOrigin).await;
        assert_eq!(response.status(), StatusCode::TEMPORARY_REDIRECT);
    }

    #[test]
    fn loopback_is_known_by_name_and_by_address() {
        for (host, expected) in [
            ("localhost", true),
            ("127.0.0.2", true),
            ("[::1]", true),
            ("localhost.example", false),
        ] {
            assert_eq!(is_loopback(&format!("http://{host}").parse().unwrap()), expected, "{host}");
        }
    }

    #[test]
    fn secret_is_left_out_of_debug_output() {
        assert!(!format!("{:?}", secret_header("hunter2").unwrap()).contains("hunter2"));
    }
}
