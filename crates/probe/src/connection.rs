//! One connection to a server. Requests take `&self`, so several can be in flight, and each has a time limit.

use std::collections::HashSet;
use std::sync::atomic::{AtomicU64, Ordering};

use reqwest::header::HeaderMap;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::link::{self, Http, Link, METHOD_NOT_FOUND, Stdio};
use crate::options::{LEGACY_VERSIONS, MODERN_VERSION};
use crate::parameters::elements;
use crate::{
    Catalog, Error, Object, Options, Output, Protocol, Result, Server, Target, Tool, ToolResult,
    excerpt,
};

const MAX_PAGES: usize = 10_000;

/// Dropping it kills the server, if that is a child. [`Connection::close`] is gentler.
pub struct Connection {
    pub(crate) link: Link,
    pub(crate) options: Options,
    /// The revision in use, once it is known.
    pub(crate) version: Option<String>,
    next_id: AtomicU64,
}

impl Connection {
    /// Starts the server if it is a program, and sends nothing yet. It needs a Tokio runtime.
    pub fn start(target: &Target, options: Options) -> Result<Self> {
        let link = match target {
            Target::Program(program) => Link::Stdio(Stdio::start(program, options.clone())?),
            Target::Endpoint(endpoint) => Link::Http(Http::new(endpoint, options.clone())?),
        };
        Ok(Self { link, options, version: None, next_id: AtomicU64::new(1) })
    }

