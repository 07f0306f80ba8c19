//! As much of GitHub as Postern reads, with its paging, ETags and search limits. It shares no code with the product.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{Arc, Mutex, MutexGuard};

use axum::extract::Query;
use axum::http::{HeaderMap, Method, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};

use crate::support::World;

pub const REPO: &str = "acme/shop";
/// A name that the repository used to have.
pub const OLD_NAME: &str = "acme/store";
pub const TOKEN: &str = "sesame-0123456789";

pub struct Fake {
    pub url: String,
    data: Arc<Mutex<Data>>,
    /// Dropping it stops the server.
    _runtime: tokio::runtime::Runtime,
}

type Hook = Box<dyn FnMut(&Request) -> Option<Reply> + Send>;

#[derive(Default)]
pub struct Data {
    pub items: Vec<Value>,
    /// Each with the number of its item as `on`.
    pub comments: Vec<Value>,
    /// Each request, with the status of its reply.
    pub log: Vec<(Request, u16)>,
    hooks: Vec<Hook>,
}

#[derive(Clone)]
pub struct Request {
    pub method: Method,
    pub path: String,
    pub query: HashMap<String, String>,
    pub headers: HeaderMap,
    raw_query: String,
}

impl Request {
    pub fn has_parameter(&self, name: &str, value: &str) -> bool {
        self.query.get(name).is_some_and(|given| given == value)
    }
}

#[derive(Clone)]
pub struct Reply {
    status: u16,
    body: Value,
    headers: Vec<(&'static str, String)>,
}

impl Reply {
    pub fn ok(body: Value) -> Self {
        Self { status: 200, body, headers: Vec::new() }
    }

    pub fn error(status: u16, message: &str) -> Self {
        Self { status, body: json!({ "message": message }), headers: Vec::new() }
    }

    pub fn moved(location: impl ToString) -> Self {
        Self::error(301, "Moved Permanently").with("location", location)
    }

    pub fn rate_limited() -> Self {
        let spent = Self::error(403, "API rate limit exceeded").with("x-ratelimit-remaining", 0);
        spent.with("x-ratelimit-reset", 4_102_444_800_u64)
    }

    pub fn with(mut self, name: &'static str, value: impl ToString) -> Self {
        self.headers.push((name, value.to_string()));
        self
    }
}

/// Returns `item` with `fields` on top.
pub fn with_fields(mut item: Value, fields: Value) -> Value {
    item.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    item
}

/// Returns an open issue from 2 July 2026, with `fields` on top.
pub fn issue(number: u64, fields: Value) -> Value {
    let item = json!({
        "number": number, "title": format!("Item {number}"), "state": "open", "body": null,
        "user": {"login": "dev", "type": "User"}, "labels": [], "assignees": [], "comments": 0,
        "html_url": format!("https://github.com/{REPO}/issues/{number}"),
        "repository_url": format!("https://api.github.com/repos/{REPO}"),
        "created_at": "2026-07-02T00:00:00Z", "updated_at": "2026-07-20T00:00:00Z",
    });
    with_fields(item, fields)
}

pub fn pull(number: u64, fields: Value) -> Value {
    let mut item = issue(number, fields);
    item["pull_request"] = json!({"merged_at": item["merged_at"].take()});
    item
}

pub fn merged(number: u64, at: &str) -> Value {
    pull(number, json!({"state": "closed", "closed_at": at, "merged_at": at, "updated_at": at}))
}

impl Fake {
    pub fn new(items: impl IntoIterator<Item = Value>) -> Self {
        let data =
            Arc::new(Mutex::new(Data { items: items.into_iter().collect(), ..Data::default() }));
        let runtime = tokio::runtime::Builder::new_multi_thread()
            .worker_threads(1)
            .enable_all()
            .build()
            .unwrap();
        let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let shared = Arc::clone(&data);
        let handler = move |method, uri: Uri, Query(query), headers, body: String| async move {
            let path = uri.path().into();
            let raw_query = uri.query().unwrap_or("").into();
            shared.lock().unwrap().serve(Request { method, path, query, headers, raw_query }, &body)
        };
        runtime.spawn(axum::serve(listener, axum::Router::new().fallback(handler)).into_future());
        Self { url, data, _runtime: runtime }
    }

