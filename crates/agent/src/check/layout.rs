//! Takes a model's Markdown apart into lines of text, and the markup around them.
//!
//! None of the model's markup is copied: this writes its own, for the few forms that an answer needs. So no spelling of
//! an image, a link or a tag can get through, whether or not the parser knows it.

use std::mem::take;

use postern_tracker::visible;
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use super::scan::{self, EMPHASIS, LABEL, LINK, STRONG};

pub enum Part {
    Markup(String),
    /// A line, or a table's cell, in the form that [`scan`] reads.
    Line(String),
    /// The address of an image that was left out.
    Image(String),
}

#[derive(Default)]
struct Layout {
    parts: Vec<Part>,
    line: String,
    /// What starts each line, for every list item and quote that is open.
    margins: Vec<String>,
    /// The next number of each open list.
    lists: Vec<Option<u64>>,
    /// Nothing has been written in the innermost block yet.
    is_fresh: bool,
    /// The open link's address, and where in the line its text starts.
    link: Option<(String, usize)>,
    open_images: usize,
    /// Set within a table.
    columns: Option<usize>,
    in_code: bool,
}

pub fn parts(markdown: &str) -> Vec<Part> {
    let mut layout = Layout { is_fresh: true, ..Layout::default() };
    for event in Parser::new_ext(unfenced(markdown), Options::ENABLE_TABLES) {
        layout.event(event);
    }
    layout.markup("");
    layout.parts
}

/// Small models put a whole answer in a code block.
fn unfenced(markdown: &str) -> &str {
    let inner = markdown.trim().strip_prefix("```markdown\n").and_then(|it| it.strip_suffix("```"));
    inner.unwrap_or(markdown)
}

impl Layout {
    fn event(&mut self, event: Event) {
        match event {
            Event::Start(Tag::Image { dest_url, .. }) => {
                self.open_images += 1;
                self.parts.push(Part::Image(dest_url.into_string()));
            }
            Event::End(TagEnd::Image) => self.open_images -= 1,
            _ if self.open_images > 0 => {}
            Event::Start(tag) => self.start(tag),
            Event::End(tag) => self.end(tag),
            Event::Text(text) if self.in_code => {
                for line in text.lines() {
                    self.code(line);
                    self.new_line("  ");
                }
            }
            Event::Text(text) | Event::InlineHtml(text) => self.text(&text),
            Event::Html(text) => {
                self.text(text.trim());
                self.new_line("");
            }
            Event::Code(code) => self.code(&code),
            Event::SoftBreak | Event::HardBreak if self.link.is_some() => self.text(" "),
            Event::SoftBreak => self.new_line(""),
            Event::HardBreak => self.new_line("  "),
            Event::Rule => self.block("***"),
            _ => {}
        }
    }

    fn start(&mut self, tag: Tag) {
        match tag {
            Tag::Paragraph | Tag::HtmlBlock => self.block(""),
            Tag::Heading { level, .. } => self.block(&format!("{} ", "#".repeat(level as usize))),
            Tag::CodeBlock(_) => {
                self.block("");
                self.in_code = true;
            }
            Tag::BlockQuote(_) => {
                self.block("> ");
                self.open("> ".to_owned());
            }
            Tag::List(first) => {
                if self.lists.is_empty() && !self.is_fresh {
                    self.new_line("");
                }
                self.lists.push(first);
            }
            Tag::Item => {
                let number = self.lists.last_mut().and_then(Option::as_mut);
                let bullet = number.map_or("- ".to_owned(), |number| {
                    *number += 1;
                    format!("{}. ", *number - 1)
                });
                if !self.is_fresh {
                    self.new_line("");
                }
                self.markup(&bullet);
                self.open(" ".repeat(bullet.len()));
            }
            Tag::Table(columns) => {
                self.block("");
                self.columns = Some(columns.len());
            }
            Tag::TableRow => self.new_line(""),
            Tag::TableCell => self.markup("| "),
            Tag::Strong => self.line.push(STRONG),
            Tag::Emphasis => self.line.push(EMPHASIS),
            Tag::Link { dest_url, .. } => self.link = Some((plain(&dest_url), self.line.len())),
            _ => {}
        }
    }

    fn end(&mut self, tag: TagEnd) {
        match tag {
            TagEnd::CodeBlock => self.in_code = false,
            TagEnd::BlockQuote(_) | TagEnd::Item => {
                self.margins.pop();
                self.is_fresh = false;
            }
            TagEnd::List(_) => drop(self.lists.pop()),
            TagEnd::Table => self.columns = None,
            TagEnd::TableCell => self.markup(" "),
            TagEnd::TableRow => self.markup("|"),
            TagEnd::TableHead => {
                self.new_line("|");
                self.markup(&format!("{}|", "|---".repeat(self.columns.unwrap_or(1))));
            }
            TagEnd::Strong => self.line.push(STRONG),
            TagEnd::Emphasis => self.line.push(EMPHASIS),
            TagEnd::Link => self.end_link(),
            _ => {}
        }
    }

    fn end_link(&mut self) {
        let Some((url, start)) = self.link.take() else { return };
        let text = self.line.split_off(start).replace([STRONG, EMPHASIS, LINK, LABEL], "");
        self.line += &format!("{LINK}{url}{LABEL}{text}{LINK}");
        self.is_fresh = false;
    }

    fn text(&mut self, text: &str) {
        self.is_fresh = false;
        // In a table a bar ends the cell even within code, which would let the rest of that code out.
        self.line += &plain(text).replace('|', if self.columns.is_some() { "¦" } else { "|" });
    }

    /// Code that cites an item is prose, so that the citation can be a link.
    fn code(&mut self, code: &str) {
        let code = code.trim();
        match code.is_empty() || scan::tokens(code).len() > 1 {
            true => self.text(code),
            false => self.text(&format!("`{code}`")),
        }
    }

    fn open(&mut self, margin: String) {
        self.margins.push(margin);
        self.is_fresh = true;
    }

    fn block(&mut self, start: &str) {
        if !take(&mut self.is_fresh) {
            self.new_line("");
            self.new_line("");
        }
        self.markup(start);
    }

    fn new_line(&mut self, ending: &str) {
        self.markup(&format!("{ending}\n{}", self.margins.concat()));
    }

    fn markup(&mut self, markup: &str) {
        self.parts.push(Part::Line(take(&mut self.line)));
        self.parts.push(Part::Markup(markup.to_owned()));
    }
}

/// On one line, with no control characters.
fn plain(text: &str) -> String {
    visible(text).replace(['\n', '\r', '\t'], " ")
}
