//! The entry for a Streamable HTTP server.

use reqwest::Url;

use super::new_entry::NewEntry;
use super::references::replace_references;
use crate::error::{Error, Input, Result};
use crate::warning::Warning;

/// In the URL and the headers, `${NAME}` stands for a variable of the host's environment.
pub struct HttpServer {
    pub url: String,
    /// Each is `NAME: VALUE`.
    pub headers: Vec<String>,
    /// The variable whose value is sent as a bearer token.
    pub token_variable: Option<String>,
}

impl HttpServer {
    pub(super) fn fill(&self, entry: &mut NewEntry, warnings: &mut Vec<Warning>) -> Result<()> {
        check_url(&self.url)?;
        warnings.extend(entry.dollar_warning_for_value(Input::Url, &self.url));
        entry.set_url(&self.url)?;
        for header in &self.headers {
            let (name, value) = split_header(header)?;
            if self.token_variable.is_some() && name.eq_ignore_ascii_case("authorization") {
                return Err(Error::AuthorizationSetTwice);
            }
            warnings.extend(entry.dollar_warning_for_value(Input::Header(name.to_owned()), value));
            entry.set_header(name, value)?;
        }
        if let Some(variable) = &self.token_variable {
            entry.set_header("Authorization", &format!("Bearer ${{env:{variable}}}"))?;
        }
        Ok(())
    }
}

fn check_url(url: &str) -> Result<()> {
    // A variable at the start holds the scheme, so only a trial can tell.
    if url.starts_with("${") {
        return Ok(());
    }
    // A digit is valid anywhere in a URL, even as its port.
    let url = Url::parse(&replace_references(url, "1")).map_err(|_| Error::NotHttpUrl)?;
    if !matches!(url.scheme(), "http" | "https") {
        return Err(Error::NotHttpUrl);
    }
    if !url.username().is_empty() || url.password().is_some() {
        return Err(Error::CredentialsInUrl);
    }
    Ok(())
}

fn split_header(header: &str) -> Result<(&str, &str)> {
    let (name, value) = header.split_once(':').ok_or(Error::MalformedHeader)?;
    let name = name.trim();
    let value = value.trim();
    let is_allowed =
        |character: char| character.is_ascii_alphanumeric() || "-_.".contains(character);
    if name.is_empty() || !name.chars().all(is_allowed) || value.contains(char::is_control) {
        return Err(Error::MalformedHeader);
    }
    Ok((name, value))
}
