//! What a server may ask of its client, and the answers to it.
//!
//! Before revision 2026-07-28 a question is a request of the server's own. From then on it comes inside a result, and
//! the client repeats its request with the answer. Whoever answers sees no difference.

use std::pin::Pin;
use std::str::FromStr;
use std::sync::Arc;

use reqwest::Url;
use serde_json::{Value, json};

use crate::content::conversation;
use crate::json::{elements, object, one_or_each};
use crate::validation::{compile, violations};
use crate::{Error, Feature, Object, Parameter, Result};

/// Answers a question, or gives `None` if it can't.
pub type Responder =
    Arc<dyn Fn(Question) -> Pin<Box<dyn Future<Output = Option<Answer>> + Send>> + Send + Sync>;

pub enum Question {
    Form(Form),
    /// The user is to visit a page, and say whether they agree to.
    Page {
        message: String,
        url: String,
    },
    Sampling(Sampling),
    Roots,
}

impl Question {
    /// Reads the question in a request of the server's. Returns `None` if MCP has no such question.
    pub(crate) fn from_request(request: &Value) -> Option<Self> {
        let params = &request["params"];
        let message = params["message"].as_str().unwrap_or_default().to_owned();
        match request["method"].as_str()? {
            "elicitation/create" if params["mode"] == "url" => {
                let url = params["url"].as_str().unwrap_or_default().to_owned();
                Some(Self::Page { message, url })
            }
            "elicitation/create" => {
                Some(Self::Form(Form { message, schema: params["requestedSchema"].clone() }))
            }
            "sampling/createMessage" => Some(Self::Sampling(Sampling(params.clone()))),
            "roots/list" => Some(Self::Roots),
            _ => None,
        }
    }

    pub fn feature(&self) -> Feature {
        match self {
            Self::Form(_) | Self::Page { .. } => Feature::Elicitation,
            Self::Sampling(_) => Feature::Sampling,
            Self::Roots => Feature::Roots,
        }
    }
}

/// Fields that the server wants the user to fill in.
pub struct Form {
    pub message: String,
    schema: Value,
}

impl Form {
    pub fn fields(&self) -> Vec<Parameter<'_>> {
        Parameter::list(&self.schema)
    }

    /// Reads what was typed for a field, and holds it to the field's schema.
    pub fn read(&self, field: &Parameter, text: &str) -> Result<Value> {
        let value = parse_typed_answer(field, text)?;
        let choices = [field.choices.as_slice(), &field.item_choices].concat();
        for item in one_or_each(&value) {
            if !choices.is_empty() && !choices.contains(&item) {
                return Err(Error::Invalid(format!("{item} is not one of the choices")));
            }
        }
        // The form's other fields are not filled in yet.
        let mut schema = self.schema.clone();
        schema["required"] = json!([]);
        // What can't be checked here is left to the server.
        if let Ok(validator) = compile(&schema)
            && let Some(violation) = violations(&validator, &json!({field.name: value})).pop()
        {
            return Err(Error::Invalid(violation));
        }
        Ok(value)
    }

    /// Accepts the form with these values, and with its defaults for the rest.
    pub fn accept(&self, mut values: Object) -> Answer {
        for field in self.fields() {
            if let Some(default) = field.default {
                values.entry(field.name).or_insert_with(|| default.clone());
            }
        }
        Answer(json!({"action": "accept", "content": values}))
    }
}

/// Reads an answer as a person types it: a list has commas between its items, and a boolean may be yes or no.
fn parse_typed_answer(field: &Parameter, text: &str) -> Result<Value> {
    if field.types == ["array"] && !text.starts_with('[') {
        let mut items = Vec::new();
        for part in text.split(',') {
            let one_item_list = field.parse(part.trim())?;
            items.extend(elements(&one_item_list).cloned());
        }
        return Ok(Value::Array(items));
    }
    if field.types == ["boolean"] {
        match text.trim().to_lowercase().as_str() {
            "y" | "yes" | "true" => return Ok(true.into()),
            "n" | "no" | "false" => return Ok(false.into()),
            _ => {}
        }
    }
    field.parse(text)
}

/// A conversation to which the server wants a model's reply.
pub struct Sampling(Value);

impl Sampling {
    /// Returns each speaker and what they say, beginning with any system prompt.
    pub fn conversation(&self) -> Vec<(&str, String)> {
        let system = self.0["systemPrompt"].as_str().map(|text| ("system", text.to_owned()));
        system.into_iter().chain(conversation(&self.0["messages"])).collect()
    }
}

/// The result that the server gets for a question.
pub struct Answer(pub(crate) Value);

impl Answer {
    /// Says that the user agrees to visit the page.
    pub fn agree() -> Self {
        Self(json!({"action": "accept"}))
    }

    /// Says that the user refuses an elicitation.
    pub fn decline() -> Self {
        Self(json!({"action": "decline"}))
    }

    /// Says that the user dismissed an elicitation without choosing.
    pub fn cancel() -> Self {
        Self(json!({"action": "cancel"}))
    }

    /// Gives `text` as the model's reply.
    pub fn reply(text: &str) -> Self {
        Self::reply_with(object([("content", json!({"type": "text", "text": text}))]))
    }

    /// Gives a model's reply that has these fields, and the usual values for the rest.
    pub(crate) fn reply_with(fields: Object) -> Self {
        let mut result = object([
            ("role", "assistant".into()),
            ("model", "postern".into()),
            ("stopReason", "endTurn".into()),
        ]);
        result.extend(fields);
        Self(result.into())
    }

    pub fn roots(roots: &[Root]) -> Self {
        let roots = roots.iter().map(|root| match &root.name {
            Some(name) => json!({"uri": root.uri, "name": name}),
            None => json!({"uri": root.uri}),
        });
        Self(json!({"roots": Value::from_iter(roots)}))
    }
}

/// A folder that the server may work in. It is written as a path, or as a `file:` URI.
#[derive(Clone, Debug)]
pub struct Root {
    uri: String,
    name: Option<String>,
}

impl FromStr for Root {
    type Err = String;

    fn from_str(text: &str) -> std::result::Result<Self, String> {
        if text.starts_with("file:") {
            return Ok(Self { uri: text.to_owned(), name: None });
        }
        Self::from_path(text)
            .ok_or_else(|| format!("the root {text:?} is neither a path nor a file: URI"))
    }
}

impl Root {
    fn from_path(text: &str) -> Option<Self> {
        if text.contains("://") {
            return None;
        }
        let path = std::path::absolute(text).ok()?;
        let uri = Url::from_file_path(&path).ok()?;
        // Parsing the URI is what takes `..` out of it.
        let uri = Url::parse(uri.as_str()).ok()?;
        let name = path.file_name().map(|name| name.to_string_lossy().into_owned());
        Some(Self { uri: uri.into(), name })
    }
}
