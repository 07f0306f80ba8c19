//! The outline as one page that loads nothing and runs nothing. The template escapes every value.

mod chart;

use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use minijinja::{Environment, UndefinedBehavior, Value, context};

pub use self::chart::Chart;
use super::code::split_at_backticks;
use crate::language::Language;
use crate::line::{Line, Span};
use crate::outline::{Entry, Group, Outline, Section};

pub fn page(
    outline: &Outline,
    language: Language,
    chart: Option<Chart>,
) -> Result<String, minijinja::Error> {
    let page = context! {
        language => language.tag(),
        whole => outline_value(outline),
        chart => Serde(chart),
        style => Value::from_safe_string(include_str!("page.css").to_owned()),
    };
    let mut templates = Environment::new();
    templates.set_undefined_behavior(UndefinedBehavior::SemiStrict);
    templates.set_syntax(SyntaxConfig::builder().trim_blocks(true).lstrip_blocks(true).build()?);
    // The name's ending is what turns escaping on.
    templates.render_named_str("page.html", include_str!("page.html"), page)
}

fn list_value<T>(elements: &[T], to_value: fn(&T) -> Value) -> Value {
    elements.iter().map(to_value).collect()
}

fn outline_value(outline: &Outline) -> Value {
    context! {
        title => outline.title.to_string(),
        headline => outline.headline.to_string(),
        remarks => list_value(&outline.remarks, line_value),
        sections => list_value(&outline.sections, section_value),
        parts => list_value(&outline.parts, outline_value),
    }
}

fn section_value(section: &Section) -> Value {
    context! {
        title => section.title.as_ref().map(Line::to_string),
        remarks => list_value(&section.remarks, line_value),
        groups => list_value(&section.groups, group_value),
    }
}

fn group_value(group: &Group) -> Value {
    context! {
        title => group.title.as_ref().map(Line::to_string),
        count => group.count,
        entries => list_value(&group.entries, entry_value),
        folds => list_value(&group.folds, line_value),
    }
}

fn entry_value(entry: &Entry) -> Value {
    context! {
        name => line_value(&entry.name),
        title => line_value(&entry.title),
        about => line_value(&entry.about),
        reason => entry.reason.as_ref().map(line_value),
        quote => entry.quote.as_ref().map(line_value),
    }
}

fn line_value(line: &Line) -> Value {
    let mut parts = Vec::new();
    for span in &line.spans {
        match span {
            Span::Link { text, url } => parts.push(context! { text, url }),
            Span::Text(text) => {
                for run in split_at_backticks(text) {
                    parts.push(context! { text => run.text, code => run.is_code });
                }
            }
        }
    }
    parts.into_iter().collect()
}
