//! Markdown that anyone may have written, as HTML.
//!
//! Nothing is cleaned up afterwards, since nothing of the writer's reaches the output unescaped: their HTML is shown as
//! text, a link is kept only if it leads to a web address, and an image is only such a link.

use std::ops::Range;

use minijinja::HtmlEscape;
use pulldown_cmark::{Alignment, CodeBlockKind, Event, HeadingLevel, Options, Parser, Tag};

use crate::html;

/// Anything that is nested deeper keeps only its text.
const MAX_DEPTH: usize = 24;
/// A link's address is written out at each use, and a table's short rows are filled up, so a little Markdown can make
/// a lot of HTML. A text that would grow by more than this factor is shown as it was typed.
const MAX_GROWTH: usize = 30;
/// A longer word after a code fence is no language's name.
const MAX_LANGUAGE_LENGTH: usize = 12;
const OPTIONS: Options =
    Options::ENABLE_TABLES.union(Options::ENABLE_STRIKETHROUGH).union(Options::ENABLE_TASKLISTS);

pub fn render(source: &str) -> String {
    let max_size = source.len() * MAX_GROWTH;
    if most_table_cells(source) * "<td></td>".len() > max_size {
        return as_typed(source);
    }
    let output = lay_out(source);
    if output.len() > max_size {
        return as_typed(source);
    }
    if !hides_words(source) {
        return output;
    }
    let summary = "<summary>Markdown hides some of these words. Show them as typed</summary>";
    format!(r#"{output}<details class="as-typed">{summary}{}</details>"#, as_typed(source))
}

fn as_typed(source: &str) -> String {
    format!(r#"<p class="lines">{}</p>"#, html::text(source))
}

/// Returns how many cells there would be if every line were a row as wide as the widest.
fn most_table_cells(source: &str) -> usize {
    let lines = source.split(['\n', '\r']);
    let widest_row = lines.clone().map(|line| line.matches('|').count()).max();
    widest_row.unwrap_or(0) * lines.count()
}

/// An agent reads the source, so it would see what the owner doesn't: a link's title, a definition, a surplus cell.
fn hides_words(source: &str) -> bool {
    let mut unshown = source.as_bytes().to_vec();
    for (event, range) in Parser::new_ext(source, OPTIONS).into_offset_iter() {
        if let Some(shown) = shown_part(&event, &source[range.clone()]) {
            unshown[range][shown].fill(b' ');
        }
    }
    unshown.iter().any(|byte| byte.is_ascii_alphabetic() || !byte.is_ascii())
}

/// Returns the part of an event's own source that the owner sees, or that can't hold a message.
fn shown_part(event: &Event, source: &str) -> Option<Range<usize>> {
    match event {
        Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
            let start = source.rfind(&**dest_url)?;
            Some(start..start + dest_url.len())
        }
        Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(language)))
            if language.len() <= MAX_LANGUAGE_LENGTH && !language.contains(' ') =>
        {
            let start = source.find(&**language)?;
            Some(start..start + language.len())
        }
        Event::Start(_) | Event::End(_) => None,
        _ => Some(0..source.len()),
    }
}

fn lay_out(source: &str) -> String {
    // What ends each element that is open.
    let mut endings = Vec::new();
    let events = Parser::new_ext(source, OPTIONS).map(|event| match event {
        Event::Start(tag) => {
            let (start, end) =
                if endings.len() < MAX_DEPTH { element(tag) } else { markup_around("", "") };
            endings.push(end);
            start
        }
        Event::End(_) => endings.pop().unwrap_or(markup("")),
        Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => {
            markup(html::text(&text))
        }
        Event::Code(code) => markup(format!("<code>{}</code>", html::text(&code))),
        Event::TaskListMarker(is_done) => markup(if is_done { "☑ " } else { "☐ " }),
        // In a comment, people mean the line breaks that they type.
        Event::SoftBreak => Event::HardBreak,
        other => other,
    });
    let mut output = String::new();
    pulldown_cmark::html::push_html(&mut output, events);
    output
}

/// Wraps markup of Postern's own, which is written out unescaped.
fn markup<'a>(html: impl Into<String>) -> Event<'a> {
    Event::InlineHtml(html.into().into())
}

fn markup_around<'a>(start: impl Into<String>, end: impl Into<String>) -> (Event<'a>, Event<'a>) {
    (markup(start), markup(end))
}

