//! Opening a connection, in either era of the protocol.

use serde_json::{Value, json};

use super::Connection;
use crate::json::{elements, object};
use crate::protocol::{LEGACY_VERSIONS, MODERN_VERSION, UNSUPPORTED_VERSION};
use crate::{Error, Object, Protocol, Result, Server};

impl Connection {
    /// Agrees on a protocol revision, and returns what the server says about itself.
    pub async fn handshake(&mut self) -> Result<Server> {
        match self.inbox.options.protocol {
            Protocol::Legacy(version) => self.open_legacy(version).await,
            Protocol::Modern => self.open_modern().await,
            Protocol::Auto => self.open_in_either_era().await,
        }
    }

    /// Tries `initialize` first. A modern server refuses it at once, whereas an old one may meet `server/discover` with
    /// silence or a crash, which would cost a time-out or a restart.
    async fn open_in_either_era(&mut self) -> Result<Server> {
        let legacy_refusal = match self.open_legacy(None).await {
            Err(refusal @ (Error::Refused { .. } | Error::Status { .. })) => refusal,
            outcome => return outcome,
        };
        match self.open_modern().await {
            Ok(server) => Ok(server),
            Err(mismatch @ Error::Version { .. }) => Err(mismatch),
            Err(_) => Err(legacy_refusal),
        }
    }

    async fn open_legacy(&mut self, wanted_version: Option<&str>) -> Result<Server> {
        let server = self.send_initialize(wanted_version).await?;
        self.version = Some(server.protocol_version.clone());
        match self.finish_handshake(&server).await {
            Err(Error::SessionEnded) => self.start_new_session().await?,
            outcome => outcome?,
        }
        Ok(server)
    }

    /// Sends `initialize`, and fails if the server offers another revision than `wanted_version`.
    pub(super) async fn send_initialize(&self, wanted_version: Option<&str>) -> Result<Server> {
        let params = self.initialize_params(wanted_version);
        let result = self.request_once("initialize", params, &Value::Null).await?;
        let Some(offered) = result["protocolVersion"].as_str() else {
            return Err(Error::unusable("initialize", "it has no protocolVersion"));
        };
        if let Some(wanted) = wanted_version
            && wanted != offered
        {
            return Err(Error::Version { wanted: wanted.to_owned(), offered: offered.to_owned() });
        }
        Ok(describe_server(offered, &result["serverInfo"], &result))
    }

    /// Does what follows the answer to `initialize`.
    pub(super) async fn finish_handshake(&self, server: &Server) -> Result<()> {
        self.send_line_once(&initialized_notification()).await?;
        self.ask_for_legacy_notifications(server).await;
        Ok(())
    }

    async fn open_modern(&mut self) -> Result<Server> {
        self.version = Some(MODERN_VERSION.to_owned());
        let result = match self.request("server/discover", Object::new()).await {
            // The refusal lists the revisions with which to try again.
            Err(Error::Refused { error, .. }) if error["code"] == UNSUPPORTED_VERSION => {
                require_modern_version(&error["data"]["supported"])?;
                self.request("server/discover", Object::new()).await?
            }
            outcome => outcome?,
        };
        require_modern_version(&result["supportedVersions"])?;
        let server_info = result["_meta"]
            .get("io.modelcontextprotocol/serverInfo")
            .unwrap_or(&result["serverInfo"]);
        Ok(describe_server(MODERN_VERSION, server_info, &result))
    }

    pub(crate) fn initialize_params(&self, version: Option<&str>) -> Object {
        object([
            ("protocolVersion", version.unwrap_or(LEGACY_VERSIONS[0]).into()),
            ("capabilities", self.inbox.capabilities()),
            ("clientInfo", client_info()),
        ])
    }

    /// Returns the `_meta` that each request carries in the modern revision, in place of a handshake.
    pub(super) fn modern_meta(&self) -> Object {
        let mut meta = object([
            ("io.modelcontextprotocol/protocolVersion", MODERN_VERSION.into()),
            ("io.modelcontextprotocol/clientInfo", client_info()),
            ("io.modelcontextprotocol/clientCapabilities", self.inbox.capabilities()),
        ]);
        if let Some(level) = self.inbox.options.log_level {
            meta.insert("io.modelcontextprotocol/logLevel".into(), level.name().into());
        }
        meta
    }
}

pub(crate) fn initialized_notification() -> String {
    json!({"jsonrpc": "2.0", "method": "notifications/initialized"}).to_string()
}

fn client_info() -> Value {
    json!({"name": "postern", "version": env!("CARGO_PKG_VERSION")})
}

fn describe_server(protocol_version: &str, server_info: &Value, result: &Value) -> Server {
    Server {
        protocol_version: protocol_version.to_owned(),
        server_info: server_info.clone(),
        capabilities: result["capabilities"].clone(),
        instructions: result.get("instructions").cloned(),
    }
}

fn require_modern_version(versions: &Value) -> Result<()> {
    let offered: Vec<&str> = elements(versions).filter_map(Value::as_str).collect();
    if offered.is_empty() {
        return Err(Error::unusable("server/discover", "it names no supported versions"));
    }
    if !offered.contains(&MODERN_VERSION) {
        return Err(Error::Version {
            wanted: MODERN_VERSION.to_owned(),
            offered: offered.join(", "),
        });
    }
    Ok(())
}
