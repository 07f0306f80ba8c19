//! Where a share listens, and the address by which agents reach it: as flags, as settings, and once it is bound.

use std::net::SocketAddr;
use std::path::{self, Path, PathBuf};

use postern_server::transport::http::{Hosts, HttpServer, PublicUrl, own_url};
use postern_system::text_file::path_as_text;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::net::TcpListener;

use crate::error::{Context, Error, Result};
use crate::listener;

const DEFAULT_ADDRESS: &str = "127.0.0.1:7878";

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Endpoint {
    pub listen: Option<String>,
    pub public_url: Option<PublicUrl>,
    pub tls_cert: Option<PathBuf>,
    pub tls_key: Option<PathBuf>,
    pub allow_plain_http: bool,
}

/// A server that has its port, and no repository yet.
pub struct BoundServer {
    pub server: HttpServer,
    pub listener: TcpListener,
    pub address: SocketAddr,
    /// What agents' URLs start with.
    pub base_url: String,
}

impl Endpoint {
    /// These flags, with the settings for those that weren't given.
    pub fn or(self, saved: Self) -> Self {
        Self {
            listen: self.listen.or(saved.listen),
            public_url: self.public_url.or(saved.public_url),
            tls_cert: self.tls_cert.or(saved.tls_cert),
            tls_key: self.tls_key.or(saved.tls_key),
            allow_plain_http: self.allow_plain_http || saved.allow_plain_http,
        }
    }

    pub fn relative_to(self, folder: &Path) -> Self {
        let place = |file: Option<PathBuf>| file.map(|file| folder.join(file));
        Self { tls_cert: place(self.tls_cert), tls_key: place(self.tls_key), ..self }
    }

    /// Whether it says anything about how agents get here.
    pub fn is_given(&self) -> bool {
        self.listen.is_some() || self.public_url.is_some() || self.tls_cert.is_some()
    }

    pub fn as_settings(&self) -> Result<Value> {
        let whole = |file: &PathBuf| {
            let file = path::absolute(file).context("cannot find the current folder")?;
            path_as_text(&file).map_err(Error::from)
        };
        Ok(json!({
            "listen": self.listen,
            "public_url": self.public_url.as_ref().map(ToString::to_string),
            "tls_cert": self.tls_cert.as_ref().map(whole).transpose()?,
            "tls_key": self.tls_key.as_ref().map(whole).transpose()?,
            "allow_plain_http": self.allow_plain_http.then_some(true),
        }))
    }

    fn listen(&self) -> &str {
        self.listen.as_deref().unwrap_or(DEFAULT_ADDRESS)
    }

    /// The [`BoundServer::base_url`] that it would have.
    pub fn expected_url(&self) -> String {
        let scheme = if self.tls_cert.is_some() { "https" } else { "http" };
        let own = || format!("{scheme}://{}", self.listen());
        self.public_url.as_ref().map_or_else(own, ToString::to_string)
    }

    pub fn bind(self) -> Result<BoundServer> {
        let tls = match (&self.tls_cert, &self.tls_key) {
            (Some(certificate), Some(key)) => Some(listener::load_tls(certificate, key)?),
            (None, None) => None,
            _ => {
                return Err(Error::usage("HTTPS needs both a certificate and its key")
                    .hint("give --tls-cert and --tls-key"));
            }
        };
        let address = listener::resolve(self.listen())?;
        if !address.ip().is_loopback() && tls.is_none() && !self.allow_plain_http {
            return Err(Error::usage(format!(
                "on {address}, plain HTTP would show the token and the code to the network"
            ))
            .hint(
                "give --tls-cert and --tls-key, or stay on loopback behind `ssh -R` or a proxy;\n\
                 on a network that you trust, give --allow-plain-http",
            ));
        }
        let listener = listener::bind(address, "share")?;
        let address = listener.local_addr().context("cannot tell which port was bound")?;
        let own = || own_url(address, tls.is_some());
        let base_url = self.public_url.as_ref().map_or_else(own, ToString::to_string);
        let hosts = Hosts { bound: Some(address.ip()), public_url: self.public_url };
        Ok(BoundServer { server: HttpServer::new(hosts, tls), listener, address, base_url })
    }
}
