//! The lists of what a server offers, from every page.

use std::collections::HashSet;

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::Connection;
use crate::inbox::METHOD_NOT_FOUND;
use crate::json::object;
use crate::{Catalog, Error, Object, Prompt, Resource, Result, Server, Skill, Tool, skills};

const MAX_PAGES: usize = 10_000;

/// A method, and the field of its result that holds the items.
#[derive(Clone, Copy)]
struct List(&'static str, &'static str);

const TOOLS: List = List("tools/list", "tools");
const RESOURCES: List = List("resources/list", "resources");
const TEMPLATES: List = List("resources/templates/list", "resourceTemplates");
const PROMPTS: List = List("prompts/list", "prompts");
const SKILLS: List = List("skills/list", "skills");

impl Connection {
    pub async fn tools(&self) -> Result<Vec<Tool>> {
        self.list(TOOLS, &mut Vec::new()).await
    }

    pub async fn resources(&self) -> Result<Vec<Resource>> {
        or_none(self.list(RESOURCES, &mut Vec::new()).await)
    }

    pub async fn prompts(&self) -> Result<Vec<Prompt>> {
        or_none(self.list(PROMPTS, &mut Vec::new()).await)
    }

    /// None unless the server declares that extension.
    pub async fn skills(&self, server: &Server) -> Result<Vec<Skill>> {
        match server.capabilities["extensions"].get(skills::EXTENSION) {
            Some(_) => or_none(self.list(SKILLS, &mut Vec::new()).await),
            None => Ok(Vec::new()),
        }
    }

    /// Everything that the server offers.
    pub async fn catalog(&self, server: &Server) -> Result<Catalog> {
        let mut catalog = Catalog::default();
        let nulls = &mut catalog.null_lists;
        // Home-made servers often have tools that they forget to declare.
        catalog.tools = match self.list(TOOLS, nulls).await {
            Err(Error::Refused { .. }) if !server.declares("tools") => Vec::new(),
            tools => tools?,
        };
        if server.declares("resources") {
            catalog.resources = or_none(self.list(RESOURCES, nulls).await)?;
            catalog.resource_templates = or_none(self.list(TEMPLATES, nulls).await)?;
        }
        if server.declares("prompts") {
            catalog.prompts = or_none(self.list(PROMPTS, nulls).await)?;
        }
        Ok(catalog)
    }

    /// Each page of the tools, as the server wrote it.
    pub(crate) async fn tool_pages(&self) -> Result<Vec<Value>> {
        self.pages(TOOLS).await
    }

    /// Go writes an empty list as `null`. The method of such a list is added to `nulls`.
    async fn list<T: DeserializeOwned>(
        &self,
        list: List,
        nulls: &mut Vec<&'static str>,
    ) -> Result<Vec<T>> {
        let List(method, field) = list;
        let mut items = Vec::new();
        for mut page in self.pages(list).await? {
            match page.get_mut(field).map(Value::take) {
                None => return Err(Error::unusable(method, format!("it has no `{field}`"))),
                Some(Value::Null) if nulls.contains(&method) => {}
                Some(Value::Null) => nulls.push(method),
                Some(more) => {
                    items.extend(serde_json::from_value::<Vec<T>>(more).map_err(|error| {
                        Error::unusable(method, format!("in `{field}`: {error}"))
                    })?)
                }
            }
        }
        Ok(items)
    }

    async fn pages(&self, List(method, field): List) -> Result<Vec<Value>> {
        let (mut pages, mut cursors, mut params) =
            (Vec::<Value>::new(), HashSet::new(), Object::new());
        while cursors.len() < MAX_PAGES {
            // An empty cursor is a cursor, but some older servers mean by it that there are no more pages.
            let may_be_over = !self.is_modern() && params.get("cursor").is_some_and(|it| it == "");
            let page = match self.request(method, params).await {
                Ok(page) if may_be_over && pages.iter().any(|it| it[field] == page[field]) => {
                    return Ok(pages);
                }
                Err(Error::Refused { .. }) if may_be_over => return Ok(pages),
                page => page?,
            };
            let cursor = page["nextCursor"].clone();
            pages.push(page);
            if cursor.is_null() || may_be_over && cursor == "" {
                return Ok(pages);
            }
            if !cursors.insert(cursor.to_string()) {
                return Err(Error::unusable(method, "its pages go round in a circle"));
            }
            params = object([("cursor", cursor)]);
        }
        Err(Error::unusable(method, format!("it has over {MAX_PAGES} pages")))
    }
}

/// One capability covers several lists, and a server need not have them all.
fn or_none<T>(list: Result<Vec<T>>) -> Result<Vec<T>> {
    match list {
        Err(Error::Refused { error, .. }) if error["code"] == METHOD_NOT_FOUND => Ok(Vec::new()),
        list => list,
    }
}
