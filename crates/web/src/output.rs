//! A check's output as a terminal would leave it: in colour, and with each progress line as it was last drawn.
//!
//! An agent's code prints it. So an escape code can only choose among the page's own classes, or redraw what has been
//! printed already. No code hides text by its colours, and none reaches past the end of its line.

use anstyle::{Ansi256Color, RgbColor};
use anstyle_lossy::palette::VGA;
use anstyle_lossy::{rgb_to_ansi, xterm_to_ansi};
use anstyle_parse::{DefaultCharAccumulator, Params, Parser, Perform};

use crate::html;

const COLOURS: [&str; 8] =
    ["t-grey", "t-red", "t-green", "t-yellow", "t-blue", "t-magenta", "t-cyan", "t-white"];

pub fn render(output: &str) -> String {
    let mut screen = Screen { lines: vec![Vec::new()], ..Screen::default() };
    for line in output.split_inclusive('\n') {
        let mut parser = Parser::<DefaultCharAccumulator>::new();
        for byte in line.trim_end_matches('\n').bytes() {
            parser.advance(&mut screen, byte);
        }
        if line.ends_with('\n') {
            screen.start_next_line();
        }
    }
    let lines: Vec<String> = screen.lines.iter().map(|line| draw(line)).collect();
    lines.join("\n").trim_end_matches('\n').to_owned()
}

#[derive(Clone, Copy, Default, PartialEq)]
struct Pen {
    /// Each is an index into [`COLOURS`].
    colour: Option<u8>,
    background: Option<u8>,
    is_bold: bool,
    is_dim: bool,
    is_underlined: bool,
}

#[derive(Clone, Copy)]
struct Cell {
    character: char,
    pen: Pen,
}

#[derive(Default)]
struct Screen {
    lines: Vec<Vec<Cell>>,
    row: usize,
    /// It may be past the end of the line, which is then not padded.
    column: usize,
    pen: Pen,
}

impl Screen {
    fn start_next_line(&mut self) {
        self.row += 1;
        self.column = 0;
        if self.row == self.lines.len() {
            self.lines.push(Vec::new());
        }
    }

    fn move_down(&mut self, count: usize) {
        self.row = (self.row + count).min(self.lines.len() - 1);
    }
}

impl Perform for Screen {
    fn print(&mut self, character: char) {
        let cell = Cell { character, pen: self.pen };
        let line = &mut self.lines[self.row];
        self.column = self.column.min(line.len());
        match line.get_mut(self.column) {
            Some(old) => *old = cell,
            None => line.push(cell),
        }
        self.column += 1;
    }

    fn execute(&mut self, byte: u8) {
        const BELL: u8 = 7;
        const BACKSPACE: u8 = 8;
        match byte {
            b'\r' => self.column = 0,
            BACKSPACE => self.column = self.column.saturating_sub(1),
            BELL => {}
            _ => self.print(byte.into()),
        }
    }

    fn csi_dispatch(&mut self, parameters: &Params, intermediates: &[u8], _: bool, action: u8) {
        if !intermediates.is_empty() {
            return;
        }
        let first = parameters.iter().flatten().next().map_or(0, |number| usize::from(*number));
        let count = first.max(1);
        if matches!(action, b'E' | b'F') {
            self.column = 0;
        }
        match action {
            b'm' => self.pen.change(parameters),
            b'A' | b'F' => self.row = self.row.saturating_sub(count),
            b'B' | b'E' => self.move_down(count),
            b'C' => self.column += count,
            b'D' => self.column = self.column.saturating_sub(count),
            b'G' => self.column = count - 1,
            b'K' if first == 0 => self.lines[self.row].truncate(self.column),
            b'K' => self.lines[self.row].clear(),
            // Progress bars erase only downwards. Clearing the whole screen is ignored, to keep what came before.
            b'J' if first == 0 => {
                self.lines.truncate(self.row + 1);
                self.lines[self.row].truncate(self.column);
            }
            _ => {}
        }
    }
}

impl Pen {
    fn change(&mut self, parameters: &Params) {
        let mut codes = parameters.iter();
        while let Some([code, details @ ..]) = codes.next() {
            let mut extended_colour = || match details {
                [] => nearest_colour(&mut codes.by_ref().flatten().copied()),
                [2, _colour_space, red, green, blue] => {
                    nearest_colour(&mut [2, *red, *green, *blue].into_iter())
                }
                _ => nearest_colour(&mut details.iter().copied()),
            };
            let basic_colour = Some((code % 10) as u8);
            match code {
                0 => *self = Self::default(),
                1 => self.is_bold = true,
                2 => self.is_dim = true,
                4 => self.is_underlined = true,
                22 => *self = Self { is_bold: false, is_dim: false, ..*self },
                24 => self.is_underlined = false,
                30..=37 | 90..=97 => self.colour = basic_colour,
                38 => self.colour = extended_colour(),
                39 => self.colour = None,
                40..=47 | 100..=107 => self.background = basic_colour,
                48 => self.background = extended_colour(),
                49 => self.background = None,
                // The colour of an underline.
                58 => _ = extended_colour(),
                _ => {}
            }
        }
    }

