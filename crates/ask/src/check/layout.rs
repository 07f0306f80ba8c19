//! Takes a model's Markdown apart into lines of text, and the markup around them.
//!
//! None of the model's markup is copied: this writes its own, for the few forms that an answer needs. So no spelling of
//! an image, a link or a tag can get through, whether or not the parser knows it.

use std::mem::take;

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

use super::code_block::CodeBlock;
use super::marks;
use super::reading::token::{CELL, EMPHASIS, LABEL, LINK, STRONG};
use super::reading::{self, address, plain};

pub enum Part {
    Markup(String),
    Line(Line),
    /// The address of an image that was left out.
    Image(String),
}

/// A line, or a table's row.
pub struct Line {
    /// In the form that [`reading`] takes.
    pub text: String,
    pub role: Role,
    /// How many lists and tables it is within.
    pub depth: usize,
    /// How many entries the list or table right below it has.
    pub entries: usize,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Role {
    #[default]
    Prose,
    /// With its level.
    Heading(usize),
    /// The first line of a list's entry.
    Entry,
    TableHead,
    Row,
    /// A line of a code block, which is printed as it is.
    Code,
}

#[derive(Default)]
struct Layout {
    parts: Vec<Part>,
    line: String,
    role: Role,
    /// The place among the parts of the latest line.
    latest: Option<usize>,
    /// The same, of the line above each open list or table.
    introductions: Vec<Option<usize>>,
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
    code: Option<CodeBlock>,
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
            Event::Text(text) if let Some(code) = &mut self.code => code.push(&text),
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
            Tag::Heading { level, .. } => {
                self.block(&format!("{} ", "#".repeat(level as usize)));
                self.role = Role::Heading(level as usize);
            }
            Tag::CodeBlock(CodeBlockKind::Fenced(info)) => self.code = Some(CodeBlock::new(&info)),
            Tag::CodeBlock(CodeBlockKind::Indented) => self.code = Some(CodeBlock::new("")),
            Tag::BlockQuote(_) => {
                self.block("> ");
                self.open("> ".to_owned());
            }
            Tag::List(first) => {
                if self.lists.is_empty() && !self.is_fresh {
                    self.new_line("");
                }
                self.end_line();
                self.introductions.push(self.latest);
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
                self.start_entry(Role::Entry);
            }
            Tag::Table(columns) => {
                self.block("");
                self.introductions.push(self.latest);
                self.columns = Some(columns.len());
                self.markup("| ");
                self.role = Role::TableHead;
            }
            Tag::TableRow => {
                self.new_line("");
                self.markup("| ");
                self.start_entry(Role::Row);
            }
            Tag::Strong => self.line.push(STRONG),
            Tag::Emphasis => self.line.push(EMPHASIS),
            Tag::Link { dest_url, .. } => self.link = Some((plain(&dest_url), self.line.len())),
            _ => {}
        }
    }

    fn end(&mut self, tag: TagEnd) {
        match tag {
            TagEnd::CodeBlock => self.end_code(),
            TagEnd::BlockQuote(_) | TagEnd::Item => {
                self.end_line();
                self.role = Role::Prose;
                self.margins.pop();
                self.is_fresh = false;
            }
            TagEnd::List(_) => {
                self.lists.pop();
                self.introductions.pop();
            }
            TagEnd::Table => {
                self.columns = None;
                self.introductions.pop();
            }
            TagEnd::TableCell => self.line.push(CELL),
            TagEnd::TableRow => self.end_line(),
            TagEnd::TableHead => {
                self.new_line("");
                self.markup(&format!("{}|", "|---".repeat(self.columns.unwrap_or(1))));
            }
            TagEnd::Strong => self.line.push(STRONG),
            TagEnd::Emphasis => self.line.push(EMPHASIS),
            TagEnd::Link => self.end_link(),
            _ => {}
        }
    }

    fn start_entry(&mut self, role: Role) {
        self.role = role;
        if let Some(&Some(above)) = self.introductions.last()
            && let Part::Line(line) = &mut self.parts[above]
        {
            line.entries += 1;
        }
    }

    fn end_code(&mut self) {
        let Some(code) = self.code.take() else { return };
        let margin = CodeBlock::margin(&self.margins).to_owned();
        self.markup(&format!("\n{margin}"));
        if !take(&mut self.is_fresh) {
            self.markup(&format!("\n{margin}"));
        }
        let (opening, closing) = code.fences();
        self.markup(&format!("{opening}\n{margin}"));
        for line in code.lines() {
            (self.line, self.role) = (line, Role::Code);
            self.markup(&format!("\n{margin}"));
        }
        self.role = Role::Prose;
        self.markup(&closing);
    }

    fn end_link(&mut self) {
        let Some((url, start)) = self.link.take() else { return };
        let text = self.line.split_off(start).replace([STRONG, EMPHASIS, LINK, LABEL], "");
        self.line += &format!("{LINK}{url}{LABEL}{text}{LINK}");
        self.is_fresh = false;
    }

    fn text(&mut self, text: &str) {
        self.is_fresh = false;
        self.line += &plain(text);
    }

    /// Code that cites an item is prose, so that the citation can be a link. So is a mark.
    fn code(&mut self, code: &str) {
        let code = code.trim();
        let cites =
            reading::references(code).next().is_some() || address::find(code).next().is_some();
        match code.is_empty() || cites || marks::is_mark(code) {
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
        self.end_line();
        self.parts.push(Part::Markup(markup.to_owned()));
    }

    fn end_line(&mut self) {
        if self.line.is_empty() {
            return;
        }
        let (text, role) = (take(&mut self.line), take(&mut self.role));
        self.latest = Some(self.parts.len());
        self.parts.push(Part::Line(Line {
            text,
            role,
            depth: self.introductions.len(),
            entries: 0,
        }));
    }
}
