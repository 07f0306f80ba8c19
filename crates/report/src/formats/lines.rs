//! The formats that are lines of text have one layout, and differ in how they write each line.

use crate::line::Line;
use crate::outline::{Group, Outline};

/// What a heading is over. Within one of several repositories, each is a level deeper.
#[derive(Clone, Copy)]
pub enum Heading {
    Title,
    Section,
    Group,
}

pub trait Style {
    const BULLET: &str;
    /// What comes before an entry's reason, and before its quote.
    const REASON: &str;
    const QUOTE: &str;
    /// Whether a blank line parts a heading from what is below it.
    const IS_SPACED: bool;

    fn line(&self, line: &Line) -> String;

    /// `text` has been through [`Self::line`].
    fn heading(&self, heading: Heading, depth: usize, text: &str) -> String;

    fn strong(&self, text: &str) -> String;

    /// What ends the first line of the entry with this name.
    fn after_entry(&self, _name: &Line) -> String {
        String::new()
    }
}

pub fn lay_out(outline: &Outline, style: &impl Style) -> String {
    let mut page = Page { style, text: String::new(), is_below_heading: false };
    page.outline(outline, 0);
    page.text
}

struct Page<'a, S> {
    style: &'a S,
    text: String,
    is_below_heading: bool,
}

impl<S: Style> Page<'_, S> {
    fn outline(&mut self, outline: &Outline, depth: usize) {
        let style = self.style;
        self.heading(Heading::Title, depth, &style.line(&outline.title));
        self.block(&style.strong(&style.line(&outline.headline)));
        outline.remarks.iter().for_each(|remark| self.block(&style.line(remark)));
        for section in &outline.sections {
            section
                .title
                .iter()
                .for_each(|it| self.heading(Heading::Section, depth, &style.line(it)));
            section.remarks.iter().for_each(|remark| self.block(&style.line(remark)));
            section.groups.iter().for_each(|group| self.group(group, depth));
        }
        outline.parts.iter().for_each(|part| self.outline(part, depth + 1));
    }

    fn group(&mut self, group: &Group, depth: usize) {
        let style = self.style;
        if let Some(title) = &group.title {
            self.heading(
                Heading::Group,
                depth,
                &format!("{} ({})", style.line(title), group.count),
            );
        }
        let mut lines = Vec::new();
        for entry in &group.entries {
            let [name, title, about] =
                [&entry.name, &entry.title, &entry.about].map(|it| style.line(it));
            lines.push(format!(
                "{}{name} {title} ({about}){}",
                S::BULLET,
                style.after_entry(&entry.name)
            ));
            lines.extend(entry.reason.iter().map(|it| format!("{}{}", S::REASON, style.line(it))));
            lines.extend(entry.quote.iter().map(|it| format!("{}{}", S::QUOTE, style.line(it))));
        }
        lines.extend(group.folds.iter().map(|it| format!("{}{}", S::BULLET, style.line(it))));
        self.block(&lines.join("\n"));
    }

    fn heading(&mut self, heading: Heading, depth: usize, text: &str) {
        self.block(&self.style.heading(heading, depth, text));
        self.is_below_heading = true;
    }

    fn block(&mut self, text: &str) {
        if !self.text.is_empty() {
            self.text += if self.is_below_heading && !S::IS_SPACED { "\n" } else { "\n\n" };
        }
        self.text += text;
        self.is_below_heading = false;
    }
}
