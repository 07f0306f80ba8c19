//! What a response's status and headers mean.

use jiff::fmt::rfc2822::DateTimeParser;
use jiff::{SignedDuration, Timestamp};
use postern_text::{excerpt, visible};
use reqwest::StatusCode;
use reqwest::header::{HeaderMap, LINK};

use crate::{Error, wire};

pub struct Reply {
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
}

impl Reply {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    /// Splits at angle brackets, since an address may hold commas.
    pub fn next_link(&self) -> Option<String> {
        let headers = self.headers.get_all(LINK).iter().filter_map(|value| value.to_str().ok());
        let mut links = headers.flat_map(|it| it.split('<')).filter_map(|it| it.split_once('>'));
        let (address, _) = links.find(|(_, about)| about.replace('"', "").contains("rel=next"))?;
        Some(address.to_owned())
    }

    /// The failure of a request for `what`. A proxy's error page may echo `token`.
    pub fn error(&self, what: &str, token: Option<&str>, now: Timestamp) -> Error {
        let failure: wire::Failure = serde_json::from_slice(&self.body).unwrap_or_default();
        let mut reason = visible(&match (&failure.message, failure.detail()) {
            (Some(message), Some(detail)) => format!("{message}: {detail}"),
            (Some(message), None) if !message.is_empty() => message.clone(),
            _ => format!("HTTP {}", self.status),
        });
        if let Some(token) = token {
            reason = reason.replace(token, "[token]");
        }
        let reason = excerpt(&reason, 300);
        if let Some(until) = self.limited_until(&reason, now) {
            return Error::RateLimited { until };
        }
        match self.status.as_u16() {
            401 => Error::Unauthorized(reason),
            403 => Error::Forbidden(reason),
            404 => Error::NotFound(what.to_owned()),
            410 => Error::Gone { what: what.to_owned(), reason },
            500.. => Error::Server(reason),
            _ => Error::Rejected(reason),
        }
    }

    fn limited_until(&self, reason: &str, now: Timestamp) -> Option<Timestamp> {
        if !matches!(self.status, StatusCode::FORBIDDEN | StatusCode::TOO_MANY_REQUESTS) {
            return None;
        }
        let after = |seconds| now.checked_add(SignedDuration::from_secs(seconds)).ok();
        let told = self.header("retry-after").and_then(|value| match value.parse() {
            Ok(seconds) => after(seconds),
            Err(_) => DateTimeParser::new().parse_timestamp(value).ok(),
        });
        let spent = self.header("x-ratelimit-remaining") == Some("0");
        let reset = self.header("x-ratelimit-reset").filter(|_| spent);
        let reset = reset.and_then(|value| Timestamp::from_second(value.parse().ok()?).ok());
        let reason = reason.to_lowercase();
        let limited = spent
            || self.status == StatusCode::TOO_MANY_REQUESTS
            || reason.contains("rate limit")
            || reason.contains("abuse detection");
        told.or(reset).or(after(60).filter(|_| limited))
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

    fn wait(status: u16, headers: &[(&'static str, &str)], message: &str) -> Option<i64> {
        match reply(status, headers, message).error("/x", None, Timestamp::UNIX_EPOCH) {
            Error::RateLimited { until } => Some(until.as_second()),
            _ => None,
        }
    }

    #[test]
    fn a_limit_ends_at_retry_after_or_else_the_reset_or_else_in_a_minute() {
        let (spent, reset) = (("x-ratelimit-remaining", "0"), ("x-ratelimit-reset", "900"));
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
