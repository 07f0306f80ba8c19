//! The order of a search's results.

use std::cmp::Ordering;

use crate::Item;

/// The default puts the newest first.
#[derive(Clone, Copy, Debug, Default)]
pub struct Sort {
    field: SortField,
    is_ascending: bool,
}

#[derive(Clone, Copy, Debug, Default)]
enum SortField {
    #[default]
    Created,
    Updated,
    Comments,
}

impl Sort {
    /// Reads the value of `sort:`, such as `updated` or `comments-asc`.
    pub fn parse(text: &str) -> Option<Self> {
        let (field, direction) = text.split_once('-').unwrap_or((text, "desc"));
        let field = match field {
            "created" => SortField::Created,
            "updated" => SortField::Updated,
            "comments" => SortField::Comments,
            _ => return None,
        };
        let is_ascending = match direction {
            "asc" => true,
            "desc" => false,
            _ => return None,
        };
        Some(Self { field, is_ascending })
    }

    pub fn field_name(self) -> &'static str {
        match self.field {
            SortField::Created => "created",
            SortField::Updated => "updated",
            SortField::Comments => "comments",
        }
    }

    pub fn direction_name(self) -> &'static str {
        if self.is_ascending { "asc" } else { "desc" }
    }

    pub fn compare(self, one: &Item, other: &Item) -> Ordering {
        let by_field = match self.field {
            SortField::Created => one.created_at.cmp(&other.created_at),
            SortField::Updated => one.updated_at.cmp(&other.updated_at),
            SortField::Comments => one.comment_count.cmp(&other.comment_count),
        };
        let ascending = by_field.then(one.number.cmp(&other.number));
        if self.is_ascending { ascending } else { ascending.reverse() }
    }
}
