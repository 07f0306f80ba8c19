//! The ways out. Whatever holds file content is read from the mirror, and from nothing else (invariant 1).

mod browse;
mod fetch;
mod handle;
mod head;
mod lfs;
mod page;
mod read_target;
mod search;
mod snapshot;
mod start;
mod survey;

pub use browse::{FileKind, FileListing, FileText};
pub use handle::{Memo, Serving};
pub use lfs::Download;
pub use page::{Cursor, Page};
pub use read_target::ReadTarget;
pub use search::{Match, Query};
pub use snapshot::{Compression, Snapshot};
pub use survey::Survey;
