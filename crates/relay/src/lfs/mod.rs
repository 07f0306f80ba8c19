//! What Postern stores of Git LFS, in `postern/lfs/`.
//!
//! ```text
//! upload --> uploads/AGENT/ --its commits land or are held--> the owner's LFS store, and kept/NUMBER/
//! ```
//!
//! Content is served if the mirror has a pointer to it. So what keeps invariant 13 is that an agent's pointer to content
//! that it neither uploaded nor was given is either held, or lands and is `withheld`.
//!
//! The mirror gets no copy of the content, which is read from the owner's own store.

pub mod kept;
mod uploads;
pub mod withheld;

pub use uploads::Uploads;
