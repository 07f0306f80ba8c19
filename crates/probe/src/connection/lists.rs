//! The lists of what a server offers, from every page.

use std::collections::HashSet;

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::Connection;
use crate::json::object;
use crate::protocol::METHOD_NOT_FOUND;
use crate::{Catalog, Error, Object, Prompt, Resource, Result, Server, Skill, Tool, skills};

const MAX_PAGES: usize = 10_000;

#[derive(Clone, Copy)]
struct List {
    method: &'static str,
    /// The field of the method's result that holds the items.
    field: &'static str,
}

const TOOLS: List = List { method: "tools/list", field: "tools" };
const RESOURCES: List = List { method: "resources/list", field: "resources" };
const TEMPLATES: List = List { method: "resources/templates/list", field: "resourceTemplates" };
const PROMPTS: List = List { method: "prompts/list", field: "prompts" };
const SKILLS: List = List { method: "skills/list", field: "skills" };

impl Connection {
    pub async fn tools(&self) -> Result<Vec<Tool>> {
        self.list(TOOLS, &mut Vec::new()).await
    }

    pub async fn resources(&self) -> Result<Vec<Resource>> {
        empty_if_unsupported(self.list(RESOURCES, &mut Vec::new()).await)
    }

    pub async fn prompts(&self) -> Result<Vec<Prompt>> {
        empty_if_unsupported(self.list(PROMPTS, &mut Vec::new()).await)
    }

    /// Returns the server's skills. It has none unless it declares that extension.
    pub async fn skills(&self, server: &Server) -> Result<Vec<Skill>> {
        match server.capabilities["extensions"].get(skills::EXTENSION) {
            Some(_) => empty_if_unsupported(self.list(SKILLS, &mut Vec::new()).await),
            None => Ok(Vec::new()),
        }
    }

    /// Lists everything that the server offers.
    pub async fn catalog(&self, server: &Server) -> Result<Catalog> {
        let mut catalog = Catalog::default();
        let null_lists = &mut catalog.null_lists;
        // Home-made servers often have tools that they forget to declare.
        catalog.tools = match self.list(TOOLS, null_lists).await {
            Err(Error::Refused { .. }) if !server.declares("tools") => Vec::new(),
            tools => tools?,
        };
        if server.declares("resources") {
            catalog.resources = empty_if_unsupported(self.list(RESOURCES, null_lists).await)?;
            catalog.resource_templates =
                empty_if_unsupported(self.list(TEMPLATES, null_lists).await)?;
        }
        if server.declares("prompts") {
            catalog.prompts = empty_if_unsupported(self.list(PROMPTS, null_lists).await)?;
        }
        Ok(catalog)
    }

    /// Returns each page of the tools, as the server wrote it.
    pub(crate) async fn tool_pages(&self) -> Result<Vec<Value>> {
        self.pages(TOOLS).await
    }

    /// Returns the items of every page. Go writes an empty list as `null`: its method is then added to `null_lists`.
    async fn list<T: DeserializeOwned>(
        &self,
        list: List,
        null_lists: &mut Vec<&'static str>,
    ) -> Result<Vec<T>> {
        let List { method, field } = list;
        let mut items = Vec::new();
        for mut page in self.pages(list).await? {
            let Some(listed) = page.get_mut(field).map(Value::take) else {
                return Err(Error::unusable(method, format!("it has no `{field}`")));
            };
            if listed.is_null() {
                if !null_lists.contains(&method) {
                    null_lists.push(method);
                }
                continue;
            }
            let page_items: Vec<T> = serde_json::from_value(listed)
                .map_err(|error| Error::unusable(method, format!("in `{field}`: {error}")))?;
            items.extend(page_items);
        }
        Ok(items)
    }

    async fn pages(&self, list: List) -> Result<Vec<Value>> {
        let List { method, field } = list;
        let mut pages: Vec<Value> = Vec::new();
        let mut seen_cursors = HashSet::new();
        let mut params = Object::new();
        while pages.len() < MAX_PAGES {
            // An empty cursor is a cursor, but some legacy servers mean by it that there are no more pages. They answer
            // it with an error, with an earlier page, or with the same cursor.
            let may_be_past_end =
                !self.is_modern() && params.get("cursor").is_some_and(|cursor| cursor == "");
            let page = match self.request(method, params).await {
                Err(Error::Refused { .. }) if may_be_past_end => return Ok(pages),
                outcome => outcome?,
            };
            if may_be_past_end && pages.iter().any(|earlier| earlier[field] == page[field]) {
                return Ok(pages);
            }
            let cursor = page["nextCursor"].clone();
            pages.push(page);
            if cursor.is_null() || (may_be_past_end && cursor == "") {
                return Ok(pages);
            }
            if !seen_cursors.insert(cursor.to_string()) {
                return Err(Error::unusable(method, "its pages go round in a circle"));
            }
            params = object([("cursor", cursor)]);
        }
        Err(Error::unusable(method, format!("it has over {MAX_PAGES} pages")))
    }
}

/// Takes an unknown method for an empty list. One capability covers several lists, and a server need not have them all.
fn empty_if_unsupported<T>(list: Result<Vec<T>>) -> Result<Vec<T>> {
    match list {
        Err(Error::Refused { error, .. }) if error["code"] == METHOD_NOT_FOUND => Ok(Vec::new()),
        list => list,
    }
}
