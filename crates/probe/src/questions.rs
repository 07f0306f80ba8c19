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
    pub(crate) fn new(request: &Value) -> Option<Self> {
        let params = &request["params"];
        let text = |name: &str| params[name].as_str().unwrap_or_default().to_owned();
        Some(match request["method"].as_str()? {
            "elicitation/create" if params["mode"] == "url" => {
                Self::Page { message: text("message"), url: text("url") }
            }
            "elicitation/create" => Self::Form(Form {
                message: text("message"),
                schema: params["requestedSchema"].clone(),
            }),
            "sampling/createMessage" => Self::Sampling(Sampling(params.clone())),
            "roots/list" => Self::Roots,
            _ => return None,
        })
    }

    pub fn feature(&self) -> Feature {
        match self {
            Self::Form(_) | Self::Page { .. } => Feature::Elicitation,
            Self::Sampling(_) => Feature::Sampling,
            Self::Roots => Feature::Roots,
        }
    }
}

pub struct Form {
    pub message: String,
    schema: Value,
}

impl Form {
    pub fn fields(&self) -> Vec<Parameter<'_>> {
        Parameter::all_of(&self.schema)
    }

    /// Reads what was typed for a field, and holds it to the field's schema. A list has commas between its items.
    pub fn read(&self, field: &Parameter, text: &str) -> Result<Value> {
        let value = if field.types == ["array"] && !text.starts_with('[') {
            let items = text.split(',').map(|item| field.read(item.trim()));
            let lists = items.collect::<Result<Vec<_>>>()?;
            lists.iter().flat_map(elements).cloned().collect()
        } else if field.types == ["boolean"] {
            field.read(match text.trim().to_lowercase().as_str() {
                "y" | "yes" | "true" => "true",
                "n" | "no" | "false" => "false",
                _ => text,
            })?
        } else {
            field.read(text)?
        };
        let choices = [field.choices.as_slice(), &field.item_choices].concat();
        let given = one_or_each(&value);
        if let Some(wrong) = given.iter().find(|it| !choices.is_empty() && !choices.contains(it)) {
            return Err(Error::Invalid(format!("{wrong} is not one of the choices")));
        }
        let mut schema = self.schema.clone();
        schema["required"] = json!([]);
        // What can't be checked here is left to the server.
        let validator = compile(&schema).ok();
        match validator.and_then(|it| violations(&it, &json!({field.name: value})).pop()) {
            Some(violation) => Err(Error::Invalid(violation)),
            None => Ok(value),
        }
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

pub struct Sampling(Value);

impl Sampling {
    /// Each speaker and what they say, beginning with any system prompt.
    pub fn conversation(&self) -> Vec<(&str, String)> {
        let system = self.0["systemPrompt"].as_str().map(|text| ("system", text.to_owned()));
        system.into_iter().chain(conversation(&self.0["messages"])).collect()
    }
}

/// The result that the server gets for a question.
pub struct Answer(pub(crate) Value);

impl Answer {
    /// The user agrees to visit the page.
    pub fn agree() -> Self {
        Self(json!({"action": "accept"}))
    }

    /// The user says no to an elicitation.
    pub fn decline() -> Self {
        Self(json!({"action": "decline"}))
    }

    /// The user dismisses an elicitation without choosing.
    pub fn cancel() -> Self {
        Self(json!({"action": "cancel"}))
    }

    /// What a model might have replied.
    pub fn reply(text: &str) -> Self {
        Self::reply_with(object([("content", json!({"type": "text", "text": text}))]))
    }

    /// A model's reply that has these fields, and the usual values for the rest.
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
        let path = std::path::absolute(text).ok().filter(|_| !text.contains("://"));
        let root = path.and_then(|path| {
            // Parsing the URI is what takes `..` out of it.
            let uri = Url::parse(Url::from_file_path(&path).ok()?.as_str()).ok()?.into();
            Some(Self { uri, name: path.file_name().map(|name| name.to_string_lossy().into()) })
        });
        root.ok_or_else(|| format!("the root {text:?} is neither a path nor a file: URI"))
    }
}
