//! The address and headers with which a host reaches an entry that has a URL.

use postern_probe::Endpoint;

use super::expansion::expand_value;
use super::fields::ServerEntry;
use crate::fault::EntryFault;
use crate::location::ConfigLocation;
use crate::warning::Warning;

pub fn read(
    entry: &ServerEntry,
    location: &ConfigLocation,
    warnings: &mut Vec<Warning>,
) -> Result<Endpoint, EntryFault> {
    let url = entry.http_url.as_ref().or(entry.url.as_ref()).ok_or(EntryFault::NoAddress)?;
    if entry.r#type.as_deref() == Some("sse") {
        return Err(EntryFault::UsesSse);
    }
    let url = expand_value(url, location)?.text;
    let mut endpoint = Endpoint::new(&url).map_err(EntryFault::Malformed)?;
    let mut set_header =
        |name: &str, value: &str| endpoint.set_header(name, value).map_err(EntryFault::Malformed);

    for (name, value) in &entry.headers {
        let value = expand_value(value, location)?;
        if let Some(variable) = value.unset_variable
            && matches!(value.text.trim(), "" | "Bearer")
        {
            warnings.push(Warning::EmptyHeader { header: name.clone(), variable });
        }
        set_header(name, &value.text)?;
    }
    for (name, variable) in &entry.env_http_headers {
        if let Some(value) = location.host.variable(variable) {
            set_header(name, &value)?;
        }
    }
    if let Some(variable) = &entry.bearer_token_env_var {
        let Some(token) = location.host.variable(variable) else {
            return Err(EntryFault::UnsetVariable(variable.clone()));
        };
        set_header("authorization", &format!("Bearer {token}"))?;
    }
    Ok(endpoint)
}
