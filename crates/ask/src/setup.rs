//! Chooses a back end from the flags and the environment. Each key is read beside its own address, so they never mix.
//!
//! Claude Code is used only when it is asked for by name, since it spends the user's own sign-in.

use postern_net::{BadAddress, address_in};
use postern_system::environment::variable;
use postern_system::folders::{self, NoHomeFolder};
use reqwest::Url;

use crate::api::{Api, Credential, Format};
use crate::backend::Backend;
use crate::claude_code::Provider;

const DEFAULT_ANTHROPIC_MODEL: &str = "claude-sonnet-5-6";
const ANTHROPIC_URL: &str = "https://api.anthropic.com";
const OPENAI_HOST: &str = "api.openai.com";

#[derive(Clone, Copy, Debug)]
pub enum BackendKind {
    Anthropic,
    OpenAi,
    ClaudeCode,
}

#[derive(Debug, thiserror::Error)]
pub enum SetupError {
    #[error("no model is set up")]
    NoBackend,
    #[error("the {0} back end has no key or address")]
    NoKeyOrAddress(&'static str),
    #[error("OPENAI_API_KEY is set, but no model is named")]
    NoModelName,
    #[error("POSTERN_OPENAI_API names no format that Postern knows")]
    UnknownFormat,
    #[error(transparent)]
    BadAddress(#[from] BadAddress),
    #[error(transparent)]
    NoHomeFolder(#[from] NoHomeFolder),
    /// Claude Code's settings don't say clearly where the request would go.
    #[error(transparent)]
    ClaudeCodeSettings(crate::error::Error),
}

type Result<T> = std::result::Result<T, SetupError>;

/// Sets up the back end of that `kind`. With none, it is Anthropic's if that has a key or an address, and else OpenAI's.
pub fn choose_backend(kind: Option<BackendKind>, model: Option<&str>) -> Result<Backend> {
    let model = model.filter(|name| !name.trim().is_empty());
    let api = match kind {
        Some(BackendKind::ClaudeCode) => return claude_code(model),
        Some(BackendKind::Anthropic) => {
            anthropic_api(model)?.ok_or(SetupError::NoKeyOrAddress("anthropic"))?
        }
        Some(BackendKind::OpenAi) => {
            openai_api(model)?.ok_or(SetupError::NoKeyOrAddress("openai"))?
        }
        None => match anthropic_api(model)? {
            Some(api) => api,
            None => openai_api(model)?.ok_or(SetupError::NoBackend)?,
        },
    };
    Ok(Backend::Api(api))
}

/// Returns Anthropic's API, or a proxy to it. It is `None` if the environment has neither a key nor an address.
fn anthropic_api(model: Option<&str>) -> Result<Option<Api>> {
    let mut credentials = Vec::new();
    credentials.extend(variable("ANTHROPIC_API_KEY").map(Credential::Key));
    credentials.extend(variable("ANTHROPIC_AUTH_TOKEN").map(Credential::Bearer));
    let base = match address_in("ANTHROPIC_BASE_URL")? {
        Some(base) => base,
        None if credentials.is_empty() => return Ok(None),
        None => Url::parse(ANTHROPIC_URL).expect("this is a URL"),
    };
    let model = match model {
        Some(model) => model.to_owned(),
        None => variable("ANTHROPIC_MODEL").unwrap_or_else(|| DEFAULT_ANTHROPIC_MODEL.to_owned()),
    };
    Ok(Some(Api { format: Format::Anthropic, base, credentials, model: Some(model) }))
}

/// Returns OpenAI's API, or a server that imitates it. It is `None` if the environment has neither a key nor an address.
fn openai_api(model: Option<&str>) -> Result<Option<Api>> {
    let credentials = Vec::from_iter(variable("OPENAI_API_KEY").map(Credential::Bearer));
    let model = model.map(str::to_owned).or_else(|| variable("OPENAI_MODEL"));
    let base = match address_in("OPENAI_BASE_URL")? {
        Some(base) => base,
        None if credentials.is_empty() => return Ok(None),
        None if model.is_none() => return Err(SetupError::NoModelName),
        None => Url::parse(&format!("https://{OPENAI_HOST}/v1")).expect("this is a URL"),
    };
    let format = openai_format(&base, variable("POSTERN_OPENAI_API").as_deref())?;
    Ok(Some(Api { format, base, credentials, model }))
}

/// Returns the format that the user has `chosen`, or else the one that suits the host.
///
/// OpenAI's own models call tools only through Responses, which most other servers lack.
fn openai_format(base: &Url, chosen: Option<&str>) -> Result<Format> {
    if let Some(chosen) = chosen {
        return match chosen.to_lowercase().as_str() {
            "responses" => Ok(Format::Responses),
            "chat" => Ok(Format::Completions),
            _ => Err(SetupError::UnknownFormat),
        };
    }
    let host = base.host_str().unwrap_or_default().trim_end_matches('.');
    // A region has a host of its own, such as eu.api.openai.com.
    let is_openai = host == OPENAI_HOST || host.ends_with(&format!(".{OPENAI_HOST}"));
    Ok(if is_openai { Format::Responses } else { Format::Completions })
}

fn claude_code(model: Option<&str>) -> Result<Backend> {
    let settings_folder = folders::named_or_in_home("CLAUDE_CONFIG_DIR", ".claude")?;
    let current_folder = std::env::current_dir().unwrap_or_default();
    let provider = Provider::read(&settings_folder, &current_folder, variable)
        .map_err(SetupError::ClaudeCodeSettings)?;
    Ok(Backend::ClaudeCode { model: model.map(str::to_owned), provider })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn format_for(base: &str, chosen: Option<&str>) -> Format {
        openai_format(&base.parse().unwrap(), chosen).unwrap()
    }

    #[test]
    fn openais_own_hosts_get_responses() {
        assert_eq!(format_for("https://api.openai.com/v1", None), Format::Responses);
        assert_eq!(format_for("https://eu.api.openai.com/v1/", None), Format::Responses);
    }

    #[test]
    fn any_other_host_gets_chat_completions() {
        assert_eq!(format_for("https://api.openai.com.proxy.test/v1", None), Format::Completions);
        assert_eq!(format_for("http://localhost:11434/v1", None), Format::Completions);
    }

    #[test]
    fn the_users_choice_of_format_holds_for_any_host() {
        assert_eq!(format_for("https://proxy.test/v1", Some("Responses")), Format::Responses);
        assert_eq!(format_for("https://api.openai.com/v1", Some("chat")), Format::Completions);
    }
}
