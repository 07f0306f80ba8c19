//! Anyone's text as HTML that shows all of it and does nothing.

use minijinja::HtmlEscape;
use postern_text::replace_controls;

/// Escapes text for the content of an element. Each control or invisible character is named, in a mark that no text can
/// imitate.
pub fn text(text: &str) -> String {
    replace_controls(&HtmlEscape(text).to_string(), |unseen| match unseen {
        '\n' | '\t' => unseen.to_string(),
        '\r' => mark("CR"),
        _ => mark(&format!("U+{:04X}", u32::from(unseen))),
    })
}

/// As [`text`]. A byte that isn't UTF-8 is named too, since no encoding is guessed.
pub fn bytes(bytes: &[u8]) -> String {
    let mut html = String::new();
    for chunk in bytes.utf8_chunks() {
        html += &text(chunk.valid());
        html.extend(chunk.invalid().iter().map(|byte| mark(&format!("x{byte:02X}"))));
    }
    html
}

fn mark(name: &str) -> String {
    format!(r#"<span class="unseen">{name}</span>"#)
}

/// Renders one of Postern's own messages, in which backticks set commands apart.
pub fn message(message: &str) -> String {
    let mut html = String::new();
    for (index, part) in message.split('`').enumerate() {
        let is_command = index % 2 == 1;
        if is_command {
            html += &format!("<code>{}</code>", text(part));
        } else {
            html += &text(part);
        }
    }
    html
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markup_is_escaped_and_what_cannot_be_seen_is_named() {
        let shown = bytes(b"<b a=\"\">\xe2\x80\xae\xff\r\t");
        let marks = ["U+202E", "xFF", "CR"].map(mark).concat();
        assert_eq!(shown, format!("&lt;b a=&quot;&quot;&gt;{marks}\t"));
    }

    #[test]
    fn backticks_that_do_not_pair_leave_no_element_open() {
        assert_eq!(message("a `<b>` c `d"), "a <code>&lt;b&gt;</code> c <code>d</code>");
    }
}
