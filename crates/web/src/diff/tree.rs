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

pub fn tree<'a>(paths: impl Iterator<Item = &'a str>) -> Vec<TreeStep> {
    let mut rests: Vec<(&str, usize)> = paths.zip(0..).collect();
    rests.sort_unstable();
    let mut steps = Vec::new();
    add(&mut rests, &mut steps);
    steps
}

/// `rests` are what is left of the sorted paths in one folder.
fn add(rests: &mut [(&str, usize)], steps: &mut Vec<TreeStep>) {
    let folder = |rest: &str| rest.find('/').map(|end| rest[..end].to_owned());
    for group in rests.chunk_by_mut(|a, b| folder(a.0).is_some() && folder(a.0) == folder(b.0)) {
        let ((first, index), (last, _)) = (group[0], group[group.len() - 1]);
        let shared = first.bytes().zip(last.bytes()).take_while(|(a, b)| a == b).count();
        let Some(end) = first.as_bytes()[..shared].iter().rposition(|byte| *byte == b'/') else {
            steps.push(TreeStep::File { name: first.to_owned(), index });
            continue;
        };
        steps.push(TreeStep::Enter { name: first[..end].to_owned() });
        group.iter_mut().for_each(|(rest, _)| *rest = &rest[end + 1..]);
        add(group, steps);
        steps.push(TreeStep::Leave);
    }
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
