//! One HTTP request, with exactly the headers that a test chooses.

use std::collections::BTreeMap;
use std::io::{Read, Write};
use std::net::TcpStream;

pub struct Reply {
    pub status: u16,
    pub head: String,
    pub body: String,
}

impl Reply {
    #[track_caller]
    pub fn header(&self, name: &str) -> &str {
        let start = format!("{name}: ");
        self.head.lines().find_map(|line| line.strip_prefix(&start)).expect(&self.head)
    }
}

/// `request` is as in `GET /path`. Later headers replace earlier ones of the same name, `Host` and `Content-Length` too.
pub fn exchange(address: &str, request: &str, headers: &[(&str, &str)], body: &[u8]) -> Reply {
    let length = body.len().to_string();
    let usual = [("Host", address), ("Content-Length", &length)];
    let headers: BTreeMap<_, _> = usual.into_iter().chain(headers.iter().copied()).collect();
    let head: String = headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
    let mut stream = TcpStream::connect(address).unwrap();
    let mut reply = Vec::new();
    // The server may answer and hang up before it has read everything.
    let _ =
        stream.write_all(&[format!("{request} HTTP/1.0\r\n{head}\r\n").as_bytes(), body].concat());
    let _ = stream.read_to_end(&mut reply);
    let reply = String::from_utf8_lossy(&reply);
    let (head, body) = reply.split_once("\r\n\r\n").unwrap();
    Reply { status: head[9..12].parse().unwrap(), head: head.to_owned(), body: body.to_owned() }
}
