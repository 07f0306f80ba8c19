//! Markdown that anyone may have written, as HTML.
//!
//! Nothing is cleaned up afterwards, since nothing of the writer's reaches the output unescaped: their HTML is shown as
//! text, a link is kept only if it leads to a web address, and an image is only such a link.

use minijinja::HtmlEscape;
use pulldown_cmark::{Alignment, CodeBlockKind, Event, HeadingLevel, Options, Parser, Tag};

use crate::html;

/// Anything that is nested deeper keeps only its text.
const DEEPEST: usize = 24;

pub fn render(source: &str) -> String {
    let options =
        Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS;
    // What ends each element that is open.
    let mut endings = Vec::new();
    let events = Parser::new_ext(source, options).map(|event| match event {
        Event::Start(tag) => {
            let (start, end) = if endings.len() < DEEPEST { element(tag) } else { pair("", "") };
            endings.push(end);
            start
        }
        Event::End(_) => endings.pop().unwrap_or(own("")),
        Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => own(html::text(&text)),
        Event::Code(code) => own(format!("<code>{}</code>", html::text(&code))),
        Event::TaskListMarker(is_done) => own(if is_done { "☑ " } else { "☐ " }),
        // In a comment, people mean the line breaks that they type.
        Event::SoftBreak => Event::HardBreak,
        other => other,
    });
    let mut output = String::new();
    pulldown_cmark::html::push_html(&mut output, events);
    output
}

/// Markup of Postern's own.
fn own<'a>(markup: impl Into<String>) -> Event<'a> {
    Event::InlineHtml(markup.into().into())
}

fn pair<'a>(start: impl Into<String>, end: impl Into<String>) -> (Event<'a>, Event<'a>) {
    (own(start), own(end))
}

/// The start and the end of what a tag becomes.
fn element(tag: Tag) -> (Event, Event) {
    let tag = match tag {
        Tag::Link { dest_url, .. } => return link(&dest_url, ""),
        Tag::Image { dest_url, .. } => return link(&dest_url, "Image: "),
        Tag::HtmlBlock => return pair(r#"<p class="lines">"#, "</p>"),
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
        return pair(label, format!(" ({})", html::text(address)));
    }
    let address = HtmlEscape(address);
    let attributes = r#"target="_blank" rel="noopener noreferrer""#;
    pair(format!(r#"<a href="{address}" title="{address}" {attributes}>{label}"#), "</a>")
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
        assert_eq!(shown.matches("<blockquote>").count(), DEEPEST);
        assert!(shown.contains("words"));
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
    const TAGS: &str = "p,p class=\"lines\",br /,hr /,ul,li,em,strong,code,pre,blockquote,table,thead,tbody,tr,th,td,h3,h4,h5,h6";

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(13), failure_persistence: None, cases: 2000, ..Default::default() })]

        #[test]
        fn every_tag_in_the_output_is_one_of_a_few(pieces in prop::collection::vec(prop::sample::select(PIECES), 0..24)) {
            for tag in render(&pieces.concat()).split('<').skip(1).filter_map(|it| it.split('>').next()) {
                let is_link = tag.starts_with("a href=\"http:&#x2f;&#x2f;") && tag.matches('"').count() == 8;
                let is_plain = TAGS.split(',').any(|it| it == tag);
                prop_assert!(is_link || is_plain || tag.starts_with('/'), "{tag}");
            }
        }
    }
}
