//! A change's files as a tree of folders.

use serde::Serialize;

/// The tree is a flat list of these, so that a template needs no recursion.
#[derive(Debug, PartialEq, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum TreeStep {
    /// A folder that holds only another is joined with it, as in `src/cart`.
    Enter {
        name: String,
    },
    /// `index` is its place among the paths.
    File {
        name: String,
        index: usize,
    },
    Leave,
}

/// What is left of a path below the folder that is being listed.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct RelativePath<'a> {
    text: &'a str,
    index: usize,
}

impl RelativePath<'_> {
    fn is_in_same_subfolder(&self, other: &Self) -> bool {
        match (self.text.split_once('/'), other.text.split_once('/')) {
            (Some((folder, _)), Some((other_folder, _))) => folder == other_folder,
            _ => false,
        }
    }
}

pub fn tree<'a>(paths: impl Iterator<Item = &'a str>) -> Vec<TreeStep> {
    let mut paths: Vec<RelativePath> =
        paths.enumerate().map(|(index, text)| RelativePath { text, index }).collect();
    paths.sort_unstable();
    let mut steps = Vec::new();
    add_folder(&mut paths, &mut steps);
    steps
}

/// Adds the steps for one folder. `paths` are sorted.
fn add_folder(paths: &mut [RelativePath], steps: &mut Vec<TreeStep>) {
    for group in paths.chunk_by_mut(RelativePath::is_in_same_subfolder) {
        let first = group[0];
        let Some(folder) = common_folder(first.text, group[group.len() - 1].text) else {
            steps.push(TreeStep::File { name: first.text.to_owned(), index: first.index });
            continue;
        };
        steps.push(TreeStep::Enter { name: folder.to_owned() });
        for path in group.iter_mut() {
            path.text = &path.text[folder.len() + 1..];
        }
        add_folder(group, steps);
        steps.push(TreeStep::Leave);
    }
}

/// Returns the deepest folder that holds both paths.
fn common_folder<'a>(first: &'a str, last: &str) -> Option<&'a str> {
    let shared = first.bytes().zip(last.bytes()).take_while(|(left, right)| left == right).count();
    let end = first.as_bytes()[..shared].iter().rposition(|byte| *byte == b'/')?;
    Some(&first[..end])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn folders_nest_and_a_lone_one_joins_its_parent() {
        let steps = tree(["src/cart/é.rs", "src/cart/è/b.rs", "src.rs", "docs/a/b.md"].into_iter());
        let outline = steps.iter().map(|step| match step {
            TreeStep::Enter { name } => format!("{name}("),
            TreeStep::File { name, index } => format!("{name}={index} "),
            TreeStep::Leave => ")".to_owned(),
        });
        assert_eq!(
            outline.collect::<String>(),
            "docs/a(b.md=3 )src.rs=2 src/cart(è(b.rs=1 )é.rs=0 )"
        );
    }
}
