//! The authors of items, comments and reviews.

use serde::Deserialize;

use super::OneLine;

#[derive(Clone, Deserialize)]
pub struct User {
    #[serde(default)]
    pub login: OneLine,
    r#type: Option<String>,
}

pub(super) struct Author {
    pub name: String,
    pub is_bot: bool,
}

impl From<Option<User>> for Author {
    fn from(user: Option<User>) -> Self {
        let Some(user) = user else {
            // Both trackers show a deleted user under this name.
            return Self { name: "ghost".to_owned(), is_bot: false };
        };
        Self { name: user.login.into(), is_bot: user.r#type.as_deref() == Some("Bot") }
    }
}
