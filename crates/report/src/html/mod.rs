//! The outline as one page that loads nothing and runs nothing. The template escapes every value.

mod chart;

use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use minijinja::{Environment, UndefinedBehavior, Value, context};

use crate::Report;
use crate::line::{Line, Span, code_parts};
use crate::outline::{Entry, Group, LIST_LIMIT, Outline, Section};
use chart::Chart;

impl Report<'_> {
    /// Fails only if the template is wrong.
    pub fn html(&self) -> Result<String, minijinja::Error> {
        let outline = Outline::new(self, LIST_LIMIT);
        let page = context! {
            title => outline.title.to_string(),
            summary => outline.summary.to_string(),
            window => outline.window.to_string(),
            sections => each(&outline.sections, section),
            chart => Serde(Chart::new(self)),
            style => Value::from_safe_string(include_str!("page.css").to_owned()),
        };
        let mut templates = Environment::new();
        templates.set_undefined_behavior(UndefinedBehavior::SemiStrict);
        templates
            .set_syntax(SyntaxConfig::builder().trim_blocks(true).lstrip_blocks(true).build()?);
        // The name's ending is what turns escaping on.
        templates.render_named_str("page.html", include_str!("page.html"), page)
    }
}

fn each<T>(values: &[T], convert: fn(&T) -> Value) -> Value {
    values.iter().map(convert).collect()
}

fn section(Section { title, remarks, groups }: &Section) -> Value {
    context! { title => *title, remarks => each(remarks, line), groups => each(groups, group) }
}

fn group(Group { title, count, entries, folds }: &Group) -> Value {
    context! { title => title.to_string(), count => *count, entries => each(entries, entry), folds => each(folds, line) }
}

fn entry(Entry { name, title, about, reason, quote }: &Entry) -> Value {
    let (reason, quote) = (reason.as_ref().map(line), quote.as_ref().map(line));
    context! { name => line(name), title => line(title), about => about.to_string(), reason, quote }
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
