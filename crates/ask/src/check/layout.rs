//! Takes a model's Markdown apart into lines of text, and the markup around them.
//!
//! None of the model's markup is copied: this writes its own, for the few forms that an answer needs. So no spelling of
//! an image, a link or a tag can get through, whether or not the parser knows it. The price is that any other
//! formatting is lost.

use std::mem::take;

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

use super::code_block::CodeBlock;
use super::placeholders::is_placeholder;
use super::reading::markers::{CELL, EMPHASIS, LABEL, LINK, STRONG};
use super::reading::{self, address, plain_line};

pub enum Part {
    /// Markdown of Postern's own, such as a line break or a bullet.
    Markup(String),
    Line(AnswerLine),
    /// An image that was left out.
    Image {
        url: String,
    },
}

/// A line of text, or a table's row.
pub struct AnswerLine {
    /// The text, with [`reading::markers`] for its emphasis, links and cells.
    pub text: String,
    pub role: LineRole,
    /// How many lists and tables the line is within.
    pub depth: usize,
    /// How many entries the list or table right below the line has.
    pub entries_below: usize,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum LineRole {
    #[default]
    Prose,
    Heading {
        level: usize,
    },
    /// The first line of a list's entry.
    ListEntry,
    TableHead,
    TableRow,
    /// A line of a code block, which is printed as it is.
    Code,
}

pub fn parse(markdown: &str) -> Vec<Part> {
    let mut builder = PartsBuilder { is_at_start_of_block: true, ..PartsBuilder::default() };
    for event in Parser::new_ext(without_outer_fence(markdown), Options::ENABLE_TABLES) {
        builder.handle(event);
    }
    builder.end_line();
    builder.parts
}

/// Unwraps an answer that is all one code block of Markdown, as a small model's can be.
fn without_outer_fence(markdown: &str) -> &str {
    if let Some(rest) = markdown.trim().strip_prefix("```markdown\n")
        && let Some(inner) = rest.strip_suffix("```")
    {
        return inner;
    }
    markdown
}

/// Turns the parser's events into parts.
#[derive(Default)]
struct PartsBuilder {
    parts: Vec<Part>,
    /// The text of the line that is being built.
    line_text: String,
    line_role: LineRole,
    /// The index among the parts of the latest finished line.
    latest_line: Option<usize>,
    /// For each open list or table, the index among the parts of the line above it.
    introducing_lines: Vec<Option<usize>>,
    /// What starts each line, for every list entry and quote that is open.
    margins: Vec<String>,
    /// For each open list, the number of its next entry, or `None` if it has bullets.
    next_list_numbers: Vec<Option<u64>>,
    /// Whether nothing has been written in the innermost block yet.
    is_at_start_of_block: bool,
    open_link: Option<OpenLink>,
    /// How many images the parser is within. An image's description can hold another.
    image_depth: usize,
    /// How many columns the latest table has.
    column_count: usize,
    open_code_block: Option<CodeBlock>,
}

struct OpenLink {
    url: String,
    /// The byte of the line's text at which the link's label starts.
    label_start: usize,
}

impl PartsBuilder {
    fn handle(&mut self, event: Event) {
        match event {
            Event::Start(Tag::Image { dest_url, .. }) => {
                self.image_depth += 1;
                self.parts.push(Part::Image { url: dest_url.into_string() });
            }
            Event::End(TagEnd::Image) => self.image_depth -= 1,
            _ if self.image_depth > 0 => {}
            Event::Start(tag) => self.start_tag(tag),
            Event::End(tag) => self.end_tag(tag),
            Event::Text(text) => match &mut self.open_code_block {
                Some(code_block) => code_block.push(&text),
                None => self.push_text(&text),
            },
            Event::InlineHtml(html) => self.push_text(&html),
            Event::Html(html) => {
                self.push_text(html.trim());
                self.start_new_line();
            }
            Event::Code(code) => self.push_inline_code(code.trim()),
            Event::SoftBreak | Event::HardBreak if self.open_link.is_some() => self.push_text(" "),
            Event::SoftBreak => self.start_new_line(),
            Event::HardBreak => {
                self.push_markup("  ");
                self.start_new_line();
            }
            Event::Rule => self.start_block("***"),
            _ => {}
        }
    }

    fn start_tag(&mut self, tag: Tag) {
        match tag {
            Tag::Paragraph | Tag::HtmlBlock => self.start_block(""),
            Tag::Heading { level, .. } => {
                let level = level as usize;
                self.start_block(&format!("{} ", "#".repeat(level)));
                self.line_role = LineRole::Heading { level };
            }
            Tag::CodeBlock(CodeBlockKind::Fenced(info)) => {
                self.open_code_block = Some(CodeBlock::new(&info));
            }
            Tag::CodeBlock(CodeBlockKind::Indented) => {
                self.open_code_block = Some(CodeBlock::new(""))
            }
            Tag::BlockQuote(_) => {
                self.start_block("> ");
                self.open_margin("> ".to_owned());
            }
            Tag::List(first_number) => self.start_list(first_number),
            Tag::Item => self.start_list_entry(),
            Tag::Table(alignments) => self.start_table(alignments.len()),
            Tag::TableRow => self.start_table_row(),
            Tag::Strong => self.line_text.push(STRONG),
            Tag::Emphasis => self.line_text.push(EMPHASIS),
            Tag::Link { dest_url, .. } => {
                let url = plain_line(&dest_url);
                self.open_link = Some(OpenLink { url, label_start: self.line_text.len() });
            }
            _ => {}
        }
    }