    /// Agrees on a protocol revision.
    ///
    /// `initialize` goes first. A modern server refuses it at once, whereas an old one may meet
    /// `server/discover` with silence or a crash, which would cost a time-out or a restart.
    pub async fn handshake(&mut self) -> Result<Server> {
        match self.options.protocol {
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
        let mut result = self.request("initialize", initialize_params(wanted)).await?;
        let Value::String(offered) = result["protocolVersion"].take() else {
            return Err(Error::unusable("initialize", "it has no protocolVersion"));
        };
        if let Some(wanted) = wanted.filter(|wanted| *wanted != offered) {
            return Err(Error::Version { wanted: wanted.to_owned(), offered });
        }
        self.version = Some(offered.clone());
        self.send(initialized()).await?;
        Ok(server(offered, result["serverInfo"].take(), result))
    }

    async fn discover(&mut self) -> Result<Server> {
        self.version = Some(MODERN_VERSION.to_owned());
        let result = self.request("server/discover", Object::new()).await?;
        let offered =
            Vec::from_iter(elements(&result["supportedVersions"]).filter_map(Value::as_str));
        if offered.is_empty() {
            return Err(Error::unusable("server/discover", "it has no supportedVersions"));
        }
        if !offered.contains(&MODERN_VERSION) {
            return Err(Error::Version {
                wanted: MODERN_VERSION.to_owned(),
                offered: offered.join(", "),
            });
        }
        let info = result["_meta"].get("io.modelcontextprotocol/serverInfo");
        Ok(server(MODERN_VERSION.to_owned(), info.unwrap_or(&result["serverInfo"]).clone(), result))
    }

    pub async fn tools(&self) -> Result<Vec<Tool>> {
        self.list("tools/list", "tools").await
    }

    /// Everything that the server offers.
    pub async fn catalog(&self, server: &Server) -> Result<Catalog> {
        let declares = |capability| server.capabilities.get(capability).is_some();
        // Home-made servers often have tools that they forget to declare.
        let mut catalog = match self.tools().await {
            Err(Error::Refused { .. }) if !declares("tools") => Catalog::default(),
            tools => Catalog { tools: tools?, ..Catalog::default() },
        };
        if declares("resources") {
            catalog.resources = or_none(self.list("resources/list", "resources").await)?;
            catalog.resource_templates =
                or_none(self.list("resources/templates/list", "resourceTemplates").await)?;
        }
        if declares("prompts") {
            catalog.prompts = or_none(self.list("prompts/list", "prompts").await)?;
        }
        Ok(catalog)
    }

    /// Calls a tool. A tool that fails is `Ok`, with `is_error` set.
    pub async fn call(&self, tool: &Tool, arguments: Object) -> Result<ToolResult> {
        let params = object([("name", tool.name.clone().into()), ("arguments", arguments.into())]);
        ToolResult::new(self.request_with_schema("tools/call", params, &tool.input_schema).await?)
    }

    /// Ends the connection, and the server with it if that is a child.
    pub async fn close(self) -> Output {
        let headers = self.headers_for_line("");
        match self.link {
            Link::Stdio(stdio) => stdio.close().await,
            Link::Http(http) => {
                http.close(headers).await;
                Output::default()
            }
        }
    }

    async fn list<T: DeserializeOwned>(&self, method: &str, field: &str) -> Result<Vec<T>> {
        let mut items = Vec::new();
        for mut page in self.pages(method).await? {
            let more: Vec<T> = serde_json::from_value(page[field].take())
                .map_err(|error| Error::unusable(method, format!("in `{field}`: {error}")))?;
            items.extend(more);
        }
        Ok(items)
    }

    /// Each page of a list, as the server wrote it.
    pub(crate) async fn pages(&self, method: &str) -> Result<Vec<Value>> {
        let (mut pages, mut cursors, mut params) = (Vec::new(), HashSet::new(), Object::new());
        while cursors.len() < MAX_PAGES {
            let page = self.request(method, params).await?;
            let cursor = page["nextCursor"].clone();
            pages.push(page);
            if cursor.is_null() || cursor == "" {
                return Ok(pages);
            }
            if !cursors.insert(cursor.to_string()) {
                return Err(Error::unusable(method, "its pages go round in a circle"));
            }
            params = object([("cursor", cursor)]);
        }
        Err(Error::unusable(method, format!("it has over {MAX_PAGES} pages")))
    }

    /// The request's result, which is always an object.
    pub(crate) async fn request(&self, method: &str, params: Object) -> Result<Value> {
        self.request_with_schema(method, params, &Value::Null).await
    }

    async fn request_with_schema(
        &self,
        method: &str,
        params: Object,
        schema: &Value,
    ) -> Result<Value> {
        let (id, request) = self.compose(method, params);
        let headers = link::for_request(self.version.as_deref(), &request, schema);
        let mut reply = self
            .in_time(method, self.exchange(request.to_string(), Some(id.into()), headers))
            .await?;
        match (reply["error"].take(), reply["result"].take()) {
            (Value::Null, result) if result.is_object() => Ok(result),
            (Value::Null, _) => Err(Error::unusable(method, "its result is not an object")),
            (error, _) => Err(Error::Refused { method: method.to_owned(), error }),
        }
    }

    /// A request with a new id, in the form of the connection's era.
    pub(crate) fn compose(&self, method: &str, mut params: Object) -> (u64, Value) {
        if self.version.as_deref() == Some(MODERN_VERSION)
            && let Value::Object(meta) = params.entry("_meta").or_insert(json!({}))
        {
            meta.extend(object([
                ("io.modelcontextprotocol/protocolVersion", MODERN_VERSION.into()),
                ("io.modelcontextprotocol/clientInfo", client_info()),
                ("io.modelcontextprotocol/clientCapabilities", json!({})),
            ]));
        }
        let id = self.next_id.fetch_add(1, Ordering::Relaxed);
        (id, json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params}))
    }

    /// Sends a line as it is, and returns the whole reply.
    pub(crate) async fn raw(&self, line: String) -> Result<Value> {
        let (id, headers) = (id_owed(&line), self.headers_for_line(&line));
        self.in_time(&excerpt(&line), self.exchange(line, id, headers)).await
    }

    /// Sends a line as it is, and waits for no reply.
    pub(crate) async fn send(&self, line: String) -> Result<()> {
        let name = excerpt(&line);
        let sending = async {
            match &self.link {
                Link::Stdio(stdio) => stdio.send(line).await,
                Link::Http(http) => http.send(line.clone(), self.headers_for_line(&line)).await?,
            }
            Ok(())
        };
        self.in_time(&name, sending).await
    }

    async fn exchange(&self, line: String, id: Option<Value>, headers: HeaderMap) -> Result<Value> {
        match &self.link {
            Link::Stdio(stdio) => {
                let reply = stdio.reply(id);
                stdio.send(line).await;
                reply.await
            }
            Link::Http(http) => http.exchange(line, id, headers).await,
        }
    }

    fn headers_for_line(&self, line: &str) -> HeaderMap {
        let message = serde_json::from_str(line).unwrap_or_default();
        link::for_request(self.version.as_deref(), &message, &Value::Null)
    }

    pub(crate) async fn in_time<T>(
        &self,
        request: &str,
        work: impl Future<Output = Result<T>>,
    ) -> Result<T> {
        let limit = self.options.time_limit;
        let outcome = tokio::time::timeout(limit, work).await;
        outcome.map_err(|_| Error::Silent { request: request.to_owned(), limit })?
    }
}

/// The id that a reply to `line` must have. A server can't be held to the id of a malformed request.
fn id_owed(line: &str) -> Option<Value> {
    let message: Value = serde_json::from_str(line).ok()?;
    let is_request = message["jsonrpc"] == "2.0"
        && message["method"].is_string()
        && message.get("params").is_none_or(Value::is_object);
    message.get("id").filter(|id| is_request && (id.is_string() || id.is_i64())).cloned()
}

pub(crate) fn initialize_params(version: Option<&str>) -> Object {
    object([
        ("protocolVersion", version.unwrap_or(LEGACY_VERSIONS[0]).into()),
        ("capabilities", json!({})),
        ("clientInfo", client_info()),
    ])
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

/// One capability covers several lists, and a server need not have them all.
fn or_none<T>(list: Result<Vec<T>>) -> Result<Vec<T>> {
    match list {
        Err(Error::Refused { error, .. }) if error["code"] == METHOD_NOT_FOUND => Ok(Vec::new()),
        list => list,
    }
}

fn object<const N: usize>(fields: [(&str, Value); N]) -> Object {
    fields.into_iter().map(|(name, value)| (name.to_owned(), value)).collect()
}
