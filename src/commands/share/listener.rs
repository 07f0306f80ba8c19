//! The port that `postern share` listens on, and its certificate.

use std::net::{SocketAddr, ToSocketAddrs};
use std::path::Path;

use postern_server::transport::http::{Tls, TlsError};
use tokio::net::TcpListener;

use crate::error::{Context, Error, Result};

pub fn bind(typed: &str, is_exposure_meant: bool) -> Result<TcpListener> {
    let unreadable = || {
        Error::usage(format!("`{typed}` is not an address to listen on"))
            .hint("give a host and a port, as in 127.0.0.1:7878")
    };
    let address: SocketAddr =
        typed.to_socket_addrs().ok().and_then(Iterator::min).ok_or_else(unreadable)?;
    if !address.ip().is_loopback() && !is_exposure_meant {
        return Err(Error::usage(format!(
            "on {address}, plain HTTP would show the token and the code to the network"
        ))
        .hint(
            "give --tls-cert and --tls-key, or stay on loopback behind `ssh -R` or a proxy;\n\
             on a network that you trust, give --allow-plain-http",
        ));
    }
    let bound = std::net::TcpListener::bind(address).context(format!("cannot listen on {address}"));
    let bound = bound.map_err(|error| {
        error.hint("another `postern share` may be running; choose another port with --listen")
    })?;
    bound.set_nonblocking(true).and_then(|()| TcpListener::from_std(bound)).context("cannot listen")
}

pub fn load_tls(certificate: &Path, key: &Path) -> Result<Tls> {
    Tls::load(certificate, key).map_err(|error| {
        let (certificate, key) = (certificate.display(), key.display());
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
            .hint("docs/remote.md shows how to make a certificate and its key")
    })
}