    fn end_tag(&mut self, tag: TagEnd) {
        match tag {
            TagEnd::CodeBlock => self.end_code_block(),
            TagEnd::BlockQuote(_) | TagEnd::Item => self.close_margin(),
            TagEnd::List(_) => {
                self.next_list_numbers.pop();
                self.introducing_lines.pop();
            }
            TagEnd::Table => {
                self.introducing_lines.pop();
            }
            TagEnd::TableCell => self.line_text.push(CELL),
            TagEnd::TableRow => self.end_line(),
            TagEnd::TableHead => {
                self.start_new_line();
                self.push_markup(&format!("{}|", "|---".repeat(self.column_count)));
            }
            TagEnd::Strong => self.line_text.push(STRONG),
            TagEnd::Emphasis => self.line_text.push(EMPHASIS),
            TagEnd::Link => self.end_link(),
            _ => {}
        }
    }

    fn start_list(&mut self, first_number: Option<u64>) {
        let is_outermost = self.next_list_numbers.is_empty();
        if is_outermost && !self.is_at_start_of_block {
            self.start_new_line();
        }
        self.end_line();
        self.introducing_lines.push(self.latest_line);
        self.next_list_numbers.push(first_number);
    }

    fn start_list_entry(&mut self) {
        let bullet = match self.next_list_numbers.last_mut() {
            Some(Some(next_number)) => {
                let number = *next_number;
                *next_number += 1;
                format!("{number}. ")
            }
            _ => "- ".to_owned(),
        };
        if !self.is_at_start_of_block {
            self.start_new_line();
        }
        self.push_markup(&bullet);
        self.open_margin(" ".repeat(bullet.len()));
        self.line_role = LineRole::ListEntry;
        self.count_entry();
    }

    fn start_table(&mut self, column_count: usize) {
        self.start_block("| ");
        self.introducing_lines.push(self.latest_line);
        self.column_count = column_count;
        self.line_role = LineRole::TableHead;
    }

    fn start_table_row(&mut self) {
        self.start_new_line();
        self.push_markup("| ");
        self.line_role = LineRole::TableRow;
        self.count_entry();
    }

    /// Counts one more entry for the line that introduces the innermost list or table.
    fn count_entry(&mut self) {
        if let Some(&Some(index)) = self.introducing_lines.last()
            && let Part::Line(introduction) = &mut self.parts[index]
        {
            introduction.entries_below += 1;
        }
    }

    fn end_code_block(&mut self) {
        let Some(code_block) = self.open_code_block.take() else {
            return;
        };
        let line_break = format!("\n{}", CodeBlock::margin(&self.margins));
        self.push_markup(&line_break);
        if !self.is_at_start_of_block {
            self.push_markup(&line_break);
        }
        self.is_at_start_of_block = false;

        let fence = code_block.fence();
        self.push_markup(&format!("{fence}{}{line_break}", code_block.language));
        for line in code_block.lines() {
            self.line_text = line.to_owned();
            self.line_role = LineRole::Code;
            self.push_markup(&line_break);
        }
        self.line_role = LineRole::Prose;
        self.push_markup(&fence);
    }

    fn end_link(&mut self) {
        let Some(OpenLink { url, label_start }) = self.open_link.take() else {
            return;
        };
        let label =
            self.line_text.split_off(label_start).replace([STRONG, EMPHASIS, LINK, LABEL], "");
        self.line_text += &format!("{LINK}{url}{LABEL}{label}{LINK}");
        self.is_at_start_of_block = false;
    }

    fn push_text(&mut self, text: &str) {
        self.is_at_start_of_block = false;
        self.line_text += &plain_line(text);
    }

    /// Adds code within a line. If it cites an item it becomes prose, so that it can be a link. So does a placeholder.
    fn push_inline_code(&mut self, code: &str) {
        let cites_item =
            !reading::item_numbers(code).is_empty() || address::find_all(code).next().is_some();
        if code.is_empty() || cites_item || is_placeholder(code) {
            self.push_text(code);
        } else {
            self.push_text(&format!("`{code}`"));
        }
    }

    /// Enters a quote or a list's entry, whose further lines all start with `margin`.
    fn open_margin(&mut self, margin: String) {
        self.margins.push(margin);
        self.is_at_start_of_block = true;
    }

    fn close_margin(&mut self) {
        self.end_line();
        self.line_role = LineRole::Prose;
        self.margins.pop();
        self.is_at_start_of_block = false;
    }

    /// Starts a paragraph or the like with `opening_markup`, after a blank line unless it is the first in its place.
    fn start_block(&mut self, opening_markup: &str) {
        if !self.is_at_start_of_block {
            self.start_new_line();
            self.start_new_line();
        }
        self.is_at_start_of_block = false;
        self.push_markup(opening_markup);
    }

    fn start_new_line(&mut self) {
        self.push_markup(&format!("\n{}", self.margins.concat()));
    }

    fn push_markup(&mut self, markup: &str) {
        self.end_line();
        self.parts.push(Part::Markup(markup.to_owned()));
    }

    /// Makes a part of the line that is being built, if it has any text.
    fn end_line(&mut self) {
        if self.line_text.is_empty() {
            return;
        }
        self.latest_line = Some(self.parts.len());
        self.parts.push(Part::Line(AnswerLine {
            text: take(&mut self.line_text),
            role: take(&mut self.line_role),
            depth: self.introducing_lines.len(),
            entries_below: 0,
        }));
    }
}