/// Returns the start and the end of what a tag becomes.
fn element(tag: Tag) -> (Event, Event) {
    let tag = match tag {
        Tag::Link { dest_url, .. } => return link(&dest_url, ""),
        Tag::Image { dest_url, .. } => return link(&dest_url, "Image: "),
        Tag::HtmlBlock => return markup_around(r#"<p class="lines">"#, "</p>"),
        Tag::CodeBlock(_) => Tag::CodeBlock(CodeBlockKind::Indented),
        // An alignment would be a style attribute, which the page's policy forbids.
        Tag::Table(columns) => Tag::Table(vec![Alignment::None; columns.len()]),
        // The first two levels are the page's own.
        Tag::Heading { level, .. } => {
            let level = HeadingLevel::try_from(level as usize + 2).unwrap_or(HeadingLevel::H6);
            Tag::Heading { level, id: None, classes: Vec::new(), attrs: Vec::new() }
        }
        other => other,
    };
    let end = tag.to_end();
    (Event::Start(tag), Event::End(end))
}

/// An address that can't be followed is shown after the link's words.
fn link<'a>(address: &str, label: &str) -> (Event<'a>, Event<'a>) {
    let is_web = ["http://", "https://"].iter().any(|scheme| address.starts_with(scheme));
    if !is_web || postern_text::escape(address) != address {
        return markup_around(label, format!(" ({})", html::text(address)));
    }
    let address = HtmlEscape(address);
    let attributes = r#"target="_blank" rel="noopener noreferrer""#;
    markup_around(format!(r#"<a href="{address}" title="{address}" {attributes}>{label}"#), "</a>")
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn ordinary_markdown_is_laid_out() {
        assert_eq!(
            render("# Plan\n- [x] **one**\n  `two`"),
            "<h3>Plan</h3>\n<ul>\n<li>☑ <strong>one</strong><br />\n<code>two</code></li>\n</ul>\n"
        );
    }

    #[test]
    fn only_a_web_address_becomes_a_link() {
        assert!(render("[a](https://example.com)").contains("<a href=\"https:"));
        for address in ["javascript:x", "JAVA&#83;CRIPT:x", "data:x", "merge", "//h", "http:merge"]
        {
            assert!(!render(&format!("[a]({address})")).contains("<a"), "{address}");
        }
    }

    #[test]
    fn direction_override_is_named_even_if_it_is_written_as_an_entity() {
        assert!(render("a&#x202e;b").contains(">U+202E<"));
    }

    #[test]
    fn deep_nesting_is_flattened_and_keeps_its_words() {
        let shown = render(&format!("{}words", ">".repeat(5000)));
        assert_eq!(shown.matches("<blockquote>").count(), MAX_DEPTH);
        assert!(shown.contains("words"));
    }

    #[test]
    fn words_that_markdown_drops_can_be_shown() {
        let hiding = [
            "[x]: http://a \"UNSEEN\"",
            "[a](http://a 'UNSEEN')",
            "```sh UNSEEN\na\n```",
            "|a|\n|-|\n|b|UNSEEN|",
        ];
        for source in hiding {
            assert!(render(source).contains("UNSEEN"), "{source}");
        }
        let ordinary =
            "1. [é](https://a/b) <https://c> &amp; `d`\n- [x] e\n\n```rust\nf\n```\n|g|\n|:-|\n|h|";
        assert_eq!(render(ordinary), lay_out(ordinary));
    }

    #[test]
    fn text_that_would_grow_out_of_proportion_is_shown_as_typed() {
        let table = format!("{}\n{}\n{}", "|a".repeat(500), "|-".repeat(500), "|b\n".repeat(500));
        let links = format!("{}\n\n[a]: http://{}", "[a]".repeat(300), "b".repeat(300));
        for source in [table, links] {
            assert_eq!(render(&source), format!(r#"<p class="lines">{}</p>"#, html::text(&source)));
        }
    }

    const PIECES: &[&str] = &[
        "<script>",
        "<img src=x onerror=y>",
        "<svg>",
        "<!--",
        "![",
        "[",
        "](",
        ")",
        "]: ",
        "javascript:x",
        "http://h/",
        "\"",
        "'",
        " ",
        "\n",
        "\n\n",
        "```",
        "`",
        "|a|\n|:-:|\n|",
        "|",
        "# ",
        "{#id}",
        "> ",
        "- ",
        "*",
        "<",
        ">",
        "&lt;",
    ];
    const TAGS: &str = "details class=\"as-typed\",summary,p,p class=\"lines\",br /,hr /,ul,li,em,strong,code,pre,blockquote,table,thead,tbody,tr,th,td,h3,h4,h5,h6";

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(13), failure_persistence: None, cases: 2000, ..Default::default() })]

        #[test]
        fn every_tag_in_the_output_is_one_of_a_few(pieces in prop::collection::vec(prop::sample::select(PIECES), 0..24)) {
            for tag in render(&pieces.concat()).split('<').skip(1).filter_map(|rest| rest.split('>').next()) {
                let is_link = tag.starts_with("a href=\"http:&#x2f;&#x2f;") && tag.matches('"').count() == 8;
                let is_plain = TAGS.split(',').any(|known| known == tag);
                prop_assert!(is_link || is_plain || tag.starts_with('/'), "{tag}");
            }
        }
    }
}
