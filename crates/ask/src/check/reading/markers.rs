//! The control characters that stand for a line's formatting while it is checked.
//!
//! A line has lost its Markdown by the time that it is read. Its own text can hold no control characters, so a model
//! can't forge these. The reader passes over emphasis, which therefore can't hide a number or part it from its state.

/// Stands on both sides of bold text.
pub const STRONG: char = '\x01';
/// Stands on both sides of italic text.
pub const EMPHASIS: char = '\x02';
/// Stands on both sides of a link.
pub const LINK: char = '\x03';
/// Stands within a link, between its address and its text.
pub const LABEL: char = '\x04';
/// Ends a cell of a table's row.
pub const CELL: char = '\x05';
/// Stands where a link was taken out.
pub const GAP: char = '\x06';
