//! The hosts that a check can reach. Every server here is the test's own, on loopback.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::mpsc::{self, Receiver};

use crate::support::needs;
use crate::tasks::OnTask;

/// Returns its port, and the head of each request that it gets.
fn server() -> (u16, Receiver<String>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    let (sender, heads) = mpsc::channel();
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let lines = BufReader::new(&stream).lines().map_while(Result::ok);
            let head: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
            let _ = sender.send(head.join("\n").to_lowercase());
            let _ = stream.write_all(
                b"HTTP/1.1 200 OK\r\nContent-Length: 6\r\nConnection: close\r\n\r\nhello\n",
            );
        }
    });
    (port, heads)
}

/// Asks directly, through the proxy, and through a tunnel.
fn three_ways_to(port: u16) -> String {
    let url = format!("http://127.0.0.1:{port}/path");
    format!(
        "curl -sf {url}; curl -sf --noproxy '' -H 'Host: other.invalid' {url}; curl -sf --noproxy '' --proxytunnel {url}"
    )
}

#[test]
fn only_an_allowed_port_is_reached_and_the_refusal_names_its_line() {
    needs!(Bubblewrap);
    let (port, heads) = server();
    let (other_port, other_heads) = server();
    let run = format!("{}; {}", three_ways_to(other_port), three_ways_to(port));
    let work = OnTask::sandboxed(&run, "");
    work.check().fails(1, &format!("127.0.0.1:{port}\""));
    assert!(heads.try_recv().is_err());

    work.set_check(&run, &format!("[sandbox]\nallow = ['127.0.0.1:{port}']"));
    assert_eq!(work.printed(), "hello\n".repeat(3));
    for head in heads.try_iter() {
        assert!(
            head.starts_with("get /path ") && head.contains(&format!("host: 127.0.0.1:{port}")),
            "{head}"
        );
    }
    assert!(other_heads.try_recv().is_err());
}

#[test]
fn refused_name_is_told_to_the_check_and_the_owner() {
    needs!(Bubblewrap, Curl);
    let work = OnTask::sandboxed(
        "curl -s http://a.invalid; curl -s https://b.invalid",
        "[sandbox]\nallow = ['*.c.invalid']",
    );
    work.check()
        .fails(1, "| Postern's sandbox may not reach a.invalid")
        .fails(1, r#"allow = ["*.c.invalid", "a.invalid", "b.invalid"]"#);
}

#[test]
fn localhost_leads_to_the_owners_port() {
    needs!(Bubblewrap, Curl);
    let (port, _heads) = server();
    let work = OnTask::sandboxed(
        &format!("curl -sf localhost:{port}"),
        &format!("[sandbox]\nallow = ['localhost:{port}']"),
    );
    assert_eq!(work.printed(), "hello\n");
}
