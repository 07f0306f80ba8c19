//! A server's address, from the environment.

use postern_system::environment::variable;
use reqwest::Url;

/// It names the variable and not its value, which may hold a password.
#[derive(Debug, thiserror::Error)]
#[error("{variable} is not a plain web address")]
pub struct BadAddress {
    variable: &'static str,
}

/// Returns the address in the variable `name`, if that is set. It may have no user name, password, query or fragment.
pub fn address_in(name: &'static str) -> Result<Option<Url>, BadAddress> {
    let Some(text) = variable(name) else { return Ok(None) };
    match Url::parse(&text) {
        Ok(url) if is_plain(&url) => Ok(Some(url)),
        _ => Err(BadAddress { variable: name }),
    }
}

fn is_plain(url: &Url) -> bool {
    matches!(url.scheme(), "http" | "https")
        && url.username().is_empty()
        && url.password().is_none()
        && url.query().is_none()
        && url.fragment().is_none()
}
