//! A token, without its secret.

use jiff::Timestamp;
use postern_relay::{Pattern, Token};
use serde::Serialize;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct TokenView {
    pub name: String,
    /// `None` if it may write all that the share allows.
    pub write: Option<Vec<Pattern>>,
    pub read_only: bool,
    pub created_at: Timestamp,
    pub expires_at: Option<Timestamp>,
    /// What it may write, in words.
    #[serde(skip)]
    pub access: String,
    #[serde(skip)]
    pub is_expired: bool,
}

impl TokenView {
    pub(crate) fn of(token: &Token) -> Self {
        Self {
            name: token.name.clone(),
            write: token.write.clone(),
            read_only: token.write.as_ref().is_some_and(Vec::is_empty),
            created_at: token.created_at,
            expires_at: token.expires_at,
            access: token.access(),
            is_expired: token.is_expired(),
        }
    }
}
