//! Chooses the model from the environment. Each key is read beside its own address, so they never mix.

use postern_net::{BadAddress, address_in};
use postern_system::environment::variable;
use postern_system::folders::{self, NoHomeFolder};
use reqwest::Url;

use crate::{Api, Backend, Credential, Format, Provider};

const DEFAULT_CLAUDE: &str = "claude-sonnet-5-6";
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
    ClaudeCodeSettings(crate::Error),
}

type Result<T> = std::result::Result<T, SetupError>;

/// Sets up the back end of that `kind`. With none, it is Anthropic's if that has a key or an address, and else OpenAI's.
pub fn choose_backend(kind: Option<BackendKind>, model: Option<&str>) -> Result<Backend> {
    let model = model.filter(|name| !name.trim().is_empty()).map(str::to_owned);
    match kind {
        Some(BackendKind::ClaudeCode) => claude_code(model),
        Some(BackendKind::Anthropic) => {
            anthropic(model)?.ok_or(SetupError::NoKeyOrAddress("anthropic"))
        }
        Some(BackendKind::OpenAi) => openai(model)?.ok_or(SetupError::NoKeyOrAddress("openai")),
        None => match anthropic(model.clone())? {
            Some(backend) => Ok(backend),
            None => openai(model)?.ok_or(SetupError::NoBackend),
        },
    }
}

fn anthropic(model: Option<String>) -> Result<Option<Backend>> {
    let mut credentials = Vec::new();
    credentials.extend(variable("ANTHROPIC_API_KEY").map(Credential::Key));
    credentials.extend(variable("ANTHROPIC_AUTH_TOKEN").map(Credential::Bearer));
    let base = match address_in("ANTHROPIC_BASE_URL")? {
        Some(base) => base,
        None if credentials.is_empty() => return Ok(None),
        None => Url::parse("https://api.anthropic.com").expect("this is a URL"),
    };
    let model = model.or_else(|| variable("ANTHROPIC_MODEL")).or(Some(DEFAULT_CLAUDE.to_owned()));
    Ok(Some(Backend::Api(Api { format: Format::Anthropic, base, credentials, model })))
}

fn openai(model: Option<String>) -> Result<Option<Backend>> {
    let credentials = Vec::from_iter(variable("OPENAI_API_KEY").map(Credential::Bearer));
    let model = model.or_else(|| variable("OPENAI_MODEL"));
    let base = match address_in("OPENAI_BASE_URL")? {
        Some(base) => base,
        None if credentials.is_empty() => return Ok(None),
        None if model.is_none() => return Err(SetupError::NoModelName),
        None => Url::parse(&format!("https://{OPENAI_HOST}/v1")).expect("this is a URL"),
    };
    let format = openai_format(&base, variable("POSTERN_OPENAI_API").as_deref())?;
    Ok(Some(Backend::Api(Api { format, base, credentials, model })))
}

/// OpenAI's own models call tools only through Responses, which most other servers lack.
fn openai_format(base: &Url, chosen: Option<&str>) -> Result<Format> {
    let host = base.host_str().unwrap_or_default().trim_end_matches('.');
    // A region has a host of its own, such as eu.api.openai.com.
    let is_openai = host == OPENAI_HOST || host.ends_with(&format!(".{OPENAI_HOST}"));
    match chosen.map(str::to_lowercase).as_deref() {
        Some("responses") => Ok(Format::Responses),
        None if is_openai => Ok(Format::Responses),
        Some("chat") | None => Ok(Format::Completions),
        Some(_) => Err(SetupError::UnknownFormat),
    }
}

fn claude_code(model: Option<String>) -> Result<Backend> {
    let settings_folder = folders::named_or_in_home("CLAUDE_CONFIG_DIR", ".claude")?;
    let here = std::env::current_dir().unwrap_or_default();
    let provider = Provider::read(&settings_folder, &here, variable)
        .map_err(SetupError::ClaudeCodeSettings)?;
    Ok(Backend::ClaudeCode { model, provider })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_openais_own_hosts_get_responses_unless_the_user_chooses() {
        let is_responses = |base: &str, chosen| {
            matches!(openai_format(&base.parse().unwrap(), chosen), Ok(Format::Responses))
        };
        assert!(is_responses("https://api.openai.com/v1", None));
        assert!(is_responses("https://eu.api.openai.com/v1/", None));
        assert!(is_responses("https://proxy.test/v1", Some("Responses")));
        assert!(!is_responses("https://api.openai.com/v1", Some("chat")));
        assert!(!is_responses("https://api.openai.com.proxy.test/v1", None));
        assert!(!is_responses("http://localhost:11434/v1", None));
    }
}
