//! The templates, and the filters that they use. Every value is escaped unless a filter has made it safe.
//!
//! Each template is rendered from one struct, which names it by implementing [`Template`]. A template that mentions a
//! field which its struct lacks fails to render, even if it only tests the field.

use bytesize::ByteSize;
use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use minijinja::{Environment, UndefinedBehavior, Value, escape_formatter};
use postern_app::Workspace;
use postern_text::{
    abbreviated, age, count, escape_lines, local_time, quote, time_of_day, with_commas,
};
use serde::Serialize;

use crate::assets::embedded;
use crate::failure::{Failure, Result};
use crate::{assets, html, markdown, output};

const SOURCES: &[(&str, &str)] = &embedded!("templates":
    "actions.html",
    "activity.html",
    "agent.html",
    "blocks.html",
    "body.html",
    "changes.html",
    "checks.html",
    "conversation.html",
    "decision.html",
    "failed.html",
    "failure.html",
    "files.html",
    "frame.html",
    "icons.html",
    "inbox.html",
    "invitation.html",
    "keys.html",
    "layout.html",
    "merge.html",
    "more-files.html",
    "new-task.html",
    "no-sandbox.html",
    "overview.html",
    "parts.html",
    "record.html",
    "rows.html",
    "scope.html",
    "standing.html",
    "tasks.html",
    "thread.html"
);

/// The values of one template.
pub trait Template: Serialize {
    /// The template's name in `templates/`.
    const FILE: &str;
}

/// What `layout.html` needs. Each page that extends it has this in a field named `layout`.
#[derive(Default, Serialize)]
pub struct Layout {
    /// See [`crate::stamp`].
    pub stamp: String,
    /// The serial of the task that the page is about. Drafts are kept under it.
    pub task: Option<i64>,
    pub broken_settings: Option<Failure>,
}

pub struct Templates(Environment<'static>);

impl Templates {
    /// Loads the templates for the overview of several repositories. `top` is the path that every page is under.
    pub fn load(top: &str) -> Result<Self> {
        let mut environment = Environment::new();
        environment.set_undefined_behavior(UndefinedBehavior::Strict);
        let syntax = SyntaxConfig::builder().trim_blocks(true).lstrip_blocks(true).build()?;
        environment.set_syntax(syntax);
        // A value may stand in an attribute, so here invisible characters are spelt out with no markup.
        environment.set_formatter(|output, state, value| match value.as_str() {
            Some(text) if !value.is_safe() => {
                escape_formatter(output, state, &escape_lines(text).into())
            }
            _ => escape_formatter(output, state, value),
        });
        environment.add_global("top", top);
        environment.add_global("root", top);
        environment.add_global("repository", "All repositories");
        environment.add_global("repository_id", "");
        environment.add_global("has_activity", false);
        let asset_names = assets::FILES.iter().map(|(name, _)| *name);
        environment.add_global("assets", Value::from_iter(asset_names));
        add_filters(&mut environment);
        set_command_start(&mut environment, "postern".to_owned());
        for (name, source) in SOURCES {
            environment.add_template(name, source)?;
        }
        Ok(Self(environment))
    }

    /// Returns the same templates for the pages of one repository, which are under `root`.
    pub fn for_repository(&self, root: &str, name: &str, workspace: &Workspace) -> Self {
        let mut environment = self.0.clone();
        environment.add_global("root", root);
        environment.add_global("repository", name);
        environment.add_global("repository_id", workspace.repository().name_in_user_folders());
        environment.add_global("has_activity", true);
        set_command_start(&mut environment, workspace.command_start());
        Self(environment)
    }

    pub fn render<T: Template>(&self, values: &T) -> Result<String> {
        Ok(self.0.get_template(T::FILE)?.render(Serde(values))?)
    }
}

fn add_filters(environment: &mut Environment) {
    let safe = Value::from_safe_string;
    environment.add_filter("text", move |text: &str| safe(html::text(text)));
    environment.add_filter("markdown", move |text: &str| safe(markdown::render(text)));
    environment.add_filter("output", move |text: &str| safe(output::render(text)));
    environment.add_filter("quoted", quote);
    environment.add_filter("short", |id: &str| format!("{id:.7}"));
    environment.add_filter("number", with_commas);
    environment.add_filter("counted", |amount: usize, noun: &str| {
        count(amount, noun).replacen(&amount.to_string(), &with_commas(amount as u64), 1)
    });
    environment.add_filter("abbreviated", abbreviated);
    environment.add_filter("size", |bytes: u64| ByteSize(bytes).to_string());
    environment.add_filter("clock", |time: &str| time.parse().map(time_of_day).unwrap_or_default());
    environment.add_filter("age", |time: &str| time.parse().map(age).unwrap_or_default());
    environment
        .add_filter("local_time", |time: &str| time.parse().map(local_time).unwrap_or_default());
}

/// Makes the commands that templates and messages name begin with `start`, so that they work from wherever the owner is.
fn set_command_start(environment: &mut Environment, start: String) {
    environment.add_global("postern", &start);
    environment.add_filter("sentence", move |text: &str| {
        let with_start = |part: &str| match part.strip_prefix("postern ") {
            Some(rest) if !rest.contains("--all") => format!("{start} {rest}"),
            _ => part.to_owned(),
        };
        let parts: Vec<String> = text.split('`').map(with_start).collect();
        Value::from_safe_string(html::message(&sentence(&parts.join("`"))))
    });
}

/// Ends a message with a full stop, unless it has several lines: there, one could be taken for part of a command.
fn sentence(message: &str) -> String {
    if message.contains('\n') || message.ends_with(['.', '?']) {
        return message.to_owned();
    }
    format!("{message}.")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Serialize)]
    struct Greeting {
        is_polite: bool,
    }

    impl Template for Greeting {
        const FILE: &str = "greeting.html";
    }

    fn render(source: &'static str) -> Result<String> {
        let mut templates = Templates::load("/top")?;
        templates.0.add_template(Greeting::FILE, source)?;
        templates.render(&Greeting { is_polite: true })
    }

    #[test]
    fn misspelt_field_fails_even_where_it_is_only_tested() {
        assert_eq!(render("{{ 'please' if is_polite }}").unwrap(), "please");
        assert!(render("{{ 'please' if is_polit }}").is_err());
    }
}
