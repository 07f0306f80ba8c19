//! What Postern's HTTP clients have in common: how one is built, how a request is retried, and how a body is read.
//!
//! Each caller still decides which failures are worth another try, and what they mean to its user.

mod address;
mod body;
mod client;
mod retry;

pub use address::{BadAddress, address_in};
pub use body::{BodyError, read_body};
pub use client::{ClientOptions, Redirects, client, is_loopback, secret_header};
pub use retry::retry;
