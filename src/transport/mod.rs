//! How requests reach the tools and the relay.

pub mod address;
mod connections;
mod gate;
mod git;
pub mod http;
pub mod stdio;

fn over_limit(limit: bytesize::ByteSize) -> String {
    format!("this message is over the limit of {limit}; send the work in smaller parts")
}
