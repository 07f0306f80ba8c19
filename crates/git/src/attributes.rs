//! What `.gitattributes` says about storing a file, and the changes that `git add` makes for it.
//!
//! Only a tree's own attributes count, as in a fresh clone: nobody's configuration does.

use std::borrow::Cow;
use std::path::Path;
use std::sync::LazyLock;

use bstr::ByteSlice;
use encoding_rs::Encoding;
use gix_attributes::glob::pattern::Case;
use gix_attributes::search::{MetadataCollection, Outcome};
use gix_attributes::{Search, State};
use regex::bytes::{NoExpand, Regex};

use crate::error::Result;
use crate::names::{ATTRIBUTES_FILE, Id};
use crate::objects::Objects;

const NAMES: [&str; 6] = ["text", "crlf", "eol", "ident", "filter", "working-tree-encoding"];

/// The attributes that hold in one folder of a tree.
pub struct Attributes {
    search: Search,
    names: MetadataCollection,
}

/// How one file is stored.
pub struct Conversion {
    line_ends: LineEnds,
    has_ident: bool,
    /// The name of a program's filter, such as `lfs`, which is for the caller to deal with.
    pub filter: Option<String>,
    /// That of the file in a work tree. It is stored as UTF-8.
    encoding: Option<String>,
}

#[derive(Clone, Copy)]
enum LineEnds {
    Untouched,
    Lf,
    /// `text=auto`: LF, unless the file looks binary or is stored with CRLF already.
    LfIfText,
}

impl Attributes {
    /// `folder` is empty for the top, and otherwise ends in a slash.
    pub fn in_folder(objects: &Objects, tree: Id, folder: &str) -> Result<Self> {
        let mut names = MetadataCollection::default();
        let mut search = Search::new_globals(None::<&Path>, &mut Vec::new(), &mut names)?;
        for end in [0].into_iter().chain(folder.match_indices('/').map(|(at, _)| at + 1)) {
            let path = format!("{}{ATTRIBUTES_FILE}", &folder[..end]);
            if let Some(entry) =
                objects.leaf(tree, path.as_bytes())?.filter(|entry| entry.is_file())
            {
                let text = objects.read(entry.id)?;
                let may_define_macros = end == 0;
                search.add_patterns_buffer(
                    &text,
                    path.into(),
                    Some("".as_ref()),
                    &mut names,
                    may_define_macros,
                )?;
            }
        }
        Ok(Self { search, names })
    }

    /// `path` is from the top, and names a file in this folder.
    pub fn conversion(&self, path: &str) -> Conversion {
        let mut found = Outcome::default();
        found.initialize_with_selection(&self.names, NAMES);
        self.search.pattern_matching_relative_path(
            path.into(),
            Case::Sensitive,
            Some(false),
            &mut found,
        );
        let mut states = found.iter_selected().map(|matched| matched.assignment.state.to_owned());
        let [text, crlf, eol, ident, filter, encoding] =
            NAMES.map(|_| states.next().unwrap_or(State::Unspecified));

        let value = |state: &State| state.as_ref().as_bstr().map(ToString::to_string);
        let line_ends = |state: &State| match (state, value(state).as_deref()) {
            (State::Set, _) | (_, Some("input")) => Some(LineEnds::Lf),
            (State::Unset, _) => Some(LineEnds::Untouched),
            (_, Some("auto")) => Some(LineEnds::LfIfText),
            _ => None,
        };
        let by_eol = if matches!(value(&eol).as_deref(), Some("lf" | "crlf")) {
            LineEnds::Lf
        } else {
            LineEnds::Untouched
        };
        Conversion {
            line_ends: line_ends(&text).or(line_ends(&crlf)).unwrap_or(by_eol),
            has_ident: ident == State::Set,
            filter: value(&filter),
            encoding: value(&encoding).filter(|label| !label.is_empty()),
        }
    }
}

impl Conversion {
    /// The blob for `content`. `stored` is the one that it replaces, or empty.
    pub fn to_blob(&self, content: Vec<u8>, stored: &[u8]) -> Vec<u8> {
        static EXPANDED_ID: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"(?-u)\$Id:[^$\n]*\$").expect("the pattern is valid"));
        let is_normalised = match self.line_ends {
            LineEnds::Untouched => false,
            LineEnds::Lf => true,
            LineEnds::LfIfText => {
                !looks_binary(&content) && (!stored.contains_str("\r\n") || looks_binary(stored))
            }
        };
        let content = if is_normalised { content.replace("\r\n", "\n") } else { content };
        match self.has_ident.then(|| EXPANDED_ID.replace_all(&content, NoExpand(b"$Id$"))) {
            Some(Cow::Owned(collapsed)) => collapsed,
            _ => content,
        }
    }

    /// The work tree's encoding, unless that is known to hold all of `content`. If it doesn't, checking the file out fails.
    pub fn encoding_that_may_lack(&self, content: &[u8]) -> Option<&str> {
        let label = self.encoding.as_deref()?;
        let lower = label.to_lowercase();
        let holds_all = |encoding: &'static Encoding| {
            let text = content.to_str_lossy();
            let (bytes, _, is_lossy) = encoding.encode(&text);
            // encoding_rs reads these labels as browsers do, as the Windows code pages that add to them.
            let is_widened = encoding.name().starts_with("windows-")
                && !["windows", "cp125", "cp874"].iter().any(|prefix| lower.starts_with(prefix));
            let uses_additions = is_widened
                && (lower.contains("ascii")
                    || bytes.iter().any(|byte| (0x80..0xa0).contains(byte)));
            !is_lossy && !uses_additions
        };
        let is_safe = content.is_ascii()
            || lower.starts_with("utf")
            || Encoding::for_label(label.as_bytes()).is_some_and(holds_all);
        (!is_safe).then_some(label)
    }
}

/// Git's test: a NUL, a CR by itself, or more than one control character for each 128 others.
fn looks_binary(content: &[u8]) -> bool {
    let is_control = |byte: &&u8| byte.is_ascii_control() && !b"\r\n\t\x08\x0c\x1b".contains(byte);
    let controls =
        content.strip_suffix(b"\x1a").unwrap_or(content).iter().filter(is_control).count();
    let printable =
        content.iter().filter(|byte| !is_control(byte) && !b"\r\n".contains(byte)).count();
    content.contains(&0)
        || content.find_iter("\r").count() > content.find_iter("\r\n").count()
        || printable / 128 < controls
}
