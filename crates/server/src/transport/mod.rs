//! How requests reach the tools and the relay.

pub mod http;
pub mod stdio;
pub mod tunnel;

/// What either transport says of an MCP message that is too large.
fn over_limit(limit: bytesize::ByteSize) -> String {
    format!("this message is over the limit of {limit}; send the work in smaller parts")
}
