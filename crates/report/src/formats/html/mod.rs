//! The outline as one page that loads nothing and runs nothing. The template escapes every value.

mod chart;

use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use minijinja::{Environment, UndefinedBehavior, Value, context};

pub use self::chart::Chart;
use crate::language::Language;
use crate::line::{Line, Span, code_parts};
use crate::outline::{Entry, Group, Outline, Section};

pub fn page(
    whole: &Outline,
    language: Language,
    chart: Option<Chart>,
) -> Result<String, minijinja::Error> {
    let page = context! {
        language => language.tag(),
        whole => outline(whole),
        chart => Serde(chart),
        style => Value::from_safe_string(include_str!("page.css").to_owned()),
    };
    let mut templates = Environment::new();
    templates.set_undefined_behavior(UndefinedBehavior::SemiStrict);
    templates.set_syntax(SyntaxConfig::builder().trim_blocks(true).lstrip_blocks(true).build()?);
    // The name's ending is what turns escaping on.
    templates.render_named_str("page.html", include_str!("page.html"), page)
}

fn outline(Outline { title, headline, remarks, sections, parts }: &Outline) -> Value {
    context! {
        title => title.to_string(),
        headline => headline.to_string(),
        remarks => each(remarks, line),
        sections => each(sections, section),
        parts => each(parts, outline),
    }
}

fn each<T>(values: &[T], convert: fn(&T) -> Value) -> Value {
    values.iter().map(convert).collect()
}

fn section(Section { title, remarks, groups }: &Section) -> Value {
    context! { title => title.as_ref().map(Line::to_string), remarks => each(remarks, line), groups => each(groups, group) }
}

fn group(Group { title, count, entries, folds }: &Group) -> Value {
    context! { title => title.as_ref().map(Line::to_string), count => *count, entries => each(entries, entry), folds => each(folds, line) }
}

fn entry(Entry { name, title, about, reason, quote }: &Entry) -> Value {
    let (reason, quote) = (reason.as_ref().map(line), quote.as_ref().map(line));
    context! { name => line(name), title => line(title), about => line(about), reason, quote }
}

fn line(line: &Line) -> Value {
    let parts = |span: &Span| match span {
        Span::Link { text, url } => vec![context! { text, url }],
        Span::Text(text) => {
            code_parts(text).into_iter().map(|(text, code)| context! { text, code }).collect()
        }
    };
    line.0.iter().flat_map(parts).collect()
}
