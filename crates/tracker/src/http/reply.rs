//! What a response's status and headers mean.

use jiff::fmt::rfc2822::DateTimeParser;
use jiff::{SignedDuration, Timestamp};
use postern_text::{excerpt, visible};
use reqwest::StatusCode;
use reqwest::header::{HeaderMap, LINK};

use crate::{Error, wire};

/// In characters.
const MAX_REASON_LENGTH: usize = 300;
/// How long a rate limit is taken to last if the tracker doesn't say.
const DEFAULT_RATE_LIMIT_WAIT: SignedDuration = SignedDuration::from_secs(60);

pub struct Reply {
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
}

impl Reply {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    /// Returns the address of the next page, from the `Link` header.
    pub fn next_link(&self) -> Option<String> {
        for value in self.headers.get_all(LINK) {
            let Ok(links) = value.to_str() else { continue };
            // Commas part the links, but an address may hold them too.
            for link in links.split('<') {
                if let Some((address, parameters)) = link.split_once('>')
                    && parameters.replace('"', "").contains("rel=next")
                {
                    return Some(address.to_owned());
                }
            }
        }
        None
    }

    /// Returns the error that this reply to a request for `path` stands for.
    pub fn error(&self, path: &str, token: Option<&str>, now: Timestamp) -> Error {
        let reason = self.failure_reason(token);
        if let Some(until) = self.rate_limit_end(&reason, now) {
            return Error::RateLimited { until };
        }
        match self.status.as_u16() {
            401 => Error::Unauthorized(reason),
            403 => Error::Forbidden(reason),
            404 => Error::NotFound(path.to_owned()),
            410 => Error::Gone { what: path.to_owned(), reason },
            500.. => Error::Server(reason),
            _ => Error::Rejected(reason),
        }
    }

    /// Returns the tracker's own words for the failure, without `token`, which a proxy's error page may echo.
    fn failure_reason(&self, token: Option<&str>) -> String {
        let failure: wire::Failure = serde_json::from_slice(&self.body).unwrap_or_default();
        let reason = failure.reason().unwrap_or_else(|| format!("HTTP {}", self.status));
        let mut reason = visible(&reason);
        if let Some(token) = token {
            reason = reason.replace(token, "[token]");
        }
        excerpt(&reason, MAX_REASON_LENGTH)
    }

    /// Returns when the rate limit ends, or `None` if the failure is not about one.
    fn rate_limit_end(&self, reason: &str, now: Timestamp) -> Option<Timestamp> {
        if !matches!(self.status, StatusCode::FORBIDDEN | StatusCode::TOO_MANY_REQUESTS) {
            return None;
        }
        if let Some(end) = self.retry_after(now) {
            return Some(end);
        }
        let is_quota_spent = self.header("x-ratelimit-remaining") == Some("0");
        if is_quota_spent && let Some(reset) = self.quota_reset() {
            return Some(reset);
        }
        let reason = reason.to_lowercase();
        let is_limited = is_quota_spent
            || self.status == StatusCode::TOO_MANY_REQUESTS
            || reason.contains("rate limit")
            || reason.contains("abuse detection");
        if is_limited { now.checked_add(DEFAULT_RATE_LIMIT_WAIT).ok() } else { None }
    }

    /// Reads the `Retry-After` header, which has a number of seconds or a date.
    fn retry_after(&self, now: Timestamp) -> Option<Timestamp> {
        let value = self.header("retry-after")?;
        match value.parse() {
            Ok(seconds) => now.checked_add(SignedDuration::from_secs(seconds)).ok(),
            Err(_) => DateTimeParser::new().parse_timestamp(value).ok(),
        }
    }

    fn quota_reset(&self) -> Option<Timestamp> {
        let second = self.header("x-ratelimit-reset")?.parse().ok()?;
        Timestamp::from_second(second).ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn reply(status: u16, headers: &[(&'static str, &str)], message: &str) -> Reply {
        let header = |(name, value): &(&str, &str)| (name.parse().unwrap(), value.parse().unwrap());
        Reply {
            status: StatusCode::from_u16(status).unwrap(),
            headers: headers.iter().map(header).collect(),
            body: serde_json::json!({ "message": message }).to_string().into(),
        }
    }

    /// Returns how many seconds the rate limit lasts, if the reply is about one.
    fn wait(status: u16, headers: &[(&'static str, &str)], message: &str) -> Option<i64> {
        match reply(status, headers, message).error("/x", None, Timestamp::UNIX_EPOCH) {
            Error::RateLimited { until } => Some(until.as_second()),
            _ => None,
        }
    }

    #[test]
    fn a_limit_ends_at_retry_after_or_else_the_reset_or_else_in_a_minute() {
        let spent = ("x-ratelimit-remaining", "0");
        let reset = ("x-ratelimit-reset", "900");
        assert_eq!(wait(403, &[("retry-after", "5"), spent, reset], ""), Some(5));
        assert_eq!(wait(429, &[("retry-after", "Thu, 01 Jan 1970 00:00:07 GMT")], ""), Some(7));
        assert_eq!(wait(403, &[spent, reset], ""), Some(900));
        assert_eq!(wait(403, &[reset], "You have exceeded a secondary rate limit"), Some(60));
        assert_eq!(wait(429, &[("retry-after", "9223372036854775807")], ""), Some(60));
    }

    #[test]
    fn any_other_403_is_about_permission() {
        let headers = [("x-ratelimit-remaining", "7"), ("x-ratelimit-reset", "900")];
        let error = reply(403, &headers, "No").error("/x", None, Timestamp::UNIX_EPOCH);
        assert!(matches!(error, Error::Forbidden(_)), "{error}");
    }

    #[test]
    fn the_next_link_is_found_among_others() {
        let links = r#"<a?page=1>; rel="prev",<a?labels=x,y&after=z>; rel="next", <b>; rel="last""#;
        assert_eq!(reply(200, &[("link", links)], "").next_link().unwrap(), "a?labels=x,y&after=z");
        assert_eq!(reply(200, &[("link", r#"<a?rel=next>; rel="prev""#)], "").next_link(), None);
    }
}
