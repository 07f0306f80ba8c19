//! The port that a server listens on, and any certificate.

use std::net::{SocketAddr, ToSocketAddrs};
use std::path::Path;

use postern_server::transport::http::{Tls, TlsError};
use tokio::net::TcpListener;

use crate::error::{Context, Error, Result};

pub fn resolve(typed: &str) -> Result<SocketAddr> {
    let unreadable = || {
        Error::usage(format!("`{typed}` is not an address to listen on"))
            .hint("give a host and a port, as in 127.0.0.1:7878")
    };
    typed.to_socket_addrs().ok().and_then(Iterator::min).ok_or_else(unreadable)
}

/// `command` is the one that listens.
pub fn bind(address: SocketAddr, command: &str) -> Result<TcpListener> {
    let bound = std::net::TcpListener::bind(address).context(format!("cannot listen on {address}"));
    let bound = bound.map_err(|error| {
        error.hint(format!(
            "another `postern {command}` may be running; choose another port with --listen"
        ))
    })?;
    bound.set_nonblocking(true).and_then(|()| TcpListener::from_std(bound)).context("cannot listen")
}

pub fn load_tls(certificate: &Path, key: &Path) -> Result<Tls> {
    Tls::load(certificate, key).map_err(|error| {
        let certificate = certificate.display();
        let key = key.display();
        let (message, cause): (_, &dyn std::error::Error) = match &error {
            TlsError::UnreadableCertificate(cause) => {
                (format!("cannot read a PEM certificate from {certificate}"), cause)
            }
            TlsError::UnreadableKey(cause) => {
                (format!("cannot read an unencrypted PEM key from {key}"), cause)
            }
            TlsError::Unsupported(cause) => ("cannot set up TLS".to_owned(), cause),
            TlsError::Mismatch(cause) => {
                (format!("{certificate} and {key} are not a certificate and its key"), cause)
            }
        };
        Error::failed(message)
            .because(cause)
            .hint("Postern's docs/connecting.md shows how to make a certificate and its key")
    })
}
