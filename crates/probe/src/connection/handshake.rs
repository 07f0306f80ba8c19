//! Opening a connection, in either era of the protocol.

use serde_json::{Value, json};

use super::Connection;
use crate::json::{elements, object};
use crate::options::{LEGACY_VERSIONS, MODERN_VERSION};
use crate::{Error, Object, Protocol, Result, Server};

const UNSUPPORTED_VERSION: i32 = -32022;

impl Connection {
    /// Agrees on a protocol revision.
    ///
    /// `initialize` goes first. A modern server refuses it at once, whereas an old one may meet
    /// `server/discover` with silence or a crash, which would cost a time-out or a restart.
    pub async fn handshake(&mut self) -> Result<Server> {
        match self.inbox.options.protocol {
            Protocol::Legacy(version) => self.initialize(version).await,
            Protocol::Modern => self.discover().await,
            Protocol::Auto => match self.initialize(None).await {
                Err(first @ (Error::Refused { .. } | Error::Status { .. })) => {
                    self.discover().await.map_err(|second| match second {
                        Error::Version { .. } => second,
                        _ => first,
                    })
                }
                outcome => outcome,
            },
        }
    }

    async fn initialize(&mut self, wanted: Option<&str>) -> Result<Server> {
        let mut result = self.request("initialize", self.initialize_params(wanted)).await?;
        let Value::String(offered) = result["protocolVersion"].take() else {
            return Err(Error::unusable("initialize", "it has no protocolVersion"));
        };
        if let Some(wanted) = wanted.filter(|wanted| *wanted != offered) {
            return Err(Error::Version { wanted: wanted.to_owned(), offered });
        }
        self.version = Some(offered.clone());
        self.send(initialized()).await?;
        let server = server(offered, result["serverInfo"].take(), result);
        self.start_listening(&server).await;
        Ok(server)
    }

    async fn discover(&mut self) -> Result<Server> {
        self.version = Some(MODERN_VERSION.to_owned());
        let result = match self.request("server/discover", Object::new()).await {
            // The refusal lists the revisions with which to try again.
            Err(Error::Refused { error, .. }) if error["code"] == UNSUPPORTED_VERSION => {
                require_modern(&error["data"]["supported"])?;
                self.request("server/discover", Object::new()).await?
            }
            outcome => outcome?,
        };
        require_modern(&result["supportedVersions"])?;
        let info = result["_meta"].get("io.modelcontextprotocol/serverInfo");
        Ok(server(MODERN_VERSION.to_owned(), info.unwrap_or(&result["serverInfo"]).clone(), result))
    }

    pub(crate) fn initialize_params(&self, version: Option<&str>) -> Object {
        object([
            ("protocolVersion", version.unwrap_or(LEGACY_VERSIONS[0]).into()),
            ("capabilities", self.inbox.capabilities()),
            ("clientInfo", client_info()),
        ])
    }

    /// What each request carries in the modern revision, in place of a handshake.
    pub(super) fn introduction(&self) -> Object {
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

pub(crate) fn initialized() -> String {
    json!({"jsonrpc": "2.0", "method": "notifications/initialized"}).to_string()
}

fn client_info() -> Value {
    json!({"name": "postern", "version": env!("CARGO_PKG_VERSION")})
}

fn server(protocol_version: String, server_info: Value, mut result: Value) -> Server {
    let (capabilities, instructions) =
        (result["capabilities"].take(), result.get("instructions").cloned());
    Server { protocol_version, server_info, capabilities, instructions }
}

fn require_modern(versions: &Value) -> Result<()> {
    let offered = Vec::from_iter(elements(versions).filter_map(Value::as_str));
    if offered.is_empty() {
        Err(Error::unusable("server/discover", "it names no supported versions"))
    } else if offered.contains(&MODERN_VERSION) {
        Ok(())
    } else {
        Err(Error::Version { wanted: MODERN_VERSION.to_owned(), offered: offered.join(", ") })
    }
}
