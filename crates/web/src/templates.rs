//! The templates, and the filters that they use. Every value is escaped unless a filter has made it safe.

use bytesize::ByteSize;
use minijinja::syntax::SyntaxConfig;
use minijinja::{Environment, UndefinedBehavior, Value, escape_formatter};
use postern_text::{age, count, escape_lines, local_time, quote};

use crate::assets::embedded;
use crate::failure::Result;
use crate::{assets, html, markdown};

/// `top` is the path that every page is under. As they come, they are for the overview of several repositories.
pub fn load(top: &str) -> Result<Environment<'static>> {
    let mut it = Environment::new();
    it.set_undefined_behavior(UndefinedBehavior::SemiStrict);
    it.set_syntax(SyntaxConfig::builder().trim_blocks(true).lstrip_blocks(true).build()?);
    // A value may stand in an attribute, so here invisible characters are spelt out with no markup.
    it.set_formatter(|output, state, value| match value.as_str().filter(|_| !value.is_safe()) {
        Some(text) => escape_formatter(output, state, &escape_lines(text).into()),
        None => escape_formatter(output, state, value),
    });
    it.add_global("top", top);
    it.add_global("root", top);
    it.add_global("repository", "All repositories");
    it.add_global("has_activity", false);
    it.add_global("assets", Value::from_iter(assets::FILES.iter().map(|(name, _)| *name)));

    it.add_filter("text", |text: &str| Value::from_safe_string(html::text(text)));
    it.add_filter("markdown", |text: &str| Value::from_safe_string(markdown::render(text)));
    it.add_filter("sentence", |text: &str| Value::from_safe_string(html::message(&sentence(text))));
    it.add_filter("quoted", quote);
    it.add_filter("short", |id: &str| format!("{id:.7}"));
    it.add_filter("number", number);
    it.add_filter("counted", |it: usize, noun: &str| {
        count(it, noun).replacen(&it.to_string(), &number(it), 1)
    });
    it.add_filter("size", |bytes: u64| ByteSize(bytes).to_string());
    it.add_filter("age", |time: &str| time.parse().map(age).unwrap_or_default());
    it.add_filter("local_time", |time: &str| time.parse().map(local_time).unwrap_or_default());

    let templates = embedded!("templates":
        "activity.html",
        "blocks.html",
        "body.html",
        "changes.html",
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
        "overview.html",
        "parts.html",
        "rows.html",
        "scope.html",
        "thread.html"
    );
    for (name, source) in templates {
        it.add_template(name, source)?;
    }
    Ok(it)
}

/// The same templates, for the pages of one repository, which are under `root`.
pub fn for_repository(all: &Environment<'static>, root: &str, name: &str) -> Environment<'static> {
    let mut it = all.clone();
    it.add_global("root", root);
    it.add_global("repository", name);
    it.add_global("has_activity", true);
    it
}

/// A full stop after several lines could be taken for part of a command.
fn sentence(message: &str) -> String {
    let is_ended = message.contains('\n') || message.ends_with(['.', '?']);
    format!("{message}{}", if is_ended { "" } else { "." })
}

/// With commas between the thousands.
fn number(value: usize) -> String {
    match value {
        0..1000 => value.to_string(),
        _ => format!("{},{:03}", number(value / 1000), value % 1000),
    }
}
