//! Two caches: responses with an ETag on disk, and search results in memory for a minute.
//!
//! Neither can fail a request. A disk entry is only used after the tracker has confirmed it, and one that can't be
//! read or written is a miss.

mod disk;
mod memory;

pub use disk::DiskCache;
pub use memory::MemoryCache;

/// What is kept of one successful response.
#[derive(Clone, Debug, PartialEq)]
pub struct Page {
    pub body: Vec<u8>,
    /// The address of the following page, which a 304 need not repeat.
    pub next: Option<String>,
}
