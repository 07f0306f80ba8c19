//! The formats that are lines of text have one layout, and differ in how they write each line.

use crate::line::Line;
use crate::outline::{Entry, Group, Outline, Section};

/// What a heading is over. Within one of several repositories, each is a level deeper.
#[derive(Clone, Copy)]
pub enum Heading {
    Title,
    Section,
    Group,
}

pub trait Style {
    const BULLET: &str;
    const BEFORE_REASON: &str;
    const BEFORE_QUOTE: &str;
    const HAS_BLANK_LINE_BELOW_HEADING: bool;

    /// Writes a line's text and links.
    fn line(&self, line: &Line) -> String;

    /// Makes a heading of `text`, which has been through [`Self::line`].
    fn heading(&self, heading: Heading, depth: usize, text: &str) -> String;

    /// Makes the headline of `text`, which has been through [`Self::line`]. It is plain unless a style says otherwise,
    /// since the title above it already stands out.
    fn headline(&self, text: &str) -> String {
        text.to_owned()
    }

    /// Returns what ends the first line of the entry with this name.
    fn after_entry(&self, _name: &Line) -> String {
        String::new()
    }
}

pub fn lay_out(outline: &Outline, style: &impl Style) -> String {
    let mut writer = Writer { style, text: String::new(), is_below_heading: false };
    writer.write_outline(outline, 0);
    writer.text
}

struct Writer<'a, S> {
    style: &'a S,
    text: String,
    is_below_heading: bool,
}

impl<S: Style> Writer<'_, S> {
    fn write_outline(&mut self, outline: &Outline, depth: usize) {
        let style = self.style;
        self.write_heading(Heading::Title, depth, &style.line(&outline.title));
        self.write_block(&style.headline(&style.line(&outline.headline)));
        self.write_paragraphs(&outline.remarks);
        for section in &outline.sections {
            self.write_section(section, depth);
        }
        for part in &outline.parts {
            self.write_outline(part, depth + 1);
        }
    }

    fn write_section(&mut self, section: &Section, depth: usize) {
        if let Some(title) = &section.title {
            self.write_heading(Heading::Section, depth, &self.style.line(title));
        }
        self.write_paragraphs(&section.remarks);
        for group in &section.groups {
            self.write_group(group, depth);
        }
    }

    fn write_group(&mut self, group: &Group, depth: usize) {
        let style = self.style;
        if let Some(title) = &group.title {
            let text = format!("{} ({})", style.line(title), group.count);
            self.write_heading(Heading::Group, depth, &text);
        }
        let mut lines = Vec::new();
        for entry in &group.entries {
            lines.extend(self.entry_lines(entry));
        }
        for fold in &group.folds {
            lines.push(format!("{}{}", S::BULLET, style.line(fold)));
        }
        self.write_block(&lines.join("\n"));
    }

    fn entry_lines(&self, entry: &Entry) -> Vec<String> {
        let style = self.style;
        let name = style.line(&entry.name);
        let title = style.line(&entry.title);
        let about = style.line(&entry.about);
        let ending = style.after_entry(&entry.name);
        let mut lines = vec![format!("{}{name} {title} ({about}){ending}", S::BULLET)];
        if let Some(reason) = &entry.reason {
            lines.push(format!("{}{}", S::BEFORE_REASON, style.line(reason)));
        }
        if let Some(quote) = &entry.quote {
            lines.push(format!("{}{}", S::BEFORE_QUOTE, style.line(quote)));
        }
        lines
    }

    fn write_paragraphs(&mut self, paragraphs: &[Line]) {
        for paragraph in paragraphs {
            self.write_block(&self.style.line(paragraph));
        }
    }

    fn write_heading(&mut self, heading: Heading, depth: usize, text: &str) {
        self.write_block(&self.style.heading(heading, depth, text));
        self.is_below_heading = true;
    }

    fn write_block(&mut self, text: &str) {
        if !self.text.is_empty() {
            let needs_blank_line = !self.is_below_heading || S::HAS_BLANK_LINE_BELOW_HEADING;
            self.text += if needs_blank_line { "\n\n" } else { "\n" };
        }
        self.text += text;
        self.is_below_heading = false;
    }
}