    /// Text on a background is always dark, whatever its own colour.
    fn classes(self) -> Vec<&'static str> {
        let mut classes = Vec::new();
        if let Some(index) = self.background.or(self.colour) {
            classes.push(COLOURS[usize::from(index)]);
        } else if self.is_dim {
            classes.push("t-grey");
        }
        if self.background.is_some() {
            classes.push("t-filled");
        }
        if self.is_bold {
            classes.push("t-bold");
        }
        if self.is_underlined {
            classes.push("t-underlined");
        }
        classes
    }
}

/// Reads a colour of the 256, or one of red, green and blue.
fn nearest_colour(numbers: &mut impl Iterator<Item = u16>) -> Option<u8> {
    let mut next = || u8::try_from(numbers.next()?).ok();
    let colour = match next()? {
        5 => xterm_to_ansi(Ansi256Color(next()?), VGA),
        2 => rgb_to_ansi(RgbColor(next()?, next()?, next()?), VGA),
        _ => return None,
    };
    Some(Ansi256Color::from_ansi(colour).index() % 8)
}

fn draw(line: &[Cell]) -> String {
    let mut drawn = String::new();
    for cells in line.chunk_by(|left, right| left.pen == right.pen) {
        let text = html::text(&cells.iter().map(|cell| cell.character).collect::<String>());
        match cells[0].pen.classes().join(" ").as_str() {
            "" => drawn += &text,
            classes => drawn += &format!(r#"<span class="{classes}">{text}</span>"#),
        }
    }
    drawn
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn colours_become_classes_and_last_until_they_are_reset() {
        assert_eq!(
            render("\x1b[1;31mno\nü\x1b[m ok"),
            "<span class=\"t-red t-bold\">no</span>\n<span class=\"t-red t-bold\">ü</span> ok"
        );
    }

    #[test]
    fn finer_colours_become_the_nearest() {
        for code in ["38;5;46", "38;2;0;200;0", "38:2::0:200:0", "38:5:2"] {
            assert_eq!(
                render(&format!("\x1b[{code};4ma")),
                r#"<span class="t-green t-underlined">a</span>"#,
                "{code}"
            );
        }
    }

    #[test]
    fn progress_line_is_shown_as_it_was_last_drawn() {
        assert_eq!(render("a\r\n 10%\r100%\r\nlong words\r\x1b[Kend\n"), "a\n100%\nend");
        assert_eq!(render("one 0\ntwo 0\n\x1b[2A\x1b[2Kone 1\n\x1b[2Ktwo 1\n"), "one 1\ntwo 1");
    }

    #[test]
    fn no_code_hides_what_follows_it() {
        assert_eq!(render("\x1b[8mseen"), "seen");
        assert_eq!(render("\x1b[31;41mseen"), r#"<span class="t-red t-filled">seen</span>"#);
        assert_eq!(render("\x1b]0;never ended\nseen"), "\nseen");
        assert_eq!(render("seen\n\x1b[2J\x1b[Htoo"), "seen\ntoo");
    }

    #[test]
    fn link_keeps_only_its_words() {
        assert_eq!(render("\x1b]8;;javascript:x\x1b\\<b>\x1b]8;;\x07"), "&lt;b&gt;");
    }

    const PIECES: &[&str] = &[
        "\x1b[", "\x1b]", "\x1b", "65535", "38", "5", ";", ":", "m", "A", "B", "C", "G", "J", "K",
        "\r", "\n", "\x08", "<", "\"", "é", "\u{202e}", "\u{9b}",
    ];

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(30), failure_persistence: None, cases: 2000, ..Default::default() })]

        #[test]
        fn any_output_gives_only_spans_and_stays_in_proportion(pieces in prop::collection::vec(prop::sample::select(PIECES), 0..40)) {
            let shown = render(&pieces.concat());
            prop_assert!(shown.len() <= 100 * pieces.len());
            let has_control = shown.contains(['\x1b', '\r', '\u{202e}', '\u{9b}']);
            prop_assert!(!has_control);
            for tag in shown.split('<').skip(1) {
                prop_assert!(tag.starts_with("span class=\"") || tag.starts_with("/span>"), "{tag}");
            }
        }
    }
}