    /// Returns a world whose GitHub this is.
    pub fn world(&self) -> World {
        World::new().with("GITHUB_API_URL", &self.url).with("GITHUB_TOKEN", TOKEN)
    }

    pub fn data(&self) -> MutexGuard<'_, Data> {
        self.data.lock().unwrap()
    }

    /// Lets `hook` answer any request first.
    pub fn intercept(&self, hook: impl FnMut(&Request) -> Option<Reply> + Send + 'static) {
        self.data().hooks.insert(0, Box::new(hook));
    }

    /// Gives `reply` to every request whose path ends so.
    pub fn answer(&self, ending: &'static str, reply: Reply) {
        self.intercept(move |request| request.path.ends_with(ending).then(|| reply.clone()));
    }

    pub fn comment(&self, number: u64, author: &str, body: &str) {
        self.data().comment(number, author, body);
    }

    pub fn request_count(&self) -> usize {
        self.data().log.len()
    }

    /// Counts the requests so far whose path ends so.
    pub fn requests_for(&self, ending: &str) -> usize {
        self.requests(|request, _| request.path.ends_with(ending))
    }

    /// Counts the requests so far that `counts` is true of, given the status of each one's reply.
    pub fn requests(&self, counts: impl Fn(&Request, u16) -> bool) -> usize {
        self.data().log.iter().filter(|(request, status)| counts(request, *status)).count()
    }
}

impl Data {
    fn comment(&mut self, number: u64, author: &str, body: &str) -> Value {
        let id = 5_000_000_000 + self.comments.len();
        let user = json!({"login": author, "type": if author.ends_with("[bot]") { "Bot" } else { "User" }});
        self.comments.push(json!({
            "id": id, "on": number, "user": user, "body": body, "created_at": "2026-07-21T00:00:00Z",
            "html_url": format!("https://github.com/{REPO}/issues/{number}#issuecomment-{id}"),
        }));
        self.comments.last().unwrap().clone()
    }

    fn serve(&mut self, request: Request, sent: &str) -> Response {
        let hooked = self.hooks.iter_mut().find_map(|hook| hook(&request));
        let Reply { mut status, body, mut headers } =
            hooked.unwrap_or_else(|| self.route(&request, sent));
        let mut body = body.to_string();
        if status == 200 && request.method == Method::GET && !request.path.starts_with("/search") {
            let mut hasher = DefaultHasher::new();
            body.hash(&mut hasher);
            let etag = format!("W/\"{:x}\"", hasher.finish());
            if request.headers.get("if-none-match").is_some_and(|known| *known == etag) {
                status = 304;
                body.clear();
                headers.clear();
            }
            headers.push(("etag", etag));
        }
        self.log.push((request, status));
        (StatusCode::from_u16(status).unwrap(), axum::response::AppendHeaders(headers), body)
            .into_response()
    }

