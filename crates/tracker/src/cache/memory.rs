//! The last minute's search results.
//!
//! Searches have no ETag and a tight rate limit, and paging through one asks for the same results again.

use std::collections::VecDeque;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use super::Page;

const MAX_AGE: Duration = Duration::from_secs(60);
const MAX_TOTAL_SIZE: usize = 16 << 20;

#[derive(Default)]
pub struct MemoryCache {
    /// The oldest is first.
    recent: Mutex<VecDeque<RecentPage>>,
}

struct RecentPage {
    url: String,
    stored_at: Instant,
    page: Page,
}

impl MemoryCache {
    pub fn load(&self, url: &str, now: Instant) -> Option<Page> {
        let mut recent = self.recent.lock().unwrap_or_else(PoisonError::into_inner);
        recent.retain(|entry| now.duration_since(entry.stored_at) < MAX_AGE);
        let entry = recent.iter().find(|entry| entry.url == url)?;
        Some(entry.page.clone())
    }

    pub fn store(&self, url: &str, page: &Page, now: Instant) {
        let mut recent = self.recent.lock().unwrap_or_else(PoisonError::into_inner);
        recent.push_back(RecentPage { url: url.to_owned(), stored_at: now, page: page.clone() });
        while total_size(&recent) > MAX_TOTAL_SIZE {
            recent.pop_front();
        }
    }
}

fn total_size(recent: &VecDeque<RecentPage>) -> usize {
    recent.iter().map(|entry| entry.page.body.len()).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_search_is_remembered_for_a_minute() {
        let cache = MemoryCache::default();
        let page = Page { body: b"[]".to_vec(), next: None };
        let now = Instant::now();
        cache.store("url", &page, now);
        assert_eq!(cache.load("url", now + Duration::from_secs(59)), Some(page));
        assert_eq!(cache.load("url", now + Duration::from_secs(60)), None);
    }
}
