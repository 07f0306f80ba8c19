//! What the owner lets agents do for one run of a share. Whatever they give wins over the settings.

use postern_relay::{Branch, Pattern};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::settings::Settings;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Access {
    pub write: Vec<Pattern>,
    pub read: Vec<Branch>,
    pub tags: bool,
    pub tracker: bool,
    /// Whether to hold every submission from now on. With `None`, that stays as it was.
    #[serde(skip)]
    pub review: Option<bool>,
}

impl Access {
    /// These flags, with last time's for those that weren't given.
    pub(crate) fn or(self, last: Self) -> Self {
        Self {
            write: if self.write.is_empty() { last.write } else { self.write },
            read: if self.read.is_empty() { last.read } else { self.read },
            tags: self.tags || last.tags,
            tracker: self.tracker || last.tracker,
            review: self.review,
        }
    }

    pub(crate) fn applied_to(&self, mut settings: Settings) -> Settings {
        if !self.write.is_empty() {
            settings.share.write.clone_from(&self.write);
        }
        if !self.read.is_empty() {
            settings.share.read.clone_from(&self.read);
        }
        settings.share.tags |= self.tags;
        settings.share.tracker |= self.tracker;
        settings
    }

    /// Returns the fields to store, by table. What wasn't given is null or empty.
    pub(crate) fn as_settings(&self) -> Vec<(&'static str, Value)> {
        let share = json!({
            "write": self.write,
            "read": self.read,
            "tags": self.tags.then_some(true),
            "tracker": self.tracker.then_some(true),
        });
        vec![("share", share), ("policy", json!({"review": self.review}))]
    }
}
