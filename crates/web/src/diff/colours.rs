//! Syntax colours. A file is read from its top, since a line's colours depend on all before it.
//!
//! That can be slow, so it stops at a deadline, and the rest stays plain. The styles choose the colour of each class.
//!
//! The grammars' patterns run on Oniguruma, which is written in C. The engine in Rust takes ten times the memory, 70 MB for
//! TypeScript alone. The patterns are all Postern's own, and are given only short lines of valid UTF-8.

use std::sync::LazyLock;
use std::time::Instant;

use syntect::parsing::{ParseState, Scope, ScopeStack, SyntaxSet};

/// A longer line is left plain, since a grammar can take very long over one.
const MAX_COLOURED_LINE_LENGTH: usize = 1000;

static GRAMMARS: LazyLock<SyntaxSet> = LazyLock::new(two_face::syntax::extra_newlines);
/// The first that fits a scope wins. An empty class stops the search for one.
static CLASSES: LazyLock<Vec<(Scope, &str)>> = LazyLock::new(|| {
    let classes = [
        (
            "",
            "meta.interpolation meta.template.expression keyword.operator.assignment keyword.operator.arithmetic",
        ),
        ("s-comment", "comment markup.quote"),
        (
            "s-name",
            "entity.name.tag meta.mapping.key support.type.property-name markup.heading entity.name.section",
        ),
        ("s-string", "string markup.raw markup.underline.link"),
        ("s-constant", "constant support.constant variable.language entity.other.attribute-name"),
        ("s-function", "entity.name.function support.function variable.function support.macro"),
        ("s-keyword", "keyword storage"),
        ("s-type", "entity.name support.type support.class entity.other.inherited-class"),
    ];
    let scopes = |(class, scopes): (&'static str, &'static str)| {
        scopes.split(' ').filter_map(move |scope| Some((Scope::new(scope).ok()?, class)))
    };
    classes.into_iter().flat_map(scopes).collect()
});

/// Where a class starts in a line. It lasts until the next. A long file has a million of these, so they are small.
#[derive(Clone, Copy)]
struct ClassStart {
    offset: u16,
    /// Its place in [`CLASSES`].
    class: u8,
}

#[derive(Default)]
pub struct Colours {
    lines: Vec<Box<[ClassStart]>>,
    /// The deadline came before the last line.
    pub is_unfinished: bool,
}

impl Colours {
    pub fn of(path: &str, lines: &[&[u8]], deadline: Instant) -> Self {
        let mut colours = Self::default();
        let Some(mut parser) = lines.first().and_then(|first| parser_for(path, first)) else {
            return colours;
        };
        let mut scopes = ScopeStack::new();
        for line in lines {
            if Instant::now() >= deadline {
                return Self { is_unfinished: true, ..colours };
            }
            let text =
                str::from_utf8(line).ok().filter(|text| text.len() <= MAX_COLOURED_LINE_LENGTH);
            let Ok(steps) = parser.parse_line(text.unwrap_or("\n"), &GRAMMARS) else { break };
            let mut classes = vec![(0, class_of(&scopes))];
            for (start, step) in steps {
                if scopes.apply(&step).is_err() {
                    return colours;
                }
                classes.pop_if(|(last, _)| *last == start);
                classes.push((start, class_of(&scopes)));
            }
            if text.is_none() {
                classes.clear();
            }
            let starts = classes
                .into_iter()
                .map(|(start, class)| ClassStart { offset: start as u16, class });
            colours.lines.push(starts.collect());
        }
        colours
    }

    /// Returns where each class starts in a line, in order.
    pub fn line(&self, index: usize) -> Vec<(usize, &'static str)> {
        let mut classes = Vec::new();
        for start in self.lines.get(index).into_iter().flatten() {
            classes.push((start.offset.into(), CLASSES[usize::from(start.class)].1));
        }
        classes.dedup_by_key(|(_, class)| *class);
        classes
    }
}

fn parser_for(path: &str, first_line: &[u8]) -> Option<ParseState> {
    let name = path.rsplit('/').next()?;
    let first_line =
        str::from_utf8(first_line).ok().filter(|line| line.len() <= MAX_COLOURED_LINE_LENGTH);
    let grammar = GRAMMARS
        .find_syntax_by_extension(name)
        .or_else(|| GRAMMARS.find_syntax_by_extension(name.rsplit_once('.')?.1))
        .or_else(|| GRAMMARS.find_syntax_by_first_line(first_line?))?;
    Some(ParseState::new(grammar))
}

/// Returns the place in [`CLASSES`] of the innermost scope which has one, or else the first, whose class is empty.
fn class_of(scopes: &ScopeStack) -> u8 {
    let place = |scope: &Scope| CLASSES.iter().position(|(known, _)| known.is_prefix_of(*scope));
    scopes.as_slice().iter().rev().find_map(place).unwrap_or(0) as u8
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    const LINES: [&[u8]; 3] = [b"/* one\n", b"two */ let x = \"a\";\n", b"\xff\n"];

    #[test]
    fn comment_that_began_on_an_earlier_line_is_still_one() {
        let colours = Colours::of("src/a.rs", &LINES, Instant::now() + Duration::from_secs(600));
        assert_eq!(colours.line(1)[..3], [(0, "s-comment"), (6, ""), (7, "s-keyword")]);
        assert_eq!(colours.line(2), []);
    }

    #[test]
    fn past_the_deadline_lines_are_plain() {
        let colours = Colours::of("src/a.rs", &LINES, Instant::now());
        assert!(colours.is_unfinished);
        assert_eq!(colours.line(0), []);
    }
}
