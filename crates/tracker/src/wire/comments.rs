//! Comments on an item, and on a line of a pull request's diff.

use jiff::Timestamp;
use postern_text::visible;
use serde::Deserialize;

use super::users::Author;
use super::{OneLine, User, WebUrl};
use crate::{Forge, model};

#[derive(Deserialize)]
pub struct Comment {
    pub(super) id: u64,
    pub(super) user: Option<User>,
    pub(super) body: Option<String>,
    pub(super) html_url: Option<WebUrl>,
    pub(super) created_at: Timestamp,
}

impl From<Comment> for model::Comment {
    fn from(comment: Comment) -> Self {
        let author = Author::from(comment.user);
        Self {
            id: comment.id,
            author: author.name,
            bot: author.is_bot,
            created_at: comment.created_at,
            url: comment.html_url.map(String::from),
            body: visible(&comment.body.unwrap_or_default()),
            ..Self::default()
        }
    }
}

#[derive(Deserialize)]
pub struct DiffComment {
    #[serde(flatten)]
    comment: Comment,
    path: OneLine,
    original_line: Option<u64>,
    position: Option<u64>,
    original_position: Option<u64>,
}

impl DiffComment {
    pub fn into_comment(self, forge: Forge) -> model::Comment {
        // GitHub's positions count lines of the diff. Gitea's are lines of the new file and of the old, with 0 for none.
        let line = match forge {
            Forge::GitHub => self.original_line,
            Forge::Gitea => self.position.max(self.original_position).filter(|line| *line > 0),
        };
        model::Comment { path: Some(self.path.into()), line, ..self.comment.into() }
    }
}