    fn route(&mut self, request: &Request, sent: &str) -> Reply {
        if let Some(rest) = request.path.strip_prefix(&format!("/repos/{OLD_NAME}")) {
            return Reply::moved(format!("/repositories/7{rest}?{}", request.raw_query));
        }
        let path = request.path.replace(&format!("/repos/{REPO}"), "/repositories/7");
        let parts: Vec<_> = path.split('/').skip(1).collect();
        let ["repositories", "7", rest @ ..] = &parts[..] else {
            return match &*path {
                "/user" => Reply::ok(json!({"login": "reporter"})),
                "/search/issues" => self.search(request),
                _ => Reply::error(404, "Not Found"),
            };
        };
        let number = rest.get(1).and_then(|part| part.parse().ok()).unwrap_or(0);
        let item = self.items.iter().find(|item| item["number"] == number);
        let head = |item: &Value| json!({"number": item["number"], "head": {"sha": format!("c{}", item["number"])}});
        let text = || serde_json::from_str::<Value>(sent).unwrap()["body"].take();
        match (request.method.as_str(), rest, item) {
            ("GET", [], _) => Reply::ok(
                json!({"full_name": REPO, "html_url": format!("https://github.com/{REPO}")}),
            ),
            ("GET", ["issues"], _) => {
                let since = request.query.get("since").map_or("", String::as_str);
                let listed = |item: &&Value| {
                    (request.query["state"] == "all" || item["state"] == "open")
                        && item["updated_at"].as_str().unwrap() > since
                };
                page(request, &path, self.items.iter().rev().filter(listed).cloned().collect())
            }
            ("GET", ["pulls"], _) => {
                let open =
                    |item: &&Value| item["state"] == "open" && item["pull_request"].is_object();
                page(request, &path, self.items.iter().rev().filter(open).map(head).collect())
            }
            ("GET", ["issues", _], Some(item)) => Reply::ok(item.clone()),
            ("GET", ["pulls", _], Some(item)) => Reply::ok(head(item)),
            ("GET", ["pulls", _, "reviews"], Some(_)) => Reply::ok(json!([])),
            ("GET", ["pulls", _, "comments"], Some(_)) => Reply::ok(json!([])),
            ("GET", ["commits", _, "check-runs"], _) => Reply::ok(json!({"check_runs": []})),
            ("GET", ["commits", _, "status"], _) => {
                Reply::ok(json!({"state": "pending", "statuses": []}))
            }
            ("GET", ["issues", _, "comments"], Some(_)) => {
                let on_item = self.comments.iter().filter(|comment| comment["on"] == number);
                page(request, &path, on_item.cloned().collect())
            }
            ("POST", ["issues", _, "comments"], Some(_)) => {
                let comment = self.comment(number, "reporter", text().as_str().unwrap());
                Reply { status: 201, ..Reply::ok(comment) }
            }
            ("PATCH", ["issues", "comments", id], _) => {
                let id: u64 = id.parse().unwrap();
                let comment = self.comments.iter_mut().find(|comment| comment["id"] == id).unwrap();
                comment["body"] = text();
                Reply::ok(comment.clone())
            }
            _ => Reply::error(404, "Not Found"),
        }
    }

    /// Matches on the kind alone.
    fn search(&self, request: &Request) -> Reply {
        let terms: Vec<_> = request.query["q"].split(' ').collect();
        let pulls = terms.contains(&"is:pr");
        let too_far = request.query["page"].parse::<usize>().unwrap() > 10;
        if pulls == terms.contains(&"is:issue")
            || !terms.contains(&&*format!("repo:{REPO}"))
            || too_far
        {
            return Reply::error(422, "Validation Failed");
        }
        let found: Vec<_> = self
            .items
            .iter()
            .rev()
            .filter(|item| item["pull_request"].is_object() == pulls)
            .cloned()
            .collect();
        let total = found.len();
        let items = page(request, &request.path, found).body;
        Reply::ok(json!({"total_count": total, "incomplete_results": false, "items": items}))
    }
}

fn page(request: &Request, path: &str, rows: Vec<Value>) -> Reply {
    let number =
        |name, default| request.query.get(name).map_or(default, |text| text.parse().unwrap());
    let size: usize = number("per_page", 30);
    let page: usize = number("page", 1);
    let more = rows.len() > page * size;
    let reply = Reply::ok(rows.into_iter().skip((page - 1) * size).take(size).collect());
    let query = request.raw_query.split("&page=").next().unwrap();
    if more {
        reply.with("link", format!("<{path}?{query}&page={}>; rel=\"next\"", page + 1))
    } else {
        reply
    }
}
